//! An observer's state and variables along a run.

use super::timeline::Listing;
use rendez_runtime::bytecode::{Automaton, CONTROL};
use rendez_runtime::claims::Observer;
use rendez_runtime::graph::single_run::SingleRun;
use rendez_runtime::model::{Machine, Path, System};

/// Of the states of an observer that has a choice.
const MOST_ALTERNATIVES: usize = 8;

pub struct ObserverLister<'s> {
    system: &'s System<'s>,
    claim: usize,
    machine: Machine<'s>,
}

impl<'s> ObserverLister<'s> {
    pub fn new(system: &'s System<'s>, claim: usize, automaton: &'s Automaton) -> Self {
        ObserverLister { system, claim, machine: Machine::new(system, automaton, system.locals_of_claim(claim)) }
    }

    pub fn list(&mut self, state: u32) -> Listing {
        let automaton = self.machine.automaton;
        let cells = self.machine.view(state, self.system).cells;
        let mut values = Vec::new();
        let control = &automaton.states[cells[CONTROL] as usize];
        if !control.name.is_empty() {
            values.push(("state".to_string(), control.name.clone()));
        }
        for variable in &automaton.variables {
            let value = self.system.types().show(variable.ty, &cells[variable.register as usize..]);
            values.push((variable.name.clone(), value));
        }
        values
    }

    /// The positions at which its listing changes, each with the new one. They end before the step that breaks it.
    pub fn history(&mut self, path: &Path) -> Vec<(usize, Listing)> {
        let system = self.system;
        let mut observer = Observer::new(system, self.claim, self.machine.automaton);
        let mut history: Vec<(usize, Listing)> = Vec::new();
        let record = |position, states: &[u32]| {
            let listing = self.list_any_of(states);
            if history.last().is_none_or(|(_, last)| *last != listing) {
                history.push((position, listing));
            }
        };
        // However that ends, the history is true as far as it goes.
        let _ = SingleRun::new(system, path).follow(&mut observer, path.states.len(), record);
        history
    }

    /// Each name with its values in these states, as in "1 or 2". Empty for an observer that has cut the run.
    fn list_any_of(&mut self, states: &[u32]) -> Listing {
        let listings: Vec<Listing> = states.iter().take(MOST_ALTERNATIVES).map(|&state| self.list(state)).collect();
        let Some(first) = listings.first() else { return Vec::new() };
        let more = if states.len() > MOST_ALTERNATIVES { " or …" } else { "" };
        let entry = |(slot, (name, _)): (usize, &(String, String))| {
            let values: indexmap::IndexSet<&str> = listings.iter().map(|listing| listing[slot].1.as_str()).collect();
            (name.clone(), Vec::from_iter(values).join(" or ") + more)
        };
        first.iter().enumerate().map(entry).collect()
    }
}
