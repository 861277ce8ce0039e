//! An exact set that numbers its keys in order of arrival, for searches that keep something for each state.

use super::layout::Layout;
use super::pages::{Pages, prefetch};
use super::{hash_words, same_words};
use crate::budget::{Budget, Stop};

/// The numbers from here on are left for the searches' own marks.
const MOST: usize = u32::MAX as usize - 16;

pub struct Numbered {
    pub layout: Layout,
    pub keys: Vec<u64>,
    /// The top half of a key's hash, then its number plus 1.
    slots: Pages<u64>,
    len: usize,
}

/// The top half of a key's hash. For a key of at most 32 bits it is a bijection, so that equal tags mean
/// equal keys and the key itself need not be fetched.
#[inline(always)]
fn tag(key: &[u64], is_short: bool) -> u64 {
    let spread = (key[0] as u32).wrapping_mul(0x9e37_79b1);
    if is_short {
        u64::from((spread ^ spread >> 16).wrapping_mul(0x85eb_ca6b)) << 32
    } else {
        hash_words(key) >> 32 << 32
    }
}

fn home(hash: u64, slots: usize) -> usize {
    ((u128::from(hash >> 32 << 32) * slots as u128) >> 64) as usize
}

fn place(slots: &mut [u64], entry: u64) {
    let mut index = home(entry, slots.len());
    while slots[index] != 0 {
        index = (index + 1) & (slots.len() - 1);
    }
    slots[index] = entry;
}

impl Numbered {
    pub fn new(layout: Layout) -> Result<Self, Stop> {
        Ok(Numbered { layout, keys: Vec::new(), slots: Pages::zeroed(1024)?, len: 0 })
    }

    pub fn count(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn key(&self, number: u32) -> &[u64] {
        &self.keys[number as usize * self.layout.words..][..self.layout.words]
    }

    /// Appends the number of each key to `numbers`, giving new keys the next ones.
    #[inline]
    pub fn number_all(&mut self, keys: &[u64], numbers: &mut Vec<u32>, budget: &Budget) -> Result<(), Stop> {
        match self.layout.words {
            1 => keys.chunks(32).try_for_each(|batch| self.number_batch(1, batch, numbers, budget)),
            words => keys.chunks(32 * words).try_for_each(|batch| self.number_batch(words, batch, numbers, budget)),
        }
    }

    #[inline(always)]
    fn number_batch(
        &mut self,
        words: usize,
        keys: &[u64],
        numbers: &mut Vec<u32>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        if (self.len + 32) * 3 > self.slots.len() * 2 {
            self.grow(budget)?;
        }
        self.keys.try_reserve(keys.len())?;
        let slots = &mut *self.slots;
        let mut hashes = [0; 32];
        let is_short = self.layout.bits <= 32;
        for (key, hash) in keys.chunks_exact(words).zip(&mut hashes) {
            *hash = tag(key, is_short);
            prefetch(slots, home(*hash, slots.len()));
        }
        for (key, hash) in keys.chunks_exact(words).zip(hashes) {
            let mut index = home(hash, slots.len());
            numbers.push(loop {
                let slot = slots[index];
                if slot == 0 {
                    self.len += 1;
                    slots[index] = hash | self.len as u64;
                    self.keys.extend_from_slice(key);
                    break self.len as u32 - 1;
                }
                let number = slot as u32 - 1;
                if slot >> 32 == hash >> 32
                    && (is_short || same_words(&self.keys[number as usize * words..][..words], key))
                {
                    break number;
                }
                index = (index + 1) & (slots.len() - 1);
            });
        }
        if self.len + 32 > MOST { Err(Stop::Memory) } else { Ok(()) }
    }

    /// Makes room for `count` keys at once, which is quicker than growing step by step.
    pub fn reserve(&mut self, count: usize, budget: &Budget) -> Result<(), Stop> {
        let slots = (count * 3 / 2 + 64).next_power_of_two();
        if slots <= self.slots.len() {
            return Ok(());
        }
        budget.admit((slots - self.slots.len()) * 8)?;
        let old = std::mem::replace(&mut self.slots, Pages::zeroed(slots)?);
        let slots = &mut *self.slots;
        old.drain(|_, entries| {
            for &entry in entries.iter().filter(|&&entry| entry != 0) {
                place(slots, entry);
            }
            Ok(())
        })
    }

    #[cold]
    fn grow(&mut self, budget: &Budget) -> Result<(), Stop> {
        self.reserve(self.slots.len(), budget)
    }

    /// Moves to another layout. Every key keeps its number.
    pub fn repack(&mut self, layout: Layout, budget: &Budget) -> Result<(), Stop> {
        budget.admit(self.len * layout.words * 8)?;
        let mut keys = Vec::new();
        keys.try_reserve(self.len * layout.words)?;
        layout.repack(&self.layout, &self.keys, &mut keys);
        let slots = &mut *self.slots;
        slots.fill(0);
        for (number, key) in keys.chunks_exact(layout.words).enumerate() {
            place(slots, tag(key, layout.bits <= 32) | (number as u64 + 1));
        }
        self.keys = keys;
        self.layout = layout;
        Ok(())
    }
}
