//! One round of a breadth-first search. It has two phases: all threads expand a piece of the current level, then each
//! inserts what falls to its shard. So no table is ever shared, and levels stay exact.

use super::worker::parcels_in_order;
use super::{BreadthFirst, LEAST_SHARED, PIECE, PIECES};
use crate::budget::Stop;
use crate::engine::explicit::safety::driver::Rounds;
use crate::engine::explicit::safety::product::Pruning;
use crate::engine::explicit::safety::tally::Violation;
use crate::model::Path;
use crate::reduce::Plan;
use crate::space::{Halt, widening};
use crate::store::Parcel;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

impl BreadthFirst<'_> {
    /// Fails if the visited set may have lost keys. To be asked before each round.
    pub fn require_whole_visited_set(&self) -> Result<(), Stop> {
        self.stop_while_tracing.map_or(Ok(()), Err)
    }

    fn pruning(&self) -> Pruning {
        if self.throttle.may_prune() { Pruning::Allowed } else { Pruning::Off }
    }

    /// Expands one piece on this thread, and stores the successors.
    fn round_alone(&mut self) -> Result<(), Stop> {
        let count = widening(self, |search| {
            let count = search.levels.waiting().min(PIECE.div_ceil(search.layout.words));
            let pruning = search.pruning();
            let worker = &mut search.workers[0];
            worker.begin_round();
            worker.product.expand_all(&search.layout, search.levels.next(count), search.levels.expanded(), pruning)?;
            Ok(count)
        })?;
        self.collect_violations(1);

        let out = &self.workers[0].product.out;
        self.visited.insert_all(&out.keys[..out.len * self.layout.words], self.levels.tail(), self.system.budget)?;
        self.finish_round(count, 1);
        Ok(())
    }

    fn round_on_all_threads(&mut self) -> Result<(), Stop> {
        let threads = self.workers.len();
        let count = self.expand_on_all_threads(PIECES * PIECE, threads)?;
        self.visited.deliver(&parcels_in_order(&self.workers), self.levels.tail(), self.system.budget)?;
        self.finish_round(count, threads);
        Ok(())
    }

    /// The first phase of a round. Each thread expands about so many words of keys, and packs the successors for so
    /// many shards. Says how many states were expanded.
    pub fn expand_on_all_threads(&mut self, words_each: usize, shards: usize) -> Result<usize, Stop> {
        let count = widening(self, |search| {
            let count = search.levels.waiting().min(search.workers.len() * words_each.div_ceil(search.layout.words));
            search.share_out_pieces(count, shards)?;
            Ok(count)
        })?;
        self.collect_violations(self.workers.len());
        Ok(count)
    }

    fn share_out_pieces(&mut self, count: usize, shards: usize) -> Result<(), Halt> {
        let layout = &self.layout;
        let words = layout.words;
        let keys = self.levels.next(count);
        let first = self.levels.expanded();
        let pruning = self.pruning();
        let piece = PIECE.div_ceil(words).min(count.div_ceil(8 * self.workers.len()).next_multiple_of(32));
        for worker in &mut self.workers {
            worker.begin_round();
        }

        let claimed = AtomicUsize::new(0);
        self.workers.par_iter_mut().try_for_each(|worker| {
            loop {
                let start = claimed.fetch_add(piece, Relaxed);
                if start >= count {
                    return Ok(());
                }

                let keys = &keys[start * words..count.min(start + piece) * words];
                if let Err(halt) = worker.product.expand_all(layout, keys, first + start, pruning) {
                    // The round will be done again or not at all, so the other threads can stop too.
                    claimed.store(count, Relaxed);
                    return Err(halt);
                }
                worker.pack_successors(start, &keys[..words], shards);
            }
        })
    }

    /// What [`Self::expand_on_all_threads`] has packed.
    pub fn parcels(&self) -> Vec<&Parcel> {
        parcels_in_order(&self.workers)
    }

    /// The second phase of a round, for keys that were packed for its own shards.
    pub fn insert(&mut self, parcels: &[&Parcel]) -> Result<(), Stop> {
        self.visited.deliver(parcels, self.levels.tail(), self.system.budget)
    }

    /// From the first so many workers, which were at work in this round.
    pub(super) fn collect_violations(&mut self, active: usize) {
        let mut found: Vec<Violation> =
            self.workers[..active].iter_mut().flat_map(|worker| worker.product.tally.violations.drain(..)).collect();
        found.sort_by_key(|violation| violation.source);
        for violation in found {
            let is_first = self.broken.insert(violation.claim);
            if is_first {
                self.violations.push(violation);
            }
        }
    }

    /// Counts a round of `count` states as done, once all their successors are stored. So many workers were active.
    pub fn finish_round(&mut self, count: usize, active: usize) {
        for worker in &self.workers[..active] {
            let tally = &worker.product.tally;
            self.transitions += tally.transitions;
            self.deadlocks += tally.deadlocks;
            self.throttle.count(tally.transitions, tally.pruned);
        }
        self.levels.mark_expanded(count);
    }

    pub fn end_level(&mut self) {
        self.levels.end_level();
        self.throttle.review(self.levels.count());
    }
}

impl Rounds for BreadthFirst<'_> {
    fn claims(&self) -> &[usize] {
        &self.claims
    }

    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn states(&self) -> usize {
        self.levels.count()
    }

    fn is_complete(&self) -> bool {
        self.levels.are_all_expanded()
    }

    fn do_round(&mut self) -> Result<(), Stop> {
        self.require_whole_visited_set()?;
        if self.workers.len() > 1 && self.levels.waiting() >= LEAST_SHARED {
            self.round_on_all_threads()?;
        } else {
            self.round_alone()?;
        }
        if self.levels.waiting() == 0 {
            self.end_level();
        }
        self.system.budget.states.store(self.levels.count() as u64, Relaxed);
        Ok(())
    }

    fn take_counterexamples(&mut self) -> Vec<(usize, Result<Path, Stop>)> {
        let violations = self.take_violations();
        violations.iter().map(|violation| (violation.claim, self.run_within_budget(violation))).collect()
    }

    fn better_plan(&mut self) -> Option<Plan> {
        let latest = self.levels.all().rchunks_exact(self.layout.words).map(|key| self.layout.locals(key));
        self.plan.improved(self.system, self.levels.count(), latest)
    }
}
