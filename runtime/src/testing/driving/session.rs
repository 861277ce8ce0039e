//! An implementation and its model, kept in step.

use super::foresight::{Foresight, Outlook};
use super::{Departure, Ending, Exchange, Implementation, Mistake, Sent, Trouble};
use crate::budget::Stop;
use crate::model::System;
use crate::testing::coverage::Reached;
use crate::testing::moves::Recording;
use crate::testing::open_system::{Pace, State};
use crate::testing::subject::{Observation, Subject};
use crate::testing::tracker::Tracker;
use crate::vm::Fault;

pub struct Session<'d, 's> {
    implementation: &'d mut dyn Implementation,
    pub tracker: Tracker<'s>,
    pub foresight: Foresight,
    /// The states in which the implementation may be, now that it has answered. They are those in which time may pass, or
    /// all if the model takes internal steps for ever.
    pub calm: Vec<State>,
    /// Since the last reset.
    pub run: Vec<Exchange>,
    pub steps: u64,
    pub reached: Reached,
}

impl<'d, 's> Session<'d, 's> {
    pub fn new(system: &'s System<'s>, subject: &'s Subject, implementation: &'d mut dyn Implementation) -> Self {
        Session {
            implementation,
            tracker: Tracker::new(system, subject, Pace::AtOnce, Recording::On),
            foresight: Foresight::default(),
            calm: Vec::new(),
            run: Vec::new(),
            steps: 0,
            reached: Reached::default(),
        }
    }

    pub fn reset(&mut self) -> Result<(), Ending> {
        self.run.clear();
        self.reached.extend(self.tracker.reset()?.goals);
        for state in self.tracker.states.keys() {
            let outlook = self.foresight.aftermath(&mut self.tracker.open, state)?;
            if let Some(fault) = &outlook.fault {
                return Err(Ending::ModelError(Box::new(Fault::clone(fault))));
            }
            if outlook.is_restless {
                return Err(Ending::NeverRests);
            }
        }
        self.hear(None)
    }

    /// `None` unless the model says what the stimulus must do, whichever state the implementation is in, and meets no
    /// error in that.
    pub fn foresee(&mut self, stimulus: &Observation) -> Result<Option<Outlook>, Stop> {
        let mut first = None;
        for state in &self.calm {
            let outlook = self.foresight.of_stimulus(&mut self.tracker.open, state, stimulus)?;
            let Some(outlook) = outlook.filter(Outlook::is_sound) else { return Ok(None) };
            first.get_or_insert(outlook);
        }
        Ok(first)
    }

    /// For a stimulus that can be [foreseen](Self::foresee).
    pub fn give(&mut self, stimulus: &Observation) -> Result<(), Ending> {
        self.steps += 1;
        let is_possible = self.observe(stimulus)?;
        assert!(is_possible, "a calm state takes it");
        self.hear(Some(stimulus))
    }

    /// So many times in a row. Says whether the model has allowed them all.
    pub fn give_if_allowed(&mut self, stimulus: &Observation, count: u64) -> Result<bool, Ending> {
        for _ in 0..count {
            if self.foresee(stimulus)?.is_none() {
                return Ok(false);
            }
            self.give(stimulus)?;
        }
        Ok(true)
    }

    fn observe(&mut self, observation: &Observation) -> Result<bool, Stop> {
        if !self.tracker.observe(observation)? {
            return Ok(false);
        }
        let (state, _) = self.tracker.states.first().expect("it is possible");
        let last_step = self.tracker.way_to(state).next().filter(|link| link.step.shown.as_ref() == Some(observation));
        let beginners = last_step.map_or(Vec::new(), |link| link.step.beginners.clone());
        self.run.push(Exchange { observation: observation.clone(), beginners });
        Ok(true)
    }

    fn hear(&mut self, stimulus: Option<&Observation>) -> Result<(), Ending> {
        let answer = match self.implementation.answer(stimulus) {
            Ok(answer) => answer,
            Err(Trouble::Broken(how)) => return self.depart(Mistake::Breaks(how)),
            Err(Trouble::Stop(stop)) => return Err(stop.into()),
        };
        for sent in answer {
            match sent {
                Sent::Foreign { line, reason } => return self.depart(Mistake::SendsForeign { line, reason }),
                Sent::Output(output) if !self.observe(&Observation::Output(output.clone()))? => {
                    return self.depart(Mistake::Sends(output));
                }
                Sent::Output(_) => {}
            }
        }

        self.calm = self.tracker.calm_states()?;
        if self.calm.is_empty() {
            if self.tracker.owes_an_output()? {
                return self.depart(Mistake::StaysSilent);
            }
            self.calm = self.tracker.states.keys().cloned().collect();
        }
        self.credit()?;
        Ok(())
    }

    /// Where the model may have gone several ways unseen, each counts as covered.
    fn credit(&mut self) -> Result<(), Stop> {
        for state in &self.calm {
            for link in self.tracker.way_to(state) {
                self.reached.extend(link.step.trail.goals.iter().chain(&link.guards.goals));
            }
            self.reached.extend(&self.tracker.open.choices(state, None)?.guards.goals);
        }
        self.tracker.forget_links();
        Ok(())
    }

    fn depart(&mut self, mistake: Mistake) -> Result<(), Ending> {
        let possible = self.tracker.possible()?;
        Err(Ending::Departs(Box::new(Departure { run: self.run.clone(), mistake, possible })))
    }
}
