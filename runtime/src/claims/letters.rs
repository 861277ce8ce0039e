//! The atoms of a claim, evaluated at a position.

use super::projection::Projection;
use super::{Ageing, BEFORE, Monitor, MonitorEdge, Position};
use crate::bytecode::{Atoms, ClaimKind};
use crate::model::{FaultId, System};
use crate::vm::{StepEvents, Vm};

/// An atom's value, or the fault that evaluating it meets.
pub type Truth = Result<bool, FaultId>;

/// Numbers the *letters*: the lists of the truths of all atoms.
pub struct Letters<'s> {
    system: &'s System<'s>,
    atoms: &'s Atoms,
    pub projection: Projection<'s>,
    vm: Vm,
    letters: indexmap::IndexSet<Vec<Truth>, foldhash::fast::RandomState>,
    /// Room for the letter that is being evaluated.
    truths: Vec<Truth>,
    evaluations: usize,
}

impl<'s> Letters<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        let projection = Projection::new(system, [&atoms.code]);
        let vm = Vm::new(&atoms.code);
        Letters { system, atoms, projection, vm, letters: Default::default(), truths: Vec::new(), evaluations: 0 }
    }

    /// The number of the letter at a position.
    #[inline(always)]
    pub fn at(&mut self, position: Position) -> u32 {
        match self.projection.recall(0, position) {
            Some(letter) => letter,
            None => self.evaluate(),
        }
    }

    /// The letter at a tick, and for how many ticks from that one on it is sure to stay.
    pub fn steady_at(&mut self, position: Position) -> (u32, i64) {
        // Only running the atoms shows what they ask of the clocks, so a remembered letter is of no use.
        self.projection.recall(0, position);
        self.vm.clocks.take_steady_ticks();
        let letter = self.evaluate();
        (letter, self.vm.clocks.take_steady_ticks())
    }

    /// Runs every atom at the position that the projection has just failed to recall.
    #[cold]
    fn evaluate(&mut self) -> u32 {
        let events = self.projection.load(&mut self.vm);
        let step = StepEvents { events, current: None };
        self.truths.clear();
        self.evaluations += 1;
        for atom in &self.atoms.entries {
            self.system.budget.abandon_if_overdue();
            let truth = self.vm.test(&self.atoms.code, self.system.types(), atom.start, step);
            let truth = truth.map_err(|fault| self.system.number_fault(*fault));
            self.truths.push(truth);
        }
        let letter = match self.letters.get_index_of(&self.truths) {
            Some(known) => known,
            None => {
                self.letters.insert(self.truths.clone());
                self.letters.len() - 1
            }
        };
        self.projection.remember(letter as u32)
    }

    #[inline]
    pub fn truths(&self, letter: u32) -> &[Truth] {
        &self.letters[letter as usize]
    }

    pub fn count(&self) -> u32 {
        self.letters.len() as u32
    }

    pub fn notes(&self) -> &[bool] {
        &self.vm.notes
    }

    pub fn forget(&mut self) {
        self.projection.forget();
        self.letters.clear();
    }
}

/// The edge of an assertion that holds: its monitor has one state, and no acceptance marks.
const UNBROKEN: MonitorEdge = MonitorEdge { state: 0, marks: 0 };

/// The states of which an assertion speaks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AssertionScope {
    FirstStates,
    AllStates,
}

impl AssertionScope {
    pub fn of(kind: &ClaimKind) -> Self {
        match kind {
            ClaimKind::Assertion { everywhere: false, .. } => AssertionScope::FirstStates,
            _ => AssertionScope::AllStates,
        }
    }
}

/// An invariant, or a claim about the first states. Its one atom faults where the claim is broken.
pub struct Assertion<'s> {
    letters: Letters<'s>,
    scope: AssertionScope,
    edges: [MonitorEdge; 1],
}

impl<'s> Assertion<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms, scope: AssertionScope) -> Self {
        Assertion { letters: Letters::new(system, atoms), scope, edges: [UNBROKEN] }
    }

    /// How often its result was not remembered.
    pub fn evaluations(&self) -> usize {
        self.letters.evaluations
    }

    #[inline(always)]
    pub fn fault_at(&mut self, position: Position) -> Option<FaultId> {
        let letter = self.letters.at(position);
        self.letters.truths(letter)[0].err()
    }
}

impl Ageing for Assertion<'_> {
    fn steady_view(&mut self, position: Position) -> i64 {
        let (_, ticks) = self.letters.steady_at(position);
        ticks
    }
}

impl Monitor for Assertion<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        if state != BEFORE && self.scope == AssertionScope::FirstStates {
            return &[];
        }
        let fault = self.fault_at(position);
        self.edges = [fault.map_or(UNBROKEN, MonitorEdge::broken)];
        &self.edges
    }

    fn notes(&self) -> &[bool] {
        self.letters.notes()
    }

    fn forget(&mut self) {
        self.letters.forget();
    }
}
