//! Runs a transition's body through all its alternatives, each to where it rests or parks.

use super::time::STOPPED;
use super::{Effect, Machine, Move, Situation};
use crate::bytecode::{CONTROL, Pc, Reg, Trigger};
use crate::model::label::Output;
use crate::model::rules::Timing;
use crate::model::variants::Variant;
use crate::vm::{Exit, Fault, StepEvents, Turn};

/// What all the moves of one run of a body have in common.
#[derive(Clone, Copy)]
struct Firing {
    variant: Variant,
    resumes: bool,
    timing: Timing,
    /// A step has at most one output, which is that of its starter. At any other output a body parks.
    starts_the_step: bool,
}

impl Machine<'_> {
    /// Takes a transition whose guard has just held.
    pub fn fire(&mut self, variant: Variant, events: StepEvents, moves: &mut Vec<Move>) {
        let transition = self.transition(variant);
        let timing = self.timing(variant);
        if let Timing::Delayed { timer, .. } = timing {
            self.vm.registers[self.automaton.cells.len() + timer] = STOPPED;
        }
        let starts_the_step = matches!(transition.trigger, Trigger::Spontaneous);
        self.run(Firing { variant, resumes: false, timing, starts_the_step }, transition.body, events, moves);
    }

    pub(super) fn resume(&mut self, variant: Variant, output: Pc, moves: &mut Vec<Move>) {
        let firing = Firing { variant, resumes: true, timing: Timing::Immediate, starts_the_step: true };
        self.run(firing, output, StepEvents::default(), moves);
    }

    /// Puts the loaded location's cells back afterwards.
    fn run(&mut self, firing: Firing, start: Pc, events: StepEvents, moves: &mut Vec<Move>) {
        let Firing { variant, resumes, timing, .. } = firing;
        // Alternatives that fork after an output share it. The VM's tag says which came before, counted from 1.
        let mut outputs = Vec::new();
        self.vm.tag = 0;
        self.vm.refuel();
        self.vm.record(Turn::BodyBegins);
        let mut next = Some(start);
        while let Some(pc) = next {
            self.budget.abandon_if_overdue();
            let effect = self.run_alternative(firing, pc, events, &mut outputs);
            if effect.is_some() {
                self.vm.record(Turn::MoveEnds);
            }
            let sent = (self.vm.tag as usize).checked_sub(1);
            next = self.vm.next_alternative(&self.automaton.code);
            if let Some(effect) = effect {
                let output = match sent {
                    Some(position) if next.is_some() => Some(outputs[position].clone()),
                    Some(position) => Some(outputs.swap_remove(position)),
                    None => None,
                };
                moves.push(Move { variant, resumes, timing, output, effect });
            }
        }
        self.vm.record(Turn::BodyEnds);
        self.vm.write(0, &self.cells);
        if let Some(footprint) = &mut self.vm.footprint {
            footprint.written.clear();
        }
    }

    /// `None` if it has forked into further alternatives.
    #[inline(always)]
    fn run_alternative(
        &mut self,
        firing: Firing,
        mut pc: Pc,
        events: StepEvents,
        outputs: &mut Vec<Output>,
    ) -> Option<Result<Effect, Box<Fault>>> {
        loop {
            match self.vm.run(&self.automaton.code, self.types, pc, events) {
                Exit::Park(at) if firing.starts_the_step && self.vm.tag == 0 => pc = at + 1,
                Exit::Output { port, message, resume } => {
                    self.send(vec![port], message, outputs);
                    pc = resume;
                }
                Exit::Multicast { ports, message, resume } => {
                    self.send(ports, message, outputs);
                    pc = resume;
                }
                Exit::Park(at) => return Some(Ok(self.come_to(Situation::Parked(firing.variant, at)))),
                Exit::End => {
                    if let Some(to) = self.transition(firing.variant).to {
                        self.vm.registers[CONTROL] = to.into();
                    }
                    return Some(Ok(self.come_to(Situation::Resting)));
                }
                Exit::Fault(fault) => return Some(Err(fault)),
                Exit::Forked => return None,
                Exit::Yield(_) | Exit::Reads { .. } => unreachable!("a body has no value"),
            }
        }
    }

    fn send(&mut self, ports: Vec<u32>, message: Reg, outputs: &mut Vec<Output>) {
        let ty = ports.first().and_then(|&port| self.automaton.ports[port as usize].sends);
        let cells = ty.map_or(0, |ty| self.types.cells(ty));
        outputs.push(Output { ports, message: self.vm.take_result(message, cells).to_vec() });
        self.vm.tag = outputs.len() as u32;
    }
}
