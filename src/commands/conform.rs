//! `rendez conform`

use crate::console::{BAD, GOOD, OPEN, counted, inert, paint, refuse};
use crate::inputs::{Purpose, prepare};
use crate::report::json;
use crate::trace::log::Subject;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Stop;
use rendez_runtime::model::System;
use rendez_runtime::testing::{ConformanceCheck, Observation};
use std::io::{BufRead, Read};

const LONGEST_LINE: u64 = 1 << 20;

/// Where a log stops being a behaviour.
struct Departure {
    line: usize,
    time: u64,
    observation: Observation,
}

/// The lines that are not blank, with their numbers.
fn read_log(path: &std::path::Path, subject: Subject) -> Outcome<Vec<(usize, Observation, u64)>> {
    let name = path.display();
    let mut reader = std::io::BufReader::new(
        std::fs::File::open(path).map_err(|error| refuse(format!("cannot read {name}: {error}")))?,
    );
    let mut entries = Vec::new();
    let mut line = String::new();
    for number in 1.. {
        line.clear();
        let wrong = |reason: String| refuse(format!("{name}:{number}: {reason}"));
        match reader.by_ref().take(LONGEST_LINE).read_line(&mut line).map_err(|error| wrong(error.to_string()))? as u64
        {
            0 => break,
            LONGEST_LINE => return Err(wrong("this line is longer than the limit of 1 MiB".into())),
            _ => {}
        }
        let text = line.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            entries.push(subject.parse(text).map(|(observation, times)| (number, observation, times)).map_err(wrong)?);
        }
    }
    if entries.is_empty() { Err(refuse(format!("{name} is empty, so there is nothing to check"))) } else { Ok(entries) }
}

fn follow(check: &mut ConformanceCheck, log: &[(usize, Observation, u64)]) -> Result<Option<Departure>, Stop> {
    let mut time = 0u64;
    for (line, observation, times) in log {
        let mut done = 0u64;
        let mut landmark = None;
        while done < *times {
            if !check.observe(observation)? {
                let time = time.saturating_add(done);
                let observation = observation.clone();
                return Ok(Some(Departure { line: *line, time, observation }));
            }
            done += 1;
            // Once the ticks of a long silence go round a cycle, its further rounds need not be gone through.
            match &landmark {
                Some((states, since)) if *states == check.states => done = times - (times - done) % (done - since),
                _ if done.is_power_of_two() && done < *times => landmark = Some((check.states.clone(), done)),
                _ => {}
            }
        }
        time = time.saturating_add(if *observation == Observation::Tick { *times } else { 0 });
    }
    Ok(None)
}

pub fn run(args: &args::Conform) -> Outcome {
    let arena = Arena::new();
    let watchdog = Watchdog::start(&args.limits).catch_interrupts();
    let mut inputs = prepare(&arena, std::slice::from_ref(&args.file), &args.selection, &[], Purpose::Run)?;
    let job = inputs[0].only_job()?;
    let system = System::new(&job.program, &watchdog.budget);
    let subject = Subject::find(&job, "--of", &args.of)?;
    let log = read_log(&args.log, subject)?;
    let name = inert(&args.log.display().to_string());
    let who = subject.name();
    let followed =
        ConformanceCheck::new(&system, subject.instance).and_then(|mut check| Ok((follow(&mut check, &log)?, check)));
    let (status, details, text) = match followed {
        Err(stop) => (
            Status::Inconclusive,
            serde_json::json!({"conforms": null, "stopped": json::stop_name(stop)}),
            paint(OPEN, format!("Inconclusive: {}.", watchdog.explain(stop))),
        ),
        Ok((None, _)) => (
            Status::AsExpected,
            serde_json::json!({"conforms": true}),
            format!("{name} {} of {who} ({}).", paint(GOOD, "is a behaviour"), counted(log.len(), "line")),
        ),
        Ok((Some(Departure { line, time, observation }), mut check)) => {
            let what = match &observation {
                Observation::Tick => format!("time cannot pass, since {who} has an urgent step to take first"),
                Observation::Input { .. } => format!("{who} does not take {}", subject.line(&observation, 1)),
                Observation::Output(_) => format!("{who} cannot send {}", subject.line(&observation, 1)),
            };
            let mut lines = vec![format!("{name}:{line}: {} at time {time}: {what}.", paint(BAD, "the log departs"))];
            lines.extend(check.fault.as_ref().map(|fault| {
                format!("It meets an error there: {} ({}).", inert(&fault.message), job.sources.position(fault.span))
            }));
            let possible: Vec<_> = check.possible().iter().map(|observation| subject.line(observation, 1)).collect();
            lines.push(
                if possible.is_empty() {
                    "There it can neither send nor let time pass."
                } else {
                    "Apart from inputs, these are possible there:"
                }
                .into(),
            );
            lines.extend(possible.iter().map(|line| format!("  {line}")));
            (
                Status::Unexpected,
                serde_json::json!({"conforms": false, "line": line, "time": time, "possible": possible}),
                lines.join("\n"),
            )
        }
    };
    if args.json {
        let mut run = json::identity(&job);
        run.insert("instance".into(), who.into());
        run.extend(json::object(details));
        json::print_runs(vec![run]);
    } else {
        say!("{text}");
    }
    Ok(status)
}
