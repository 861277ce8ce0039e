//! What a test should make an instance do.

use super::subject::Subject;
use crate::bytecode::{Automaton, Program, Provided, Trigger};
use hashbrown::HashSet;

/// Transitions and branches go by their positions in the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    /// The transition begins in this control state. `None` stands for any.
    Transition {
        transition: u32,
        from: Option<u32>,
    },
    Branch {
        branch: u32,
        holds: bool,
    },
    /// Its `provided`, together with any pattern.
    Guard {
        transition: u32,
        holds: bool,
    },
    TimerRunsOut {
        transition: u32,
    },
    /// Its timer is restarted or stopped one tick before it would let the transition fire.
    TimerIsCutOff {
        transition: u32,
    },
}

impl Goal {
    /// Whether a tour of the whole system seeks it. The others are left to driving.
    pub fn is_toured(self) -> bool {
        matches!(self, Goal::Transition { .. } | Goal::Branch { .. })
    }
}

/// Goals, each after its instance.
pub type Reached = HashSet<(u32, Goal)>;

#[derive(Clone, Copy)]
pub struct GoalCoverage {
    pub instance: u32,
    pub goal: Goal,
    pub is_reached: bool,
}

/// All that a module has, whether or not any run can reach them.
pub fn goals_of(module: &Automaton) -> Vec<Goal> {
    let mut goals = Vec::new();
    for (number, transition) in (0..).zip(&module.transitions) {
        if matches!(transition.trigger, Trigger::Initialize) {
            continue;
        }
        let states = (0..module.states.len() as u32).filter(|&state| transition.starts_from(state.into()));
        goals.extend(states.map(|state| Goal::Transition { transition: number, from: Some(state) }));
        if transition.provided != Provided::Nothing {
            goals.extend([true, false].map(|holds| Goal::Guard { transition: number, holds }));
        }
        if transition.delays.iter().any(|delay| delay.ceiling() > 0) {
            goals.push(Goal::TimerRunsOut { transition: number });
        }
        if transition.delays.iter().any(|delay| delay.least > 0) {
            goals.push(Goal::TimerIsCutOff { transition: number });
        }
    }
    for branch in 0..module.code.branches.len() as u32 {
        goals.extend([true, false].map(|holds| Goal::Branch { branch, holds }));
    }
    goals
}

impl Subject {
    /// A transition without `from` is seldom meant for every state. So it is listed for the states in which it was
    /// taken, or once if there is none.
    pub fn coverage(&self, program: &Program, reached: &Reached) -> Vec<GoalCoverage> {
        let mut coverage = Vec::new();
        for instance in self.members.clone() {
            let module = program.module_of(instance);
            let is_reached = |goal: Goal| reached.contains(&(instance, goal));
            for goal in goals_of(module) {
                let mut listed = Some(goal);
                if let Goal::Transition { transition, from } = goal
                    && module.transitions[transition as usize].from.is_empty()
                    && !is_reached(goal)
                {
                    let is_taken_from = |state| is_reached(Goal::Transition { transition, from: Some(state) });
                    let stands_for_all = from == Some(0) && !(0..module.states.len() as u32).any(is_taken_from);
                    listed = stands_for_all.then_some(Goal::Transition { transition, from: None });
                }
                coverage.extend(listed.map(|goal| GoalCoverage { instance, goal, is_reached: is_reached(goal) }));
            }
        }
        coverage
    }
}
