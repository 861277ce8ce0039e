//! Gives each list of words a small number, in order of arrival.

use super::pages::prefetch;
use super::word_map::WordMap;
use super::{hash_words, same_words};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A list of one word is known by its slot alone, which saves two misses of the cache.
#[derive(Clone, Copy)]
struct Slot {
    /// The only word, or a hash of several.
    digest: u64,
    len: u32,
    id: u32,
}

#[derive(Default)]
pub struct Interner {
    table: HashTable<Slot>,
    /// The lists of one word that came once the table was large. A look-up there misses the cache only once.
    later: WordMap,
    words: Vec<u64>,
    ends: Vec<usize>,
}

fn slice<'w>(words: &'w [u64], ends: &[usize], id: u32) -> &'w [u64] {
    &words[id.checked_sub(1).map_or(0, |before| ends[before as usize])..ends[id as usize]]
}

/// A table of so many still fits the cache.
const EARLY: usize = 4096;

/// An item's key among the later ones, if it can be there.
#[inline(always)]
fn short_key(item: &[u64]) -> Option<u64> {
    if let [only] = item { only.checked_add(1) } else { None }
}

fn digest(item: &[u64]) -> u64 {
    if let [only] = item { *only } else { hash_words(item) }
}

/// hashbrown takes its tag from the top bits and its position from the bottom ones.
fn spread(digest: u64) -> u64 {
    let hash = hash_words(&[digest]);
    hash ^ hash >> 32
}

impl Slot {
    #[inline(always)]
    fn holds<'w>(&self, digest: u64, item: &[u64], stored: impl FnOnce() -> &'w [u64]) -> bool {
        (self.digest, self.len as usize) == (digest, item.len()) && (item.len() == 1 || same_words(stored(), item))
    }
}

impl Interner {
    #[inline]
    pub fn intern(&mut self, item: &[u64]) -> u32 {
        if let Some(key) = short_key(item).filter(|_| self.ends.len() >= EARLY) {
            if let Some(id) = self.find(item) {
                return id;
            } else if self.later.put(key, self.ends.len() as u64) {
                self.words.push(item[0]);
                self.ends.push(self.words.len());
                return self.ends.len() as u32 - 1;
            }
        }
        let digest = digest(item);
        let holds = |slot: &Slot| slot.holds(digest, item, || slice(&self.words, &self.ends, slot.id));
        match self.table.entry(spread(digest), holds, |slot| spread(slot.digest)) {
            Entry::Occupied(entry) => entry.get().id,
            Entry::Vacant(entry) => {
                let id = entry.insert(Slot { digest, len: item.len() as u32, id: self.ends.len() as u32 }).get().id;
                self.words.extend_from_slice(item);
                self.ends.push(self.words.len());
                id
            }
        }
    }

    /// Asks the cache for the slot in which the item is likeliest to be.
    #[inline]
    pub fn prefetch(&self, item: &[u64]) {
        if let Some(key) = short_key(item) {
            return self.later.prefetch(key);
        }
        if let Some(slot) = self.table.find(spread(digest(item)), |_| true) {
            prefetch(std::slice::from_ref(slot), 0);
        }
    }

    #[inline]
    pub fn find(&self, item: &[u64]) -> Option<u32> {
        if let Some(id) = short_key(item).and_then(|key| self.later.get(key)) {
            return Some(id as u32);
        }
        let digest = digest(item);
        self.table.find(spread(digest), |slot| slot.holds(digest, item, || self.get(slot.id))).map(|slot| slot.id)
    }

    pub fn get(&self, id: u32) -> &[u64] {
        slice(&self.words, &self.ends, id)
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn bytes(&self) -> usize {
        self.words.len() * 8 + self.ends.len() * 40
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_agree_with_a_plain_set() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut interner = Interner::default();
        let mut plain = indexmap::IndexSet::new();
        for _ in 0..20 * EARLY {
            let word = |_| random.u64(..4 * EARLY as u64).wrapping_sub(2);
            let item: Vec<u64> = (0..[1, 1, 1, 2][plain.len() % 4]).map(word).collect();
            assert_eq!(interner.find(&item), plain.get_index_of(&item).map(|id| id as u32));
            let id = interner.intern(&item);
            assert_eq!(interner.get(id), item);
            assert_eq!(id as usize, plain.insert_full(item).0);
        }
        assert!(interner.later.len > EARLY);
        assert_eq!([0, 0].map(|_| interner.intern(&[u64::MAX])), [interner.find(&[u64::MAX]).unwrap(); 2]);
    }
}
