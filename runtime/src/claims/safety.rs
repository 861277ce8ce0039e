//! Several safety claims followed as one monitor, so that a step costs one look-up however many there are.

use super::letters::{Assertion, AssertionScope};
use super::observer::Observer;
use super::projection::Projection;
use super::tuples::{DONE, MonitorTuples};
use super::{BEFORE, BROKEN, Monitor, Position};
use crate::bytecode::ClaimKind;
use crate::model::System;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// What one position does to the monitors.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct JointMove {
    /// The tuples in which they go on. There is at least one.
    pub tuples: Vec<u32>,
    pub broken_claims: Vec<usize>,
}

/// The same, with a short form for the usual case.
pub enum Watched<'m> {
    /// They go on in this one tuple, and no claim is broken.
    Plainly(u32),
    Eventfully(&'m JointMove),
}

/// Added to a remembered result that is the position of a [`JointMove`], and not a tuple's number.
const EVENTFUL: u32 = 1 << 31;

pub struct SafetyMonitors<'s> {
    pub tuples: MonitorTuples<'s>,
    /// One for each member of the tuples.
    monitors: Vec<Box<dyn Monitor + 's>>,
    /// Whether any of them looks past the first position.
    pub watch_steps: bool,
    projection: Projection<'s>,
    eventful: IndexSet<JointMove, RandomState>,
}

impl<'s> SafetyMonitors<'s> {
    pub fn new(system: &'s System<'s>, tuples: &MonitorTuples<'s>) -> Self {
        let mut monitors = Vec::<Box<dyn Monitor>>::new();
        let mut run_at_each_step = Vec::new();
        for &claim in tuples.members() {
            match &system.program.claims[claim].kind {
                kind @ ClaimKind::Assertion { atoms, everywhere } => {
                    monitors.push(Box::new(Assertion::new(system, atoms, AssertionScope::of(kind))));
                    if *everywhere {
                        run_at_each_step.push(&atoms.code);
                    }
                }
                ClaimKind::Observer(automaton) => {
                    monitors.push(Box::new(Observer::new(system, claim, automaton)));
                    run_at_each_step.push(&automaton.code);
                }
                _ => unreachable!("only assertions and observers are members"),
            }
        }

        SafetyMonitors {
            tuples: tuples.clone(),
            monitors,
            watch_steps: !run_at_each_step.is_empty(),
            projection: Projection::new(system, run_at_each_step),
            eventful: IndexSet::default(),
        }
    }

    /// Shows them the first position of a run.
    pub fn start(&mut self, position: Position) -> JointMove {
        let mut first = self.follow(&vec![BEFORE; self.monitors.len()], position);
        // They will never be asked again, so their states must not tell keys apart.
        if !self.watch_steps {
            first.tuples = vec![0];
        }
        first
    }

    #[inline(always)]
    pub fn step(&mut self, tuple: u32, position: Position) -> Watched<'_> {
        let result = self.projection.recall(tuple, position).unwrap_or_else(|| self.learn(tuple, position));
        if result < EVENTFUL {
            Watched::Plainly(result)
        } else {
            Watched::Eventfully(&self.eventful[(result - EVENTFUL) as usize])
        }
    }

    #[cold]
    fn learn(&mut self, tuple: u32, position: Position) -> u32 {
        let joint = self.follow(&self.tuples.get(tuple), position);
        let result = match joint.tuples[..] {
            [only] if joint.broken_claims.is_empty() => only,
            _ => EVENTFUL + self.eventful.insert_full(joint).0 as u32,
        };
        self.projection.remember(result)
    }

    fn follow(&mut self, states: &[u32], position: Position) -> JointMove {
        let mut tuples = vec![Vec::new()];
        let mut broken_claims = Vec::new();
        for ((&claim, monitor), &state) in self.tuples.members().iter().zip(&mut self.monitors).zip(states) {
            let edges = if state == DONE { &[] } else { monitor.step(state, position) };
            if edges.iter().any(|edge| edge.state == BROKEN) {
                broken_claims.push(claim);
            }

            let mut next: Vec<u32> = edges.iter().map(|edge| edge.state).filter(|&state| state != BROKEN).collect();
            if next.is_empty() {
                next.push(DONE);
            }

            // The monitors are independent, so every choice of each need only be in some tuple.
            while tuples.len() < next.len() {
                tuples.push(tuples[0].clone());
            }
            for (choice, tuple) in tuples.iter_mut().enumerate() {
                tuple.push(next[choice.min(next.len() - 1)]);
            }
        }
        JointMove { tuples: tuples.iter().map(|tuple| self.tuples.number(tuple)).collect(), broken_claims }
    }

    /// Which of each member's notes were reached.
    pub fn notes(&self) -> impl Iterator<Item = (usize, &[bool])> {
        self.tuples.members().iter().copied().zip(self.monitors.iter().map(|monitor| monitor.notes()))
    }
}
