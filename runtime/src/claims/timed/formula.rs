//! The automaton of an LTL formula, with a clock for each bound of a `within` that has started to run.
//!
//! Of two running bounds on one subformula only the stricter is kept, so one clock for each subformula is enough.

use super::stateless::AtomRunner;
use super::{Follower, Marks, Question, Reaction, TimedEdge};
use crate::bytecode::Temporal;
use crate::claims::BEFORE;
use crate::claims::negation::{self, Nnf, NnfId, NormalForm};
use crate::claims::unfolding::{Obligation, Term, Unfolding, is_satisfied};
use crate::model::{ClockSource, System};
use crate::vm::{Event, Vm, clock_handle};
use indexmap::IndexSet;
use parking_lot::Mutex;
use std::sync::Arc;

/// Numbers sets of obligations. What is left of a running bound is written as 0 there.
#[derive(Clone, Default)]
pub struct FormulaStates(Arc<Mutex<IndexSet<Vec<Obligation>>>>);

pub struct FormulaFollower<'s> {
    atoms: AtomRunner<'s>,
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

    /// The subformulas whose bounds run, in the order of their clocks.
    fn running(obligations: &[Obligation]) -> Vec<NnfId> {
        obligations.iter().filter(|one| !one.is_fresh()).map(|one| one.formula).collect()
    }

    /// Whether the obligation is that which a claim of the form `always(…)` has while all is well.
    fn is_waiting(&self, obligations: &[Obligation]) -> bool {
        let root = self.formula.root;
        obligations == [Obligation::fresh(root)]
            && matches!(self.formula.subformulas[root as usize], Nnf::Eventually(_))
    }

    /// Adds the edge for a term. The bounds of `running` had clocks before.
    fn add(&self, term: Term, running: &[NnfId], reaction: &mut Reaction) {
        let marks = if self.gives_seeds { Marks::new() } else { term.marks(&self.eventualities).into() };
        let mut obligations = term.into_state(&self.formula.subformulas);
        let mut clocks = Vec::new();
        for obligation in &mut obligations {
            let clock = running.iter().position(|&formula| formula == obligation.formula);
            match (obligation.running_bound().map(std::mem::take), clock) {
                (None, _) => {}
                (Some(0), Some(clock)) if self.bound_of(obligation.formula) > 0 => {
                    clocks.push(ClockSource::Kept(clock))
                }
                (Some(_), _) => clocks.push(ClockSource::Set(0)),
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
        let running = Self::running(&self.obligations(state));
        running.into_iter().map(|formula| i64::from(self.bound_of(formula)) + 1).collect()
    }

    fn mark_count(&self) -> usize {
        self.eventualities.len()
    }

    fn react(&mut self, state: u32, events: &[Event], _: bool) -> Reaction {
        // The unfolding is shown a tick, before which each running bound has one tick left or none. What goes on running
        // then has 0 left, which is less than a bound that starts here has, as it should be.
        let mut obligations = self.obligations(state);
        let running = Self::running(&obligations);
        for (clock, left) in obligations.iter_mut().filter_map(Obligation::running_bound).enumerate() {
            let past_the_bound = i64::from(self.bound_of(running[clock])) + 1;
            *left = self.atoms.vm.clocks.is_below(clock_handle(clock), past_the_bound, past_the_bound).into();
        }

        let truths = self.atoms.truths(events);
        let mut reaction = Reaction::default();
        match Unfolding::new(&self.formula.subformulas, &truths, true).all(obligations) {
            Ok(terms) if !is_satisfied(&terms) => {
                for term in terms {
                    self.add(term, &running, &mut reaction);
                }
            }
            _ => reaction.is_broken = true,
        }
        if self.gives_seeds {
            reaction.letter = truths;
        }
        reaction
    }
}
