//! Searches that are cut short. Time is counted in work done, so that a seed always gives the same cut.

use super::Verifier;
use super::from_runtime::outcome_from;
use super::to_runtime::options_of;
use crate::engines::Configuration;
use crate::outcome::Outcome;
use rendez_runtime::budget::Budget;
use rendez_runtime::checkpoint::Checkpoint;
use rendez_runtime::model::System;
use rendez_runtime::verify::{self, Keeper};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deadline {
    Never,
    /// After so many rounds of the safety searches.
    Rounds(usize),
    /// After so many large allocations, which the searches for cycles, CTL and measures make too. Only for a search
    /// on one thread.
    Allocations(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub rounds: usize,
    pub allocations: usize,
}

impl Verifier<'_> {
    /// Runs the explicit engine until it ends or its time is up. Also gives how far it came.
    pub fn verify_until(&self, configuration: &Configuration, deadline: Deadline) -> (Outcome, Work) {
        let budget = Budget::new(configuration.memory, Clock::count_allocation);
        let clock = Arc::new(Clock { budget, deadline, rounds: 0.into(), allocations: 0.into() });
        let system = System::new(self.program, &clock.budget);

        CLOCK.set(Some(clock.clone()));
        let report = verify::verify_from(&system, &options_of(configuration), None, Some(&*clock));
        CLOCK.set(None);

        let work = Work { rounds: clock.rounds.load(Relaxed), allocations: clock.allocations.load(Relaxed) };
        (outcome_from(self.program, &report, configuration), work)
    }
}

struct Clock {
    budget: Budget,
    deadline: Deadline,
    rounds: AtomicUsize,
    allocations: AtomicUsize,
}

thread_local! {
    /// A budget's memory gauge is a plain function, and finds its clock here.
    static CLOCK: RefCell<Option<Arc<Clock>>> = const { RefCell::new(None) };
}

impl Clock {
    fn reach(&self, now: Deadline) {
        if now == self.deadline {
            self.budget.timed_out.store(true, Relaxed);
        }
    }

    /// A memory gauge, which is asked before each large allocation. It says that nothing is in use.
    fn count_allocation() -> usize {
        if let Some(clock) = CLOCK.with_borrow(Clone::clone) {
            let before = clock.allocations.fetch_add(1, Relaxed);
            clock.reach(Deadline::Allocations(before));
        }
        0
    }
}

impl Keeper for Clock {
    fn is_due(&self) -> bool {
        let before = self.rounds.fetch_add(1, Relaxed);
        self.reach(Deadline::Rounds(before));
        false
    }

    fn keep(&self, _: &Checkpoint) {}
}
