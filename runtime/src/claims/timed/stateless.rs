//! The claims that judge each position by itself.

use super::{Follower, Reaction, Reading, TimedEdge};
use crate::bytecode::Atoms;
use crate::claims::letters::Truth;
use crate::model::System;
use crate::vm::{Event, StepEvents, Vm};

pub struct AtomRunner<'s> {
    system: &'s System<'s>,
    atoms: &'s Atoms,
    pub vm: Vm,
}

impl<'s> AtomRunner<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        AtomRunner { system, atoms, vm: Vm::new(&atoms.code) }
    }

    pub fn truths(&mut self, events: &[Event]) -> Vec<Truth> {
        let step = StepEvents { events, current: None };
        let mut truths = Vec::new();
        for atom in &self.atoms.entries {
            let truth = self.vm.test(&self.atoms.code, self.system.types(), atom.start, step);
            truths.push(truth.map_err(|fault| self.system.number_fault(*fault)));
        }
        truths
    }

    /// That of the only atom; `None` if it faults.
    fn value(&mut self, events: &[Event]) -> Option<i64> {
        let step = StepEvents { events, current: None };
        let register = self.vm.evaluate(&self.atoms.code, self.system.types(), self.atoms.entries[0].start, step);
        Some(self.vm.registers[register.ok()? as usize])
    }
}

pub struct AssertionFollower<'s> {
    atoms: AtomRunner<'s>,
    /// Else it speaks only of the first states.
    everywhere: bool,
}

impl<'s> AssertionFollower<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms, everywhere: bool) -> Self {
        AssertionFollower { atoms: AtomRunner::new(system, atoms), everywhere }
    }
}

impl Follower for AssertionFollower<'_> {
    fn vm(&mut self) -> &mut Vm {
        &mut self.atoms.vm
    }

    fn react(&mut self, _: u32, events: &[Event], _: bool) -> Reaction {
        let is_broken = self.atoms.value(events).is_none();
        let edges = if self.everywhere { vec![TimedEdge::to(0)] } else { Vec::new() };
        Reaction { edges, is_broken, ..Reaction::default() }
    }
}

/// A measure of a number.
pub struct NumberFollower<'s>(AtomRunner<'s>);

impl<'s> NumberFollower<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        NumberFollower(AtomRunner::new(system, atoms))
    }
}

impl Follower for NumberFollower<'_> {
    fn vm(&mut self) -> &mut Vm {
        &mut self.0.vm
    }

    fn react(&mut self, _: u32, events: &[Event], _: bool) -> Reaction {
        let reading = self.0.value(events).map(Reading::Number);
        Reaction { edges: vec![TimedEdge::to(0)], is_broken: reading.is_none(), reading, ..Reaction::default() }
    }
}
