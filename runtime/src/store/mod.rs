//! Sets of states. A state is a *key*: a few words that hold one small number for each instance.

mod interner;
mod layout;
mod lossy;
mod numbered;
mod pages;
mod quotient;
mod recent;
mod shards;
mod visited;
mod word_map;

pub use interner::Interner;
pub use layout::{KeyField, Layout};
pub use lossy::{Lossy, LossySet};
pub use numbered::Numbered;
pub use pages::{Pages, prefetch};
pub use shards::{Parcel, Sender, Shards, pack};
pub use word_map::WordMap;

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
