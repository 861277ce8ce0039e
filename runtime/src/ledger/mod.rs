//! ledger

mod culprit;
mod replay;

pub use culprit::culprit_atoms;
pub use replay::{Replayed, Shows, replay_run};
