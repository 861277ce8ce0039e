//! What one instance or observer can do from one location, found by running its bytecode.

mod bodies;
mod eraser;
mod locations;
mod members;
mod patches;
mod prefilter;
mod time;

pub use eraser::{DeadVariables, Eraser, Erasure, ProgramPoint};
pub use patches::{Patch, Recording};
pub use prefilter::Prefilter;

use super::label::Output;
use super::local_states::{LocalId, LocalState, LocalStates, Location};
use super::rules::Timing;
use super::system::System;
use super::timers::{Reset, Valuation};
use super::variants::Variant;
use crate::budget::Budget;
use crate::bytecode::{Automaton, CONTROL, CellRange, Pc, Transition, Trigger, Types, set_bits};
use crate::vm::{Fault, StepEvents, Vm};
use indexmap::IndexSet;
use locations::Postponed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    Resting,
    /// In the body of a transition, at an output that has not been taken yet.
    Parked(Variant, Pc),
    /// Stands for a start whose `initialize` faults.
    FailedStart,
}

/// What a move does to its instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub location: Location,
    /// In the order of their timers.
    pub resets: Vec<Reset>,
    /// Empty unless the machine is [symbolic](Machine::symbolic). Else the clocks are part of the location.
    pub settings: Vec<ClockSetting>,
}

/// A clock's position among those of its automaton, and the value that it is set to.
pub type ClockSetting = (usize, i64);

/// What can start a step in an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Starter {
    /// The parked body, or the fault of a start that has failed.
    Situation,
    /// One of the [candidates](Machine::candidates).
    Transition(Variant),
}

/// One way for a transition to go, as far as this instance is concerned.
#[derive(Debug)]
pub struct Move {
    pub variant: Variant,
    /// Whether it goes on with a parked body.
    pub resumes: bool,
    pub timing: Timing,
    pub output: Option<Output>,
    pub effect: Result<Effect, Box<Fault>>,
}

#[derive(Default)]
pub struct Moves {
    pub moves: Vec<Move>,
    /// The first fault in a guard.
    pub fault: Option<Box<Fault>>,
}

impl Moves {
    fn add_fault(&mut self, fault: Box<Fault>) {
        self.fault.get_or_insert(fault);
    }
}

/// How many cells of `any` values are kept for a transition, so that they need not be worked out again.
const KEPT_ANY_CELLS: usize = 1 << 17;

/// The values of a transition's `any` names in its first variants.
struct AnyValues {
    cells_each: usize,
    cells: Vec<i64>,
}

pub struct Machine<'s> {
    pub automaton: &'s Automaton,
    pub states: &'s LocalStates,
    system: &'s System<'s>,
    types: &'s Types,
    budget: &'s Budget,
    pub vm: Vm,
    /// The first registers of the loaded location: the control state, the variables and the timers' flags.
    pub cells: Vec<i64>,
    pub situation: Situation,
    /// The transitions that have a delay.
    delayed: Vec<u32>,
    /// By transition.
    any_values: Vec<AnyValues>,
    /// By transition: the cells of its `any` names, if it has a listing.
    listed_ranges: Vec<Vec<CellRange>>,
    /// The bits of each of the automaton's cells.
    widths: Vec<u32>,
    /// Room for packing a location, and for the part of it that says where a body is parked.
    words: Vec<u64>,
    parked_cells: Vec<(CellRange, i64)>,
    postponed: Postponed,
    /// Those of the recording that is being made.
    patches: Vec<Patch>,
    eraser: Option<Eraser>,
    /// By timer: what its register can hold.
    timer_ranges: Vec<CellRange>,
    has_dynamic_ticks: bool,
    is_symbolic: bool,
}

impl<'s> Machine<'s> {
    pub fn new(system: &'s System<'s>, automaton: &'s Automaton, states: &'s LocalStates) -> Self {
        let types = system.types();
        let is_delayed = |index: &u32| !automaton.transitions[*index as usize].delays.is_empty();
        let no_values = |one: &Transition| AnyValues { cells_each: types.cells(one.any), cells: Vec::new() };
        let listed_ranges = |one: &Transition| one.listing.map_or(Vec::new(), |_| types.cell_ranges(one.any));
        Machine {
            automaton,
            states,
            system,
            types,
            budget: system.budget,
            vm: Vm::new(&automaton.code),
            cells: vec![0; automaton.cells.len() + automaton.timers.len()],
            situation: Situation::Resting,
            delayed: (0..automaton.transitions.len() as u32).filter(is_delayed).collect(),
            any_values: automaton.transitions.iter().map(no_values).collect(),
            listed_ranges: automaton.transitions.iter().map(listed_ranges).collect(),
            widths: automaton.cells.iter().map(|cell| cell.bits()).collect(),
            words: Vec::new(),
            parked_cells: Vec::new(),
            postponed: Postponed::default(),
            patches: Vec::new(),
            eraser: None,
            timer_ranges: time::timer_ranges(automaton),
            has_dynamic_ticks: automaton.has_dynamic_ticks(),
            is_symbolic: false,
        }
    }

    pub fn with_eraser(self, eraser: Option<Eraser>) -> Self {
        Machine { eraser, ..self }
    }

    /// A machine for a search that keeps all time outside the locations. It loads a handle for each clock, and numbers
    /// a location as if the clocks had their declared values. A timer that cannot count is never marked as running.
    pub fn symbolic(self) -> Self {
        Machine { is_symbolic: true, ..self }
    }

    #[inline]
    pub fn transition(&self, variant: Variant) -> &'s Transition {
        &self.automaton.transitions[variant.transition as usize]
    }

    /// Gives a transition's `any` names their values.
    #[inline]
    pub fn bind(&mut self, variant: Variant) {
        let transition = self.transition(variant);
        let AnyValues { cells_each, cells: known } = &mut self.any_values[variant.transition as usize];
        let registers = &mut self.vm.registers[transition.any_register as usize..][..*cells_each];
        let start = variant.variant as usize * *cells_each;
        if let Some(values) = known.get(start..start + *cells_each) {
            // There are few, and a call to `memcpy` would cost more than they do.
            for (register, value) in registers.iter_mut().zip(values) {
                *register = *value;
            }
            return;
        }
        if transition.listing.is_some() {
            return registers.copy_from_slice(&self.system.listed_values.get(variant.variant));
        }
        self.types.write_nth(transition.any, variant.variant.into(), registers);
        if known.len() == start && start < KEPT_ANY_CELLS {
            known.extend_from_slice(registers);
        }
    }

    /// Whether the guard holds in the registers as they are; leaves the names that it binds there.
    pub fn guard(&mut self, variant: Variant, events: StepEvents) -> Result<bool, Box<Fault>> {
        self.budget.abandon_if_overdue();
        self.bind(variant);
        match self.transition(variant).guard {
            Some(guard) => self.vm.test(&self.automaton.code, self.types, guard, events),
            None => Ok(true),
        }
    }

    /// The variants of the transitions that `wanted` picks and that the control state and the situation allow. Some
    /// whose guards are false may be left out, but none that takes messages. A transition with a listing comes once, and
    /// stands for its [variants](Self::variants_of).
    pub fn candidates<F: Fn(&Trigger) -> bool + Clone>(
        &self,
        wanted: F,
    ) -> impl Iterator<Item = Variant> + Clone + use<'s, F> {
        let transitions = &self.automaton.transitions;
        self.candidate_transitions(wanted).flat_map(|transition| {
            (0..transitions[transition as usize].variants).map(move |variant| Variant { transition, variant })
        })
    }

    /// Those of the [candidates](Self::candidates).
    pub fn candidate_transitions<F: Fn(&Trigger) -> bool + Clone>(
        &self,
        wanted: F,
    ) -> impl Iterator<Item = u32> + Clone + use<'s, F> {
        let control = self.cells[CONTROL];
        let situation = self.situation;
        let is_free = move |transition: &Transition| match situation {
            Situation::Resting => true,
            Situation::Parked(..) => transition.preempt,
            Situation::FailedStart => false,
        };
        let transitions = &self.automaton.transitions;
        self.states.dispatch.transitions_at(&self.cells).filter(move |&number| {
            let one = &transitions[number as usize];
            wanted(&one.trigger) && is_free(one) && one.starts_from(control)
        })
    }

    fn load_declared_values(&mut self, situation: Situation) {
        self.cells.fill(0);
        self.cells[..self.automaton.cells.len()].copy_from_slice(&self.automaton.declared_values);
        self.situation = situation;
        self.vm.write(0, &self.cells);
    }

    /// The ways in which it can start, with no timer running before.
    pub fn starts(&mut self, events: StepEvents) -> Vec<Result<Effect, Box<Fault>>> {
        self.load_declared_values(Situation::Resting);
        let is_start = |trigger: &Trigger| matches!(trigger, Trigger::Initialize);
        if !self.automaton.transitions.iter().any(|transition| is_start(&transition.trigger)) {
            return vec![Ok(self.come_to(Situation::Resting))];
        }
        let mut starts = Vec::new();
        let mut moves = Vec::new();
        for candidate in self.candidates(is_start) {
            for variant in self.variants_of(candidate, events, |fault| starts.push(Err(fault))) {
                match self.guard(variant, events) {
                    Ok(true) => self.fire(variant, events, &mut moves),
                    Ok(false) => {}
                    Err(fault) => starts.push(Err(fault)),
                }
                starts.extend(moves.drain(..).map(|one| one.effect));
            }
        }
        starts
    }

    /// The local states in which it can start, each once.
    pub fn first_states(&mut self) -> Vec<LocalId> {
        // A start takes no notice of the location before it.
        let before = LocalState { location: 0, valuation: Valuation::all_stopped(self.automaton.timers.len()) };
        let mut first_states = IndexSet::<LocalId>::new();
        for start in self.starts(StepEvents::default()) {
            let effect = start.unwrap_or_else(|_| self.failed_start());
            first_states.insert(self.states.after_move(&before, &effect));
        }
        first_states.into_iter().collect()
    }

    /// What stands for the starts that fault.
    pub fn failed_start(&mut self) -> Effect {
        self.load_declared_values(Situation::FailedStart);
        let settings = self.take_settings();
        Effect { location: self.number(Situation::FailedStart), resets: Vec::new(), settings }
    }

    /// The moves that the location just loaded can start, as far as `is_wanted` accepts their timing. Those of a
    /// parked body come first.
    pub fn offers(&mut self, is_wanted: impl Fn(Timing) -> bool, found: &mut Moves) {
        self.offers_by(Starter::Situation, &is_wanted, found);
        for transition in self.spontaneous_transitions() {
            self.offers_of(transition, &is_wanted, found);
        }
    }

    pub fn spontaneous_transitions(&self) -> impl Iterator<Item = u32> + use<'s> {
        self.candidate_transitions(|trigger| matches!(trigger, Trigger::Spontaneous))
    }

    /// The same for all the variants of one of those.
    #[inline]
    pub fn offers_of(&mut self, transition: u32, is_wanted: impl Fn(Timing) -> bool, found: &mut Moves) {
        let Some(set) = self.states.dispatch.required_set(transition) else {
            for variant in 0..self.automaton.transitions[transition as usize].variants {
                self.offers_by(Starter::Transition(Variant { transition, variant }), &is_wanted, found);
            }
            return;
        };
        let members: Vec<u64> = set_bits(self.vm.take_result(set.register, set.cells)).collect();
        for member in members {
            self.offer(Variant { transition, variant: member as u32 }, &is_wanted, found);
        }
    }

    pub fn starters(&self) -> impl Iterator<Item = Starter> + use<'s> {
        let is_spontaneous = |trigger: &Trigger| matches!(trigger, Trigger::Spontaneous);
        let transitions = self.candidates(is_spontaneous).map(Starter::Transition);
        std::iter::once(Starter::Situation).chain(transitions)
    }

    /// The same for one starter. A parked body can only be resumed right after its location was loaded.
    #[inline]
    pub fn offers_by(&mut self, starter: Starter, is_wanted: impl Fn(Timing) -> bool, found: &mut Moves) {
        match (starter, self.situation) {
            (Starter::Situation, Situation::Resting) => {}
            (Starter::Situation, Situation::Parked(variant, output)) => self.resume(variant, output, &mut found.moves),
            (Starter::Situation, Situation::FailedStart) => {
                found.fault = self.starts(StepEvents::default()).into_iter().find_map(Result::err);
                self.load_declared_values(Situation::FailedStart);
            }
            (Starter::Transition(candidate), _) => {
                for variant in self.variants_of(candidate, StepEvents::default(), |fault| found.add_fault(fault)) {
                    self.offer(variant, &is_wanted, found);
                }
            }
        }
    }

    #[inline(always)]
    fn offer(&mut self, variant: Variant, is_wanted: impl Fn(Timing) -> bool, found: &mut Moves) {
        // A guard's fault counts even while the timer is short of its bound.
        if !self.guard_or_fault(variant, found) {
            return;
        }
        if let Some(fault) = self.fault_of_timer(variant) {
            found.add_fault(fault);
        } else if is_wanted(self.timing(variant)) {
            self.fire(variant, StepEvents::default(), &mut found.moves);
        }
    }

    #[inline]
    fn guard_or_fault(&mut self, variant: Variant, found: &mut Moves) -> bool {
        match self.guard(variant, StepEvents::default()) {
            Ok(holds) => holds,
            Err(fault) => {
                found.add_fault(fault);
                false
            }
        }
    }

    /// Loads a local state's location, and gives the moves that it can start with its timers as they are.
    pub fn enabled_offers(&mut self, state: &LocalState) -> Moves {
        let mut found = Moves::default();
        self.load(state.location);
        self.offers(|timing| timing.is_enabled(&state.valuation), &mut found);
        found
    }

    /// Puts a message where a transition's guard looks for it.
    pub fn present(&mut self, variant: Variant, port: u32, values: &[i64]) {
        if let Trigger::Message { ports, offset, message } = &self.transition(variant).trigger {
            self.vm.registers[*offset as usize] = (port - ports.start).into();
            self.vm.write(*message, values);
        }
    }

    pub fn listeners(&self, port: u32) -> impl Iterator<Item = Variant> + Clone + use<'s> {
        self.candidates(move |trigger| matches!(trigger, Trigger::Message { ports, .. } if ports.contains(&port)))
    }

    /// The ways in which the loaded location can take a message. It stays loaded for further messages.
    pub fn receive(&mut self, port: u32, message: &[i64], found: &mut Moves) {
        self.receive_by(self.listeners(port), port, message, found);
    }

    /// The same, where only these of its listeners may.
    pub fn receive_by(
        &mut self,
        takers: impl Iterator<Item = Variant> + Clone,
        port: u32,
        message: &[i64],
        found: &mut Moves,
    ) {
        for otherwise in [false, true] {
            for candidate in takers.clone() {
                if self.transition(candidate).otherwise != otherwise {
                    continue;
                }
                if self.transition(candidate).listing.is_some() {
                    self.present(candidate, port, message);
                }
                for variant in self.variants_of(candidate, StepEvents::default(), |fault| found.add_fault(fault)) {
                    self.present(variant, port, message);
                    if self.guard_or_fault(variant, found) {
                        self.fire(variant, StepEvents::default(), &mut found.moves);
                    }
                }
            }
            if !found.moves.is_empty() {
                return;
            }
        }
    }

    /// Whether a run may end in the loaded location.
    pub fn is_final(&mut self) -> Result<bool, Box<Fault>> {
        let state = &self.automaton.states[self.cells[CONTROL] as usize];
        if self.situation != Situation::Resting || state.mark.is_none() {
            return Ok(false);
        }
        match state.condition {
            Some(condition) => self.vm.test(&self.automaton.code, self.types, condition, StepEvents::default()),
            None => Ok(true),
        }
    }
}
