//! The states in which a subject may be, after all that has been seen of it.

use super::moves::{Recording, Trail};
use super::open_system::{OpenSystem, Pace, State, Step};
use super::subject::{Observation, Subject};
use crate::budget::Stop;
use crate::model::System;
use crate::vm::Fault;
use foldhash::fast::FixedState;
use indexmap::{IndexMap, IndexSet};
use std::rc::Rc;

/// No more outputs than this are tried for a list of what is possible.
const MOST_LISTED_OUTPUTS: usize = 50;

/// The last step of one way to a state.
pub struct Link {
    pub step: Rc<Step>,
    /// Of the guards that were evaluated for it.
    pub guards: Rc<Trail>,
    /// A position among the tracker's links.
    before: Option<usize>,
}

/// Each with its last link, if steps are recorded and it has had any since they were taken.
pub type States = IndexMap<State, Option<usize>, FixedState>;

pub struct Tracker<'s> {
    pub open: OpenSystem<'s>,
    recording: Recording,
    /// With all that internal steps lead to.
    pub states: States,
    links: Vec<Link>,
    /// A fault that the last observation, or the internal steps after it, ran into.
    pub fault: Option<Rc<Fault>>,
}

impl<'s> Tracker<'s> {
    /// It has no states until it is [reset](Self::reset).
    pub fn new(system: &'s System<'s>, subject: &'s Subject, pace: Pace, recording: Recording) -> Self {
        let open = OpenSystem::new(system, subject, pace, recording);
        Tracker { open, recording, states: States::default(), links: Vec::new(), fault: None }
    }

    /// Gives what the start covers.
    pub fn reset(&mut self) -> Result<Trail, Stop> {
        let (first, trail) = self.open.first_states()?;
        self.fault = None;
        self.links.clear();
        self.states = self.with_internal_steps(first.into_iter().map(|state| (state, None)).collect())?;
        Ok(trail)
    }

    /// Adds the targets of a state's steps that show so, or notes their faults. Says whether time may pass there.
    fn follow(
        &mut self,
        state: &State,
        before: Option<usize>,
        shown: Option<&Observation>,
        targets: &mut States,
    ) -> Result<bool, Stop> {
        self.open.system.budget.check()?;
        let choices = self.open.choices(state, shown)?;
        self.fault = self.fault.take().or(choices.fault.clone());

        for step in choices.steps.iter().filter(|step| step.shown.as_ref() == shown) {
            match &step.next {
                Ok(next) if targets.contains_key(next) => {}
                Ok(next) => {
                    let is_recorded = self.recording == Recording::On;
                    targets.insert(next.clone(), is_recorded.then_some(self.links.len()));
                    self.links.extend(is_recorded.then(|| Link {
                        step: step.clone(),
                        guards: choices.guards.clone(),
                        before,
                    }));
                }
                Err(fault) => self.fault = self.fault.take().or(Some(fault.clone())),
            }
        }
        Ok(choices.let_time_pass())
    }

    fn with_internal_steps(&mut self, mut states: States) -> Result<States, Stop> {
        let mut done = 0;
        while let Some((state, &link)) = states.get_index(done) {
            self.follow(&state.clone(), link, None, &mut states)?;
            done += 1;
        }
        Ok(states)
    }

    /// Where the subject may be right after the observation, before any internal step.
    fn after(&mut self, observation: &Observation) -> Result<States, Stop> {
        let mut next = States::default();
        for (state, link) in self.states.clone() {
            let lets_time_pass = self.follow(&state, link, Some(observation), &mut next)?;
            if *observation == Observation::Tick && lets_time_pass {
                next.entry(self.open.after_ticks(&state, 1)).or_insert(link);
            }
        }
        Ok(next)
    }

    /// Moves on if the observation is possible, and says whether it was.
    pub fn observe(&mut self, observation: &Observation) -> Result<bool, Stop> {
        self.fault = None;
        let next = self.after(observation)?;
        if next.is_empty() {
            return Ok(false);
        }
        self.states = self.with_internal_steps(next)?;
        Ok(true)
    }

    /// The outputs and the tick, as far as they are possible now.
    pub fn possible(&mut self) -> Result<Vec<Observation>, Stop> {
        let mut outputs = IndexSet::new();
        for state in self.states.keys() {
            outputs
                .extend(self.open.on_offer(state)?.into_iter().filter(|shown| matches!(shown, Observation::Output(_))));
        }

        let mut possible = Vec::new();
        for candidate in outputs.into_iter().take(MOST_LISTED_OUTPUTS).chain([Observation::Tick]) {
            if !self.after(&candidate)?.is_empty() {
                possible.push(candidate);
            }
        }
        Ok(possible)
    }

    /// Those of its states in which time may pass.
    pub fn calm_states(&mut self) -> Result<Vec<State>, Stop> {
        let mut calm = Vec::new();
        for state in self.states.keys() {
            if self.open.choices(state, None)?.let_time_pass() {
                calm.push(state.clone());
            }
        }
        Ok(calm)
    }

    /// Whether one of several outputs must come before time may pass.
    pub fn owes_an_output(&mut self) -> Result<bool, Stop> {
        Ok(self.calm_states()?.is_empty() && !self.possible()?.is_empty())
    }

    /// One way to a state since the links were last forgotten, from its end.
    pub fn way_to(&self, state: &State) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.states[state].map(|last| &self.links[last]), |link| Some(&self.links[link.before?]))
    }

    pub fn forget_links(&mut self) {
        self.links.clear();
        self.states.values_mut().for_each(|link| *link = None);
    }
}
