//! Fills a visited set with the keys of another that is being emptied, without the memory for both.
//!
//! Keys in a new layout have new hashes, and would touch all of the new table while the old one is still whole. So they
//! first wait in lists, one for each section of the table. Each list is given back as its section fills.

use super::pages::Pages;
use super::visited::Visited;
use crate::budget::{Budget, Stop};

/// Each list wastes a huge page at its end, so there are few.
const SECTION_BITS: u32 = 2;

/// A smaller table is filled at once.
const LEAST_BYTES: usize = 8 << 20;

struct WaitingKeys {
    room: Pages<u64>,
    len: usize,
}

pub struct Refill {
    visited: Visited,
    words: usize,
    /// By section.
    waiting: Vec<WaitingKeys>,
}

impl Refill {
    /// The set is empty, and will get about `count` keys of so many words.
    pub fn new(visited: Visited, count: usize, words: usize) -> Result<Self, Stop> {
        let mut waiting = Vec::new();
        if visited.bytes() >= LEAST_BYTES && visited.is_hashed() {
            for _ in 0..1 << SECTION_BITS {
                waiting.push(WaitingKeys { room: Pages::zeroed((count >> SECTION_BITS) / 8 * 9 * words)?, len: 0 });
            }
        }
        Ok(Refill { visited, words, waiting })
    }

    pub fn add(&mut self, keys: &[u64], budget: &Budget) -> Result<(), Stop> {
        if self.waiting.is_empty() {
            return self.visited.insert_unfiltered(keys, &mut Vec::new(), budget);
        }
        for key in keys.chunks_exact(self.words) {
            let list = &mut self.waiting[self.visited.section_of(key, SECTION_BITS)];
            let Some(place) = list.room.get_mut(list.len..list.len + self.words) else {
                self.visited.insert_unfiltered(key, &mut Vec::new(), budget)?;
                continue;
            };
            for (to, word) in place.iter_mut().zip(key) {
                *to = *word;
            }
            list.len += self.words;
        }
        Ok(())
    }

    pub fn finish(mut self, budget: &Budget) -> Result<Visited, Stop> {
        const BATCH_KEYS: usize = 4096;
        let mut fresh = Vec::new();
        for list in self.waiting {
            for keys in list.room[..list.len].chunks(BATCH_KEYS * self.words) {
                budget.check()?;
                fresh.clear();
                self.visited.insert_unfiltered(keys, &mut fresh, budget)?;
            }
        }
        Ok(self.visited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Layout;

    #[test]
    fn keys_that_overflow_their_list_are_kept() {
        let budget = Budget::unlimited();
        let layout = Layout::new(&[30, 30, 30]);
        let mut visited = Visited::new(&layout).unwrap();
        visited.reserve(LEAST_BYTES / 16, &budget).unwrap();

        let mut refill = Refill::new(visited, 1000, layout.words).unwrap();
        let keys: Vec<u64> = (0..2000).flat_map(|number| layout.key(&[number])).collect();
        refill.add(&keys, &budget).unwrap();
        assert!(refill.waiting.iter().any(|list| list.len == list.room.len()), "no list is full");
        assert_eq!(refill.finish(&budget).unwrap().count(), 2000);
    }
}
