//! Each rank numbers local states in its own order. So it tells the others the value behind each new number,
//! and they keep a table from its numbers to theirs.

use crate::bytecode::ClaimKind;
use crate::checkpoint::Lists;
use crate::engine::explicit::safety::BreadthFirst;
use crate::store::{Interner, KeyField, Layout, hash_words};
use parking_lot::Mutex;

/// For each numbering that has grown, its new values.
pub type News = Vec<(usize, Lists)>;

pub struct Translation<'s> {
    /// Those of the modules and the claims, and last that of the tuples, which are made of the claims' numbers.
    numberings: Vec<&'s Mutex<Interner>>,
    /// The numbering of each field of a key.
    of_fields: Vec<usize>,
    /// That of each place in a tuple, if it holds an observer's state.
    of_members: Vec<Option<usize>>,
    /// By numbering and number: a hash of the value. These are the numbers that have been told.
    hashes: Vec<Vec<u64>>,
    untold: News,
    /// By rank, numbering and that rank's number: ours.
    ours: Vec<Vec<Vec<u32>>>,
}

impl<'s> Translation<'s> {
    pub fn new(reach: &BreadthFirst<'s>, ranks: usize) -> Self {
        let program = reach.system.program;
        let numberings: Vec<_> = reach.system.local_numberings().iter().chain([reach.tuples]).collect();
        let of_member = |claim: usize| {
            matches!(program.claims[claim].kind, ClaimKind::Observer(_)).then_some(program.modules.len() + claim)
        };
        Translation {
            of_fields: program.instances.iter().map(|one| one.module as usize).chain([numberings.len() - 1]).collect(),
            of_members: reach.workers[0].bank.member_claims().map(of_member).collect(),
            hashes: vec![Vec::new(); numberings.len()],
            untold: News::new(),
            ours: vec![vec![Vec::new(); numberings.len()]; ranks],
            numberings,
        }
    }

    /// A value, with each number in it looked up in the table of its numbering.
    fn spell<T: Copy + Into<u64>>(&self, numbering: usize, value: &[u64], tables: &[Vec<T>], out: &mut Vec<u64>) {
        out.clear();
        out.extend_from_slice(value);
        for (state, member) in out.iter_mut().zip(&self.of_members).filter(|_| numbering + 1 == self.numberings.len()) {
            // A member that is done has a state past all numbers.
            *state = member.and_then(|at| tables[at].get(*state as usize)).map_or(*state, |&found| found.into());
        }
    }

    /// Hashes what has been numbered since the last time.
    pub fn catch_up(&mut self) {
        let mut words = Vec::new();
        for numbering in 0..self.numberings.len() {
            let lists = self.numberings[numbering];
            let known = self.hashes[numbering].len();
            let lists = Lists::of(&lists.lock(), known);
            for value in lists.iter() {
                self.spell(numbering, value, &self.hashes, &mut words);
                self.hashes[numbering].push(hash_words(&[hash_words(&words)]));
            }
            if self.hashes[numbering].len() > known {
                self.untold.push((numbering, lists));
            }
        }
    }

    /// Must reach every rank, this one included.
    pub fn news(&mut self) -> News {
        self.catch_up();
        std::mem::take(&mut self.untold)
    }

    pub fn learn(&mut self, rank: usize, news: News) {
        let mut words = Vec::new();
        for (numbering, lists) in news {
            let mut interner = self.numberings[numbering].lock();
            for value in lists.iter() {
                self.spell(numbering, value, &self.ours[rank], &mut words);
                self.ours[rank][numbering].push(interner.intern(&words));
            }
        }
    }

    /// Whether every number that this rank knows has room in the layout.
    pub fn fits(&self, layout: &Layout) -> bool {
        let counts = self.of_fields.iter().map(|&numbering| self.numberings[numbering].lock().count());
        counts.zip(&layout.fields).all(|(count, field)| Layout::width_for(count) <= field.width())
    }

    /// For each field of a key, our number for each of a rank's.
    pub fn tables(&self, rank: usize) -> impl Iterator<Item = &[u32]> {
        self.of_fields.iter().map(move |&numbering| &self.ours[rank][numbering][..])
    }

    /// Says which rank a key belongs to. Its numbers must have been [caught up with](Self::catch_up).
    pub fn owners(&self, layout: &Layout) -> impl Fn(&[u64]) -> usize + Sync {
        let term = |(at, (&field, &numbering)): (u64, (&KeyField, &usize))| {
            (field, &self.hashes[numbering][..], hash_words(&[at]) | 1)
        };
        let terms: Vec<_> = (0..).zip(layout.fields.iter().zip(&self.of_fields)).map(term).collect();
        let ranks = self.ours.len() as u64;
        move |key| {
            let hashes =
                terms.iter().map(|(field, hashes, weight)| hashes[field.get(key) as usize].wrapping_mul(*weight));
            (((hash_words(&[hashes.fold(0, u64::wrapping_add)]) >> 32) * ranks) >> 32) as usize
        }
    }
}
