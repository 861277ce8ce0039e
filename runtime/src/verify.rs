//! Verifies or counts one run of a scenario: gives an engine slices of work, keeps the ledger, and saves between slices.
//!
//! The command and the public interface both come here.

use crate::checkpoint::{Checkpoint, Rest, Restored};
use crate::engine::{Engine, ExactEngine, Method, Options, Progress, Quota, SearchSummary, Task};
use crate::ledger::{Decision, Ledger};
use crate::model::System;

pub struct Report {
    /// By claim.
    pub decisions: Vec<Decision>,
    pub search: SearchSummary,
}

/// Where a verification leaves its checkpoints.
pub trait Keeper {
    /// Asked after every slice.
    fn is_due(&self) -> bool;
    fn keep(&self, checkpoint: &Checkpoint);
}

pub fn verify<'s>(system: &'s System<'s>, options: &Options, method: Method<'s>) -> Report {
    search(system, options, method, Task::Verify)
}

/// Counts the system's own graph, and decides no claim.
pub fn explore<'s>(system: &'s System<'s>, options: &Options, method: Method<'s>) -> SearchSummary {
    search(system, options, method, Task::Explore).search
}

fn search<'s>(system: &'s System<'s>, options: &Options, method: Method<'s>, task: Task) -> Report {
    let ledger = options.ledger(system);
    let mut engine = None;
    let mut work = || run(system, &mut **engine.insert(method.engine(system, options, task)), &ledger, None);
    let stop = if matches!(method, Method::Partitioned(_)) {
        // The other ranks would wait for ever for one that has left.
        work();
        None
    } else {
        system.budget.abandonable(work).err()
    };

    let mut search = engine.map(|engine| engine.summary().clone()).unwrap_or_default();
    search.counts.stop = stop.or(search.counts.stop);
    Report { decisions: ledger.into_decisions(), search }
}

/// [`verify`] with the exact engine, from where a checkpoint left off if there is one.
///
/// It is never abandoned for being overdue, since only a search that ends in order can be saved.
pub fn verify_from<'s>(
    system: &'s System<'s>,
    options: &Options,
    restored: Option<Restored>,
    keeper: Option<&dyn Keeper>,
) -> Report {
    let ledger = options.ledger(system);
    let mut resumed = None;
    if let Some(Restored { decisions, search, rest }) = restored {
        for (claim, decision) in decisions.into_iter().enumerate() {
            ledger.restore(claim, decision);
        }
        match rest {
            Rest::Nothing => return Report { decisions: ledger.into_decisions(), search },
            Rest::Work(work) => resumed = Some(ExactEngine::resume(system, options, search.counts, work)),
            Rest::SearchAgain => {}
        }
    }

    let mut engine = resumed.unwrap_or_else(|| ExactEngine::new(system, options, Task::Verify));
    run(system, &mut engine, &ledger, keeper);
    Report { decisions: ledger.into_decisions(), search: engine.summary().clone() }
}

fn run(system: &System, engine: &mut dyn Engine, ledger: &Ledger, mut keeper: Option<&dyn Keeper>) {
    ledger.trust(|claim| engine.supports(claim));
    loop {
        let quota = if keeper.is_some() { Quota::LEAST } else { Quota::UNLIMITED };
        match (engine.advance(quota, ledger), keeper) {
            (Progress::Finished, _) => return,
            (Progress::Paused, Some(keeper)) if keeper.is_due() => save(system, engine, ledger, keeper),
            (Progress::CutShort, Some(last_keeper)) => {
                save(system, engine, ledger, last_keeper);
                // The engine now drops that search, so any later checkpoint would lack it.
                keeper = None;
            }
            _ => {}
        }
    }
}

fn save(system: &System, engine: &dyn Engine, ledger: &Ledger, keeper: &dyn Keeper) {
    if let Some(work) = engine.unfinished_work() {
        system.budget.announce("saving a checkpoint");
        keeper.keep(&Checkpoint::new(system, &ledger.decisions(), engine.summary(), Some(work)));
    }
}
