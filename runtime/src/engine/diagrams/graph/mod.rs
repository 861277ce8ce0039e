//! The reachable states of a system, paired with a watcher, and what can be asked of them.
//!
//! Everything here works on [`Set`]s, so garbage may be collected after any operation.

mod fairness;
mod reachable;
mod routes;
mod runs;
mod survey;

pub use fairness::Condition;
pub use runs::Run;
pub use survey::Survey;

use super::forest::{EMPTY, Node, Set};
use super::order::{Order, WATCHER_LEVEL};
use super::predicates::{Predicates, Question};
use super::relation::{Aim, Direction, Relation, Saturation, Setting};
use super::watcher::{Subject, Watch};
use crate::budget::Stop;
use reachable::Layer;

/// Which steps count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ticks {
    Included,
    LeftOut,
}

pub struct Graph<'s> {
    pub relation: Relation<'s>,
    layer: Layer,
    /// Unset if the system is known to be free of errors.
    may_have_errors: bool,

    /// These sets are whole once [`Self::explore`] has succeeded.
    pub first: Set,
    pub states: Set,
    /// Those from which steps are taken: all but the ones in which a cut cannot be evaluated.
    pub live: Set,
    /// Those in which time may pass.
    pub tickable: Set,
    pub errors: Set,
    pub deadlocks: Set,
}

impl<'s> Graph<'s> {
    pub fn new(setting: &Setting<'s>, order: Order, subject: Subject<'s>) -> Self {
        Graph {
            relation: Relation::new(setting, order, subject),
            layer: Layer::Unstarted,
            may_have_errors: true,
            first: Set::empty(),
            states: Set::empty(),
            live: Set::empty(),
            tickable: Set::empty(),
            errors: Set::empty(),
            deadlocks: Set::empty(),
        }
    }

    /// That of the same system with another watcher, for a graph that is explored.
    pub fn with_watcher(&self, subject: Subject<'s>) -> Self {
        let fresh = Graph::new(&self.relation.setting, self.relation.order.clone(), subject);
        Graph { may_have_errors: !self.errors.is_empty(), ..fresh }
    }

    /// Holds the result of one operation on nodes.
    fn set(&mut self, operation: impl FnOnce(&mut Relation<'s>) -> Result<Node, Stop>) -> Result<Set, Stop> {
        let node = operation(&mut self.relation)?;
        Ok(self.relation.forest.finish(node))
    }

    pub fn either(&mut self, a: &Set, b: &Set) -> Result<Set, Stop> {
        self.set(|relation| relation.forest.union(a.node(), b.node()))
    }

    pub fn both(&mut self, a: &Set, b: &Set) -> Result<Set, Stop> {
        self.set(|relation| relation.forest.intersection(a.node(), b.node()))
    }

    pub fn without(&mut self, a: &Set, b: &Set) -> Result<Set, Stop> {
        self.set(|relation| relation.forest.difference(a.node(), b.node()))
    }

    /// The states of a set from which a step other than a tick does what the aim asks.
    pub fn sources(&mut self, states: &Set, aim: Aim) -> Result<Set, Stop> {
        self.set(|relation| relation.sources(states.node(), aim))
    }

    /// The states whose watcher has a wanted value.
    pub fn watching(&mut self, is_wanted: impl Fn(&Watch) -> bool) -> Result<Set, Stop> {
        let wanted: Vec<bool> = self.relation.watcher.watches().map(|(_, watch)| is_wanted(watch)).collect();
        let states = self.states.node();
        self.set(|relation| relation.forest.filter(states, WATCHER_LEVEL, |value| wanted[value as usize]))
    }

    /// Where in a set an atom is false, and where it faults. It sees the events that the watcher remembers.
    pub fn exceptions(&mut self, code: &mut Predicates, atom: usize, states: &Set) -> Result<(Set, Set), Stop> {
        let Relation { forest, order, watcher, .. } = &mut self.relation;
        let mut is_false = EMPTY;
        let mut faults = EMPTY;
        for (value, watch) in watcher.watches() {
            let events = if let Watch::Events(events) = watch { &events[..] } else { &[] };
            let states = forest.filter(states.node(), WATCHER_LEVEL, |other| other == value)?;
            let found = code.evaluate(forest, order, Question { atom, states, events })?;
            is_false = forest.union(is_false, found.is_false)?;
            faults = forest.union(faults, found.faults)?;
        }
        Ok((forest.hold(is_false), forest.finish(faults)))
    }

    pub fn before_a_tick(&mut self, within: &Set, targets: &Set) -> Result<Set, Stop> {
        let tickable = self.both(within, &self.tickable.clone())?;
        self.set(|relation| relation.before_a_tick(tickable.node(), targets.node()))
    }

    /// The states of `within` that have a step to one of the targets.
    pub fn predecessors(&mut self, within: &Set, targets: &Set, ticks: Ticks) -> Result<Set, Stop> {
        let by_steps = self.set(|relation| relation.predecessors(within.node(), targets.node(), Aim::Step(None)))?;
        if ticks == Ticks::LeftOut {
            return Ok(by_steps);
        }
        let by_ticks = self.before_a_tick(within, targets)?;
        self.either(&by_steps, &by_ticks)
    }

    /// With those that are cut.
    fn after_a_tick(&mut self, states: &Set) -> Result<Set, Stop> {
        let tickable = self.both(states, &self.tickable.clone())?;
        self.set(|relation| relation.after_a_tick(tickable.node()))
    }

    /// With those that are cut.
    pub fn successors(&mut self, states: &Set, ticks: Ticks) -> Result<Set, Stop> {
        let by_steps = self.set(|relation| relation.successors(states.node(), None))?;
        if ticks == Ticks::LeftOut {
            return Ok(by_steps);
        }
        let by_ticks = self.after_a_tick(states)?;
        self.either(&by_steps, &by_ticks)
    }

    /// The seeds, and the states of `within` that they reach, or that reach them, without leaving it.
    pub fn closure(&mut self, direction: Direction, seeds: &Set, within: &Set, ticks: Ticks) -> Result<Set, Stop> {
        let mut closure = Set::empty();
        let mut frontier = seeds.clone();
        while !frontier.is_empty() {
            let mut saturation = Saturation::new(direction, frontier, within.clone());
            let layer = self.set(|relation| relation.saturate(&mut saturation))?;
            let new = self.without(&layer, &closure)?;
            closure = self.either(&closure, &layer)?;

            let across_a_tick = match (ticks, direction) {
                (Ticks::LeftOut, _) => break,
                (_, Direction::Backwards) => self.before_a_tick(within, &new)?,
                (_, Direction::Forwards) => {
                    let later = self.after_a_tick(&new)?;
                    self.both(&later, within)?
                }
            };
            frontier = self.without(&across_a_tick, &closure)?;
        }
        Ok(closure)
    }
}
