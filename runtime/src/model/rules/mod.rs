//! The rules of rendezvous, priority and urgency. Every engine takes them from here.
//!
//! They are generic in two things, which an engine keeps in its own form: `When`, what it knows of a move's
//! timing, and `Next`, what becomes of an instance that makes the move.

mod priority;
mod rendezvous;
mod urgency;

pub use priority::{Strength, Strengths, drop_outranked};
pub use rendezvous::{Answer, Offer, Partners, Receiver, Reply, Share, Steps, Stretch};
pub use urgency::{Timing, Urgency, may_tick};

use super::label::LabelId;
use super::system::FaultId;
use crate::bytecode::ClaimKind;

/// A fault, and the instance that met it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blame {
    pub instance: u32,
    pub fault: FaultId,
    /// The step in which it was met, if it got that far.
    pub label: Option<LabelId>,
}

/// What the rules say of one state, besides its successors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Diagnosis {
    pub blame: Option<Blame>,
    /// The last successor is a tick that changes nothing.
    pub is_idle: bool,
    pub is_deadlock: bool,
    /// A delayed output that is due but refused, while time passes.
    pub refused: Option<LabelId>,
}

impl Diagnosis {
    /// Only the built-in claims are broken by a diagnosis.
    pub fn breaks(&self, claim: &ClaimKind) -> bool {
        match claim {
            ClaimKind::NoError => self.blame.is_some(),
            ClaimKind::NoDeadlock => self.is_deadlock,
            ClaimKind::NoRefusal => self.refused.is_some(),
            _ => false,
        }
    }
}

/// Whether a state whose only step is an idle tick is a deadlock, given whether each instance is final.
pub fn is_deadlock(finality: impl Iterator<Item = Result<bool, FaultId>>) -> Result<bool, Blame> {
    let mut all_are_final = true;
    for (instance, is_final) in (0..).zip(finality) {
        all_are_final &= is_final.map_err(|fault| Blame { instance, fault, label: None })?;
    }
    Ok(!all_are_final)
}
