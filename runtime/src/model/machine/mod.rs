//! What one instance or observer can do from one local state, found by running its bytecode.

mod numbering;
mod timers;

use crate::bytecode::{Automaton, CONTROL, CellRange, Pc, Reg, Trigger, Types};
use crate::reduce::Sweeper;
use crate::store::Interner;
use crate::vm::{Exit, Fault, StepEvents, Vm};
use parking_lot::Mutex;

/// The number of a local state among those of its module.
pub type LocalId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub transition: u32,
    pub variant: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    Resting,
    Parked(Variant, Pc),
    /// Stands for a start whose `initialize` faults.
    FailedStart,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Output {
    /// Empty if there is no receiver.
    pub ports: Vec<u32>,
    pub message: Vec<i64>,
}

/// One way for a transition to go, as far as this instance is concerned.
#[derive(Debug)]
pub struct Move {
    pub variant: Variant,
    pub output: Option<Output>,
    pub next: Result<LocalId, Box<Fault>>,
}

#[derive(Default)]
pub struct Moves {
    pub moves: Vec<Move>,
    /// The first fault in a guard.
    pub fault: Option<Box<Fault>>,
}

const KEPT_ANY_CELLS: usize = 4096;

pub struct Machine<'s> {
    pub automaton: &'s Automaton,
    types: &'s Types,
    locals: &'s Mutex<Interner>,
    pub vm: Vm,
    /// The state that was loaded: its control state, variables and timers.
    pub cells: Vec<i64>,
    pub situation: Situation,
    delayed: Vec<u32>,
    /// By transition: the cells of its `any` names, and their values in its first variants.
    any_values: Vec<(usize, Vec<i64>)>,
    /// The bits of each cell.
    widths: Vec<u32>,
    words: Vec<u64>,
    /// While set, a move holds a ticket in place of a number: looking up many states at once hides the
    /// misses of the cache. [`Machine::number_deferred`] gives each ticket its number.
    pub defers: bool,
    deferred: (Vec<u64>, Vec<usize>),
    pub deferred_numbers: Vec<LocalId>,
    parked_cells: Vec<(CellRange, i64)>,
    sweeper: Option<Sweeper<'s>>,
}

impl<'s> Machine<'s> {
    pub fn new(automaton: &'s Automaton, types: &'s Types, locals: &'s Mutex<Interner>) -> Self {
        let is_delayed = |index: &u32| !automaton.transitions[*index as usize].delays.is_empty();
        Machine {
            automaton,
            types,
            locals,
            vm: Vm::new(&automaton.code),
            cells: automaton.declared_values.clone(),
            situation: Situation::Resting,
            delayed: (0..automaton.transitions.len() as u32).filter(is_delayed).collect(),
            any_values: automaton.transitions.iter().map(|one| (types.cells(one.any), Vec::new())).collect(),
            widths: automaton.cells.iter().map(|cell| cell.bits()).collect(),
            words: Vec::new(),
            defers: false,
            deferred: Default::default(),
            deferred_numbers: Vec::new(),
            parked_cells: Vec::new(),
            sweeper: None,
        }
    }

    /// Gives a transition's `any` names their values.
    #[inline]
    pub fn bind(&mut self, Variant { transition: index, variant }: Variant) {
        let transition = &self.automaton.transitions[index as usize];
        let (cells, known) = &mut self.any_values[index as usize];
        let registers = &mut self.vm.registers[transition.any_register as usize..][..*cells];
        match known.get(variant as usize * *cells..(variant as usize + 1) * *cells) {
            Some(values) => {
                for (register, value) in registers.iter_mut().zip(values) {
                    *register = *value;
                }
            }
            None => {
                self.types.write_nth(transition.any, variant.into(), registers);
                if known.len() == variant as usize * *cells && known.len() < KEPT_ANY_CELLS {
                    known.extend_from_slice(registers);
                }
            }
        }
    }

    /// Whether the guard holds in the registers as they are; leaves the names that it binds there.
    pub fn guard(&mut self, variant: Variant, step: StepEvents) -> Result<bool, Box<Fault>> {
        self.bind(variant);
        let guard = self.automaton.transitions[variant.transition as usize].guard;
        guard.map_or(Ok(true), |guard| self.vm.test(&self.automaton.code, self.types, guard, step))
    }

    /// Runs a body from `pc` through all its alternatives, then puts the loaded state back.
    fn run(&mut self, variant: Variant, mut pc: Pc, may_output: bool, step: StepEvents, moves: &mut Vec<Move>) {
        let automaton = self.automaton;
        let mut outputs = Vec::<Output>::new();
        self.vm.refuel();
        // An alternative's tag says which output came before it, counted from 1.
        self.vm.tag = 0;
        loop {
            let mut send = |vm: &mut Vm, ports: Vec<u32>, message: Reg| {
                let ty = ports.first().and_then(|&port| automaton.ports[port as usize].sends);
                outputs.push(Output {
                    ports,
                    message: vm.read(message, ty.map_or(0, |ty| self.types.cells(ty))).to_vec(),
                });
                vm.tag = outputs.len() as u32;
            };
            let next = match self.vm.run(&automaton.code, self.types, pc, step) {
                Exit::Park(at) if may_output && self.vm.tag == 0 => {
                    pc = at + 1;
                    continue;
                }
                Exit::Output { port, message, resume } => {
                    send(&mut self.vm, vec![port], message);
                    pc = resume;
                    continue;
                }
                Exit::Multicast { ports, message, resume } => {
                    send(&mut self.vm, ports, message);
                    pc = resume;
                    continue;
                }
                Exit::Park(at) => Some(Ok(self.settle(Situation::Parked(variant, at)))),
                Exit::End => {
                    if let Some(to) = automaton.transitions[variant.transition as usize].to {
                        self.vm.registers[CONTROL] = to.into();
                    }
                    Some(Ok(self.settle(Situation::Resting)))
                }
                Exit::Fault(fault) => Some(Err(fault)),
                Exit::Forked => None,
                Exit::Yield(_) | Exit::Reads { .. } => unreachable!("a body has no value"),
            };
            let tag = self.vm.tag as usize;
            let alternative = self.vm.next_alternative(&automaton.code);
            let output =
                |at: usize| if alternative.is_none() { std::mem::take(&mut outputs[at]) } else { outputs[at].clone() };
            let output = tag.checked_sub(1).map(output);
            moves.extend(next.map(|next| Move { variant, output, next }));
            match alternative {
                Some(start) => pc = start,
                None => return self.vm.write(0, &self.cells),
            }
        }
    }

    /// Takes a transition whose guard has just held.
    pub fn fire(&mut self, variant: Variant, may_output: bool, step: StepEvents, moves: &mut Vec<Move>) {
        let transition = &self.automaton.transitions[variant.transition as usize];
        if !transition.delays.is_empty() {
            self.vm.registers[transition.timer as usize + variant.variant as usize] = 0;
        }
        self.run(variant, transition.body, may_output, step, moves);
    }

    /// The variants of the transitions that `wanted` picks and that the control state and the situation allow.
    pub fn candidates<F: Fn(&Trigger) -> bool + Clone>(
        &self,
        wanted: F,
    ) -> impl Iterator<Item = Variant> + Clone + use<'s, F> {
        let control = self.cells[CONTROL];
        let situation = self.situation;
        let is_free = move |preempt| situation == Situation::Resting || preempt && situation != Situation::FailedStart;
        (self.automaton.transitions.iter().zip(0..))
            .filter(move |(one, _)| wanted(&one.trigger) && is_free(one.preempt) && one.starts_from(control))
            .flat_map(|(one, transition)| (0..one.variants).map(move |variant| Variant { transition, variant }))
    }

    /// The local states in which it can start, or the faults that stand in their place.
    pub fn starts(&mut self, step: StepEvents) -> Vec<Result<LocalId, Box<Fault>>> {
        self.cells = self.automaton.declared_values.clone();
        self.situation = Situation::Resting;
        self.vm.write(0, &self.cells);
        let is_start = |trigger: &Trigger| matches!(trigger, Trigger::Initialize);
        if !self.automaton.transitions.iter().any(|transition| is_start(&transition.trigger)) {
            return vec![Ok(self.settle(Situation::Resting))];
        }
        let mut moves = Vec::new();
        for variant in self.candidates(is_start) {
            match self.guard(variant, step) {
                Ok(true) => self.fire(variant, false, step, &mut moves),
                Ok(false) => {}
                Err(fault) => moves.push(Move { variant, output: None, next: Err(fault) }),
            }
        }
        moves.into_iter().map(|one| one.next).collect()
    }

    pub fn stillborn(&mut self) -> LocalId {
        self.vm.write(0, &self.automaton.declared_values);
        self.keep_parked(Situation::FailedStart);
        self.intern()
    }

    /// The steps that the state just loaded can start. A parked output's come first, and are counted.
    pub fn offers(&mut self, found: &mut Moves) -> usize {
        match self.situation {
            Situation::Parked(variant, pc) => self.run(variant, pc, true, StepEvents::default(), &mut found.moves),
            Situation::FailedStart => {
                found.fault = self.starts(StepEvents::default()).into_iter().find_map(Result::err);
                return 0;
            }
            Situation::Resting => {}
        }
        let resumed = found.moves.len();
        for variant in self.candidates(|trigger| matches!(trigger, Trigger::Spontaneous)) {
            let delay = self.automaton.transitions[variant.transition as usize].delays.get(variant.variant as usize);
            let has_waited = delay.is_none_or(|delay| self.timer(variant) >= Some(delay.least));
            match self.guard(variant, StepEvents::default()) {
                Ok(true) if has_waited => self.fire(variant, true, StepEvents::default(), &mut found.moves),
                Ok(_) => {}
                Err(fault) => {
                    found.fault.get_or_insert(fault);
                }
            }
        }
        resumed
    }

    /// Puts a message where a transition's guard looks for it.
    pub fn present(&mut self, variant: Variant, port: u32, values: &[i64]) {
        if let Trigger::Message { ports, offset, message } =
            &self.automaton.transitions[variant.transition as usize].trigger
        {
            self.vm.registers[*offset as usize] = (port - ports.start).into();
            self.vm.write(*message, values);
        }
    }

    pub fn listeners(&self, port: u32) -> impl Iterator<Item = Variant> + Clone + use<'s> {
        self.candidates(move |trigger| matches!(trigger, Trigger::Message { ports, .. } if ports.contains(&port)))
    }

    /// The ways in which the loaded state can take a message.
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
            for variant in takers.clone() {
                if self.automaton.transitions[variant.transition as usize].otherwise != otherwise {
                    continue;
                }
                self.present(variant, port, message);
                match self.guard(variant, StepEvents::default()) {
                    Ok(true) => self.fire(variant, false, StepEvents::default(), &mut found.moves),
                    Ok(false) => {}
                    Err(fault) => {
                        found.fault.get_or_insert(fault);
                    }
                }
            }
            if !found.moves.is_empty() {
                return;
            }
        }
    }

    /// Whether the loaded state may be the last one.
    pub fn is_final(&mut self) -> Result<bool, Box<Fault>> {
        let state = &self.automaton.states[self.cells[CONTROL] as usize];
        if self.situation != Situation::Resting || state.mark.is_none() {
            return Ok(false);
        }
        state.condition.map_or(Ok(true), |condition| {
            self.vm.test(&self.automaton.code, self.types, condition, StepEvents::default())
        })
    }
}
