//! Finds the variables and parked names that will be written before they are next read, and clears them.
//!
//! What is cleared in one state must stay cleared until it is written. Then a real run and its reduced image
//! differ only in what is dead, which is how a trace is made real again.

use super::Reduction;
use super::plan::Plan;
use crate::bytecode::{Automaton, Instr, Pc, Program, Trigger, Type, TypeId, Types, Use};
use crate::model::{DeadRegisters, DeadVariables, Erasure, ProgramPoint, System};
use fixedbitset::FixedBitSet;
use std::ops::Range;
use std::sync::Arc;

pub const DEAD_VARIABLES: Reduction = Reduction {
    name: "dead",
    help: "Clear variables that will be written before they are read",
    lengthens_runs: false,
    // What a claim reads is never dead.
    is_sound_for: |_, _| true,
    add_to,
};

fn add_to(plan: &mut Plan, system: &System) -> bool {
    let analyse = |module| -> Option<Arc<dyn DeadRegisters>> {
        Some(Arc::new(Liveness::of(system.program, module, &plan.claims)?))
    };
    plan.dead = DeadVariables((0..system.program.modules.len()).map(analyse).collect());
    plan.dead.0.iter().any(Option::is_some)
}

/// The analysis takes two bits for each instruction and register. Past this many, nothing is cleared.
const MOST_BITS: usize = 1 << 28;

/// What the code does from one instruction to the end of its routine or body.
#[derive(Clone, PartialEq)]
struct Rest {
    reads: FixedBitSet,
    /// The registers that it may leave as they are.
    keeps: FixedBitSet,
}

impl Rest {
    /// Turns what is live after it into what is live before.
    fn apply(&self, live: &mut FixedBitSet) {
        live.intersect_with(&self.keeps);
        live.union_with(&self.reads);
    }
}

struct Liveness {
    /// By instruction.
    rests: Vec<Rest>,
    /// By control state: what is live at rest, and what its `preempt` transitions need.
    resting: Vec<FixedBitSet>,
    preempting: Vec<FixedBitSet>,
    /// What claims read, and what `var` parameters refer to.
    pinned: FixedBitSet,
}

impl Liveness {
    /// `None` if nothing is ever dead.
    fn of(program: &Program, module: usize, claims: &[usize]) -> Option<Self> {
        let automaton = &program.modules[module];
        let code = &automaton.code;
        let types = &program.types;
        if (code.instructions.len() + automaton.states.len()) * code.frame > MOST_BITS {
            return None;
        }
        let mut pinned = FixedBitSet::with_capacity(code.frame);
        for input in claims.iter().filter_map(|&claim| program.claims[claim].kind.code()).flat_map(|code| &code.inputs)
        {
            if program.instances[input.instance as usize].module as usize == module {
                pinned.insert_range(input.source as usize..input.source as usize + types.cells(input.source_type));
            }
        }
        let shared = code.accesses.iter().filter(|access| access.kind == Use::Shared);
        for access in shared {
            pinned.insert_range(within(&access.registers, code.frame));
        }
        let nothing = vec![FixedBitSet::with_capacity(code.frame); automaton.states.len()];
        let mut liveness = Liveness { rests: rests(automaton), resting: nothing.clone(), preempting: nothing, pinned };
        while liveness.spread(automaton) {}
        liveness.finds_anything(automaton, types).then_some(liveness)
    }

    /// One round towards the fixed point. Says whether anything has changed.
    fn spread(&mut self, automaton: &Automaton) -> bool {
        let before = (self.resting.clone(), self.preempting.clone());
        for (control, state) in automaton.states.iter().enumerate().rev() {
            if let Some(start) = state.condition {
                self.resting[control].union_with(&self.rests[start as usize].reads);
            }
            let transitions = automaton.transitions.iter().filter(|one| !matches!(one.trigger, Trigger::Initialize));
            for transition in transitions.filter(|transition| transition.starts_from(control as i64)) {
                let mut live = self.resting[transition.to.map_or(control, |to| to as usize)].clone();
                self.rests[transition.body as usize].apply(&mut live);
                if let Some(guard) = transition.guard {
                    live.union_with(&self.rests[guard as usize].reads);
                }
                // A body that parks may be abandoned, and a `preempt` transition may itself park.
                live.union_with(&self.preempting[control]);
                live.remove_range(automaton.cells.len()..);
                self.resting[control].union_with(&live);
                if transition.preempt {
                    self.preempting[control].union_with(&live);
                }
            }
        }
        self.resting != before.0 || self.preempting != before.1
    }

    fn finds_anything(&self, automaton: &Automaton, types: &Types) -> bool {
        let is_found_at_rest =
            self.resting.iter().any(|live| !self.dead_values(automaton, types, live, &[]).is_empty());
        let parks = (0..).zip(&automaton.code.instructions).filter(|one| *one.1 == Instr::Park);
        is_found_at_rest
            || parks.into_iter().any(|(pc, _): (Pc, _)| {
                let Rest { reads, keeps } = &self.rests[pc as usize];
                let mut live = keeps.clone();
                live.remove_range(automaton.cells.len()..);
                live.union_with(reads);
                let in_a_routine = automaton.code.link_at(pc).is_some();
                in_a_routine || !self.dead_values(automaton, types, &live, &[pc]).is_empty()
            })
    }

    fn is_dead(&self, live: &FixedBitSet, cells: Range<usize>) -> bool {
        !live.contains_any_in_range(cells.clone()) && !self.pinned.contains_any_in_range(cells)
    }

    /// The registers of the dead parts of a value. Only records and arrays are cleared in part: each part of
    /// them is a value by itself.
    fn dead_cells(&self, types: &Types, live: &FixedBitSet, ty: TypeId, first: usize) -> Vec<usize> {
        let mut waiting = vec![(ty, first)];
        let mut dead = Vec::new();
        while let Some((ty, first)) = waiting.pop() {
            let cells = first..first + types.cells(ty);
            match &types[ty] {
                _ if self.is_dead(live, cells.clone()) => dead.extend(cells),
                Type::Record(_, fields) => waiting.extend(fields.iter().map(|field| (field.ty, first + field.offset))),
                Type::Array { element, .. } => {
                    waiting.extend(cells.step_by(types.stride(*element)).map(|at| (*element, at)))
                }
                _ => {}
            }
        }
        dead
    }

    /// Each dead register of the variables, and of the names in scope at the `places`, with the value to give it.
    fn dead_values(
        &self,
        automaton: &Automaton,
        types: &Types,
        live: &FixedBitSet,
        places: &[Pc],
    ) -> Vec<(usize, i64)> {
        let variables = automaton.variables.iter();
        let cells = variables.flat_map(|variable| self.dead_cells(types, live, variable.ty, variable.register.into()));
        let mut dead: Vec<_> = cells.map(|at| (at, automaton.declared_values[at])).collect();
        for name in places.iter().flat_map(|&pc| automaton.code.own_names(pc)) {
            let first = usize::from(name.register);
            let default = types.default_value(name.ty);
            dead.extend(self.dead_cells(types, live, name.ty, first).into_iter().map(|at| (at, default[at - first])));
        }
        dead
    }
}

fn within(registers: &Range<usize>, frame: usize) -> Range<usize> {
    registers.start.min(frame)..registers.end.min(frame)
}

/// A routine's code stands before that of its callers, so its summary is complete when they need it.
fn rests(automaton: &Automaton) -> Vec<Rest> {
    let code = &automaton.code;
    let empty = Rest { reads: FixedBitSet::with_capacity(code.frame), keeps: FixedBitSet::with_capacity(code.frame) };
    let mut rests = vec![empty.clone(); code.instructions.len()];
    let ends = code.labels.iter().skip(1).map(|label| label.0).chain([code.instructions.len() as Pc]);
    for (start, end) in code.labels.iter().map(|label| label.0).zip(ends) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for pc in (start..end).rev() {
                let mut rest = empty.clone();
                let instruction = code.instructions[pc as usize];
                let next = match instruction {
                    Instr::Jump { target } | Instr::Repeat { target } => [Some(target), None],
                    Instr::JumpIf { target, .. }
                    | Instr::JumpUnless { target, .. }
                    | Instr::Next { target, .. }
                    | Instr::Alternative { target } => [Some(target), Some(pc + 1)],
                    Instr::Return { .. } | Instr::Yield { .. } | Instr::End | Instr::Fail { .. } => [None, None],
                    _ => [Some(pc + 1), None],
                };
                for later in next.into_iter().flatten().map(|later| &rests[later as usize]) {
                    rest.reads.union_with(&later.reads);
                    rest.keeps.union_with(&later.keeps);
                }
                match instruction {
                    Instr::Return { .. } | Instr::Yield { .. } | Instr::End => rest.keeps.insert_range(..),
                    Instr::Next { counter, .. } => rest.reads.insert_range(counter as usize..counter as usize + 2),
                    Instr::Call { target, .. } => {
                        rests[target as usize].apply(&mut rest.reads);
                        rest.keeps.intersect_with(&rests[target as usize].keeps);
                    }
                    _ => {}
                }
                let accesses = &code.accesses[code.accesses.partition_point(|access| access.before < pc)..];
                let accesses = &accesses[..accesses.partition_point(|access| access.before == pc)];
                for access in accesses.iter().rev() {
                    let registers = within(&access.registers, code.frame);
                    if access.kind == Use::Overwritten {
                        rest.reads.remove_range(registers.clone());
                        rest.keeps.remove_range(registers);
                    } else {
                        rest.reads.insert_range(registers);
                    }
                }
                has_changed |= rest != rests[pc as usize];
                rests[pc as usize] = rest;
            }
        }
    }
    rests
}

impl DeadRegisters for Liveness {
    fn at(&self, automaton: &Automaton, types: &Types, point: &ProgramPoint) -> Vec<Erasure> {
        let ProgramPoint { control, parked, ref call_stack } = *point;
        let Some(transition) = parked else {
            return self.dead_values(automaton, types, &self.resting[control], &[]);
        };

        // Backwards from where the body will end: through the rest of each caller, then of the routine that waits.
        let to = automaton.transitions[transition as usize].to.map_or(control, |to| to as usize);
        let mut live = self.resting[to].clone();
        for &call in call_stack[1..].iter().rev() {
            self.rests[call as usize + 1].apply(&mut live);
        }
        self.rests[call_stack[0] as usize].apply(&mut live);
        live.union_with(&self.preempting[control]);
        self.dead_values(automaton, types, &live, call_stack)
    }
}
