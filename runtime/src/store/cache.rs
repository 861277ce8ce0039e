//! A map of bounded size, for results that can be worked out again. When it is full it starts afresh.

use super::{hash_words, same_words};

const MOST_WORDS: usize = 1 << 23;
const FIRST_ADDRESS_BITS: u32 = 6;

/// Maps keys of a fixed number of words to a number, with linear probing.
pub struct Cache {
    /// Each entry is a key, then the result plus 1, which is 0 in an empty entry.
    entries: Vec<u64>,
    key_words: usize,
    address_bits: u32,
    len: usize,
}

impl Cache {
    pub fn new(key_words: usize) -> Self {
        let entries = vec![0; (key_words + 1) << FIRST_ADDRESS_BITS];
        Cache { entries, key_words, address_bits: FIRST_ADDRESS_BITS, len: 0 }
    }

    /// Where the key's entry starts, or the empty one that it would get. It goes by `key.len()`, which is a constant
    /// where this is inlined.
    #[inline(always)]
    fn start(&self, key: &[u64]) -> usize {
        let mut address = (hash_words(key) >> (64 - self.address_bits)) as usize;
        loop {
            let start = address * (key.len() + 1);
            let entry = &self.entries[start..][..key.len() + 1];
            if same_words(&entry[..key.len()], key) || entry[key.len()] == 0 {
                return start;
            }
            address = (address + 1) & ((1 << self.address_bits) - 1);
        }
    }

    #[inline(always)]
    pub fn get(&self, key: &[u64]) -> Option<u32> {
        (self.entries[self.start(key) + key.len()] as u32).checked_sub(1)
    }

    pub fn put(&mut self, key: &[u64], result: u32) {
        // A probe that goes on is a branch that the processor gets wrong, so the table is kept a third full at most.
        if self.len * 3 >= 1 << self.address_bits {
            self.make_room();
        }
        let start = self.start(key);
        let entry = &mut self.entries[start..][..key.len() + 1];
        self.len += usize::from(entry[key.len()] == 0);
        entry[..key.len()].copy_from_slice(key);
        entry[key.len()] = u64::from(result) + 1;
    }

    #[cold]
    fn make_room(&mut self) {
        if self.entries.len() * 2 > MOST_WORDS {
            self.entries.fill(0);
            self.len = 0;
            return;
        }
        let larger = vec![0; self.entries.len() * 2];
        let old = std::mem::replace(&mut self.entries, larger);
        self.address_bits += 1;
        for entry in old.chunks_exact(self.key_words + 1).filter(|entry| entry[self.key_words] != 0) {
            let start = self.start(&entry[..self.key_words]);
            self.entries[start..][..entry.len()].copy_from_slice(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_last_result_or_none_and_forgets_only_when_it_is_full() {
        const KEY_WORDS: usize = 1023;
        let room = MOST_WORDS / (KEY_WORDS + 1) / 3;
        let key = |number: usize| [number as u64; KEY_WORDS];
        let mut cache = Cache::new(KEY_WORDS);
        for number in 0..room {
            assert_eq!(cache.get(&key(number)), None);
            cache.put(&key(number), 7);
            cache.put(&key(number), number as u32);
        }
        assert!((0..room).all(|number| cache.get(&key(number)) == Some(number as u32)));

        for number in room..room + 5 {
            cache.put(&key(number), 1);
        }
        assert_eq!([cache.get(&key(1)), cache.get(&key(room + 4))], [None, Some(1)]);
    }
}
