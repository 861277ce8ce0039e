//! Fingerprints of keys. They are made of values, so they outlast the numberings.

use crate::engine::explicit::safety::KeyValues;
use crate::store::{Bits, Layout, grown_to};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

/// A key's fingerprint is the sum of a hash for each field, so a step's is found from the few fields that it changes.
pub struct Fingerprinter {
    hasher: FixedState,
    /// By field and number; 0 while unknown.
    hashes: Vec<Vec<u64>>,
    /// By bit of a key: the field that it is in.
    field_at: Vec<u32>,
}

impl Fingerprinter {
    pub fn new(layout: &Layout, seed: u64) -> Self {
        let hashes = vec![Vec::new(); layout.fields.len()];
        let mut fingerprinter = Fingerprinter { hasher: FixedState::with_seed(seed), hashes, field_at: Vec::new() };
        fingerprinter.lay_out(layout);
        fingerprinter
    }

    /// How many numbers it has room for.
    pub fn numbers(&self) -> usize {
        self.hashes.iter().map(Vec::len).sum()
    }

    pub fn forget(&mut self) {
        for hashes in &mut self.hashes {
            *hashes = Vec::new();
        }
    }

    /// To be called when the keys get another layout.
    pub fn lay_out(&mut self, layout: &Layout) {
        self.field_at = vec![0; layout.words * 64];
        for (number, field) in (0..).zip(&layout.fields) {
            let first_bit = (field.word * 64 + field.shift) as usize;
            self.field_at[first_bit..][..field.width() as usize].fill(number);
        }
    }

    #[inline(always)]
    fn hash(&mut self, values: &KeyValues, field: usize, number: u32) -> u64 {
        match self.hashes[field].get(number as usize) {
            Some(&hash) if hash != 0 => hash,
            _ => self.learn(values, field, number),
        }
    }

    #[cold]
    fn learn(&mut self, values: &KeyValues, field: usize, number: u32) -> u64 {
        let value = values.value(values.numbering_of(field), number);
        let hash = self.hasher.hash_one((field, value));
        *grown_to(&mut self.hashes[field], number as usize) = hash;
        hash
    }

    #[inline]
    pub fn sum(&mut self, values: &KeyValues, layout: &Layout, key: &[u64]) -> u64 {
        let mut sum = 0u64;
        for (position, field) in layout.fields.iter().enumerate() {
            let hash = self.hash(values, position, field.get(key));
            sum = sum.wrapping_add(hash);
        }
        sum
    }

    /// What a step adds to the sum.
    #[inline(always)]
    pub fn change(&mut self, values: &KeyValues, layout: &Layout, from: &[u64], to: &[u64]) -> u64 {
        let mut change = 0u64;
        for (word, (before, after)) in from.iter().zip(to).enumerate() {
            // A field may differ in several bits, but counts once.
            let mut last_field = usize::MAX;
            for bit in Bits(before ^ after) {
                let field = self.field_at[word * 64 + bit] as usize;
                if field != last_field {
                    let old = self.hash(values, field, layout.fields[field].get(from));
                    let new = self.hash(values, field, layout.fields[field].get(to));
                    change = change.wrapping_add(new).wrapping_sub(old);
                    last_field = field;
                }
            }
        }
        change
    }

    /// Mixes a sum, so that neighbours' fingerprints do not differ by the same few amounts.
    #[inline(always)]
    pub fn finish(&self, sum: u64) -> u64 {
        self.hasher.hash_one(sum)
    }
}
