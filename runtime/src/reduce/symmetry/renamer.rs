//! Finds the state that stands for an orbit. One thread's memory of what renaming does to local states and labels.

use super::Symmetry;
use super::facts::{Facts, mix};
use super::locals::{Holder, Locals};
use super::renaming::Id;
use super::sorter::Sorter;
use crate::model::{DeadVariables, LONGEST_LEAP, LabelId, LocalId, System};
use crate::reduce::filter::{Expanded, Filter};
use crate::space::{Halt, Successors};
use crate::store::Layout;
use hashbrown::HashMap;
use indexmap::IndexSet;
use std::ops::Range;
use std::sync::Arc;

/// In place of the local state of an observer that has no more to say.
pub const ABSENT: LocalId = LocalId::MAX;
const UNKNOWN: (Holder, LocalId) = (Holder::MAX, 0);

/// What is known of one local state of one holder, as ranges of the renamer's lists.
#[derive(Clone, Default)]
struct LocalFacts {
    weights: Range<u32>,
    relations: Range<u32>,
    /// If it mentions just one identity: where its images start, one for each identity.
    images: u32,
}

fn part<'l, T>(list: &'l [T], range: &Range<u32>) -> &'l [T] {
    &list[range.start as usize..range.end as usize]
}

#[derive(Default)]
struct Memory {
    /// By holder and local state: a position in `views`. The first is no local state's.
    numbers: Vec<Vec<u32>>,
    views: Vec<LocalFacts>,
    /// Each identity that is mentioned, with the sum of the facts about it.
    weights: Vec<(Id, u64)>,
    relations: Vec<(u64, Range<u32>)>,
    related: Vec<Id>,
    single_images: Vec<(Holder, LocalId)>,
    /// By view, and the images of what it mentions.
    images: HashMap<(u32, u128), (Holder, LocalId)>,
    labels: HashMap<(LabelId, u128), LabelId>,
    in_labels: HashMap<LabelId, Vec<Id>>,
}

impl Memory {
    fn new(holders: usize) -> Self {
        Memory { numbers: vec![Vec::new(); holders], views: vec![LocalFacts::default()], ..Memory::default() }
    }

    fn bytes(&self) -> usize {
        let lists = 2 * self.views.len() + self.weights.len() + self.relations.len() + self.single_images.len() / 2;
        16 * lists + 64 * (self.images.len() + self.labels.len() + self.in_labels.len())
    }

    #[cold]
    fn learn(&mut self, (holder, local): (Holder, LocalId), facts: &Facts, identities: Id) -> u32 {
        let mentioned = facts.mentioned();
        let first = self.weights.len();
        let first_relation = self.relations.len() as u32;
        self.weights.extend(mentioned.iter().map(|&id| (id, 0)));
        for (ids, &hash) in &facts.found {
            for (role, id) in (0..).zip(ids) {
                let weight = &mut self.weights[first + mentioned.partition_point(|other| other < id)].1;
                *weight = weight.wrapping_add(mix(hash, role));
            }
            if ids.iter().any(|&id| id != ids[0]) {
                self.relations.push((hash, self.related.len() as u32..(self.related.len() + ids.len()) as u32));
                self.related.extend(ids);
            }
        }
        self.views.push(LocalFacts {
            weights: first as u32..self.weights.len() as u32,
            relations: first_relation..self.relations.len() as u32,
            images: self.single_images.len() as u32,
        });
        self.single_images
            .extend(std::iter::repeat_n(UNKNOWN, if mentioned.len() == 1 { identities.into() } else { 0 }));
        let numbers = &mut self.numbers[holder as usize];
        numbers.resize(numbers.len().max(local as usize + 1), 0);
        numbers[local as usize] = self.views.len() as u32 - 1;
        numbers[local as usize]
    }
}

/// The images of some identities as one number, if they fit.
#[inline]
fn packed(ids: impl ExactSizeIterator<Item = Id>, images: &[Id]) -> Option<u128> {
    let bits = Layout::width_for(images.len());
    (ids.len() * bits as usize <= 128).then(|| ids.fold(0, |all, id| all << bits | u128::from(images[usize::from(id)])))
}

pub struct Renamer<'s> {
    system: &'s System<'s>,
    symmetry: Arc<Symmetry>,
    pub locals: Locals<'s>,
    memory: Memory,
    /// In bytes.
    room: usize,
    sorter: Sorter,
    /// By holder, for the state at hand.
    views: Vec<u32>,
    /// The views that have relations.
    relating: Vec<u32>,
    /// The local states that change, each with its new holder.
    changes: Vec<(Holder, LocalId)>,
}

impl<'s> Renamer<'s> {
    pub fn new(system: &'s System<'s>, symmetry: &Arc<Symmetry>, dead: &DeadVariables) -> Self {
        Renamer {
            system,
            symmetry: Arc::clone(symmetry),
            locals: Locals::new(system, dead),
            memory: Memory::new(system.program.instances.len() + symmetry.observers.len()),
            room: (system.budget.memory / 32).min(256 << 20),
            sorter: Sorter::new(&symmetry.classes),
            views: Vec::new(),
            relating: Vec::new(),
            changes: Vec::new(),
        }
    }

    /// The renaming that was found last.
    pub fn images(&self) -> &[Id] {
        &self.sorter.images
    }

    /// Picks the renaming for a state, given as the local state of each holder. Says whether it moves any identity.
    #[inline]
    fn pick(&mut self, state: impl Iterator<Item = LocalId>) -> bool {
        if self.memory.bytes() > self.room {
            self.memory = Memory::new(self.memory.numbers.len());
        }
        let memory = &mut self.memory;
        let weights = &mut self.sorter.weights;
        weights.fill(0);
        self.views.clear();
        self.relating.clear();
        for (holder, local) in (0..).zip(state) {
            let number = match memory.numbers[holder as usize].get(local as usize) {
                Some(&number) if number > 0 => number,
                _ if local == ABSENT => 0,
                _ => memory.learn(
                    (holder, local),
                    &self.locals.facts(&self.symmetry, holder, local),
                    self.symmetry.identities.count,
                ),
            };
            let view = &memory.views[number as usize];
            for &(id, weight) in part(&memory.weights, &view.weights) {
                weights[usize::from(id)] = weights[usize::from(id)].wrapping_add(weight);
            }
            self.views.push(number);
            if !view.relations.is_empty() {
                self.relating.push(number);
            }
        }
        let relations =
            self.relating.iter().flat_map(|&view| part(&memory.relations, &memory.views[view as usize].relations));
        let relations = relations.map(|(hash, ids)| (*hash, part(&memory.related, ids)));
        self.sorter.sort((!self.relating.is_empty()).then_some(relations))
    }

    /// Lists what the renaming that was just picked does to the same state.
    #[inline]
    fn list_changes(&mut self, local_of: impl Fn(usize) -> LocalId) {
        let memory = &mut self.memory;
        let images = &self.sorter.images;
        self.changes.clear();
        for (holder, &number) in self.views.iter().enumerate() {
            let view = &memory.views[number as usize];
            let mentioned = part(&memory.weights, &view.weights);
            if mentioned.iter().all(|&(id, _)| images[usize::from(id)] == id) {
                continue;
            }
            let mut compute = || self.locals.renamed(&self.symmetry, holder as Holder, local_of(holder), images);
            self.changes.push(if let &[(only, _)] = mentioned {
                let known = &mut memory.single_images[view.images as usize + usize::from(images[usize::from(only)])];
                if *known == UNKNOWN {
                    *known = compute();
                }
                *known
            } else {
                match packed(mentioned.iter().map(|one| one.0), images) {
                    Some(key) => *memory.images.entry((number, key)).or_insert_with(compute),
                    None => compute(),
                }
            });
        }
    }

    /// Replaces a state, and the states of the [`Symmetry::observers`] if they are given, by those that stand for
    /// their orbit. Gives whether any identity was moved, or `None` if the result does not fit the layout.
    #[inline]
    pub fn canonise(&mut self, layout: &Layout, key: &mut [u64], observers: &mut [LocalId]) -> Option<bool> {
        let fields = &layout.fields[..layout.fields.len() - 1];
        if !self.pick(fields.iter().map(|field| field.get(key)).chain(observers.iter().copied())) {
            return Some(false);
        }
        self.list_changes(|holder| {
            fields.get(holder).map_or_else(|| observers[holder - fields.len()], |field| field.get(key))
        });
        for &(holder, local) in &self.changes {
            match fields.get(holder as usize) {
                Some(field) if local > field.mask => return None,
                Some(field) => field.set(key, local),
                None => observers[holder as usize - fields.len()] = local,
            }
        }
        Some(true)
    }

    /// The label of the step into the state that was just canonised. It must go with that state if claims see both.
    #[inline]
    pub fn label(&mut self, label: LabelId) -> LabelId {
        if !self.symmetry.sees_events || label <= LONGEST_LEAP {
            return label;
        }
        let system = self.system;
        let symmetry = &self.symmetry;
        let images = &self.sorter.images;
        let mentioned = self.memory.in_labels.entry(label).or_insert_with(|| symmetry.in_label(system, label));
        let compute = || symmetry.label(system, label, images);
        match packed(mentioned.iter().copied(), images) {
            Some(key) => *self.memory.labels.entry((label, key)).or_insert_with(compute),
            None => compute(),
        }
    }
}

impl Filter for Renamer<'_> {
    fn apply(&mut self, expanded: Expanded, out: &mut Successors) -> Result<(), Halt> {
        let layout = expanded.layout;
        for step in expanded.first_step..out.len {
            let key = &mut out.keys[step * layout.words..][..layout.words];
            let is_renamed = self.canonise(layout, key, &mut []).ok_or(Halt::Narrow)?;
            if is_renamed {
                out.labels[step] = self.label(out.labels[step]);
            }
        }
        Ok(())
    }

    /// Leaves one of the first states of each orbit.
    fn apply_to_first_states(&mut self, layout: &Layout, keys: &mut Vec<u64>) {
        let mut kept = IndexSet::new();
        for key in keys.chunks_exact(layout.words) {
            let mut renamed = key.to_vec();
            // The result is a first state too, so it fits.
            let fits = self.canonise(layout, &mut renamed, &mut []).is_some();
            kept.insert(if fits { renamed } else { key.to_vec() });
        }
        *keys = kept.into_iter().flatten().collect();
    }
}
