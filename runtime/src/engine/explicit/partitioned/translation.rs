//! Each rank numbers local states in its own order. So it tells the others the value behind each new number,
//! and they keep a table from its numbers to theirs.

use crate::engine::explicit::safety::KeyValues;
use crate::store::{Layout, hash_words};

/// Values that have been numbered, each with its numbering, in the order of their numbers.
pub type News = Vec<(usize, Vec<u64>)>;

pub struct Translation<'s> {
    values: KeyValues<'s>,
    /// The numbering of each field of a key.
    of_fields: Vec<usize>,
    /// By numbering and number: a hash of the value. These numbers have been told, or are in `untold`.
    hashes: Vec<Vec<u64>>,
    untold: News,
    /// By rank, numbering and that rank's number: ours.
    ours: Vec<Vec<Vec<u32>>>,
}

impl<'s> Translation<'s> {
    pub fn new(values: KeyValues<'s>, ranks: usize) -> Self {
        let fields = values.system.program.instances.len() + 1;
        Translation {
            of_fields: (0..fields).map(|field| values.numbering_of(field)).collect(),
            hashes: vec![Vec::new(); values.numberings()],
            untold: News::new(),
            ours: vec![vec![Vec::new(); values.numberings()]; ranks],
            values,
        }
    }

    /// Hashes what has been numbered since the last time.
    pub fn catch_up(&mut self) {
        for (numbering, hashes) in self.hashes.iter_mut().enumerate() {
            for number in hashes.len()..self.values.count(numbering) {
                let value = self.values.value(numbering, number as u32);
                hashes.push(hash_words(&[hash_words(&value)]));
                self.untold.push((numbering, value));
            }
        }
    }

    /// Must reach every rank, this one included.
    pub fn news(&mut self) -> News {
        self.catch_up();
        std::mem::take(&mut self.untold)
    }

    pub fn learn(&mut self, rank: usize, news: News) {
        for (numbering, value) in news {
            self.ours[rank][numbering].push(self.values.number(numbering, &value));
        }
    }

    /// Whether every number that this rank knows has room in the layout.
    pub fn fits(&self, layout: &Layout) -> bool {
        let counts = self.of_fields.iter().map(|&numbering| self.values.count(numbering));
        counts.zip(&layout.fields).all(|(count, field)| Layout::width_for(count) <= field.width())
    }

    /// For each field of a key, our number for each of a rank's.
    pub fn tables(&self, rank: usize) -> impl Iterator<Item = &[u32]> {
        self.of_fields.iter().map(move |&numbering| &self.ours[rank][numbering][..])
    }

    /// Says which rank a key belongs to. Its numbers must have been [caught up with](Self::catch_up).
    pub fn owners<'t>(&'t self, layout: &Layout) -> impl Fn(&[u64]) -> usize + Sync + use<'t> {
        // Each field has a weight of its own, so that two instances which swap their states give another hash.
        let mut terms = Vec::new();
        for (position, (&field, &numbering)) in (0..).zip(layout.fields.iter().zip(&self.of_fields)) {
            terms.push((field, &self.hashes[numbering][..], hash_words(&[position]) | 1));
        }

        let ranks = self.ours.len() as u64;
        move |key| {
            let weighted =
                terms.iter().map(|(field, hashes, weight)| hashes[field.get(key) as usize].wrapping_mul(*weight));
            let hash = hash_words(&[weighted.fold(0, u64::wrapping_add)]);
            (((hash >> 32) * ranks) >> 32) as usize
        }
    }
}
