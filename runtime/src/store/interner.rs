//! Gives each *item*, which is a list of words, a small number, in order of arrival.

use super::pages::prefetch;
use super::word_map::WordMap;
use super::{hash_words, same_words};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A table with so many items still fits the processor's cache.
const EARLY_ITEMS: usize = 4096;

/// An item of one word is known by its entry alone, which saves two misses of the cache.
#[derive(Clone, Copy)]
struct ItemEntry {
    /// The only word, or a hash of several.
    digest: u64,
    len: u32,
    id: u32,
}

#[derive(Default)]
pub struct Interner {
    table: HashTable<ItemEntry>,
    /// The items of one word that came once the table was large. A look-up there misses the cache only once.
    late_words: WordMap,
    /// All items, one after the other.
    words: Vec<u64>,
    /// By number: where the item ends in `words`.
    ends: Vec<usize>,
}

fn stored_item<'w>(words: &'w [u64], ends: &[usize], id: u32) -> &'w [u64] {
    let start = if id == 0 { 0 } else { ends[id as usize - 1] };
    &words[start..ends[id as usize]]
}

/// An item's key in [`Interner::late_words`], if it can be there. Such a key is never 0.
#[inline(always)]
fn late_key(item: &[u64]) -> Option<u64> {
    if let [only] = item { only.checked_add(1) } else { None }
}

fn digest(item: &[u64]) -> u64 {
    if let [only] = item { *only } else { hash_words(item) }
}

/// hashbrown takes its tag from the top bits and its position from the bottom ones, so both must be well mixed.
fn table_hash(digest: u64) -> u64 {
    let hash = hash_words(&[digest]);
    hash ^ (hash >> 32)
}

impl ItemEntry {
    /// `stored` fetches this entry's words, which is put off until all else agrees.
    #[inline(always)]
    fn is_for<'w>(&self, digest: u64, item: &[u64], stored: impl FnOnce() -> &'w [u64]) -> bool {
        self.digest == digest && self.len as usize == item.len() && (item.len() == 1 || same_words(stored(), item))
    }
}

impl Interner {
    /// The item's number, which is the next one if the item is new.
    #[inline]
    pub fn intern(&mut self, item: &[u64]) -> u32 {
        let next_id = self.ends.len();
        if next_id >= EARLY_ITEMS
            && let Some(key) = late_key(item)
        {
            if let Some(id) = self.find(item) {
                return id;
            }
            // Without the memory for that map, the table takes the item.
            let was_added = self.late_words.put(key, next_id as u64);
            if was_added {
                self.words.push(item[0]);
                self.ends.push(self.words.len());
                return next_id as u32;
            }
        }

        let digest = digest(item);
        let is_match =
            |entry: &ItemEntry| entry.is_for(digest, item, || stored_item(&self.words, &self.ends, entry.id));
        match self.table.entry(table_hash(digest), is_match, |entry| table_hash(entry.digest)) {
            Entry::Occupied(known) => known.get().id,
            Entry::Vacant(vacant) => {
                vacant.insert(ItemEntry { digest, len: item.len() as u32, id: next_id as u32 });
                self.words.extend_from_slice(item);
                self.ends.push(self.words.len());
                next_id as u32
            }
        }
    }

    /// Asks the cache for the entry in which the item is likeliest to be.
    #[inline]
    pub fn prefetch(&self, item: &[u64]) {
        if let Some(key) = late_key(item) {
            self.late_words.prefetch(key);
        } else if let Some(entry) = self.table.find(table_hash(digest(item)), |_| true) {
            prefetch(std::slice::from_ref(entry), 0);
        }
    }

    #[inline]
    pub fn find(&self, item: &[u64]) -> Option<u32> {
        if let Some(key) = late_key(item)
            && let Some(id) = self.late_words.get(key)
        {
            return Some(id as u32);
        }
        let digest = digest(item);
        let is_match = |entry: &ItemEntry| entry.is_for(digest, item, || self.get(entry.id));
        self.table.find(table_hash(digest), is_match).map(|entry| entry.id)
    }

    pub fn get(&self, id: u32) -> &[u64] {
        stored_item(&self.words, &self.ends, id)
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// An estimate of the memory in use.
    pub fn bytes(&self) -> usize {
        const OVERHEAD_PER_ITEM: usize = 40;
        self.words.len() * size_of::<u64>() + self.ends.len() * OVERHEAD_PER_ITEM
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
        for _ in 0..20 * EARLY_ITEMS {
            let word = |_| random.u64(..4 * EARLY_ITEMS as u64).wrapping_sub(2);
            let item: Vec<u64> = (0..[1, 1, 1, 2][plain.len() % 4]).map(word).collect();
            assert_eq!(interner.find(&item), plain.get_index_of(&item).map(|id| id as u32));
            let id = interner.intern(&item);
            assert_eq!(interner.get(id), item);
            assert_eq!(id as usize, plain.insert_full(item).0);
        }
        assert!(interner.late_words.len > EARLY_ITEMS);

        // This word has no key among the late ones.
        let id = interner.intern(&[u64::MAX]);
        assert_eq!(interner.intern(&[u64::MAX]), id);
        assert_eq!(interner.find(&[u64::MAX]), Some(id));
    }
}
