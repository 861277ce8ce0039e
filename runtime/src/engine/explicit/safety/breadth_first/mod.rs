//! Breadth-first search of a safety product, on all threads. Each thread owns a shard of the visited set.

mod levels;
mod rounds;
mod samples;
mod saved;
mod trace;
mod worker;

pub use levels::Past;
pub use saved::SavedSearch;

use super::key_values::KeyValues;
use super::product::SafetyProduct;
use super::tally::Violation;
use crate::budget::Stop;
use crate::claims::MonitorTuples;
use crate::engine::options::Options;
use crate::engine::summary::Counts;
use crate::model::System;
use crate::reduce::{Plan, PruningThrottle};
use crate::space::{BoxedSpace, CoverageBits, HoldsKeys, Repacking, StateSpace, narrowest_layout, wider_layout};
use crate::store::{Layout, Parcel, Shards, parcel_of};
use hashbrown::HashSet;
use levels::Levels;
use rayon::prelude::*;
use worker::Worker;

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
    /// Set if keys could not be widened while a run was traced. The visited set may then have lost some.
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
        let mut search = Self::without_states(system, plan, claims, options, past)?;
        let keys = search.first_states()?;
        search.collect_violations(1);

        search.visited = Shards::new(&search.layout, options.threads)?;
        search.levels = Levels::new(search.layout.words, past);
        search.visited.insert_all(&keys, search.levels.tail(), system.budget)?;
        search.levels.end_level();
        Ok(search)
    }

    fn without_states(
        system: &'s System<'s>,
        plan: &Plan,
        claims: &[usize],
        options: &Options,
        past: Past,
    ) -> Result<Self, Stop> {
        let tuples = MonitorTuples::new(system, claims);
        let mut workers = Vec::new();
        for _ in 0..options.threads {
            workers.push(Worker::new(SafetyProduct::new(system, plan, claims, &tuples, options.caches(system.budget))));
            // With many claims, each worker is large. Time is left to the search, which can be saved.
            if system.budget.check() == Err(Stop::Memory) {
                return Err(Stop::Memory);
            }
        }
        Ok(BreadthFirst {
            system,
            plan: plan.clone(),
            claims: claims.to_vec(),
            layout: narrowest_layout(system),
            workers,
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
        })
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
}
