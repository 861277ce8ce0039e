//! `rendez explore`

use crate::cluster::Cluster;
use crate::console::{OPEN, STRONG, counted, paint, refuse, warn};
use crate::inputs::{Purpose, prepare};
use crate::report::long_runs::Partition;
use crate::report::lossy::Partial;
use crate::report::sizes::Sizes;
use crate::report::{graph, json, text};
use crate::watchdog::{Watchdog, start_threads};
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::engine::{Options, sample, survey_in_parts};
use rendez_runtime::model::System;
use rendez_runtime::verify::{Report, survey};

pub fn run(args: &args::Explore) -> Outcome {
    Cluster::around(&args.search, |cluster| run_in(args, cluster))
}

fn run_in(args: &args::Explore, cluster: Option<&Cluster>) -> Outcome {
    let watchdog = Watchdog::among(cluster.map_or(1, Cluster::neighbours), &args.search.limits).catch_interrupts();
    let arena = Arena::new();
    let swarm = args.search.lossy()?;
    let reductions = args.search.reductions(args::Reduction::None);
    let prepared =
        prepare(&arena, std::slice::from_ref(&args.file), &args.selection, &[], Purpose::Run).and_then(|inputs| {
            Ok((inputs, Options { threads: start_threads(&args.search)?, reductions, ..Options::default() }))
        });
    let work = prepared.as_ref().ok().map(|(inputs, options)| (&inputs[..], options));
    cluster.map_or(Ok(()), |cluster| cluster.agree(work))?;
    let (mut inputs, options) = prepared?;
    let mut runs = Vec::new();
    let mut status = Status::AsExpected;
    let export = &args.export;
    let has_files = args.export.files().next().is_some();
    graph::require_distinct_files(export, args.search.json)?;
    if (has_files || export.minimize) && (swarm.is_some() || !reductions.names().is_empty()) {
        return Err(refuse(
            "--aut, --dot and --minimize need the whole graph: leave out --reduce, --store and --swarm",
        ));
    }
    let jobs: Box<dyn Iterator<Item = _>> =
        if has_files { Box::new(std::iter::once(inputs[0].only_job()?)) } else { Box::new(inputs[0].jobs()) };
    for job in jobs {
        let system = System::new(&job.program, &watchdog.budget);
        let visibility = (has_files || export.minimize).then(|| graph::visibility(&job, export)).transpose()?;
        let mut partition = None;
        let (((report, partial), built), seconds) =
            watchdog.during(&job.title(), || match (&visibility, swarm, cluster) {
                (Some(visibility), ..) => {
                    let (counts, built) = graph::build(&system, visibility, export);
                    ((Report { counts, ..Report::default() }, None), built)
                }
                (None, Some(swarm), _) => (Partial::of(swarm, sample(&system, &options, swarm)), None),
                (None, None, Some(cluster)) => {
                    let (report, shares) = survey_in_parts(&system, &options, cluster.transport());
                    partition = Some(Partition(shares));
                    ((report, None), None)
                }
                (None, None, None) => ((survey(&system, &options), None), None),
            });
        let counts = report.counts;
        let sizes = report.sizes.as_ref().map(|seen| Sizes::of(&job, &system, seen));
        for built in built.iter() {
            graph::write(&job, built, export)?;
        }
        if let Some(stop) = counts.stop.filter(|_| has_files) {
            warn(format!("the graph was not written: {}", watchdog.explain(stop)));
        }
        let minimized = built.filter(|_| export.minimize).map(|built| (built.lts.states(), built.lts.transitions()));
        let is_complete = counts.stop.is_none() && partial.is_none();
        status = status.max(if is_complete { Status::AsExpected } else { Status::Inconclusive });
        if args.search.json {
            let mut run = json::run(&job, counts, is_complete, seconds);
            run.insert("deadlocks".into(), counts.deadlocks.into());
            run.extend(minimized.map(|(states, transitions)| {
                ("minimized".into(), serde_json::json!({"states": states, "transitions": transitions}))
            }));
            json::add_reductions(&mut run, report.reductions);
            for partial in partial.iter() {
                partial.add_to(&mut run);
            }
            for sizes in sizes.iter() {
                sizes.add_to(&mut run);
            }
            for partition in partition.iter() {
                partition.add_to(&mut run, &[]);
            }
            runs.push(run);
            continue;
        } else if export.files().any(|file| graph::is_standard_output(file)) {
            continue;
        }
        let figures = [(counts.states, "state"), (counts.transitions, "transition"), (counts.deadlocks, "deadlock")]
            .map(|(count, noun)| counted(count, noun));
        let ending =
            counts.stop.map_or(String::new(), |stop| paint(OPEN, format!("; incomplete: {}", watchdog.explain(stop))));
        let reduced = text::reduced_by(report.reductions);
        say!("{}: {}, {seconds:.2} s{reduced}{ending}", paint(STRONG, job.title()), figures.join(", "));
        for partial in partial.iter() {
            partial.show(counts);
        }
        for partition in partition.iter() {
            partition.show(&[]);
        }
        sizes.iter().for_each(Sizes::show);
        if let Some((states, transitions)) = minimized {
            say!("  minimized: {}, {}", counted(states, "state"), counted(transitions, "transition"));
        }
    }
    if args.search.json {
        json::print_runs(runs);
    }
    Ok(status)
}
