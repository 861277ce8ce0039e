//! A model that plays the part of its own implementation, and makes its choices at random.

use super::driving::{Implementation, Sent, Trouble};
use super::moves::Recording;
use super::open_system::{OpenSystem, Pace, State};
use super::subject::{Observation, Subject};
use crate::budget::Stop;
use crate::model::System;
use crate::vm::Fault;
use fastrand::Rng;

/// A model need never come to rest. An answer ends after so many steps.
const MOST_STEPS_IN_AN_ANSWER: usize = 1000;

pub struct Actor<'s> {
    open: OpenSystem<'s>,
    random: Rng,
    first_states: Vec<State>,
    state: State,
}

fn broken_by(fault: &Fault) -> Trouble {
    Trouble::Broken(format!("the model meets an error: {}", fault.message))
}

impl<'s> Actor<'s> {
    pub fn new(system: &'s System<'s>, subject: &'s Subject, seed: u64) -> Result<Self, Stop> {
        let mut open = OpenSystem::new(system, subject, Pace::AtOnce, Recording::Off);
        let (first_states, _) = open.first_states()?;
        Ok(Actor { open, random: Rng::with_seed(seed), state: first_states[0].clone(), first_states })
    }

    fn take(&mut self, stimulus: &Observation) -> Result<(), Trouble> {
        let choices = self.open.choices(&self.state, Some(stimulus))?;
        if let Some(fault) = &choices.fault {
            return Err(broken_by(fault));
        }
        if *stimulus == Observation::Tick && choices.let_time_pass() {
            self.state = self.open.after_ticks(&self.state, 1);
            return Ok(());
        }
        let steps: Vec<_> = choices.steps.iter().filter(|step| step.shown.as_ref() == Some(stimulus)).collect();
        let step = self.random.choice(steps).ok_or(Trouble::Broken("the model cannot do that now".into()))?;
        self.state = step.next.clone().map_err(|fault| broken_by(&fault))?;
        Ok(())
    }
}

impl Implementation for Actor<'_> {
    fn answer(&mut self, stimulus: Option<&Observation>) -> Result<Vec<Sent>, Trouble> {
        match stimulus {
            Some(stimulus) => self.take(stimulus)?,
            None => self.state = self.first_states[self.random.usize(..self.first_states.len())].clone(),
        }

        let mut sent = Vec::new();
        for _ in 0..MOST_STEPS_IN_AN_ANSWER {
            let choices = self.open.choices(&self.state, None)?;
            if let Some(fault) = &choices.fault {
                return Err(broken_by(fault));
            }
            if choices.let_time_pass() && self.random.bool() {
                break;
            }
            let Some(step) = self.random.choice(&choices.steps) else { break };
            self.state = step.next.clone().map_err(|fault| broken_by(&fault))?;
            if let Some(Observation::Output(output)) = &step.shown {
                sent.push(Sent::Output(output.clone()));
            }
        }
        Ok(sent)
    }
}
