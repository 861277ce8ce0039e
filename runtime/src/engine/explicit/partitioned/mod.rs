//! One breadth-first search on several processes. A state belongs to the rank that a hash of its values names.
//!
//! Every rank runs this engine, learns of each event in the same round and keeps a ledger with the same verdicts. So
//! all take the same turns, which the exchanges between them need.

mod messages;
mod rank;
mod totals;
mod translation;

pub use totals::RankLoad;

use super::claims_for;
use super::safety::{BreadthFirst, Past, Rounds, SafetySearch, SearchEvent, SearchGoal, shorten_counterexamples};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::{has_safety_part, is_safety};
use crate::engine::options::Options;
use crate::engine::summary::SearchSummary;
use crate::engine::{Engine, Progress, Quota, Task};
use crate::ledger::{EngineKind, Ledger, Support};
use crate::model::System;
use crate::reduce::Plan;
use rank::Rank;

/// How the ranks reach each other. If one is lost, the transport must end them all.
pub trait Transport {
    fn rank(&self) -> usize;
    fn ranks(&self) -> usize;
    /// Sends one message to each rank, this one included, and waits for one from each.
    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;
}

/// Only rank 0 gets the coverage of all.
pub struct PartitionedEngine<'s> {
    system: &'s System<'s>,
    options: Options,
    task: Task,
    transport: &'s dyn Transport,
    claims: Vec<usize>,
    plan: Plan,
    search: Option<SafetySearch<Rank<'s>>>,
    summary: SearchSummary,
}

impl<'s> PartitionedEngine<'s> {
    pub fn new(system: &'s System<'s>, options: &Options, task: Task, transport: &'s dyn Transport) -> Self {
        let mut claims = claims_for(system, task);
        claims.retain(|&claim| has_safety_part(&system.program.claims[claim].kind));
        let plan = options.first_plan(system, &claims);
        let summary = SearchSummary { ranks: Some(Vec::new()), ..SearchSummary::default() };
        PartitionedEngine { system, options: *options, task, transport, claims, plan, search: None, summary }
    }

    fn start(&mut self, ledger: &Ledger) -> Result<SafetySearch<Rank<'s>>, Stop> {
        ledger.begin_search(&self.claims, EngineKind::Explicit, self.plan.used);
        self.summary.reductions = self.plan.used;
        let (goal, past) = match self.task {
            Task::Verify => (SearchGoal::DecideAll(self.claims.clone()), Past::Kept),
            Task::Explore => (SearchGoal::Count, Past::Dropped),
        };
        let open = ledger.open_among(&self.claims, |_| true);
        let own = BreadthFirst::new(self.system, &self.plan, &open, &self.options, past);
        Ok(SafetySearch::new(Rank::join(own, self.transport)?, goal))
    }

    fn finish(&mut self, rank: Rank, event: SearchEvent, ledger: &Ledger) {
        let totals = rank.gather();
        for (claim, notes) in &totals.notes {
            ledger.note(*claim, notes);
        }
        self.summary.counts = totals.counts;
        self.summary.ranks = Some(totals.loads);

        let coverage = || Some(self.plan.coverage(self.system, totals.coverage));
        match event {
            SearchEvent::Complete if self.task == Task::Verify => self.summary.coverage = coverage(),
            SearchEvent::Stopped(_) => self.summary.sizes = coverage(),
            _ => {}
        }
        if let SearchEvent::Stopped(stop) = event {
            self.summary.counts.stop = Some(stop);
        }
        shorten_counterexamples(self.system, &self.options, self.summary.counts, ledger);
    }
}

impl Engine for PartitionedEngine<'_> {
    fn supports(&self, claim: &ClaimKind) -> Support {
        if is_safety(claim) {
            Support::Proves
        } else if has_safety_part(claim) {
            Support::OnlyRefutes
        } else {
            Support::Neither
        }
    }

    fn advance(&mut self, quota: Quota, ledger: &Ledger) -> Progress {
        let mut search = match self.search.take().map_or_else(|| self.start(ledger), Ok) {
            Ok(search) => search,
            Err(stop) => {
                self.summary.counts.stop = Some(stop);
                return Progress::Finished;
            }
        };

        match search.advance(quota, self.system, ledger) {
            SearchEvent::QuotaUsed => self.search = Some(search),
            SearchEvent::Review => match search.rounds.better_plan() {
                Some(better) => self.plan = better,
                None => self.search = Some(search),
            },
            event @ (SearchEvent::Complete | SearchEvent::NoLongerNeeded | SearchEvent::Stopped(_)) => {
                self.finish(search.rounds, event, ledger);
                return Progress::Finished;
            }
        }
        Progress::Paused
    }

    fn summary(&self) -> &SearchSummary {
        &self.summary
    }
}
