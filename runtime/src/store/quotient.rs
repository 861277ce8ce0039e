//! An exact set of one-word keys whose slots hold only the bits that their address does not give.
//!
//! Keys go through a bijection, whose top bits pick a bucket of one cache line. A slot keeps the remaining
//! bits and how many buckets were tried before this one, from which the key can be worked back.

use super::LOOKAHEAD;
use super::pages::{Pages, prefetch};
use crate::budget::Stop;
use bytemuck::Pod;

const ATTEMPT_BITS: u32 = 4;
const LINE: usize = 64;
const MULTIPLIERS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93];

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

pub trait Slot: Pod + Eq + Into<u64> {
    fn truncate(value: u64) -> Self;
}

impl Slot for u32 {
    fn truncate(value: u64) -> Self {
        value as u32
    }
}

impl Slot for u64 {
    fn truncate(value: u64) -> Self {
        value
    }
}

#[derive(Clone, Copy)]
struct Geometry {
    key_mask: u64,
    half: u32,
    remainder_bits: u32,
    bucket_mask: usize,
}

impl Geometry {
    #[inline(always)]
    fn mix(self, key: u64, [first, second]: [u64; 2]) -> u64 {
        let spread = key.wrapping_mul(first) & self.key_mask;
        (spread ^ spread >> self.half).wrapping_mul(second) & self.key_mask
    }

    #[inline(always)]
    fn stride(remainder: u64) -> usize {
        (remainder as usize & 0xff) * 2 + 1
    }
}

pub struct Quotient<S> {
    slots: Pages<S>,
    geometry: Geometry,
}

impl<S: Slot> Quotient<S> {
    const PER_BUCKET: usize = LINE / size_of::<S>();

    /// The address bits of a table for `count` keys, if its slots can hold the rest of them.
    pub fn address_bits(key_bits: u32, count: usize) -> Option<u32> {
        let bits = (count * 5 / 4).div_ceil(Self::PER_BUCKET).next_power_of_two().trailing_zeros().max(ATTEMPT_BITS);
        (key_bits.saturating_sub(bits) + ATTEMPT_BITS <= 8 * size_of::<S>() as u32).then_some(bits)
    }

    pub fn bytes(address_bits: u32) -> usize {
        LINE << address_bits
    }

    pub fn new(key_bits: u32, address_bits: u32) -> Result<Self, Stop> {
        let key_bits = key_bits.max(address_bits);
        let geometry = Geometry {
            key_mask: u64::MAX >> (64 - key_bits),
            half: key_bits.div_ceil(2),
            remainder_bits: key_bits - address_bits,
            bucket_mask: (1 << address_bits) - 1,
        };
        Ok(Quotient { slots: Pages::zeroed(Self::PER_BUCKET << address_bits)?, geometry })
    }

    pub fn capacity(&self) -> usize {
        self.slots.len() / 5 * 4
    }

    /// Appends the new keys to `fresh`, and the rare ones that find no free slot to `homeless`.
    pub fn insert_all(&mut self, keys: &[u64], fresh: &mut Vec<u64>, homeless: &mut Vec<u64>) {
        match Self::PER_BUCKET {
            16 => Self::insert_into::<16>(self.geometry, self.slots.as_chunks_mut().0, keys, fresh, homeless),
            _ => Self::insert_into::<8>(self.geometry, self.slots.as_chunks_mut().0, keys, fresh, homeless),
        }
    }

    #[inline(always)]
    fn insert_into<const SLOTS: usize>(
        geometry: Geometry,
        buckets: &mut [[S; SLOTS]],
        keys: &[u64],
        fresh: &mut Vec<u64>,
        homeless: &mut Vec<u64>,
    ) {
        const PIECE: usize = 512;
        // Each key's first bucket, and what it would look like there.
        let mut plans = [(0, 0); PIECE + LOOKAHEAD];
        for keys in keys.chunks(PIECE) {
            for (plan, &key) in plans.iter_mut().zip(keys) {
                let hash = geometry.mix(key, MULTIPLIERS);
                *plan = (
                    (hash >> geometry.remainder_bits) as usize,
                    (hash & ((1 << geometry.remainder_bits) - 1)) << ATTEMPT_BITS | 1,
                );
            }
            for plan in plans[..LOOKAHEAD].iter() {
                prefetch(buckets, plan.0);
            }
            for ((&key, &(mut index, mut wanted)), later) in keys.iter().zip(&plans).zip(&plans[LOOKAHEAD..]) {
                prefetch(buckets, later.0);
                while !buckets[index].iter().fold(false, |found, &slot| found | (slot == S::truncate(wanted))) {
                    let bucket = &mut buckets[index];
                    if bucket[SLOTS - 1] == S::zeroed() {
                        bucket[bucket.partition_point(|&slot| slot != S::zeroed()) % SLOTS] = S::truncate(wanted);
                        fresh.push(key);
                        break;
                    } else if wanted % (1 << ATTEMPT_BITS) == (1 << ATTEMPT_BITS) - 1 {
                        homeless.push(key);
                        break;
                    }
                    index = (index + Geometry::stride(wanted >> ATTEMPT_BITS)) & geometry.bucket_mask;
                    wanted += 1;
                }
            }
        }
    }

    pub fn drain(self, mut take: impl FnMut(&[u64]) -> Result<(), Stop>) -> Result<(), Stop> {
        const INVERSES: [u64; 2] = [inverse(MULTIPLIERS[1]), inverse(MULTIPLIERS[0])];
        let geometry = self.geometry;
        let mut keys = [0; 2048];
        self.slots.drain(|first, slots| {
            for (number, batch) in slots.chunks(2048).enumerate() {
                let mut count = 0;
                for (position, &slot) in (first + number * 2048..).zip(batch) {
                    let slot: u64 = slot.into();
                    let remainder = slot >> ATTEMPT_BITS;
                    let earlier = (slot as usize % (1 << ATTEMPT_BITS)).wrapping_sub(1);
                    let home =
                        (position / Self::PER_BUCKET).wrapping_sub(earlier.wrapping_mul(Geometry::stride(remainder)));
                    let hash = ((home & geometry.bucket_mask) as u64) << geometry.remainder_bits | remainder;
                    keys[count % 2048] = geometry.mix(hash, INVERSES);
                    count += usize::from(slot != 0);
                }
                take(&keys[..count])?;
            }
            Ok(())
        })
    }
}
