//! An invariant that reads no events, checked for a batch of states at a time.

use super::diagram::Diagram;
use super::letters::Assertion;
use super::{Monitor, Position};
use crate::bytecode::Atoms;
use crate::model::{FaultId, START, System};
use crate::store::{Layout, each_bit};

/// After so many evaluations, it is time to try a diagram if they are over a fiftieth of the states.
const PATIENCE: usize = 2000;

pub struct Invariant<'s> {
    assertion: Assertion<'s>,
    diagram: Diagram<'s>,
    /// `None` until the diagram is tried, and then whether it is still small enough.
    uses_diagram: Option<bool>,
    states: usize,
}

impl<'s> Invariant<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms, may_use_diagram: bool) -> Self {
        Invariant {
            assertion: Assertion::new(system, atoms, true),
            diagram: Diagram::new(system, atoms),
            uses_diagram: (!may_use_diagram).then_some(false),
            states: 0,
        }
    }

    /// The first of up to 64 keys at which it is broken.
    pub fn first_fault(&mut self, layout: &Layout, keys: &[u64]) -> Option<(usize, FaultId)> {
        let count = keys.len() / layout.words;
        self.states += count;
        if self.assertion.evaluations() > PATIENCE.max(self.states / 50) {
            self.uses_diagram.get_or_insert(true);
        }
        let mut doubts = None;
        let mut first = None;
        if self.uses_diagram == Some(true) {
            doubts = self.diagram.doubts(layout, keys);
            self.uses_diagram = Some(doubts.is_some());
        }
        each_bit(doubts.unwrap_or(u64::MAX >> (64 - count)), |at| {
            let key = &keys[at * layout.words..][..layout.words];
            if let Some(fault) = self.assertion.fault_at(Position { label: START, key, layout }) {
                first.get_or_insert((at, fault));
            }
        });
        first
    }

    /// Which of its notes were reached: the union of these.
    pub fn notes(&self) -> [&[bool]; 2] {
        [self.assertion.notes(), &self.diagram.vm.notes]
    }
}
