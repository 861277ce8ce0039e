//! Hand-written observers.

use super::projection::Projection;
use super::{BEFORE, BROKEN, EdgeLists, Monitor, MonitorEdge, Position};
use crate::bytecode::{Automaton, CONTROL, Mark, Span, Trigger, WEAKEST};
use crate::model::{LocalId, Machine, System};
use crate::vm::{Fault, StepEvents};

/// Follows an observer, and is broken where that errs. Its marks say what kind of state it has entered.
pub struct Observer<'s> {
    system: &'s System<'s>,
    machine: Machine<'s>,
    projection: Projection<'s>,
    lists: EdgeLists,
}

impl<'s> Observer<'s> {
    pub fn new(system: &'s System<'s>, claim: usize, automaton: &'s Automaton) -> Self {
        let machine = Machine::new(automaton, system.types(), system.locals_of_claim(claim));
        Observer {
            system,
            machine,
            projection: Projection::new(system, [&automaton.code]),
            lists: EdgeLists::default(),
        }
    }

    fn mark(&mut self, local: LocalId) -> Option<Mark> {
        self.machine.load(local);
        self.machine.automaton.states[self.machine.cells[CONTROL] as usize].mark
    }

    /// Sorts the observer's next state into those that go on and those that break the claim.
    fn enter(
        &mut self,
        next: Result<LocalId, Box<Fault>>,
        by: (Span, Vec<(String, String)>),
        alive: &mut Vec<LocalId>,
        moves: &mut Vec<MonitorEdge>,
    ) {
        let fault = match next.map(|local| (local, self.mark(local))) {
            Ok((_, Some(Mark::Cut))) => return,
            Ok((_, Some(Mark::Error))) => {
                let state = &self.machine.automaton.states[self.machine.cells[CONTROL] as usize];
                Fault {
                    locals: by.1,
                    ..Fault::new(format!("the observer enters its error state `{}`", state.name), by.0)
                }
            }
            Ok((local, _)) => return alive.push(local),
            Err(fault) => *fault,
        };
        moves.push(MonitorEdge::broken(self.system.number_fault(fault)));
    }

    /// Lets the observer take one transition for the step's current event, or one without `when`.
    fn react(&mut self, local: LocalId, step: StepEvents, alive: &mut Vec<LocalId>, moves: &mut Vec<MonitorEdge>) {
        let automaton = self.machine.automaton;
        let mut enabled = Vec::new();
        let listens = |trigger: &Trigger| match trigger {
            Trigger::Event => step.current.is_some(),
            _ => matches!(trigger, Trigger::Spontaneous) && step.current.is_none(),
        };
        self.machine.load(local);
        for otherwise in [false, true] {
            for variant in self.machine.candidates(listens) {
                let transition = &automaton.transitions[variant.transition as usize];
                match (transition.otherwise == otherwise).then(|| self.machine.guard(variant, step)) {
                    Some(Ok(true)) => enabled.push((transition.priority(variant.variant), variant)),
                    Some(Err(fault)) => moves.push(MonitorEdge::broken(self.system.number_fault(*fault))),
                    _ => {}
                }
            }
            if !enabled.is_empty() {
                break;
            }
        }
        if enabled.is_empty() {
            alive.push(local);
        }
        let strongest = enabled.iter().map(|one| one.0).min().unwrap_or(WEAKEST);
        for (_, variant) in enabled.into_iter().filter(|one| one.0 == strongest) {
            let transition = &automaton.transitions[variant.transition as usize];
            let mut taken = Vec::new();
            self.machine.load(local);
            // Again, for the names that it binds.
            let _ = self.machine.guard(variant, step);
            let names = self.machine.vm.locals(&automaton.code, self.system.types(), transition.body);
            self.machine.fire(variant, false, step, &mut taken);
            for one in taken {
                self.enter(one.next, (transition.span, names.clone()), alive, moves);
            }
        }
    }

    #[cold]
    fn follow(&mut self, state: u32) -> u32 {
        let events = self.projection.load(&mut self.machine.vm).to_vec();
        let mut alive = Vec::new();
        let mut moves = Vec::new();
        if state == BEFORE {
            let span = self.machine.automaton.span;
            let starts = self.machine.starts(StepEvents::default());
            if starts.is_empty() {
                moves.push(MonitorEdge::broken(
                    self.system.number_fault(Fault::new("the observer has no first state", span)),
                ));
            }
            for start in starts {
                self.enter(start, (span, Vec::new()), &mut alive, &mut moves);
            }
        } else {
            alive.push(state);
        }
        for current in (0..self.projection.repeats()).flat_map(|_| events.iter().map(Some).chain([None])) {
            alive.sort_unstable();
            alive.dedup();
            for local in std::mem::take(&mut alive) {
                self.react(local, StepEvents { events: &events, current }, &mut alive, &mut moves);
            }
        }
        moves.extend(alive.into_iter().map(|state| MonitorEdge { state, marks: 0 }));
        let list = self.lists.number(moves);
        self.projection.remember(list)
    }

    #[inline]
    fn list(&mut self, state: u32, position: Position) -> u32 {
        self.projection.recall(state, position).unwrap_or_else(|| self.follow(state))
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

/// An observer with `pending` or `accepting` states. In a pending state it may guess that it will never
/// leave them; the lowest bit of its state says whether it has.
pub struct CycleObserver<'s> {
    observer: Observer<'s>,
    /// By the observer's list of moves: ours before the guess, and after it.
    lists: Vec<[Vec<MonitorEdge>; 2]>,
}

impl<'s> CycleObserver<'s> {
    pub fn new(observer: Observer<'s>) -> Self {
        CycleObserver { observer, lists: Vec::new() }
    }
}

impl Monitor for CycleObserver<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        let (inner, has_guessed) = if state == BEFORE { (BEFORE, 0) } else { (state / 2, state as usize % 2) };
        let list = self.observer.list(inner, position);
        while self.lists.len() <= list as usize {
            let mut free = Vec::new();
            let mut guessed = Vec::new();
            for one in self.observer.lists.get(self.lists.len() as u32).to_vec() {
                if one.state == BROKEN {
                    free.push(one);
                    continue;
                }
                let mark = self.observer.mark(one.state);
                if mark == Some(Mark::Pending) {
                    guessed.push(MonitorEdge { state: one.state * 2 + 1, marks: 1 });
                }
                free.push(MonitorEdge { state: one.state * 2, marks: (mark == Some(Mark::Accepting)).into() });
            }
            free.extend(&guessed);
            self.lists.push([free, guessed]);
        }
        &self.lists[list as usize][has_guessed]
    }

    fn notes(&self) -> &[bool] {
        self.observer.notes()
    }

    fn forget(&mut self) {
        self.observer.forget();
        self.lists.clear();
    }
}
