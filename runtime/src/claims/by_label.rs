//! A memo in front of a monitor that reads no instance: its edges depend on its state and the label alone.

use super::{Ageing, Anywhere, Counter, Monitor, MonitorEdge, Position};

/// Edges are remembered for the first few states, which is where nearly all steps are made.
const MEMO_STATES: usize = 4;

/// Where the edges for one state and label lie in [`ByLabel::edges`].
#[derive(Clone, Copy, Default)]
struct EdgeRange {
    /// 0 while they are unknown.
    end_plus_one: u32,
    start: u32,
}

pub struct ByLabel<M> {
    monitor: M,
    /// By label and state.
    ranges: Vec<[EdgeRange; MEMO_STATES]>,
    edges: Vec<MonitorEdge>,
}

impl<M: Monitor> ByLabel<M> {
    pub fn new(monitor: M) -> Self {
        ByLabel { monitor, ranges: Vec::new(), edges: Vec::new() }
    }

    #[cold]
    fn learn(&mut self, state: u32, position: Position) -> EdgeRange {
        let start = self.edges.len() as u32;
        let edges = self.monitor.step(state, position);
        self.edges.extend_from_slice(edges);
        let range = EdgeRange { start, end_plus_one: self.edges.len() as u32 + 1 };
        let label = position.label as usize;
        if label >= self.ranges.len() {
            self.ranges.resize(label + 1, Default::default());
        }
        self.ranges[label][state as usize] = range;
        range
    }
}

impl<M: Monitor> Ageing for ByLabel<M> {
    fn steady_view(&mut self, position: Position) -> i64 {
        self.monitor.steady_view(position)
    }

    fn steady_decisions(&mut self, state: u32, position: Position) -> i64 {
        self.monitor.steady_decisions(state, position)
    }

    fn counters(&mut self, state: u32) -> Vec<Counter> {
        self.monitor.counters(state)
    }

    fn with_counters(&mut self, state: u32, values: &[i64]) -> u32 {
        self.monitor.with_counters(state, values)
    }

    fn covers(&self, easier: u32, harder: u32) -> bool {
        self.monitor.covers(easier, harder)
    }
}

impl<M: Monitor> Monitor for ByLabel<M> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        if state as usize >= MEMO_STATES {
            return self.monitor.step(state, position);
        }
        let range = match self.ranges.get(position.label as usize) {
            Some(by_state) if by_state[state as usize].end_plus_one > 0 => by_state[state as usize],
            _ => self.learn(state, position),
        };
        &self.edges[range.start as usize..range.end_plus_one as usize - 1]
    }

    fn mark_count(&self) -> usize {
        self.monitor.mark_count()
    }

    fn conditional_marks(&self) -> Vec<usize> {
        self.monitor.conditional_marks()
    }

    fn demand(&self, state: u32, into: &mut [u64]) {
        self.monitor.demand(state, into);
    }

    fn earn(&self, marks: u32, into: &mut [u64]) {
        self.monitor.earn(marks, into);
    }

    fn anywhere(&mut self, has_leaps: bool) -> Option<Anywhere> {
        self.monitor.anywhere(has_leaps)
    }

    fn notes(&self) -> &[bool] {
        self.monitor.notes()
    }

    fn forget(&mut self) {
        self.monitor.forget();
        self.ranges.clear();
        self.edges.clear();
    }
}
