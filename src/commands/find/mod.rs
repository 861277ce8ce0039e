//! `rendez find`: bisects for the least or the greatest value of a constant at which all checked claims hold.

mod bisection;
mod trial;

use super::verify::{Searcher, start_with_options};
use crate::checkpoint::Checkpoints;
use crate::console::refuse;
use crate::inputs::{find_files, require_constant};
use crate::report::boundary::{Boundary, show_heading};
use crate::report::junit::Junit;
use crate::watchdog::Watchdog;
use crate::{Outcome, args};
use bisection::Bisection;
use rendez_compiler::normalized;
use rendez_runtime::ledger::Verdict;
use std::path::PathBuf;
use trial::Trials;

pub fn run(find: &args::Find) -> Outcome {
    let args = &find.verify;
    let (goal, range) = find.wanted();
    // Each value starts a report of its own. This one replaces an older pass even if no value is tried.
    Junit::start(args.junit.as_deref())?;
    let files = find_files(&args.paths, &["scn"])?;
    check_flags(find, &files)?;

    let watchdog = Watchdog::start(&args.search.limits).catch_interrupts();
    let searcher = Searcher {
        watchdog: &watchdog,
        method: args.search.method(None, Some(&args.checkpoints))?,
        options: start_with_options(args)?,
        checkpoints: Checkpoints::open(&args.checkpoints)?,
    };
    let mut trials = Trials::new(args, &files, &range.name, &searcher);
    let mut bisection = Bisection::new(goal, range);
    let mut boundary = Boundary { goal, range, holding: None, failing: None, unknown: None };

    if !args.search.json {
        show_heading(goal, range);
    }
    while let Some(value) = bisection.next_value() {
        let trial = trials.at(value)?;
        if !args.search.json {
            trial.show_verdict(&range.name);
        }
        match trial.verdict {
            Verdict::Holds => {
                bisection.holds_at(value);
                boundary.holding = Some(trial);
            }
            Verdict::Fails => {
                bisection.fails_at(value);
                boundary.failing = Some(trial);
            }
            // It does not say on which side the boundary lies.
            Verdict::Unknown => {
                boundary.unknown = Some(trial);
                break;
            }
        }
    }

    if args.search.json {
        boundary.print_json(trials.entries);
    } else {
        boundary.show();
    }
    boundary.finish()
}

fn check_flags(find: &args::Find, files: &[PathBuf]) -> Outcome<()> {
    let (goal, range) = find.wanted();
    let flag = format!("--{}", goal.word());
    let selection = &find.verify.selection;
    if find.verify.search.mpi {
        return Err(refuse("`find` works in one process: leave out --mpi"));
    }
    if selection.definitions.iter().any(|(name, _)| normalized(name) == range.name) {
        return Err(refuse(format!("-D gives `{}` one value, and {flag} a range: leave out the -D", range.name)));
    }
    require_constant(files, selection, &flag, &range.name)
}
