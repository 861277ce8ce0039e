//! Breadth-first search of a safety product, on all threads.
//!
//! Each thread owns a shard of the visited set. A round has two phases: all expand a piece of the current
//! level, then all insert what falls to them. So no table is ever shared, and levels stay exact.

mod levels;
mod samples;
mod saved;
mod trace;
mod worker;

pub use levels::Past;
pub use saved::SavedSearch;

use super::driver::Rounds;
use super::key_values::KeyValues;
use super::product::{Pruning, SafetyProduct, Violation};
use crate::budget::Stop;
use crate::claims::MonitorTuples;
use crate::engine::options::Options;
use crate::engine::summary::Counts;
use crate::model::{Path, System};
use crate::reduce::{Plan, PruningThrottle};
use crate::space::{
    BoxedSpace, CoverageBits, Halt, HoldsKeys, Repacking, StateSpace, narrowest_layout, widening, wider_layout,
};
use crate::store::{Layout, Parcel, Shards, parcel_of};
use hashbrown::HashSet;
use levels::Levels;
use rayon::prelude::*;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use worker::{Worker, parcels_in_order};

/// How many words of keys a thread expands at a time: few enough that their successors stay in its cache.
const PIECE: usize = 1024;
/// So many pieces for each thread make a round.
const PIECES: usize = 16;
/// Less work than this is not worth waking the other threads for.
const LEAST_SHARED: usize = 256;

pub struct BreadthFirst<'s> {
    system: &'s System<'s>,
    plan: Plan,
    claims: Vec<usize>,
    tuples: MonitorTuples<'s>,
    layout: Layout,
    workers: Vec<Worker<'s>>,
    visited: Shards,
    levels: Levels,
    throttle: PruningThrottle,
    transitions: u64,
    deadlocks: u64,
    /// The first for each claim, until it is taken.
    violations: Vec<Violation>,
    /// The claims that have had one.
    broken: HashSet<usize>,
    /// What was seen before a checkpoint, or by workers that are gone.
    earlier_coverage: CoverageBits,
    /// Set if the visited set was torn while a run was traced.
    stop_while_tracing: Option<Stop>,
}

impl HoldsKeys for BreadthFirst<'_> {
    fn widen(&mut self) -> Result<(), Stop> {
        let wider = wider_layout(self.system, &self.layout, self.tuples.count(), Repacking::of(self.levels.count()));
        self.levels.repack(&self.layout, &wider, self.system.budget)?;
        for worker in &mut self.workers {
            worker.forget_what_was_sent();
        }
        let old = std::mem::replace(&mut self.layout, wider);
        self.visited.repack(&old, &self.layout, self.system.budget)
    }
}

impl<'s> BreadthFirst<'s> {
    /// Stores the first states.
    pub fn new(
        system: &'s System<'s>,
        plan: &Plan,
        claims: &[usize],
        options: &Options,
        past: Past,
    ) -> Result<Self, Stop> {
        let mut search = Self::without_states(system, plan, claims, options, past);
        let keys = search.first_states()?;
        search.collect_violations(1);

        search.visited = Shards::new(&search.layout, options.threads)?;
        search.levels = Levels::new(search.layout.words, past);
        search.visited.insert_all(&keys, search.levels.tail(), system.budget)?;
        search.levels.end_level();
        Ok(search)
    }

    fn without_states(system: &'s System<'s>, plan: &Plan, claims: &[usize], options: &Options, past: Past) -> Self {
        let tuples = MonitorTuples::new(system, claims);
        let worker = |_| Worker::new(SafetyProduct::new(system, plan, claims, &tuples, options.caches(system.budget)));
        BreadthFirst {
            system,
            plan: plan.clone(),
            claims: claims.to_vec(),
            layout: narrowest_layout(system),
            workers: (0..options.threads).map(worker).collect(),
            tuples,
            visited: Shards::default(),
            levels: Levels::new(1, past),
            throttle: if options.throttle { PruningThrottle::active() } else { PruningThrottle::default() },
            transitions: 0,
            deadlocks: 0,
            violations: Vec::new(),
            broken: HashSet::new(),
            earlier_coverage: CoverageBits::default(),
            stop_while_tracing: None,
        }
    }

    /// Those of the product. Chooses a layout that fits them.
    fn first_states(&mut self) -> Result<Vec<u64>, Stop> {
        let product = &mut self.workers[0].product;
        let (narrow, system_keys) = product.first_system_states()?;
        let mut starts = Vec::new();
        for key in system_keys.chunks_exact(narrow.words) {
            self.system.budget.check()?;
            for tuple in product.start(&narrow, key) {
                starts.push((key, tuple));
            }
        }

        self.layout = wider_layout(self.system, &narrow, self.tuples.count(), Repacking::Cheap);
        let mut keys = Vec::new();
        for (key, tuple) in starts {
            let start = keys.len();
            self.layout.repack(&narrow, key, &mut keys);
            self.layout.monitor().set(&mut keys[start..], tuple);
        }
        Ok(keys)
    }

    pub fn system(&self) -> &'s System<'s> {
        self.system
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn levels(&self) -> &Levels {
        &self.levels
    }

    pub fn threads(&self) -> usize {
        self.workers.len()
    }

    pub fn key_values(&self) -> KeyValues<'s> {
        KeyValues { system: self.system, tuples: self.tuples.clone() }
    }

    pub fn counts(&self) -> Counts {
        Counts {
            states: self.levels.count() as u64,
            transitions: self.transitions,
            deadlocks: self.deadlocks,
            stop: None,
        }
    }

    pub fn coverage_bits(&self) -> CoverageBits {
        let mut bits = self.earlier_coverage.clone();
        for worker in &self.workers {
            bits.add(&worker.product.coverage_bits());
        }
        bits
    }

    /// Which of each claim's notes were reached. A claim may come more than once.
    pub fn notes(&self) -> impl Iterator<Item = (usize, &[bool])> {
        self.workers.iter().flat_map(|worker| worker.product.notes())
    }

    /// One thread's handle on the plan's graph, if it has one to lend, and the layout.
    pub fn lend_space(&mut self) -> (Option<&mut dyn StateSpace>, &Layout) {
        (self.workers[0].product.lend_space(), &self.layout)
    }

    /// Gives away the threads' handles on the plan's graph, after which the search cannot go on.
    pub fn take_spaces(&mut self) -> Vec<BoxedSpace<'s>> {
        self.earlier_coverage = self.coverage_bits();
        self.workers.drain(..).map(|worker| worker.product.into_space(&self.plan)).collect()
    }

    /// After this the search cannot go on, but it can be saved and can trace its runs.
    pub fn free_visited_set(&mut self) {
        self.visited = Shards::default();
    }

    /// Drops some of the first states. To be called before the first round.
    pub fn keep_first_states(&mut self, keep: impl Fn(&[u64]) -> bool) -> Result<(), Stop> {
        self.levels.retain_first_level(keep);
        self.refill_visited_set()
    }

    fn refill_visited_set(&mut self) -> Result<(), Stop> {
        let budget = self.system.budget;
        let words = self.layout.words;
        let threads = self.workers.len();
        self.visited = Shards::new(&self.layout, threads)?;

        for keys in self.levels.all().chunks(threads * PIECES * PIECE * words) {
            budget.check()?;
            let parcels: Vec<Parcel> =
                keys.par_chunks(PIECES * PIECE * words).map(|keys| parcel_of(keys, words, threads)).collect();
            self.visited.deliver(&parcels.iter().collect::<Vec<_>>(), &mut Vec::new(), budget)?;
        }
        Ok(())
    }

    /// To be asked before each round.
    pub fn check_intact(&self) -> Result<(), Stop> {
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
        self.pass(count, 1);
        Ok(())
    }

    fn round_on_all_threads(&mut self) -> Result<(), Stop> {
        let threads = self.workers.len();
        let count = self.expand_on_all_threads(PIECES * PIECE, threads)?;
        self.visited.deliver(&parcels_in_order(&self.workers), self.levels.tail(), self.system.budget)?;
        self.pass(count, threads);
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
    fn collect_violations(&mut self, active: usize) {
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

    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }

    pub fn take_violations(&mut self) -> Vec<Violation> {
        std::mem::take(&mut self.violations)
    }

    /// It will report no further violation of these claims.
    pub fn set_broken(&mut self, claims: &[usize]) {
        self.broken.extend(claims);
    }

    /// Counts a round of `count` states as done, once all their successors are stored. So many workers were active.
    pub fn pass(&mut self, count: usize, active: usize) {
        for worker in &self.workers[..active] {
            let tally = &worker.product.tally;
            self.transitions += tally.transitions;
            self.deadlocks += tally.deadlocks;
            self.throttle.count(tally.transitions, tally.pruned);
        }
        self.levels.pass(count);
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
        self.check_intact()?;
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

    fn take_counterexamples(&mut self) -> Vec<(usize, Path)> {
        let budget = self.system.budget;
        let mut counterexamples = Vec::new();
        for violation in self.take_violations() {
            // What was found is reported even if the budget has ended meanwhile.
            counterexamples.push((violation.claim, budget.waived(|| self.run_to(&violation))));
        }
        counterexamples
    }

    fn better_plan(&mut self) -> Option<Plan> {
        let latest = self.levels.all().rchunks_exact(self.layout.words).map(|key| self.layout.locals(key));
        self.plan.improved(self.system, self.levels.count(), latest)
    }
}
