//! Finds, with one run of the guards, the transitions that refuse every message at a port.
//!
//! It runs a copy of the code that gives up wherever a guard would look at the message. That saves a full
//! buffer, or a busy server, from being asked about each message in turn.

use super::machine::{Machine, Variant};
use crate::bytecode::{Automaton, Code, Instr, REGISTERS, Trigger, Types, Use};
use crate::vm::{Exit, StepEvents};
use fixedbitset::FixedBitSet;
use std::ops::Range;

pub struct Prefilter {
    code: Code,
    /// By port, for the loaded state: where its takers are.
    lists: Vec<Option<Range<usize>>>,
    takers: Vec<Variant>,
}

impl Prefilter {
    pub fn new(automaton: &Automaton, types: &Types) -> Self {
        let original = &automaton.code;
        let mut code = automaton.code.clone();
        for transition in &automaton.transitions {
            let (Trigger::Message { ports, message, .. }, Some(guard)) = (&transition.trigger, transition.guard) else {
                continue;
            };
            let received = ports.clone().filter_map(|port| automaton.ports[port as usize].receives);
            let mut unknown = FixedBitSet::with_capacity(REGISTERS + 1);
            unknown.insert_range(
                *message as usize..*message as usize + received.map(|ty| types.cells(ty)).max().unwrap_or(0),
            );
            let accesses = &original.accesses[original.accesses.partition_point(|access| access.before < guard)..];
            let accesses = &accesses[..accesses.partition_point(|access| access.before < transition.body)];
            for accesses in accesses.chunk_by(|a, b| a.before == b.before) {
                let pc = accesses[0].before as usize;
                let reads = accesses.iter().filter(|access| access.kind != Use::Overwritten);
                let reads: Vec<_> =
                    reads.filter(|access| unknown.contains_any_in_range(access.registers.clone())).collect();
                let copied = match original.instructions[pc] {
                    Instr::Move { to, from } => Some((to as usize, from as usize..from as usize + 1)),
                    Instr::Copy { to, from, len } => Some((to as usize, from as usize..from as usize + len as usize)),
                    _ => None,
                };
                // Binding a name to a part of the message does not look at it yet.
                let is_name = |to: usize| original.own_names(transition.body).any(|name| name.register as usize == to);
                match (&reads[..], copied) {
                    ([], _) => {}
                    ([read], Some((to, from))) if read.registers == from && is_name(to) => {
                        unknown.insert_range(to..to + from.len());
                    }
                    _ => code.instructions[pc] = Instr::End,
                }
            }
        }
        Prefilter { code, lists: vec![None; automaton.ports.len()], takers: Vec::new() }
    }

    /// To be called when the machine has loaded another state.
    pub fn forget(&mut self) {
        self.lists.fill(None);
        self.takers.clear();
    }

    /// The transitions of the loaded state that may take some message at the port.
    #[inline(always)]
    pub fn takers(&mut self, machine: &mut Machine, types: &Types, port: u32) -> &[Variant] {
        let list = self.lists[port as usize].clone().unwrap_or_else(|| self.sift(machine, types, port));
        &self.takers[list]
    }

    #[inline(never)]
    fn sift(&mut self, machine: &mut Machine, types: &Types, port: u32) -> Range<usize> {
        let first = self.takers.len();
        for variant in machine.listeners(port) {
            machine.present(variant, port, &[]);
            machine.bind(variant);
            machine.vm.refuel();
            let guard = machine.automaton.transitions[variant.transition as usize].guard;
            let exit = guard.map(|guard| machine.vm.run(&self.code, types, guard, StepEvents::default()));
            let refuses = matches!(exit, Some(Exit::Yield(value)) if machine.vm.registers[value as usize] == 0);
            if !refuses {
                self.takers.push(variant);
            }
        }
        self.lists[port as usize].insert(first..self.takers.len()).clone()
    }
}
