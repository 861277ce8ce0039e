//! From the registers that are live to the values that are cleared.

use super::Liveness;
use crate::bytecode::{Automaton, Instr, Pc, Type, TypeId, Types};
use crate::model::machine::{Erasure, ProgramPoint};
use fixedbitset::FixedBitSet;
use std::ops::Range;

impl Liveness {
    /// The registers that will be written before they are read.
    pub fn at(&self, automaton: &Automaton, types: &Types, point: &ProgramPoint) -> Vec<Erasure> {
        let ProgramPoint { control, parked, ref call_stack } = *point;
        let Some(transition) = parked else {
            return self.erasures(automaton, types, &self.at_rest[control], &[]);
        };

        let live = self.while_parked(control, &automaton.transitions[transition as usize], call_stack);
        self.erasures(automaton, types, &live, call_stack)
    }

    pub fn may_erase_anything(&self, automaton: &Automaton, types: &Types) -> bool {
        if self.at_rest.iter().any(|live| !self.erasures(automaton, types, live, &[]).is_empty()) {
            return true;
        }

        let mut instructions = (0..).zip(&automaton.code.instructions);
        instructions.any(|(pc, &instruction)| instruction == Instr::Park && self.may_erase_parked(automaton, types, pc))
    }

    fn may_erase_parked(&self, automaton: &Automaton, types: &Types, pc: Pc) -> bool {
        // What is dead in a routine depends on its callers, which are not known here.
        let is_in_routine = automaton.code.link_at(pc).is_some();
        if is_in_routine {
            return true;
        }

        let summary = &self.summaries[pc as usize];
        let mut live = summary.keeps.clone();
        live.remove_range(automaton.cells.len()..);
        live.union_with(&summary.reads);
        !self.erasures(automaton, types, &live, &[pc]).is_empty()
    }

    /// Each dead register of the variables, and of the names in scope along the call stack, with the value to give it.
    fn erasures(&self, automaton: &Automaton, types: &Types, live: &FixedBitSet, call_stack: &[Pc]) -> Vec<Erasure> {
        let mut erasures = Vec::new();
        for variable in &automaton.variables {
            for register in self.dead_registers(types, live, variable.ty, variable.register.into()) {
                erasures.push((register, automaton.declared_values[register]));
            }
        }

        for name in call_stack.iter().flat_map(|&pc| automaton.code.own_names(pc)) {
            let first = usize::from(name.register);
            let default = types.default_value(name.ty);
            for register in self.dead_registers(types, live, name.ty, first) {
                erasures.push((register, default[register - first]));
            }
        }
        erasures
    }

    /// The registers of the dead parts of a value. Only records and arrays are cleared in part: each part of
    /// them is a value by itself.
    fn dead_registers(&self, types: &Types, live: &FixedBitSet, ty: TypeId, first: usize) -> Vec<usize> {
        let mut waiting = vec![(ty, first)];
        let mut dead = Vec::new();
        while let Some((ty, first)) = waiting.pop() {
            let registers = first..first + types.cells(ty);
            if self.are_all_dead(live, registers.clone()) {
                dead.extend(registers);
                continue;
            }

            match &types[ty] {
                Type::Record(_, fields) => waiting.extend(fields.iter().map(|field| (field.ty, first + field.offset))),
                Type::Array { element, .. } => {
                    let starts = registers.step_by(types.stride(*element));
                    waiting.extend(starts.map(|start| (*element, start)));
                }
                _ => {}
            }
        }
        dead
    }

    fn are_all_dead(&self, live: &FixedBitSet, registers: Range<usize>) -> bool {
        !live.contains_any_in_range(registers.clone()) && !self.pinned.contains_any_in_range(registers)
    }
}
