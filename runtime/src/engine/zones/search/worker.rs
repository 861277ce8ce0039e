//! One thread's part in a covering search: it takes a state, expands the zones that wait there, and offers what follows.

use super::store::{Entry, NewNode, Parent, StateId, Store};
use super::trail::{FoundSeed, Origin, fingerprint_of_node};
use crate::budget::Stop;
use crate::claims::timed::Question;
use crate::engine::zones::clocks::{Bound, TestedClocks, Zone, covers};
use crate::engine::zones::graph::{Blueprint, Expansion, Finding, Stay, Table, ZoneGraph};
use crate::model::{LabelId, Timing};
use crate::store::grown_to;
use indexmap::IndexMap;
use std::sync::Arc;

/// Of so many nodes, one is measured for an estimate of the explicit search.
const SAMPLED_ONE_IN: usize = 16;

/// The least and the greatest reading of a measure that have been seen.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub least: (i64, Origin),
    pub most: (i64, Origin),
}

impl Extremes {
    pub fn include(&mut self, other: Extremes) {
        self.least = std::cmp::min_by_key(self.least, other.least, |&(value, _)| value);
        self.most = std::cmp::max_by_key(other.most, self.most, |&(value, _)| value);
    }
}

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Everything,
    LeastReading,
    GreatestReading,
}

/// The stores that all threads fill.
pub struct Stores {
    pub nodes: Store,
    /// By a followed claim's position and a question. A seed that another covers is not needed.
    pub seeds: IndexMap<(usize, Question), Store>,
}

/// What a worker has come across since the search last asked.
#[derive(Default)]
pub struct Harvest {
    /// The states at which zones have begun to wait.
    pub states: Vec<StateId>,
    /// The same for seeds, each with the position of its store.
    pub seed_states: Vec<(usize, StateId)>,
    /// Those at the start of a run. All are kept.
    pub first_seeds: Vec<(Question, FoundSeed)>,
    /// The first of each kind.
    pub failures: IndexMap<Finding, Origin>,
    /// By claim.
    pub readings: IndexMap<usize, Extremes>,
    /// In a search for the greatest reading: the steps that could lie on a cycle without a tick, from state to state.
    pub instant_steps: Vec<(u32, u32)>,
    pub nodes: usize,
    pub transitions: u64,
    pub deadlocks: u64,
    pub can_wait_for_ever: bool,
    pub sampled_nodes: usize,
    pub sampled_valuations: f64,
}

impl Harvest {
    pub fn include(&mut self, other: Harvest) {
        self.states.extend(other.states);
        self.seed_states.extend(other.seed_states);
        self.first_seeds.extend(other.first_seeds);
        for (finding, origin) in other.failures {
            self.failures.entry(finding).or_insert(origin);
        }
        for (claim, extremes) in other.readings {
            self.readings.entry(claim).or_insert(extremes).include(extremes);
        }
        self.instant_steps.extend(other.instant_steps);
        self.nodes += other.nodes;
        self.transitions += other.transitions;
        self.deadlocks += other.deadlocks;
        self.can_wait_for_ever |= other.can_wait_for_ever;
        self.sampled_nodes += other.sampled_nodes;
        self.sampled_valuations += other.sampled_valuations;
    }
}

pub struct Worker<'s> {
    pub graph: ZoneGraph<'s>,
    pub harvest: Harvest,
    pub aim: Aim,
    /// In a search for the least reading: the least so far. A zone that cannot give less is left out.
    pub least_reading: Option<i64>,
    /// By label.
    recurs_at_once: Vec<Option<bool>>,

    // The rest is room.
    table: Table,
    expansion: Expansion,
    stays: Vec<Stay>,
    parents: Vec<Parent>,
    /// Those of the stays, one after the other.
    signatures: Vec<i64>,
    signature: Vec<i64>,
    tested: TestedClocks,
    words: Vec<u64>,
}

impl<'s> Worker<'s> {
    pub fn new(blueprint: &Arc<Blueprint<'s>>) -> Self {
        let graph = ZoneGraph::new(blueprint);
        Worker {
            table: graph.new_table(),
            graph,
            harvest: Harvest::default(),
            aim: Aim::Everything,
            least_reading: None,
            recurs_at_once: Vec::new(),
            expansion: Expansion::default(),
            stays: Vec::new(),
            parents: Vec::new(),
            signatures: Vec::new(),
            signature: Vec::new(),
            tested: TestedClocks::default(),
            words: Vec::new(),
        }
    }

    pub fn start(&mut self, stores: &Stores) -> Result<(), Stop> {
        self.graph.start(&Zone::default().into(), &mut self.expansion)?;
        self.pass_on(stores, None, Parent::Start);
        Ok(())
    }

    #[inline]
    pub fn offer(&mut self, store: &Store, state: &[u32], zone: Zone, parent: Parent) -> StateId {
        self.graph.list_tested(None, state, &mut self.tested);
        self.signature.clear();
        zone.append_signature(&self.tested, &mut self.signature);
        let (id, is_first) = store.offer(state, zone, &self.signature, parent, &mut self.words);
        self.harvest.states.extend(is_first.then_some(id));
        id
    }

    pub fn expand(&mut self, stores: &Stores, id: StateId) -> Result<(), Stop> {
        let (state, mut entries) = stores.nodes.take(id);
        while let Some(last) = entries.last() {
            self.graph.fill(&mut self.table, &state, &last.zone)?;
            let first_suited = if self.table.horizon.is_near { entries.len() - 1 } else { 0 };
            self.stays.clear();
            self.parents.clear();
            for Entry { zone, parent, .. } in entries.drain(first_suited..) {
                self.table.waits.pass_time(zone.into(), &mut self.stays);
                self.parents.resize(self.stays.len(), parent);
            }
            self.expand_stays(stores, id, &state)?;
        }
        Ok(())
    }

    /// Whether a step can be taken again without a tick in between.
    fn may_recur_at_once(&mut self, label: LabelId) -> bool {
        let system = self.graph.blueprint.system;
        let may_recur = || {
            let step = system.label(label);
            let Some(&starter) = step.participants.first() else { return false };
            let (least, _) = Timing::of_step(system, &step).thresholds();
            least == 0 || system.transition(starter).computed_delay.is_some()
        };
        *grown_to(&mut self.recurs_at_once, label as usize).get_or_insert_with(may_recur)
    }

    /// About how many explicit states a zone of the state at hand stands for.
    fn valuations_in(&self, zone: &Zone) -> f64 {
        let clocks = self.table.clocks.kinds.iter().enumerate();
        let live = clocks.filter(|&(_, &kind)| self.graph.bounds().of(kind) != Bound::NONE);
        zone.most_valuations(live.map(|(clock, kind)| (clock, kind.max())))
    }

    /// Leaves out those that another of them covers.
    fn expand_stays(&mut self, stores: &Stores, id: StateId, state: &[u32]) -> Result<(), Stop> {
        self.graph.list_tested(None, state, &mut self.tested);
        self.signatures.clear();
        for stay in &self.stays {
            stay.zone.append_signature(&self.tested, &mut self.signatures);
        }
        let length = self.signatures.len() / self.stays.len();

        for position in 0..self.stays.len() {
            self.graph.blueprint.system.budget.check()?;
            let (signature, later) = self.signatures[position * length..].split_at(length);
            if later.chunks_exact(length).any(|other| covers(other, signature) && other != signature) {
                continue;
            }
            let stay = &self.stays[position];
            let new =
                NewNode { signature, parent: self.parents[position], fingerprint: fingerprint_of_node(state, stay) };
            let Some(node) = stores.nodes.add(id, new) else { continue };

            if self.harvest.nodes.is_multiple_of(SAMPLED_ONE_IN) {
                self.harvest.sampled_valuations += self.valuations_in(&stay.zone);
                self.harvest.sampled_nodes += 1;
            }
            self.harvest.nodes += 1;
            self.harvest.can_wait_for_ever |= stay.wait.as_ref().is_some_and(|wait| wait.guard.is_open_ended());
            self.graph.expand(&self.table, state, stay, &mut self.expansion)?;
            self.harvest.transitions += self.expansion.arrivals.len() as u64;
            self.pass_on(stores, Some(id), Parent::Node(node));
        }
        Ok(())
    }

    fn pass_on(&mut self, stores: &Stores, source: Option<StateId>, parent: Parent) {
        let mut expansion = std::mem::take(&mut self.expansion);
        for arrival in expansion.arrivals.drain(..) {
            // The stopwatch has the last clock.
            if self.least_reading.is_some_and(|least| arrival.zone.interval(arrival.zone.clocks() - 1).low >= least) {
                continue;
            }
            let target = self.offer(&stores.nodes, &arrival.state, arrival.zone.into_zone(), parent);
            if let Some(source) = source.filter(|_| self.aim == Aim::GreatestReading)
                && self.may_recur_at_once(arrival.label)
            {
                self.harvest.instant_steps.push((source.number(), target.number()));
            }
        }

        for seed in expansion.seeds.drain(..) {
            let (position, _, store) = stores.seeds.get_full(&(seed.member, seed.question)).expect("each has a store");
            // The monitor may have nothing more to say to this search, and then teaches it no bounds for its seeds.
            if let Parent::Start = parent {
                let found =
                    FoundSeed { state: seed.state.to_vec(), zone: seed.zone.into_zone(), parent, member: seed.member };
                self.harvest.first_seeds.push((seed.question, found));
                continue;
            }
            self.graph.list_tested(Some(seed.member), &seed.state, &mut self.tested);
            self.signature.clear();
            seed.zone.append_signature(&self.tested, &mut self.signature);
            let (id, is_first) =
                store.offer(&seed.state, seed.zone.into_zone(), &self.signature, parent, &mut self.words);
            self.harvest.seed_states.extend(is_first.then_some((position, id)));
        }

        for (finding, zone) in expansion.findings.drain(..) {
            let origin = Origin::of_finding(parent, finding, &zone);
            self.harvest.deadlocks += u64::from(finding == Finding::Deadlock);
            if let Finding::Reading(claim, value) = finding {
                let seen = Extremes { least: (value, origin), most: (value, origin) };
                self.harvest.readings.entry(claim).or_insert(seen).include(seen);
            } else {
                self.harvest.failures.entry(finding).or_insert(origin);
            }
        }
        self.expansion = expansion;
    }
}
