//! One step forwards or backwards from a set of states.
//!
//! Going backwards is always within a known set, whose states are stepped forwards and matched with the targets. So no
//! move has to be inverted, and no bytecode runs for a state that is not reachable.

use super::Relation;
use super::cursors::{Aim, Cursor};
use super::departures::Departure;
use crate::budget::Stop;
use crate::engine::diagrams::forest::{ANY, EMPTY, Edge, Edges, Level, Node, Operation};
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::model::TICK;

impl Relation<'_> {
    pub(super) fn image(&mut self, states: Node, cursor: Cursor) -> Result<Node, Stop> {
        let level = self.forest.level(states);
        if states == EMPTY || self.outcome(cursor, level).is_some() {
            return Ok(states);
        }
        let key = (Operation::Image { label: cursor.label, mode: cursor.mode }, states, EMPTY);
        if let Some(known) = self.forest.recall(key)? {
            return Ok(known);
        }

        let mut edges = Edges::new();
        for place in self.forest.places(states) {
            let edge = self.forest.edge_at(place);
            for (value, below) in self.passages(cursor, level, edge.value) {
                edges.push(Edge { value, child: self.image(edge.child, below)? });
            }
        }
        let image = self.forest.gather(level, edges)?;
        self.forest.remember(key, image)
    }

    /// The states from which the cursor leads to one of the targets.
    pub(super) fn preimage(&mut self, states: Node, targets: Node, cursor: Cursor) -> Result<Node, Stop> {
        if states == EMPTY || targets == EMPTY {
            return Ok(EMPTY);
        }
        let level = self.forest.level(states);
        match self.outcome(cursor, level) {
            Some(true) => return self.forest.intersection(states, targets),
            Some(false) => return Ok(EMPTY),
            None => {}
        }
        let key = (Operation::Preimage { label: cursor.label, mode: cursor.mode }, states, targets);
        if let Some(known) = self.forest.recall(key)? {
            return Ok(known);
        }

        let mut edges = Edges::new();
        for place in self.forest.places(states) {
            let edge = self.forest.edge_at(place);
            for (value, below) in self.passages(cursor, level, edge.value) {
                let child = self.preimage(edge.child, self.forest.child(targets, value), below)?;
                edges.push(Edge { child, ..edge });
            }
        }
        let preimage = self.forest.gather(level, edges)?;
        self.forest.remember(key, preimage)
    }

    /// After any step but a tick, whether or not that is cut. With a `top`, only the steps of that level count.
    pub fn successors(&mut self, states: Node, top: Option<Level>) -> Result<Node, Stop> {
        let level = self.forest.level(states);
        if level <= WATCHER_LEVEL || top.is_some_and(|top| level < top) {
            return Ok(EMPTY);
        }
        let key = (Operation::Successors { top: top.unwrap_or(0) }, states, EMPTY);
        if let Some(known) = self.forest.recall(key)? {
            return Ok(known);
        }

        let mode = self.modes.plain(Aim::Step(None));
        let mut edges = Edges::new();
        for place in self.forest.places(states) {
            let edge = self.forest.edge_at(place);
            edges.push(Edge { child: self.successors(edge.child, top)?, ..edge });
            if top.is_some_and(|top| level > top) {
                continue;
            }
            for Departure { value, cursor, source } in self.departures(level, edge, mode)? {
                edges.push(Edge { value, child: self.image(source, cursor)? });
            }
        }
        let successors = self.forest.gather(level, edges)?;
        self.forest.remember(key, successors)
    }

    /// The states from which a step other than a tick leads to one of the targets.
    pub fn predecessors(&mut self, states: Node, targets: Node, aim: Aim) -> Result<Node, Stop> {
        let mode = self.modes.plain(aim);
        self.predecessors_in_mode(states, targets, mode)
    }

    fn predecessors_in_mode(&mut self, states: Node, targets: Node, mode: u32) -> Result<Node, Stop> {
        let level = self.forest.level(states);
        if targets == EMPTY || level <= WATCHER_LEVEL {
            return Ok(EMPTY);
        }
        let key = (Operation::Predecessors { mode }, states, targets);
        if let Some(known) = self.forest.recall(key)? {
            return Ok(known);
        }

        let mut edges = Edges::new();
        for place in self.forest.places(states) {
            let edge = self.forest.edge_at(place);
            let mut child = self.predecessors_in_mode(edge.child, self.forest.child(targets, edge.value), mode)?;
            if child != edge.child {
                for Departure { value, cursor, source } in self.departures(level, edge, mode)? {
                    // Mostly few states are left in which no other step has been found.
                    let source = if targets == ANY { self.forest.difference(source, child)? } else { source };
                    let more = self.preimage(source, self.forest.child(targets, value), cursor)?;
                    child = self.forest.union(child, more)?;
                    if child == edge.child {
                        break;
                    }
                }
            }
            edges.push(Edge { child, ..edge });
        }
        let predecessors = self.forest.gather(level, edges)?;
        self.forest.remember(key, predecessors)
    }

    /// For states in which time may pass.
    pub fn after_a_tick(&mut self, states: Node) -> Result<Node, Stop> {
        let cursor = self.cursor(TICK, Aim::Step(None));
        self.image(states, cursor)
    }

    /// Those of such states from which the tick leads to one of the targets.
    pub fn before_a_tick(&mut self, states: Node, targets: Node) -> Result<Node, Stop> {
        let cursor = self.cursor(TICK, Aim::Step(None));
        self.preimage(states, targets, cursor)
    }
}
