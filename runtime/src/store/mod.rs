//! Sets of states. A state is a *key*: a few words that hold one small number for each instance.

mod cache;
mod interner;
mod layout;
mod lossy;
mod numbered;
mod pages;
mod quotient;
mod recent;
mod refill;
mod shards;
mod tree;
mod visited;
mod word_map;

pub use cache::Cache;
pub use interner::Interner;
pub use layout::{KeyField, Layout};
pub use lossy::{LossySet, LossyStore};
pub use numbered::Numbered;
pub use pages::{Pages, SparseArray, prefetch};
pub use shards::{Parcel, Sender, Shards, parcel_of};
pub use word_map::WordMap;

/// How many states are handled at once, so that a set of them is one `u64`.
pub const BATCH: usize = 64;

/// How many probes ahead a batch asks for memory: enough to hide a miss of the cache.
const LOOKAHEAD: usize = 24;

#[inline(always)]
pub fn hash_words(words: &[u64]) -> u64 {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
    };
    words.iter().fold(0x243f_6a88_85a3_08d3, mix)
}

/// Calls `visit` with the position of each set bit. Hot loops gather unpredictable tests into a word and
/// act on them afterwards: a store whose address waits for a test would hold up the loads behind it.
#[inline(always)]
pub fn each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// Equality without the call to `memcmp`, which costs more than a short key does.
#[inline(always)]
pub fn same_words(a: &[u64], b: &[u64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).fold(0, |differences, (a, b)| differences | a ^ b) == 0
}

/// The entry of a table that is indexed by small numbers. The table grows to have it, with default entries.
#[inline]
pub fn grown_to<T: Clone + Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if index >= table.len() {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}

/// The positions of a word's set bits, for a loop that may end early.
#[derive(Clone, Copy)]
pub struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(position)
    }
}
