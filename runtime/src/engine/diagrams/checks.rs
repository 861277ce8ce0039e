//! Decides one claim, once the reachable states are known.

use super::ctl::SymbolicPositions;
use super::forest::Set;
use super::graph::{Graph, Run};
use super::predicates::Predicates;
use super::relation::Aim;
use super::watcher::{Subject, Watch};
use crate::budget::Stop;
use crate::bytecode::{Atoms, ClaimKind, Temporal};
use crate::claims::needs_cycles;
use crate::engine::ctl::check_ctl;
use crate::ledger::Ledger;
use crate::model::Participant;
use crate::reduce::Plan;

/// What the claim needs a graph to remember.
pub fn subject_of(claim: usize, kind: &ClaimKind) -> Subject<'_> {
    match kind {
        ClaimKind::Observer(_) | ClaimKind::Linear(_) => Subject::Monitor(claim),
        ClaimKind::Assertion { atoms, everywhere: true } | ClaimKind::Branching(Temporal { atoms, .. })
            if !atoms.code.subscriptions.is_empty() =>
        {
            Subject::LastEvents(&atoms.code)
        }
        _ => Subject::Nothing,
    }
}

pub struct Check<'c, 's> {
    pub claim: usize,
    /// It is explored, and has the claim's subject.
    pub graph: &'c mut Graph<'s>,
    /// Those of any step of the system.
    pub participants: &'c [Participant],
    pub plan: &'c Plan,
    pub ledger: &'c Ledger<'c>,
    pub wants_witness: bool,
}

impl<'s> Check<'_, 's> {
    pub fn decide(&mut self) -> Result<(), Stop> {
        let kind = &self.graph.relation.setting.system.program.claims[self.claim].kind;
        match kind {
            ClaimKind::NoError => self.prove_unless(&self.graph.errors.clone()),
            ClaimKind::NoDeadlock => self.prove_unless(&self.graph.deadlocks.clone()),
            ClaimKind::NoRefusal => {
                let refusing = self.graph.sources(&self.graph.tickable.clone(), Aim::Refused)?;
                self.prove_unless(&refusing)
            }
            ClaimKind::Assertion { atoms, everywhere } => self.decide_assertion(atoms, *everywhere),
            ClaimKind::Observer(_) | ClaimKind::Linear(_) => self.decide_monitor(needs_cycles(kind)),
            ClaimKind::Branching(temporal) => self.decide_ctl(temporal),
            ClaimKind::Measure(_) | ClaimKind::Extremes(_) => unreachable!("it has an obstacle"),
        }
    }

    fn prove_unless(&mut self, violations: &Set) -> Result<(), Stop> {
        if violations.is_empty() {
            self.ledger.prove(&[self.claim]);
            return Ok(());
        }
        self.refute(violations, |_, _| Ok(()))
    }

    /// With a run to one of some reachable states, which is then ended.
    fn refute(
        &mut self,
        goal: &Set,
        end: impl FnOnce(&mut Graph<'s>, &mut Run<'s>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut run = self.graph.run_to(goal)?.expect("all the states of a graph are reachable");
        end(self.graph, &mut run)?;
        self.ledger.refute(self.claim, self.plan, run.path);
        Ok(())
    }

    fn decide_assertion(&mut self, atoms: &'s Atoms, everywhere: bool) -> Result<(), Stop> {
        let mut code = Predicates::new(self.graph.relation.setting.system, atoms);
        let states = if everywhere { self.graph.states.clone() } else { self.graph.first.clone() };
        let (_, faults) = self.graph.exceptions(&mut code, 0, &states)?;
        self.ledger.note(self.claim, code.notes());
        self.prove_unless(&faults)
    }

    fn decide_monitor(&mut self, needs_cycles: bool) -> Result<(), Stop> {
        if let Some(monitor) = &self.graph.relation.watcher.monitor {
            self.ledger.note(self.claim, monitor.notes());
        }
        let broken = self.graph.watching(|watch| *watch == Watch::Broken)?;
        if !broken.is_empty() || !needs_cycles {
            return self.prove_unless(&broken);
        }

        let conditions = self.graph.conditions(self.participants)?;
        let hull = self.graph.fair_hull(&self.graph.live.clone(), &conditions)?;
        if hull.is_empty() {
            self.ledger.prove(&[self.claim]);
            return Ok(());
        }
        self.refute(&hull, |graph, run| graph.follow_fair_loop(run, &hull, &conditions))
    }

    fn decide_ctl(&mut self, temporal: &'s Temporal) -> Result<(), Stop> {
        let mut code = Predicates::new(self.graph.relation.setting.system, &temporal.atoms);
        let positions = SymbolicPositions::new(self.graph, &mut code, self.participants);
        let (holds, path) = check_ctl(positions, temporal, self.wants_witness)?;
        self.ledger.decide(self.claim, self.plan, holds, path);
        self.ledger.note(self.claim, code.notes());
        Ok(())
    }
}
