//! What happens in a set of states: how many steps there are, and who takes part in them.

use super::Relation;
use super::cursors::{Aim, Cursor};
use super::departures::{Departure, Firing};
use crate::budget::Stop;
use crate::engine::diagrams::forest::{ANY, EMPTY, Edge, Level, Node};
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::model::{LabelId, Participant};
use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use num_bigint::BigUint;

#[derive(Default)]
struct KnownCounts {
    states: HashMap<Node, BigUint>,
    /// By sources and targets, for all steps or for those of a cursor.
    steps: HashMap<(Node, Node, Option<Cursor>), BigUint>,
}

#[derive(Default)]
struct Roll {
    participants: IndexSet<Participant>,
    visited: HashSet<(Node, Cursor)>,
}

impl Relation<'_> {
    /// How many steps other than ticks lead from the states to the targets.
    pub fn count_steps(&mut self, states: Node, targets: Node) -> Result<BigUint, Stop> {
        self.count(states, targets, None, &mut KnownCounts::default())
    }

    /// Without a cursor, it counts all steps whose tops are at the states' level or below.
    fn count(
        &mut self,
        states: Node,
        targets: Node,
        cursor: Option<Cursor>,
        known: &mut KnownCounts,
    ) -> Result<BigUint, Stop> {
        let level = self.forest.level(states);
        if states == EMPTY || targets == EMPTY || cursor.is_none() && level <= WATCHER_LEVEL {
            return Ok(BigUint::ZERO);
        }
        if cursor.is_some_and(|cursor| self.outcome(cursor, level).is_some()) {
            let both = self.forest.intersection(states, targets)?;
            return Ok(self.forest.count_with(both, &mut known.states));
        }
        if let Some(count) = known.steps.get(&(states, targets, cursor)) {
            return Ok(count.clone());
        }
        self.forest.spend(1 + self.forest.places(states).len())?;

        let mut count = BigUint::ZERO;
        for place in self.forest.places(states) {
            let edge = self.forest.edge_at(place);
            if let Some(cursor) = cursor {
                for (value, below) in self.passages(cursor, level, edge.value) {
                    count += self.count(edge.child, self.forest.child(targets, value), Some(below), known)?;
                }
                continue;
            }

            count += self.count(edge.child, self.forest.child(targets, edge.value), None, known)?;
            let mode = self.modes.plain(Aim::Step(None));
            for Departure { value, cursor, source } in self.departures(level, edge, mode)? {
                count += self.count(source, self.forest.child(targets, value), Some(cursor), known)?;
            }
        }
        known.steps.insert((states, targets, cursor), count.clone());
        Ok(count)
    }

    /// Each edge of the instances' levels in a diagram.
    fn edges_in(&self, states: Node) -> Vec<(Level, Edge)> {
        let nodes = self.forest.descendants(states, WATCHER_LEVEL).into_iter();
        let edges = nodes.flat_map(|node| self.forest.edges(node).iter().map(move |&edge| (node, edge)));
        edges.map(|(node, edge)| (self.forest.level(node), edge)).filter(|&(level, _)| level > WATCHER_LEVEL).collect()
    }

    /// The labels of the offers that are due but refused in any of the states.
    pub fn refused_offers(&mut self, states: Node) -> Result<IndexSet<LabelId>, Stop> {
        let mode = self.modes.plain(Aim::Refused);
        let mut labels = IndexSet::new();
        for (level, edge) in self.edges_in(states) {
            for Departure { cursor, source, .. } in self.departures(level, edge, mode)? {
                if self.preimage(source, ANY, cursor)? != EMPTY {
                    labels.insert(cursor.label);
                }
            }
        }
        Ok(labels)
    }

    /// Those of all the steps that priorities leave in any of the states.
    pub fn participants(&mut self, states: Node) -> Result<Vec<Participant>, Stop> {
        let mode = self.modes.plain(Aim::Surviving);
        let mut roll = Roll::default();
        for (level, edge) in self.edges_in(states) {
            for Firing { cursor, source } in self.firings(level, edge, mode)? {
                self.call_the_roll(level, Edge { child: source, ..edge }, cursor, &mut roll)?;
            }
        }
        Ok(roll.participants.into_iter().collect())
    }

    fn call_the_roll(&mut self, level: Level, edge: Edge, cursor: Cursor, roll: &mut Roll) -> Result<(), Stop> {
        let instance = self.order.instance_at(level);
        let part = self.part(cursor, instance, edge.value);
        if part.as_ref().is_some_and(|part| part.moves.is_empty()) || self.preimage(edge.child, ANY, cursor)? == EMPTY {
            return Ok(());
        }
        let moves = part.into_iter().flat_map(|part| part.moves);
        roll.participants.extend(moves.map(|one| Participant { instance, variant: one.variant }));

        if self.outcome(cursor, level - 1).is_none() && roll.visited.insert((edge.child, cursor)) {
            for place in self.forest.places(edge.child) {
                self.call_the_roll(level - 1, self.forest.edge_at(place), cursor, roll)?;
            }
        }
        Ok(())
    }
}
