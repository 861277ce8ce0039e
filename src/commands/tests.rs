//! `rendez tests`

use crate::console::{OPEN, counted, inert, paint, refuse};
use crate::inputs::{Job, Purpose, prepare};
use crate::report::json::{self, Object};
use crate::trace::folder::{file_stem, save_as};
use crate::trace::log::Subject;
use crate::trace::story::transition_title;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::bytecode::Trigger;
use rendez_runtime::ledger::Shows;
use rendez_runtime::model::{Path, System};
use rendez_runtime::testing::{Observation, tour};
use std::path::PathBuf;

pub fn run(args: &args::Tests) -> Outcome {
    let arena = Arena::new();
    let watchdog = Watchdog::start(&args.limits).catch_interrupts();
    let mut inputs = prepare(&arena, std::slice::from_ref(&args.file), &args.selection, &[], Purpose::Run)?;
    let job = inputs[0].only_job()?;
    let system = System::new(&job.program, &watchdog.budget);
    let subject = Subject::find(&job, "--of", &args.of)?;
    let (found, _) = watchdog.during(&job.title(), || tour(&system, subject.instance));
    let mut written = Vec::new();
    for (number, path) in (1..).zip(&found.runs) {
        let stem = file_stem(&job, &format!("{}.test-{number}", subject.name()));
        let files = ["itf.json", "jsonl"].map(|extension| args.traces.join(format!("{stem}.{extension}")));
        save(&job, &system, subject, path, &files)
            .map_err(|error| refuse(format!("cannot write {}: {error}", files[0].display())))?;
        written.push((files.map(|file| file.display().to_string()), path.length()));
    }
    let all = job.program.module_of(subject.instance).transitions.iter().zip(&found.covered);
    let (covered, missed): (Vec<_>, Vec<_>) =
        all.filter(|(one, _)| !matches!(one.trigger, Trigger::Initialize)).partition(|(_, covered)| **covered);
    if args.json {
        let tests: Vec<_> = written
            .iter()
            .map(|([trace, log], length)| serde_json::json!({"trace": trace, "log": log, "length": length}))
            .collect();
        let [covered, missed] =
            [covered, missed].map(|list| list.iter().map(|(one, _)| transition_title(one)).collect::<Vec<_>>());
        let mut run = json::identity(&job);
        run.extend(json::object(serde_json::json!({"instance": subject.name(), "complete": found.stop.is_none(), "tests": tests, "covered": covered, "uncovered": missed})));
        json::print_runs(vec![run]);
    } else {
        for ([trace, log], length) in written.iter() {
            say!("{} ({})\n{}", inert(trace), counted(*length, "step"), inert(log));
        }
        say!(
            "Covered {} of the {} of {} with {}.",
            covered.len(),
            counted(covered.len() + missed.len(), "transition"),
            subject.name(),
            counted(written.len(), "test")
        );
        let why = found
            .stop
            .map_or("never fires in this scenario".into(), |stop| format!("not reached: {}", watchdog.explain(stop)));
        for (one, _) in missed.iter() {
            say!(
                "  {} `{}` ({})",
                paint(OPEN, format!("{why}:")),
                inert(&transition_title(one)),
                job.sources.position(one.span)
            );
        }
    }
    Ok(found.stop.map_or(Status::AsExpected, |_| Status::Inconclusive))
}

fn save<'s>(
    job: &Job,
    system: &'s System<'s>,
    subject: Subject,
    path: &Path,
    [trace, log]: &[PathBuf; 2],
) -> std::io::Result<()> {
    let seen: Vec<Option<Observation>> =
        path.labels.iter().map(|&label| system.observation(label, subject.instance)).collect();
    save_as(trace, job, system, path, Shows::Nothing, &|position| {
        Object::from_iter([("observed".into(), subject.itf(seen[position].as_ref()))])
    })?;
    std::fs::write(log, subject.lines(system, path).into_iter().map(|line| line + "\n").collect::<String>())
}
