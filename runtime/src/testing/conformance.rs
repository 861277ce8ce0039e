//! One instance on its own, facing an environment that offers and takes only what a log says.

use crate::budget::Stop;
use crate::model::{
    LabelId, LocalId, Machine, Move, Moves, Output, Strengths, System, TICK, Urgency, Variant, may_tick,
};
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
    strengths: Strengths<'s>,
    /// Where the instance may be after what has been seen, internal steps included.
    pub states: IndexSet<LocalId>,
    /// A fault that the last observation, or the internal steps after it, ran into.
    pub fault: Option<Fault>,
}

/// A step that the instance can take with the environment.
struct PossibleStep {
    /// Whether it is the one that was observed. The others are internal.
    is_observed: bool,
    urgency: Urgency,
    variant: Variant,
    next: Result<LocalId, Box<Fault>>,
}

fn is_internal(one: &Move) -> bool {
    one.output.as_ref().is_none_or(|output| output.ports.is_empty())
}

impl<'s> ConformanceCheck<'s> {
    pub fn new(system: &'s System<'s>, instance: u32) -> Result<Self, Stop> {
        let states = system.local_starts().swap_remove(instance as usize).into_iter().collect();
        let mut check = ConformanceCheck {
            system,
            machine: system.machine(instance),
            strengths: Strengths::new(system.program.module_of(instance)),
            states,
            fault: None,
        };
        check.close()?;
        Ok(check)
    }

    /// The internal steps of a state and those that would be seen as `observed`, less what priority drops.
    fn steps(&mut self, local: LocalId, observed: &Observation) -> Vec<PossibleStep> {
        let states = self.machine.states;
        let state = states.get(local);
        let offers = self.machine.enabled_offers(&state);
        let mut replies = Moves::default();
        if let Observation::Input { port, message } = observed {
            self.machine.receive(*port, message, &mut replies);
        }
        if let Some(fault) = offers.fault.or(replies.fault) {
            self.fault.get_or_insert(*fault);
        }

        let step = |one: Move, is_observed, urgency| PossibleStep {
            is_observed,
            urgency,
            variant: one.variant,
            next: one.effect.map(|effect| states.after_move(&state, &effect)),
        };
        let mut steps = Vec::new();
        for reply in replies.moves {
            steps.push(step(reply, true, Urgency::MayWait));
        }
        for offer in offers.moves {
            let is_observed =
                matches!((observed, &offer.output), (Observation::Output(seen), Some(output)) if seen == output);
            let urgency = offer.timing.urgency(&state.valuation);
            if is_observed || is_internal(&offer) {
                steps.push(step(offer, is_observed, urgency));
            }
        }

        self.strengths.drop_outranked(&mut steps, |step| step.variant);
        steps
    }

    fn arrive(&mut self, step: PossibleStep, states: &mut IndexSet<LocalId>) {
        match step.next {
            Ok(next) => {
                states.insert(next);
            }
            Err(fault) => {
                self.fault.get_or_insert(*fault);
            }
        }
    }

    /// Adds all that internal steps lead to.
    fn close(&mut self) -> Result<(), Stop> {
        let mut states = std::mem::take(&mut self.states);
        let mut done = 0;
        while let Some(&state) = states.get_index(done) {
            self.system.budget.check()?;
            for step in self.steps(state, &Observation::Tick) {
                self.arrive(step, &mut states);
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
            if *observation == Observation::Tick && may_tick(steps.iter().map(|step| step.urgency)) {
                let states = self.machine.states;
                next.insert(states.after_ticks(&states.get(state), 1));
            }
            for step in steps.into_iter().filter(|step| step.is_observed) {
                self.arrive(step, &mut next);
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
            let offers = self.machine.enabled_offers(&self.machine.states.get(state));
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
