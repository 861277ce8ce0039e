//! The safety search of a verification, as one rank of a cluster runs it. All ranks take the same turns.

use super::{Verification, is_safety};
use crate::budget::Stop;
use crate::engine::{Rank, RankLoad, Transport};
use crate::reduce::Plan;
use crate::verify::Verdict;
use parking_lot::Mutex;
use std::sync::atomic::Ordering::Relaxed;

impl Verification<'_> {
    pub fn run_partitioned(&self, transport: &dyn Transport, shares: &mut Vec<RankLoad>) -> Option<Plan> {
        let tuples = Mutex::default();
        let claims = self.claims(is_safety);
        let part = Rank::new(self.system, &claims, &tuples, &self.options, transport);
        let mut part = part.inspect_err(|&stop| self.count(0, 0, Some(stop))).ok()?;
        self.system.budget.announce("checking safety");
        loop {
            for (claim, evidence) in part.refutations.drain(..) {
                self.decide(claim, Verdict::Fails, Some(evidence));
            }
            if part.has_ended() || self.has_ended.load(Relaxed) || self.claims(is_safety).is_empty() {
                break;
            } else if let Some(plan) = part.better_plan() {
                return Some(plan);
            }
            part.advance();
        }
        let total = part.gather();
        for (claim, notes) in &total.notes {
            self.note(*claim, notes);
        }
        self.count(total.counts.states as usize, total.counts.transitions, total.counts.stop);
        *shares = total.shares;
        if total.is_complete {
            self.report.lock().coverage = Some(total.coverage);
            self.conclude(&claims);
        } else if total.counts.stop == Some(Stop::Memory) {
            self.report.lock().sizes = Some(total.coverage);
        }
        None
    }
}
