//! Narrows a refuted LTL formula down to the conjunct that a run breaks.

use crate::bytecode::{ClaimKind, Formula, FormulaId};
use crate::claims::refuter;
use crate::graph::single_run::SingleRun;
use crate::model::{Path, System};
use std::collections::BTreeSet;

/// The atoms of the conjunct that `path` breaks, going down through `and`, `forall` and `always`.
/// `None` if the claim is not LTL, or no conjunct is found.
pub fn culprit_atoms<'s>(system: &'s System<'s>, path: &Path, claim: usize) -> Option<BTreeSet<u32>> {
    let ClaimKind::Linear(temporal) = &system.program.claims[claim].kind else { return None };
    let mut run = SingleRun::new(system, path);
    // The claim, with each conjunction on the way down replaced by the one conjunct that is followed.
    let mut narrowed = temporal.formulas.clone();
    let mut id = temporal.root();
    loop {
        match &temporal.formulas[id as usize] {
            Formula::Always(_, operand) => id = *operand,
            Formula::And(conjuncts) => {
                let mut broken = None;
                for &conjunct in conjuncts {
                    narrowed[id as usize] = Formula::And(vec![conjunct]);
                    let mut monitor = refuter(system, temporal, &narrowed);
                    if let Ok(Some(_)) = run.acceptance(&mut monitor) {
                        broken = Some(conjunct);
                        break;
                    }
                }
                id = broken?;
            }
            _ => return Some(atoms_under(&narrowed, id)),
        }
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
            Formula::Until(_, meanwhile, goal) => waiting.extend([meanwhile, goal]),
            Formula::Not(operand)
            | Formula::Next(_, operand)
            | Formula::Always(_, operand)
            | Formula::Eventually(_, operand)
            | Formula::Within(_, _, operand) => {
                waiting.insert(*operand);
            }
        }
    }
    atoms
}
