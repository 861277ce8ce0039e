//! A visited set in several parts, so that each thread can insert into its own.

use super::hash_words;
use super::layout::Layout;
use super::recent::Recent;
use super::visited::Visited;
use crate::budget::{Budget, Stop};
use parking_lot::Mutex;
use rayon::prelude::*;

/// Keys, sorted by the shard that owns them.
pub type Parcel = Vec<Vec<u64>>;

#[inline(always)]
fn shard_of(key: &[u64], shards: usize) -> usize {
    // Other bits of the hash than those by which a shard places the key.
    let hash =
        if let [only] = key { only.wrapping_mul(0xc2b2_ae3d_27d4_eb4f) >> 48 } else { hash_words(key) >> 8 & 0xffff };
    (hash as usize * shards) >> 16
}

pub fn pack(parcel: &mut Parcel, keys: &[u64], words: usize, shards: usize) {
    fn of_width<const WORDS: usize>(parcel: &mut [Vec<u64>], keys: &[u64]) {
        for key in keys.as_chunks::<WORDS>().0 {
            parcel[shard_of(key, parcel.len())].extend_from_slice(key);
        }
    }
    parcel.resize_with(shards, Vec::new);
    parcel.iter_mut().for_each(Vec::clear);
    match words {
        _ if shards == 1 => parcel[0].extend_from_slice(keys),
        1 => of_width::<1>(parcel, keys),
        2 => of_width::<2>(parcel, keys),
        3 => of_width::<3>(parcel, keys),
        _ => {
            for key in keys.chunks_exact(words) {
                parcel[shard_of(key, shards)].extend_from_slice(key);
            }
        }
    }
}

/// A thread's way to the shards. It holds back the keys that it has sent lately.
#[derive(Default)]
pub struct Sender {
    recent: Option<Recent>,
}

impl Sender {
    /// The parcel must be delivered, or else this sender dropped. `known` is any key of the set.
    pub fn pack(&mut self, parcel: &mut Parcel, keys: &[u64], known: &[u64], shards: usize) {
        pack(parcel, self.recent.get_or_insert_with(|| Recent::new(known)).filter(keys), known.len(), shards);
    }
}

/// Aligned so that two threads do not write to one line of the cache.
#[repr(align(128))]
struct Shard {
    visited: Visited,
    /// The keys that were new in the last parcels, and where those of each parcel end.
    fresh: Vec<u64>,
    ends: Vec<usize>,
}

impl Shard {
    fn new(visited: Visited) -> Self {
        Shard { visited, fresh: Vec::new(), ends: Vec::new() }
    }
}

#[derive(Default)]
pub struct Shards {
    shards: Vec<Shard>,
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
        let mut parcel = Parcel::new();
        pack(&mut parcel, keys, self.words, self.shards.len());
        self.shards.iter_mut().zip(parcel).try_for_each(|(shard, keys)| shard.visited.insert_each(&keys, fresh, budget))
    }

    /// The same on all threads. The new keys stay near their neighbours in the parcels, as the senders'
    /// short memories need.
    pub fn deliver(&mut self, parcels: &[&Parcel], fresh: &mut Vec<u64>, budget: &Budget) -> Result<(), Stop> {
        // The shards fill alike. If each grew in its own time, the other threads would wait for each in turn.
        let expected =
            self.shards.iter().map(|shard| shard.visited.count() + shard.fresh.len() / self.words * 5 / 4).max();
        self.shards.par_iter_mut().enumerate().try_for_each(|(number, shard)| {
            shard.visited.reserve(expected.unwrap_or(0) + 4096, budget)?;
            shard.fresh.clear();
            shard.ends = vec![0];
            parcels.iter().try_for_each(|parcel| {
                shard.visited.insert_each(&parcel[number], &mut shard.fresh, budget)?;
                shard.ends.push(shard.fresh.len());
                Ok::<_, Stop>(())
            })
        })?;
        fresh.try_reserve(self.shards.iter().map(|shard| shard.fresh.len()).sum())?;
        for parcel in 0..parcels.len() {
            for shard in &self.shards {
                fresh.extend_from_slice(&shard.fresh[shard.ends[parcel]..shard.ends[parcel + 1]]);
            }
        }
        Ok(())
    }

    /// Moves all keys to a wider layout. After a stop, the set is no longer whole.
    pub fn repack(&mut self, old: &Layout, layout: &Layout, budget: &Budget) -> Result<(), Stop> {
        let successor = |shard: &Shard| shard.visited.successor(layout, budget).map(Mutex::new);
        let successors = self.shards.iter().map(successor).collect::<Result<Vec<_>, Stop>>()?;
        let pour = |(number, shard): (usize, Shard)| {
            let mut repacked = Vec::new();
            let mut parcel = Parcel::new();
            let mut fresh = Vec::new();
            shard.visited.drain(|keys| {
                budget.check()?;
                repacked.clear();
                layout.repack(old, keys, &mut repacked);
                pack(&mut parcel, &repacked, layout.words, successors.len());
                (number..successors.len()).chain(0..number).try_for_each(|shard| {
                    fresh.clear();
                    successors[shard].lock().insert_each(&parcel[shard], &mut fresh, budget)
                })
            })
        };
        match std::mem::take(&mut self.shards) {
            shards if shards.len() == 1 => shards.into_iter().enumerate().try_for_each(pour)?,
            shards => shards.into_par_iter().enumerate().try_for_each(pour)?,
        }
        self.shards = successors.into_iter().map(Mutex::into_inner).map(Shard::new).collect();
        self.words = layout.words;
        Ok(())
    }
}
