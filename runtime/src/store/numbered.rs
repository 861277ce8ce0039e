//! An exact set that numbers its keys in order of arrival, for searches that keep something for each state.

use super::layout::Layout;
use super::pages::{Pages, bytes_to_grow, prefetch};
use super::{hash_words, same_words};
use crate::budget::{Budget, Stop};

/// The numbers from here on are left for the searches' own marks.
const MOST_KEYS: usize = u32::MAX as usize - 16;
/// The slots of so many keys are prefetched together.
const BATCH_KEYS: usize = 32;
const FREE: u64 = 0;

pub struct Numbered {
    pub layout: Layout,
    /// In the order of their numbers.
    pub keys: Vec<u64>,
    /// A table with linear probing. A slot is [`FREE`], or has a key's [`tag`] and below that its number plus 1.
    slots: Pages<u64>,
    len: usize,
}

/// Whether equal tags mean equal keys, so that the key itself need not be fetched.
#[inline(always)]
fn has_exact_tags(layout: &Layout) -> bool {
    layout.bits <= 32
}

/// A hash of the key in the top half of a word. An exact one is a bijection on 32 bits.
#[inline(always)]
fn tag(key: &[u64], is_exact: bool) -> u64 {
    if is_exact {
        let spread = (key[0] as u32).wrapping_mul(0x9e37_79b1);
        u64::from((spread ^ (spread >> 16)).wrapping_mul(0x85eb_ca6b)) << 32
    } else {
        top_half(hash_words(key))
    }
}

#[inline(always)]
fn top_half(word: u64) -> u64 {
    word >> 32 << 32
}

/// Where probing starts for a tag, or for an entry that has it.
fn home(entry: u64, slot_count: usize) -> usize {
    ((u128::from(top_half(entry)) * slot_count as u128) >> 64) as usize
}

/// Adds an entry that the table does not have.
fn place(slots: &mut [u64], entry: u64) {
    let mut index = home(entry, slots.len());
    while slots[index] != FREE {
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

    pub fn find(&self, key: &[u64]) -> Option<u32> {
        let key_tag = tag(key, has_exact_tags(&self.layout));
        let mut index = home(key_tag, self.slots.len());
        while self.slots[index] != FREE {
            let number = self.slots[index] as u32 - 1;
            if top_half(self.slots[index]) == key_tag && same_words(self.key(number), key) {
                return Some(number);
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
        None
    }

    /// Appends the number of each key to `numbers`, giving new keys the next ones.
    #[inline]
    pub fn number_all(&mut self, keys: &[u64], numbers: &mut Vec<u32>, budget: &Budget) -> Result<(), Stop> {
        let words = self.layout.words;
        if words == 1 {
            // A copy of the loop in which the length of a key is a constant.
            for batch in keys.chunks(BATCH_KEYS) {
                self.number_batch(1, batch, numbers, budget)?;
            }
        } else {
            for batch in keys.chunks(BATCH_KEYS * words) {
                self.number_batch(words, batch, numbers, budget)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn number_batch(
        &mut self,
        words: usize,
        keys: &[u64],
        numbers: &mut Vec<u32>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        // The table is never more than two thirds full.
        if (self.len + BATCH_KEYS) * 3 > self.slots.len() * 2 {
            self.grow(budget)?;
        }
        self.keys.try_reserve(keys.len())?;

        let slots = &mut *self.slots;
        let is_exact = has_exact_tags(&self.layout);
        let mut tags = [0; BATCH_KEYS];
        for (key, key_tag) in keys.chunks_exact(words).zip(&mut tags) {
            *key_tag = tag(key, is_exact);
            prefetch(slots, home(*key_tag, slots.len()));
        }

        for (key, key_tag) in keys.chunks_exact(words).zip(tags) {
            let mut index = home(key_tag, slots.len());
            let number = loop {
                let entry = slots[index];
                if entry == FREE {
                    self.len += 1;
                    slots[index] = key_tag | self.len as u64;
                    self.keys.extend_from_slice(key);
                    break self.len as u32 - 1;
                }
                let number = entry as u32 - 1;
                let has_same_tag = entry >> 32 == key_tag >> 32;
                if has_same_tag && (is_exact || same_words(&self.keys[number as usize * words..][..words], key)) {
                    break number;
                }
                index = (index + 1) & (slots.len() - 1);
            };
            numbers.push(number);
        }
        if self.len + BATCH_KEYS > MOST_KEYS { Err(Stop::Memory) } else { Ok(()) }
    }

    /// Makes room for `count` keys at once, which is quicker than growing step by step.
    pub fn reserve(&mut self, count: usize, budget: &Budget) -> Result<(), Stop> {
        let slot_count = (count * 3 / 2 + 2 * BATCH_KEYS).next_power_of_two();
        if slot_count <= self.slots.len() {
            return Ok(());
        }
        budget.admit(bytes_to_grow(size_of_val(&*self.slots), slot_count * size_of::<u64>()))?;
        let larger = Pages::zeroed(slot_count)?;
        let old = std::mem::replace(&mut self.slots, larger);
        let slots = &mut *self.slots;
        old.drain(|_, entries| {
            for &entry in entries.iter().filter(|&&entry| entry != FREE) {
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
        budget.admit(self.len * layout.words * size_of::<u64>())?;
        let mut keys = Vec::new();
        keys.try_reserve(self.len * layout.words)?;
        layout.repack(&self.layout, &self.keys, &mut keys);

        let slots = &mut *self.slots;
        slots.fill(FREE);
        for (number, key) in keys.chunks_exact(layout.words).enumerate() {
            place(slots, tag(key, has_exact_tags(&layout)) | (number as u64 + 1));
        }
        self.keys = keys;
        self.layout = layout;
        Ok(())
    }
}
