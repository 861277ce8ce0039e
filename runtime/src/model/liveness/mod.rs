//! Which registers of a module or an observer are live in each control state, and where a body is parked.

mod erasures;
mod summaries;

use crate::bytecode::{Automaton, Pc, Transition, Trigger, Use};
use fixedbitset::FixedBitSet;
use std::ops::Range;
use summaries::{CodeSummary, summarise, within_frame};

/// The analysis takes two bits for each instruction and register. Past this many, it is not made.
const MOST_BITS: usize = 1 << 28;

pub struct Liveness {
    /// By instruction.
    summaries: Vec<CodeSummary>,
    /// By control state: what is live while no body is parked.
    at_rest: Vec<FixedBitSet>,
    /// By control state: what its `preempt` transitions need.
    for_preemption: Vec<FixedBitSet>,
    /// What claims read, and what `var` parameters refer to. It is never dead.
    pinned: FixedBitSet,
}

impl Liveness {
    /// The `watched` registers count as live everywhere. `None` if the automaton is too large.
    pub fn of(automaton: &Automaton, watched: impl Iterator<Item = Range<usize>>) -> Option<Self> {
        if (automaton.code.instructions.len() + automaton.states.len()) * automaton.code.frame > MOST_BITS {
            return None;
        }

        let nothing = vec![FixedBitSet::with_capacity(automaton.code.frame); automaton.states.len()];
        let mut liveness = Liveness {
            summaries: summarise(&automaton.code),
            at_rest: nothing.clone(),
            for_preemption: nothing,
            pinned: pinned_registers(automaton, watched),
        };

        loop {
            let old_at_rest = liveness.at_rest.clone();
            let old_for_preemption = liveness.for_preemption.clone();
            liveness.propagate(automaton);
            if liveness.at_rest == old_at_rest && liveness.for_preemption == old_for_preemption {
                return Some(liveness);
            }
        }
    }

    /// One round towards the fixed point.
    fn propagate(&mut self, automaton: &Automaton) {
        for (control, state) in automaton.states.iter().enumerate().rev() {
            if let Some(condition) = state.condition {
                self.at_rest[control].union_with(&self.summaries[condition as usize].reads);
            }

            for transition in &automaton.transitions {
                if matches!(transition.trigger, Trigger::Initialize) || !transition.starts_from(control as i64) {
                    continue;
                }
                let live = self.before_transition(automaton, control, transition);
                self.at_rest[control].union_with(&live);
                if transition.preempt {
                    self.for_preemption[control].union_with(&live);
                }
            }
        }
    }

    fn after_transition(&self, control: usize, transition: &Transition) -> FixedBitSet {
        let target = transition.to.map_or(control, |to| to as usize);
        self.at_rest[target].clone()
    }

    fn before_transition(&self, automaton: &Automaton, control: usize, transition: &Transition) -> FixedBitSet {
        let mut live = self.after_transition(control, transition);
        self.summaries[transition.body as usize].apply(&mut live);
        for start in [transition.guard, transition.computed_delay].into_iter().flatten() {
            live.union_with(&self.summaries[start as usize].reads);
        }

        // A body that parks may be abandoned, and a `preempt` transition may itself park.
        live.union_with(&self.for_preemption[control]);
        live.remove_range(automaton.cells.len()..);
        live
    }

    /// `call_stack` is where the transition's body is parked, then the calls that led there.
    fn while_parked(&self, control: usize, transition: &Transition, call_stack: &[Pc]) -> FixedBitSet {
        // Backwards from where the body will end: through the rest of each caller, then of the routine that waits.
        let mut live = self.after_transition(control, transition);
        for &call in call_stack[1..].iter().rev() {
            self.summaries[call as usize + 1].apply(&mut live);
        }
        self.summaries[call_stack[0] as usize].apply(&mut live);

        live.union_with(&self.for_preemption[control]);
        live
    }
}

fn pinned_registers(automaton: &Automaton, watched: impl Iterator<Item = Range<usize>>) -> FixedBitSet {
    let code = &automaton.code;
    let mut pinned = FixedBitSet::with_capacity(code.frame);
    for registers in watched {
        pinned.insert_range(registers);
    }
    for access in &code.accesses {
        if access.kind == Use::Shared {
            pinned.insert_range(within_frame(&access.registers, code));
        }
    }
    pinned
}
