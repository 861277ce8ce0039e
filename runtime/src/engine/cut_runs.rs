//! Finds out whether an observer cuts every run, which leaves it none to judge to the end.

use crate::bytecode::{ClaimKind, Mark, TICK_TOPIC};
use crate::claims::{Ageing, BROKEN, Monitor, MonitorEdge, Observer, Position};
use crate::graph::cycles;
use crate::model::System;
use crate::reduce::{FIRST_EFFORT, Plan, Reductions};
use crate::space::Caches;

/// The answer serves only a warning, so it must stay cheap. Nothing is searched behind a cut, so this is enough for an
/// observer that gives up early, however large the system is.
const MOST_STATES: usize = 30_000;

/// Accepts each run in which the observer neither errs nor is cut.
struct Uncut<'s> {
    observer: Observer<'s>,
    edges: Vec<MonitorEdge>,
}

impl Ageing for Uncut<'_> {
    fn steady_view(&mut self, _: Position) -> i64 {
        1
    }
}

impl Monitor for Uncut<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        self.edges.clear();
        for edge in self.observer.step(state, position) {
            if edge.state != BROKEN {
                self.edges.push(MonitorEdge { state: edge.state, marks: 1 });
            }
        }
        &self.edges
    }

    fn notes(&self) -> &[bool] {
        self.observer.notes()
    }

    fn forget(&mut self) {
        self.observer.forget();
    }
}

/// For a claim that holds: whether it is an observer, and a short search shows that it cuts every fair run.
pub fn cuts_every_run<'s>(system: &'s System<'s>, claim: usize) -> bool {
    let ClaimKind::Observer(automaton) = &system.program.claims[claim].kind else { return false };
    if automaton.states.iter().all(|state| state.mark != Some(Mark::Cut)) {
        return false;
    }

    // Leaps keep every run, but an observer that sees ticks would have to read each of theirs anyway.
    let sees_ticks = automaton.code.subscriptions.iter().any(|wanted| wanted.topic == TICK_TOPIC);
    let reductions = if sees_ticks { Reductions::NONE } else { Reductions::named(&["leap"]) };
    let mut space = Plan::new(system, &[claim], reductions, FIRST_EFFORT).space(system, Caches::FOR_SINGLE_RUNS);
    let mut uncut = Uncut { observer: Observer::new(system, claim, automaton), edges: Vec::new() };
    cycles::accepts_a_run(system, &mut *space, &mut uncut, MOST_STATES) == Ok(false)
}
