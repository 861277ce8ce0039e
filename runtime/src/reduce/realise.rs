//! Turns a run of a reduced system into a run of the real one.

use super::symmetry::Unwinder;
use crate::budget::Stop;
use crate::model::TICK;
use crate::model::{LocalId, Machine, Path, START, System, ticks_in};
use crate::space::Stepper;
use hashbrown::HashMap;

struct Follower<'s> {
    reduced: &'s System<'s>,
    stepper: Stepper<'s>,
    /// By module, those of the reduced system.
    machines: HashMap<u32, Machine<'s>>,
}

impl Follower<'_> {
    /// Whether the reduced system has `image` in place of the real `local`.
    fn stands_for(&mut self, image: LocalId, instance: u32, local: LocalId) -> bool {
        let module = self.reduced.program.instances[instance as usize].module;
        local == image
            || self.machines.entry(module).or_insert_with(|| self.reduced.machine(instance)).swept(local) == image
    }

    /// Extends the real run by the reduced run's step to `position`.
    fn follow(&mut self, path: &Path, position: usize, real: &mut Path) -> Result<Option<()>, Stop> {
        let label = path.labels[position];
        let image = &path.states[position];
        let ticks = ticks_in(label);
        for _ in 0..ticks.max(1) {
            let steps = self.stepper.steps_from(&real.states[real.length()])?.0;
            let found = steps.into_iter().find(|(taken, state)| match ticks {
                0 => {
                    *taken == label
                        && (0..).zip(state).all(|(at, &local)| self.stands_for(image[at as usize], at, local))
                }
                _ => *taken == TICK,
            });
            let Some((label, state)) = found else { return Ok(None) };
            real.push(label, state);
        }
        Ok(Some(()))
    }
}

/// `None` if the real system cannot follow, which would be a fault of the reduction.
pub fn realise<'s>(system: &'s System<'s>, reduced: &'s System<'s>, path: &Path) -> Result<Option<Path>, Stop> {
    let unwound = reduced.plan.symmetry.as_ref().map(|symmetry| Unwinder::new(reduced, symmetry).retrace(path));
    let unwound = unwound.transpose()?;
    let Some(path) = unwound.as_ref().map_or(Some(path), Option::as_ref) else { return Ok(None) };
    let mut follower = Follower { reduced, stepper: Stepper::plain(system, 64 << 20), machines: HashMap::new() };
    let start = |(instance, starts): (u32, Vec<LocalId>)| {
        starts.into_iter().find(|&local| follower.stands_for(path.states[0][instance as usize], instance, local))
    };
    let Some(first) = (0..).zip(system.local_starts()).map(start).collect() else { return Ok(None) };
    let mut real = Path::default();
    let mut position = 0;
    real.push(START, first);
    // The real run may have to go round several times before its own state comes back.
    let mut rounds = HashMap::new();
    loop {
        if Some(position) == path.cycle {
            real.cycle = rounds.insert(real.states[real.length()].clone(), real.length());
        }
        match path.cycle {
            _ if real.cycle.is_some() => break,
            Some(start) if position == path.length() => position = start,
            None if position == path.length() => break,
            _ => {
                position += 1;
                if follower.follow(path, position, &mut real)?.is_none() {
                    return Ok(None);
                }
            }
        }
    }
    Ok(Some(real))
}
