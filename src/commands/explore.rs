//! `rendez explore`

use crate::cluster::Cluster;
use crate::console::{OPEN, STRONG, counted, paint, refuse, warn};
use crate::inputs::{Input, Job, NotStarted, Purpose, ends_the_command, prepare_within};
use crate::report::ending::end_report;
use crate::report::sizes::Sizes;
use crate::report::{graph, json, large_numbers, lossy, partition, text};
use crate::watchdog::{Watchdog, start_threads};
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Budget;
use rendez_runtime::engine::{Method, Options, SearchSummary};
use rendez_runtime::model::System;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::explore;
use std::sync::Arc;

/// What was found of one run.
struct Explored {
    search: SearchSummary,
    seconds: f64,
    sizes: Option<Sizes>,
    /// The states and transitions that `--minimize` has left.
    minimized: Option<(usize, usize)>,
}

impl Explored {
    fn is_complete(&self) -> bool {
        self.search.counts.stop.is_none() && self.search.loss.is_none()
    }
}

pub fn run(args: &args::Explore) -> Outcome {
    Cluster::around(&args.search, |cluster| run_in(args, cluster))
}

fn prepare_all<'a>(args: &args::Explore, arena: &'a Arena, budget: &Arc<Budget>) -> Outcome<(Vec<Input<'a>>, Options)> {
    let inputs = prepare_within(arena, std::slice::from_ref(&args.file), &args.selection, &[], Purpose::Run, budget)?;
    let threads = start_threads(&args.search)?;
    Ok((inputs, Options { threads, reductions: args.search.reductions(Reductions::NONE), ..Options::default() }))
}

fn run_in(args: &args::Explore, cluster: Option<&Cluster>) -> Outcome {
    let watchdog = Watchdog::among(cluster.map_or(1, Cluster::neighbours), &args.search.limits).catch_interrupts();
    let method = args.search.method(cluster, None)?;
    let arena = Arena::new();
    // All ranks must come to the same list of runs.
    let budget = if cluster.is_some() { &Arc::new(Budget::unlimited()) } else { &watchdog.budget };
    let prepared = prepare_all(args, &arena, budget);
    if let Some(cluster) = cluster {
        cluster.agree(prepared.as_ref().ok().map(|(inputs, options)| (&inputs[..], options)))?;
    }
    let (mut inputs, options) = prepared?;

    let export = &args.export;
    let has_files = export.files().next().is_some();
    let needs_graph = has_files || export.minimize;
    graph::require_distinct_files(export, args.search.json)?;
    if needs_graph && (matches!(method, Method::Lossy(_)) || !options.reductions.is_empty()) {
        return Err(refuse(
            "--aut, --dot and --minimize need the whole graph: leave out --reduce, --store and --swarm",
        ));
    }

    if needs_graph && matches!(method, Method::Zones | Method::Diagrams) {
        return Err(refuse("--aut, --dot and --minimize need --engine explicit"));
    }

    let all = inputs[0].run_count();
    let mut started = 0;
    let jobs: Box<dyn Iterator<Item = _>> =
        if has_files { Box::new(std::iter::once(inputs[0].only_job()?)) } else { Box::new(inputs[0].jobs()) };
    let mut runs = Vec::new();
    let mut status = Status::AsExpected;
    for job in jobs {
        started += 1;
        let explored =
            if needs_graph { build_graph(&job, export, &watchdog)? } else { count(&job, &options, method, &watchdog) };
        if !explored.is_complete() {
            status = Status::Inconclusive;
        }

        if args.search.json {
            runs.push(to_json(&job, &explored));
        } else if !export.files().any(|file| graph::is_standard_output(file)) {
            show(&job, &explored, &watchdog);
        }
        // A rank must not leave the others waiting.
        if cluster.is_none() && ends_the_command(explored.search.counts.stop) {
            break;
        }
    }

    let not_started = NotStarted::of(all, started, &watchdog);
    Ok(end_report(args.search.json.then_some(runs), not_started, status))
}

fn count(job: &Job, options: &Options, method: Method, watchdog: &Watchdog) -> Explored {
    let system = System::new(&job.program, &watchdog.budget);
    let (search, seconds) = watchdog.during(&job.title(), || explore(&system, options, method));
    let sizes = Sizes::of(job, &system, &search);
    Explored { search, seconds, sizes, minimized: None }
}

/// Also writes the files that are asked for.
fn build_graph(job: &Job, export: &args::Export, watchdog: &Watchdog) -> Outcome<Explored> {
    let system = System::new(&job.program, &watchdog.budget);
    let visibility = graph::visibility(job, export)?;
    let ((counts, built), seconds) = watchdog.during(&job.title(), || graph::build(&system, &visibility, export));
    if let Some(built) = &built {
        graph::write(job, built, export)?;
    }
    if let Some(stop) = counts.stop
        && export.files().next().is_some()
    {
        warn(format!("the graph was not written: {}", watchdog.explain(stop)));
    }

    let minimized = built.filter(|_| export.minimize).map(|built| (built.lts.states(), built.lts.transitions()));
    Ok(Explored { search: SearchSummary { counts, ..SearchSummary::default() }, seconds, sizes: None, minimized })
}

fn to_json(job: &Job, explored: &Explored) -> json::Object {
    let search = &explored.search;
    let mut run = json::run(job, search, explored.is_complete(), explored.seconds);
    run.insert("deadlocks".into(), large_numbers::count(&search.exact_counts().deadlocks));
    if let Some((states, transitions)) = explored.minimized {
        run.insert("minimized".into(), serde_json::json!({"states": states, "transitions": transitions}));
    }
    json::add_method(&mut run, search.engine, search.reductions);
    if let Some(loss) = search.loss {
        lossy::add_to(&mut run, loss);
    }
    if let Some(sizes) = &explored.sizes {
        sizes.add_to(&mut run);
    }
    if let Some(ranks) = &search.ranks {
        partition::add_to(&mut run, ranks, &[]);
    }
    run
}

fn show(job: &Job, explored: &Explored, watchdog: &Watchdog) {
    let Explored { search, seconds, sizes, minimized } = explored;
    let counts = search.counts;
    let exact = search.exact_counts();
    let figures = [
        counted(exact.states, text::unit_of(search)),
        counted(exact.transitions, "transition"),
        counted(exact.deadlocks, "deadlock"),
    ];
    let reduced = text::reduced_by(search.reductions);
    let ending =
        counts.stop.map_or(String::new(), |stop| paint(OPEN, format!("; incomplete: {}", watchdog.explain(stop))));
    say!("{}: {}, {seconds:.2} s{reduced}{ending}", paint(STRONG, job.title()), figures.join(", "));

    if let Some(loss) = search.loss {
        lossy::show(loss, counts);
    }
    if let Some(ranks) = &search.ranks {
        partition::show(ranks, &[]);
    }
    if let Some(sizes) = sizes {
        sizes.show();
    }
    if let &Some((states, transitions)) = minimized {
        say!("  minimized: {}, {}", counted(states, "state"), counted(transitions, "transition"));
    }
}
