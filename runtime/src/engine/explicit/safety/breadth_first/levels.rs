//! The states of a breadth-first search in the order found. This is its queue, and its way back for traces.

use crate::budget::{Budget, Stop};
use crate::engine::Frontier;
use crate::store::Layout;
use std::ops::Range;

/// What becomes of the states that have been expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Past {
    Kept,
    /// They are only counted, so no run can be traced.
    Dropped,
}

pub struct Levels {
    words: usize,
    past: Past,
    /// The keys from position `dropped` on.
    keys: Vec<u64>,
    dropped: usize,
    /// The positions at which the levels end. The last is that of the level being expanded.
    ends: Vec<usize>,
    expanded: usize,
}

impl Levels {
    pub fn new(words: usize, past: Past) -> Self {
        Levels { words, past, keys: Vec::new(), dropped: 0, ends: Vec::new(), expanded: 0 }
    }

    /// With all its past.
    pub fn from_parts(words: usize, keys: Vec<u64>, ends: Vec<usize>, expanded: usize) -> Self {
        Levels { words, past: Past::Kept, keys, dropped: 0, ends, expanded }
    }

    /// `None` before the first level is complete.
    pub fn frontier(&self) -> Option<Frontier> {
        Frontier::after(self.ends.len(), |depth| self.level(depth).len())
    }

    pub fn count(&self) -> usize {
        self.dropped + self.keys.len() / self.words
    }

    pub fn expanded(&self) -> usize {
        self.expanded
    }

    pub fn are_all_expanded(&self) -> bool {
        self.expanded == self.count()
    }

    /// How many states of the current level are still to be expanded.
    pub fn waiting(&self) -> usize {
        self.ends[self.ends.len() - 1] - self.expanded
    }

    pub fn ends(&self) -> &[usize] {
        &self.ends
    }

    /// The keys that it still has.
    pub fn all(&self) -> &[u64] {
        &self.keys
    }

    pub fn keys(&self, positions: Range<usize>) -> &[u64] {
        &self.keys[(positions.start - self.dropped) * self.words..(positions.end - self.dropped) * self.words]
    }

    pub fn key(&self, position: usize) -> &[u64] {
        self.keys(position..position + 1)
    }

    /// The keys of the next states to expand.
    pub fn next(&self, count: usize) -> &[u64] {
        self.keys(self.expanded..self.expanded + count)
    }

    pub fn level(&self, level: usize) -> Range<usize> {
        level.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[level]
    }

    pub fn level_of(&self, position: usize) -> usize {
        self.ends.partition_point(|&end| end <= position)
    }

    /// For appending the keys that are new.
    pub fn tail(&mut self) -> &mut Vec<u64> {
        &mut self.keys
    }

    /// Counts the next states as expanded.
    pub fn mark_expanded(&mut self, count: usize) {
        self.expanded += count;
        let done = (self.expanded - self.dropped) * self.words;
        if self.past == Past::Dropped && done * 2 > self.keys.len() {
            self.keys.drain(..done);
            self.dropped = self.expanded;
        }
    }

    /// Makes all that is waiting the current level.
    pub fn end_level(&mut self) {
        if self.past == Past::Dropped {
            self.ends.clear();
        }
        self.ends.push(self.count());
    }

    pub fn retain_first_level(&mut self, keep: impl Fn(&[u64]) -> bool) {
        self.keys = self.keys.chunks_exact(self.words).filter(|key| keep(key)).flatten().copied().collect();
        self.ends = vec![self.count()];
    }

    pub fn repack(&mut self, old: &Layout, new: &Layout, budget: &Budget) -> Result<(), Stop> {
        let words = self.keys.len() / old.words * new.words;
        budget.admit(words * 8)?;
        let mut keys = Vec::new();
        keys.try_reserve(words)?;

        new.repack(old, &self.keys, &mut keys);
        self.keys = keys;
        self.words = new.words;
        Ok(())
    }
}
