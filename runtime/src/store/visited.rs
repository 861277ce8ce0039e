//! The exact set of visited states, in the most compact table that the keys' width allows.

use super::layout::Layout;
use super::pages::{Pages, prefetch};
use super::quotient::Quotient;
use super::recent::Recent;
use super::{LOOKAHEAD, each_bit, hash_words, same_words};
use crate::budget::{Budget, Stop};
use crate::bytecode::set_bits;

const OCCUPIED: u64 = 1 << 63;

enum Table {
    /// One bit for each possible key.
    Bitmap(Pages<u64>),
    Narrow(Quotient<u32>),
    Broad(Quotient<u64>),
    /// Whole keys of several words, with linear probing.
    Wide(Pages<u64>),
}

pub struct Visited {
    table: Table,
    layout: Layout,
    len: usize,
    capacity: usize,
    bytes: usize,
    recent: Option<Recent>,
}

impl Visited {
    pub fn new(layout: &Layout) -> Result<Self, Stop> {
        Self::with_room(layout, 1024, |_| Ok(()))
    }

    fn with_room(layout: &Layout, count: usize, admit: impl Fn(usize) -> Result<(), Stop>) -> Result<Self, Stop> {
        let narrow = Quotient::<u32>::address_bits(layout.bits, count);
        let broad = Quotient::<u64>::address_bits(layout.bits, count);
        let (table, capacity, bytes) = match narrow.or(broad).filter(|_| layout.words == 1) {
            // A bitmap is much quicker, so it is taken while still somewhat larger.
            Some(bits)
                if layout.bits < 40 && 1 << layout.bits <= 8 * (2 * Quotient::<u32>::bytes(bits)).max(1 << 20) =>
            {
                let words = (1usize << layout.bits).div_ceil(64);
                admit(words * 8)?;
                (Table::Bitmap(Pages::zeroed(words)?), usize::MAX, words * 8)
            }
            Some(bits) => {
                let bytes = Quotient::<u32>::bytes(bits);
                admit(bytes)?;
                if narrow.is_some() {
                    let table = Quotient::new(layout.bits, bits)?;
                    let capacity = table.capacity();
                    (Table::Narrow(table), capacity, bytes)
                } else {
                    let table = Quotient::new(layout.bits, bits)?;
                    let capacity = table.capacity();
                    (Table::Broad(table), capacity, bytes)
                }
            }
            None => {
                let slots = (count * 4 / 3 + 1).next_power_of_two();
                admit(slots * layout.words * 8)?;
                (Table::Wide(Pages::zeroed(slots * layout.words)?), slots / 4 * 3, slots * layout.words * 8)
            }
        };
        Ok(Visited { table, layout: layout.clone(), len: 0, capacity, bytes, recent: None })
    }

    /// Appends those of the keys that were not in the set to `fresh`.
    pub fn insert_all(&mut self, keys: &[u64], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        if let Some(mut recent) = self.recent.take() {
            self.insert_each(recent.filter(keys), fresh, budget)?;
            self.recent = Some(recent).filter(|_| !matches!(self.table, Table::Bitmap(_)));
        } else {
            self.insert_each(keys, fresh, budget)?;
            let is_worth_it = self.bytes > 1 << 18 && !matches!(self.table, Table::Bitmap(_));
            self.recent = keys.get(..self.layout.words).filter(|_| is_worth_it).map(Recent::new);
        }
        Ok(())
    }

    /// The same, for keys of which few are in the set already.
    pub fn insert_each(&mut self, keys: &[u64], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        let words = self.layout.words;
        let mut homeless = Vec::new();
        for batch in keys.chunks(4096 * words) {
            self.reserve(self.len + batch.len() / words, budget)?;
            let before = fresh.len();
            fresh.try_reserve(batch.len())?;
            match &mut self.table {
                Table::Bitmap(bits) => mark_all(bits, batch, fresh),
                Table::Narrow(table) => table.insert_all(batch, fresh, &mut homeless),
                Table::Broad(table) => table.insert_all(batch, fresh, &mut homeless),
                Table::Wide(slots) => match words {
                    2 => insert_wide(slots, 2, batch, fresh),
                    3 => insert_wide(slots, 3, batch, fresh),
                    4 => insert_wide(slots, 4, batch, fresh),
                    5 => insert_wide(slots, 5, batch, fresh),
                    _ => insert_wide(slots, words, batch, fresh),
                },
            }
            self.len += (fresh.len() - before) / words;
        }
        if homeless.is_empty() {
            return Ok(());
        }
        self.rebuild(&self.layout.clone(), self.capacity.saturating_add(self.capacity / 2).min(self.len * 4), budget)?;
        self.insert_each(&homeless, fresh, budget)
    }

    pub fn count(&self) -> usize {
        self.len
    }

    /// Makes room for so many keys altogether.
    pub fn reserve(&mut self, count: usize, budget: &Budget) -> Result<(), Stop> {
        if count > self.capacity { self.rebuild(&self.layout.clone(), count, budget) } else { Ok(()) }
    }

    /// Empties the set, and hands out what it held in batches.
    pub fn drain(self, mut take: impl FnMut(&[u64]) -> Result<(), Stop>) -> Result<(), Stop> {
        let words = self.layout.words;
        let mut keys = Vec::new();
        let mut flush = |keys: &mut Vec<u64>, least: usize| {
            if keys.len() >= least {
                take(keys)?;
                keys.clear();
            }
            Ok::<_, Stop>(())
        };
        match self.table {
            Table::Narrow(table) => return table.drain(take),
            Table::Broad(table) => return table.drain(take),
            Table::Bitmap(bits) => bits.drain(|first, piece| {
                set_bits(bytemuck::cast_slice(piece)).try_for_each(|bit| {
                    keys.push(first as u64 * 64 + bit);
                    flush(&mut keys, 4096)
                })
            })?,
            Table::Wide(slots) => {
                // A piece may end in the middle of a key.
                let mut partial = Vec::new();
                slots.drain(|_, piece| {
                    partial.extend_from_slice(piece);
                    for slot in partial.chunks_exact(words).filter(|slot| slot[0] != 0) {
                        keys.push(slot[0] & !OCCUPIED);
                        keys.extend_from_slice(&slot[1..]);
                        flush(&mut keys, 4096)?;
                    }
                    partial.drain(..partial.len() / words * words);
                    Ok::<_, Stop>(())
                })?;
            }
        }
        flush(&mut keys, 0)
    }

    /// An empty set for keys of another layout, with room for as many as this one has.
    pub fn successor(&self, layout: &Layout, budget: &Budget) -> Result<Self, Stop> {
        Self::with_room(layout, self.len.max(1024), |bytes| budget.admit(bytes))
    }

    fn rebuild(&mut self, layout: &Layout, count: usize, budget: &Budget) -> Result<(), Stop> {
        // The old table is given back as the new one fills, and in the same order.
        let larger = Self::with_room(layout, count, |bytes| budget.admit(bytes.saturating_sub(self.bytes)))?;
        let mut fresh = Vec::new();
        std::mem::replace(self, larger).drain(|keys| {
            fresh.clear();
            self.insert_each(keys, &mut fresh, budget)
        })
    }
}

fn mark_all(bits: &mut [u64], keys: &[u64], fresh: &mut Vec<u64>) {
    for (number, batch) in keys.chunks(64).enumerate() {
        let mut unseen = 0;
        for (at, &key) in batch.iter().enumerate() {
            prefetch(bits, keys.get(number * 64 + at + LOOKAHEAD).map_or(0, |later| *later as usize / 64));
            let word = &mut bits[key as usize / 64];
            unseen |= (!*word >> (key % 64) & 1) << at;
            *word |= 1 << (key % 64);
        }
        each_bit(unseen, |at| fresh.push(batch[at]));
    }
}

#[inline(always)]
fn insert_wide(slots: &mut [u64], words: usize, keys: &[u64], fresh: &mut Vec<u64>) {
    let count = slots.len() / words;
    let home = |key: &[u64]| (hash_words(key) >> (64 - count.trailing_zeros())) as usize;
    for key in keys.chunks_exact(words).take(LOOKAHEAD) {
        prefetch(slots, home(key) * words);
    }
    let mut later = keys.chunks_exact(words).skip(LOOKAHEAD);
    for key in keys.chunks_exact(words) {
        if let Some(later) = later.next() {
            prefetch(slots, home(later) * words);
            prefetch(slots, home(later) * words + 8);
        }
        let mut index = home(key);
        loop {
            let slot = &mut slots[index * words..][..words];
            if slot[0] == 0 {
                slot.copy_from_slice(key);
                slot[0] |= OCCUPIED;
                fresh.extend_from_slice(key);
                break;
            } else if slot[0] == key[0] | OCCUPIED && same_words(&slot[1..], &key[1..]) {
                break;
            }
            index = (index + 1) & (count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn every_table_agrees_with_a_plain_set() {
        let mut random = fastrand::Rng::with_seed(1);
        let budget = Budget::unlimited();
        for widths in [&[0][..], &[9], &[13, 12], &[20, 20], &[32, 31], &[32, 32], &[32, 32, 1], &[30; 5], &[31; 9]] {
            let layout = Layout::new(widths);
            let mut visited = Visited::new(&layout).unwrap();
            let mut plain = HashSet::new();
            for _ in 0..40 {
                // Few different numbers at both ends of each field, so that keys repeat and use their last bit.
                let spread = (200_000f64).powf(1.0 / widths.len() as f64) as u32 / 2;
                let mut number = |field: &super::super::KeyField| {
                    (random.u32(..=spread) ^ if random.bool() { u32::MAX } else { 0 }) & field.mask
                };
                let keys: Vec<Vec<u64>> =
                    (0..5000).map(|_| layout.key(&layout.fields.iter().map(&mut number).collect::<Vec<_>>())).collect();
                let mut fresh = Vec::new();
                visited.insert_all(&keys.concat(), &mut fresh, &budget).unwrap();
                let mut expected: Vec<Vec<u64>> = keys.into_iter().filter(|key| plain.insert(key.clone())).collect();
                let mut fresh: Vec<&[u64]> = fresh.chunks(layout.words).collect();
                fresh.sort();
                expected.sort();
                assert_eq!(fresh, expected, "{widths:?}");
            }
            let mut held = Vec::new();
            let keep = |keys: &[u64]| {
                held.extend(keys.chunks(layout.words).map(<[u64]>::to_vec));
                Ok(())
            };
            visited.drain(keep).unwrap();
            assert_eq!(held.len(), plain.len(), "{widths:?}");
            assert_eq!(held.into_iter().collect::<HashSet<_>>(), plain, "{widths:?}");
        }
    }
}
