//! Hand-written observers as monitors.

use super::observer_runner::ObserverRunner;
use super::projection::Projection;
use super::{Ageing, Counter, EdgeLists, Monitor, MonitorEdge, Position};
use crate::bytecode::{Automaton, ControlState, TICK_TOPIC};
use crate::model::{Eraser, LocalId, LocalState, Machine, Situation, System, Valuation};

/// Follows an observer, and is broken where that errs.
pub struct Observer<'s> {
    runner: ObserverRunner<'s>,
    projection: Projection<'s>,
    lists: EdgeLists,
}

impl<'s> Observer<'s> {
    pub fn new(system: &'s System<'s>, claim: usize, automaton: &'s Automaton) -> Self {
        let machine =
            Machine::new(system, automaton, system.locals_of_claim(claim)).with_eraser(Eraser::of_clocks(automaton));
        Observer {
            runner: ObserverRunner::new(system, machine),
            projection: Projection::new(system, [&automaton.code]),
            lists: EdgeLists::default(),
        }
    }

    pub(super) fn control_state(&self, local: LocalId) -> &'s ControlState {
        self.runner.control_state(local)
    }

    /// Works out the edges for the position that the projection has just failed to recall.
    #[cold]
    fn follow(&mut self, state: u32) -> u32 {
        let events = self.projection.load(&mut self.runner.machine.vm).to_vec();
        let mut progress = self.runner.begin(state);

        // An observer with clocks subscribes to ticks.
        let is_tick = events.iter().any(|event| event.topic == TICK_TOPIC);
        for _ in 0..self.projection.repeats() {
            if is_tick {
                for (local, _) in &mut progress.alive {
                    *local =
                        self.runner.machine.after_ticks(&LocalState { location: *local, ..LocalState::default() }, 1);
                }
            }
            self.runner.watch(&events, &mut progress);
        }

        let mut edges: Vec<_> = progress.faults.into_iter().map(MonitorEdge::broken).collect();
        for (state, _) in progress.alive {
            edges.push(MonitorEdge { state, marks: 0 });
        }
        let list = self.lists.number(edges);
        self.projection.remember(list)
    }

    /// The number of the list of edges from `state` at this position.
    #[inline]
    pub(super) fn list(&mut self, state: u32, position: Position) -> u32 {
        self.projection.recall(state, position).unwrap_or_else(|| self.follow(state))
    }

    pub(super) fn edges_of(&self, list: u32) -> &[MonitorEdge] {
        self.lists.get(list)
    }
}

impl Ageing for Observer<'_> {
    fn steady_view(&mut self, _: Position) -> i64 {
        // What it asks of the system's clocks depends on its state.
        if self.projection.reads_clocks() { 1 } else { i64::MAX }
    }

    fn steady_decisions(&mut self, state: u32, position: Position) -> i64 {
        // Only running its code shows what that asks of the clocks, so a remembered list is of no use.
        self.projection.recall(state, position);
        self.runner.machine.vm.clocks.take_steady_ticks();
        let list = self.follow(state);

        // Among several edges, those that set a clock to different values could pass for one that lets it count.
        let has_a_choice = self.lists.get(list).len() > 1;
        if has_a_choice && !self.runner.machine.automaton.clocks.is_empty() {
            return 1;
        }
        self.runner.machine.vm.clocks.take_steady_ticks()
    }

    fn counters(&mut self, state: u32) -> Vec<Counter> {
        self.runner.machine.load(state);
        let mut counters = Vec::new();
        for clock in &self.runner.machine.automaton.clocks {
            counters.push(Counter { value: self.runner.machine.cells[clock.register as usize], end: clock.max });
        }
        counters
    }

    fn with_counters(&mut self, state: u32, values: &[i64]) -> u32 {
        let settings: Vec<_> = values.iter().copied().enumerate().collect();
        self.runner.machine.load(state);
        self.runner.machine.set_clocks(&settings);
        self.runner.machine.number_state(Situation::Resting, Valuation::default())
    }
}

impl Monitor for Observer<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        let list = self.list(state, position);
        self.lists.get(list)
    }

    fn notes(&self) -> &[bool] {
        &self.runner.machine.vm.notes
    }

    fn forget(&mut self) {
        self.projection.forget();
        self.lists = EdgeLists::default();
    }
}
