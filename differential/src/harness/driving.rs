//! One instance by itself: driven against its own model, and judged by the log of a run of the whole system.

use fastrand::Rng;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::Program;
use rendez_runtime::claims::uncut_first_state;
use rendez_runtime::model::System;
use rendez_runtime::space::Stepper;
use rendez_runtime::testing::{
    Actor, Driver, Ending, Event, Implementation, LogEntry, Observation, Pace, Sent, Subject, Trouble, check_log,
};

const RUNS: usize = 6;
const STEPS: u64 = 30;

/// What plays the implementation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Player {
    /// The model itself, with random choices.
    Faithful,
    /// The same, but none of its outputs comes out.
    Mute,
}

struct Playing<'s> {
    actor: Actor<'s>,
    player: Player,
}

impl Implementation for Playing<'_> {
    fn answer(&mut self, stimulus: Option<&Observation>) -> Result<Vec<Sent>, Trouble> {
        let sent = self.actor.answer(stimulus)?;
        Ok(if self.player == Player::Mute { Vec::new() } else { sent })
    }
}

/// Describes the departure, if a few runs come to one.
pub fn departure_of(program: &Program, instance: u32, player: Player, seed: u64) -> Option<String> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let subject = Subject::of_instance(program, instance);
    let mut playing = Playing { actor: Actor::new(&system, &subject, seed).unwrap(), player };
    let mut driver = Driver::new(&system, &subject, &mut playing, seed);
    match (0..RUNS).try_for_each(|_| driver.run(STEPS)) {
        Err(Ending::Departs(departure)) => Some(format!("{:?} after {:?}", departure.mistake, departure.run)),
        _ => None,
    }
}

/// Takes random steps of the whole system. Gives the length of the instance's log, or the line at which it departs.
pub fn judge_log_of_random_run(program: &Program, instance: u32, random: &mut Rng) -> Result<usize, usize> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let subject = Subject::of_instance(program, instance);
    let mut stepper = Stepper::for_single_runs(&system);
    let mut state = uncut_first_state(&system, 0).1.expect("there is a first state");

    let mut observations = Vec::new();
    for _ in 0..STEPS {
        let (steps, _) = stepper.steps_from(&state).unwrap();
        let Some((label, next)) = random.choice(steps) else { break };
        observations.extend(subject.observations(&system, label));
        state = next;
    }

    let entry = |(line, observation)| LogEntry { line, event: Event::Observed(observation, 1) };
    let log: Vec<LogEntry> = (1..).zip(observations).map(entry).collect();
    check_log(&system, &subject, Pace::Leisurely, &log).unwrap().map_or(Ok(log.len()), |departure| Err(departure.line))
}
