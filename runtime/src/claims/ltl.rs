//! The automaton of an LTL formula, built as the search meets its states.
//!
//! A state is a set of obligations on the next position. It is unfolded against one concrete letter at a
//! time, so no guards are needed, and `within(n, p)` is one obligation with a counter. Each eventuality
//! has an acceptance mark, earned by every step that does not put it off: this is a generalised Büchi automaton
//! with the marks on its edges.

use super::letters::Letters;
use super::negation::{Nnf, NnfId, NormalForm};
use super::unfolding::{Obligation, Term, Unfolding, demand, is_satisfied};
use super::{Ageing, Anywhere, BEFORE, BROKEN, Counter, EdgeLists, Monitor, MonitorEdge, Position};
use crate::bytecode::{Span, Temporal};
use crate::model::{System, ticks_in};
use crate::store::Cache;
use crate::vm::Fault;
use hashbrown::HashMap;
use indexmap::IndexSet;
use std::collections::BTreeSet;

pub struct Tableau<'s> {
    system: &'s System<'s>,
    letters: Letters<'s>,
    /// What an accepted run satisfies.
    formula: NormalForm,
    span: Span,
    /// An eventuality's position here is the number of its acceptance mark.
    eventualities: IndexSet<NnfId>,
    states: IndexSet<Vec<Obligation>>,
    mark_sets: IndexSet<Vec<u64>>,
    lists: EdgeLists,
    /// The number of a list of edges, by state, letter and whether the step is a tick.
    step_lists: Cache,
    /// The same for a leap, which is several ticks with one letter: by state, letter and number of ticks.
    leap_lists: HashMap<(u32, u32, u32), u32>,
    /// The state that stands for going wrong at the next position, which may be any tick of a leap.
    restarting_state: Option<u32>,
}

impl<'s> Tableau<'s> {
    pub fn new(system: &'s System<'s>, temporal: &'s Temporal, formula: NormalForm, span: Span) -> Self {
        Tableau {
            system,
            letters: Letters::new(system, &temporal.atoms),
            eventualities: formula.eventualities(),
            formula,
            span,
            states: IndexSet::new(),
            mark_sets: IndexSet::new(),
            lists: EdgeLists::default(),
            step_lists: Cache::new(1),
            leap_lists: HashMap::new(),
            restarting_state: None,
        }
    }

    fn subformula(&self, id: NnfId) -> &Nnf {
        &self.formula.subformulas[id as usize]
    }

    fn no_marks(&self) -> Vec<u64> {
        vec![0; self.mark_count().div_ceil(64)]
    }

    fn number_marks(&mut self, marks: Vec<u64>) -> u32 {
        let (number, _) = self.mark_sets.insert_full(marks);
        number as u32
    }

    fn number_state(&mut self, obligations: Vec<Obligation>) -> u32 {
        let (number, _) = self.states.insert_full(obligations);
        number as u32
    }

    /// The number of the list of edges for one step.
    #[inline(always)]
    fn step_list(&mut self, state: u32, letter: u32, is_tick: bool) -> u32 {
        let key = [u64::from(state) << 32 | u64::from(letter) << 1 | u64::from(is_tick)];
        if let Some(list) = self.step_lists.get(&key) {
            return list;
        }
        let list = self.unfold_state(state, letter, is_tick);
        self.step_lists.put(&key, list);
        list
    }

    /// The number of the list of edges for a leap. Each edge has all the marks that it earns on the way.
    fn leap_list(&mut self, state: u32, letter: u32, ticks: u32) -> u32 {
        if let Some(&list) = self.leap_lists.get(&(state, letter, ticks)) {
            return list;
        }
        // The states after the ticks so far, each with the marks earned on a way to it.
        let mut reached = BTreeSet::new();
        let mut edges = Vec::new();
        for tick in 0..ticks {
            if tick == 0 || self.restarting_state == Some(state) {
                reached.insert((state, self.no_marks()));
            }
            let before_tick = std::mem::take(&mut reached);
            for (source, earned) in before_tick {
                self.system.budget.abandon_if_overdue();
                let list = self.step_list(source, letter, true);
                for &edge in self.lists.get(list) {
                    if edge.state == BROKEN {
                        edges.push(edge);
                    } else {
                        let mut marks = earned.clone();
                        self.earn(edge.marks, &mut marks);
                        reached.insert((edge.state, marks));
                    }
                }
            }
        }
        for (target, marks) in reached {
            let marks = self.number_marks(marks);
            edges.push(MonitorEdge { state: target, marks });
        }
        let list = self.lists.number(edges);
        self.leap_lists.insert((state, letter, ticks), list);
        list
    }

    /// Works out a state's edges for one step, and returns the number of their list.
    #[cold]
    fn unfold_state(&mut self, state: u32, letter: u32, is_tick: bool) -> u32 {
        let obligations = match state {
            BEFORE => vec![Obligation::fresh(self.formula.root)],
            _ => self.states[state as usize].clone(),
        };
        let mut unfolding =
            Unfolding::new(&self.formula.subformulas, self.letters.truths(letter), is_tick, self.system.budget);
        let edges = match unfolding.all(obligations) {
            Err(fault) => vec![MonitorEdge::broken(fault)],
            Ok(terms) if is_satisfied(&terms) => {
                // The automaton is that of the claim's negation, so the run so far is a bad prefix.
                let fault = Fault::new("whatever follows, the formula is false", self.span);
                vec![MonitorEdge::broken(self.system.number_fault(fault))]
            }
            Ok(terms) => terms.into_iter().map(|term| self.edge_for(term)).collect(),
        };
        self.lists.number(edges)
    }

    fn edge_for(&mut self, term: Term) -> MonitorEdge {
        let marks = term.marks(&self.eventualities);
        let state = self.number_state(term.into_state(&self.formula.subformulas));
        let marks = self.number_marks(marks);
        MonitorEdge { state, marks }
    }

    fn counts_positions(&self) -> bool {
        let counts = |nnf: &Nnf| matches!(nnf, Nnf::Next(_) | Nnf::Within(..) | Nnf::Throughout(..));
        self.formula.subformulas.iter().any(counts)
    }
}

impl Ageing for Tableau<'_> {
    fn steady_view(&mut self, position: Position) -> i64 {
        let (_, ticks) = self.letters.steady_at(position);
        ticks
    }

    fn counters(&mut self, state: u32) -> Vec<Counter> {
        let mut obligations = self.states[state as usize].clone();
        let bounds = obligations.iter_mut().filter_map(Obligation::running_bound);
        bounds.map(|left| Counter { value: (*left).into(), end: 0 }).collect()
    }

    fn with_counters(&mut self, state: u32, values: &[i64]) -> u32 {
        let mut obligations = self.states[state as usize].clone();
        for (left, &value) in obligations.iter_mut().filter_map(Obligation::running_bound).zip(values) {
            *left = value as u32;
        }
        self.number_state(obligations)
    }

    fn covers(&self, easier: u32, harder: u32) -> bool {
        let unfolding = Unfolding::new(&self.formula.subformulas, &[], false, self.system.budget);
        let mut pairs = self.states[easier as usize].iter().zip(&self.states[harder as usize]);
        pairs.all(|(&easier, &harder)| unfolding.is_as_strict(harder, easier))
    }
}

impl Monitor for Tableau<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        let letter = self.letters.at(position);
        let list = match ticks_in(position.label) {
            ticks @ 2.. => self.leap_list(state, letter, ticks),
            ticks => self.step_list(state, letter, ticks == 1),
        };
        self.lists.get(list)
    }

    fn mark_count(&self) -> usize {
        self.eventualities.len()
    }

    fn conditional_marks(&self) -> Vec<usize> {
        self.formula.conditional_marks()
    }

    fn demand(&self, state: u32, into: &mut [u64]) {
        demand(&self.states[state as usize], &self.formula.subformulas, &self.eventualities, into);
    }

    fn earn(&self, marks: u32, into: &mut [u64]) {
        for (word, earned) in into.iter_mut().zip(&self.mark_sets[marks as usize]) {
            *word |= earned;
        }
    }

    fn anywhere(&mut self, has_leaps: bool) -> Option<Anywhere> {
        let goals = self.formula.eventual_goals()?;
        // A formula that counts positions must be tried afresh from each tick of a leap. The state that does
        // so may lie on no cycle, or a run could drop its obligations in every round.
        let restarts = has_leaps && self.counts_positions();
        let recur = !restarts && goals.iter().all(|&goal| matches!(self.subformula(goal), Nnf::Always(_)));
        let (any_goal, _) = self.formula.subformulas.insert_full(Nnf::Or(goals.clone()));
        let any_goal = any_goal as NnfId;
        let tried_apart = if recur { goals } else { vec![any_goal] };
        let mut states = Vec::new();
        for goal in tried_apart {
            states.push(self.number_state(vec![Obligation::fresh(goal)]));
        }
        let first = self.number_state(vec![Obligation::fresh(any_goal)]);
        self.restarting_state = restarts.then_some(first);
        Some(Anywhere { first, states, recur })
    }

    fn notes(&self) -> &[bool] {
        self.letters.notes()
    }

    fn forget(&mut self) {
        self.letters.forget();
        self.lists = EdgeLists::default();
        self.step_lists = Cache::new(1);
        self.leap_lists = HashMap::new();
    }
}
