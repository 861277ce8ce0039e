//! Engines: the ways to search a system. Each works in slices, and tells a [`Ledger`] what it finds.

mod auto;
mod ctl;
mod cut_runs;
mod diagrams;
mod explicit;
mod instant_buffers;
mod options;
mod summary;
mod zones;

pub use auto::has_large_constants;
pub use cut_runs::cuts_every_run;
pub use explicit::{ExactEngine, Loss, RankLoad, SavedSearch, Swarm, Transport, UnfinishedWork};
pub use instant_buffers::{MOST_STATES_FOR_BUFFERS, instant_buffer};
pub use options::{Options, Strategy};
pub use summary::{Counts, ExactCounts, Frontier, SearchSummary};

use crate::bytecode::{ClaimKind, Program};
use crate::ledger::{EngineKind, Ledger, Support};
use crate::model::System;
use auto::AutoEngine;
use diagrams::DiagramEngine;
use explicit::{LossyEngine, PartitionedEngine};
use zones::ZoneEngine;

/// Every engine, with what it needs besides the [`Options`].
#[derive(Clone, Copy)]
pub enum Method<'t> {
    /// Whichever of the next three is fastest. It counts a graph as the first of them does.
    Auto,
    /// Stores every state, and decides every kind of claim.
    Exact,
    /// Keeps the readings of clocks and timers in zones, and decides every kind of claim but CTL.
    Zones,
    /// Keeps sets of states in decision diagrams, and decides every kind of claim but measures.
    Diagrams,
    /// Looks for faults in bounded memory, and proves nothing.
    Lossy(Swarm),
    /// One rank's share of a search for safety. All ranks must run it, with the same program and options.
    Partitioned(&'t dyn Transport),
}

impl<'t> Method<'t> {
    pub fn engine(self, system: &'t System<'t>, options: &Options, task: Task) -> Box<dyn Engine + 't> {
        match self {
            Method::Auto if task == Task::Verify => Box::new(AutoEngine::new(system, options)),
            Method::Auto | Method::Exact => Box::new(ExactEngine::new(system, options, task)),
            Method::Zones => Box::new(ZoneEngine::new(system, options, task)),
            Method::Diagrams => Box::new(DiagramEngine::new(system, options, task)),
            Method::Lossy(swarm) => Box::new(LossyEngine::new(system, options, task, swarm)),
            Method::Partitioned(transport) => Box::new(PartitionedEngine::new(system, options, task, transport)),
        }
    }
}

/// Why an engine cannot decide a kind of claim, if it cannot.
pub fn obstacle(engine: EngineKind, program: &Program, kind: &ClaimKind) -> Option<&'static str> {
    match engine {
        EngineKind::Explicit => None,
        EngineKind::Zones => zones::obstacle(program, kind),
        EngineKind::Diagrams => diagrams::obstacle(kind),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Decide the claims that are open in the ledger.
    Verify,
    /// Count the system's own graph.
    Explore,
}

/// About how many more states a slice may store. An engine ends the piece of work that it has begun.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub states: usize,
}

impl Quota {
    pub const LEAST: Self = Quota { states: 0 };
    pub const UNLIMITED: Self = Quota { states: usize::MAX };
}

/// How a slice ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Paused,
    /// A budget has ended a search, which can still be saved. The next slice drops it, and tries what is left.
    CutShort,
    Finished,
}

pub trait Engine {
    fn supports(&self, claim: &ClaimKind) -> Support;

    /// Does one slice of the work.
    fn advance(&mut self, quota: Quota, ledger: &Ledger) -> Progress;

    /// What its searches have come to so far.
    fn summary(&self) -> &SearchSummary;

    /// About how many explicit states its search stands for so far; `None` if it cannot tell now.
    fn states_covered(&self) -> Option<f64> {
        None
    }

    /// Whether the next slice is long whatever its quota, so that only the budget can cut it off.
    fn is_before_long_slice(&self) -> bool {
        false
    }

    /// What it would take to go on from here in another process; `None` if that cannot be done now.
    fn unfinished_work(&self) -> Option<UnfinishedWork<'_>> {
        None
    }
}
