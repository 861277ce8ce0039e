//! Which zone graph a search goes through.

use crate::bytecode::Automaton;
use crate::claims::timed::{Question, TimedClaim};
use crate::engine::zones::clocks::{ClockKind, Lessons, Owner};
use crate::model::System;
use crate::reduce::Plan;
use std::sync::Arc;

/// How hard a search looks for outputs that are due but refused. To be sure of them it must tell more zones apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusals {
    Ignored,
    /// Those that it comes across.
    Noted,
    /// All that there are.
    Listed,
    /// Those that it comes across, each as a finding. Any other that a table lists is in doubt.
    Sought,
    /// All that there are, each as a finding.
    Reported,
}

/// All threads of a search share it.
#[derive(Clone)]
pub struct Blueprint<'s> {
    pub system: &'s System<'s>,
    pub plan: Plan,
    pub lessons: Arc<Lessons>,
    /// The claims whose monitors see each step. Their states follow those of the instances.
    pub followed: Vec<TimedClaim>,
    /// The claims that need only see each state.
    pub inspected: Vec<TimedClaim>,
    /// Set in a search for one claim, which ends wherever that claim's monitor does.
    pub question: Option<Question>,
    /// Whether it matters when a fair transition is enabled.
    pub is_fair: bool,
    pub refusals: Refusals,
}

impl<'s> Blueprint<'s> {
    /// That of the system without any claim.
    pub fn new(system: &'s System<'s>, plan: Plan) -> Self {
        Blueprint {
            system,
            plan,
            lessons: Arc::default(),
            followed: Vec::new(),
            inspected: Vec::new(),
            question: None,
            is_fair: false,
            refusals: Refusals::Ignored,
        }
    }

    /// That of a search from this one's seeds. What it learns is its own.
    pub fn for_question(&self, member: usize, question: Question) -> Self {
        let is_measure = self.system.program.claims[self.followed[member].claim].kind.is_measure();
        Blueprint {
            lessons: Arc::new(Lessons::clone(&self.lessons)),
            followed: vec![self.followed[member].clone()],
            question: Some(question),
            is_fair: self.is_fair && !is_measure,
            ..Blueprint::new(self.system, self.plan.clone())
        }
    }

    /// The clocks that an automaton declares, in one of its local states.
    pub fn variable_clocks(&self, owner: Owner, automaton: &Automaton, local: u32, control: usize) -> Vec<ClockKind> {
        let mut kinds = Vec::new();
        for (position, clock) in automaton.clocks.iter().enumerate() {
            // A renaming keeps the control state and the variable, but not the location or the place in an array.
            let site = if self.plan.has_symmetry() {
                let variable = automaton.variables.iter().filter(|one| one.register <= clock.register).count();
                self.lessons.variable_site(owner, None, control, variable)
            } else {
                self.lessons.variable_site(owner, Some(local), control, position)
            };
            kinds.push(ClockKind::Variable { site, max: clock.max });
        }
        kinds
    }
}
