//! A safety search in this process: how it starts, and how each of its slices is accounted for.

use crate::budget::Stop;
use crate::engine::Quota;
use crate::engine::explicit::safety::{BreadthFirst, Past, Rounds, SafetySearch, SavedSearch, SearchEvent, SearchGoal};
use crate::engine::options::Options;
use crate::engine::summary::Counts;
use crate::ledger::Ledger;
use crate::model::System;
use crate::reduce::Plan;

pub type LocalSearch<'s> = SafetySearch<BreadthFirst<'s>>;

/// What all the searches of an attempt have in common.
pub struct Setting<'s> {
    pub system: &'s System<'s>,
    pub options: Options,
    pub plan: Plan,
}

impl<'s> Setting<'s> {
    pub fn start(&self, claims: &[usize], goal: SearchGoal) -> Result<LocalSearch<'s>, Stop> {
        let past = if let SearchGoal::Count = goal { Past::Dropped } else { Past::Kept };
        Ok(SafetySearch::new(BreadthFirst::new(self.system, &self.plan, claims, &self.options, past)?, goal))
    }

    pub fn resume(&self, saved: SavedSearch, goal: SearchGoal, ledger: &Ledger) -> Result<LocalSearch<'s>, Stop> {
        self.system.budget.announce("resuming");
        let mut rounds = BreadthFirst::resume(self.system, &self.plan, &self.options, saved)?;
        let decided: Vec<usize> = rounds.claims().iter().copied().filter(|&claim| !ledger.is_open(claim)).collect();
        rounds.set_broken(&decided);
        Ok(SafetySearch::resumed(rounds, goal))
    }

    /// Does a slice, and records the notes and the counts. A search that has ended gives up its visited set.
    pub fn advance(&self, search: &mut LocalSearch, quota: Quota, ledger: &Ledger, counts: &mut Counts) -> SearchEvent {
        let event = search.advance(quota, self.system, ledger);
        for (claim, notes) in search.rounds.notes() {
            ledger.note(claim, notes);
        }

        let stop = if let SearchEvent::Stopped(stop) = event { Some(stop) } else { None };
        counts.include(Counts { stop, ..search.rounds.counts() });
        if stop.is_some() || event == SearchEvent::Complete {
            search.rounds.free_visited_set();
        }
        event
    }
}
