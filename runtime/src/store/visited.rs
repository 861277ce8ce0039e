//! The exact set of visited states, in the most compact table that the keys' width allows.

use super::layout::Layout;
use super::pages::{Pages, bytes_to_grow, prefetch};
use super::quotient::Quotient;
use super::recent::RecentKeys;
use super::tree::KeyTree;
use super::{LOOKAHEAD, each_bit, hash_words, same_words};
use crate::budget::{Budget, Stop};
use crate::bytecode::set_bits;

/// Set in the first word of a whole key in its slot. Layouts of several words leave this bit free.
const OCCUPIED: u64 = 1 << 63;
/// The room that a new set has at least, in keys.
const FIRST_CAPACITY: usize = 1024;
/// A smaller table fits the processor's cache by itself, and gains nothing from [`RecentKeys`].
const CACHED_BYTES: usize = 1 << 18;

/// Whole keys of at least so many words are tried in a tree, once there are so many keys.
const LEAST_TREE_WORDS: usize = 4;
const LEAST_TREE_KEYS: usize = 1 << 16;

enum KeyTable {
    /// One bit for each possible key.
    Bitmap(Pages<u64>),
    Quotient32(Quotient<u32>),
    Quotient64(Quotient<u64>),
    /// Whole keys of several words, with linear probing.
    WholeKeys(Pages<u64>),
    Tree(Box<KeyTree>),
}

pub struct Visited {
    table: KeyTable,
    layout: Layout,
    len: usize,
    /// How many keys the table can take before it must grow. A tree is looked at again then, to see whether it still pays.
    capacity: usize,
    /// Those of any table but a tree, which counts its own.
    bytes: usize,
    recent: Option<RecentKeys>,
    /// Unset for good once a tree has not paid.
    may_fold: bool,
}

/// A bitmap is much quicker than a quotient table, so it is taken while still somewhat larger.
fn prefers_bitmap(key_bits: u32, quotient_bytes: usize) -> bool {
    let most_bytes = (2 * quotient_bytes).max(1 << 20);
    key_bits < 40 && 1 << key_bits <= 8 * most_bytes
}

impl Visited {
    pub fn new(layout: &Layout) -> Result<Self, Stop> {
        Self::with_room(layout, FIRST_CAPACITY, |_| Ok(()))
    }

    /// An empty set with room for `count` keys. It asks `admit` before it takes its bytes.
    fn with_room(layout: &Layout, count: usize, admit: impl Fn(usize) -> Result<(), Stop>) -> Result<Self, Stop> {
        let empty = |table, capacity, bytes| Visited {
            table,
            layout: layout.clone(),
            len: 0,
            capacity,
            bytes,
            recent: None,
            may_fold: true,
        };
        let with_32_bits = Quotient::<u32>::address_bits(layout.bits, count);
        let with_64_bits = Quotient::<u64>::address_bits(layout.bits, count);
        let address_bits = if layout.words == 1 { with_32_bits.or(with_64_bits) } else { None };

        let Some(address_bits) = address_bits else {
            let slots = (count * 4 / 3 + 1).next_power_of_two();
            let bytes = slots * layout.words * size_of::<u64>();
            admit(bytes)?;
            let table = Pages::zeroed(slots * layout.words)?;
            return Ok(empty(KeyTable::WholeKeys(table), slots / 4 * 3, bytes));
        };

        // A bucket is a cache line, whatever its slots are.
        let quotient_bytes = Quotient::<u32>::bytes(address_bits);
        if prefers_bitmap(layout.bits, quotient_bytes) {
            let words = (1usize << layout.bits).div_ceil(64);
            let bytes = words * size_of::<u64>();
            admit(bytes)?;
            let bitmap = Pages::zeroed(words)?;
            return Ok(empty(KeyTable::Bitmap(bitmap), usize::MAX, bytes));
        }

        admit(quotient_bytes)?;
        if with_32_bits.is_some() {
            let table = Quotient::new(layout.bits, address_bits)?;
            let capacity = table.capacity();
            Ok(empty(KeyTable::Quotient32(table), capacity, quotient_bytes))
        } else {
            let table = Quotient::new(layout.bits, address_bits)?;
            let capacity = table.capacity();
            Ok(empty(KeyTable::Quotient64(table), capacity, quotient_bytes))
        }
    }

    /// An empty set that takes the place of this one, with room for `count` keys.
    fn successor(
        &self,
        layout: &Layout,
        count: usize,
        admit: impl Fn(usize) -> Result<(), Stop>,
    ) -> Result<Self, Stop> {
        let may_fold = self.may_fold;
        if may_fold && layout.words >= LEAST_TREE_WORDS && count >= LEAST_TREE_KEYS {
            let table = KeyTable::Tree(Box::new(KeyTree::new(layout.words)?));
            let layout = layout.clone();
            return Ok(Visited { table, layout, len: 0, capacity: 2 * count, bytes: 0, recent: None, may_fold });
        }
        Ok(Visited { may_fold, ..Self::with_room(layout, count, admit)? })
    }

    /// An empty set for keys of another layout, with room for as many as this one has.
    pub fn empty_like(&self, layout: &Layout, budget: &Budget) -> Result<Self, Stop> {
        self.successor(layout, self.len.max(FIRST_CAPACITY), |bytes| budget.admit(bytes))
    }

    pub fn bytes(&self) -> usize {
        if let KeyTable::Tree(tree) = &self.table { tree.bytes() } else { self.bytes }
    }

    /// Whether it has one table, over which a hash spreads the keys.
    pub fn is_hashed(&self) -> bool {
        !matches!(self.table, KeyTable::Bitmap(_) | KeyTable::Tree(_))
    }

    /// The top bits of a key's place in such a table.
    #[inline]
    pub fn section_of(&self, key: &[u64], bits: u32) -> usize {
        match &self.table {
            KeyTable::Quotient32(table) => table.section_of(key[0], bits),
            KeyTable::Quotient64(table) => table.section_of(key[0], bits),
            _ => (hash_words(key) >> (64 - bits)) as usize,
        }
    }

    pub fn count(&self) -> usize {
        self.len
    }

    fn is_bitmap(&self) -> bool {
        matches!(self.table, KeyTable::Bitmap(_))
    }

    /// Adds the keys, and appends those that were not in the set to `fresh`.
    pub fn insert_all(&mut self, keys: &[u64], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        if let Some(mut recent) = self.recent.take() {
            let maybe_new = recent.filter(keys);
            self.insert_unfiltered(maybe_new, fresh, budget)?;
            if !self.is_bitmap() {
                self.recent = Some(recent);
            }
        } else {
            self.insert_unfiltered(keys, fresh, budget)?;
            if self.bytes() > CACHED_BYTES && !self.is_bitmap() {
                let first_key = keys.get(..self.layout.words);
                self.recent = first_key.map(RecentKeys::new);
            }
        }
        Ok(())
    }

    /// The same without a look at the recent keys, for keys of which few are in the set already.
    pub fn insert_unfiltered(&mut self, keys: &[u64], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        const BATCH_KEYS: usize = 4096;
        let words = self.layout.words;
        let mut unplaced = Vec::new();
        for batch in keys.chunks(BATCH_KEYS * words) {
            self.reserve(self.len + batch.len() / words, budget)?;
            let before = fresh.len();
            fresh.try_reserve(batch.len())?;
            match &mut self.table {
                KeyTable::Bitmap(bitmap) => insert_into_bitmap(bitmap, batch, fresh),
                KeyTable::Quotient32(table) => table.insert_all(batch, fresh, &mut unplaced),
                KeyTable::Quotient64(table) => table.insert_all(batch, fresh, &mut unplaced),
                KeyTable::Tree(tree) => tree.insert_all(batch, fresh, budget)?,
                // The usual lengths each get a copy of the loop in which the length is a constant.
                KeyTable::WholeKeys(slots) => match words {
                    2 => insert_whole_keys(slots, 2, batch, fresh),
                    3 => insert_whole_keys(slots, 3, batch, fresh),
                    4 => insert_whole_keys(slots, 4, batch, fresh),
                    5 => insert_whole_keys(slots, 5, batch, fresh),
                    _ => insert_whole_keys(slots, words, batch, fresh),
                },
            }
            self.len += (fresh.len() - before) / words;
        }
        if unplaced.is_empty() {
            return Ok(());
        }

        // Some keys found all their buckets full, and are tried again in a new table.
        let room = self.capacity.saturating_add(self.capacity / 2).min(self.len * 4);
        self.rebuild(room, budget)?;
        self.insert_unfiltered(&unplaced, fresh, budget)
    }

    /// Makes room for so many keys altogether.
    pub fn reserve(&mut self, count: usize, budget: &Budget) -> Result<(), Stop> {
        if count <= self.capacity {
            return Ok(());
        }
        if let KeyTable::Tree(tree) = &self.table {
            // A tree is slower, so it must save about half of what a table takes in the mean.
            self.may_fold = tree.bytes() < self.len * self.layout.words * size_of::<u64>();
            if self.may_fold {
                self.capacity = 2 * count;
                return Ok(());
            }
        }
        self.rebuild(count, budget)
    }

    /// Moves the keys to a table with room for `count`.
    fn rebuild(&mut self, count: usize, budget: &Budget) -> Result<(), Stop> {
        // The new table fills in the order in which the old one is drained.
        let larger = self.successor(&self.layout, count, |bytes| budget.admit(bytes_to_grow(self.bytes, bytes)))?;
        let old = std::mem::replace(self, larger);
        let mut fresh = Vec::new();
        old.drain(|keys| {
            fresh.clear();
            self.insert_unfiltered(keys, &mut fresh, budget)
        })
    }

    /// Empties the set, and hands out what it held in batches.
    pub fn drain(self, mut take: impl FnMut(&[u64]) -> Result<(), Stop>) -> Result<(), Stop> {
        match self.table {
            KeyTable::Bitmap(bitmap) => drain_bitmap(bitmap, take),
            KeyTable::Quotient32(table) => table.drain(take),
            KeyTable::Quotient64(table) => table.drain(take),
            KeyTable::WholeKeys(slots) => drain_whole_keys(slots, self.layout.words, take),
            KeyTable::Tree(tree) => tree.drain(&mut take),
        }
    }
}

fn insert_into_bitmap(bitmap: &mut [u64], keys: &[u64], fresh: &mut Vec<u64>) {
    for (number, batch) in keys.chunks(64).enumerate() {
        // One bit for each key of the batch.
        let mut unseen = 0;
        for (at, &key) in batch.iter().enumerate() {
            let ahead = keys.get(number * 64 + at + LOOKAHEAD);
            prefetch(bitmap, ahead.map_or(0, |&ahead| ahead as usize / 64));

            let word = &mut bitmap[key as usize / 64];
            unseen |= ((!*word >> (key % 64)) & 1) << at;
            *word |= 1 << (key % 64);
        }
        each_bit(unseen, |at| fresh.push(batch[at]));
    }
}

#[inline(always)]
fn insert_whole_keys(slots: &mut [u64], words: usize, keys: &[u64], fresh: &mut Vec<u64>) {
    const CACHE_LINE_WORDS: usize = 8;
    let slot_count = slots.len() / words;
    let home = |key: &[u64]| (hash_words(key) >> (64 - slot_count.trailing_zeros())) as usize;
    for key in keys.chunks_exact(words).take(LOOKAHEAD) {
        prefetch(slots, home(key) * words);
    }

    let mut keys_ahead = keys.chunks_exact(words).skip(LOOKAHEAD);
    for key in keys.chunks_exact(words) {
        if let Some(ahead) = keys_ahead.next() {
            // Probing often runs on into the next line.
            prefetch(slots, home(ahead) * words);
            prefetch(slots, home(ahead) * words + CACHE_LINE_WORDS);
        }
        let mut index = home(key);
        loop {
            let slot = &mut slots[index * words..][..words];
            if slot[0] == 0 {
                slot.copy_from_slice(key);
                slot[0] |= OCCUPIED;
                fresh.extend_from_slice(key);
                break;
            }
            if slot[0] == key[0] | OCCUPIED && same_words(&slot[1..], &key[1..]) {
                break;
            }
            index = (index + 1) & (slot_count - 1);
        }
    }
}

/// A batch of drained keys is handed out once it has so many words.
const DRAINED_WORDS: usize = 4096;

fn drain_bitmap(bitmap: Pages<u64>, mut take: impl FnMut(&[u64]) -> Result<(), Stop>) -> Result<(), Stop> {
    let mut keys = Vec::new();
    bitmap.drain(|first_word, piece| {
        for bit in set_bits(bytemuck::cast_slice(piece)) {
            keys.push(first_word as u64 * 64 + bit);
            if keys.len() >= DRAINED_WORDS {
                take(&keys)?;
                keys.clear();
            }
        }
        Ok::<_, Stop>(())
    })?;
    take(&keys)
}

fn drain_whole_keys(
    slots: Pages<u64>,
    words: usize,
    mut take: impl FnMut(&[u64]) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut keys = Vec::new();
    // A piece may end in the middle of a slot, whose start then waits here.
    let mut unread = Vec::new();
    slots.drain(|_, piece| {
        unread.extend_from_slice(piece);
        for slot in unread.chunks_exact(words).filter(|slot| slot[0] != 0) {
            keys.push(slot[0] & !OCCUPIED);
            keys.extend_from_slice(&slot[1..]);
            if keys.len() >= DRAINED_WORDS {
                take(&keys)?;
                keys.clear();
            }
        }
        unread.drain(..unread.len() / words * words);
        Ok::<_, Stop>(())
    })?;
    take(&keys)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::KeyField;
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
                let mut number =
                    |field: &KeyField| (random.u32(..=spread) ^ if random.bool() { u32::MAX } else { 0 }) & field.mask;
                let keys: Vec<Vec<u64>> =
                    (0..5000).map(|_| layout.key(&layout.fields.iter().map(&mut number).collect::<Vec<_>>())).collect();
                let mut fresh = Vec::new();
                visited.insert_all(&keys.concat(), &mut fresh, &budget).unwrap();

                let mut expected = Vec::new();
                for key in keys {
                    let is_new = plain.insert(key.clone());
                    if is_new {
                        expected.push(key);
                    }
                }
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

    /// Keys with one number in each word.
    fn filled(keys: impl Iterator<Item = [u64; 5]>) -> Visited {
        let budget = Budget::unlimited();
        let mut visited = Visited::new(&Layout::new(&[31; 10])).unwrap();
        let keys: Vec<u64> = keys.flatten().collect();
        let mut fresh = Vec::new();
        for _ in 0..2 {
            visited.insert_all(&keys, &mut fresh, &budget).unwrap();
        }
        assert_eq!(fresh.chunks(5).collect::<HashSet<_>>(), keys.chunks(5).collect());
        assert_eq!(fresh.len(), keys.len());
        visited
    }

    #[test]
    fn long_keys_stay_in_a_tree_only_if_their_parts_come_back() {
        let alike = filled((0..300_000).map(|n| [n % 10, n / 10 % 10, n / 100 % 10, n / 1000 % 10, n / 10_000]));
        assert!(matches!(alike.table, KeyTable::Tree(_)) && alike.bytes() < 300_000 * 8);

        let unlike = filled((0..300_000).map(|n| [n; 5]));
        assert!(matches!(unlike.table, KeyTable::WholeKeys(_)));
    }
}
