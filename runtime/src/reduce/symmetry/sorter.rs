//! Puts the identities of a state in an order that follows from the facts about them, without trying all orders.
//!
//! They are sorted by their own facts, and ties are split by whom they are related to. A tie that remains is
//! broken arbitrarily. That is exact if the tied identities are alike, and otherwise only costs states.
//! This is colour refinement with individualisation, as in graph canonisation, but without backtracking.

use super::facts::mix;
use super::renaming::{Id, Images};
use std::ops::Range;

/// A fact about several identities: its hash, and those identities.
pub type Relation<'r> = (u64, &'r [Id]);

pub struct Sorter {
    /// The identities, those that may be swapped side by side.
    slots: Vec<Id>,
    /// The stretches of `slots` within which identities may be swapped.
    classes: Vec<Range<usize>>,
    /// Who is to take each slot's identity.
    order: Vec<Id>,
    /// The stretches of `order` that are not yet told apart.
    ties: Vec<Range<usize>>,
    /// By identity: the sum of the facts about it, for the caller to fill in.
    pub weights: Vec<u64>,
    /// By identity, unless it is empty: an order for those that the facts do not tell apart.
    pub preferences: Vec<u64>,
    /// By identity: where its stretch starts.
    ranks: Vec<u64>,
    /// Room for the ties from before a split.
    old_ties: Vec<Range<usize>>,
    /// The result: the renaming that puts the identities in order.
    pub images: Images,
}

impl Sorter {
    /// Each identity is in one of the classes.
    pub fn new(classes: &[Vec<Id>]) -> Self {
        let slots = classes.concat();
        let mut ranges = Vec::new();
        let mut start = 0;
        for class in classes {
            if class.len() > 1 {
                ranges.push(start..start + class.len());
            }
            start += class.len();
        }
        Sorter {
            classes: ranges,
            order: slots.clone(),
            ties: Vec::new(),
            weights: vec![0; slots.len()],
            preferences: Vec::new(),
            ranks: vec![0; slots.len()],
            old_ties: Vec::new(),
            images: slots.clone(),
            slots,
        }
    }

    fn sort_within(order: &mut [Id], weights: &[u64], stretch: &Range<usize>) {
        // Stable, so that a state that is in order stays as it is.
        order[stretch.clone()].sort_by_key(|&id| weights[usize::from(id)]);
    }

    /// Splits the ties by weight, and says whether any was split.
    fn split_ties(&mut self) -> bool {
        let mut has_split = false;
        let weights = &self.weights;
        std::mem::swap(&mut self.ties, &mut self.old_ties);
        self.ties.clear();
        for tie in &self.old_ties {
            Self::sort_within(&mut self.order, weights, tie);
            let mut start = tie.start;
            for run in self.order[tie.clone()].chunk_by(|&a, &b| weights[usize::from(a)] == weights[usize::from(b)]) {
                if run.len() > 1 {
                    self.ties.push(start..start + run.len());
                }
                has_split |= run.len() < tie.len();
                start += run.len();
            }
        }
        has_split
    }

    /// Sets each identity's weight from the relations that it is in, and the ranks of those that it is related to.
    fn weigh<'r>(&mut self, relations: impl Iterator<Item = Relation<'r>>) {
        for (rank, &id) in (0..).zip(&self.order) {
            self.ranks[usize::from(id)] = rank;
        }
        for tie in &self.ties {
            for &id in &self.order[tie.clone()] {
                self.ranks[usize::from(id)] = tie.start as u64;
            }
        }

        self.weights.fill(0);
        for (hash, ids) in relations {
            let hash = ids.iter().fold(hash, |hash, &id| mix(hash, self.ranks[usize::from(id)]));
            for (role, &id) in (0..).zip(ids) {
                let weight = &mut self.weights[usize::from(id)];
                *weight = weight.wrapping_add(mix(hash, role));
            }
        }
    }

    /// Takes the first identity out of the first tie, when the relations tell no more apart.
    fn break_tie(&mut self) {
        // Those that are related to nobody are alike in every respect.
        self.ties.retain(|tie| self.weights[usize::from(self.order[tie.start])] != 0);
        if let Some(first) = self.ties.first_mut() {
            first.start += 1;
        }
        self.ties.retain(|tie| tie.len() > 1);
    }

    /// Sorts by the weights, and then by the relations until no tie is left.
    #[inline]
    fn refine<'r>(&mut self, relations: impl Iterator<Item = Relation<'r>> + Clone) {
        self.ties.clone_from(&self.classes);
        self.split_ties();
        while !self.ties.is_empty() {
            self.weigh(relations.clone());
            let has_split = self.split_ties();
            if !has_split {
                self.break_tie();
            }
        }
    }

    /// Sets `images` from the weights and the relations. Says whether any identity moves.
    #[inline]
    pub fn sort<'r>(&mut self, relations: Option<impl Iterator<Item = Relation<'r>> + Clone>) -> bool {
        self.order.copy_from_slice(&self.slots);
        if !self.preferences.is_empty() {
            for class in &self.classes {
                Self::sort_within(&mut self.order, &self.preferences, class);
            }
        }
        if let Some(relations) = relations {
            self.refine(relations);
        } else {
            for class in &self.classes {
                Self::sort_within(&mut self.order, &self.weights, class);
            }
        }

        for (&id, &slot) in self.order.iter().zip(&self.slots) {
            self.images[usize::from(id)] = slot;
        }
        self.order != self.slots
    }
}
