//! A breadth-first search of the zone graph that leaves out each zone which another covers.
//!
//! Every valuation that can be reached is then simulated by one in a node, so all that a finite run can show is found.

use super::Patience;
use super::store::{Parent, StateId, Store};
use super::trail::{FoundSeed, Origin, Trail};
use super::worker::{Aim, Extremes, Harvest, Stores, Worker};
use crate::budget::Stop;
use crate::claims::timed::{COUNTING, Question};
use crate::engine::zones::clocks::{Bound, ClockKind, Owner, UNBOUNDED};
use crate::engine::zones::graph::{Blueprint, Finding, ZoneGraph};
use crate::engine::{Counts, Frontier};
use crate::space::CoverageBits;
use indexmap::IndexMap;
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;
use rayon::prelude::*;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The most states that a round has for each thread, and how many of them a thread takes at once.
const ROUND: usize = 1024;
const CHUNK: usize = 16;

/// A search with one set of bounds.
struct Pass {
    stores: Stores,
    queue: VecDeque<StateId>,
    /// How many states each level has. A level is all that waits once the one before has been expanded.
    widths: Vec<usize>,
    left_in_level: usize,
    harvest: Harvest,
    has_begun: bool,
}

impl Pass {
    fn new(blueprint: &Blueprint, threads: usize) -> Self {
        let members = if blueprint.question.is_none() { blueprint.followed.len() } else { 0 };
        let questions = (0..members).flat_map(|member| Question::SEEDED.map(|question| (member, question)));
        let seeds = questions.map(|key| (key, Store::new(threads))).collect();
        let stores = Stores { nodes: Store::new(threads), seeds };
        Pass {
            stores,
            queue: VecDeque::new(),
            widths: Vec::new(),
            left_in_level: 0,
            harvest: Harvest::default(),
            has_begun: false,
        }
    }

    fn queue_the_harvest(&mut self) {
        self.queue.extend(self.harvest.states.drain(..));
        if self.left_in_level == 0 {
            self.left_in_level = self.queue.len();
            self.widths.push(self.queue.len());
        }
    }
}

pub struct CoveringSearch<'s> {
    pub blueprint: Arc<Blueprint<'s>>,
    /// Those from which a search for a question begins.
    seeds: Arc<[FoundSeed]>,
    threads: usize,
    /// All but the first are made when a round is first shared out.
    workers: Vec<Worker<'s>>,
    pass: Pass,
    patience: Patience,
    /// How many nodes it has expanded, in all its passes.
    pub work: usize,
}

impl<'s> CoveringSearch<'s> {
    pub fn from_the_start(blueprint: Blueprint<'s>, threads: usize) -> Self {
        let blueprint = Arc::new(blueprint);
        CoveringSearch {
            seeds: Arc::default(),
            threads,
            workers: vec![Worker::new(&blueprint)],
            pass: Pass::new(&blueprint, threads),
            patience: Patience::default(),
            work: 0,
            blueprint,
        }
    }

    /// For one reading of a stopwatch.
    pub fn from_seeds(blueprint: Blueprint<'s>, seeds: &Arc<[FoundSeed]>, aim: Aim) -> Self {
        // With this bound on the stopwatch, only a zone with as good a reading covers another.
        let far = UNBOUNDED / 2;
        let bound = if aim == Aim::LeastReading {
            Bound { upper: far, ..Bound::NONE }
        } else {
            Bound { lower: far, ..Bound::NONE }
        };
        let site =
            blueprint.lessons.variable_site(Owner::Claim(blueprint.followed[0].claim), None, COUNTING as usize, 0);
        blueprint.lessons.raise(ClockKind::Variable { site, max: 0 }, bound);

        let mut search = CoveringSearch { seeds: Arc::clone(seeds), ..Self::from_the_start(blueprint, 1) };
        search.workers[0].aim = aim;
        search
    }

    pub fn graphs(&self) -> impl Iterator<Item = &ZoneGraph<'s>> {
        self.workers.iter().map(|worker| &worker.graph)
    }

    /// It need not look for the refusals that an earlier search has seen.
    pub fn take_as_seen(&mut self, coverage: &CoverageBits) {
        self.workers[0].graph.coverage.refused.union_with(&coverage.refused);
    }

    /// Does one round. Says whether the search is complete. What it has found can be followed until the next call.
    pub fn advance(&mut self) -> Result<bool, Stop> {
        let is_stale = self.workers[0].graph.has_stale_bounds();
        if is_stale && (self.pass.queue.is_empty() || self.patience.runs_out_at(self.pass.harvest.nodes)) {
            self.pass = Pass::new(&self.blueprint, self.threads);
        }

        if self.workers[0].aim == Aim::LeastReading {
            self.workers[0].least_reading = self.pass.harvest.readings.values().map(|seen| seen.least.0).min();
        }
        let result = if self.pass.has_begun { self.expand_round() } else { self.begin() };
        for worker in &mut self.workers {
            self.work += worker.harvest.nodes;
            self.pass.harvest.include(std::mem::take(&mut worker.harvest));
        }

        self.blueprint.system.budget.states.store(self.pass.harvest.nodes as u64, Relaxed);
        result?;
        self.pass.queue_the_harvest();
        Ok(self.pass.queue.is_empty() && !self.workers[0].graph.has_stale_bounds())
    }

    fn begin(&mut self) -> Result<(), Stop> {
        self.pass.has_begun = true;
        let bounds = self.blueprint.lessons.bounds();
        for worker in &mut self.workers {
            worker.graph.set_bounds(&bounds);
        }

        if self.blueprint.question.is_none() {
            return self.workers[0].start(&self.pass.stores);
        }
        for (position, seed) in (0..).zip(&*self.seeds) {
            self.blueprint.system.budget.check()?;
            self.workers[0].offer(&self.pass.stores.nodes, &seed.state, seed.zone.clone(), Parent::Seed(position));
        }
        Ok(())
    }

    fn expand_round(&mut self) -> Result<(), Stop> {
        let Pass { stores, queue, left_in_level, .. } = &mut self.pass;
        self.blueprint.system.budget.admit(stores.nodes.next_growth())?;
        let states: Vec<StateId> = queue.drain(..queue.len().min(ROUND * self.threads)).collect();
        *left_in_level = left_in_level.saturating_sub(states.len());

        let next_chunk = AtomicUsize::new(0);
        let work = |worker: &mut Worker| {
            while let Some(chunk) = states.chunks(CHUNK).nth(next_chunk.fetch_add(1, Relaxed)) {
                chunk.iter().try_for_each(|&state| worker.expand(stores, state))?;
            }
            Ok(())
        };
        // Each thread must run the bytecode for itself, which a small search does not repay.
        if self.threads == 1 || states.len() < 4 * CHUNK || self.work < ROUND {
            return work(&mut self.workers[0]);
        }
        while self.workers.len() < self.threads {
            let mut worker = Worker::new(&self.blueprint);
            worker.graph.set_bounds(self.workers[0].graph.bounds());
            worker.graph.coverage.refused.clone_from(&self.workers[0].graph.coverage.refused);
            self.workers.push(worker);
        }
        self.workers.par_iter_mut().try_for_each(work)
    }

    /// The first of each kind since the last call. Each is real, even if the bounds are stale.
    pub fn take_failures(&mut self) -> IndexMap<Finding, Origin> {
        std::mem::take(&mut self.pass.harvest.failures)
    }

    pub fn readings(&self, claim: usize) -> Option<Extremes> {
        self.pass.harvest.readings.get(&claim).copied()
    }

    /// After a search for the greatest reading. If the states alone have no cycle without a tick, no run has.
    pub fn rules_out_freezing(&self) -> bool {
        let steps = DiGraph::<(), ()>::from_edges(&self.pass.harvest.instant_steps);
        toposort(&steps, None).is_ok()
    }

    pub fn can_wait_for_ever(&self) -> bool {
        self.pass.harvest.can_wait_for_ever
    }

    /// The mean of a sample, if there is one yet.
    pub fn valuations_per_zone(&self) -> Option<f64> {
        let Harvest { sampled_nodes, sampled_valuations, .. } = self.pass.harvest;
        (sampled_nodes > 0).then(|| sampled_valuations / sampled_nodes as f64)
    }

    pub fn counts(&self) -> Counts {
        let Harvest { transitions, deadlocks, .. } = self.pass.harvest;
        Counts { states: self.pass.stores.nodes.zones() as u64, transitions, deadlocks, stop: None }
    }

    pub fn frontier(&self) -> Option<Frontier> {
        Frontier::after(self.pass.widths.len(), |depth| self.pass.widths[depth])
    }

    pub fn trail(&self) -> Trail<'_, 's> {
        Trail { blueprint: &self.blueprint, store: &self.pass.stores.nodes, seeds: &self.seeds }
    }

    /// What is still needed of a complete search from the start.
    pub fn into_explored(self) -> Explored<'s> {
        let Pass { stores, harvest, .. } = self.pass;
        let mut seeds = IndexMap::<_, Vec<FoundSeed>>::new();
        for (question, seed) in harvest.first_seeds {
            seeds.entry((seed.member, question)).or_default().push(seed);
        }
        for (position, id) in harvest.seed_states {
            let (&(member, question), store) = stores.seeds.get_index(position).expect("it was offered there");
            let (state, entries) = store.take(id);
            for entry in entries {
                let seed = FoundSeed { state: state.clone(), zone: entry.zone, parent: entry.parent, member };
                seeds.entry((member, question)).or_default().push(seed);
            }
        }
        Explored {
            blueprint: self.blueprint,
            store: stores.nodes,
            seeds: seeds.into_iter().map(|(key, seeds)| (key, seeds.into())).collect(),
            readings: harvest.readings,
            nodes: harvest.nodes,
        }
    }
}

/// The result of a search of all reachable states.
pub struct Explored<'s> {
    pub blueprint: Arc<Blueprint<'s>>,
    store: Store,
    /// By a followed claim's position and a question, if there are any.
    pub seeds: IndexMap<(usize, Question), Arc<[FoundSeed]>>,
    /// By claim.
    pub readings: IndexMap<usize, Extremes>,
    pub nodes: usize,
}

impl<'s> Explored<'s> {
    pub fn trail(&self) -> Trail<'_, 's> {
        Trail { blueprint: &self.blueprint, store: &self.store, seeds: &[] }
    }
}
