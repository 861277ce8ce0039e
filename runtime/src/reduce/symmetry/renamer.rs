//! Finds the state that stands for an orbit.

use super::Symmetry;
use super::locals::{Holder, Locals};
use super::memory::{Memory, NO_PROFILE, UNKNOWN, Weight, slice};
use super::renaming::Id;
use super::representatives::Representatives;
use super::sorter::Sorter;
use crate::model::{DeadVariables, LONGEST_LEAP, LabelId, LocalId, System};
use crate::reduce::filter::{Expanded, Filter};
use crate::space::{Halt, Successors};
use crate::store::Layout;
use indexmap::IndexSet;
use std::sync::Arc;

/// In place of the local state of an observer that has no more to say.
pub const ABSENT: LocalId = LocalId::MAX;
const MOST_BYTES: usize = 256 << 20;

/// The images of some identities as one number, if they fit.
#[inline]
fn packed(ids: impl ExactSizeIterator<Item = Id>, images: &[Id]) -> Option<u128> {
    let bits = Layout::width_for(images.len());
    if ids.len() * bits as usize > 128 {
        return None;
    }
    Some(ids.fold(0, |all, id| all << bits | u128::from(images[usize::from(id)])))
}

pub struct Renamer<'s> {
    system: &'s System<'s>,
    symmetry: Arc<Symmetry>,
    pub locals: Locals<'s>,
    memory: Memory,
    /// Past this, the memory is dropped.
    most_bytes: usize,
    pub(super) sorter: Sorter,
    /// By holder, for the state at hand.
    profiles: Vec<u32>,
    /// Those of the profiles that have relations.
    relating: Vec<u32>,
    /// The local states that change, each with its new holder.
    changes: Vec<(Holder, LocalId)>,
    representatives: Representatives,
}

impl<'s> Renamer<'s> {
    pub fn new(system: &'s System<'s>, symmetry: &Arc<Symmetry>, dead: &DeadVariables) -> Self {
        Renamer {
            system,
            symmetry: Arc::clone(symmetry),
            locals: Locals::new(system, dead),
            memory: Memory::new(system.program.instances.len() + symmetry.observers.len()),
            most_bytes: (system.budget.memory / 32).min(MOST_BYTES),
            sorter: Sorter::new(&symmetry.classes),
            profiles: Vec::new(),
            relating: Vec::new(),
            changes: Vec::new(),
            representatives: Representatives::default(),
        }
    }

    /// The renaming that was found last.
    pub fn images(&self) -> &[Id] {
        &self.sorter.images
    }

    /// Picks the renaming for a state, given as the local state of each holder. Says whether it moves any identity.
    #[inline]
    fn pick(&mut self, state: impl Iterator<Item = LocalId>) -> bool {
        if self.memory.bytes() > self.most_bytes {
            self.memory = Memory::new(self.memory.numbers.len());
        }
        let memory = &mut self.memory;
        let weights = &mut self.sorter.weights;
        weights.fill(0);
        self.profiles.clear();
        self.relating.clear();

        for (holder, local) in (0..).zip(state) {
            let number = match memory.numbers[holder as usize].get(local as usize) {
                Some(&number) if number != NO_PROFILE => number,
                _ if local == ABSENT => NO_PROFILE,
                _ => {
                    let facts = self.locals.facts(&self.symmetry, holder, local);
                    memory.learn(holder, local, &facts, self.symmetry.identities.count)
                }
            };

            let profile = &memory.profiles[number as usize];
            for &Weight { id, sum } in slice(&memory.weights, &profile.weights) {
                weights[usize::from(id)] = weights[usize::from(id)].wrapping_add(sum);
            }
            self.profiles.push(number);
            if !profile.relations.is_empty() {
                self.relating.push(number);
            }
        }

        let relations_of = |&number: &u32| slice(&memory.relations, &memory.profiles[number as usize].relations);
        let relations = self.relating.iter().flat_map(relations_of);
        let relations = relations.map(|relation| (relation.hash, slice(&memory.related, &relation.ids)));
        let has_relations = !self.relating.is_empty();
        self.sorter.sort(has_relations.then_some(relations))
    }

    /// Lists what the renaming that was just picked does to the same state.
    #[inline]
    fn list_changes(&mut self, local_of: impl Fn(usize) -> LocalId) {
        let memory = &mut self.memory;
        let images = &self.sorter.images;
        self.changes.clear();
        for (holder, &number) in self.profiles.iter().enumerate() {
            let profile = &memory.profiles[number as usize];
            let mentioned = slice(&memory.weights, &profile.weights);
            if mentioned.iter().all(|weight| images[usize::from(weight.id)] == weight.id) {
                continue;
            }

            let mut compute = || self.locals.renamed(&self.symmetry, holder as Holder, local_of(holder), images);
            let change = if let [only] = mentioned {
                let image = images[usize::from(only.id)];
                let known = &mut memory.single_images[profile.first_image as usize + usize::from(image)];
                if *known == UNKNOWN {
                    *known = compute();
                }
                *known
            } else if let Some(key) = packed(mentioned.iter().map(|weight| weight.id), images) {
                *memory.images.entry((number, key)).or_insert_with(compute)
            } else {
                compute()
            };
            self.changes.push(change);
        }
    }

    /// Replaces a state, and the states of the [`Symmetry::observers`] if they are given, by those that stand for
    /// their orbit. Gives whether any identity was moved, or `None` if the result does not fit the layout.
    #[inline]
    pub fn canonise(&mut self, layout: &Layout, key: &mut [u64], observers: &mut [LocalId]) -> Option<bool> {
        // The last field is the monitor's.
        let fields = &layout.fields[..layout.fields.len() - 1];
        let state = fields.iter().map(|field| field.get(key)).chain(observers.iter().copied());
        let moves_an_identity = self.pick(state);
        if !moves_an_identity {
            return Some(false);
        }

        self.list_changes(|holder| match fields.get(holder) {
            Some(field) => field.get(key),
            None => observers[holder - fields.len()],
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
        let keys = &mut out.keys[expanded.first_step * layout.words..out.len * layout.words];
        let labels = self.symmetry.sees_events.then_some(&mut out.labels[expanded.first_step..out.len]);

        let mut representatives = std::mem::take(&mut self.representatives);
        let result = representatives.replace_all(layout, keys, labels, |key, label| {
            let is_renamed = self.canonise(layout, key, &mut []).ok_or(Halt::Narrow)?;
            Ok(if is_renamed { self.label(label) } else { label })
        });
        self.representatives = representatives;
        result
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
