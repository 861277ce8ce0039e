//! What expanding states has found, besides their successors.

use crate::claims::Position;
use crate::space::Arrival;

/// Where a claim is broken: in a state, or by a step from it.
#[derive(Clone, Debug)]
pub struct Violation {
    pub claim: usize,
    /// The state's position among those that were expanded; `None` if the step is the start.
    pub source: Option<usize>,
    pub step: Option<Arrival>,
}

#[derive(Default)]
pub struct Tally {
    pub transitions: u64,
    pub pruned: u64,
    pub deadlocks: u64,
    /// The first for each claim.
    pub violations: Vec<Violation>,
}

impl Tally {
    pub fn has(&self, claim: usize) -> bool {
        self.violations.iter().any(|violation| violation.claim == claim)
    }

    #[cold]
    pub fn record(&mut self, claim: usize, source: usize, step: Option<Position>) {
        if !self.has(claim) {
            let step = step.map(|position| (position.label, position.layout.locals(position.key)));
            self.violations.push(Violation { claim, source: Some(source), step });
        }
    }
}
