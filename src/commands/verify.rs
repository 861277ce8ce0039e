//! `rendez verify`

use super::side_by_side::{SideBySide, Tried};
use crate::checkpoint::{Checkpoints, History};
use crate::cluster::Cluster;
use crate::inputs::{Input, Job, NotStarted, Purpose, ends_the_command, find_files, prepare_within};
use crate::report::junit::Junit;
use crate::report::runs::{Reporter, Searched};
use crate::watchdog::{Watchdog, start_threads};
use crate::{Outcome, args};
use rendez_compiler::Arena;
use rendez_runtime::budget::Budget;
use rendez_runtime::engine::{Method, Options};
use rendez_runtime::model::System;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::verify;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

pub fn run(args: &args::Verify) -> Outcome {
    Cluster::around(&args.search, |cluster| run_in(args, cluster))
}

/// All that can be refused before a search begins.
struct Prepared<'a> {
    junit: Junit<'a>,
    inputs: Vec<Input<'a>>,
    options: Options,
}

fn prepare_all<'a>(
    args: &'a args::Verify,
    arena: &'a Arena,
    is_reporting: bool,
    budget: &Arc<Budget>,
) -> Outcome<Prepared<'a>> {
    let junit = Junit::start(args.junit.as_deref().filter(|_| is_reporting))?;
    let files = find_files(&args.paths, &["scn"])?;
    let inputs = prepare_within(arena, &files, &args.selection, &args.claims.names, Purpose::Run, budget)?;
    Ok(Prepared { junit, inputs, options: start_with_options(args)? })
}

/// Starts the threads, which a process can do only once.
pub(super) fn start_with_options(args: &args::Verify) -> Outcome<Options> {
    Ok(Options {
        threads: start_threads(&args.search)?,
        keep_going: args.claims.keep_going,
        stop_when_found: args.stop_when_found,
        witnesses: args.witness,
        reductions: args.search.reductions(Reductions::ALL),
        ..Options::default()
    })
}

/// How each run of a command is searched.
pub(super) struct Searcher<'c> {
    pub watchdog: &'c Watchdog,
    pub method: Method<'c>,
    pub options: Options,
    pub checkpoints: Option<Checkpoints>,
}

impl Searcher<'_> {
    /// `run` numbers it among the command's runs, and so names its checkpoint.
    pub fn search<'s>(&'s self, run: usize, job: &Job, system: &'s System<'s>) -> Outcome<Searched> {
        let (searched, seconds) = self.watchdog.during(&job.title(), || match &self.checkpoints {
            Some(checkpoints) => checkpoints.verify(run, job, system, &self.options),
            None => Ok((verify(system, &self.options, self.method), History::default())),
        });
        let (report, history) = searched?;

        let earlier_seconds = history.resumed.map_or(0.0, |resumed| resumed.seconds);
        Ok(Searched { report, seconds: seconds + earlier_seconds, history })
    }
}

fn run_in(args: &args::Verify, cluster: Option<&Cluster>) -> Outcome {
    let watchdog = Watchdog::among(cluster.map_or(1, Cluster::neighbours), &args.search.limits).catch_interrupts();
    let method = args.search.method(cluster, Some(&args.checkpoints))?;

    let arena = Arena::new();
    let is_reporting = cluster.is_none_or(Cluster::is_first);
    // All ranks must come to the same list of runs.
    let budget = if cluster.is_some() { &Arc::new(Budget::unlimited()) } else { &watchdog.budget };
    let prepared = prepare_all(args, &arena, is_reporting, budget);
    if let Some(cluster) = cluster {
        cluster.agree(prepared.as_ref().ok().map(|prepared| (&prepared.inputs[..], &prepared.options)))?;
    }
    let Prepared { junit, mut inputs, options } = prepared?;

    let count = inputs.iter().map(Input::run_count).sum::<usize>();
    let mut reporter = Reporter::new(args, &watchdog, junit, count == 1);
    let mut jobs = inputs.iter_mut().flat_map(Input::jobs);
    if let Some(cluster) = cluster
        && count != 1
    {
        cluster.share_out(jobs, count, &options, &watchdog, |job, system, report, seconds| {
            reporter.add(job, system, Searched { report, seconds, history: History::default() });
        });
        return reporter.finish();
    }

    let checkpoints = Checkpoints::open(&args.checkpoints)?;
    let side_by_side = SideBySide::new(&watchdog, method, options).filter(|_| count > 1 && checkpoints.is_none());
    let searcher = Searcher { watchdog: &watchdog, method, options, checkpoints };
    let mut started = 0;
    let mut take = |job: &Job, tried: Tried| {
        let run = started;
        started += 1;
        let own_system;
        let (system, searched) = match tried {
            Tried::Small(system, searched) => (system, *searched),
            Tried::Large => {
                own_system = System::new(&job.program, &watchdog.budget);
                match searcher.search(run, job, &own_system) {
                    Ok(searched) => (&own_system, searched),
                    Err(refused) => return Break(Err(refused)),
                }
            }
        };
        let stop = searched.report.search.counts.stop;
        if is_reporting {
            reporter.add(job, system, searched);
        }
        if ends_the_command(stop) { Break(Ok(())) } else { Continue(()) }
    };
    let flow = match side_by_side {
        Some(side_by_side) => side_by_side.search(jobs, take),
        None => jobs.try_for_each(|job| take(&job, Tried::Large)),
    };
    flow.break_value().transpose()?;
    reporter.not_started = NotStarted::of(count, started, &watchdog);
    reporter.finish()
}
