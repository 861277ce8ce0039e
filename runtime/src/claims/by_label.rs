//! A short cut in front of a monitor that reads no instance: its moves depend on its state and the label alone.

use super::{Anywhere, Monitor, MonitorEdge, Position};

/// Remembered for the first few states, which is where nearly all steps are made.
const STATES: usize = 4;

#[derive(Clone, Copy, Default)]
struct Known {
    /// Where its moves end, plus 1; 0 while unknown.
    end: u32,
    start: u32,
}

pub struct ByLabel<M> {
    monitor: M,
    known: Vec<[Known; STATES]>,
    moves: Vec<MonitorEdge>,
}

impl<M: Monitor> ByLabel<M> {
    pub fn new(monitor: M) -> Self {
        ByLabel { monitor, known: Vec::new(), moves: Vec::new() }
    }

    #[cold]
    fn learn(&mut self, state: u32, position: Position) -> Known {
        let start = self.moves.len() as u32;
        self.moves.extend_from_slice(self.monitor.step(state, position));
        let known = Known { start, end: self.moves.len() as u32 + 1 };
        self.known.resize(self.known.len().max(position.label as usize + 1), Default::default());
        self.known[position.label as usize][state as usize] = known;
        known
    }
}

impl<M: Monitor> Monitor for ByLabel<M> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        if state as usize >= STATES {
            return self.monitor.step(state, position);
        }
        let known =
            self.known.get(position.label as usize).map(|known| known[state as usize]).filter(|known| known.end > 0);
        let Known { start, end } = known.unwrap_or_else(|| self.learn(state, position));
        &self.moves[start as usize..end as usize - 1]
    }

    fn mark_count(&self) -> usize {
        self.monitor.mark_count()
    }

    fn earn(&self, marks: u32, into: &mut [u64]) {
        self.monitor.earn(marks, into);
    }

    fn anywhere(&mut self) -> Option<Anywhere> {
        self.monitor.anywhere()
    }

    fn notes(&self) -> &[bool] {
        self.monitor.notes()
    }

    fn forget(&mut self) {
        self.monitor.forget();
        self.known.clear();
        self.moves.clear();
    }
}
