//! A visited set in several parts, so that each thread can insert into its own.

use super::hash_words;
use super::layout::Layout;
use super::recent::RecentKeys;
use super::refill::Refill;
use super::visited::Visited;
use crate::budget::{Budget, Stop, Waiver};
use parking_lot::Mutex;
use rayon::prelude::*;

/// Keys, sorted by the shard that owns them.
pub type Parcel = Vec<Vec<u64>>;

#[inline(always)]
fn shard_of(key: &[u64], shards: usize) -> usize {
    // Sixteen bits of a hash, other than those by which a shard places the key.
    let hash = match key {
        [only] => only.wrapping_mul(0xc2b2_ae3d_27d4_eb4f) >> 48,
        _ => (hash_words(key) >> 8) & 0xffff,
    };
    (hash as usize * shards) >> 16
}

/// Fills the parcel with these keys of so many words, in place of what it held.
pub fn pack(parcel: &mut Parcel, keys: &[u64], words: usize, shards: usize) {
    parcel.resize_with(shards, Vec::new);
    for shard_keys in parcel.iter_mut() {
        shard_keys.clear();
    }
    match words {
        _ if shards == 1 => parcel[0].extend_from_slice(keys),
        1 => pack_short_keys::<1>(parcel, keys),
        2 => pack_short_keys::<2>(parcel, keys),
        3 => pack_short_keys::<3>(parcel, keys),
        _ => {
            for key in keys.chunks_exact(words) {
                parcel[shard_of(key, shards)].extend_from_slice(key);
            }
        }
    }
}

/// With the length as a constant, a key is hashed and copied without a loop.
fn pack_short_keys<const WORDS: usize>(parcel: &mut [Vec<u64>], keys: &[u64]) {
    let (keys, _) = keys.as_chunks::<WORDS>();
    for key in keys {
        parcel[shard_of(key, parcel.len())].extend_from_slice(key);
    }
}

pub fn parcel_of(keys: &[u64], words: usize, shards: usize) -> Parcel {
    let mut parcel = Parcel::new();
    pack(&mut parcel, keys, words, shards);
    parcel
}

/// Packs one thread's parcels. It holds back the keys that it has sent lately.
#[derive(Default)]
pub struct Sender {
    recent: Option<RecentKeys>,
}

impl Sender {
    /// The parcel must be delivered, or else this sender dropped. `known` is any key of the set.
    pub fn pack(&mut self, parcel: &mut Parcel, keys: &[u64], known: &[u64], shards: usize) {
        let recent = self.recent.get_or_insert_with(|| RecentKeys::new(known));
        let unsent = recent.filter(keys);
        pack(parcel, unsent, known.len(), shards);
    }
}

/// Aligned so that two threads do not write to one line of the cache.
#[repr(align(128))]
struct Shard {
    visited: Visited,
    /// The keys that were new in the last delivery.
    fresh: Vec<u64>,
    /// Where those of each parcel start in `fresh`, then where the last ones end.
    starts: Vec<usize>,
}

impl Shard {
    fn new(visited: Visited) -> Self {
        Shard { visited, fresh: Vec::new(), starts: Vec::new() }
    }

    /// Inserts what each parcel has for this shard, whose number is given.
    fn receive(&mut self, number: usize, parcels: &[&Parcel], budget: &Budget) -> Result<(), Stop> {
        self.fresh.clear();
        self.starts = vec![0];
        for parcel in parcels {
            self.visited.insert_unfiltered(&parcel[number], &mut self.fresh, budget)?;
            self.starts.push(self.fresh.len());
        }
        Ok(())
    }

    fn fresh_from(&self, parcel: usize) -> &[u64] {
        &self.fresh[self.starts[parcel]..self.starts[parcel + 1]]
    }
}

#[derive(Default)]
pub struct Shards {
    shards: Vec<Shard>,
    /// The length of a key.
    words: usize,
}

impl Shards {
    pub fn new(layout: &Layout, count: usize) -> Result<Self, Stop> {
        let shards = (0..count).map(|_| Visited::new(layout).map(Shard::new)).collect::<Result<_, _>>()?;
        Ok(Shards { shards, words: layout.words })
    }

    /// Appends the keys that are new to `fresh`, on this thread alone.
    pub fn insert_all(&mut self, keys: &[u64], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        if let [only] = &mut self.shards[..] {
            return only.visited.insert_all(keys, fresh, budget);
        }
        let parcel = parcel_of(keys, self.words, self.shards.len());
        for (shard, keys) in self.shards.iter_mut().zip(parcel) {
            shard.visited.insert_unfiltered(&keys, fresh, budget)?;
        }
        Ok(())
    }

    /// The same on all threads. The new keys stay near their neighbours in the parcels, so that duplicates among
    /// their successors come close enough together for a [`Sender`] to catch.
    pub fn deliver(&mut self, parcels: &[&Parcel], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        // The shards fill alike. If each grew in its own time, the other threads would wait for each in turn.
        let expected = self.expected_shard_size();
        self.shards.par_iter_mut().enumerate().try_for_each(|(number, shard)| {
            shard.visited.reserve(expected, budget)?;
            shard.receive(number, parcels, budget)
        })?;

        fresh.try_reserve(self.shards.iter().map(|shard| shard.fresh.len()).sum())?;
        for parcel in 0..parcels.len() {
            for shard in &self.shards {
                fresh.extend_from_slice(shard.fresh_from(parcel));
            }
        }
        Ok(())
    }

    /// How many keys the fullest shard will have if the next delivery brings somewhat more than the last.
    fn expected_shard_size(&self) -> usize {
        const MARGIN: usize = 4096;
        let expected = |shard: &Shard| shard.visited.count() + shard.fresh.len() / self.words * 5 / 4;
        self.shards.iter().map(expected).max().unwrap_or(0) + MARGIN
    }

    /// Moves all keys to a wider layout. After a stop, the set is no longer whole.
    pub fn repack(&mut self, old: &Layout, layout: &Layout, budget: &Budget) -> Result<(), Stop> {
        let mut new_sets = Vec::new();
        for shard in &self.shards {
            let empty = shard.visited.empty_like(layout, budget)?;
            new_sets.push(Mutex::new(Refill::new(empty, shard.visited.count(), layout.words)?));
        }

        // A repacked key has another hash, and so may belong to any shard.
        let move_keys = |(number, shard): (usize, Shard)| {
            let mut repacked = Vec::new();
            let mut parcel = Parcel::new();
            shard.visited.drain(|keys| {
                budget.check()?;
                repacked.clear();
                layout.repack(old, keys, &mut repacked);
                pack(&mut parcel, &repacked, layout.words, new_sets.len());
                // Each thread starts at another lock.
                for owner in (number..new_sets.len()).chain(0..number) {
                    new_sets[owner].lock().add(&parcel[owner], budget)?;
                }
                Ok(())
            })
        };
        let old_shards = std::mem::take(&mut self.shards);
        let finish = |refill: Mutex<Refill>| refill.into_inner().finish(budget).map(Shard::new);
        self.shards = if old_shards.len() == 1 {
            old_shards.into_iter().enumerate().try_for_each(move_keys)?;
            new_sets.into_iter().map(finish).collect::<Result<_, _>>()?
        } else {
            let waiver = Waiver::of_this_thread();
            old_shards.into_par_iter().enumerate().try_for_each(|shard| waiver.during(|| move_keys(shard)))?;
            new_sets.into_par_iter().map(|refill| waiver.during(|| finish(refill))).collect::<Result<_, _>>()?
        };
        self.words = layout.words;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_set_keeps_its_keys_in_a_wider_layout() {
        let budget = Budget::unlimited();
        for (widths, shards) in [([20, 20, 16], 1), ([30, 30, 10], 2)] {
            let old = Layout::new(&widths);
            let new = Layout::new(&widths.map(|width| width + 2));
            let keys =
                |layout: &Layout, count: u32| (0..count).flat_map(|n| layout.key(&[n, n / 3])).collect::<Vec<_>>();
            let mut set = Shards::new(&old, shards).unwrap();
            set.insert_all(&keys(&old, 600_000), &mut Vec::new(), &budget).unwrap();
            set.repack(&old, &new, &budget).unwrap();

            let mut fresh = Vec::new();
            set.insert_all(&keys(&new, 600_001), &mut fresh, &budget).unwrap();
            assert_eq!(fresh, new.key(&[600_000, 200_000]));
        }
    }
}
