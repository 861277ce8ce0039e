//! The stopwatch of a measure, as a clock.

use super::stateless::AtomRunner;
use super::{Follower, Question, Reaction, Reading, TimedEdge, one_mark};
use crate::bytecode::Atoms;
use crate::claims::{BEFORE, Stopwatch};
use crate::model::{ClockSource, System};
use crate::vm::{Event, Vm};

// The search of the reachable states needs to know only whether it runs.
const IDLE: u32 = 0;
const RUNNING: u32 = 1;
/// It runs, and has a clock that shows its reading.
pub const COUNTING: u32 = 2;
/// It runs, on a guess that no further tick will come.
const FROZEN: u32 = 3;

pub struct StopwatchFollower<'s> {
    atoms: AtomRunner<'s>,
    question: Option<Question>,
}

impl<'s> StopwatchFollower<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms, question: Option<Question>) -> Self {
        StopwatchFollower { atoms: AtomRunner::new(system, atoms), question }
    }

    fn edges_while_running(&self, state: u32, is_tick: bool) -> Vec<TimedEdge> {
        let counting = TimedEdge { clocks: vec![ClockSource::Kept(0)], ..TimedEdge::to(COUNTING) };
        let frozen = TimedEdge { marks: one_mark(true), ..TimedEdge::to(FROZEN) };
        match (self.question, state, is_tick) {
            (None, ..) => vec![TimedEdge::to(RUNNING)],
            (Some(Question::RunsForEver), ..) => vec![TimedEdge { marks: one_mark(is_tick), ..counting }],
            (Some(Question::Freezes), COUNTING, false) => vec![counting, frozen],
            (_, FROZEN, false) => vec![frozen],
            (_, FROZEN, true) => Vec::new(),
            _ => vec![counting],
        }
    }
}

impl Follower for StopwatchFollower<'_> {
    fn vm(&mut self) -> &mut Vm {
        &mut self.atoms.vm
    }

    fn maxima(&self, state: u32) -> Vec<i64> {
        // No guard looks at the clock.
        if state == COUNTING { vec![0] } else { Vec::new() }
    }

    fn react(&mut self, state: u32, events: &[Event], is_tick: bool) -> Reaction {
        let was_running = state != IDLE && state != BEFORE;
        let mut reaction = Reaction::default();
        let Ok(stopwatch) = Stopwatch::at(was_running, &self.atoms.truths(events)) else {
            return Reaction { is_broken: true, ..reaction };
        };

        if stopwatch == Stopwatch::Running {
            reaction.edges = self.edges_while_running(state, is_tick);
        } else if self.question.is_none() {
            reaction.edges.push(TimedEdge::to(IDLE));
        }
        match (stopwatch, was_running) {
            (Stopwatch::Running, false) => {
                let start = TimedEdge { clocks: vec![ClockSource::Set(0)], ..TimedEdge::to(COUNTING) };
                reaction.seeds.push((Question::Readings, start));
            }
            (Stopwatch::Reads, false) => reaction.reading = Some(Reading::Number(0)),
            (Stopwatch::Reads, true) if self.question == Some(Question::Readings) => {
                reaction.reading = Some(Reading::OwnClock);
            }
            _ => {}
        }
        reaction
    }
}
