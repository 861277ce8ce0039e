//! Finds the reachable states, one layer for each tick.
//!
//! Whether time may pass depends on all instances at once, so the tick cannot be part of a saturation.

use super::{Graph, Ticks};
use crate::budget::Stop;
use crate::engine::diagrams::forest::{ANY, Node, Set};
use crate::engine::diagrams::relation::{Aim, Direction, LocalTest, Saturation};

pub enum Layer {
    Unstarted,
    Growing(Saturation),
    /// It is closed under all steps but the tick.
    Saturated(Set),
    /// The last tick has led to nothing new.
    NoMore,
    Complete,
}

/// What some states are besides their steps.
struct Diagnosis {
    tickable: Set,
    errors: Set,
    deadlocks: Set,
}

impl Graph<'_> {
    /// After a stop it can be called again, and goes on where it was.
    pub fn explore(&mut self) -> Result<(), Stop> {
        loop {
            self.layer = match &mut self.layer {
                Layer::Unstarted => self.start()?,
                Layer::Growing(saturation) => {
                    let closure = self.relation.saturate(saturation)?;
                    Layer::Saturated(self.relation.forest.hold(closure))
                }
                Layer::Saturated(layer) => {
                    let layer = layer.clone();
                    self.add_layer(&layer)?
                }
                Layer::NoMore => self.add_faulty_cuts()?,
                Layer::Complete => return Ok(()),
            };
        }
    }

    /// The states that it has found so far.
    pub fn found(&mut self) -> Result<Node, Stop> {
        let layer = match &self.layer {
            Layer::Growing(saturation) => self.relation.found_by(saturation)?,
            Layer::Saturated(layer) => layer.node(),
            Layer::Unstarted | Layer::NoMore | Layer::Complete => self.states.node(),
        };
        self.relation.forest.union(self.states.node(), layer)
    }

    fn grow_from(&mut self, seeds: Set) -> Layer {
        if seeds.is_empty() {
            return Layer::NoMore;
        }
        Layer::Growing(Saturation::new(Direction::Forwards, seeds, self.relation.forest.hold(ANY)))
    }

    fn start(&mut self) -> Result<Layer, Stop> {
        let starts = self.relation.starts()?;
        let (sound, faulty) = self.relation.split_by_cuts(starts)?;
        let first = self.relation.forest.union(sound, faulty)?;
        self.first = self.relation.forest.hold(first);
        let sound = self.relation.forest.hold(sound);
        Ok(self.grow_from(sound))
    }

    fn add_layer(&mut self, layer: &Set) -> Result<Layer, Stop> {
        let known = self.live.clone();
        let new = self.without(layer, &known)?;
        let Diagnosis { tickable, errors, deadlocks } = self.diagnose(&new)?;
        self.tickable = self.either(&self.tickable.clone(), &tickable)?;
        self.errors = self.either(&self.errors.clone(), &errors)?;
        self.deadlocks = self.either(&self.deadlocks.clone(), &deadlocks)?;

        let live = self.either(&known, &new)?;
        let later = self.set(|relation| relation.after_a_tick(tickable.node()))?;
        let later = self.without(&later, &live)?;
        let seeds = self.set(|relation| relation.uncut(later.node()))?;

        // This comes last: all that is before it can be done again after a stop.
        self.states = live.clone();
        self.live = live;
        Ok(self.grow_from(seeds))
    }

    /// A state in which a cut cannot be evaluated is entered, has an error, and is never left.
    fn add_faulty_cuts(&mut self) -> Result<Layer, Stop> {
        if self.relation.has_met_a_faulty_cut {
            let later = self.successors(&self.live.clone(), Ticks::Included)?;
            let entered = self.either(&later, &self.first.clone())?;
            let faulty = self.set(|relation| Ok(relation.split_by_cuts(entered.node())?.1))?;
            self.states = self.either(&self.states.clone(), &faulty)?;
            self.errors = self.either(&self.errors.clone(), &faulty)?;
        }
        Ok(Layer::Complete)
    }

    pub(super) fn everywhere(&mut self, states: &Set, test: LocalTest) -> Result<Set, Stop> {
        self.set(|relation| relation.everywhere(states.node(), test))
    }

    fn diagnose(&mut self, states: &Set) -> Result<Diagnosis, Stop> {
        let sound = if self.may_have_errors { self.free_of_errors(states)? } else { states.clone() };
        let urgent = self.sources(states, Aim::Urgent)?;
        let unhurried = self.without(&sound, &urgent)?;

        let idle = self.everywhere(&unhurried, LocalTest::StaysInATick)?;
        let with_a_step = self.sources(&idle, Aim::Surviving)?;
        let stuck = self.without(&idle, &with_a_step)?;
        let soundly_stuck = self.everywhere(&stuck, LocalTest::HasNoFaultAtTheEnd)?;
        let faulty_ends = self.without(&stuck, &soundly_stuck)?;
        let proper_ends = self.everywhere(&soundly_stuck, LocalTest::IsFinal)?;

        let errors = self.without(states, &sound)?;
        Ok(Diagnosis {
            tickable: self.without(&unhurried, &faulty_ends)?,
            errors: self.either(&errors, &faulty_ends)?,
            deadlocks: self.without(&soundly_stuck, &proper_ends)?,
        })
    }

    /// Apart from errors in the conditions of final states.
    fn free_of_errors(&mut self, states: &Set) -> Result<Set, Stop> {
        let mut sound = self.everywhere(states, LocalTest::HasNoFault)?;

        // The saturation has looked at every move that counts, except that it asks no receiver once another has refused.
        if self.relation.has_met_a_fault || self.relation.has_multicasts() {
            let faulty = self.sources(states, Aim::FaultsInAGuard)?;
            sound = self.without(&sound, &faulty)?;
        }
        if self.relation.has_met_a_fault {
            let faulty = self.sources(states, Aim::FaultsInABody)?;
            sound = self.without(&sound, &faulty)?;
        }

        if self.relation.has_priorities() {
            let with_a_step = self.sources(states, Aim::Surviving)?;
            let without_a_step = self.without(states, &with_a_step)?;
            let stalemates = self.sources(&without_a_step, Aim::Possible)?;
            sound = self.without(&sound, &stalemates)?;
        }
        Ok(sound)
    }
}
