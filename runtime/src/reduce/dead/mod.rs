//! Finds the variables and parked names that will be written before they are next read, and clears them.
//!
//! What is cleared in one state must stay cleared until it is written. Then a real run and its reduced image
//! differ only in what is dead, which is how a trace is made real again.

mod erasures;
mod liveness;
mod summaries;

use super::Reduction;
use super::plan::Plan;
use crate::bytecode::Program;
use crate::model::{DeadRegisters, DeadVariables, System};
use liveness::Liveness;
use std::sync::Arc;

pub const DEAD_VARIABLES: Reduction = Reduction {
    name: "dead",
    help: "Clear variables that will be written before they are read",
    lengthens_runs: false,
    // What a claim reads is never dead.
    is_sound_for: |_, _| true,
    add_to,
};

/// The analysis takes two bits for each instruction and register. Past this many, nothing is cleared.
const MOST_BITS: usize = 1 << 28;

fn add_to(plan: &mut Plan, system: &System) -> bool {
    let program = system.program;
    let by_module: Arc<[_]> = (0..program.modules.len()).map(|module| analyse(program, module, &plan.claims)).collect();
    let finds_anything = by_module.iter().any(Option::is_some);
    plan.dead = DeadVariables(by_module);
    finds_anything
}

/// `None` if nothing is ever cleared in the module.
fn analyse(program: &Program, module: usize, claims: &[usize]) -> Option<Arc<dyn DeadRegisters>> {
    let automaton = &program.modules[module];
    if (automaton.code.instructions.len() + automaton.states.len()) * automaton.code.frame > MOST_BITS {
        return None;
    }

    let liveness = Liveness::of(program, module, claims);
    if !liveness.may_erase_anything(automaton, &program.types) {
        return None;
    }
    Some(Arc::new(liveness))
}
