//! A breadth-first search between two rounds. The visited set is not saved, since the order holds the same keys.
//!
//! A round that was stopped may have added keys to the order, but has not been counted, so it is simply done again.

use super::dictionary::Lists;
use super::report::SavedMarks;
use crate::budget::Stop;
use crate::engine::{BreadthFirst, Options};
use crate::model::System;
use crate::store::{Interner, KeyField, Layout};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedSearch {
    /// Those that it began with, which give the tuples their shape.
    pub claims: Vec<usize>,
    tuples: Lists,
    /// For each field of a key: its word, its lowest bit and its width.
    fields: Vec<[u32; 3]>,
    words: usize,
    states: usize,
    level_ends: Vec<usize>,
    next: usize,
    pause: usize,
    transitions: u64,
    deadlocks: u64,
    marks: SavedMarks,
}

pub struct Resumable {
    pub search: SavedSearch,
    pub keys: Vec<u64>,
}

impl SavedSearch {
    pub fn of(reach: &BreadthFirst, claims: &[usize]) -> Self {
        SavedSearch {
            claims: claims.to_vec(),
            tuples: Lists::of(&reach.tuples.lock(), 0),
            fields: reach.layout.fields.iter().map(|field| [field.word, field.shift, field.width()]).collect(),
            words: reach.layout.words,
            states: reach.states(),
            level_ends: reach.level_ends.clone(),
            next: reach.next,
            pause: reach.pause,
            transitions: reach.transitions,
            deadlocks: reach.deadlocks,
            marks: SavedMarks::of(&reach.coverage().marks),
        }
    }

    /// How many words its keys have altogether.
    pub fn key_words(&self) -> usize {
        self.states.saturating_mul(self.words)
    }
}

impl Resumable {
    /// The search goes on looking for those of its claims that are `open`.
    pub fn resume<'s>(
        self,
        system: &'s System<'s>,
        open: &[usize],
        tuples: &'s Mutex<Interner>,
        options: &Options,
    ) -> Result<BreadthFirst<'s>, Stop> {
        let Resumable { search, keys } = self;
        system.budget.announce("resuming");
        search.tuples.restore(&mut tuples.lock());
        let mut reach = BreadthFirst::new(system, &search.claims, tuples, options, true)?;
        reach.findings.clear();
        reach.found = search.claims.iter().copied().filter(|claim| !open.contains(claim)).collect();
        reach.layout = Layout::new(&search.fields.iter().map(|field| field[2]).collect::<Vec<_>>());
        // The release that saved them may have placed the fields in another way.
        let field = |&[word, shift, width]: &[u32; 3]| KeyField { word, shift, mask: ((1u64 << width) - 1) as u32 };
        let saved =
            Layout { fields: search.fields.iter().map(field).collect(), words: search.words, ..reach.layout.clone() };
        if (&saved.fields, saved.words) == (&reach.layout.fields, reach.layout.words) {
            reach.order = keys;
        } else {
            reach.order.clear();
            reach.layout.repack(&saved, &keys, &mut reach.order);
        }
        reach.level_ends = search.level_ends;
        reach.next = search.next;
        reach.pause = search.pause;
        reach.transitions = search.transitions;
        reach.deadlocks = search.deadlocks;
        reach.marks_from_elsewhere.push(search.marks.get());
        if !reach.is_complete() {
            reach.refill()?;
        }
        Ok(reach)
    }
}
