//! Remembers answers by the bits of a packed location that they depend on.
//!
//! Which bits those are depends on their values. So a look-up starts with the bits that every answer to the question
//! has read, and an entry holds either the answer or a wider mask to try next.

use crate::store::{Cache, grown_to};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use std::hash::Hash;

/// Added to an entry that is the number of a mask, and not of an answer.
const WIDER: u32 = 1 << 31;

/// With more answers or masks than this it starts afresh.
const MOST_ENTRIES: usize = 1 << 18;

/// A question earns credit when it is asked, and more when it is answered. Learning an answer spends that.
const FOR_A_MISS: i32 = 1;
const FOR_A_HIT: i32 = 16;
const FOR_LEARNING: i32 = 32;
const MOST_CREDIT: i32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Learning {
    /// Recording a footprint takes several times as long as running the code.
    WhereItPays,
    Always,
}

#[derive(Clone, Copy, Default)]
struct Question {
    first_mask: Option<u32>,
    credit: i32,
}

pub struct FootprintMemo<Answer> {
    learning: Learning,
    questions: Vec<Question>,
    masks: IndexSet<Box<[u64]>, RandomState>,
    answers: IndexSet<Answer, RandomState>,
    entries: Cache,
    /// That of the last look-up: a word for the question and the mask, then the bits under the mask.
    key: Vec<u64>,
}

impl<Answer: Hash + Eq> FootprintMemo<Answer> {
    /// For locations of so many words.
    pub fn new(words: usize, learning: Learning) -> Self {
        FootprintMemo {
            learning,
            questions: Vec::new(),
            masks: IndexSet::default(),
            answers: IndexSet::default(),
            entries: Cache::new(1 + words),
            key: vec![0; 1 + words],
        }
    }

    #[inline(always)]
    pub fn answer(&self, number: u32) -> &Answer {
        &self.answers[number as usize]
    }

    #[inline(always)]
    fn look_up(&mut self, question: u32, mask: u32, location: &[u64]) -> Option<u32> {
        let head = u64::from(question) << 32 | u64::from(mask);
        let bits = &self.masks[mask as usize];
        self.key[0] = head;
        if let [only] = location {
            // With a key of constant length, the look-up has no loops.
            self.key[1] = only & bits[0];
            return self.entries.get(&[head, only & bits[0]]);
        }
        for ((seen, word), bits) in self.key[1..].iter_mut().zip(location).zip(bits) {
            *seen = word & bits;
        }
        self.entries.get(&self.key)
    }

    /// The number of the answer, if it is known.
    #[inline(always)]
    pub fn recall(&mut self, question: u32, location: &[u64]) -> Option<u32> {
        let mut mask = grown_to(&mut self.questions, question as usize).first_mask?;
        loop {
            let entry = self.look_up(question, mask, location)?;
            if entry < WIDER {
                let credit = &mut self.questions[question as usize].credit;
                *credit = MOST_CREDIT.min(*credit + FOR_A_HIT);
                return Some(entry);
            }
            mask = entry - WIDER;
        }
    }

    /// To be asked after each answer that it did not know.
    pub fn wants_to_learn(&mut self, question: u32) -> bool {
        let credit = &mut self.questions[question as usize].credit;
        let can_afford = *credit >= FOR_LEARNING;
        *credit += if can_afford { -FOR_LEARNING } else { FOR_A_MISS };
        can_afford || self.learning == Learning::Always
    }

    fn combined(&mut self, mask: u32, read: &[u64], combine: fn(u64, u64) -> u64) -> u32 {
        let bits = self.masks[mask as usize].iter().zip(read).map(|(&own, &read)| combine(own, read)).collect();
        self.masks.insert_full(bits).0 as u32
    }

    /// Keeps an answer that depends on the bits in `read` alone, and gives its number.
    pub fn learn(&mut self, question: u32, location: &[u64], mut read: Vec<u64>, answer: Answer) -> u32 {
        if self.answers.len().max(self.masks.len()) >= MOST_ENTRIES {
            *self = Self::new(location.len(), self.learning);
        }
        read.resize(location.len(), 0);
        let mut mask = match grown_to(&mut self.questions, question as usize).first_mask {
            Some(first) => self.combined(first, &read, |first, read| first & read),
            None => self.masks.insert_full(read.as_slice().into()).0 as u32,
        };
        self.questions[question as usize].first_mask = Some(mask);

        let number = self.answers.insert_full(answer).0 as u32;
        loop {
            let entry = self.look_up(question, mask, location);
            let wider = match entry.and_then(|entry| entry.checked_sub(WIDER)) {
                Some(wider) => wider,
                None => self.combined(mask, &read, |own, read| own | read),
            };
            if wider == mask {
                self.entries.put(&self.key, number);
                return number;
            }
            if entry != Some(WIDER + wider) {
                self.entries.put(&self.key, WIDER + wider);
            }
            mask = wider;
        }
    }
}
