//! Makes a reduced search's counterexamples the shortest ones, where that costs next to nothing.
//!
//! The partial-order reduction takes unrelated steps early, and a leap counts as one step however long it is.

use super::{Report, Verdict};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::engine::{BreadthFirst, Options};
use crate::model::System;
use parking_lot::Mutex;

/// After a longer search, a second one would be felt.
const SMALL_SEARCH: u64 = 10_000;
const MOST_STATES: usize = 100_000;

pub fn shorten<'s>(system: &'s System<'s>, options: &Options, report: &mut Report) -> Result<(), Stop> {
    let may_be_longer = |&claim: &usize| {
        let kind = &system.program.claims[claim].kind;
        let decision = &report.decisions[claim];
        let is_safety = !matches!(kind, ClaimKind::Linear(_) | ClaimKind::Branching(_) | ClaimKind::Measure(_));
        let is_finite = decision.evidence.as_ref().is_some_and(|evidence| evidence.path.cycle.is_none());
        is_safety
            && is_finite
            && decision.verdict == Verdict::Fails
            && (decision.reductions.por || decision.reductions.leap)
    };
    let claims: Vec<usize> = (0..report.decisions.len()).filter(may_be_longer).collect();
    if claims.is_empty() || report.counts.states > SMALL_SEARCH {
        return Ok(());
    }
    let tuples = Mutex::default();
    let mut open = claims.len();
    let mut reach = BreadthFirst::new(system, &claims, &tuples, &Options { threads: 1, ..*options }, true)?;
    loop {
        for finding in std::mem::take(&mut reach.findings) {
            report.decisions[finding.claim].evidence = Some(system.budget.waived(|| reach.evidence(&finding)));
            open -= 1;
        }
        if open == 0 || reach.is_complete() || reach.states() > MOST_STATES {
            return Ok(());
        }
        reach.advance()?;
    }
}
