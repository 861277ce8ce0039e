//! One thread's memory of what local states say about identities, and of what renamings do to them and to labels.

use super::facts::{IdentityFacts, mix};
use super::locals::Holder;
use super::renaming::Id;
use crate::model::{LabelId, LocalId};
use crate::store::grown_to;
use hashbrown::HashMap;
use std::ops::Range;

/// An image that has not been worked out yet.
pub const UNKNOWN: (Holder, LocalId) = (Holder::MAX, 0);
/// The number of a profile that mentions nothing. No local state has it, so it also stands for "not learnt yet".
pub const NO_PROFILE: u32 = 0;

/// What one local state of one holder says about identities, as ranges of the memory's lists.
#[derive(Clone, Default)]
pub struct Profile {
    pub weights: Range<u32>,
    pub relations: Range<u32>,
    /// If it mentions just one identity: where its `single_images` start, one for each identity.
    pub first_image: u32,
}

/// An identity that is mentioned, with the sum of the facts about it.
#[derive(Clone, Copy)]
pub struct Weight {
    pub id: Id,
    pub sum: u64,
}

/// A fact about several identities.
pub struct KnownRelation {
    pub hash: u64,
    /// A range of `related`.
    pub ids: Range<u32>,
}

pub fn slice<'l, T>(list: &'l [T], range: &Range<u32>) -> &'l [T] {
    &list[range.start as usize..range.end as usize]
}

#[derive(Default)]
pub struct Memory {
    /// By holder and local state: a position in `profiles`.
    pub numbers: Vec<Vec<u32>>,
    pub profiles: Vec<Profile>,
    pub weights: Vec<Weight>,
    pub relations: Vec<KnownRelation>,
    pub related: Vec<Id>,
    /// What a local state that mentions just one identity becomes, by the image of that.
    pub single_images: Vec<(Holder, LocalId)>,
    /// What any other local state becomes, by its profile and the packed images of what it mentions.
    pub images: HashMap<(u32, u128), (Holder, LocalId)>,
    /// What a label becomes, by the packed images of what it mentions.
    pub labels: HashMap<(LabelId, u128), LabelId>,
    /// The identities that a label mentions.
    pub in_labels: HashMap<LabelId, Vec<Id>>,
}

impl Memory {
    pub fn new(holders: usize) -> Self {
        Memory { numbers: vec![Vec::new(); holders], profiles: vec![Profile::default()], ..Memory::default() }
    }

    /// An estimate.
    pub fn bytes(&self) -> usize {
        let lists = 2 * self.profiles.len() + self.weights.len() + self.relations.len() + self.single_images.len() / 2;
        16 * lists + 64 * (self.images.len() + self.labels.len() + self.in_labels.len())
    }

    /// Adds the profile of a local state, and gives its number.
    #[cold]
    pub fn learn(&mut self, holder: Holder, local: LocalId, facts: &IdentityFacts, identity_count: Id) -> u32 {
        let weights = self.add_weights(facts);
        let relations = self.add_relations(facts);
        let first_image = self.single_images.len();
        if weights.len() == 1 {
            self.single_images.resize(first_image + usize::from(identity_count), UNKNOWN);
        }

        let number = self.profiles.len() as u32;
        self.profiles.push(Profile { weights, relations, first_image: first_image as u32 });
        *grown_to(&mut self.numbers[holder as usize], local as usize) = number;
        number
    }

    fn add_weights(&mut self, facts: &IdentityFacts) -> Range<u32> {
        let mentioned = facts.mentioned();
        let first = self.weights.len();
        self.weights.extend(mentioned.iter().map(|&id| Weight { id, sum: 0 }));

        for (ids, &hash) in &facts.found {
            for (role, id) in (0..).zip(ids) {
                let position = mentioned.partition_point(|other| other < id);
                let weight = &mut self.weights[first + position];
                weight.sum = weight.sum.wrapping_add(mix(hash, role));
            }
        }
        first as u32..self.weights.len() as u32
    }

    fn add_relations(&mut self, facts: &IdentityFacts) -> Range<u32> {
        let first = self.relations.len() as u32;
        for (ids, &hash) in &facts.found {
            let is_about_several = ids.iter().any(|&id| id != ids[0]);
            if is_about_several {
                let start = self.related.len() as u32;
                self.related.extend(ids);
                self.relations.push(KnownRelation { hash, ids: start..self.related.len() as u32 });
            }
        }
        first..self.relations.len() as u32
    }
}
