//! The claims that judge each position by itself.

use super::{Follower, Reaction, Reading, TimedEdge};
use crate::bytecode::{Atoms, Code, Instr, Pc, Reg};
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
        let is_broken = self.atoms.truths(events)[0].is_err();
        let edges = if self.everywhere { vec![TimedEdge::to(0)] } else { Vec::new() };
        Reaction { edges, is_broken, ..Reaction::default() }
    }
}

/// A measure of a number.
pub struct NumberFollower<'s> {
    system: &'s System<'s>,
    /// Where its result is just the reading of a clock, it gives that clock's handle. So not every reading is tried.
    code: Code,
    start: Pc,
    vm: Vm,
}

/// Whether the code from `pc` on does nothing but give the value in a register.
fn only_yields(code: &Code, mut pc: usize, mut register: Reg) -> bool {
    loop {
        match code.instructions[pc] {
            Instr::Move { to, from } if from == register => {
                register = to;
                pc += 1;
            }
            Instr::Jump { target } if target as usize > pc => pc = target as usize,
            Instr::Yield { value } => return value == register,
            _ => return false,
        }
    }
}

impl<'s> NumberFollower<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        let mut code = atoms.code.clone();
        for (pc, instruction) in code.instructions.iter_mut().enumerate() {
            if let Instr::ReadClocks { first, len: 1, .. } = *instruction
                && only_yields(&atoms.code, pc + 1, first)
            {
                *instruction = Instr::Move { to: first, from: first };
            }
        }
        NumberFollower { system, vm: Vm::new(&code), code, start: atoms.entries[0].start }
    }
}

impl Follower for NumberFollower<'_> {
    fn vm(&mut self) -> &mut Vm {
        &mut self.vm
    }

    fn react(&mut self, _: u32, events: &[Event], _: bool) -> Reaction {
        let register =
            self.vm.evaluate(&self.code, self.system.types(), self.start, StepEvents { events, current: None });
        let value = register.ok().map(|register| self.vm.registers[register as usize]);
        let reading =
            value.map(|value| self.vm.clocks.behind(value).map_or(Reading::Number(value), Reading::WatchedClock));
        Reaction { edges: vec![TimedEdge::to(0)], is_broken: reading.is_none(), reading, ..Reaction::default() }
    }
}
