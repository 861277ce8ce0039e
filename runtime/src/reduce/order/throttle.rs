//! Keeps the partial-order reduction from costing more than it gains. It judges by counts, never by the
//! clock, so that a run's figures are the same every time.

use crate::model::{LocalId, System};
use crate::reduce::plan::Plan;
use crate::space::{Caches, Successors, roomy_layout};

/// How many times the bytecode of a module is run, at first, to learn which of its steps commute.
pub const FIRST_EFFORT: usize = 250;

/// The same without a throttle, by which tests make small programs use the reduction to the full.
pub const FULL_EFFORT: usize = 50_000;

/// A search of fewer states is over before it matters.
const LEAST_STATES: usize = 4096;

/// Pruning pays if it drops a twelfth of a level's steps, in the mean. A dropped step often takes a whole
/// part of the graph with it.
const LEAST_SHARE: f64 = 1.0 / 12.0;

/// On how many states two plans are compared.
const SAMPLE: usize = 256;

/// Tells a breadth-first search to expand states in full for some levels, where pruning drops little.
#[derive(Default)]
pub struct PruningThrottle {
    is_active: bool,
    /// The steps of the current level.
    kept: u64,
    pruned: u64,
    /// Levels count alike, since those that are pruned well are small for that very reason.
    levels: f64,
    sum_of_shares: f64,
    /// Pruning is off until the search has so many states.
    rests_until: Option<usize>,
}

impl PruningThrottle {
    /// The default one always lets a search prune.
    pub fn active() -> Self {
        PruningThrottle { is_active: true, ..Self::default() }
    }

    pub fn may_prune(&self) -> bool {
        self.rests_until.is_none()
    }

    pub fn count(&mut self, kept: u64, pruned: u64) {
        if self.may_prune() {
            self.kept += kept;
            self.pruned += pruned;
        }
    }

    /// To be called at the end of each level.
    pub fn review(&mut self, states: usize) {
        let pruned = std::mem::take(&mut self.pruned);
        let shown = std::mem::take(&mut self.kept) + pruned;
        if self.is_active && shown > 0 {
            self.levels += 1.0;
            self.sum_of_shares += pruned as f64 / shown as f64;
            let pays = self.sum_of_shares >= LEAST_SHARE * self.levels;
            if states >= LEAST_STATES && !pays {
                self.rests_until = Some(states * 8);
            }
        }

        if self.rests_until.is_some_and(|until| states >= until) {
            self.rests_until = None;
        }
    }
}

impl Plan {
    /// A plan that has studied more modules, at a small part of the cost of a search of so many states, if it leaves
    /// far fewer of the sample's steps.
    pub fn improved<'s>(
        &self,
        system: &'s System<'s>,
        states: usize,
        sample: impl Iterator<Item = Vec<LocalId>>,
    ) -> Option<Plan> {
        let unstudied = self.unstudied_modules();
        let effort = states / (16 * unstudied.max(1)).max(4 * system.program.modules.len());
        if unstudied == 0 || effort < 2 * self.effort {
            return None;
        }

        let closer = self.with_effort(system, effort);
        if closer.unstudied_modules() >= unstudied {
            return None;
        }

        let sample: Vec<Vec<LocalId>> = sample.take(SAMPLE).collect();
        let is_far_better = closer.count_steps(system, &sample)? * 3 < self.count_steps(system, &sample)? * 2;
        is_far_better.then_some(closer)
    }

    fn unstudied_modules(&self) -> usize {
        self.studied.iter().filter(|&&is_studied| !is_studied).count()
    }

    fn count_steps<'s>(&self, system: &'s System<'s>, states: &[Vec<LocalId>]) -> Option<usize> {
        let layout = roomy_layout(system);
        let mut space = self.space(system, Caches::Memo(16 << 20));
        let mut out = Successors::default();
        for state in states {
            space.expand(&layout, &layout.key(state), &mut out).ok()?;
        }
        Some(out.len)
    }
}
