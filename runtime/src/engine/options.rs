//! What a caller may choose about a search, whatever the engine.

use crate::budget::Budget;
use crate::ledger::{AfterFailure, Ledger};
use crate::model::System;
use crate::reduce::{FIRST_EFFORT, FULL_EFFORT, Plan, Reductions};
use crate::space::Caches;

/// How claims about cycles are searched. Tests force each way, to hold them against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Auto,
    /// Each on the fly, from the states that the safety search found.
    Seeded,
    /// Each on the fly from the first states, and each observer in a safety search of its own.
    Separate,
    OnGraph,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub threads: usize,
    /// Whether the other claims are still decided after an unexpected failure.
    pub keep_going: bool,
    /// Whether the other claims are left once all that are expected to fail have failed.
    pub stop_when_found: bool,
    /// Whether a CTL formula that holds should give a run that shows it.
    pub witnesses: bool,
    pub strategy: Strategy,
    /// Unset, the flat tables are not used and next to nothing is remembered: the plain twin, for tests.
    pub memoise: bool,
    pub reductions: Reductions,
    /// Whether a reduction or a cache may stand back where it costs more than it gains. Tests unset it.
    pub throttle: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            threads: 1,
            keep_going: false,
            stop_when_found: false,
            witnesses: false,
            strategy: Strategy::Auto,
            memoise: true,
            reductions: Reductions::NONE,
            throttle: true,
        }
    }
}

impl Options {
    /// Those of one thread.
    pub fn caches(&self, budget: &Budget) -> Caches {
        let bytes = (budget.memory / 6).min(4 << 30) / self.threads;
        match (self.memoise, self.throttle) {
            (false, _) => Caches::None,
            (true, true) => Caches::MemoAndTables(bytes),
            (true, false) => Caches::All(bytes),
        }
    }

    /// The plan with which a search for these claims begins.
    pub fn first_plan(&self, system: &System, claims: &[usize]) -> Plan {
        Plan::new(system, claims, self.reductions, if self.throttle { FIRST_EFFORT } else { FULL_EFFORT })
    }

    pub fn ledger<'s>(&self, system: &'s System<'s>) -> Ledger<'s> {
        let after_failure = if self.keep_going { AfterFailure::KeepGoing } else { AfterFailure::End };
        let mut ledger = Ledger::new(system, after_failure);
        ledger.ends_when_found = self.stop_when_found;
        ledger
    }
}
