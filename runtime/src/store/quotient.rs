//! An exact set of one-word keys whose slots hold only the bits that their address does not give.
//!
//! Keys go through a bijection, whose top bits pick a bucket of one cache line. A slot keeps the remaining
//! bits and how many buckets were tried before this one, from which the key can be worked back.
//!
//! ```text
//! hash:  | home bucket | remainder |
//! slot:                | remainder | attempt |     the attempt counts from 1, so an empty slot is 0
//! ```

use super::LOOKAHEAD;
use super::pages::{Pages, prefetch};
use crate::budget::Stop;
use bytemuck::Pod;

const ATTEMPT_BITS: u32 = 4;
/// A key that finds so many buckets full is left to the caller.
const LAST_ATTEMPT: u64 = (1 << ATTEMPT_BITS) - 1;
const CACHE_LINE: usize = 64;
const MULTIPLIERS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93];
/// With these, [`Geometry::mix`] undoes what it does with [`MULTIPLIERS`].
const INVERSE_MULTIPLIERS: [u64; 2] = [inverse(MULTIPLIERS[1]), inverse(MULTIPLIERS[0])];

/// Newton's iteration for the inverse modulo 2^64 of an odd number.
const fn inverse(odd: u64) -> u64 {
    let mut inverse = odd;
    let mut rounds = 5;
    while rounds > 0 {
        inverse = inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
        rounds -= 1;
    }
    inverse
}

/// The integer type of a slot.
pub trait SlotWord: Pod + Eq + Into<u64> {
    fn truncate(value: u64) -> Self;
}

impl SlotWord for u32 {
    fn truncate(value: u64) -> Self {
        value as u32
    }
}

impl SlotWord for u64 {
    fn truncate(value: u64) -> Self {
        value
    }
}

/// How a key is cut into a bucket and a remainder.
#[derive(Clone, Copy)]
struct Geometry {
    key_mask: u64,
    /// At least half of a key's bits, so that folding the upper half onto the lower is its own inverse.
    half_bits: u32,
    remainder_bits: u32,
    bucket_mask: usize,
}

/// A bucket in which a key may be, and what its slot would hold there.
#[derive(Clone, Copy)]
struct Probe {
    bucket: usize,
    entry: u64,
}

/// The distance between the buckets that a key tries. It is odd, so that none is tried twice.
#[inline(always)]
fn probe_stride(remainder: u64) -> usize {
    (remainder as usize & 0xff) * 2 + 1
}

impl Geometry {
    /// A bijection on the keys.
    #[inline(always)]
    fn mix(self, key: u64, [first, second]: [u64; 2]) -> u64 {
        let spread = key.wrapping_mul(first) & self.key_mask;
        (spread ^ (spread >> self.half_bits)).wrapping_mul(second) & self.key_mask
    }

    #[inline(always)]
    fn first_probe(self, key: u64) -> Probe {
        let hash = self.mix(key, MULTIPLIERS);
        let remainder = hash & ((1 << self.remainder_bits) - 1);
        Probe { bucket: (hash >> self.remainder_bits) as usize, entry: (remainder << ATTEMPT_BITS) | 1 }
    }

    #[inline(always)]
    fn next_probe(self, probe: Probe) -> Probe {
        let stride = probe_stride(probe.entry >> ATTEMPT_BITS);
        Probe { bucket: (probe.bucket + stride) & self.bucket_mask, entry: probe.entry + 1 }
    }

    /// The key that an entry in this bucket stands for. For an empty slot the result means nothing.
    #[inline(always)]
    fn key_of(self, bucket: usize, entry: u64) -> u64 {
        let remainder = entry >> ATTEMPT_BITS;
        let earlier_attempts = ((entry & LAST_ATTEMPT) as usize).wrapping_sub(1);
        let home = bucket.wrapping_sub(earlier_attempts.wrapping_mul(probe_stride(remainder))) & self.bucket_mask;
        self.mix(((home as u64) << self.remainder_bits) | remainder, INVERSE_MULTIPLIERS)
    }
}

pub struct Quotient<S> {
    slots: Pages<S>,
    geometry: Geometry,
}

impl<S: SlotWord> Quotient<S> {
    const PER_BUCKET: usize = CACHE_LINE / size_of::<S>();

    /// The address bits of a table for `count` keys, if its slots can hold the rest of them.
    pub fn address_bits(key_bits: u32, count: usize) -> Option<u32> {
        let buckets = (count * 5 / 4).div_ceil(Self::PER_BUCKET).next_power_of_two();
        let address_bits = buckets.trailing_zeros().max(ATTEMPT_BITS);
        let entry_bits = key_bits.saturating_sub(address_bits) + ATTEMPT_BITS;
        (entry_bits <= 8 * size_of::<S>() as u32).then_some(address_bits)
    }

    pub fn bytes(address_bits: u32) -> usize {
        CACHE_LINE << address_bits
    }

    pub fn new(key_bits: u32, address_bits: u32) -> Result<Self, Stop> {
        let key_bits = key_bits.max(address_bits);
        let geometry = Geometry {
            key_mask: u64::MAX >> (64 - key_bits),
            half_bits: key_bits.div_ceil(2),
            remainder_bits: key_bits - address_bits,
            bucket_mask: (1 << address_bits) - 1,
        };
        Ok(Quotient { slots: Pages::zeroed(Self::PER_BUCKET << address_bits)?, geometry })
    }

    /// How many keys it is meant for: four fifths of its slots.
    pub fn capacity(&self) -> usize {
        self.slots.len() / 5 * 4
    }

    /// The top bits of the number of the key's home bucket. There may be as many as a table has at least.
    #[inline]
    pub fn section_of(&self, key: u64, bits: u32) -> usize {
        self.geometry.first_probe(key).bucket >> (self.geometry.bucket_mask.count_ones() - bits)
    }

    /// Appends the new keys to `fresh`, and the rare ones that find no free slot to `unplaced`.
    pub fn insert_all(&mut self, keys: &[u64], fresh: &mut Vec<u64>, unplaced: &mut Vec<u64>) {
        // The size of a bucket must be a constant, so that its slots are compared in a few vector instructions.
        match Self::PER_BUCKET {
            16 => Self::insert_into::<16>(self.geometry, self.slots.as_chunks_mut().0, keys, fresh, unplaced),
            _ => Self::insert_into::<8>(self.geometry, self.slots.as_chunks_mut().0, keys, fresh, unplaced),
        }
    }

    #[inline(always)]
    fn insert_into<const SLOTS: usize>(
        geometry: Geometry,
        buckets: &mut [[S; SLOTS]],
        keys: &[u64],
        fresh: &mut Vec<u64>,
        unplaced: &mut Vec<u64>,
    ) {
        const BATCH_KEYS: usize = 512;
        // The probes past a batch's end are stale, and only prefetched.
        let mut first_probes = [Probe { bucket: 0, entry: 0 }; BATCH_KEYS + LOOKAHEAD];
        for batch in keys.chunks(BATCH_KEYS) {
            for (probe, &key) in first_probes.iter_mut().zip(batch) {
                *probe = geometry.first_probe(key);
            }
            for probe in &first_probes[..LOOKAHEAD] {
                prefetch(buckets, probe.bucket);
            }

            for ((&key, &first_probe), ahead) in batch.iter().zip(&first_probes).zip(&first_probes[LOOKAHEAD..]) {
                prefetch(buckets, ahead.bucket);
                let mut probe = first_probe;
                while !Self::has_entry(&buckets[probe.bucket], probe.entry) {
                    // A bucket fills from its first slot on.
                    let bucket = &mut buckets[probe.bucket];
                    if bucket[SLOTS - 1] == S::zeroed() {
                        let first_free = bucket.partition_point(|&slot| slot != S::zeroed());
                        // The `%` only spares a bounds check.
                        bucket[first_free % SLOTS] = S::truncate(probe.entry);
                        fresh.push(key);
                        break;
                    }
                    if probe.entry & LAST_ATTEMPT == LAST_ATTEMPT {
                        unplaced.push(key);
                        break;
                    }
                    probe = geometry.next_probe(probe);
                }
            }
        }
    }

    /// Compares all slots, without a branch.
    #[inline(always)]
    fn has_entry<const SLOTS: usize>(bucket: &[S; SLOTS], entry: u64) -> bool {
        bucket.iter().fold(false, |found, &slot| found | (slot == S::truncate(entry)))
    }

    /// Empties the set, and hands out what it held in batches.
    pub fn drain(self, mut take: impl FnMut(&[u64]) -> Result<(), Stop>) -> Result<(), Stop> {
        const BATCH_SLOTS: usize = 2048;
        let geometry = self.geometry;
        let mut keys = [0; BATCH_SLOTS];
        self.slots.drain(|first, slots| {
            for (number, batch) in slots.chunks(BATCH_SLOTS).enumerate() {
                let mut count = 0;
                for (position, &slot) in (first + number * BATCH_SLOTS..).zip(batch) {
                    // To spare a branch, an empty slot gives a key too, which the next one overwrites.
                    let entry: u64 = slot.into();
                    keys[count % BATCH_SLOTS] = geometry.key_of(position / Self::PER_BUCKET, entry);
                    count += usize::from(entry != 0);
                }
                take(&keys[..count])?;
            }
            Ok(())
        })
    }
}
