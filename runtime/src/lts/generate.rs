//! Lists every state of a system, breadth first, with its visible and internal steps.

use super::actions::Visibility;
use super::{Action, INTERNAL, Lts};
use crate::budget::Stop;
use crate::model::System;
use crate::space::{Halt, Stepper, Successors};
use crate::store::Numbered;
use crate::verify::Counts;
use indexmap::IndexSet;
use std::sync::atomic::Ordering::Relaxed;

pub struct Generated {
    /// Several first states are reached by internal steps from an added one.
    pub lts: Lts,
    /// The text of each action; that of [`INTERNAL`] is empty.
    pub actions: Vec<String>,
    /// How many states have an error. The step that meets it is not in the graph.
    pub errors: u64,
}

/// Fills in `counts` as `explore` would, also if it is stopped.
pub fn generate<'s>(
    system: &'s System<'s>,
    visibility: &Visibility,
    with_idle_ticks: bool,
    counts: &mut Counts,
) -> Result<Generated, Stop> {
    system.budget.announce("exploring");
    let budget = system.budget;
    let (layout, first_keys) = system.starts()?;
    let mut stepper = Stepper::new(system, (budget.memory / 6).min(1 << 30));
    let mut states = Numbered::new(layout)?;
    let mut targets = Vec::new();
    let mut out = Successors::default();
    let mut lts = Lts::new();
    let mut edges = Vec::new();
    let mut errors = 0;
    let mut actions = IndexSet::from([String::new()]);
    let mut action_of = Vec::<Option<Action>>::new();
    states.number_all(&first_keys, &mut targets, budget)?;
    let added = u32::from(targets.len() > 1);
    if added == 1 {
        lts.push(&targets.iter().map(|first| (INTERNAL, first + 1)).collect::<Vec<_>>())?;
    }
    let mut state = 0;
    while (state as usize) < states.count() {
        budget.check()?;
        out.len = 0;
        let diagnosis = match stepper.expand(&states.layout, states.key(state), &mut out) {
            Ok(diagnosis) => diagnosis,
            Err(Halt::Stop(stop)) => return Err(stop),
            Err(Halt::Narrow) => {
                states.repack(system.widen(&states.layout, 1, true), budget)?;
                continue;
            }
        };
        let counted = out.len - usize::from(diagnosis.is_idle);
        let listed = if with_idle_ticks { out.len } else { counted };
        targets.clear();
        edges.clear();
        states.number_all(&out.keys[..listed * states.layout.words], &mut targets, budget)?;
        for (&label, target) in out.labels.iter().zip(&targets) {
            action_of.resize(action_of.len().max(label as usize + 1), None);
            let number = || actions.insert_full(visibility.action(system, label).unwrap_or_default()).0 as Action;
            edges.push((*action_of[label as usize].get_or_insert_with(number), target + added));
        }
        lts.push(&edges)?;
        state += 1;
        errors += u64::from(diagnosis.blame.is_some());
        counts.deadlocks += u64::from(diagnosis.is_deadlock);
        counts.states = states.count() as u64;
        counts.transitions += counted as u64;
        budget.states.store(counts.states, Relaxed);
    }
    Ok(Generated { lts, actions: actions.into_iter().collect(), errors })
}
