//! Undoes the renamings along a path of the reduced system, so that each identity is the same one throughout.

use super::Symmetry;
use super::renamer::Renamer;
use super::renaming::{Images, compose, inverse};
use crate::budget::Stop;
use crate::model::{DeadVariables, LabelId, LocalId, Path, System, TICK, ticks_in};
use crate::space::{Caches, Stepper, roomy_layout};
use std::sync::Arc;

/// The step into a position of a path, as it was before its target was renamed.
struct Turn {
    label: LabelId,
    images: Images,
}

pub struct Unwinder<'s> {
    system: &'s System<'s>,
    symmetry: Arc<Symmetry>,
    dead: DeadVariables,
    pub renamer: Renamer<'s>,
    /// For each position after the first.
    turns: Vec<Turn>,
}

impl<'s> Unwinder<'s> {
    pub fn new(system: &'s System<'s>, symmetry: &Arc<Symmetry>, dead: &DeadVariables) -> Self {
        Unwinder {
            system,
            symmetry: Arc::clone(symmetry),
            dead: dead.clone(),
            renamer: Renamer::new(system, symmetry, dead),
            turns: Vec::new(),
        }
    }

    fn unchanged(&self) -> Images {
        (0..self.symmetry.identities.count).collect()
    }

    /// Records the next step of the path, whose target the renamer has just canonised if it `is_renamed`.
    pub fn note(&mut self, label: LabelId, is_renamed: bool) {
        let images = if is_renamed { self.renamer.images().to_vec() } else { self.unchanged() };
        self.turns.push(Turn { label, images });
    }

    /// For a path whose steps went through a [`Renamer`], or through nothing. `None` if it is neither.
    pub fn retrace(mut self, path: &Path) -> Result<Option<Path>, Stop> {
        let mut stepper = Stepper::new(self.system, &self.dead, Caches::FOR_SINGLE_RUNS);
        let layout = roomy_layout(self.system);
        for (source, (&label, target)) in path.states.iter().zip(path.labels.iter().zip(&path.states).skip(1)) {
            let mut steps = stepper.steps_from(source)?.0;
            for _ in 1..ticks_in(label) {
                let Some((_, later)) = steps.pop().filter(|last| last.0 == TICK) else { return Ok(None) };
                steps = stepper.steps_from(&later)?.0;
            }
            for tick in steps.iter_mut().filter(|step| step.0 == TICK) {
                tick.0 = ticks_in(label).max(TICK);
            }
            if steps.iter().any(|step| (step.0, &step.1) == (label, target)) {
                self.note(label, false);
                continue;
            }
            let becomes_target = |(taken, state): &(LabelId, Vec<LocalId>)| {
                let mut key = layout.key(state);
                self.renamer.canonise(&layout, &mut key, &mut []).is_some()
                    && layout.locals(&key) == *target
                    && self.renamer.label(*taken) == label
            };
            let Some((taken, _)) = steps.into_iter().find(becomes_target) else { return Ok(None) };
            self.note(taken, true);
        }
        Ok(Some(self.unwind(path)))
    }

    fn renamed(&mut self, state: &[LocalId], images: &Images) -> Vec<LocalId> {
        let mut renamed = state.to_vec();
        for (instance, &local) in (0..).zip(state) {
            let (instance, local) = self.renamer.locals.renamed(&self.symmetry, instance, local, images);
            renamed[instance as usize] = local;
        }
        renamed
    }

    /// For the steps that were noted; any others renamed nothing.
    /// A finite path keeps its last state, of which a fault's message speaks.
    /// A cycle is gone round until its own first state comes back.
    pub fn unwind(mut self, path: &Path) -> Path {
        for &label in path.labels[1 + self.turns.len()..].iter() {
            self.note(label, false);
        }
        let mut frame = self.turns.iter().fold(self.unchanged(), |so_far, turn| compose(&so_far, &turn.images));
        let mut real = Path::default();
        let mut position = 0;
        real.push(path.labels[0], self.renamed(&path.states[0], &frame));
        loop {
            match path.cycle.filter(|_| position == path.length()) {
                Some(start) if real.states[start] != real.states[real.length()] => position = start,
                _ if position == path.length() => return Path { cycle: path.cycle, ..real },
                _ => {}
            }
            let turn = &self.turns[position];
            let label = self.symmetry.label(self.system, turn.label, &frame);
            frame = compose(&inverse(&turn.images), &frame);
            position += 1;
            real.push(label, self.renamed(&path.states[position], &frame));
        }
    }
}
