//! Looking into states, for people. Searches never come here.

use super::machine::{LocalId, Machine, Moves, Output, Situation, Variant};
use super::{LabelId, Participant, System};
use crate::bytecode::{Atoms, CONTROL, Span, Trigger, TypeId, Types, Value};
use crate::vm::{Fault, StepEvents, Vm};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parked {
    pub variant: Variant,
    /// The output at which it waits.
    pub span: Span,
    pub locals: Vec<(String, String)>,
}

/// A local state, unpacked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalView {
    /// The control state, the variables and the timers.
    pub cells: Vec<i64>,
    pub parked: Option<Parked>,
    /// The running timers with their readings.
    pub timers: Vec<(Variant, i64)>,
    pub is_final: bool,
}

/// Why a transition takes part in no step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Parked,
    OtherState,
    Guard,
    Fault(Fault),
    Timer {
        reading: i64,
        least: i64,
    },
    /// Its output is not taken at this endpoint.
    Refused {
        output: Output,
        receiver: u32,
    },
    NothingOffered,
    /// What is on offer at this endpoint does not pass its pattern or its guard.
    Unmatched {
        endpoint: u32,
        message: Vec<i64>,
    },
    /// Nothing of its own: a stronger transition, an `otherwise` rule or another receiver of a multicast.
    Outranked,
}

impl Machine<'_> {
    pub fn view(&mut self, local: LocalId, system: &System) -> LocalView {
        self.load(local);
        let code = &self.automaton.code;
        let parked = match self.situation {
            Situation::Parked(variant, pc) => Some(Parked {
                variant,
                span: code.origins[pc as usize].span,
                locals: self.vm.locals(code, system.types(), pc),
            }),
            _ => None,
        };
        let delayed = (0..).zip(&self.automaton.transitions).flat_map(|(transition, one)| {
            (0..one.delays.len() as u32).map(move |variant| Variant { transition, variant })
        });
        let timers = delayed.filter_map(|variant| Some((variant, self.timer(variant)?))).collect();
        LocalView { cells: self.cells.clone(), parked, timers, is_final: self.is_final() == Ok(true) }
    }
}

impl System<'_> {
    /// The value of an expression in a state that `label` led to. `types` are the program's and its own.
    pub fn evaluate(
        &self,
        (types, atoms, ty): (&Types, &Atoms, TypeId),
        state: &[LocalId],
        label: LabelId,
    ) -> Result<Value, Box<Fault>> {
        let mut vm = Vm::new(&atoms.code);
        for input in &atoms.code.inputs {
            let mut machine = self.machine(input.instance);
            machine.load(state[input.instance as usize]);
            vm.show(types, input, &machine.cells[input.source as usize..]);
        }
        let register = vm.evaluate(
            &atoms.code,
            types,
            atoms.entries[0].start,
            StepEvents { events: &self.events(label), current: None },
        )?;
        Ok(types.value(ty, vm.read(register, types.cells(ty))))
    }

    /// The outputs that an instance offers, each with the first endpoint that refuses it, if one does.
    pub fn offered(&self, state: &[LocalId], instance: u32) -> Vec<(Variant, Output, Option<u32>)> {
        let mut machine = self.machine(instance);
        let mut found = Moves::default();
        machine.load(state[instance as usize]);
        machine.offers(&mut found);
        let refuses = |peer: &u32, output: &Output| {
            let receiver = self.program.endpoints[*peer as usize];
            let mut replies = Moves::default();
            let mut machine = self.machine(receiver.instance);
            machine.load(state[receiver.instance as usize]);
            machine.receive(receiver.port, &self.as_received(*peer, &output.message), &mut replies);
            replies.moves.is_empty()
        };
        let mut outputs: Vec<_> = found.moves.into_iter().filter_map(|one| Some((one.variant, one.output?))).collect();
        outputs.dedup();
        let with_refuser = |(variant, output): (Variant, Output)| {
            let refuser =
                output.ports.iter().map(|&port| self.program.peer(instance, port)).find(|peer| refuses(peer, &output));
            (variant, output, refuser)
        };
        outputs.into_iter().map(with_refuser).collect()
    }

    /// What stands in the way of a transition that takes part in none of a state's steps.
    pub fn obstacle(&self, state: &[LocalId], part: Participant) -> Obstacle {
        let mut machine = self.machine(part.instance);
        let transition = self.transition(part);
        machine.load(state[part.instance as usize]);
        let refusal = || {
            let mut own = self.offered(state, part.instance).into_iter().filter(|offer| offer.0 == part.variant);
            own.find_map(|(_, output, refuser)| Some(Obstacle::Refused { output, receiver: refuser? }))
                .unwrap_or(Obstacle::Outranked)
        };
        match machine.situation {
            Situation::Parked(variant, _) if variant == part.variant => return refusal(),
            Situation::Parked(..) if !transition.preempt => return Obstacle::Parked,
            _ if !transition.starts_from(machine.cells[CONTROL]) => return Obstacle::OtherState,
            _ => {}
        }
        let Trigger::Message { ports, .. } = &transition.trigger else {
            let least = transition.delays.get(part.variant.variant as usize).map(|delay| delay.least);
            return match (machine.guard(part.variant, StepEvents::default()), machine.timer(part.variant).zip(least)) {
                (Err(fault), _) => Obstacle::Fault(*fault),
                (Ok(false), _) => Obstacle::Guard,
                (_, Some((reading, least))) if reading < least => Obstacle::Timer { reading, least },
                _ => refusal(),
            };
        };
        let mut obstacle = Obstacle::NothingOffered;
        for port in ports.clone() {
            let endpoint = self.program.instances[part.instance as usize].first_endpoint + port;
            let sender = self.program.endpoints[self.program.peer(part.instance, port) as usize];
            for (_, output, _) in
                self.offered(state, sender.instance).iter().filter(|offer| offer.1.ports.contains(&sender.port))
            {
                let message = self.as_received(endpoint, &output.message);
                machine.present(part.variant, port, &message);
                match machine.guard(part.variant, StepEvents::default()) {
                    Ok(true) => return Obstacle::Outranked,
                    Ok(false) => obstacle = Obstacle::Unmatched { endpoint, message },
                    Err(fault) => return Obstacle::Fault(*fault),
                }
            }
        }
        obstacle
    }
}
