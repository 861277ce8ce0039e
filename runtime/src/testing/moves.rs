//! The moves of one instance, each with what it covers.

use super::coverage::Goal;
use crate::bytecode::{CONTROL, Pc, Transition, Trigger};
use crate::model::{
    LocalId, LocalState, Machine, Move, Moves, Output, Participant, Reset, Situation, Strength, Strengths, System,
    Timing, Urgency, all_timers, first_timer,
};
use crate::vm::{Fault, Turn};
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

/// A hash of something that tells one situation of a test from others. It is the same in every run of a build.
pub type Feature = u64;

pub fn feature(of: impl Hash) -> Feature {
    FixedState::default().hash_one(of)
}

/// What some code has done. It stays empty unless that is recorded.
#[derive(Clone, Default)]
pub struct Trail {
    /// Each after its instance.
    pub goals: Vec<(u32, Goal)>,
    /// Each goal, and each way in which a condition or a comparison has come out.
    pub features: Vec<Feature>,
    /// All of those together, in their order.
    pub path: Feature,
}

impl Trail {
    pub fn extend(&mut self, other: &Trail) {
        self.goals.extend(&other.goals);
        self.features.extend(&other.features);
        self.path = feature((self.path, other.path));
    }

    fn add_feature(&mut self, of: impl Hash) {
        self.features.push(feature(&of));
        self.path = feature((self.path, of));
    }

    fn add_goal(&mut self, instance: u32, goal: Goal) {
        self.goals.push((instance, goal));
        self.add_feature((instance, goal));
    }
}

#[derive(Clone)]
pub struct TracedMove {
    pub participant: Participant,
    pub resumes: bool,
    pub strength: Strength,
    pub urgency: Urgency,
    pub output: Option<Output>,
    pub next: Result<LocalId, Rc<Fault>>,
    pub trail: Trail,
}

pub struct TracedMoves {
    pub moves: Vec<TracedMove>,
    pub guards: Trail,
    /// The first in a guard.
    pub fault: Option<Rc<Fault>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    On,
    Off,
}

pub struct Mover<'s> {
    instance: u32,
    machine: Machine<'s>,
    strengths: Strengths<'s>,
    /// By jump: its branch, and whether it is the last of that.
    branches: HashMap<Pc, (u32, bool)>,
    /// By timer.
    transitions_of_timers: Vec<u32>,
}

/// Splits a machine's trail into the turns of its guards, and those of each move.
fn split(trail: Vec<Turn>) -> (Vec<Turn>, Vec<Vec<Turn>>) {
    let mut of_guards = Vec::new();
    let mut of_moves = Vec::new();
    let mut of_body: Option<Vec<Turn>> = None;
    let mut forks = Vec::new();
    for turn in trail {
        match turn {
            Turn::BodyBegins => of_body = Some(Vec::new()),
            Turn::Forks => forks.push(of_body.clone()),
            Turn::Resumes => of_body = forks.pop().flatten(),
            Turn::MoveEnds => of_moves.push(of_body.clone().unwrap_or_default()),
            Turn::BodyEnds => of_body = None,
            Turn::Jump { .. } | Turn::Comparison { .. } => of_body.as_mut().unwrap_or(&mut of_guards).push(turn),
        }
    }
    (of_guards, of_moves)
}

impl<'s> Mover<'s> {
    pub fn new(system: &'s System<'s>, instance: u32, recording: Recording) -> Self {
        let mut machine = system.machine(instance);
        machine.vm.trail = (recording == Recording::On).then(Vec::new);
        let module = machine.automaton;

        let mut branches = HashMap::new();
        for (number, branch) in (0..).zip(&module.code.branches) {
            branches.extend(branch.jumps.iter().map(|jump| (*jump, (number, Some(jump) == branch.jumps.last()))));
        }
        let transitions_of_timers = all_timers(module).map(|(transition, _)| transition).collect();
        Mover { instance, machine, strengths: Strengths::new(module), branches, transitions_of_timers }
    }

    /// What the instance covers as it starts.
    pub fn starts(&mut self) -> (Vec<LocalId>, Trail) {
        let starts = self.machine.first_states();
        let mut trail = Trail::default();
        let turns = self.machine.vm.trail.as_mut().map(std::mem::take).unwrap_or_default();
        self.add_turns(&turns, (), &mut trail);
        (starts, trail)
    }

    pub fn offers(&mut self, local: LocalId) -> TracedMoves {
        let state = self.load(local);
        let mut found = Moves::default();
        self.machine.offers(|timing| timing.is_enabled(&state.valuation), &mut found);
        self.trace(&state, found, |trigger| matches!(trigger, Trigger::Spontaneous))
    }

    pub fn replies(&mut self, local: LocalId, port: u32, message: &[i64]) -> TracedMoves {
        let state = self.load(local);
        let mut found = Moves::default();
        self.machine.receive(port, message, &mut found);
        self.trace(&state, found, |trigger| matches!(trigger, Trigger::Message { ports, .. } if ports.contains(&port)))
    }

    pub fn after_ticks(&mut self, local: LocalId, ticks: u32) -> LocalId {
        let state = self.machine.states.get(local);
        self.machine.after_ticks(&state, ticks)
    }

    pub fn is_resting(&mut self, local: LocalId) -> bool {
        self.load(local);
        self.machine.situation == Situation::Resting
    }

    /// The numbers of ticks after which a timer reaches a bound, a clock stops, or a guard may see a clock differently.
    /// Each comes with a feature that says which it is.
    pub fn horizons(&mut self, local: LocalId) -> Vec<(i64, Feature)> {
        let instance = self.instance;
        self.machine.vm.clocks.take_steady_ticks();
        self.offers(local);
        let mut horizons = vec![(self.machine.vm.clocks.take_steady_ticks(), feature(instance))];

        let state = self.load(local);
        for (timer, (reading, bounds)) in state.valuation.readings().zip(self.machine.all_bounds()).enumerate() {
            let Some(reading) = reading else { continue };
            horizons.push((bounds.least - reading, feature((instance, timer, "least"))));
            horizons.push((bounds.ceiling() - reading, feature((instance, timer, "most"))));
        }
        for clock in &self.machine.automaton.clocks {
            horizons
                .push((clock.max - self.machine.cells[clock.register as usize], feature((instance, clock.register))));
        }
        horizons.retain(|&(ticks, _)| (1..i64::MAX).contains(&ticks));
        horizons
    }

    fn load(&mut self, local: LocalId) -> LocalState {
        let state = self.machine.load_state(local);
        self.machine.vm.trail.as_mut().map(Vec::clear);
        state
    }

    fn control(&self) -> u32 {
        self.machine.cells[CONTROL] as u32
    }

    /// `was_asked` picks the transitions that had their chance.
    fn trace(&mut self, state: &LocalState, found: Moves, was_asked: impl Fn(&Trigger) -> bool) -> TracedMoves {
        let mut guards = Trail::default();
        let mut trails = Vec::new();
        if let Some(turns) = &mut self.machine.vm.trail {
            let (of_guards, of_moves) = split(std::mem::take(turns));
            self.add_turns(&of_guards, self.control(), &mut guards);
            self.add_guards(&found.moves, was_asked, &mut guards);
            trails = found.moves.iter().zip(of_moves).map(|(one, turns)| self.trail_of(state, one, &turns)).collect();
        }

        let mut trails = trails.into_iter();
        let traced = |one: Move| TracedMove {
            participant: Participant { instance: self.instance, variant: one.variant },
            resumes: one.resumes,
            strength: self.strengths.of(one.variant),
            urgency: one.timing.urgency(&state.valuation),
            output: one.output,
            next: one.effect.map(|effect| self.machine.states.after_move(state, &effect)).map_err(Rc::from),
            trail: trails.next().unwrap_or_default(),
        };
        TracedMoves { moves: found.moves.into_iter().map(traced).collect(), guards, fault: found.fault.map(Rc::from) }
    }

    /// The same turn is another feature in another context.
    fn add_turns(&self, turns: &[Turn], context: impl Hash + Copy, trail: &mut Trail) {
        for turn in turns {
            trail.add_feature((self.instance, context, turn));
            if let Turn::Jump { at, is_taken } = *turn
                && let Some(&(branch, is_last)) = self.branches.get(&at)
                && (is_taken || is_last)
            {
                trail.goals.push((self.instance, Goal::Branch { branch, holds: !is_taken }));
            }
        }
    }

    fn add_guards(&self, moves: &[Move], was_asked: impl Fn(&Trigger) -> bool, trail: &mut Trail) {
        let module = self.machine.automaton;
        // The timer of a delayed transition runs while its guard holds.
        let is_waiting = |transition: &Transition| {
            (0..transition.delays.len()).any(|timer| self.machine.is_running(first_timer(module, transition) + timer))
        };
        for (number, transition) in (0..).zip(&module.transitions) {
            let is_free = self.machine.situation == Situation::Resting || transition.preempt;
            if is_free && was_asked(&transition.trigger) && transition.starts_from(self.control().into()) {
                let holds = is_waiting(transition) || moves.iter().any(|one| one.variant.transition == number);
                trail.goals.push((self.instance, Goal::Guard { transition: number, holds }));
            }
        }
    }

    fn trail_of(&self, state: &LocalState, one: &Move, turns: &[Turn]) -> Trail {
        let transition = one.variant.transition;
        let mut trail = Trail::default();
        if !one.resumes {
            trail.add_goal(self.instance, Goal::Transition { transition, from: Some(self.control()) });
        }
        self.add_turns(turns, transition, &mut trail);

        let own_timer = if let Timing::Delayed { timer, .. } = one.timing { Some(timer) } else { None };
        if own_timer.is_some() {
            trail.add_goal(self.instance, Goal::TimerRunsOut { transition });
        }
        let Ok(effect) = &one.effect else { return trail };
        for (timer, reading) in state.valuation.readings().enumerate().filter(|&(timer, _)| Some(timer) != own_timer) {
            let Some(reading) = reading else { continue };
            let reset = effect.resets.iter().find(|reset| reset.timer() == timer);
            let is_at_the_brink = reading + 1 == self.machine.bounds(timer).least;
            if is_at_the_brink && matches!(reset, Some(Reset::Start(_) | Reset::Stop(_))) {
                trail.add_goal(self.instance, Goal::TimerIsCutOff { transition: self.transitions_of_timers[timer] });
            }
            // It is as wrong to restart a timer that should run on, and only one that has counted shows either.
            trail.add_feature((self.instance, transition, timer, reset, reading > 0));
        }
        trail
    }
}
