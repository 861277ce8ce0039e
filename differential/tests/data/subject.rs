//! Runs the real compiler and runtime.

use crate::graph::{Graph, describe};
use crate::support::compile;
use crate::types::join;
use rendez_runtime::budget::Budget;
use rendez_runtime::engine::Options;
use rendez_runtime::model::{Moves, System};
use rendez_runtime::verify::explore;
use std::collections::BTreeSet;

/// The steps of the first instance. Its partner takes every message and has one state.
pub fn graph(source: &str) -> Graph {
    let program = compile(source);
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let types = system.types();
    let module = program.module_of(0);
    let mut machine = system.machine(0);
    let mut waiting = system.local_starts().swap_remove(0);
    let mut seen = BTreeSet::from_iter(waiting.clone());
    let mut graph = Graph::default();
    let mut transitions = 0;
    let show = |cells: &[i64]| {
        let variables = module.variables.iter().filter(|variable| variable.name.starts_with('g'));
        join(variables.map(|variable| types.show(variable.ty, &cells[variable.register as usize..])), "; ")
    };
    while let Some(state) = waiting.pop() {
        machine.load(state);
        let before = show(&machine.cells);
        let mut found = Moves::default();
        machine.offers(&mut found);
        for step in found.moves {
            let after = step.next.ok().map(|next| {
                if seen.insert(next) {
                    waiting.push(next);
                }
                transitions += 1;
                machine.load(next);
                show(&machine.cells)
            });
            let message = step.output.map(|output| types.show(module.ports[0].sends.unwrap(), &output.message));
            *graph.steps.entry(describe(&before, message, after.as_deref())).or_default() += 1;
        }
    }
    let counts = explore(&System::new(&program, &budget), &Options { threads: 1, ..Options::default() });
    assert_eq!((counts.states, counts.transitions), (seen.len() as u64, transitions), "what the search counts");
    Graph { states: seen.len(), ..graph }
}
