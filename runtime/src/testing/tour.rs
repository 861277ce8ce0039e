//! A few runs that between them take every transition of one instance.

use crate::budget::Stop;
use crate::bytecode::Trigger;
use crate::graph::{Chunk, ExpandedNode, NumberedSearch};
use crate::model::{LabelId, LocalId, Machine, Path, START, Situation, System};
use crate::space::Stepper;
use hashbrown::{HashMap, HashSet};

/// A run goes on to a further transition only if one is this near, in states; else a new run starts.
const NEARBY: usize = 100_000;

pub struct Tour {
    pub runs: Vec<Path>,
    /// By transition.
    pub covered: Vec<bool>,
    /// Set if the budget ended before all that can be reached was covered.
    pub stop: Option<Stop>,
}

struct Tourist<'s> {
    system: &'s System<'s>,
    instance: u32,
    stepper: Stepper<'s>,
    machine: Machine<'s>,
    /// The transitions that can take part in a step.
    wanted: Vec<usize>,
}

pub fn tour<'s>(system: &'s System<'s>, instance: u32) -> Tour {
    let covered = vec![false; system.program.module_of(instance).transitions.len()];
    let mut tour = Tour { runs: Vec::new(), covered, stop: None };
    let stepper = Stepper::with_tables(system, (system.budget.memory / 8).min(1 << 30));
    let mut tourist = Tourist {
        system,
        instance,
        stepper,
        machine: system.machine(instance),
        wanted: transitions_with_steps(system, instance),
    };

    loop {
        let mut covered = tour.covered.clone();
        match system.budget.abandonable(|| tourist.next_run(&mut covered)).flatten() {
            Ok(path) if path.states.is_empty() => return tour,
            Ok(path) => {
                tour.runs.push(path);
                tour.covered = covered;
            }
            Err(stop) => return Tour { stop: Some(stop), ..tour },
        }
    }
}

/// An `initialize` has steps only if it leaves the instance parked.
fn transitions_with_steps(system: &System, instance: u32) -> Vec<usize> {
    let mut machine = system.machine(instance);
    let all = machine.automaton.transitions.iter().enumerate();
    let mut wanted: Vec<_> = all.filter(|one| !matches!(one.1.trigger, Trigger::Initialize)).map(|one| one.0).collect();
    for start in system.local_starts().swap_remove(instance as usize) {
        machine.load_state(start);
        if let Situation::Parked(variant, _) = machine.situation {
            wanted.push(variant.transition as usize);
        }
    }
    wanted
}

/// The transition by which an instance takes part in a step, if it does.
fn transition_in(system: &System, label: LabelId, instance: u32) -> Option<usize> {
    let label = system.label(label);
    let participant = label.participants.iter().find(|participant| participant.instance == instance)?;
    Some(participant.variant.transition as usize)
}

impl Tourist<'_> {
    /// A run that takes as many of the transitions that are not `covered` as lie near each other; empty if there is
    /// none left to reach.
    fn next_run(&mut self, covered: &mut [bool]) -> Result<Path, Stop> {
        let Tourist { system, instance, .. } = *self;
        let mut path = Path::default();
        let mut missing: HashSet<usize> = self.wanted.iter().copied().filter(|&one| !covered[one]).collect();
        // With nothing left to find, a search would go through every state.
        while !missing.is_empty() {
            let steps_before = path.labels.len();
            let mut known = HashMap::new();
            let is_new = |label, _| {
                *known
                    .entry(label)
                    .or_insert_with(|| transition_in(system, label, instance).is_some_and(|taken| !covered[taken]))
            };
            let limit = if path.states.is_empty() { usize::MAX } else { NEARBY };
            let is_extended = extend(system, &mut self.stepper, &mut path, instance, limit, is_new)?;
            if !is_extended {
                break;
            }

            for taken in path.labels[steps_before..].iter().filter_map(|&label| transition_in(system, label, instance))
            {
                covered[taken] = true;
                missing.remove(&taken);
            }
        }

        // A test should see the outputs that its last transition still owes.
        let mut is_resting = |local| {
            self.machine.load_state(local);
            self.machine.situation == Situation::Resting
        };
        if path.states.last().is_some_and(|last| !is_resting(last[instance as usize])) {
            extend(system, &mut self.stepper, &mut path, instance, NEARBY, |_, local| is_resting(local))?;
        }
        Ok(path)
    }
}

/// Extends a path, or starts one, by the fewest steps that end in one that `is_goal` accepts, given its label and
/// the instance's next local state. Says whether there is one within `limit` states.
fn extend(
    system: &System,
    stepper: &mut Stepper,
    path: &mut Path,
    instance: u32,
    limit: usize,
    mut is_goal: impl FnMut(LabelId, LocalId) -> bool,
) -> Result<bool, Stop> {
    let mut search = match path.states.last() {
        Some(last) => NumberedSearch::from_state(system, stepper, last)?,
        None => NumberedSearch::from_first_states(system, stepper)?,
    };
    // By node: the node before it, and the step from there.
    let mut parents: Vec<Option<(u32, LabelId)>> = vec![None; search.states.count()];
    let mut chunk = Chunk::default();

    while !search.is_complete() {
        search.expand_next(&mut chunk)?;
        let field = search.states.layout.fields[instance as usize];
        for ExpandedNode { node, labels, targets, .. } in chunk.nodes() {
            if node as usize >= limit {
                return Ok(false);
            }
            for (&label, &target) in labels.iter().zip(targets) {
                if is_goal(label, field.get(search.states.key(target))) {
                    follow_parents(&search, &parents, node, path);
                    path.push(label, search.state(target));
                    return Ok(true);
                }
                if target as usize == parents.len() {
                    parents.push(Some((node, label)));
                }
            }
        }
    }
    Ok(false)
}

/// Extends a path by the way from a root of the search to `node`. A path that is not empty ends in that root.
fn follow_parents(search: &NumberedSearch, parents: &[Option<(u32, LabelId)>], mut node: u32, path: &mut Path) {
    let mut steps = Vec::new();
    while let Some((parent, label)) = parents[node as usize] {
        steps.push((label, node));
        node = parent;
    }
    if path.states.is_empty() {
        steps.push((START, node));
    }
    for (label, node) in steps.into_iter().rev() {
        path.push(label, search.state(node));
    }
}
