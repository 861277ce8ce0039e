//! Numbers the states of several safety monitors together, so that one field of a key holds them all.

use super::invariant::state_invariant;
use super::is_observer;
use crate::bytecode::ClaimKind;
use crate::model::{LocalStates, System};
use crate::store::Interner;
use parking_lot::Mutex;
use std::sync::Arc;

/// The state of a monitor that has no more to say about a run.
pub const DONE: u32 = u32::MAX - 2;

/// A clone shares the numbering, so all threads of a search number alike.
#[derive(Clone)]
pub struct MonitorTuples<'s> {
    system: &'s System<'s>,
    /// The claims whose monitors' states make up a tuple, in order.
    members: Vec<usize>,
    numbers: Arc<Mutex<Interner>>,
}

impl<'s> MonitorTuples<'s> {
    /// The members are those of the claims that depend on more than the state at hand.
    pub fn new(system: &'s System<'s>, claims: &[usize]) -> Self {
        let is_member = |&claim: &usize| {
            let kind = &system.program.claims[claim].kind;
            matches!(kind, ClaimKind::Assertion { .. } | ClaimKind::Observer(_)) && state_invariant(kind).is_none()
        };
        MonitorTuples { system, members: claims.iter().copied().filter(is_member).collect(), numbers: Arc::default() }
    }

    pub fn members(&self) -> &[usize] {
        &self.members
    }

    pub fn count(&self) -> usize {
        self.numbers.lock().count()
    }

    pub fn bytes(&self) -> usize {
        self.numbers.lock().bytes()
    }

    pub fn forget(&self) {
        *self.numbers.lock() = Interner::default();
    }

    pub fn get(&self, number: u32) -> Vec<u32> {
        self.numbers.lock().get(number).iter().map(|&state| state as u32).collect()
    }

    pub fn number(&self, states: &[u32]) -> u32 {
        let words: Vec<u64> = states.iter().map(|&state| state.into()).collect();
        self.numbers.lock().intern(&words)
    }

    /// The numbering in which a member's state is a number, unless it stands for itself.
    pub fn numbering_of(&self, member: usize, state: u32) -> Option<&'s LocalStates> {
        let is_numbered = state != DONE && is_observer(&self.system.program.claims[member].kind);
        is_numbered.then(|| self.system.locals_of_claim(member))
    }

    /// Words that stand for a tuple in any numbering. A state that stands for itself follows a 0, and an observer's
    /// local state follows the count of its words, plus 1.
    pub fn words(&self, number: u32) -> Vec<u64> {
        let mut words = Vec::new();
        for (&member, state) in self.members.iter().zip(self.get(number)) {
            match self.numbering_of(member, state) {
                Some(numbering) => {
                    let local = numbering.words(state);
                    words.push(local.len() as u64 + 1);
                    words.extend(local);
                }
                None => words.extend([0, state.into()]),
            }
        }
        words
    }

    /// The inverse of [`Self::words`].
    pub fn number_words(&self, mut words: &[u64]) -> u32 {
        let mut states = Vec::new();
        for &member in &self.members {
            let length = match words[0] as usize {
                0 => {
                    states.push(words[1] as u32);
                    2
                }
                length => {
                    states.push(self.system.locals_of_claim(member).number_words(&words[1..length]));
                    length
                }
            };
            words = &words[length..];
        }
        self.number(&states)
    }
}
