//! The keys seen last, in a table that fits the processor's cache.
//!
//! Most duplicates in a breadth-first search come from two steps taken in either order, and so arrive close
//! together. Catching them here saves a miss in the large table for each.

use super::pages::prefetch;
use super::{each_bit, hash_words, same_words};

const TABLE_WORDS: usize = 1 << 15;

pub struct RecentKeys {
    /// A direct-mapped cache: a new key takes the place of the one in its slot.
    keys: Vec<u64>,
    /// The length of a key.
    words: usize,
    /// Those of the last batch that were not found.
    misses: Vec<u64>,
}

impl RecentKeys {
    /// Every slot starts with `known`, a key that is in the set, so no value need stand for "empty".
    pub fn new(known: &[u64]) -> Self {
        let slots = (TABLE_WORDS / known.len()).next_power_of_two().max(2);
        RecentKeys { keys: known.repeat(slots), words: known.len(), misses: Vec::new() }
    }

    /// The keys that may be new. The caller must add them to the set.
    pub fn filter(&mut self, keys: &[u64]) -> &[u64] {
        // The usual lengths each get a copy of the loop in which the length is a constant.
        match self.words {
            1 => self.filter_words(1, keys),
            2 => self.filter_words(2, keys),
            3 => self.filter_words(3, keys),
            4 => self.filter_words(4, keys),
            5 => self.filter_words(5, keys),
            words => self.filter_words(words, keys),
        }
    }

    #[inline(always)]
    fn filter_words(&mut self, words: usize, keys: &[u64]) -> &[u64] {
        let shift = 64 - (self.keys.len() / words).trailing_zeros();
        if self.misses.len() < keys.len() {
            self.misses.resize(keys.len(), 0);
        }
        let recent = &mut self.keys[..];
        let misses = &mut self.misses[..];

        let mut len = 0;
        for batch in keys.chunks(64 * words) {
            // Long keys come from large models, whose tables push this one out of the cache.
            if words > 1 {
                for key in batch.chunks_exact(words) {
                    prefetch(recent, (hash_words(key) >> shift) as usize * words);
                }
            }

            // One bit for each key of the batch.
            let mut missed = 0;
            for (at, key) in batch.chunks_exact(words).enumerate() {
                let hash = if words == 1 { key[0].wrapping_mul(0x9e37_79b9_7f4a_7c15) } else { hash_words(key) };
                let slot = &mut recent[(hash >> shift) as usize * words..][..words];
                missed |= u64::from(!same_words(slot, key)) << at;
                slot.copy_from_slice(key);
            }
            each_bit(missed, |at| {
                misses[len..][..words].copy_from_slice(&batch[at * words..][..words]);
                len += words;
            });
        }
        &self.misses[..len]
    }
}
