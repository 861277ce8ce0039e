//! How far a program counts ticks.

use crate::bytecode::{ClaimKind, Formula, Program};
use crate::model::automata;

/// From this many ticks on, a constant makes zones the first to be tried.
const LARGE_CONSTANT: i64 = 32;

/// The greatest number of ticks that a timer, a clock or a formula counts to.
pub fn greatest_constant(program: &Program) -> i64 {
    let mut constants = Vec::new();
    for automaton in automata(program).flatten() {
        constants.extend(automaton.timers.iter().map(|delay| delay.ceiling()));
        constants.extend(automaton.clocks.iter().map(|clock| clock.max));
    }
    for claim in &program.claims {
        if let ClaimKind::Linear(temporal) = &claim.kind {
            let bound = |formula: &Formula| if let Formula::Within(_, ticks, _) = *formula { ticks.into() } else { 0 };
            constants.extend(temporal.formulas.iter().map(bound));
        }
    }
    constants.into_iter().max().unwrap_or(0)
}

/// Whether it counts so many ticks that zones are likely to be faster.
pub fn has_large_constants(program: &Program) -> bool {
    greatest_constant(program) >= LARGE_CONSTANT
}
