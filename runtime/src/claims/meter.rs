//! The number that a measure asks for, evaluated at a position.

use super::Position;
use super::projection::Projection;
use crate::bytecode::Atoms;
use crate::model::{FaultId, System};
use crate::vm::{StepEvents, Vm};
use indexmap::IndexSet;

pub struct Meter<'s> {
    system: &'s System<'s>,
    atoms: &'s Atoms,
    projection: Projection<'s>,
    vm: Vm,
    /// The projection remembers only small numbers, so it is given places in this set.
    results: IndexSet<Result<i64, FaultId>, foldhash::fast::RandomState>,
}

impl<'s> Meter<'s> {
    /// `atoms` are those of a [`ClaimKind::Extremes`](crate::bytecode::ClaimKind::Extremes).
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        let projection = Projection::new(system, [&atoms.code]);
        Meter { system, atoms, projection, vm: Vm::new(&atoms.code), results: IndexSet::default() }
    }

    /// The number's value, or the fault that evaluating it meets.
    #[inline]
    pub fn at(&mut self, position: Position) -> Result<i64, FaultId> {
        match self.projection.recall(0, position) {
            Some(place) => self.results[place as usize],
            None => self.evaluate(),
        }
    }

    /// Runs the code at the position that the projection has just failed to recall.
    #[cold]
    fn evaluate(&mut self) -> Result<i64, FaultId> {
        let events = self.projection.load(&mut self.vm);
        let step = StepEvents { events, current: None };
        let start = self.atoms.entries[0].start;
        let result = match self.vm.evaluate(&self.atoms.code, self.system.types(), start, step) {
            Ok(register) => Ok(self.vm.registers[register as usize]),
            Err(fault) => Err(self.system.number_fault(*fault)),
        };

        let (place, _) = self.results.insert_full(result);
        self.projection.remember(place as u32);
        result
    }

    pub fn notes(&self) -> &[bool] {
        &self.vm.notes
    }

    /// To be called when the system has dropped its numberings.
    pub fn forget(&mut self) {
        self.projection.forget();
        self.results.clear();
    }
}
