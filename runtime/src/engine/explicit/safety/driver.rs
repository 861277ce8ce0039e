//! Drives a breadth-first search round by round, and tells the ledger what it finds.

use crate::budget::Stop;
use crate::claims::is_safety;
use crate::engine::Quota;
use crate::ledger::Ledger;
use crate::model::{Path, System};
use crate::reduce::Plan;

/// A search comes up for review at this many states, and then at every eightfold.
const FIRST_REVIEW: usize = 1 << 15;

/// A breadth-first search of a safety product, in one process or in several.
pub trait Rounds {
    /// Those that it checks.
    fn claims(&self) -> &[usize];
    fn plan(&self) -> &Plan;
    fn states(&self) -> usize;
    /// Whether every stored state has been expanded and checked.
    fn is_complete(&self) -> bool;
    /// After a stop, the search cannot go on.
    fn do_round(&mut self) -> Result<(), Stop>;
    /// A run of the plan's graph for each claim that it has found broken since the last call, or what has kept
    /// a long one from being put together.
    fn take_counterexamples(&mut self) -> Vec<(usize, Result<Path, Stop>)>;
    /// A plan that prunes the states found last so much better that starting again will pay.
    fn better_plan(&mut self) -> Option<Plan>;
}

/// Why a search is made, which says when it is no longer needed.
pub enum SearchGoal {
    /// To count all states.
    Count,
    /// To decide its claims, and to prepare the ground for the other claims of this list.
    DecideAll(Vec<usize>),
    /// To decide its own claims.
    DecideOwn,
    /// To find the shortest runs for claims that are known to fail.
    Shorten,
}

/// Why a search has given back control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchEvent {
    QuotaUsed,
    /// It has grown so much that it is worth asking whether to search in another way.
    Review,
    Complete,
    NoLongerNeeded,
    Stopped(Stop),
}

pub struct SafetySearch<R> {
    pub rounds: R,
    goal: SearchGoal,
    /// The claims for which it has found no run.
    unbroken: Vec<usize>,
    next_review: usize,
}

impl<R: Rounds> SafetySearch<R> {
    pub fn new(rounds: R, goal: SearchGoal) -> Self {
        let is_reviewed = matches!(goal, SearchGoal::Count | SearchGoal::DecideAll(_));
        SafetySearch {
            unbroken: rounds.claims().to_vec(),
            rounds,
            goal,
            next_review: if is_reviewed { FIRST_REVIEW } else { usize::MAX },
        }
    }

    /// For a search that was saved, and has had the reviews that were due by then.
    pub fn resumed(rounds: R, goal: SearchGoal) -> Self {
        let mut search = Self::new(rounds, goal);
        while search.rounds.states() >= search.next_review {
            search.next_review *= 8;
        }
        search
    }

    pub fn advance(&mut self, quota: Quota, system: &System, ledger: &Ledger) -> SearchEvent {
        system.budget.announce(if let SearchGoal::Count = self.goal { "exploring" } else { "checking safety" });
        let enough = self.rounds.states().saturating_add(quota.states);
        let mut last_round = None;
        loop {
            for (claim, path) in self.rounds.take_counterexamples() {
                self.unbroken.retain(|&other| other != claim);
                match path {
                    Ok(path) => ledger.refute(claim, self.rounds.plan(), path),
                    Err(stop) => ledger.refute_without_run(claim, stop),
                }
            }

            if let Some(Err(stop)) = last_round {
                return SearchEvent::Stopped(stop);
            }
            if self.rounds.is_complete() {
                ledger.prove(&ledger.open_among(&self.unbroken, is_safety));
                return SearchEvent::Complete;
            }
            if !self.is_needed(ledger) {
                return SearchEvent::NoLongerNeeded;
            }
            if self.rounds.states() >= self.next_review {
                self.next_review *= 8;
                return SearchEvent::Review;
            }
            if last_round.is_some() && self.rounds.states() >= enough {
                return SearchEvent::QuotaUsed;
            }
            last_round = Some(self.rounds.do_round());
        }
    }

    fn is_needed(&self, ledger: &Ledger) -> bool {
        let serves = |claims: &[usize]| !ledger.has_ended() && claims.iter().any(|&claim| ledger.is_open(claim));
        match &self.goal {
            SearchGoal::Count => true,
            SearchGoal::DecideAll(claims) => serves(claims),
            SearchGoal::DecideOwn => serves(&self.unbroken),
            SearchGoal::Shorten => !self.unbroken.is_empty(),
        }
    }
}
