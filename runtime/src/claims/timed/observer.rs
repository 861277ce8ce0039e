//! Hand-written observers, with their clocks left open.

use super::{Follower, Question, Reaction, TimedEdge, one_mark};
use crate::bytecode::{Automaton, Mark};
use crate::claims::BEFORE;
use crate::claims::observer_runner::ObserverRunner;
use crate::model::{ClockSource, Machine, System};
use crate::vm::{Event, Vm};

pub struct ObserverFollower<'s> {
    runner: ObserverRunner<'s>,
    question: Option<Question>,
}

impl<'s> ObserverFollower<'s> {
    pub fn new(system: &'s System<'s>, claim: usize, observer: &'s Automaton, question: Option<Question>) -> Self {
        let machine = Machine::new(system, observer, system.locals_of_claim(claim)).symbolic();
        ObserverFollower { runner: ObserverRunner::new(system, machine), question }
    }

    fn mark(&self, state: u32) -> Option<Mark> {
        if state == BEFORE { None } else { self.runner.control_state(state).mark }
    }
}

impl Follower for ObserverFollower<'_> {
    fn vm(&mut self) -> &mut Vm {
        &mut self.runner.machine.vm
    }

    fn maxima(&self, state: u32) -> Vec<i64> {
        let clocks = if state == BEFORE { &[] } else { &self.runner.machine.automaton.clocks[..] };
        clocks.iter().map(|clock| clock.max).collect()
    }

    fn control_state(&self, state: u32) -> usize {
        self.runner.machine.states.control(state)
    }

    fn react(&mut self, state: u32, events: &[Event], _: bool) -> Reaction {
        let mut progress = self.runner.begin(state);
        self.runner.watch(events, &mut progress);
        progress.alive.sort_unstable();
        progress.alive.dedup();

        let mut reaction = Reaction { is_broken: !progress.faults.is_empty(), ..Reaction::default() };
        for (next, settings) in progress.alive {
            let clocks = ClockSource::after(&settings, self.runner.machine.automaton.clocks.len());
            let edge = TimedEdge { clocks, ..TimedEdge::to(next) };
            let raised = match self.mark(next) {
                Some(Mark::Pending) => Some(Question::StaysPending),
                Some(Mark::Accepting) => Some(Question::RevisitsAccepting),
                _ => None,
            };
            match self.question {
                None => {
                    if self.mark(next) != self.mark(state) {
                        reaction.seeds.extend(raised.map(|question| (question, edge.clone())));
                    }
                    reaction.edges.push(edge);
                }
                Some(Question::StaysPending) if raised != self.question => {}
                Some(_) => reaction.edges.push(TimedEdge { marks: one_mark(raised == self.question), ..edge }),
            }
        }
        reaction
    }
}
