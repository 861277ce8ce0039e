//! Applies the assumptions about single states.

use super::Relation;
use crate::budget::Stop;
use crate::engine::diagrams::forest::{EMPTY, Node, Operation};
use crate::engine::diagrams::predicates::Question;

impl Relation<'_> {
    /// The states in which all cuts hold, and those in which one cannot be evaluated. The rest are not entered.
    pub fn split_by_cuts(&mut self, states: Node) -> Result<(Node, Node), Stop> {
        let (Some(cuts), Some(atoms)) = (&mut self.cuts, &self.setting.system.program.assumptions.cuts) else {
            return Ok((states, EMPTY));
        };
        let mut sound = states;
        let mut faulty = EMPTY;
        for atom in 0..atoms.entries.len() {
            let found = cuts.evaluate(&mut self.forest, &self.order, Question { atom, states: sound, events: &[] })?;
            sound = self.forest.difference(sound, found.is_false)?;
            sound = self.forest.difference(sound, found.faults)?;
            faulty = self.forest.union(faulty, found.faults)?;
        }
        self.has_met_a_faulty_cut |= faulty != EMPTY;
        Ok((sound, faulty))
    }

    /// The first of those two sets: the states from which a run goes on.
    pub fn uncut(&mut self, states: Node) -> Result<Node, Stop> {
        if self.cuts.is_none() {
            return Ok(states);
        }
        let key = (Operation::Cut, states, EMPTY);
        if let Some(known) = self.forest.recall(key)? {
            return Ok(known);
        }
        let (sound, _) = self.split_by_cuts(states)?;
        self.forest.remember(key, sound)
    }
}
