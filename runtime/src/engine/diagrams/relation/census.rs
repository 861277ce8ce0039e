//! What happens in a set of states: how many steps there are, and who takes part in them.

use super::Relation;
use super::cursors::{Aim, Cursor};
use super::departures::{Departure, Firing};
use crate::budget::Stop;
use crate::engine::diagrams::forest::{ANY, EMPTY, Edge, Level, Node};
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::model::{LabelId, Participant};
use hashbrown::HashMap;
use indexmap::IndexSet;
use num_bigint::BigUint;

/// Of the steps other than ticks.
pub struct Census {
    pub steps: BigUint,
    pub participants: Vec<Participant>,
}

struct Tally {
    mode: u32,
    participants: IndexSet<Participant>,
    states: HashMap<Node, BigUint>,
    /// By sources and targets, for all steps or for those of a cursor.
    steps: HashMap<(Node, Node, Option<Cursor>), BigUint>,
}

impl Relation<'_> {
    /// Of the steps from the states to the targets. Only an aim that takes steps counts each one.
    pub fn census(&mut self, states: Node, targets: Node, aim: Aim) -> Result<Census, Stop> {
        let (participants, known_states, known_steps) = Default::default();
        let mut tally = Tally { mode: self.modes.plain(aim), participants, states: known_states, steps: known_steps };
        let mut steps = BigUint::ZERO;
        self.add_steps(states, targets, None, &mut tally, &mut steps)?;
        Ok(Census { steps, participants: tally.participants.into_iter().collect() })
    }

    /// Without a cursor, it counts all steps whose tops are at the states' level or below. Says whether there is any.
    fn add_steps(
        &mut self,
        states: Node,
        targets: Node,
        cursor: Option<Cursor>,
        tally: &mut Tally,
        sum: &mut BigUint,
    ) -> Result<bool, Stop> {
        let level = self.forest.level(states);
        if states == EMPTY || targets == EMPTY || cursor.is_none() && level <= WATCHER_LEVEL {
            return Ok(false);
        }
        if cursor.is_some_and(|cursor| self.outcome(cursor, level).is_some()) {
            let both = self.forest.intersection(states, targets)?;
            *sum += self.forest.count_once(both, &mut tally.states);
            return Ok(both != EMPTY);
        }
        if let Some(count) = tally.steps.get(&(states, targets, cursor)) {
            *sum += count;
            return Ok(*count != BigUint::ZERO);
        }
        self.forest.spend(1 + self.forest.places(states).len())?;

        let mut count = BigUint::ZERO;
        for place in self.forest.places(states) {
            let edge = self.forest.edge_at(place);
            if let Some(cursor) = cursor {
                self.add_passing(level, edge, targets, cursor, tally, &mut count)?;
                continue;
            }
            self.add_steps(edge.child, self.forest.child(targets, edge.value), None, tally, &mut count)?;
            for Firing { cursor, source } in self.firings(level, edge, tally.mode)? {
                self.add_passing(level, Edge { child: source, ..edge }, targets, cursor, tally, &mut count)?;
            }
        }

        *sum += &count;
        let is_any = count != BigUint::ZERO;
        tally.steps.insert((states, targets, cursor), count);
        Ok(is_any)
    }

    /// The steps of a cursor through one edge.
    fn add_passing(
        &mut self,
        level: Level,
        edge: Edge,
        targets: Node,
        cursor: Cursor,
        tally: &mut Tally,
        sum: &mut BigUint,
    ) -> Result<(), Stop> {
        let mut is_any = false;
        for (value, below) in self.passages(cursor, level, edge.value) {
            is_any |= self.add_steps(edge.child, self.forest.child(targets, value), Some(below), tally, sum)?;
        }
        let instance = self.order.instance_at(level);
        if is_any && let Some(part) = self.part(cursor, instance, edge.value) {
            tally.participants.extend(part.moves.iter().map(|one| Participant { instance, variant: one.variant }));
        }
        Ok(())
    }

    /// The labels of the offers that are due but refused in any of the states.
    pub fn refused_offers(&mut self, states: Node) -> Result<IndexSet<LabelId>, Stop> {
        let mode = self.modes.plain(Aim::Refused);
        let mut labels = IndexSet::new();
        for node in self.forest.descendants(states, WATCHER_LEVEL + 1) {
            for place in self.forest.places(node) {
                let departures = self.departures(self.forest.level(node), self.forest.edge_at(place), mode)?;
                for Departure { cursor, source, .. } in departures {
                    if self.preimage(source, ANY, cursor)? != EMPTY {
                        labels.insert(cursor.label);
                    }
                }
            }
        }
        Ok(labels)
    }
}
