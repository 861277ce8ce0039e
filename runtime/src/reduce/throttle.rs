//! Keeps the partial-order reduction from costing more than it gains. It judges by counts, never by the
//! clock, so that a run's figures are the same every time.

use super::{Plan, Pruning};
use crate::model::{LocalId, System};
use crate::space::{Stepper, Successors};

/// A search of fewer states is over before it matters.
const LEAST_STATES: usize = 4096;
/// Pruning pays if it drops a twelfth of a level's steps, in the mean. A dropped step often takes a whole
/// part of the graph with it.
const LEAST_SHARE: f64 = 1.0 / 12.0;
const SAMPLE: usize = 256;

/// Switches pruning off for a while, between the levels of a breadth-first search, where it drops little.
pub struct PruningThrottle {
    is_active: bool,
    level: Pruning,
    /// Levels count alike, since those that are pruned well are small for that very reason.
    levels: f64,
    shares: f64,
    /// Pruning is off until the search has so many states.
    rests_until: Option<usize>,
}

impl PruningThrottle {
    pub fn new(system: &System) -> Self {
        let is_active = system.plan.allowed.is_throttled;
        PruningThrottle { is_active, level: Pruning::default(), levels: 0.0, shares: 0.0, rests_until: None }
    }

    pub fn prunes(&self) -> bool {
        self.rests_until.is_none()
    }

    pub fn count(&mut self, pruning: Pruning) {
        self.level.shown += pruning.shown;
        self.level.kept += pruning.kept;
    }

    /// To be called at the end of each level.
    pub fn review(&mut self, states: usize) {
        let Pruning { shown, kept } = std::mem::take(&mut self.level);
        if self.is_active && shown > 0 {
            self.levels += 1.0;
            self.shares += (shown - kept) as f64 / shown as f64;
            self.rests_until =
                (states >= LEAST_STATES && self.shares < LEAST_SHARE * self.levels).then_some(states * 8);
        }
        self.rests_until.take_if(|until| states >= *until);
    }

    /// A plan that has studied the program more, if it leaves far fewer of the sample's steps.
    pub fn better_plan<'s>(
        system: &'s System<'s>,
        states: usize,
        sample: impl Iterator<Item = Vec<LocalId>>,
    ) -> Option<Plan> {
        let refined = system.reduced(system.plan.refined(system, states)?);
        let layout = system.roomy_layout();
        let keys: Vec<Vec<u64>> = sample.take(SAMPLE).map(|state| layout.key(&state)).collect();
        let steps = |system: &System| {
            let mut stepper = Stepper::plain(system, 16 << 20);
            let mut out = Successors::default();
            keys.iter()
                .try_for_each(|key| stepper.expand(&layout, key, &mut out).map(drop))
                .ok()
                .map(|()| out.len as u64)
        };
        (steps(&refined)? * 3 < steps(system)? * 2).then_some(refined.plan)
    }
}
