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
    /// By a random ranking of the transitions that stays the same for many steps. It drives counters and queues to
    /// their extremes and closes loops, which a random walk seldom does.
    Ranked,
}

impl Order {
    /// The order for the search with this number, among several that try the same model.
    pub fn nth(number: usize) -> Self {
        match number {
            0 => Order::Forwards,
            3 => Order::Backwards,
            _ if number % 4 == 2 => Order::Random,
            _ => Order::Ranked,
        }
    }
}

/// Ranks the steps of one search in its [`Order`].
pub struct Chooser {
    order: Order,
    random: fastrand::Rng,
    ranking: FixedState,
    /// How many more steps are ranked before the ranking changes.
    ranks_left: u32,
    /// By label: a hash of its transitions; 0 while unknown.
    label_hashes: Vec<u64>,
}

impl Chooser {
    pub fn new(order: Order, seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        let ranking = FixedState::default();
        Chooser { order, random, ranking, ranks_left: 0, label_hashes: Vec::new() }
    }

    /// The rank of the step at this position among those of a state. The highest goes first.
    #[inline]
    pub fn rank(&mut self, system: &System, position: usize, label: LabelId) -> u64 {
        match self.order {
            Order::Forwards => !(position as u64),
            Order::Backwards => position as u64,
            Order::Random => self.random.u64(..),
            Order::Ranked => self.rank_by_transitions(system, label),
        }
    }

    #[inline]
    fn rank_by_transitions(&mut self, system: &System, label: LabelId) -> u64 {
        if self.ranks_left == 0 {
            self.ranking = FixedState::with_seed(self.random.u64(..));
            self.ranks_left = 1 << self.random.u32(6..17);
        }
        self.ranks_left -= 1;

        if label as usize >= self.label_hashes.len() {
            self.label_hashes.resize(label as usize + 1, 0);
        }
        let hash = &mut self.label_hashes[label as usize];
        if *hash == 0 {
            *hash = FixedState::default().hash_one(&system.label(label).participants);
        }
        self.ranking.hash_one(*hash)
    }

    /// Where to begin among so many first states of an instance.
    pub fn first_of(&mut self, count: usize) -> usize {
        if self.order == Order::Forwards { 0 } else { self.random.usize(..count) }
    }

    /// To be called when the system has dropped its numberings.
    pub fn forget(&mut self) {
        self.label_hashes = Vec::new();
    }
}
