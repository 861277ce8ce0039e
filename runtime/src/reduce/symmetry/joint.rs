//! Renames a state together with the states of the observers that keep identities.
//!
//! Such an observer must watch a step before it is renamed. So this cannot wrap the state space: the product with the
//! observers calls it.

use super::Symmetry;
use super::renamer::{ABSENT, Renamer};
use super::representatives::Representatives;
use super::unwind::Unwinder;
use crate::claims::{DONE, MonitorTuples};
use crate::model::{DeadVariables, LocalId, Path, System};
use crate::reduce::filter::Filter;
use crate::reduce::plan::Plan;
use crate::space::Halt;
use crate::store::Layout;
use hashbrown::HashMap;
use std::sync::Arc;

/// Takes the monitors' tuples apart for a renamer, and puts them together again.
struct TupleRenamer<'s> {
    tuples: MonitorTuples<'s>,
    /// For each observer that the symmetry knows: its position in a tuple, if this search follows it.
    positions: Vec<Option<usize>>,
    /// This thread's copies of the numbering, in both directions.
    known: Vec<Vec<u32>>,
    numbers: HashMap<Vec<u32>, u32>,
    /// Room for the observers' states, and for the renamed tuple.
    observers: Vec<LocalId>,
    renamed: Vec<u32>,
}

impl TupleRenamer<'_> {
    fn canonise(&mut self, renamer: &mut Renamer, layout: &Layout, key: &mut [u64]) -> Result<(), Halt> {
        let field = layout.monitor();
        while self.known.len() <= field.get(key) as usize {
            self.known.push(self.tuples.get(self.known.len() as u32));
        }
        let tuple = &self.known[field.get(key) as usize];

        self.observers.clear();
        for position in &self.positions {
            let state = position.map_or(DONE, |position| tuple[position]);
            self.observers.push(if state == DONE { ABSENT } else { state });
        }
        let is_renamed = renamer.canonise(layout, key, &mut self.observers).ok_or(Halt::Narrow)?;
        if !is_renamed {
            return Ok(());
        }

        self.renamed.clone_from(tuple);
        for (&position, &state) in self.positions.iter().zip(&self.observers) {
            if let Some(position) = position
                && state != ABSENT
            {
                self.renamed[position] = state;
            }
        }
        let number = *self.numbers.entry_ref(&self.renamed[..]).or_insert_with(|| self.tuples.number(&self.renamed));
        if number > field.mask {
            return Err(Halt::Narrow);
        }
        field.set(key, number);
        Ok(())
    }
}

pub struct JointRenamer<'s> {
    tuples: TupleRenamer<'s>,
    renamer: Renamer<'s>,
    representatives: Representatives,
    system: &'s System<'s>,
    symmetry: Arc<Symmetry>,
    dead: DeadVariables,
}

impl<'s> JointRenamer<'s> {
    /// `None` if the plan has no symmetry, or none of the tuples' members keeps identities.
    pub fn new(system: &'s System<'s>, plan: &Plan, tuples: &MonitorTuples<'s>) -> Option<Self> {
        let symmetry = plan.symmetry.clone()?;
        let position = |observer| tuples.members().iter().position(|member| member == observer);
        let positions: Vec<Option<usize>> = symmetry.observers.iter().map(position).collect();
        if positions.iter().all(Option::is_none) {
            return None;
        }

        let dead = plan.dead.clone();
        Some(JointRenamer {
            tuples: TupleRenamer {
                tuples: tuples.clone(),
                positions,
                known: Vec::new(),
                numbers: HashMap::new(),
                observers: Vec::new(),
                renamed: Vec::new(),
            },
            renamer: Renamer::new(system, &symmetry, &dead),
            representatives: Representatives::default(),
            system,
            symmetry,
            dead,
        })
    }

    /// Leaves one of the system's first states of each orbit.
    pub fn thin_out(&mut self, layout: &Layout, keys: &mut Vec<u64>) {
        self.renamer.apply_to_first_states(layout, keys);
    }

    /// Replaces each key by the one that stands for its orbit.
    #[inline]
    pub fn canonise(&mut self, layout: &Layout, keys: &mut [u64]) -> Result<(), Halt> {
        let rename = |key: &mut [u64], label| self.tuples.canonise(&mut self.renamer, layout, key).map(|()| label);
        self.representatives.replace_all(layout, keys, None, rename)
    }

    /// Undoes the renamings along a path. `targets` are those of its first steps, as they were before renaming.
    pub fn unwind(&mut self, layout: &Layout, targets: Vec<Vec<u64>>, path: &Path) -> Result<Path, Halt> {
        let mut unwinder = Unwinder::new(self.system, &self.symmetry, &self.dead);
        for (mut target, &label) in targets.into_iter().zip(&path.labels[1..]) {
            self.tuples.canonise(&mut unwinder.renamer, layout, &mut target)?;
            unwinder.note(label, true);
        }
        Ok(unwinder.unwind(path))
    }
}
