//! `rendez tests`

use crate::console::{OPEN, counted, inert, paint, refuse};
use crate::inputs::{Job, prepare_file_within};
use crate::outputs::write_whole;
use crate::report::json::{self, Object};
use crate::trace::folder::file_stem;
use crate::trace::itf::Trace;
use crate::trace::log::{InstanceUnderTest, OBSERVED};
use crate::trace::saving::{NotSaved, save_as, warn_not_saved};
use crate::trace::wording::transition_title;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Stop;
use rendez_runtime::bytecode::{Transition, Trigger};
use rendez_runtime::ledger::Shows;
use rendez_runtime::model::{Path, System};
use rendez_runtime::testing::tour;
use serde_json::json;
use std::path::PathBuf;

/// One run, saved both as a trace and as a log.
struct SavedTest {
    trace: PathBuf,
    log: PathBuf,
    length: usize,
}

#[derive(Default)]
struct TestSuite<'p> {
    tests: Vec<SavedTest>,
    covered: Vec<&'p Transition>,
    uncovered: Vec<&'p Transition>,
    /// Why the search for runs ended early.
    stop: Option<Stop>,
}

pub fn run(args: &args::Tests) -> Outcome {
    let arena = Arena::new();
    let watchdog = Watchdog::start(&args.limits).catch_interrupts();
    let mut input = prepare_file_within(&arena, &args.file, &args.selection, &watchdog.budget)?;
    let job = input.only_job()?;
    let system = System::new(&job.program, &watchdog.budget);
    let tested = InstanceUnderTest::find(&job, "--of", &args.of)?;
    let (found, _) = watchdog.during(&job.title(), || tour(&system, tested.instance));

    let mut suite = TestSuite { stop: found.stop, ..TestSuite::default() };
    for (number, path) in (1..).zip(&found.runs) {
        let stem = file_stem(&job, &format!("{}.test-{number}", tested.name()));
        let test = SavedTest {
            trace: args.traces.join(format!("{stem}.itf.json")),
            log: args.traces.join(format!("{stem}.jsonl")),
            length: path.length(),
        };
        let name = test.trace.display();
        match test.write(&job, &system, tested, path) {
            Ok(()) => suite.tests.push(test),
            Err(NotSaved::Failed(error)) => return Err(refuse(format!("cannot write {name}: {error}"))),
            Err(NotSaved::Stopped(stop)) => {
                warn_not_saved(name, stop, &watchdog);
                suite.stop = Some(stop);
            }
        }
    }
    for (transition, &is_covered) in job.program.module_of(tested.instance).transitions.iter().zip(&found.covered) {
        if matches!(transition.trigger, Trigger::Initialize) {
            continue;
        }
        if is_covered {
            suite.covered.push(transition);
        } else {
            suite.uncovered.push(transition);
        }
    }

    if args.json {
        suite.print_json(&job, tested);
    } else {
        suite.show(&job, tested, &watchdog);
    }
    Ok(if suite.stop.is_some() { Status::Inconclusive } else { Status::AsExpected })
}

impl SavedTest {
    fn write<'s>(
        &self,
        job: &Job,
        system: &'s System<'s>,
        tested: InstanceUnderTest,
        path: &Path,
    ) -> Result<(), NotSaved> {
        let observed = |position: usize| {
            let observation = system.observation(path.labels[position], tested.instance);
            Object::from_iter([(OBSERVED.into(), tested.itf_value(observation.as_ref()))])
        };
        save_as(&self.trace, &Trace { extra_variables: &observed, ..Trace::new(job, system, path, Shows::Nothing) })?;
        let log: String = tested.log_lines(system, path).into_iter().map(|line| line + "\n").collect();
        write_whole(&self.log, |out| out.write_all(log.as_bytes())).map_err(NotSaved::Failed)
    }

    fn to_json(&self) -> serde_json::Value {
        json!({"trace": self.trace.to_string_lossy(), "log": self.log.to_string_lossy(), "length": self.length})
    }
}

impl TestSuite<'_> {
    fn print_json(&self, job: &Job, tested: InstanceUnderTest) {
        let mut run = json::identity(job);
        run.insert("instance".into(), tested.name().into());
        run.insert("complete".into(), self.stop.is_none().into());
        run.insert("tests".into(), self.tests.iter().map(SavedTest::to_json).collect());
        run.insert("covered".into(), self.covered.iter().copied().map(transition_title).collect());
        run.insert("uncovered".into(), self.uncovered.iter().copied().map(transition_title).collect());
        json::print_runs(vec![run]);
    }

    fn show(&self, job: &Job, tested: InstanceUnderTest, watchdog: &Watchdog) {
        for test in &self.tests {
            say!("{} ({})", inert(&test.trace.to_string_lossy()), counted(test.length, "step"));
            say!("{}", inert(&test.log.to_string_lossy()));
        }
        let transitions = counted(self.covered.len() + self.uncovered.len(), "transition");
        let tests = counted(self.tests.len(), "test");
        say!("Covered {} of the {transitions} of {} with {tests}.", self.covered.len(), tested.name());
        let reason = match self.stop {
            Some(stop) => format!("not reached: {}:", watchdog.explain(stop)),
            None => "never fires in this scenario:".into(),
        };
        for transition in &self.uncovered {
            let title = inert(&transition_title(transition));
            say!("  {} `{title}` ({})", paint(OPEN, &reason), job.sources.position(transition.span));
        }
    }
}
