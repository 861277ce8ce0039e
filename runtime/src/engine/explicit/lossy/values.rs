//! Keys by their values. The numbers in a key mean nothing once the numberings are dropped; these outlast that.

use crate::model::System;
use crate::store::{Interner, Layout, each_bit};
use foldhash::quality::FixedState;
use parking_lot::Mutex;
use std::hash::BuildHasher;

/// Turns the numbers in a key's fields into their values, and back.
pub struct Speller<'s> {
    pub system: &'s System<'s>,
    pub tuples: &'s Mutex<Interner>,
    /// For each place in a tuple: the observer's local states, or none if the place holds no such number.
    pub members: Vec<Option<&'s Mutex<Interner>>>,
}

impl Speller<'_> {
    pub fn spell(&self, field: usize, number: u32) -> Vec<u64> {
        if field < self.system.program.instances.len() {
            return self.system.locals_of(field as u32).lock().get(number).to_vec();
        }
        let mut words = Vec::new();
        for (&state, locals) in self.tuples.lock().get(number).iter().zip(&self.members) {
            // A member that is done has a state past all numbers. Either that state follows a 0, or words their count.
            match locals.map(Mutex::lock).filter(|locals| state < locals.count() as u64) {
                Some(locals) => {
                    let local = locals.get(state as u32);
                    words.push(local.len() as u64 + 1);
                    words.extend(local);
                }
                None => words.extend([0, state]),
            }
        }
        words
    }

    pub fn number(&self, field: usize, mut words: &[u64]) -> u32 {
        if field < self.system.program.instances.len() {
            return self.system.locals_of(field as u32).lock().intern(words);
        }
        let mut tuple = Vec::new();
        for locals in &self.members {
            let (own, rest) = words.split_at(if words[0] == 0 { 2 } else { words[0] as usize });
            let locals = locals.filter(|_| own[0] > 0);
            tuple.push(locals.map_or_else(|| own[1], |locals| locals.lock().intern(&own[1..]).into()));
            words = rest;
        }
        self.tuples.lock().intern(&tuple)
    }
}

/// A key's fingerprint is the sum of a hash for each field, so a step's is found from the few fields that it changes.
pub struct Printer {
    hasher: FixedState,
    /// By field and number; 0 while unknown.
    hashes: Vec<Vec<u64>>,
    /// By bit of a key.
    field_at: Vec<u32>,
}

impl Printer {
    pub fn new(layout: &Layout, seed: u64) -> Self {
        let hashes = vec![Vec::new(); layout.fields.len()];
        let mut printer = Printer { hasher: FixedState::with_seed(seed), hashes, field_at: Vec::new() };
        printer.lay_out(layout);
        printer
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

    pub fn lay_out(&mut self, layout: &Layout) {
        self.field_at = vec![0; layout.words * 64];
        for (number, field) in (0..).zip(&layout.fields) {
            self.field_at[(field.word * 64 + field.shift) as usize..][..field.width() as usize].fill(number);
        }
    }

    #[inline(always)]
    fn hash(&mut self, speller: &Speller, field: usize, number: u32) -> u64 {
        match self.hashes[field].get(number as usize) {
            Some(&hash) if hash != 0 => hash,
            _ => self.learn(speller, field, number),
        }
    }

    #[cold]
    fn learn(&mut self, speller: &Speller, field: usize, number: u32) -> u64 {
        let hashes = &mut self.hashes[field];
        hashes.resize(hashes.len().max(number as usize + 1), 0);
        hashes[number as usize] = self.hasher.hash_one((field, speller.spell(field, number)));
        hashes[number as usize]
    }

    #[inline]
    pub fn sum(&mut self, speller: &Speller, layout: &Layout, key: &[u64]) -> u64 {
        let hashes = layout.fields.iter().enumerate().map(|(at, field)| self.hash(speller, at, field.get(key)));
        hashes.fold(0, u64::wrapping_add)
    }

    #[inline(always)]
    pub fn change(&mut self, speller: &Speller, layout: &Layout, from: &[u64], to: &[u64]) -> u64 {
        let mut change = 0u64;
        for (word, (a, b)) in from.iter().zip(to).enumerate() {
            let mut last = usize::MAX;
            each_bit(a ^ b, |bit| {
                let at = self.field_at[word * 64 + bit] as usize;
                if std::mem::replace(&mut last, at) != at {
                    let [old, new] = [from, to].map(|key| self.hash(speller, at, layout.fields[at].get(key)));
                    change = change.wrapping_add(new).wrapping_sub(old);
                }
            });
        }
        change
    }

    /// Mixes a sum, so that neighbours' fingerprints do not differ by the same few amounts.
    #[inline(always)]
    pub fn finish(&self, sum: u64) -> u64 {
        self.hasher.hash_one(sum)
    }
}
