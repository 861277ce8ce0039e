//! A set of 64-bit fingerprints in bounded memory. It may take a new state for a seen one, never the reverse.
//!
//! It starts as a small table and grows, so that a small model does not pay for a large budget. Both forms place a
//! fingerprint by its top bits, so the old one is given back to the system as fast as the new one is touched.

use super::pages::{Pages, prefetch};
use crate::budget::Stop;

/// What becomes of the table when it can grow no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossyStore {
    /// It is full, and the search stops. This is hash compaction.
    Hash,
    /// It turns into a Bloom filter, which is never full but takes ever more new states for seen ones.
    Bitstate,
}

/// The filter is a blocked one: a state's bits lie in one block, which is a cache line.
const BLOCK_WORDS: usize = 8;
const BLOCK_BITS: usize = BLOCK_WORDS * 64;
/// How many bits of a fingerprint it takes to pick one bit of a block.
const POSITION_BITS: i32 = BLOCK_BITS.ilog2() as i32;
const BITS_PER_STATE: i32 = 3;
const FIRST_WORDS: usize = 512;
/// A slot of the table that holds no fingerprint.
const FREE: u64 = 0;

pub struct LossySet {
    kind: LossyStore,
    /// The slots of a table with linear probing, or the bits of the filter.
    words: Pages<u64>,
    most_words: usize,
    is_filter: bool,
    /// Counted only while it is a table.
    entries: usize,
    omissions: f64,
}

/// A fingerprint as the table keeps it, which is never [`FREE`].
fn table_entry(fingerprint: u64) -> u64 {
    fingerprint.max(1)
}

/// Maps a fingerprint to `0..len` by its top bits.
fn scale(fingerprint: u64, len: usize) -> usize {
    ((u128::from(fingerprint) * len as u128) >> 64) as usize
}

/// For each of a fingerprint's bits in the filter: the word within the block, and the mask in that word.
fn filter_bits(fingerprint: u64) -> impl Iterator<Item = (usize, u64)> {
    (0..BITS_PER_STATE).map(move |nth| {
        let position = fingerprint >> (POSITION_BITS * nth);
        ((position / 64) as usize % BLOCK_WORDS, 1 << (position % 64))
    })
}

impl LossySet {
    pub fn new(kind: LossyStore, bytes: usize) -> Result<Self, Stop> {
        let most_words = (bytes / 8).max(FIRST_WORDS) / BLOCK_WORDS * BLOCK_WORDS;
        let words = Pages::zeroed(FIRST_WORDS)?;
        Ok(LossySet { kind, words, most_words, is_filter: false, entries: 0, omissions: 0.0 })
    }

    /// How many states are expected to have been taken for others so far.
    pub fn omissions(&self) -> f64 {
        self.omissions
    }

    pub fn is_filter(&self) -> bool {
        self.is_filter
    }

    /// Where the table's probing starts, or the filter's block.
    #[inline]
    fn home(&self, fingerprint: u64) -> usize {
        let at = scale(fingerprint, self.words.len());
        if self.is_filter { at - at % BLOCK_WORDS } else { at }
    }

    /// The table's slot that holds the fingerprint, or else the free one where it belongs.
    #[inline]
    fn slot(&self, fingerprint: u64) -> usize {
        let words = &self.words[..];
        let mut at = self.home(fingerprint);
        while words[at] != FREE && words[at] != table_entry(fingerprint) {
            at = if at + 1 == words.len() { 0 } else { at + 1 };
        }
        at
    }

    /// The filter's block for the fingerprint.
    #[inline]
    fn block(&self, fingerprint: u64) -> &[u64] {
        &self.words[self.home(fingerprint)..][..BLOCK_WORDS]
    }

    #[inline]
    pub fn prefetch(&self, fingerprint: u64) {
        prefetch(&self.words, self.home(fingerprint));
    }

    #[inline]
    pub fn contains(&self, fingerprint: u64) -> bool {
        if !self.is_filter {
            return self.words[self.slot(fingerprint)] != FREE;
        }
        // All bits are tested, since a branch on each could not be predicted.
        let block = self.block(fingerprint);
        filter_bits(fingerprint).fold(true, |all, (word, mask)| all & (block[word] & mask != 0))
    }

    /// Adds a fingerprint that is not contained.
    #[inline]
    pub fn insert(&mut self, fingerprint: u64) -> Result<(), Stop> {
        if !self.is_filter && self.entries >= self.words.len() / 8 * 5 {
            self.make_room()?;
        }

        // Where a new state is mistaken with chance p, p / (1 - p) are mistaken for each that is not.
        let chance = self.chance_of_mistake(fingerprint);
        self.omissions += chance / (1.0 - chance).max(1.0 / BLOCK_BITS as f64);

        if !self.is_filter {
            self.entries += 1;
        }
        self.place(fingerprint);
        Ok(())
    }

    /// The chance that a new state with the same home as this fingerprint is taken for a seen one.
    #[inline]
    fn chance_of_mistake(&self, fingerprint: u64) -> f64 {
        if self.is_filter {
            let ones: u32 = self.block(fingerprint).iter().map(|word| word.count_ones()).sum();
            (f64::from(ones) / BLOCK_BITS as f64).powi(BITS_PER_STATE)
        } else {
            self.entries as f64 / u64::MAX as f64
        }
    }

    #[inline]
    fn place(&mut self, fingerprint: u64) {
        if self.is_filter {
            let home = self.home(fingerprint);
            for (word, mask) in filter_bits(fingerprint) {
                self.words[home + word] |= mask;
            }
        } else {
            let slot = self.slot(fingerprint);
            self.words[slot] = table_entry(fingerprint);
        }
    }

    /// Doubles the table. The largest is left to fill up to 7/8, and then is full or turns into the filter.
    fn make_room(&mut self) -> Result<(), Stop> {
        let is_largest = self.words.len() == self.most_words;
        if is_largest {
            if self.entries < self.most_words / 8 * 7 {
                return Ok(());
            }
            if self.kind == LossyStore::Hash {
                return Err(Stop::Memory);
            }
        }

        let larger = Pages::zeroed(self.most_words.min(self.words.len() * 2))?;
        let old = std::mem::replace(&mut self.words, larger);
        self.is_filter = is_largest;
        old.drain(|_, entries| {
            for &entry in entries.iter().filter(|&&entry| entry != FREE) {
                self.place(entry);
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Offers random fingerprints, and gives those that were taken for new.
    fn fill(set: &mut LossySet, count: usize) -> Result<Vec<u64>, Stop> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = Vec::new();
        for fingerprint in std::iter::repeat_with(|| random.u64(..)).take(count) {
            if !set.contains(fingerprint) {
                set.insert(fingerprint)?;
                taken.push(fingerprint);
            }
        }
        Ok(taken)
    }

    #[test]
    fn a_table_loses_nothing_until_it_is_full() {
        let mut set = LossySet::new(LossyStore::Hash, 100_000).unwrap();
        let taken = fill(&mut set, 10_000).unwrap();
        assert_eq!(taken.len(), 10_000);
        assert!(taken.iter().all(|&fingerprint| set.contains(fingerprint)));
        let pairs = 10_000.0 * 9_999.0 / 2.0;
        assert!((set.omissions() * 2f64.powi(64) / pairs - 1.0).abs() < 1e-6);
        assert_eq!(fill(&mut set, 12_000), Err(Stop::Memory));
    }

    #[test]
    fn a_filter_keeps_what_it_took_and_knows_how_much_it_lost() {
        for offered in [50_000, 150_000, 400_000] {
            let mut set = LossySet::new(LossyStore::Bitstate, 100_000).unwrap();
            let taken = fill(&mut set, offered).unwrap();
            assert!(taken.iter().all(|&fingerprint| set.contains(fingerprint)));
            let lost = (offered - taken.len()) as f64;
            assert!(lost > 0.0 && (set.omissions() - lost).abs() < 4.0 * lost.sqrt(), "{lost}, {}", set.omissions());
        }
    }
}
