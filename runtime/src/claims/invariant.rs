//! An invariant that reads no events, checked for a batch of states at a time.

use super::diagram::DecisionDiagram;
use super::letters::{Assertion, AssertionScope};
use super::{Monitor, Position};
use crate::bytecode::{Atoms, ClaimKind};
use crate::model::{START, System};
use crate::store::{BATCH, Layout, each_bit};

/// A diagram is tried once the invariant was evaluated this often, and for over a fiftieth of the states.
const EVALUATIONS_BEFORE_A_DIAGRAM: usize = 2000;

enum DiagramUse<'s> {
    NotYet,
    InUse(Box<DecisionDiagram<'s>>),
    Never,
}

pub struct Invariant<'s> {
    system: &'s System<'s>,
    atoms: &'s Atoms,
    assertion: Assertion<'s>,
    diagram: DiagramUse<'s>,
    /// The notes that a diagram had reached when it grew too large.
    earlier_notes: Vec<bool>,
    states: usize,
}

/// The code of a claim that is such an invariant.
pub fn state_invariant(kind: &ClaimKind) -> Option<&Atoms> {
    match kind {
        ClaimKind::Assertion { atoms, everywhere: true } if atoms.code.subscriptions.is_empty() => Some(atoms),
        _ => None,
    }
}

impl<'s> Invariant<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        Invariant {
            system,
            atoms,
            assertion: Assertion::new(system, atoms, AssertionScope::AllStates),
            diagram: DiagramUse::NotYet,
            earlier_notes: Vec::new(),
            states: 0,
        }
    }

    pub fn without_diagram(self) -> Self {
        Invariant { diagram: DiagramUse::Never, ..self }
    }

    #[inline]
    pub fn is_broken_in(&mut self, layout: &Layout, key: &[u64]) -> bool {
        self.assertion.fault_at(Position { label: START, key, layout }).is_some()
    }

    /// The position of the first key of a batch at which it is broken.
    pub fn first_broken(&mut self, layout: &Layout, keys: &[u64]) -> Option<usize> {
        let count = keys.len() / layout.words;
        self.states += count;
        let doubtful = self.ask_diagram(layout, keys).unwrap_or(u64::MAX >> (BATCH - count));

        let mut first = None;
        each_bit(doubtful, |position| {
            if self.is_broken_in(layout, &keys[position * layout.words..][..layout.words]) {
                first.get_or_insert(position);
            }
        });
        first
    }

    /// A bit for each key at which the diagram cannot vouch for the invariant; `None` without a diagram.
    fn ask_diagram(&mut self, layout: &Layout, keys: &[u64]) -> Option<u64> {
        let is_slow = self.assertion.evaluations() > EVALUATIONS_BEFORE_A_DIAGRAM.max(self.states / 50);
        if is_slow && matches!(self.diagram, DiagramUse::NotYet) {
            self.diagram = DiagramUse::InUse(Box::new(DecisionDiagram::new(self.system, self.atoms)));
        }

        let DiagramUse::InUse(diagram) = &mut self.diagram else { return None };
        let doubtful = diagram.doubts(layout, keys);
        if doubtful.is_none() {
            self.earlier_notes = std::mem::take(&mut diagram.code.vm.notes);
            self.diagram = DiagramUse::Never;
        }
        doubtful
    }

    /// Which of its notes were reached: the union of these.
    pub fn notes(&self) -> [&[bool]; 2] {
        let of_diagram = match &self.diagram {
            DiagramUse::InUse(diagram) => &diagram.code.vm.notes,
            _ => &self.earlier_notes,
        };
        [self.assertion.notes(), of_diagram]
    }
}
