//! One instance on its own, facing an environment that offers and takes only what a log says.

use crate::budget::Stop;
use crate::bytecode::WEAKEST;
use crate::model::{LabelId, LocalId, Machine, Move, Moves, Output, System, TICK};
use crate::vm::Fault;
use indexmap::IndexSet;

/// What can be seen at an instance's ips.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Observation {
    Tick,
    Input { port: u32, message: Vec<i64> },
    Output(Output),
}

pub struct ConformanceCheck<'s> {
    system: &'s System<'s>,
    machine: Machine<'s>,
    /// Where the instance may be after what has been seen, internal steps included.
    pub states: IndexSet<LocalId>,
    /// A fault that the last observation, or the internal steps after it, ran into.
    pub fault: Option<Fault>,
}

fn is_internal(one: &Move) -> bool {
    one.output.as_ref().is_none_or(|output| output.ports.is_empty())
}

impl<'s> ConformanceCheck<'s> {
    pub fn new(system: &'s System<'s>, instance: u32) -> Result<Self, Stop> {
        let states = system.local_starts().swap_remove(instance as usize).into_iter().collect();
        let mut check = ConformanceCheck { system, machine: system.machine(instance), states, fault: None };
        check.close()?;
        Ok(check)
    }

    fn priority(&self, one: &Move) -> Option<i64> {
        let transition = &self.machine.automaton.transitions[one.variant.transition as usize];
        (!transition.preempt).then(|| transition.priority(one.variant.variant))
    }

    /// The internal steps of a state and those that would be seen as `wanted`, less what priority drops.
    /// Each comes with whether it is the wanted kind, and whether it is urgent.
    fn steps(&mut self, state: LocalId, wanted: &Observation) -> Vec<(Move, bool, bool)> {
        let mut offers = Moves::default();
        let mut replies = Moves::default();
        self.machine.load(state);
        let resumed = self.machine.offers(&mut offers);
        if let Observation::Input { port, message } = wanted {
            self.machine.receive(*port, message, &mut replies);
        }
        self.fault = self.fault.take().or(offers.fault.or(replies.fault).map(|fault| *fault));
        let mut steps: Vec<_> = replies.moves.into_iter().map(|one| (one, true, false)).collect();
        for (position, one) in offers.moves.into_iter().enumerate() {
            let is_wanted =
                matches!((wanted, &one.output), (Observation::Output(wanted), Some(output)) if wanted == output);
            let is_urgent = position < resumed || self.machine.is_urgent(one.variant);
            if is_wanted || is_internal(&one) {
                steps.push((one, is_wanted, is_urgent));
            }
        }
        let strongest = steps.iter().filter_map(|step| self.priority(&step.0)).min().unwrap_or(WEAKEST);
        steps.retain(|step| self.priority(&step.0).is_none_or(|priority| priority == strongest));
        steps
    }

    fn arrive(&mut self, one: Move, states: &mut IndexSet<LocalId>) {
        match one.next {
            Ok(next) => {
                states.insert(next);
            }
            Err(fault) => {
                self.fault.get_or_insert(*fault);
            }
        }
    }

    fn close(&mut self) -> Result<(), Stop> {
        let mut states = std::mem::take(&mut self.states);
        let mut done = 0;
        while let Some(&state) = states.get_index(done) {
            self.system.budget.check()?;
            for step in self.steps(state, &Observation::Tick) {
                self.arrive(step.0, &mut states);
            }
            done += 1;
        }
        self.states = states;
        Ok(())
    }

    fn after(&mut self, observation: &Observation) -> IndexSet<LocalId> {
        let mut next = IndexSet::new();
        for state in self.states.clone() {
            let steps = self.steps(state, observation);
            if *observation == Observation::Tick && !steps.iter().any(|step| step.2) {
                self.machine.load(state);
                next.insert(self.machine.tick(1).unwrap_or(state));
            }
            for step in steps.into_iter().filter(|step| step.1) {
                self.arrive(step.0, &mut next);
            }
        }
        next
    }

    /// Moves on if the observation is possible, and says whether it was.
    pub fn observe(&mut self, observation: &Observation) -> Result<bool, Stop> {
        self.fault = None;
        let next = self.after(observation);
        if next.is_empty() {
            return Ok(false);
        }
        self.states = next;
        self.close().map(|()| true)
    }

    /// The outputs and the tick, as far as they are possible now.
    pub fn possible(&mut self) -> Vec<Observation> {
        let mut outputs = IndexSet::new();
        for &state in &self.states {
            let mut offers = Moves::default();
            self.machine.load(state);
            self.machine.offers(&mut offers);
            outputs.extend(offers.moves.into_iter().filter(|one| !is_internal(one)).filter_map(|one| one.output));
        }
        let candidates = outputs.into_iter().take(50).map(Observation::Output).chain([Observation::Tick]);
        candidates.filter(|candidate| !self.after(candidate).is_empty()).collect()
    }
}

impl System<'_> {
    /// How a step looks at the ips of one instance, if it shows there.
    pub fn observation(&self, label: LabelId, instance: u32) -> Option<Observation> {
        let step = self.label(label);
        match step.participants.iter().position(|part| part.instance == instance) {
            None => (label == TICK).then_some(Observation::Tick),
            Some(0) => (!step.output.ports.is_empty()).then(|| Observation::Output(step.output.clone())),
            Some(position) => {
                let endpoint = self.program.peer(step.participants[0].instance, step.output.ports[position - 1]);
                let port = self.program.endpoints[endpoint as usize].port;
                Some(Observation::Input { port, message: self.as_received(endpoint, &step.output.message) })
            }
        }
    }
}
