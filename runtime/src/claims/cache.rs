//! A bounded memory of results. A new entry simply takes the place of an old one.

use crate::store::{hash_words, same_words};

const MOST_WORDS: usize = 1 << 23;

/// Maps keys of a fixed number of words to a number.
pub struct Cache {
    /// Each entry is a key, then the result plus 1.
    entries: Vec<u64>,
    words: usize,
    bits: u32,
    misses: usize,
}

impl Cache {
    pub fn new(words: usize) -> Self {
        Cache { entries: vec![0; (words + 1) << 6], words, bits: 6, misses: 0 }
    }

    #[inline(always)]
    fn start(&self, key: &[u64]) -> usize {
        (hash_words(key) >> (64 - self.bits)) as usize * (key.len() + 1)
    }

    #[inline(always)]
    pub fn get(&self, key: &[u64]) -> Option<u32> {
        let entry = &self.entries[self.start(key)..][..key.len() + 1];
        (entry[key.len()] as u32).checked_sub(1).filter(|_| same_words(&entry[..key.len()], key))
    }

    pub fn put(&mut self, key: &[u64], result: u32) {
        self.misses += 1;
        if self.misses * 4 > 1 << self.bits && self.entries.len() * 4 <= MOST_WORDS {
            let larger = vec![0; self.entries.len() * 4];
            self.bits += 2;
            self.misses = 0;
            let old = std::mem::replace(&mut self.entries, larger);
            for entry in old.chunks_exact(self.words + 1).filter(|entry| entry[key.len()] != 0) {
                let start = self.start(&entry[..key.len()]);
                self.entries[start..][..entry.len()].copy_from_slice(entry);
            }
        }
        let start = self.start(key);
        self.entries[start..][..key.len()].copy_from_slice(key);
        self.entries[start + key.len()] = u64::from(result) + 1;
    }
}
