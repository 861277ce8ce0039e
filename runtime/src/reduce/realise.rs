//! Turns a run of a reduced graph into a run of the real system.

use super::plan::Plan;
use super::symmetry::Unwinder;
use crate::budget::Stop;
use crate::model::{DeadVariables, LabelId, LocalId, Machine, Path, START, System, TICK, ticks_in};
use crate::space::{Arrival, Stepper, Waiter};
use hashbrown::HashMap;

/// A loop that takes steps closes only when its dead clocks have stopped, which may need more rounds than memory holds.
pub const MOST_POSITIONS_TO_CLOSE: usize = 1 << 22;

/// Walks the real system beside a run whose states have dead variables erased, and whose ticks may be leaps.
struct Follower<'s> {
    system: &'s System<'s>,
    dead: DeadVariables,
    stepper: Stepper<'s>,
    /// By module.
    erasers: HashMap<u32, Machine<'s>>,
}

impl Follower<'_> {
    /// Whether the reduced graph has `image` in place of the real `local`.
    fn stands_for(&mut self, image: LocalId, instance: u32, local: LocalId) -> bool {
        if local == image {
            return true;
        }
        let module = self.system.program.instances[instance as usize].module;
        let machine = self.erasers.entry(module).or_insert_with(|| self.system.erasing_machine(instance, &self.dead));
        machine.erased(local) == image
    }

    fn first_state(&mut self, image: &[LocalId]) -> Option<Vec<LocalId>> {
        let mut state = Vec::new();
        for (instance, starts) in (0..).zip(self.system.local_starts()) {
            state.push(starts.into_iter().find(|&local| self.stands_for(image[instance as usize], instance, local))?);
        }
        Some(state)
    }

    /// Extends the real run by a step of the reduced one. Says whether the real system has it.
    fn follow(&mut self, label: LabelId, image: &[LocalId], real: &mut Path) -> Result<bool, Stop> {
        let ticks = ticks_in(label);
        for _ in 0..ticks.max(1) {
            self.system.budget.check()?;
            let (steps, _) = self.stepper.steps_from(&real.states[real.length()])?;
            let is_the_step = |(taken, state): &Arrival| {
                if ticks > 0 {
                    return *taken == TICK;
                }
                *taken == label
                    && (0..)
                        .zip(state)
                        .all(|(instance, &local)| self.stands_for(image[instance as usize], instance, local))
            };
            let Some((taken, state)) = steps.into_iter().find(is_the_step) else { return Ok(false) };
            real.push(taken, state);
        }
        Ok(true)
    }

    fn follow_run(&mut self, path: &Path) -> Result<Option<Path>, Stop> {
        let Some(first) = self.first_state(&path.states[0]) else { return Ok(None) };
        let mut real = Path::default();
        real.push(START, first);

        // The real run may have to go round several times before its own state comes back.
        let mut loop_entries = HashMap::new();
        let mut position = 0;
        loop {
            if Some(position) == path.cycle {
                if loop_entries.is_empty() && only_idles_from(path, position) {
                    real = run_down_clocks(self.system, real)?;
                }
                real.cycle = loop_entries.insert(real.states[real.length()].clone(), real.length());
                if real.cycle.is_some() {
                    return Ok(Some(real));
                }
                if loop_entries.len() > 2 && real.length() > path.length() + MOST_POSITIONS_TO_CLOSE {
                    return Err(Stop::Memory);
                }
            }

            if position < path.length() {
                position += 1;
                if !self.follow(path.labels[position], &path.states[position], &mut real)? {
                    return Ok(None);
                }
            } else if let Some(start) = path.cycle {
                position = start;
            } else {
                return Ok(Some(real));
            }
        }
    }
}

fn only_idles_from(path: &Path, position: usize) -> bool {
    let is_idle = |at: usize| path.labels[at] == TICK && path.states[at] == path.states[position];
    (position + 1..=path.length()).all(is_idle)
}

/// Extends a real run whose reduced image ends where a tick is idle. A dead clock stands still in that image, but the
/// real tick is idle only once it has stopped.
pub fn run_down_clocks<'s>(system: &'s System<'s>, mut real: Path) -> Result<Path, Stop> {
    let mut waiter = Waiter::new(system);
    // If time cannot pass for that long, the run fails its replay.
    waiter.wait_until_idle(&mut real)?;
    Ok(waiter.spell_out(real))
}

impl Plan {
    pub fn may_erase_clocks(&self, system: &System) -> bool {
        let mut modules = system.program.modules.iter().zip(self.dead.0.iter());
        modules.any(|(module, analysis)| analysis.is_some() && !module.clocks.is_empty())
    }

    /// `None` if the real system cannot follow, which would be a fault of a reduction.
    pub fn realise<'s>(&self, system: &'s System<'s>, mut path: Path) -> Result<Option<Path>, Stop> {
        if self.used.is_empty() {
            return Ok(Some(path));
        }

        if let Some(symmetry) = &self.symmetry {
            let Some(unwound) = Unwinder::new(system, symmetry, &self.dead).retrace(&path)? else { return Ok(None) };
            path = unwound;
        }

        let stepper = Stepper::for_single_runs(system);
        Follower { system, dead: self.dead.clone(), stepper, erasers: HashMap::new() }.follow_run(&path)
    }
}
