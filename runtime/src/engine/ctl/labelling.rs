//! The positions at which each subformula holds, and those at which its value is needed.

use super::Positions;
use crate::budget::Stop;
use crate::bytecode::{Formula, FormulaId, Paths, Temporal};

pub struct Labelling<'t, P: Positions> {
    pub positions: P,
    pub temporal: &'t Temporal,
    /// By subformula: the positions at which it holds.
    pub values: Vec<P::Set>,
}

impl<P: Positions> Labelling<'_, P> {
    /// The positions at which a subformula has the value `truth`.
    pub fn with_value(&mut self, formula: FormulaId, truth: bool) -> Result<P::Set, Stop> {
        let holds = &self.values[formula as usize];
        if truth { Ok(holds.clone()) } else { self.positions.not(holds) }
    }

    /// The positions at which a formula holds, given those of its operands. A universal operator is the negation of
    /// its existential dual.
    pub fn evaluate(&mut self, formula: &Formula) -> Result<P::Set, Stop> {
        let positions = &mut self.positions;
        let value = |id: FormulaId| &self.values[id as usize];
        let dual = match *formula {
            Formula::Atom(_) => unreachable!("atoms come from the positions"),
            Formula::Not(operand) => return positions.not(value(operand)),
            Formula::And(ref parts) => {
                return parts.iter().try_fold(positions.everywhere(), |all, &part| positions.both(&all, value(part)));
            }
            Formula::Or(ref parts) => {
                return parts.iter().try_fold(positions.nowhere(), |any, &part| positions.either(&any, value(part)));
            }

            Formula::Next(Paths::Some, operand) => return positions.exists_next(value(operand)),
            Formula::Eventually(Paths::Some, goal) => {
                return positions.exists_until(&positions.everywhere(), value(goal));
            }
            Formula::Always(Paths::Some, kept) => return positions.exists_always(value(kept)),
            Formula::Until(Paths::Some, meanwhile, goal) => {
                return positions.exists_until(value(meanwhile), value(goal));
            }
            Formula::Within(Paths::Some, bound, goal) => return positions.exists_within(bound, value(goal)),

            Formula::Next(Paths::All, operand) => {
                let is_false = positions.not(value(operand))?;
                positions.exists_next(&is_false)?
            }
            Formula::Always(Paths::All, kept) => {
                let is_false = positions.not(value(kept))?;
                positions.exists_until(&positions.everywhere(), &is_false)?
            }
            Formula::Eventually(Paths::All, goal) => {
                let not_yet = positions.not(value(goal))?;
                positions.exists_always(&not_yet)?
            }
            Formula::Until(Paths::All, meanwhile, goal) => {
                let not_yet = positions.not(value(goal))?;
                let ended = positions.not(value(meanwhile))?;
                let ended = positions.both(&not_yet, &ended)?;
                let ends_early = positions.exists_until(&not_yet, &ended)?;
                let never = positions.exists_always(&not_yet)?;
                positions.either(&ends_early, &never)?
            }
            Formula::Within(Paths::All, bound, goal) => {
                let not_yet = positions.not(value(goal))?;
                let too_late = positions.outlasts(bound, &not_yet)?;
                // A run may miss the goal for ever without any tick.
                let never = positions.exists_always(&not_yet)?;
                positions.either(&too_late, &never)?
            }
        };
        positions.not(&dual)
    }

    /// For each subformula, the positions at which the claim needs its value. Only there does a fault count.
    pub fn needed_positions(&mut self) -> Result<Vec<P::Set>, Stop> {
        let formulas = &self.temporal.formulas;
        let mut needed = vec![self.positions.nowhere(); formulas.len()];
        needed[self.temporal.root() as usize] = self.positions.first();
        for (id, formula) in formulas.iter().enumerate().rev() {
            for (operand, set) in self.needs_of(formula, needed[id].clone())? {
                needed[operand as usize] = self.positions.either(&needed[operand as usize], &set)?;
            }
        }
        Ok(needed)
    }

    /// Where a formula that is needed `here` needs each operand. It looks ahead only while its value is open.
    fn needs_of(&mut self, formula: &Formula, mut here: P::Set) -> Result<Vec<(FormulaId, P::Set)>, Stop> {
        Ok(match *formula {
            Formula::Atom(_) => Vec::new(),
            Formula::Not(operand) => vec![(operand, here)],
            Formula::And(ref parts) | Formula::Or(ref parts) => {
                // A part is needed only where those to its left have not settled the value.
                let mut needs = Vec::new();
                for &part in parts {
                    let neutral = self.with_value(part, matches!(formula, Formula::And(_)))?;
                    let unsettled = self.positions.both(&here, &neutral)?;
                    needs.push((part, std::mem::replace(&mut here, unsettled)));
                }
                needs
            }
            Formula::Next(_, operand) => vec![(operand, self.positions.successors(&here)?)],
            Formula::Always(_, kept) => vec![(kept, self.positions.reached(&here, &self.values[kept as usize])?)],
            Formula::Eventually(_, goal) | Formula::Within(_, _, goal) => {
                let not_yet = self.with_value(goal, false)?;
                vec![(goal, self.positions.reached(&here, &not_yet)?)]
            }
            Formula::Until(_, meanwhile, goal) => {
                let not_yet = self.with_value(goal, false)?;
                let open = self.positions.both(&self.values[meanwhile as usize], &not_yet)?;
                let reached = self.positions.reached(&here, &open)?;
                vec![(meanwhile, self.positions.both(&reached, &not_yet)?), (goal, reached)]
            }
        })
    }
}
