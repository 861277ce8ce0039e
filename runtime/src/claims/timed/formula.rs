//! The automaton of an LTL formula, with a clock for each bound of a `within` that has started to run.
//!
//! Of two running bounds on one subformula only the stricter is kept, so one clock for each subformula is enough.

use super::stateless::AtomRunner;
use super::{Follower, Marks, Question, Reaction, TimedEdge};
use crate::budget::Budget;
use crate::bytecode::Temporal;
use crate::claims::BEFORE;
use crate::claims::negation::{self, Nnf, NnfId, NormalForm};
use crate::claims::unfolding::{Obligation, Term, Unfolding, demand, is_satisfied};
use crate::model::{ClockSource, System};
use crate::vm::{Event, Vm, clock_handle};
use indexmap::IndexSet;
use parking_lot::Mutex;
use std::sync::Arc;

// In a state, these stand for what is left of a bound that runs.
const ON_A_CLOCK: u32 = 0;
/// It has started with the last tick, and has no clock yet. So if each tick starts it anew, the ticks change nothing.
const JUST_RENEWED: u32 = 1;

/// Numbers sets of obligations.
#[derive(Clone, Default)]
pub struct FormulaStates(Arc<Mutex<IndexSet<Vec<Obligation>>>>);

pub struct FormulaFollower<'s> {
    atoms: AtomRunner<'s>,
    budget: &'s Budget,
    /// What an accepted run satisfies.
    formula: NormalForm,
    eventualities: IndexSet<NnfId>,
    states: FormulaStates,
    /// Whether it follows the formula only until something starts to go wrong, and gives a seed there.
    gives_seeds: bool,
}

impl<'s> FormulaFollower<'s> {
    pub fn new(
        system: &'s System<'s>,
        temporal: &'s Temporal,
        states: &FormulaStates,
        question: Option<Question>,
    ) -> Self {
        let mut formula = negation::linear(temporal);
        // A claim that can go wrong at any position then waits for that in one state.
        if let Some(goals) = formula.eventual_goals() {
            let (any_goal, _) = formula.subformulas.insert_full(Nnf::Or(goals));
            formula.root = formula.subformulas.insert_full(Nnf::Eventually(any_goal as NnfId)).0 as NnfId;
        }
        FormulaFollower {
            atoms: AtomRunner::new(system, &temporal.atoms),
            budget: system.budget,
            eventualities: formula.eventualities(),
            formula,
            states: states.clone(),
            gives_seeds: question.is_none(),
        }
    }

    fn obligations(&self, state: u32) -> Vec<Obligation> {
        if state == BEFORE {
            vec![Obligation::fresh(self.formula.root)]
        } else {
            self.states.0.lock()[state as usize].clone()
        }
    }

    fn bound_of(&self, formula: NnfId) -> u32 {
        match self.formula.subformulas[formula as usize] {
            Nnf::Within(bound, _) | Nnf::Throughout(bound, _) => bound,
            _ => unreachable!("only these have a bound that can run"),
        }
    }

    /// The subformulas whose bounds have clocks, in the order of those.
    fn on_clocks(&self, state: u32) -> Vec<NnfId> {
        let mut obligations = self.obligations(state);
        obligations.retain_mut(|one| one.running_bound().is_some_and(|left| *left == ON_A_CLOCK));
        obligations.iter().map(|one| one.formula).collect()
    }

    /// Whether the obligation is that which a claim of the form `always(…)` has while all is well.
    fn is_waiting(&self, obligations: &[Obligation]) -> bool {
        let root = self.formula.root;
        obligations == [Obligation::fresh(root)]
            && matches!(self.formula.subformulas[root as usize], Nnf::Eventually(_))
    }

    /// Adds the edge for a term. The bounds of `on_clocks` had clocks before.
    fn add(&self, term: Term, on_clocks: &[NnfId], is_tick: bool, reaction: &mut Reaction) {
        let marks = if self.gives_seeds { Marks::new() } else { term.marks(&self.eventualities).into() };
        let mut obligations = term.into_state(&self.formula.subformulas);
        let mut clocks = Vec::new();
        for obligation in &mut obligations {
            let formula = obligation.formula;
            let Some(left) = obligation.running_bound() else { continue };
            let starts_here = *left == self.bound_of(formula);
            *left = ON_A_CLOCK;
            match on_clocks.iter().position(|&other| other == formula) {
                _ if starts_here && is_tick && !self.gives_seeds => *left = JUST_RENEWED,
                _ if starts_here => clocks.push(ClockSource::Set(0)),
                Some(clock) => clocks.push(ClockSource::Kept(clock)),
                None => clocks.push(ClockSource::Set(is_tick.into())),
            }
        }

        let is_seed = self.gives_seeds && !self.is_waiting(&obligations);
        let (state, _) = self.states.0.lock().insert_full(obligations);
        let edge = TimedEdge { state: state as u32, marks, clocks };
        if is_seed {
            reaction.seeds.push((Question::RefutesFormula, edge));
        } else {
            reaction.edges.push(edge);
        }
    }
}

impl Follower for FormulaFollower<'_> {
    fn vm(&mut self) -> &mut Vm {
        &mut self.atoms.vm
    }

    fn maxima(&self, state: u32) -> Vec<i64> {
        self.on_clocks(state).into_iter().map(|formula| i64::from(self.bound_of(formula)) + 1).collect()
    }

    fn mark_count(&self) -> usize {
        self.eventualities.len()
    }

    fn conditional_marks(&self) -> Vec<usize> {
        self.formula.conditional_marks()
    }

    fn demand(&self, state: u32, into: &mut [u64]) {
        demand(&self.obligations(state), &self.formula.subformulas, &self.eventualities, into);
    }

    fn react(&mut self, state: u32, events: &[Event], is_tick: bool) -> Reaction {
        // The unfolding is shown a tick, before which each running bound has one tick left or none. What goes on running
        // then has 0 left, which is less than a bound that starts here has, as it should be.
        let mut obligations = self.obligations(state);
        let on_clocks = self.on_clocks(state);
        for obligation in &mut obligations {
            let formula = obligation.formula;
            let Some(left) = obligation.running_bound() else { continue };
            let past_the_bound = i64::from(self.bound_of(formula)) + 1;
            let elapsed = on_clocks.iter().position(|&other| other == formula).map_or(is_tick.into(), clock_handle);
            *left = self.atoms.vm.clocks.is_below(elapsed, past_the_bound, past_the_bound).into();
        }

        let truths = self.atoms.truths(events);
        let mut reaction = Reaction::default();
        match Unfolding::new(&self.formula.subformulas, &truths, true, self.budget).all(obligations) {
            Ok(terms) if !is_satisfied(&terms) => {
                for term in terms {
                    self.add(term, &on_clocks, is_tick, &mut reaction);
                }
            }
            // Whatever follows, the claim is false; or one of its atoms faults.
            _ => reaction.is_broken = true,
        }
        if self.gives_seeds {
            reaction.letter = truths;
        }
        reaction
    }
}
