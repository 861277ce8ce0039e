//! Builds the run that shows the value of a CTL formula: a witness if it holds, a counterexample if it does not.
//!
//! The graph is already labelled with the value of every subformula at every edge. The run follows one operator
//! after the other, from the outside in, and ends where the rest would take several runs to show.

use super::ctl::Labelling;
use super::region::Region;
use crate::budget::Stop;
use crate::bytecode::{Formula, FormulaId};
use crate::model::{Path, TICK};

/// How one run shows the value of an `and` or an `or`.
enum ShownBy {
    /// All parts count, and none is temporal.
    ThisPosition,
    Operand(FormulaId),
}

impl Labelling<'_, '_> {
    /// Whether one run from `edge` can show that the formula has the value `truth`, which it has.
    pub fn can_show(&self, id: FormulaId, truth: bool, edge: usize) -> bool {
        match &self.temporal.formulas[id as usize] {
            Formula::Atom(_) => true,
            Formula::Not(operand) => self.can_show(*operand, !truth, edge),
            Formula::And(_) | Formula::Or(_) => self.connective_shown_by(id, truth, edge).is_some(),
            operator => operator.paths().is_some_and(|paths| paths.one_run_shows(truth)),
        }
    }

    /// `None` if no single run will do, or if the formula is neither an `and` nor an `or`.
    fn connective_shown_by(&self, id: FormulaId, truth: bool, edge: usize) -> Option<ShownBy> {
        let formula = &self.temporal.formulas[id as usize];
        let (Formula::And(parts) | Formula::Or(parts)) = formula else { return None };
        let shows = |part: FormulaId| self.value(part)[edge] == truth && self.can_show(part, truth, edge);
        let needs_all_parts = matches!(formula, Formula::And(_)) == truth;
        if !needs_all_parts {
            return parts.iter().copied().find(|&part| shows(part)).map(ShownBy::Operand);
        }
        let temporal_parts: Vec<_> = parts.iter().copied().filter(|&part| self.temporal.is_temporal(part)).collect();
        match temporal_parts[..] {
            [] => Some(ShownBy::ThisPosition),
            [only] if shows(only) => Some(ShownBy::Operand(only)),
            _ => None,
        }
    }

    /// Extends a path that ends with `edge`, for as long as one run can show that the formula has the value `truth`.
    pub fn show(&self, id: FormulaId, truth: bool, edge: usize, path: &mut Path) -> Result<(), Stop> {
        const PROMISED: &str = "a run that the labelling promises";
        if !self.can_show(id, truth, edge) {
            return Ok(());
        }
        // Whether an operand has the value that is being shown.
        let agrees = |operand: FormulaId| move |edge: usize| self.value(operand)[edge] == truth;
        match (&self.temporal.formulas[id as usize], truth) {
            (Formula::Atom(_), _) => Ok(()),
            (&Formula::Not(operand), _) => self.show(operand, !truth, edge, path),
            (Formula::And(_) | Formula::Or(_), _) => match self.connective_shown_by(id, truth, edge) {
                Some(ShownBy::Operand(part)) => self.show(part, truth, edge, path),
                Some(ShownBy::ThisPosition) | None => Ok(()),
            },
            (&Formula::Next(_, operand), _) => {
                let mut successors = self.graph.edges(self.graph.targets[edge]);
                let next = successors.find(|&next| agrees(operand)(next)).expect(PROMISED);
                self.graph.follow([next], path);
                self.show(operand, truth, next, path)
            }
            (&Formula::Eventually(_, goal), true) | (&Formula::Always(_, goal), false) => {
                let reached = self.follow_shortest(edge, &|_| true, &agrees(goal), path).expect(PROMISED);
                self.show(goal, truth, reached, path)
            }
            (&Formula::Eventually(_, kept), false) | (&Formula::Always(_, kept), true) => {
                self.follow_fair_lasso(kept, truth, edge, path)
            }
            (&Formula::Until(_, meanwhile, goal), true) => {
                let reached = self.follow_shortest(edge, &agrees(meanwhile), &agrees(goal), path).expect(PROMISED);
                self.show(goal, truth, reached, path)
            }
            (&Formula::Until(_, meanwhile, goal), false) => {
                // Either `meanwhile` ends before the goal comes, or the goal never comes.
                let not_yet = agrees(goal);
                let ends_early = |edge: usize| not_yet(edge) && agrees(meanwhile)(edge);
                match self.follow_shortest(edge, &not_yet, &ends_early, path) {
                    Some(_) => Ok(()),
                    None => self.follow_fair_lasso(goal, false, edge, path),
                }
            }
            (&Formula::Within(_, _, goal), true) => {
                let reached = self.follow_fastest(goal, edge, path)?.expect(PROMISED);
                self.show(goal, truth, reached, path)
            }
            (&Formula::Within(_, bound, goal), false) => self.follow_past_deadline(bound, goal, edge, path),
        }
    }

    /// Extends a path that ends with `edge` to a `goal`, in the fewest steps, and returns its last edge.
    /// Leaves the path as it is if no run gets there while `meanwhile` holds.
    fn follow_shortest(
        &self,
        edge: usize,
        meanwhile: &dyn Fn(usize) -> bool,
        goal: &dyn Fn(usize) -> bool,
        path: &mut Path,
    ) -> Option<usize> {
        let edges = self.graph.shortest(edge..edge + 1, meanwhile, goal)?;
        self.graph.follow(edges[1..].iter().copied(), path);
        edges.last().copied()
    }

    /// Extends a path that ends with `edge` by a fair lasso, on all of which `kept` has the value `truth`.
    fn follow_fair_lasso(&self, kept: FormulaId, truth: bool, edge: usize, path: &mut Path) -> Result<(), Stop> {
        let inside = self.with_value(kept, truth);
        Region::fair(self.system, self.graph, &inside).follow_cycle(self.graph.targets[edge], path)
    }

    /// Extends a path that ends with `edge` to the goal, in the fewest ticks, and returns its last edge.
    fn follow_fastest(&self, goal: FormulaId, mut edge: usize, path: &mut Path) -> Result<Option<usize>, Stop> {
        let graph = self.graph;
        let goal = self.value(goal);
        let fewest_ticks = self.fewest_ticks_to(goal)?;
        let is_tick = |next: usize| graph.labels[next] == TICK;
        let ticks_through = |next: usize| {
            let after = if goal[next] { 0 } else { fewest_ticks[graph.targets[next] as usize] };
            after.saturating_add(is_tick(next).into())
        };
        // One stretch for each tick, so that every search is among nodes that are equally far from the goal.
        while !goal[edge] {
            let node = graph.targets[edge];
            let is_optimal = |next: usize| ticks_through(next) == fewest_ticks[node as usize];
            let ends_stretch = |next: usize| is_optimal(next) && (goal[next] || is_tick(next));
            let Some(stretch) = graph.shortest(graph.edges(node), is_optimal, ends_stretch) else { return Ok(None) };
            edge = stretch[stretch.len() - 1];
            graph.follow(stretch, path);
        }
        Ok(Some(edge))
    }

    /// Extends a path that ends with `edge` by a run that does not reach the goal in `bound` ticks.
    fn follow_past_deadline(&self, bound: u32, goal: FormulaId, edge: usize, path: &mut Path) -> Result<(), Stop> {
        let node = self.graph.targets[edge];
        let not_yet = self.with_value(goal, false);
        let most_ticks = self.most_ticks_inside(&not_yet)?;
        if most_ticks[node as usize] <= i64::from(bound) {
            // No run outlasts the bound, so one must avoid the goal for ever while time stands still.
            return self.follow_fair_lasso(goal, false, edge, path);
        }
        let start = path.labels.len();
        Region::timed(self.system, self.graph, &not_yet).follow_longest(node, &most_ticks, |_| true, path)?;
        // What follows the first tick too many shows nothing more.
        let mut ticks = (start..path.labels.len()).filter(|&at| path.labels[at] == TICK);
        if let Some(too_late) = ticks.nth(bound as usize) {
            path.states.truncate(too_late + 1);
            path.labels.truncate(too_late + 1);
            path.cycle = None;
        }
        Ok(())
    }
}
