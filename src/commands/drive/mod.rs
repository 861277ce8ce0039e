//! `rendez drive`

mod chart;
mod process;
mod protocol;
mod report;

use crate::console::{refuse, refuse_with, warn};
use crate::inputs::{Job, prepare_file_within};
use crate::log::{Lines, find_subject, read_log};
use crate::watchdog::Watchdog;
use crate::{Outcome, args};
use process::Process;
use protocol::CommandUnderTest;
use rendez_compiler::Arena;
use rendez_runtime::model::System;
use rendez_runtime::testing::{Driver, Ending, Event, LogEntry, usual_steps};
use report::Driven;
use std::path::Path;

/// Without `--runs`, it makes runs until they have so many steps in all, within these bounds.
const USUAL_TOTAL_STEPS: u64 = 60_000;
const USUAL_RUNS: std::ops::RangeInclusive<u64> = 20..=10_000;

pub fn run(args: &args::Drive) -> Outcome {
    let arena = Arena::new();
    let watchdog = Watchdog::start(&args.limits).catch_interrupts();
    let mut input = prepare_file_within(&arena, &args.file, &args.selection, &watchdog.budget)?;
    let job = input.only_job()?;
    let system = System::new(&job.program, &watchdog.budget);

    let mut subject = find_subject(&job.program, "--of", &args.of, &args.controlled.names)?;
    let read = |log| read_log(&system, &mut subject, log, |line| !line.is_output());
    let script = args.repeat.as_deref().map(read).transpose()?;
    let lines = Lines { system: &system, subject: &subject, notation: args::MessageNotation::Json };

    let cannot_start = |error| refuse(format!("cannot start `{}`: {error}", args.command[0].display()));
    let process = Process::start(&args.command, &watchdog.budget).map_err(cannot_start)?;
    let mut command = CommandUnderTest { process, lines, answer_within: args.answer_within };
    let mut driver = Driver::new(&system, &subject, &mut command, args.seed);

    watchdog.budget.announce("driving");
    let mut runs = 0;
    let ((ending, steps, reached), seconds) = watchdog.during(&job.title(), || {
        let drive = || match args.repeat.as_deref().zip(script.as_deref()) {
            Some((log, script)) => repeat(&mut driver, log, script, &mut runs),
            None => search(&mut driver, args, usual_steps(&job.program, &subject), &mut runs),
        };
        let ending = watchdog.budget.abandonable(drive).unwrap_or_else(|stop| Err(stop.into())).err();
        let (steps, reached) = (driver.steps(), driver.reached().clone());
        let ending = match ending {
            Some(Ending::Departs(departure)) if script.is_none() => {
                Some(Ending::Departs(driver.shrink(*departure).into()))
            }
            ending => ending,
        };
        (ending, steps, reached)
    });
    // Its last words on standard error come before the report.
    drop(command);

    require_a_sound_start(&job, ending.as_ref())?;
    Driven { args, job: &job, lines, runs, steps, seconds, reached, ending }.report(&watchdog)
}

fn search(driver: &mut Driver, args: &args::Drive, usual_steps: u64, runs: &mut u64) -> Result<(), Ending> {
    let is_enough = |runs: u64, steps: u64| match args.runs {
        Some(wanted) => runs >= wanted,
        None => runs >= *USUAL_RUNS.end() || runs >= *USUAL_RUNS.start() && steps >= USUAL_TOTAL_STEPS,
    };
    while !is_enough(*runs, driver.steps()) {
        *runs += 1;
        driver.run(args.steps.unwrap_or(usual_steps))?;
    }
    Ok(())
}

fn repeat(driver: &mut Driver, log: &Path, script: &[LogEntry], runs: &mut u64) -> Result<(), Ending> {
    let mut parts: Vec<&[LogEntry]> = script.chunk_by(|_, next| next.event != Event::Reset).collect();
    // A log of outputs alone still asks for a reset.
    parts.resize(parts.len().max(1), &[]);

    for part in parts {
        let stimulus_of = |entry: &LogEntry| match &entry.event {
            Event::Observed(stimulus, count) => Some((entry.line, (stimulus.clone(), *count))),
            Event::Reset => None,
        };
        let (line_numbers, stimuli): (Vec<_>, Vec<_>) = part.iter().filter_map(stimulus_of).unzip();
        *runs += 1;
        if let Some(position) = driver.repeat(&stimuli)? {
            let place = format!("{}:{}", log.display(), line_numbers[position]);
            warn(format!("{place}: the model does not allow this here, so the rest of the run is left out"));
        }
    }
    Ok(())
}

fn require_a_sound_start(job: &Job, ending: Option<&Ending>) -> Outcome<()> {
    match ending {
        Some(Ending::ModelError(fault)) => {
            let place = job.sources.position(fault.span);
            Err(refuse(format!("the model meets an error before any input: {} ({place})", fault.message)))
        }
        Some(Ending::NeverRests) => Err(refuse_with(
            "the model sends for ever before any time can pass, so no answer could end",
            Some("name the transitions that it repeats with --do, so that they happen only on request".into()),
        )),
        _ => Ok(()),
    }
}
