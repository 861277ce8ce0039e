//! Which step a depth-first search tries next.

use crate::model::{LabelId, System};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Forwards,
    /// This puts the tick first.
    Backwards,
    Random,
    /// By a random ranking of the transitions that stays the same for a spell. It drives counters and queues to their
    /// extremes and closes loops, which a random walk seldom does.
    Ranked,
}

impl Order {
    pub fn nth(number: usize) -> Self {
        match number {
            0 => Order::Forwards,
            3 => Order::Backwards,
            _ if number % 4 == 2 => Order::Random,
            _ => Order::Ranked,
        }
    }
}

pub struct Chooser {
    order: Order,
    random: fastrand::Rng,
    ranking: FixedState,
    /// How many more steps are ranked before the ranking changes.
    spell: u32,
    /// By label: a hash of its transitions; 0 while unknown.
    hashes: Vec<u64>,
}

impl Chooser {
    pub fn new(order: Order, seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        let ranking = FixedState::default();
        Chooser { order, random, ranking, spell: 0, hashes: Vec::new() }
    }

    /// The rank of the step at this position among those of a state. The highest goes first.
    #[inline]
    pub fn rank(&mut self, system: &System, position: usize, label: LabelId) -> u64 {
        match self.order {
            Order::Forwards => !(position as u64),
            Order::Backwards => position as u64,
            Order::Random => self.random.u64(..),
            Order::Ranked => {
                if self.spell == 0 {
                    self.ranking = FixedState::with_seed(self.random.u64(..));
                    self.spell = 1 << self.random.u32(6..17);
                }
                self.spell -= 1;
                self.hashes.resize(self.hashes.len().max(label as usize + 1), 0);
                if self.hashes[label as usize] == 0 {
                    self.hashes[label as usize] = FixedState::default().hash_one(&system.label(label).participants);
                }
                self.ranking.hash_one(self.hashes[label as usize])
            }
        }
    }

    /// Where to begin among so many first states of an instance.
    pub fn first_of(&mut self, count: usize) -> usize {
        if self.order == Order::Forwards { 0 } else { self.random.usize(..count) }
    }

    /// To be called when the system has dropped its numberings.
    pub fn forget(&mut self) {
        self.hashes = Vec::new();
    }
}
