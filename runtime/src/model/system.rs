//! A program, with the numbers that all threads and engines give to its states, steps and faults.
//!
//! Numbers are handed out in order of arrival. They never change, but mean nothing to another process.

use super::label::{LONGEST_LEAP, Label, LabelId, Output, Participant, ticks_in};
use super::local_states::{LocalId, LocalStates};
use super::machine::{DeadVariables, Machine};
use crate::budget::Budget;
use crate::bytecode::{Automaton, ClaimKind, Program, Transition, Types};
use crate::vm::Fault;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// The number of a [`Fault`].
pub type FaultId = u32;

pub(super) struct SharedNumbering<T>(Mutex<IndexSet<Arc<T>, RandomState>>);

impl<T: std::hash::Hash + Eq> SharedNumbering<T> {
    fn new() -> Self {
        SharedNumbering(Mutex::default())
    }

    pub(super) fn number(&self, item: T) -> u32 {
        let mut items = self.0.lock();
        let number = items.get_index_of(&item).unwrap_or_else(|| items.insert_full(Arc::new(item)).0);
        number as u32
    }

    pub(super) fn get(&self, number: u32) -> Arc<T> {
        self.0.lock()[number as usize].clone()
    }

    fn count(&self) -> usize {
        self.0.lock().len()
    }

    fn clear(&self) {
        self.0.lock().clear();
    }
}

/// The lower labels stand for the start and the ticks.
pub const FIRST_STEP: LabelId = LONGEST_LEAP + 1;

pub struct System<'p> {
    pub program: &'p Program,
    pub budget: &'p Budget,
    /// Those of each module, then those of each claim. Only an observer among the claims has any.
    local_states: Vec<LocalStates>,
    labels: SharedNumbering<Label>,
    faults: SharedNumbering<Fault>,
    /// The `any` values of the transitions that go through members. Their types may have far too many for ordinals.
    pub(super) listed_values: SharedNumbering<Vec<i64>>,
}

/// Each module, then each claim if it is an observer.
pub fn automata(program: &Program) -> impl Iterator<Item = Option<&Automaton>> {
    let observers = program.claims.iter().map(|claim| match &claim.kind {
        ClaimKind::Observer(observer) => Some(observer),
        _ => None,
    });
    program.modules.iter().map(Some).chain(observers)
}

impl<'p> System<'p> {
    pub fn new(program: &'p Program, budget: &'p Budget) -> Self {
        let states_of = |automaton| LocalStates::new(automaton, &program.types);
        let local_states = automata(program).map(|one| one.map(states_of).unwrap_or_default()).collect();
        System {
            program,
            budget,
            local_states,
            labels: SharedNumbering::new(),
            faults: SharedNumbering::new(),
            listed_values: SharedNumbering::new(),
        }
    }

    /// Drops all numbers. Whatever holds one must be dropped or told too.
    pub fn forget(&self) {
        for states in &self.local_states {
            states.forget();
        }
        self.labels.clear();
        self.faults.clear();
        self.listed_values.clear();
    }

    /// Roughly what the numberings hold.
    pub fn bytes(&self) -> usize {
        let of_states: usize = self.local_states.iter().map(LocalStates::bytes).sum();
        of_states + 256 * (self.labels.count() + self.faults.count() + self.listed_values.count())
    }

    pub fn types(&self) -> &'p Types {
        &self.program.types
    }

    pub fn transition(&self, participant: Participant) -> &'p Transition {
        &self.program.module_of(participant.instance).transitions[participant.variant.transition as usize]
    }

    /// Those of each module, then those of each claim.
    pub fn all_local_states(&self) -> &[LocalStates] {
        &self.local_states
    }

    /// Instances of one module share them.
    pub fn locals_of(&self, instance: u32) -> &LocalStates {
        &self.local_states[self.program.instances[instance as usize].module as usize]
    }

    pub fn locals_of_claim(&self, claim: usize) -> &LocalStates {
        &self.local_states[self.program.modules.len() + claim]
    }

    pub fn machine(&self, instance: u32) -> Machine<'_> {
        Machine::new(self, self.program.module_of(instance), self.locals_of(instance))
    }

    /// A machine that erases what is dead in each location that it comes to.
    pub fn erasing_machine(&self, instance: u32, dead: &DeadVariables) -> Machine<'_> {
        let module = self.program.instances[instance as usize].module;
        self.machine(instance).with_eraser(dead.eraser(module))
    }

    pub fn number_label(&self, label: Label) -> LabelId {
        assert!(!label.participants.is_empty(), "the start, the tick and the leaps have numbers of their own");
        FIRST_STEP + self.labels.number(label)
    }

    /// The label of so many ticks in a row, which are at least one.
    pub fn wait_label(&self, ticks: u32) -> LabelId {
        if ticks <= LONGEST_LEAP {
            return ticks;
        }
        let output = Output { ports: Vec::new(), message: vec![ticks.into()] };
        FIRST_STEP + self.labels.number(Label { output, ..Label::default() })
    }

    /// How many ticks a label stands for, be it a leap or a longer wait.
    pub fn ticks_of(&self, id: LabelId) -> u32 {
        if id < FIRST_STEP {
            return ticks_in(id);
        }
        let label = self.label(id);
        match label.output.message[..] {
            [ticks] if label.participants.is_empty() => ticks as u32,
            _ => 0,
        }
    }

    pub fn label(&self, id: LabelId) -> Arc<Label> {
        id.checked_sub(FIRST_STEP).map_or_else(Arc::default, |number| self.labels.get(number))
    }

    /// The labels that have been numbered so far, apart from the start and the ticks.
    pub fn step_labels(&self) -> Range<LabelId> {
        FIRST_STEP..FIRST_STEP + self.labels.count() as LabelId
    }

    pub fn number_fault(&self, fault: Fault) -> FaultId {
        self.faults.number(fault)
    }

    pub fn fault(&self, id: FaultId) -> Arc<Fault> {
        self.faults.get(id)
    }

    /// For each instance, the local states in which it can start.
    pub fn local_starts(&self) -> Vec<Vec<LocalId>> {
        self.erased_local_starts(&DeadVariables::default())
    }

    /// The same, with what is dead in them erased.
    pub fn erased_local_starts(&self, dead: &DeadVariables) -> Vec<Vec<LocalId>> {
        let mut by_module: Vec<Option<Vec<LocalId>>> = vec![None; self.program.modules.len()];
        let mut by_instance = Vec::new();
        for (number, instance) in (0..).zip(&self.program.instances) {
            let known = &mut by_module[instance.module as usize];
            let starts = known.get_or_insert_with(|| self.erasing_machine(number, dead).first_states());
            by_instance.push(starts.clone());
        }
        by_instance
    }
}
