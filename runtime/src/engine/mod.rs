//! The searches. They see states only through the stepper, and claims only through monitors.

mod explicit;

pub use explicit::{
    BreadthFirst, FIRST_PAUSE, Loss, Rank, RankLoad, Readings, Reverse, Stopwatch, Swarm, Transport, check_ctl, hunt,
    is_provable_in_parts, measure, sample, survey_in_parts, verify_in_parts,
};

use crate::model::{FaultId, Path, System};
use crate::reduce::Reductions;
use crate::space::Stepper;
use crate::verify::Strategy;

/// A run that shows something about a claim.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub path: Path,
    /// Why the claim is broken at the last position, if a monitor says so.
    pub fault: Option<FaultId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub threads: usize,
    pub keep_going: bool,
    /// Whether a CTL formula that holds should give a run that shows it.
    pub witnesses: bool,
    pub strategy: Strategy,
    /// Unset, the flat tables are not used and next to nothing is remembered: the plain twin, for tests.
    pub memoise: bool,
    pub reductions: Reductions,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            threads: 1,
            keep_going: false,
            witnesses: false,
            strategy: Strategy::Auto,
            memoise: true,
            reductions: Default::default(),
        }
    }
}

impl Options {
    pub fn stepper<'s>(&self, system: &'s System<'s>) -> Stepper<'s> {
        let bytes = (system.budget.memory / 6).min(4 << 30) / self.threads;
        if self.memoise { Stepper::new(system, bytes) } else { Stepper::plain(system, 0) }
    }
}
