//! A few runs that between them take every transition of one instance.

use crate::budget::Stop;
use crate::bytecode::Trigger;
use crate::model::{LabelId, LocalId, Path, START, Situation, System};
use crate::space::{Halt, Stepper, Successors};
use crate::store::Numbered;

/// A run goes on to a further transition only if one is this near, in states; else a new run starts.
const NEARBY: usize = 100_000;

pub struct Tour {
    pub runs: Vec<Path>,
    /// By transition.
    pub covered: Vec<bool>,
    /// Set if the budget ended before all that can be reached was covered.
    pub stop: Option<Stop>,
}

struct Walker<'s> {
    system: &'s System<'s>,
    stepper: Stepper<'s>,
}

pub fn tour<'s>(system: &'s System<'s>, instance: u32) -> Tour {
    let mut tour = Tour {
        runs: Vec::new(),
        covered: vec![false; system.program.module_of(instance).transitions.len()],
        stop: None,
    };
    let mut walker = Walker { system, stepper: Stepper::new(system, (system.budget.memory / 8).min(1 << 30)) };
    let wanted = transitions_with_steps(system, instance);
    let mut cover_more = |tour: &mut Tour| {
        let mut path = Path::default();
        let mut machine = system.machine(instance);
        let taken = |label| {
            system
                .label(label)
                .participants
                .iter()
                .find(|part| part.instance == instance)
                .map(|part| part.variant.transition as usize)
        };
        // With nothing left to find, a search would go through every state.
        while wanted.iter().any(|&transition| !tour.covered[transition]) {
            let mut verdicts = hashbrown::HashMap::new();
            let mut is_new = |label, _| {
                *verdicts
                    .entry(label)
                    .or_insert_with(|| taken(label).is_some_and(|transition| !tour.covered[transition]))
            };
            let limit = if path.states.is_empty() { usize::MAX } else { NEARBY };
            if !walker.extend(&mut path, instance, limit, &mut is_new)? {
                break;
            }
            for transition in path.labels.iter().filter_map(|&label| taken(label)) {
                tour.covered[transition] = true;
            }
        }
        let mut is_resting = |_, local| {
            machine.load(local);
            machine.situation == Situation::Resting
        };
        // A test should see the outputs that its last transition still owes.
        if path.states.last().is_some_and(|last| !is_resting(START, last[instance as usize])) {
            walker.extend(&mut path, instance, NEARBY, &mut is_resting)?;
        }
        Ok(path)
    };
    loop {
        let covered_before = tour.covered.clone();
        match cover_more(&mut tour) {
            Ok(path) if path.states.is_empty() => return tour,
            Ok(path) => tour.runs.push(path),
            Err(stop) => return Tour { stop: Some(stop), covered: covered_before, ..tour },
        }
    }
}

/// An `initialize` has steps only if it leaves the instance parked.
fn transitions_with_steps(system: &System, instance: u32) -> Vec<usize> {
    let mut machine = system.machine(instance);
    let all = machine.automaton.transitions.iter().enumerate();
    let mut wanted: Vec<_> = all.filter(|one| !matches!(one.1.trigger, Trigger::Initialize)).map(|one| one.0).collect();
    for start in system.local_starts().swap_remove(instance as usize) {
        machine.load(start);
        if let Situation::Parked(variant, _) = machine.situation {
            wanted.push(variant.transition as usize);
        }
    }
    wanted
}

impl Walker<'_> {
    /// Extends a path, or starts one, by the fewest steps that end in one that `is_goal` accepts, given
    /// its label and the instance's next local state. Says whether there is one within `limit` states.
    fn extend(
        &mut self,
        path: &mut Path,
        instance: u32,
        limit: usize,
        is_goal: &mut dyn FnMut(LabelId, LocalId) -> bool,
    ) -> Result<bool, Stop> {
        let system = self.system;
        let (layout, starts) = self.system.starts()?;
        let sources = path.states.last().map_or(starts, |last| layout.key(last));
        let mut states = Numbered::new(layout)?;
        let mut numbers = Vec::new();
        let mut out = Successors::default();
        states.number_all(&sources, &mut numbers, system.budget)?;
        let mut reached_by: Vec<Option<(u32, LabelId)>> = vec![None; states.count()];
        let mut node: u32 = 0;
        while (node as usize) < states.count().min(limit) {
            system.budget.check()?;
            out.len = 0;
            match self.stepper.expand(&states.layout, states.key(node), &mut out) {
                Err(Halt::Stop(stop)) => return Err(stop),
                Err(Halt::Narrow) => {
                    states.repack(system.widen(&states.layout, 1, true), system.budget)?;
                    continue;
                }
                Ok(_) => {}
            }
            let layout = &states.layout;
            if let Some((label, key)) =
                out.iter(layout.words).find(|(label, key)| is_goal(*label, layout.fields[instance as usize].get(key)))
            {
                let mut steps = vec![(label, layout.locals(key))];
                while let Some((parent, label)) = reached_by[node as usize] {
                    steps.push((label, layout.locals(states.key(node))));
                    node = parent;
                }
                if path.states.is_empty() {
                    steps.push((START, layout.locals(states.key(node))));
                }
                for (label, state) in steps.into_iter().rev() {
                    path.push(label, state);
                }
                return Ok(true);
            }
            numbers.clear();
            states.number_all(&out.keys[..out.len * states.layout.words], &mut numbers, system.budget)?;
            for (&number, &label) in numbers.iter().zip(&out.labels) {
                if number as usize == reached_by.len() {
                    reached_by.push(Some((node, label)));
                }
            }
            node += 1;
            system.budget.states.store(states.count() as u64, std::sync::atomic::Ordering::Relaxed);
        }
        Ok(false)
    }
}
