//! Hand-written observers that only an infinite run may break.

use super::observer::Observer;
use super::{Ageing, BEFORE, BROKEN, Counter, Monitor, MonitorEdge, Position};
use crate::bytecode::Mark;
use crate::model::LocalId;

/// An observer with `pending` or `accepting` states. In a pending state it may guess that it will never leave them.
///
/// Its state is twice the observer's, plus 1 once it has guessed.
pub struct CycleObserver<'s> {
    observer: Observer<'s>,
    /// By the number of the observer's own list.
    lists: Vec<GuessingEdges>,
}

/// What becomes of one list of the observer's edges.
struct GuessingEdges {
    before_guess: Vec<MonitorEdge>,
    /// Only those into pending states: any other shows that the guess was wrong.
    after_guess: Vec<MonitorEdge>,
}

impl<'s> CycleObserver<'s> {
    pub fn new(observer: Observer<'s>) -> Self {
        CycleObserver { observer, lists: Vec::new() }
    }

    /// Its own state for a state of the observer, if that is marked. Each cycle that it accepts has such a state, and it
    /// can reach that wherever the observer can reach its own.
    pub fn marked_state(&self, local: LocalId) -> Option<u32> {
        match self.observer.control_state(local).mark {
            Some(Mark::Pending) => Some(local * 2 + 1),
            Some(Mark::Accepting) => Some(local * 2),
            _ => None,
        }
    }

    fn translate(&self, list: u32) -> GuessingEdges {
        let mut before_guess = Vec::new();
        let mut after_guess = Vec::new();
        for &edge in self.observer.edges_of(list) {
            if edge.state == BROKEN {
                before_guess.push(edge);
                continue;
            }

            let mark = self.observer.control_state(edge.state).mark;
            if mark == Some(Mark::Pending) {
                after_guess.push(MonitorEdge { state: edge.state * 2 + 1, marks: 1 });
            }
            let is_accepting = mark == Some(Mark::Accepting);
            before_guess.push(MonitorEdge { state: edge.state * 2, marks: is_accepting.into() });
        }

        // To take one of these is to make the guess.
        before_guess.extend(&after_guess);
        GuessingEdges { before_guess, after_guess }
    }
}

impl Ageing for CycleObserver<'_> {
    fn steady_view(&mut self, position: Position) -> i64 {
        self.observer.steady_view(position)
    }

    fn steady_decisions(&mut self, state: u32, position: Position) -> i64 {
        self.observer.steady_decisions(state / 2, position)
    }

    fn counters(&mut self, state: u32) -> Vec<Counter> {
        self.observer.counters(state / 2)
    }

    fn with_counters(&mut self, state: u32, values: &[i64]) -> u32 {
        self.observer.with_counters(state / 2, values) * 2 + state % 2
    }
}

impl Monitor for CycleObserver<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        let observer_state = if state == BEFORE { BEFORE } else { state / 2 };
        let has_guessed = state != BEFORE && state % 2 == 1;

        let list = self.observer.list(observer_state, position) as usize;
        while self.lists.len() <= list {
            let edges = self.translate(self.lists.len() as u32);
            self.lists.push(edges);
        }

        let edges = &self.lists[list];
        if has_guessed { &edges.after_guess } else { &edges.before_guess }
    }

    fn notes(&self) -> &[bool] {
        self.observer.notes()
    }

    fn forget(&mut self) {
        self.observer.forget();
        self.lists.clear();
    }
}
