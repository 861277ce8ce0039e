//! The engine that stores every state, and decides every kind of claim.
//!
//! An [`Attempt`] serves all claims at once, so it takes only the reductions that are sound for all. If that runs out
//! of memory, the claims that allow more get a second attempt.

mod attempt;
mod ctl;

mod extremes;
mod local_search;
mod measure;
mod observers;
mod recurrence;
mod region;
mod reversed;
mod temporal;

use super::claims_for;
use super::safety::{SavedSearch, shorten_counterexamples};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::engine::options::Options;
use crate::engine::summary::{Counts, SearchSummary};
use crate::engine::{Engine, Progress, Quota, Task};
use crate::ledger::{Ledger, Support, Verdict};
use crate::model::System;
use crate::reduce::Plan;
use crate::space::Coverage;
use attempt::Attempt;
use local_search::Setting;

/// What an exact search has done under one plan, apart from what the ledger knows.
pub struct UnfinishedWork<'k> {
    /// It gives the graph that is being searched.
    pub plan: Plan,
    /// The observers whose own safety search is complete.
    pub checked: Vec<usize>,
    /// The shared safety search, and perhaps that of one observer.
    pub searches: Vec<SavedSearch<'k>>,
}

enum WhichAttempt {
    First,
    /// It does not reach the code of the claims that it leaves out, so only the first attempt's coverage is reported.
    Second {
        first_coverage: Option<Coverage>,
    },
}

pub struct ExactEngine<'s> {
    system: &'s System<'s>,
    options: Options,
    attempt: Attempt<'s>,
    which: WhichAttempt,
    summary: SearchSummary,
}

impl<'s> ExactEngine<'s> {
    pub fn new(system: &'s System<'s>, options: &Options, task: Task) -> Self {
        let claims = claims_for(system, task);
        let plan = options.first_plan(system, &claims);
        Self::with(
            system,
            options,
            Attempt::new(Setting { system, options: *options, plan }, task, claims, Counts::default()),
            Counts::default(),
        )
    }

    /// `counts` are those of the searches so far.
    pub fn resume(system: &'s System<'s>, options: &Options, counts: Counts, work: UnfinishedWork<'s>) -> Self {
        Self::with(system, options, Attempt::resume(system, options, work), Counts { stop: None, ..counts })
    }

    fn with(system: &'s System<'s>, options: &Options, attempt: Attempt<'s>, counts: Counts) -> Self {
        let summary = SearchSummary { counts, reductions: attempt.plan().used, ..SearchSummary::default() };
        ExactEngine { system, options: *options, attempt, which: WhichAttempt::First, summary }
    }

    /// For as many of the open claims as can do with more reductions than the first attempt had.
    fn second_attempt(&self, ledger: &Ledger) -> Option<Attempt<'s>> {
        let first_plan = self.attempt.plan();
        let mut claims = Vec::new();
        for claim in ledger.open_among(self.attempt.claims(), |_| true) {
            // Claims that each allow more may not do so together, as when they name different identities.
            let with_it = [&claims[..], &[claim]].concat();
            if self.options.reductions.sound_for(self.system, &with_it) != first_plan.allowed {
                claims = with_it;
            }
        }
        if claims.is_empty() {
            return None;
        }

        let plan = self.options.first_plan(self.system, &claims);
        if plan.used == first_plan.used {
            return None;
        }
        Some(Attempt::new(
            Setting { system: self.system, options: self.options, plan },
            Task::Verify,
            claims,
            self.summary.counts,
        ))
    }

    fn finish(&mut self, ledger: &Ledger) {
        if let WhichAttempt::Second { first_coverage } = &mut self.which {
            self.summary.coverage = first_coverage.take();
            if ledger.decisions().iter().any(|decision| decision.verdict == Verdict::Unknown) {
                self.summary.counts.stop.get_or_insert(Stop::Memory);
            }
        }
        shorten_counterexamples(self.system, &self.options, self.summary.counts, ledger);
    }
}

impl Engine for ExactEngine<'_> {
    fn supports(&self, _: &ClaimKind) -> Support {
        Support::Proves
    }

    fn advance(&mut self, quota: Quota, ledger: &Ledger) -> Progress {
        let progress = self.attempt.advance(quota, ledger, &mut self.summary);
        let is_first = matches!(self.which, WhichAttempt::First);
        if is_first {
            self.summary.reductions = self.attempt.plan().used;
        }
        if progress != Progress::Finished {
            return progress;
        }

        if is_first
            && self.summary.counts.stop == Some(Stop::Memory)
            && let Some(second) = self.second_attempt(ledger)
        {
            self.attempt = second;
            self.which = WhichAttempt::Second { first_coverage: self.summary.coverage.take() };
            return Progress::Paused;
        }
        self.finish(ledger);
        Progress::Finished
    }

    fn summary(&self) -> &SearchSummary {
        &self.summary
    }

    /// That does all the searches for cycles, CTL and measures.
    fn is_before_long_slice(&self) -> bool {
        self.attempt.is_before_temporal_claims()
    }

    fn unfinished_work(&self) -> Option<UnfinishedWork<'_>> {
        // A second attempt is made again whenever the first runs out of memory, so only the first is saved.
        match self.which {
            WhichAttempt::First => self.attempt.unfinished_work(),
            WhichAttempt::Second { .. } => None,
        }
    }
}
