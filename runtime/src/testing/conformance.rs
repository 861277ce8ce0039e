//! One instance on its own, facing an environment that offers and takes only what a log says.

use crate::budget::Stop;
use crate::model::{LabelId, LocalId, Machine, Move, Moves, Output, Strengths, System, Urgency, Variant, may_tick};
use crate::vm::Fault;
use indexmap::IndexSet;

/// No more outputs than this are tried for a list of what is possible.
const MOST_LISTED_OUTPUTS: usize = 50;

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

fn is_internal(offer: &Move) -> bool {
    offer.output.as_ref().is_none_or(|output| output.ports.is_empty())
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
        check.follow_internal_steps()?;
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

        let step = |taken: Move, is_observed, urgency| PossibleStep {
            is_observed,
            urgency,
            variant: taken.variant,
            next: taken.effect.map(|effect| states.after_move(&state, &effect)),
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

    /// Adds the step's target to `states`, or notes its fault.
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
    fn follow_internal_steps(&mut self) -> Result<(), Stop> {
        let mut states = std::mem::take(&mut self.states);
        let mut done = 0;
        while let Some(&state) = states.get_index(done) {
            self.system.budget.check()?;
            // No move is seen as a tick, so these are just the internal steps.
            for step in self.steps(state, &Observation::Tick) {
                self.arrive(step, &mut states);
            }
            done += 1;
        }
        self.states = states;
        Ok(())
    }

    /// Where the instance may be right after the observation, before any internal step.
    fn after(&mut self, observation: &Observation) -> IndexSet<LocalId> {
        let mut next = IndexSet::new();
        for state in self.states.clone() {
            let steps = self.steps(state, observation);
            if *observation == Observation::Tick && may_tick(steps.iter().map(|step| step.urgency)) {
                let state = self.machine.states.get(state);
                next.insert(self.machine.after_ticks(&state, 1));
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
        self.follow_internal_steps()?;
        Ok(true)
    }

    /// The outputs and the tick, as far as they are possible now.
    pub fn possible(&mut self) -> Vec<Observation> {
        let mut outputs = IndexSet::new();
        for &state in &self.states {
            let offers = self.machine.enabled_offers(&self.machine.states.get(state));
            for offer in offers.moves {
                if !is_internal(&offer)
                    && let Some(output) = offer.output
                {
                    outputs.insert(output);
                }
            }
        }

        let outputs = outputs.into_iter().take(MOST_LISTED_OUTPUTS).map(Observation::Output);
        let mut possible = Vec::new();
        for candidate in outputs.chain([Observation::Tick]) {
            let next = self.after(&candidate);
            if !next.is_empty() {
                possible.push(candidate);
            }
        }
        possible
    }
}

impl System<'_> {
    /// How a step looks at the ips of one instance, if it shows there.
    pub fn observation(&self, label: LabelId, instance: u32) -> Option<Observation> {
        let step = self.label(label);
        match step.participants.iter().position(|participant| participant.instance == instance) {
            None if self.ticks_of(label) > 0 => Some(Observation::Tick),
            None => None,
            Some(0) if step.output.ports.is_empty() => None,
            Some(0) => Some(Observation::Output(step.output.clone())),
            Some(position) => {
                let sender = step.participants[0].instance;
                let endpoint = self.program.peer(sender, step.output.ports[position - 1]);
                let port = self.program.endpoints[endpoint as usize].port;
                Some(Observation::Input { port, message: self.as_received(endpoint, &step.output.message) })
            }
        }
    }
}
