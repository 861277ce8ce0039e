//! `rendez tests`

use crate::console::{OPEN, counted, inert, paint, path_argument, refuse};
use crate::inputs::{Job, prepare_file_within};
use crate::log::{Lines, OBSERVED, find_subject, transition_name};
use crate::outputs::write_whole;
use crate::report::goals::Goals;
use crate::report::json::{self, Object};
use crate::trace::folder::file_stem;
use crate::trace::itf::Trace;
use crate::trace::saving::{NotSaved, save_as, warn_not_saved};
use crate::trace::wording::transition_title;
use crate::watchdog::Watchdog;
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Stop;
use rendez_runtime::bytecode::{Transition, Trigger};
use rendez_runtime::ledger::Shows;
use rendez_runtime::model::{Path, System};
use rendez_runtime::testing::{Subject, tour};
use serde_json::json;
use std::path::PathBuf;

/// One run, saved both as a trace and as a log.
struct SavedTest {
    trace: PathBuf,
    log: PathBuf,
    length: usize,
}

struct TestSuite<'p> {
    goals: Goals<'p>,
    /// The names of the transitions that the tests rely on, though nothing in a log makes them happen.
    uncaused: Vec<String>,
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
    let subject = find_subject(&job.program, "--of", &args.of, &args.controlled.names)?;
    let lines = Lines { system: &system, subject: &subject, notation: args.messages };
    let (found, _) = watchdog.during(&job.title(), || tour(&system, &subject));
    let mut coverage = subject.coverage(&job.program, &found.reached);
    coverage.retain(|one| one.goal.is_toured());
    let mut suite = TestSuite {
        goals: Goals { job: &job, subject: &subject, coverage },
        uncaused: Vec::new(),
        tests: Vec::new(),
        covered: Vec::new(),
        uncovered: Vec::new(),
        stop: found.stop,
    };

    for (number, path) in (1..).zip(&found.runs) {
        let stem = file_stem(&job, &format!("{}.test-{number}", subject.name));
        let test = SavedTest {
            trace: args.traces.join(format!("{stem}.itf.json")),
            log: args.traces.join(format!("{stem}.jsonl")),
            length: path.length(),
        };
        let name = test.trace.display();
        match test.write(&job, lines, path) {
            Ok(()) => suite.tests.push(test),
            Err(NotSaved::Failed(error)) => return Err(refuse(format!("cannot write {name}: {error}"))),
            Err(NotSaved::Stopped(stop)) => {
                warn_not_saved(name, stop, &watchdog);
                suite.stop = Some(stop);
            }
        }
    }
    for instance in subject.members.clone() {
        for (number, transition) in (0..).zip(&job.program.module_of(instance).transitions) {
            let which = (instance, number);
            if matches!(transition.trigger, Trigger::Initialize) {
                continue;
            }
            if !found.taken.contains(&which) {
                suite.uncovered.push(transition);
                continue;
            }
            suite.covered.push(transition);
            if needs_a_cause(transition) && !subject.controlled.contains(&which) {
                suite.uncaused.extend(transition_name(&job.program, &subject, which));
            }
        }
    }

    if args.json {
        suite.print_json(&job, &subject);
    } else {
        suite.show(&job, &subject, &watchdog);
    }
    Ok(if suite.stop.is_some() { Status::Inconclusive } else { Status::AsExpected })
}

/// Whether an implementation need never take it by itself, as with a crash or a timeout without an upper bound.
fn needs_a_cause(transition: &Transition) -> bool {
    matches!(transition.trigger, Trigger::Spontaneous)
        && (transition.preempt || transition.delays.iter().any(|delay| delay.most.is_none()))
}

impl SavedTest {
    fn write(&self, job: &Job, lines: Lines, path: &Path) -> Result<(), NotSaved> {
        let system = lines.system;
        let observed = |position: usize| {
            let observation = lines.subject.observations(system, path.labels[position]).pop();
            Object::from_iter([(OBSERVED.into(), lines.itf_value(observation.as_ref()))])
        };
        save_as(&self.trace, &Trace { extra_variables: &observed, ..Trace::new(job, system, path, Shows::Nothing) })?;
        let log: String = lines.log_of_run(path).into_iter().map(|line| line + "\n").collect();
        write_whole(&self.log, |out| out.write_all(log.as_bytes())).map_err(NotSaved::Failed)
    }

    fn to_json(&self) -> serde_json::Value {
        json!({"trace": self.trace.to_string_lossy(), "log": self.log.to_string_lossy(), "length": self.length})
    }
}

impl TestSuite<'_> {
    fn print_json(&self, job: &Job, subject: &Subject) {
        let mut run = json::identity(job);
        run.insert("instance".into(), subject.name.as_str().into());
        run.insert("complete".into(), self.stop.is_none().into());
        run.insert("tests".into(), self.tests.iter().map(SavedTest::to_json).collect());
        run.insert("covered".into(), self.covered.iter().copied().map(transition_title).collect());
        run.insert("uncovered".into(), self.uncovered.iter().copied().map(transition_title).collect());
        run.insert("coverage".into(), self.goals.to_json());
        json::print_runs(vec![run]);
    }

    fn show(&self, job: &Job, subject: &Subject, watchdog: &Watchdog) {
        for test in &self.tests {
            say!("{} ({})", inert(&test.trace.to_string_lossy()), counted(test.length, "step"));
            say!("{}", inert(&test.log.to_string_lossy()));
        }
        let transitions = counted(self.covered.len() + self.uncovered.len(), "transition");
        let tests = counted(self.tests.len(), "test");
        say!("Covered {} of the {transitions} of {} with {tests}.", self.covered.len(), subject.name);
        let reason = match self.stop {
            Some(stop) => format!("not reached: {}:", watchdog.explain(stop)),
            None => "never fires in this scenario:".into(),
        };
        for transition in &self.uncovered {
            let title = inert(&transition_title(transition));
            say!("  {} `{title}` ({})", paint(OPEN, &reason), job.sources.position(transition.span));
        }
        self.goals.show();
        if !self.uncaused.is_empty() {
            let flags: Vec<String> = self.uncaused.iter().map(|name| format!("--do {}", path_argument(name))).collect();
            say!("Some steps happen only if a driver causes them. To have those in the logs, add: {}", flags.join(" "));
        }
    }
}
