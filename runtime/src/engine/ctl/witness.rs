//! Builds the run that shows the value of a CTL formula: a witness if it holds, a counterexample if it does not.
//!
//! The run follows one operator after the other, from the outside in, and ends where the rest would take several runs
//! to show.

use super::Positions;
use super::labelling::Labelling;
use crate::budget::Stop;
use crate::bytecode::{Formula, FormulaId};

impl<P: Positions> Labelling<'_, P> {
    /// The positions at which the formula has the value `truth`, and from which one run can show that.
    pub fn showable(&mut self, id: FormulaId, truth: bool) -> Result<P::Set, Stop> {
        let with_value = self.with_value(id, truth)?;
        match &self.temporal.formulas[id as usize] {
            Formula::Atom(_) => Ok(with_value),
            Formula::Not(operand) => self.showable(*operand, !truth),
            Formula::And(_) | Formula::Or(_) => {
                let Some(parts) = self.parts_that_may_show(id, truth) else { return Ok(with_value) };
                let mut by_a_part = self.positions.nowhere();
                for part in parts {
                    let by_this = self.showable(part, truth)?;
                    by_a_part = self.positions.either(&by_a_part, &by_this)?;
                }
                self.positions.both(&with_value, &by_a_part)
            }
            operator if operator.paths().is_some_and(|paths| paths.one_run_shows(truth)) => Ok(with_value),
            _ => Ok(self.positions.nowhere()),
        }
    }

    /// The parts of an `and` or an `or` of which any one shows its value. `None` if the position itself does: all parts
    /// count, and none is temporal.
    fn parts_that_may_show(&self, id: FormulaId, truth: bool) -> Option<Vec<FormulaId>> {
        let formula = &self.temporal.formulas[id as usize];
        let (Formula::And(parts) | Formula::Or(parts)) = formula else { return None };
        let needs_all_parts = matches!(formula, Formula::And(_)) == truth;
        if !needs_all_parts {
            return Some(parts.clone());
        }

        let temporal_parts: Vec<_> = parts.iter().copied().filter(|&part| self.temporal.is_temporal(part)).collect();
        match temporal_parts.len() {
            0 => None,
            1 => Some(temporal_parts),
            _ => Some(Vec::new()),
        }
    }

    /// Extends a run at whose end the formula has the value `truth`, for as long as one run can show that.
    pub fn show(&mut self, id: FormulaId, truth: bool, run: &mut P::Run) -> Result<(), Stop> {
        let formula = &self.temporal.formulas[id as usize];
        if formula.paths().is_some_and(|paths| !paths.one_run_shows(truth)) {
            return Ok(());
        }

        match (formula, truth) {
            (Formula::Atom(_), _) => Ok(()),
            (&Formula::Not(operand), _) => self.show(operand, !truth, run),
            (Formula::And(_) | Formula::Or(_), _) => {
                for part in self.parts_that_may_show(id, truth).unwrap_or_default() {
                    let showable = self.showable(part, truth)?;
                    if self.positions.ends_in(run, &showable) {
                        return self.show(part, truth, run);
                    }
                }
                Ok(())
            }
            (&Formula::Next(_, operand), _) => {
                let goal = self.with_value(operand, truth)?;
                self.positions.follow_next(run, &goal)?;
                self.show(operand, truth, run)
            }
            (&Formula::Eventually(_, operand), true) | (&Formula::Always(_, operand), false) => {
                let goal = self.with_value(operand, truth)?;
                self.positions.follow_until(run, &self.positions.everywhere(), &goal)?;
                self.show(operand, truth, run)
            }
            (&Formula::Eventually(_, operand), false) | (&Formula::Always(_, operand), true) => {
                let kept = self.with_value(operand, truth)?;
                self.positions.follow_fair_lasso(run, &kept)
            }
            (&Formula::Until(_, meanwhile, goal), true) => {
                self.positions.follow_until(run, &self.values[meanwhile as usize], &self.values[goal as usize])?;
                self.show(goal, truth, run)
            }
            (&Formula::Until(_, meanwhile, goal), false) => {
                // Either `meanwhile` ends before the goal comes, or the goal never comes.
                let not_yet = self.with_value(goal, false)?;
                let ended = self.with_value(meanwhile, false)?;
                let ended = self.positions.both(&not_yet, &ended)?;
                let ends_early = self.positions.follow_until(run, &not_yet, &ended)?;
                if ends_early { Ok(()) } else { self.positions.follow_fair_lasso(run, &not_yet) }
            }
            (&Formula::Within(_, bound, goal), true) => {
                self.positions.follow_fastest(run, bound, &self.values[goal as usize])?;
                self.show(goal, truth, run)
            }
            (&Formula::Within(_, bound, goal), false) => {
                let not_yet = self.with_value(goal, false)?;
                let too_late = self.positions.outlasts(bound, &not_yet)?;
                if self.positions.ends_in(run, &too_late) {
                    return self.positions.follow_past_deadline(run, bound, &not_yet);
                }
                // No run outlasts the bound, so one must avoid the goal for ever while time stands still.
                self.positions.follow_fair_lasso(run, &not_yet)
            }
        }
    }
}
