//! Narrows a refuted LTL formula down to the conjunct that a run breaks.

use crate::bytecode::{ClaimKind, Formula, FormulaId};
use crate::claims::refuter;
use crate::graph::{StoredGraph, cycles};
use crate::model::{Path, System};
use std::collections::BTreeSet;

/// The atoms of that conjunct, going down through `and`, `forall` and `always`.
pub fn culprit_atoms<'s>(system: &'s System<'s>, path: &Path, claim: usize) -> Option<BTreeSet<u32>> {
    let ClaimKind::Linear(temporal) = &system.program.claims[claim].kind else { return None };
    let graph = StoredGraph::of_path(system, path).ok()?;
    let mut formulas = temporal.formulas.clone();
    let mut id = temporal.root();
    loop {
        id = match &temporal.formulas[id as usize] {
            Formula::Always(_, operand) => *operand,
            Formula::And(parts) => *parts.iter().find(|&&part| {
                formulas[id as usize] = Formula::And(vec![part]);
                matches!(
                    cycles::on_graph(system, &graph, &mut refuter(system, temporal, &formulas), false),
                    Ok(Some(_))
                )
            })?,
            _ => return Some(atoms_under(&formulas, id)),
        };
    }
}

fn atoms_under(formulas: &[Formula], root: FormulaId) -> BTreeSet<u32> {
    let mut waiting = BTreeSet::from([root]);
    let mut atoms = BTreeSet::new();
    // Operands stand before their formula, so taking the last each time visits each once.
    while let Some(id) = waiting.pop_last() {
        match &formulas[id as usize] {
            Formula::Atom(atom) => {
                atoms.insert(*atom);
            }
            Formula::And(parts) | Formula::Or(parts) => waiting.extend(parts),
            Formula::Until(_, a, b) => waiting.extend([a, b]),
            Formula::Not(a)
            | Formula::Next(_, a)
            | Formula::Always(_, a)
            | Formula::Eventually(_, a)
            | Formula::Within(_, _, a) => {
                waiting.insert(*a);
            }
        }
    }
    atoms
}
