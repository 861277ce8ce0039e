//! `rendez explore`

use crate::console::{OPEN, STRONG, counted, paint};
use crate::inputs::{Purpose, prepare};
use crate::report::json;
use crate::watchdog::{Watchdog, start_threads};
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::search::{Options, explore};
use rendez_runtime::system::System;

pub fn run(args: &args::Explore) -> Outcome {
    let (arena, watchdog) = (Arena::new(), Watchdog::start(&args.search.limits).catch_interrupts());
    let mut inputs = prepare(&arena, std::slice::from_ref(&args.file), &args.selection, &[], Purpose::Run)?;
    let options = Options { threads: start_threads(&args.search)?, ..Options::default() };
    let (mut runs, mut status) = (Vec::new(), Status::AsExpected);
    for job in inputs[0].jobs() {
        let system = System::new(&job.program, &watchdog.budget);
        let (counts, seconds) = watchdog.during(&job.title(), || explore(&system, &options));
        status = status.max(counts.stop.map_or(Status::AsExpected, |_| Status::Inconclusive));
        if args.search.json {
            let mut run = json::run(&job, counts, counts.stop.is_none(), seconds);
            run.insert("deadlocks".into(), counts.deadlocks.into());
            runs.push(run);
            continue;
        }
        let figures = [(counts.states, "state"), (counts.transitions, "transition"), (counts.deadlocks, "deadlock")]
            .map(|(count, noun)| counted(count, noun));
        let ending =
            counts.stop.map_or(String::new(), |stop| paint(OPEN, format!("; incomplete: {}", watchdog.explain(stop))));
        say!("{}: {}, {seconds:.2} s{ending}", paint(STRONG, job.title()), figures.join(", "));
    }
    if args.search.json {
        json::print_runs(runs);
    }
    Ok(status)
}
