//! A set of 64-bit fingerprints in bounded memory. It may take a new state for a seen one, never the reverse.
//!
//! It starts as a small table and grows, so that a small model does not pay for a large budget. Both forms place a
//! fingerprint by its top bits, so the old one is given back to the system as fast as the new one is touched.

use super::pages::{Pages, prefetch};
use crate::budget::Stop;

/// What becomes of the table when it can grow no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lossy {
    /// It is full.
    Hash,
    /// It turns into a Bloom filter, which is never full but forgets ever more.
    Bitstate,
}

/// A state's bits lie in one cache line.
const BLOCK_WORDS: usize = 8;
const BITS_PER_STATE: i32 = 3;
const FIRST_WORDS: usize = 512;

pub struct LossySet {
    kind: Lossy,
    words: Pages<u64>,
    most_words: usize,
    is_filter: bool,
    /// Counted only while it is a table.
    entries: usize,
    omissions: f64,
}

/// Zero marks a free slot.
fn entry(print: u64) -> u64 {
    print.max(1)
}

fn scale(print: u64, len: usize) -> usize {
    ((u128::from(print) * len as u128) >> 64) as usize
}

/// The word within the block, and the bit, for each of a fingerprint's bits.
fn bits(print: u64) -> impl Iterator<Item = (usize, u64)> {
    (0..BITS_PER_STATE).map(move |n| print >> (9 * n)).map(|at| ((at >> 6) as usize % BLOCK_WORDS, 1 << (at % 64)))
}

impl LossySet {
    pub fn new(kind: Lossy, bytes: usize) -> Result<Self, Stop> {
        let most_words = (bytes / 8).max(FIRST_WORDS) / BLOCK_WORDS * BLOCK_WORDS;
        Ok(LossySet {
            kind,
            words: Pages::zeroed(FIRST_WORDS)?,
            most_words,
            is_filter: false,
            entries: 0,
            omissions: 0.0,
        })
    }

    /// How many states are expected to have been taken for others so far.
    pub fn omissions(&self) -> f64 {
        self.omissions
    }

    pub fn is_filter(&self) -> bool {
        self.is_filter
    }

    #[inline]
    fn home(&self, print: u64) -> usize {
        let at = scale(print, self.words.len());
        if self.is_filter { at - at % BLOCK_WORDS } else { at }
    }

    /// The slot that holds the fingerprint, or else the free one where it belongs.
    #[inline]
    fn slot(&self, print: u64) -> usize {
        let words = &self.words[..];
        let mut at = self.home(print);
        while words[at] != 0 && words[at] != entry(print) {
            at = if at + 1 == words.len() { 0 } else { at + 1 };
        }
        at
    }

    #[inline]
    pub fn prefetch(&self, print: u64) {
        prefetch(&self.words, self.home(print));
    }

    #[inline]
    pub fn contains(&self, print: u64) -> bool {
        if !self.is_filter {
            return self.words[self.slot(print)] != 0;
        }
        let block = &self.words[self.home(print)..][..BLOCK_WORDS];
        bits(print).fold(true, |all, (word, bit)| all & (block[word] & bit != 0))
    }

    /// Adds a fingerprint that is not contained.
    #[inline]
    pub fn insert(&mut self, print: u64) -> Result<(), Stop> {
        if !self.is_filter && self.entries >= self.words.len() / 8 * 5 {
            self.make_room()?;
        }
        // Where a new state is mistaken with chance p, p / (1 - p) are mistaken for each that is not.
        let chance = if self.is_filter {
            let ones: u32 = self.words[self.home(print)..][..BLOCK_WORDS].iter().map(|word| word.count_ones()).sum();
            (f64::from(ones) / (BLOCK_WORDS * 64) as f64).powi(BITS_PER_STATE)
        } else {
            self.entries += 1;
            (self.entries - 1) as f64 / u64::MAX as f64
        };
        self.omissions += chance / (1.0 - chance).max(1.0 / (BLOCK_WORDS * 64) as f64);
        self.place(print);
        Ok(())
    }

    #[inline]
    fn place(&mut self, print: u64) {
        if self.is_filter {
            let home = self.home(print);
            for (word, bit) in bits(print) {
                self.words[home + word] |= bit;
            }
        } else {
            let slot = self.slot(print);
            self.words[slot] = entry(print);
        }
    }

    fn make_room(&mut self) -> Result<(), Stop> {
        let is_largest = self.words.len() == self.most_words;
        if is_largest && self.entries < self.most_words / 8 * 7 {
            return Ok(());
        } else if is_largest && self.kind == Lossy::Hash {
            return Err(Stop::Memory);
        }
        let larger = Pages::zeroed(self.most_words.min(self.words.len() * 2))?;
        let old = std::mem::replace(&mut self.words, larger);
        self.is_filter = is_largest;
        old.drain(|_, prints| {
            for &print in prints.iter().filter(|&&print| print != 0) {
                self.place(print);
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
        for print in std::iter::repeat_with(|| random.u64(..)).take(count) {
            if !set.contains(print) {
                set.insert(print)?;
                taken.push(print);
            }
        }
        Ok(taken)
    }

    #[test]
    fn a_table_loses_nothing_until_it_is_full() {
        let mut set = LossySet::new(Lossy::Hash, 100_000).unwrap();
        let taken = fill(&mut set, 10_000).unwrap();
        assert_eq!(taken.len(), 10_000);
        assert!(taken.iter().all(|&print| set.contains(print)));
        let pairs = 10_000.0 * 9_999.0 / 2.0;
        assert!((set.omissions() * 2f64.powi(64) / pairs - 1.0).abs() < 1e-6);
        assert_eq!(fill(&mut set, 12_000), Err(Stop::Memory));
    }

    #[test]
    fn a_filter_keeps_what_it_took_and_knows_how_much_it_lost() {
        for offered in [50_000, 150_000, 400_000] {
            let mut set = LossySet::new(Lossy::Bitstate, 100_000).unwrap();
            let taken = fill(&mut set, offered).unwrap();
            assert!(taken.iter().all(|&print| set.contains(print)));
            let lost = (offered - taken.len()) as f64;
            assert!(lost > 0.0 && (set.omissions() - lost).abs() < 4.0 * lost.sqrt(), "{lost}, {}", set.omissions());
        }
    }
}
