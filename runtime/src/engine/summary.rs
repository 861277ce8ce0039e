//! What an engine says of its searches, apart from the claims.

use super::Progress;
use super::explicit::{Loss, RankLoad};
use crate::budget::Stop;
use crate::ledger::EngineKind;
use crate::reduce::Reductions;
use crate::space::Coverage;
use num_bigint::BigUint;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub states: u64,
    pub transitions: u64,
    pub deadlocks: u64,
    /// What ended a search early, if anything did.
    pub stop: Option<Stop>,
}

impl Counts {
    /// Keeps the states and transitions of the larger search, and the later stop.
    pub fn include(&mut self, search: Counts) {
        if (search.states, search.transitions) > (self.states, self.transitions) {
            self.states = search.states;
            self.transitions = search.transitions;
        }
        self.deadlocks = self.deadlocks.max(search.deadlocks);
        self.stop = search.stop.or(self.stop);
    }
}

/// How far a breadth-first search has come.
#[derive(Clone, Copy, Debug)]
pub struct Frontier {
    /// All states within so many steps of the start are known.
    pub depth: usize,
    /// How many states lie at that depth.
    pub width: usize,
    /// The same, a tenth of the way back. Neighbouring levels say little, since their sizes swing.
    pub earlier_depth: usize,
    pub earlier_width: usize,
}

impl Frontier {
    /// `None` before the first level is complete.
    pub(super) fn after(levels: usize, width_at: impl Fn(usize) -> usize) -> Option<Self> {
        let depth = levels.checked_sub(1)?;
        let earlier_depth = depth - depth.div_ceil(10);
        Some(Frontier { depth, width: width_at(depth), earlier_depth, earlier_width: width_at(earlier_depth) })
    }
}

/// Counts of any size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExactCounts {
    pub states: BigUint,
    pub transitions: BigUint,
    pub deadlocks: BigUint,
}

impl From<Counts> for ExactCounts {
    fn from(counts: Counts) -> Self {
        ExactCounts {
            states: counts.states.into(),
            transitions: counts.transitions.into(),
            deadlocks: counts.deadlocks.into(),
        }
    }
}

#[derive(Clone, Default)]
pub struct SearchSummary {
    /// For zones, the counts are those of the zone graph.
    pub engine: EngineKind,
    /// Which claim has kept zones from doing all the work, and why. Only the choice of an engine sets it.
    pub kept_explicit: Option<String>,
    /// Those of the largest search.
    pub counts: Counts,
    /// Set by an engine whose counts may not fit in those, which then stop at their greatest value.
    pub exact: Option<ExactCounts>,
    /// Set if every state was seen while claims were checked.
    pub coverage: Option<Coverage>,
    /// What had been seen when a search of the system's states was cut short.
    pub sizes: Option<Coverage>,
    /// Where a breadth-first search stood then.
    pub frontier: Option<Frontier>,
    /// Those of the first search, which serve all claims.
    pub reductions: Reductions,
    /// Set by a lossy search.
    pub loss: Option<Loss>,
    /// Set by a partitioned search: what fell to each rank.
    pub ranks: Option<Vec<RankLoad>>,
}

impl SearchSummary {
    pub fn exact_counts(&self) -> ExactCounts {
        self.exact.clone().unwrap_or_else(|| self.counts.into())
    }

    /// How a slice ends that leaves work to do. What has cut it short is recorded.
    pub(super) fn end_slice(&mut self, result: Result<(), Stop>) -> Progress {
        let Err(stop) = result else { return Progress::Paused };
        self.counts.stop = Some(stop);
        Progress::CutShort
    }

    pub(super) fn set_exact_counts(&mut self, exact: ExactCounts) {
        let capped = |count: &BigUint| u64::try_from(count).unwrap_or(u64::MAX);
        self.counts.states = capped(&exact.states);
        self.counts.transitions = capped(&exact.transitions);
        self.counts.deadlocks = capped(&exact.deadlocks);
        self.exact = Some(exact);
    }
}
