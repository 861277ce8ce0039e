//! `rendez verify`

use crate::checkpoint::Checkpoints;
use crate::cluster::Cluster;
use crate::console::refuse;
use crate::inputs::{Input, Job, Purpose, find_files, prepare};
use crate::report::junit::Junit;
use crate::report::long_runs::Partition;
use crate::report::lossy::Partial;
use crate::report::runs::{Reporter, Searched};
use crate::watchdog::{Watchdog, start_threads};
use crate::{Outcome, args};
use rendez_compiler::Arena;
use rendez_runtime::engine::{Options, Swarm, hunt, verify_in_parts};
use rendez_runtime::model::System;
use rendez_runtime::verify::verify;

/// How each run is searched.
enum Method<'c> {
    Exact,
    Lossy(Swarm),
    Saving(Checkpoints),
    Partitioned(&'c Cluster),
}

impl Method<'_> {
    fn search<'s>(&self, run: usize, job: &Job, system: &'s System<'s>, options: &Options) -> Outcome<Searched> {
        let mut found = Searched::default();
        match self {
            Method::Exact => found.report = verify(system, options),
            Method::Lossy(swarm) => (found.report, found.partial) = Partial::of(*swarm, hunt(system, options, *swarm)),
            Method::Saving(checkpoints) => {
                (found.report, found.history) = checkpoints.verify(run, job, system, options)?
            }
            Method::Partitioned(cluster) => {
                let (report, shares) = verify_in_parts(system, options, cluster.transport());
                found.report = report;
                found.partition = Some(Partition(shares));
            }
        }
        Ok(found)
    }
}

pub fn run(args: &args::Verify) -> Outcome {
    Cluster::around(&args.search, |cluster| run_in(args, cluster))
}

fn run_in(args: &args::Verify, cluster: Option<&Cluster>) -> Outcome {
    let watchdog = Watchdog::among(cluster.map_or(1, Cluster::neighbours), &args.search.limits).catch_interrupts();
    let arena = Arena::new();
    let swarm = args.search.lossy()?;
    let reports = cluster.is_none_or(Cluster::is_first);
    if args.checkpoints.checkpoint.is_some() || args.checkpoints.resume.is_some() {
        swarm.map_or(Ok(()), |_| Err(refuse("checkpoints need the exact store: leave out --store and --swarm")))?;
        watchdog.catch_termination();
    }
    let prepared = Junit::start(args.junit.as_deref().filter(|_| reports)).and_then(|junit| {
        let files = find_files(&args.paths, &["scn"])?;
        let inputs = prepare(&arena, &files, &args.selection, &args.claims.names, Purpose::Run)?;
        let threads = start_threads(&args.search)?;
        let keep_going = args.claims.keep_going;
        let reductions = args.search.reductions(args::Reduction::Auto);
        Ok((junit, inputs, Options { threads, keep_going, witnesses: args.witness, reductions, ..Options::default() }))
    });
    let work = prepared.as_ref().ok().map(|(_, inputs, options)| (&inputs[..], options));
    cluster.map_or(Ok(()), |cluster| cluster.agree(work))?;
    let (junit, mut inputs, options) = prepared?;
    let count = inputs.iter().map(Input::run_count).sum::<usize>();
    let mut reporter = Reporter::new(args, &watchdog, junit, count == 1);
    let jobs = inputs.iter_mut().flat_map(Input::jobs);
    let method = match (cluster, swarm) {
        (Some(cluster), _) if count == 1 => Method::Partitioned(cluster),
        (Some(cluster), _) => {
            cluster.share_out((jobs, count), &options, &watchdog, |job, system, report, seconds| {
                reporter.add(job, system, Searched { report, seconds, ..Searched::default() });
            });
            return reporter.finish();
        }
        (None, Some(swarm)) => Method::Lossy(swarm),
        (None, None) => Checkpoints::open(&args.checkpoints)?.map_or(Method::Exact, Method::Saving),
    };
    for (run, job) in jobs.enumerate() {
        let system = System::new(&job.program, &watchdog.budget);
        let (searched, seconds) = watchdog.during(&job.title(), || method.search(run, &job, &system, &options));
        let searched = searched?;
        let seconds = seconds + searched.history.resumed.map_or(0.0, |resumed| resumed.seconds);
        if reports {
            reporter.add(&job, &system, Searched { seconds, ..searched });
        }
    }
    reporter.finish()
}
