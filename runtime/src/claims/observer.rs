//! Hand-written observers.

use super::projection::Projection;
use super::{Ageing, BEFORE, Counter, EdgeLists, Monitor, MonitorEdge, Position};
use crate::bytecode::{Automaton, ControlState, Mark, Span, TICK_TOPIC, Trigger};
use crate::model::{Effect, Eraser, LocalId, LocalState, Machine, Situation, Strengths, System, Valuation, Variant};
use crate::vm::{Fault, StepEvents};

/// Follows an observer, and is broken where that errs.
pub struct Observer<'s> {
    system: &'s System<'s>,
    machine: Machine<'s>,
    strengths: Strengths<'s>,
    projection: Projection<'s>,
    lists: EdgeLists,
}

/// What one position has done to an observer so far.
#[derive(Default)]
struct Reaction {
    /// The states in which it goes on.
    alive: Vec<LocalId>,
    /// One edge for each way in which it errs.
    broken: Vec<MonitorEdge>,
}

impl<'s> Observer<'s> {
    pub fn new(system: &'s System<'s>, claim: usize, automaton: &'s Automaton) -> Self {
        let machine = Machine::new(automaton, system.types(), system.locals_of_claim(claim))
            .with_eraser(Eraser::of_clocks(automaton));
        Observer {
            system,
            machine,
            strengths: Strengths::new(automaton),
            projection: Projection::new(system, [&automaton.code]),
            lists: EdgeLists::default(),
        }
    }

    pub(super) fn control_state(&self, local: LocalId) -> &'s ControlState {
        &self.machine.automaton.states[self.machine.states.control(local)]
    }

    fn broken_by(&self, fault: Fault) -> MonitorEdge {
        MonitorEdge::broken(self.system.number_fault(fault))
    }

    /// Follows a transition to its end. `span` and `names` are those of the transition, for a message.
    fn enter(
        &self,
        effect: Result<Effect, Box<Fault>>,
        span: Span,
        names: &[(String, String)],
        reaction: &mut Reaction,
    ) {
        // An observer has no timers, so its locations are its local states.
        let local = match effect {
            Ok(effect) => effect.location,
            Err(fault) => return reaction.broken.push(self.broken_by(*fault)),
        };

        let state = self.control_state(local);
        match state.mark {
            Some(Mark::Cut) => {}
            Some(Mark::Error) => {
                let message = format!("the observer enters its error state `{}`", state.name);
                reaction.broken.push(self.broken_by(Fault { message, span, locals: names.to_vec() }));
            }
            _ => reaction.alive.push(local),
        }
    }

    /// The transitions of the loaded state for the step's current event or, if there is none, those without `when`.
    fn enabled(&mut self, step: StepEvents, reaction: &mut Reaction) -> Vec<Variant> {
        let listens = |trigger: &Trigger| match trigger {
            Trigger::Event => step.current.is_some(),
            Trigger::Spontaneous => step.current.is_none(),
            _ => false,
        };

        let mut enabled = Vec::new();
        for otherwise in [false, true] {
            for variant in self.machine.candidates(listens) {
                if self.machine.transition(variant).otherwise != otherwise {
                    continue;
                }
                match self.machine.guard(variant, step) {
                    Ok(true) => enabled.push(variant),
                    Ok(false) => {}
                    Err(fault) => reaction.broken.push(self.broken_by(*fault)),
                }
            }
            if !enabled.is_empty() {
                break;
            }
        }

        self.strengths.drop_outranked(&mut enabled, |&variant| variant);
        enabled
    }

    /// Lets the observer take one transition, in each way that it can. It stays where it is if it has none.
    fn react(&mut self, local: LocalId, step: StepEvents, reaction: &mut Reaction) {
        self.machine.load(local);
        let enabled = self.enabled(step, reaction);
        if enabled.is_empty() {
            reaction.alive.push(local);
        }

        for variant in enabled {
            let transition = self.machine.transition(variant);
            // The guard has held. It runs again for the names that it binds.
            let _ = self.machine.guard(variant, step);
            let names = self.machine.vm.locals(&self.machine.automaton.code, self.system.types(), transition.body);

            let mut moves = Vec::new();
            self.machine.fire(variant, step, &mut moves);
            for one in moves {
                self.enter(one.effect, transition.span, &names, reaction);
            }
        }
    }

    fn start(&mut self, reaction: &mut Reaction) {
        let span = self.machine.automaton.span;
        let starts = self.machine.starts(StepEvents::default());
        if starts.is_empty() {
            reaction.broken.push(self.broken_by(Fault::new("the observer has no first state", span)));
        }
        for start in starts {
            self.enter(start, span, &[], reaction);
        }
    }

    /// Works out the edges for the position that the projection has just failed to recall.
    #[cold]
    fn follow(&mut self, state: u32) -> u32 {
        let events = self.projection.load(&mut self.machine.vm).to_vec();
        let mut reaction = Reaction::default();
        if state == BEFORE {
            self.start(&mut reaction);
        } else {
            reaction.alive.push(state);
        }

        // An observer with clocks subscribes to ticks.
        let is_tick = events.iter().any(|event| event.topic == TICK_TOPIC);
        for _ in 0..self.projection.repeats() {
            if is_tick {
                for local in &mut reaction.alive {
                    *local = self.machine.after_ticks(&LocalState { location: *local, ..LocalState::default() }, 1);
                }
            }
            for current in events.iter().map(Some).chain([None]) {
                let mut before = std::mem::take(&mut reaction.alive);
                before.sort_unstable();
                before.dedup();
                for local in before {
                    self.react(local, StepEvents { events: &events, current }, &mut reaction);
                }
            }
        }

        let mut edges = reaction.broken;
        for state in reaction.alive {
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
        self.machine.vm.clocks.take_steady_ticks();
        let list = self.follow(state);

        // Among several edges, those that set a clock to different values could pass for one that lets it count.
        let has_a_choice = self.lists.get(list).len() > 1;
        if has_a_choice && !self.machine.automaton.clocks.is_empty() {
            return 1;
        }
        self.machine.vm.clocks.take_steady_ticks()
    }

    fn counters(&mut self, state: u32) -> Vec<Counter> {
        self.machine.load(state);
        let mut counters = Vec::new();
        for clock in &self.machine.automaton.clocks {
            counters.push(Counter { value: self.machine.cells[clock.register as usize], end: clock.max });
        }
        counters
    }

    fn with_counters(&mut self, state: u32, values: &[i64]) -> u32 {
        let settings: Vec<_> = values.iter().copied().enumerate().collect();
        self.machine.load(state);
        self.machine.set_clocks(&settings);
        self.machine.number_state(Situation::Resting, Valuation::default())
    }
}

impl Monitor for Observer<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        let list = self.list(state, position);
        self.lists.get(list)
    }

    fn notes(&self) -> &[bool] {
        &self.machine.vm.notes
    }

    fn forget(&mut self) {
        self.projection.forget();
        self.lists = EdgeLists::default();
    }
}
