//! Plays the whole environment of an implementation, in lock step, and holds all that it sends against the model.

mod foresight;
mod messages;
mod session;
mod shrinking;
mod steering;

use super::coverage::Reached;
use super::subject::{Observation, Subject};
use crate::budget::Stop;
use crate::bytecode::Program;
use crate::model::{Output, Participant, System};
use crate::vm::Fault;
use session::Session;
use steering::Steering;

/// A run ends early once so many choices in a row have changed nothing in the model.
const IDLE_CHOICES: usize = 12;

pub trait Implementation {
    /// Gives it an input, a tick or a controlled transition, and returns all that it sends then. `None` resets it.
    fn answer(&mut self, stimulus: Option<&Observation>) -> Result<Vec<Sent>, Trouble>;
}

pub enum Sent {
    Output(Output),
    /// A line with an output that the model has no ip or no value for, and what is wrong with it.
    Foreign {
        line: String,
        reason: String,
    },
}

/// Why there is no answer. Nothing more can be asked after it.
#[derive(Debug)]
pub enum Trouble {
    Broken(String),
    Stop(Stop),
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Self {
        Trouble::Stop(stop)
    }
}

/// One line of a run.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub observation: Observation,
    /// The transitions that begin there, on one way through the model.
    pub beginners: Vec<Participant>,
}

#[derive(Clone, Debug)]
pub enum Mistake {
    Sends(Output),
    SendsForeign {
        line: String,
        reason: String,
    },
    /// An output is due, and its answer has ended without it.
    StaysSilent,
    /// It has died, hung or broken the protocol.
    Breaks(String),
}

#[derive(Clone, Debug)]
pub struct Departure {
    /// Since the last reset, without the mistake.
    pub run: Vec<Exchange>,
    pub mistake: Mistake,
    /// The outputs and the tick that the model has there.
    pub possible: Vec<Observation>,
}

/// What ends a test early.
#[derive(Debug)]
pub enum Ending {
    Departs(Box<Departure>),
    /// Before any stimulus, the model may meet this error, or may have to send for ever while no time passes.
    ModelError(Box<Fault>),
    NeverRests,
    Stop(Stop),
}

impl From<Stop> for Ending {
    fn from(stop: Stop) -> Self {
        Ending::Stop(stop)
    }
}

impl Departure {
    pub fn stimuli(&self) -> impl Iterator<Item = &Observation> {
        let observations = self.run.iter().map(|exchange| &exchange.observation);
        observations.filter(|observation| !matches!(observation, Observation::Output(_)))
    }
}

/// The steps of a run, unless the user says otherwise: enough for the longest timer to run out a few times.
pub fn usual_steps(program: &Program, subject: &Subject) -> u64 {
    let modules = || subject.members.clone().map(|instance| program.module_of(instance));
    let of_timers = modules().flat_map(|module| &module.timers).map(|delay| delay.ceiling());
    let of_clocks = modules().flat_map(|module| &module.clocks).map(|clock| clock.max);
    (100 + 5 * of_timers.chain(of_clocks).max().unwrap_or(0) as u64).min(20_000)
}

pub struct Driver<'d, 's> {
    session: Session<'d, 's>,
    steering: Steering<'s>,
}

impl<'d, 's> Driver<'d, 's> {
    pub fn new(
        system: &'s System<'s>,
        subject: &'s Subject,
        implementation: &'d mut dyn Implementation,
        seed: u64,
    ) -> Self {
        Driver {
            session: Session::new(system, subject, implementation),
            steering: Steering::new(system, subject, seed),
        }
    }

    /// How many stimuli it has given in all, without resets.
    pub fn steps(&self) -> u64 {
        self.session.steps
    }

    pub fn reached(&self) -> &Reached {
        &self.session.reached
    }

    /// Goes to some situation that has been rare so far, and on from there.
    pub fn run(&mut self, most_steps: u64) -> Result<(), Ending> {
        let Driver { session, steering } = self;
        session.reset()?;
        let last_step = session.steps.saturating_add(most_steps);
        for stimulus in steering.begin_run(session, most_steps) {
            let Some(outlook) = session.foresee(&stimulus)? else { break };
            session.give(&stimulus)?;
            steering.pass(&stimulus, &outlook);
        }

        let mut idle_choices = 0;
        while session.steps < last_step && idle_choices < IDLE_CHOICES {
            let before = session.calm.clone();
            for stimulus in steering.choose(session, last_step - session.steps)? {
                let Some(outlook) = session.foresee(&stimulus)? else { break };
                session.give(&stimulus)?;
                steering.learn(&stimulus, &outlook, session);
            }
            idle_choices = if session.calm == before { idle_choices + 1 } else { 0 };
        }
        Ok(())
    }

    /// Makes one run of given stimuli. Gives the position of the first that the model does not allow, if any: the
    /// implementation may have made another choice than when they were recorded.
    pub fn repeat(&mut self, stimuli: &[(Observation, u64)]) -> Result<Option<usize>, Ending> {
        self.session.reset()?;
        for (position, (stimulus, count)) in stimuli.iter().enumerate() {
            if !self.session.give_if_allowed(stimulus, *count)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// A departure that takes as few stimuli as it can find, by driving the implementation again.
    pub fn shrink(&mut self, departure: Departure) -> Departure {
        shrinking::shrink(&mut self.session, departure)
    }
}
