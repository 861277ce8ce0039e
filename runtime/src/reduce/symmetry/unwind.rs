//! Undoes the renamings along a path of the reduced system, so that each identity is the same one throughout.

use super::Symmetry;
use super::renamer::Renamer;
use super::renaming::{Images, compose, inverse};
use crate::budget::Stop;
use crate::model::{DeadVariables, LabelId, LocalId, Path, System, TICK, ticks_in};
use crate::space::{Arrival, Caches, Stepper, roomy_layout};
use crate::store::Layout;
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

    /// Records the next step of the path, whose target the renamer has just canonised if it `is_renamed`.
    pub fn note(&mut self, label: LabelId, is_renamed: bool) {
        let images = if is_renamed { self.renamer.images().to_vec() } else { self.symmetry.unchanged() };
        self.turns.push(Turn { label, images });
    }

    /// For a path whose steps went through a [`Renamer`], or through nothing. `None` if it is neither.
    pub fn retrace(mut self, path: &Path) -> Result<Option<Path>, Stop> {
        let mut stepper = Stepper::new(self.system, &self.dead, Caches::FOR_SINGLE_RUNS);
        let layout = roomy_layout(self.system);
        for position in 1..path.states.len() {
            let label = path.labels[position];
            let target = &path.states[position];
            let Some(steps) = candidate_steps(&mut stepper, &path.states[position - 1], label)? else {
                return Ok(None);
            };

            // A finite run may end at the first tick of a leap, and then has the state of the leap's end. Nothing
            // follows that would need its renaming, and the real system finds its own state after a tick.
            let is_last_tick = label == TICK && position == path.length() && path.cycle.is_none();
            if steps.iter().any(|(taken, state)| *taken == label && state == target) {
                self.note(label, false);
            } else if let Some(taken) = self.find_renamed_step(&layout, steps, label, target) {
                self.note(taken, true);
            } else if is_last_tick {
                self.note(label, false);
            } else {
                return Ok(None);
            }
        }
        Ok(Some(self.unwind(path)))
    }

    /// The first of the steps that the renamer turns into `label` and `target`. It is left with that renaming.
    fn find_renamed_step(
        &mut self,
        layout: &Layout,
        steps: Vec<Arrival>,
        label: LabelId,
        target: &[LocalId],
    ) -> Option<LabelId> {
        for (taken, state) in steps {
            let mut key = layout.key(&state);
            let fits = self.renamer.canonise(layout, &mut key, &mut []).is_some();
            if fits && layout.locals(&key) == target && self.renamer.label(taken) == label {
                return Some(taken);
            }
        }
        None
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

        // From the identities of the path's state at hand to those of the real run.
        let mut to_real = self.symmetry.unchanged();
        for turn in &self.turns {
            to_real = compose(&to_real, &turn.images);
        }
        let mut real = Path::default();
        real.push(path.labels[0], self.renamed(&path.states[0], &to_real));

        let mut position = 0;
        loop {
            if position == path.length() {
                match path.cycle {
                    Some(start) if real.states[start] != real.states[real.length()] => position = start,
                    _ => return Path { cycle: path.cycle, ..real },
                }
            }

            let turn = &self.turns[position];
            let label = self.symmetry.label(self.system, turn.label, &to_real);
            to_real = compose(&inverse(&turn.images), &to_real);
            position += 1;
            real.push(label, self.renamed(&path.states[position], &to_real));
        }
    }
}

/// The steps from `source` among which one with this label would be. For a leap they are those before its last tick,
/// which gets the leap's label; `None` if time cannot pass that far.
fn candidate_steps(stepper: &mut Stepper, source: &[LocalId], label: LabelId) -> Result<Option<Vec<Arrival>>, Stop> {
    let ticks = ticks_in(label);
    let (mut steps, _) = stepper.steps_from(source)?;
    for _ in 1..ticks {
        let Some((TICK, later)) = steps.pop() else { return Ok(None) };
        (steps, _) = stepper.steps_from(&later)?;
    }

    for (taken, _) in &mut steps {
        if *taken == TICK {
            *taken = ticks.max(TICK);
        }
    }
    Ok(Some(steps))
}
