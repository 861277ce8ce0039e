//! An exact set of long keys that stores each part of a key only once.
//!
//! Each word gets a number among those seen at its position, and so does each pair of neighbouring numbers, up a
//! binary tree. A state then takes just the pair at the root. This is tree compression, after Laarman, van de Pol and
//! Weber. It pays where the instances of a system are many and small, so that the same parts come back.

use super::layout::Layout;
use super::pages::{Pages, prefetch};
use super::visited::Visited;
use super::{LOOKAHEAD, hash_words};
use crate::budget::{Budget, Stop};
use std::ops::Range;

const FIRST_SLOTS: usize = 1024;

/// Numbers words in order of arrival, in as little memory as a plain table can.
struct WordNumbers {
    words: Vec<u64>,
    /// A table with linear probing. A slot holds a number plus 1, or 0.
    slots: Pages<u32>,
}

fn home(word: u64, slots: &[u32]) -> usize {
    ((u128::from(hash_words(&[word])) * slots.len() as u128) >> 64) as usize
}

impl WordNumbers {
    fn new() -> Result<Self, Stop> {
        Ok(WordNumbers { words: Vec::new(), slots: Pages::zeroed(FIRST_SLOTS)? })
    }

    /// The slot that has the word's number, or the free one where that would go.
    #[inline(always)]
    fn slot_of(&self, word: u64) -> usize {
        let slots: &[u32] = &self.slots;
        let mut slot = home(word, slots);
        while slots[slot] != 0 && self.words[slots[slot] as usize - 1] != word {
            slot = if slot + 1 == slots.len() { 0 } else { slot + 1 };
        }
        slot
    }

    /// The table is at most three quarters full, and half full after it has grown.
    fn reserve(&mut self, more: usize, budget: &Budget) -> Result<(), Stop> {
        let count = self.words.len() + more;
        self.words.try_reserve(more)?;
        if count * 4 <= self.slots.len() * 3 {
            return Ok(());
        }
        if count >= u32::MAX as usize {
            return Err(Stop::Memory);
        }

        budget.admit(2 * count * size_of::<u32>())?;
        self.slots = Pages::zeroed(2 * count)?;
        let slots = &mut *self.slots;
        for (number, &word) in self.words.iter().enumerate() {
            let ahead = self.words.get(number + LOOKAHEAD).unwrap_or(&word);
            prefetch(slots, home(*ahead, slots));
            let mut slot = home(word, slots);
            while slots[slot] != 0 {
                slot = (slot + 1) % slots.len();
            }
            slots[slot] = number as u32 + 1;
        }
        Ok(())
    }

    /// Replaces each word by its number.
    fn number_all(&mut self, words: &mut [u64], budget: &Budget) -> Result<(), Stop> {
        self.reserve(words.len(), budget)?;
        for at in 0..words.len() {
            if let Some(&ahead) = words.get(at + LOOKAHEAD) {
                prefetch(&self.slots, home(ahead, &self.slots));
            }
            let slot = self.slot_of(words[at]);
            if self.slots[slot] == 0 {
                self.words.push(words[at]);
                self.slots[slot] = self.words.len() as u32;
            }
            words[at] = (self.slots[slot] - 1).into();
        }
        Ok(())
    }
}

enum Part {
    /// Its position in the key.
    Word(usize),
    Pair(Box<[Subtree; 2]>),
}

/// Numbers what some neighbouring words of a key hold.
struct Subtree {
    part: Part,
    numbers: WordNumbers,
}

fn halves(words: Range<usize>) -> Result<[Subtree; 2], Stop> {
    let middle = words.start + words.len() / 2;
    Ok([Subtree::new(words.start..middle)?, Subtree::new(middle..words.end)?])
}

impl Subtree {
    fn new(words: Range<usize>) -> Result<Self, Stop> {
        let part = if words.len() == 1 { Part::Word(words.start) } else { Part::Pair(Box::new(halves(words)?)) };
        Ok(Subtree { part, numbers: WordNumbers::new()? })
    }

    /// A number for each key of so many words.
    fn fold(&mut self, keys: &[u64], words: usize, budget: &Budget) -> Result<Vec<u64>, Stop> {
        let mut values: Vec<u64> = match &mut self.part {
            Part::Word(position) => keys.chunks_exact(words).map(|key| key[*position]).collect(),
            Part::Pair(pair) => {
                let left = pair[0].fold(keys, words, budget)?;
                let right = pair[1].fold(keys, words, budget)?;
                left.into_iter().zip(right).map(|(left, right)| left << 32 | right).collect()
            }
        };
        self.numbers.number_all(&mut values, budget)?;
        Ok(values)
    }

    /// Writes its words of the key.
    fn unfold(&self, number: u32, key: &mut [u64]) {
        let value = self.numbers.words[number as usize];
        match &self.part {
            Part::Word(position) => key[*position] = value,
            Part::Pair(pair) => {
                pair[0].unfold((value >> 32) as u32, key);
                pair[1].unfold(value as u32, key);
            }
        }
    }

    fn bytes(&self) -> usize {
        let own = size_of_val(&self.numbers.words[..]) + size_of_val(&*self.numbers.slots);
        match &self.part {
            Part::Word(_) => own,
            Part::Pair(pair) => own + pair[0].bytes() + pair[1].bytes(),
        }
    }
}

pub struct KeyTree {
    words: usize,
    halves: [Subtree; 2],
    /// It has a field for the number of each half.
    root_layout: Layout,
    roots: Visited,
}

/// Appends the keys of so many words that the roots stand for.
fn unfold_all(halves: &[Subtree; 2], layout: &Layout, roots: &[u64], words: usize, keys: &mut Vec<u64>) {
    let start = keys.len();
    keys.resize(start + roots.len() * words, 0);
    for (root, key) in roots.chunks_exact(1).zip(keys[start..].chunks_exact_mut(words)) {
        for (half, field) in halves.iter().zip(&layout.fields) {
            half.unfold(field.get(root), key);
        }
    }
}

impl KeyTree {
    /// For keys of so many words, which are at least two.
    pub fn new(words: usize) -> Result<Self, Stop> {
        let root_layout = Layout::new(&[0, 0]);
        Ok(KeyTree { words, halves: halves(0..words)?, roots: Visited::new(&root_layout)?, root_layout })
    }

    pub fn bytes(&self) -> usize {
        self.halves[0].bytes() + self.halves[1].bytes() + self.roots.bytes()
    }

    /// Appends the new keys to `fresh`.
    pub fn insert_all(&mut self, keys: &[u64], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        let left = self.halves[0].fold(keys, self.words, budget)?;
        let right = self.halves[1].fold(keys, self.words, budget)?;
        self.widen_roots(budget)?;

        let shift = self.root_layout.fields[1].shift;
        let roots: Vec<u64> = left.into_iter().zip(right).map(|(left, right)| left | right << shift).collect();
        let mut fresh_roots = Vec::new();
        self.roots.insert_unfiltered(&roots, &mut fresh_roots, budget)?;
        unfold_all(&self.halves, &self.root_layout, &fresh_roots, self.words, fresh);
        Ok(())
    }

    /// Short roots take smaller slots, so their fields have only a bit to spare.
    fn widen_roots(&mut self, budget: &Budget) -> Result<(), Stop> {
        let needed = self.halves.each_ref().map(|half| Layout::width_for(half.numbers.words.len()));
        if needed.iter().zip(&self.root_layout.fields).all(|(&needed, field)| needed <= field.width()) {
            return Ok(());
        }

        let wider = Layout::new(&needed.map(|width| (width + 1).min(32)));
        let empty = self.roots.empty_like(&wider, budget)?;
        let old_roots = std::mem::replace(&mut self.roots, empty);
        let old_layout = std::mem::replace(&mut self.root_layout, wider);
        old_roots.drain(|roots| {
            let mut repacked = Vec::new();
            self.root_layout.repack(&old_layout, roots, &mut repacked);
            self.roots.insert_unfiltered(&repacked, &mut Vec::new(), budget)
        })
    }

    /// Empties the set, and hands out what it held in batches.
    pub fn drain(self, take: &mut dyn FnMut(&[u64]) -> Result<(), Stop>) -> Result<(), Stop> {
        let mut keys = Vec::new();
        self.roots.drain(|roots| {
            keys.clear();
            unfold_all(&self.halves, &self.root_layout, roots, self.words, &mut keys);
            take(&keys)
        })
    }
}
