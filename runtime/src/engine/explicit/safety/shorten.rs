//! Makes a reduced search's counterexamples the shortest ones, where that costs next to nothing.
//!
//! The partial-order reduction takes unrelated steps early, and a leap counts as one step however long it is.

use super::breadth_first::{BreadthFirst, Past};
use super::driver::{SafetySearch, SearchGoal};
use crate::claims::has_safety_part;
use crate::engine::Quota;
use crate::engine::options::Options;
use crate::engine::summary::Counts;
use crate::ledger::Ledger;
use crate::ledger::Verdict;
use crate::model::System;
use crate::reduce::Plan;

/// After a longer search, a second one would be felt.
const SMALL_SEARCH: u64 = 10_000;
const QUOTA: Quota = Quota { states: 100_000 };

/// `searched` is the size of the search that found them. If the budget ends here, the longer runs stay.
pub fn shorten_counterexamples<'s>(system: &'s System<'s>, options: &Options, searched: Counts, ledger: &Ledger) {
    if searched.states > SMALL_SEARCH {
        return;
    }

    let mut claims = Vec::new();
    for (claim, decision) in ledger.decisions().iter().enumerate() {
        let is_finite = decision.run.as_ref().is_some_and(|run| run.path.cycle.is_none());
        let is_safety_violation =
            has_safety_part(&system.program.claims[claim].kind) && decision.verdict == Verdict::Fails && is_finite;
        if is_safety_violation && decision.reductions.lengthen_runs() {
            claims.push(claim);
        }
    }
    if claims.is_empty() {
        return;
    }

    if let Ok(rounds) =
        BreadthFirst::new(system, &Plan::default(), &claims, &Options { threads: 1, ..*options }, Past::Kept)
    {
        SafetySearch::new(rounds, SearchGoal::Shorten).advance(QUOTA, system, ledger);
    }
}
