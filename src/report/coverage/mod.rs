//! What a complete search tells besides its verdicts: which parts of the model were used, and which never were.

mod pending;
mod table;
mod warnings;

pub use pending::PendingWarnings;
pub use table::{InstanceRow, show_table, table, values_taken};
pub use warnings::{Warning, remarks};

use rendez_runtime::bytecode::{Automaton, Transition, Trigger};

/// Each transition with its flag in `fired`. An `initialize` is left out, since it is no step of a run.
fn transitions_with_flags<'m>(module: &'m Automaton, fired: &[bool]) -> impl Iterator<Item = (&'m Transition, bool)> {
    let all = module.transitions.iter().zip(fired.iter().copied());
    all.filter(|(transition, _)| !matches!(transition.trigger, Trigger::Initialize))
}
