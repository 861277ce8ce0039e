//! A direct-mapped cache of bounded size. A new entry simply takes the place of an old one.

use crate::store::{hash_words, same_words};

const MOST_WORDS: usize = 1 << 23;
const FIRST_ADDRESS_BITS: u32 = 6;

/// Maps keys of a fixed number of words to a number.
pub struct Cache {
    /// Each entry is a key, then the result plus 1, which is 0 in an empty entry.
    entries: Vec<u64>,
    key_words: usize,
    address_bits: u32,
    /// Since it last grew.
    misses: usize,
}

impl Cache {
    pub fn new(key_words: usize) -> Self {
        let entries = vec![0; (key_words + 1) << FIRST_ADDRESS_BITS];
        Cache { entries, key_words, address_bits: FIRST_ADDRESS_BITS, misses: 0 }
    }

    /// Where the key's entry starts. It goes by `key.len()`, which is a constant where this is inlined.
    #[inline(always)]
    fn start(&self, key: &[u64]) -> usize {
        let address = (hash_words(key) >> (64 - self.address_bits)) as usize;
        address * (key.len() + 1)
    }

    #[inline(always)]
    pub fn get(&self, key: &[u64]) -> Option<u32> {
        let entry = &self.entries[self.start(key)..][..key.len() + 1];
        let result = (entry[key.len()] as u32).checked_sub(1)?;
        same_words(&entry[..key.len()], key).then_some(result)
    }

    pub fn put(&mut self, key: &[u64], result: u32) {
        self.misses += 1;
        let misses_often = self.misses * 4 > 1 << self.address_bits;
        if misses_often && self.entries.len() * 4 <= MOST_WORDS {
            self.quadruple();
        }
        let start = self.start(key);
        self.entries[start..][..key.len()].copy_from_slice(key);
        self.entries[start + key.len()] = u64::from(result) + 1;
    }

    fn quadruple(&mut self) {
        let larger = vec![0; self.entries.len() * 4];
        let old = std::mem::replace(&mut self.entries, larger);
        self.address_bits += 2;
        self.misses = 0;
        for entry in old.chunks_exact(self.key_words + 1) {
            if entry[self.key_words] != 0 {
                let start = self.start(&entry[..self.key_words]);
                self.entries[start..][..entry.len()].copy_from_slice(entry);
            }
        }
    }
}
