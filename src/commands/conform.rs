//! `rendez conform`

use crate::console::{BAD, GOOD, OPEN, counted, inert, paint};
use crate::inputs::{Job, prepare_file_within};
use crate::report::json;
use crate::trace::log::{InstanceUnderTest, LogEntry};
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Stop;
use rendez_runtime::model::System;
use rendez_runtime::testing::{ConformanceCheck, Observation};
use rendez_runtime::vm::Fault;
use serde_json::Value as Json;

enum Conformance {
    Conforms,
    Departs(Departure),
    Stopped(Stop),
}

/// Where a log stops being a behaviour of the instance.
struct Departure {
    line: usize,
    time: u64,
    observation: Observation,
    /// A run-time error that the instance meets there.
    fault: Option<Fault>,
    /// What the instance could do instead, apart from inputs.
    possible: Vec<Observation>,
}

pub fn run(args: &args::Conform) -> Outcome {
    let arena = Arena::new();
    let watchdog = Watchdog::start(&args.limits).catch_interrupts();
    let mut input = prepare_file_within(&arena, &args.file, &args.selection, &watchdog.budget)?;
    let job = input.only_job()?;
    let system = System::new(&job.program, &watchdog.budget);
    let tested = InstanceUnderTest::find(&job, "--of", &args.of)?;
    let log = tested.read_log(&args.log)?;
    let checked = watchdog.budget.abandonable(|| check_log(&system, tested, &log));
    let conformance = checked.flatten().unwrap_or_else(Conformance::Stopped);

    if args.json {
        print_json(&job, tested, &conformance);
    } else {
        let log_name = inert(&args.log.display().to_string());
        match &conformance {
            Conformance::Conforms => {
                let lines = counted(log.len(), "line");
                say!("{log_name} {} of {} ({lines}).", paint(GOOD, "is a behaviour"), tested.name());
            }
            Conformance::Departs(departure) => show_departure(&job, tested, &log_name, departure),
            Conformance::Stopped(stop) => {
                say!("{}", paint(OPEN, format!("Inconclusive: {}.", watchdog.explain(*stop))))
            }
        }
    }
    Ok(match conformance {
        Conformance::Conforms => Status::AsExpected,
        Conformance::Departs(_) => Status::Unexpected,
        Conformance::Stopped(_) => Status::Inconclusive,
    })
}

fn check_log<'s>(system: &'s System<'s>, tested: InstanceUnderTest, log: &[LogEntry]) -> Result<Conformance, Stop> {
    let mut check = ConformanceCheck::new(system, tested.instance)?;
    let mut time = 0u64;
    for entry in log {
        let accepted = observe_repeatedly(&mut check, &entry.observation, entry.count)?;
        if entry.observation == Observation::Tick {
            time = time.saturating_add(accepted);
        }
        if accepted < entry.count {
            let fault = check.fault.clone();
            let possible = check.possible();
            let observation = entry.observation.clone();
            return Ok(Conformance::Departs(Departure { line: entry.line, time, observation, fault, possible }));
        }
    }
    Ok(Conformance::Conforms)
}

/// How many of `count` equal observations in a row the instance allows.
///
/// A log can hold billions of ticks. The sets of states that they lead through must repeat, so the cycle is
/// found, as in Brent's algorithm, and its whole rounds are skipped.
fn observe_repeatedly(check: &mut ConformanceCheck, observation: &Observation, count: u64) -> Result<u64, Stop> {
    let mut accepted = 0;
    let mut saved_states = None;
    let mut saved_after = 0;
    while accepted < count && check.observe(observation)? {
        accepted += 1;
        if saved_states.as_ref() == Some(&check.states) {
            let period = accepted - saved_after;
            let remaining = (count - accepted) % period;
            accepted = count - remaining;
        } else if accepted.is_power_of_two() && accepted < count {
            saved_states = Some(check.states.clone());
            saved_after = accepted;
        }
    }
    Ok(accepted)
}

fn show_departure(job: &Job, tested: InstanceUnderTest, log_name: &str, departure: &Departure) {
    let Departure { line, time, observation, fault, possible } = departure;
    let who = tested.name();
    let reason = match observation {
        Observation::Tick => format!("time cannot pass, since {who} has an urgent step to take first"),
        Observation::Input { .. } => format!("{who} does not take {}", tested.log_line(observation, 1)),
        Observation::Output(_) => format!("{who} cannot send {}", tested.log_line(observation, 1)),
    };
    say!("{log_name}:{line}: {} at time {time}: {reason}.", paint(BAD, "the log departs"));
    if let Some(fault) = fault {
        say!("It meets an error there: {} ({}).", inert(&fault.message), job.sources.position(fault.span));
    }
    if possible.is_empty() {
        say!("There it can neither send nor let time pass.");
    } else {
        say!("Apart from inputs, these are possible there:");
    }
    for observation in possible {
        say!("  {}", tested.log_line(observation, 1));
    }
}

fn print_json(job: &Job, tested: InstanceUnderTest, conformance: &Conformance) {
    let mut run = json::identity(job);
    run.insert("instance".into(), tested.name().into());
    match conformance {
        Conformance::Conforms => {
            run.insert("conforms".into(), true.into());
        }
        Conformance::Departs(departure) => {
            let possible = departure.possible.iter().map(|observation| tested.log_line(observation, 1));
            run.insert("conforms".into(), false.into());
            run.insert("line".into(), departure.line.into());
            run.insert("time".into(), departure.time.into());
            run.insert("possible".into(), possible.collect());
        }
        Conformance::Stopped(stop) => {
            run.insert("conforms".into(), Json::Null);
            run.insert("stopped".into(), json::stop_name(*stop).into());
        }
    }
    json::print_runs(vec![run]);
}
