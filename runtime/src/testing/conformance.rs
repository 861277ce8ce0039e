//! Says whether a log is a behaviour of a subject.

use super::moves::Recording;
use super::open_system::Pace;
use super::subject::{Observation, Subject};
use super::tracker::Tracker;
use crate::budget::Stop;
use crate::model::System;
use crate::vm::Fault;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The subject goes back to its first state, and time to 0.
    Reset,
    /// So many times in a row. Only a tick can have another count than 1.
    Observed(Observation, u64),
}

pub struct LogEntry {
    pub line: usize,
    pub event: Event,
}

/// Where a log stops being a behaviour.
pub struct LogDeparture {
    pub line: usize,
    pub time: u64,
    /// `None` if a run ends there while an output is owed.
    pub observation: Option<Observation>,
    /// A run-time error that the subject meets there.
    pub fault: Option<Fault>,
    /// What the subject could do instead, apart from inputs.
    pub possible: Vec<Observation>,
}

pub fn check_log<'s>(
    system: &'s System<'s>,
    subject: &'s Subject,
    pace: Pace,
    log: &[LogEntry],
) -> Result<Option<LogDeparture>, Stop> {
    let mut tracker = Tracker::new(system, subject, pace, Recording::Off);
    for run in log.chunk_by(|_, next| next.event != Event::Reset) {
        tracker.reset()?;
        let mut time = 0u64;
        for entry in run {
            let Event::Observed(observation, count) = &entry.event else { continue };
            let accepted = observe_repeatedly(&mut tracker, observation, *count)?;
            if *observation == Observation::Tick {
                time = time.saturating_add(accepted);
            }
            if accepted < *count {
                return departure(&mut tracker, entry, time, Some(observation));
            }
        }

        if pace == Pace::AtOnce && tracker.owes_an_output()? {
            return departure(&mut tracker, &run[run.len() - 1], time, None);
        }
    }
    Ok(None)
}

fn departure(
    tracker: &mut Tracker,
    entry: &LogEntry,
    time: u64,
    observation: Option<&Observation>,
) -> Result<Option<LogDeparture>, Stop> {
    let fault = tracker.fault.as_deref().cloned();
    let possible = tracker.possible()?;
    Ok(Some(LogDeparture { line: entry.line, time, observation: observation.cloned(), fault, possible }))
}

/// How many of `count` equal observations in a row the subject allows.
///
/// A log can hold billions of ticks. The sets of states that they lead through must repeat, so the cycle is
/// found, as in Brent's algorithm, and its whole rounds are skipped.
fn observe_repeatedly(tracker: &mut Tracker, observation: &Observation, count: u64) -> Result<u64, Stop> {
    let mut accepted = 0;
    let mut saved_states = None;
    let mut saved_after = 0;
    while accepted < count && tracker.observe(observation)? {
        accepted += 1;
        if saved_states.as_ref() == Some(&tracker.states) {
            let period = accepted - saved_after;
            let remaining = (count - accepted) % period;
            accepted = count - remaining;
        } else if accepted.is_power_of_two() && accepted < count {
            saved_states = Some(tracker.states.clone());
            saved_after = accepted;
        }
    }
    Ok(accepted)
}

impl Subject {
    /// A log that names a transition once is taken to name it whenever it happens.
    pub fn control_all_in(&mut self, log: &[LogEntry]) {
        for entry in log {
            if let Event::Observed(Observation::Do(participant), _) = entry.event
                && !self.controls(participant)
            {
                self.controlled.push((participant.instance, participant.variant.transition));
            }
        }
    }
}
