//! The engine's first stage: one search of the reachable states, with all claims.

use super::graph::{Finding, Refusals};
use super::questions::{OpenClaim, run_to, with_readings_of};
use super::runs::Ending;
use super::search::CoveringSearch;
use super::{Stage, ZoneEngine};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::timed::TimedClaim;
use crate::claims::{is_safety, needs_cycles};
use crate::engine::Task;
use crate::ledger::{EngineKind, Ledger, Readings};
use crate::reduce::Plan;
use std::sync::Arc;

/// To be sure of the warnings about refusals, a search may take half the work of the first one, or this much.
const WORK_FOR_WARNINGS: usize = 10_000;

impl<'s> ZoneEngine<'s> {
    fn kind(&self, claim: usize) -> &'s ClaimKind {
        &self.blueprint.system.program.claims[claim].kind
    }

    fn is_open(&self, claim: usize, ledger: &Ledger) -> bool {
        ledger.is_open(claim) && !self.faulty_measures.contains_key(&claim)
    }

    pub(super) fn search_reachable(&self, ledger: &Ledger) -> Stage<'s> {
        let mut blueprint = self.blueprint.clone();
        let mut modules = blueprint.system.program.modules.iter();
        let has_fairness = modules.any(|module| module.transitions.iter().any(|one| one.fairness.is_some()));
        if self.task == Task::Verify {
            blueprint.refusals = Refusals::Noted;
        }

        for &claim in self.claims.iter().filter(|&&claim| self.is_open(claim, ledger)) {
            blueprint.is_fair |= has_fairness && needs_cycles(self.kind(claim));
            match self.kind(claim) {
                ClaimKind::NoError | ClaimKind::NoDeadlock => {}
                ClaimKind::NoRefusal => blueprint.refusals = self.effort_for_no_refusal,
                ClaimKind::Assertion { atoms, everywhere: true } | ClaimKind::Extremes(atoms)
                    if atoms.code.subscriptions.is_empty() =>
                {
                    blueprint.inspected.push(TimedClaim::new(claim));
                }
                _ => blueprint.followed.push(TimedClaim::new(claim)),
            }
        }
        let all_claims: Vec<usize> = (0..blueprint.system.program.claims.len()).collect();
        ledger.begin_search(&all_claims, EngineKind::Zones, blueprint.plan.used);
        Stage::Reachable(Box::new(CoveringSearch::from_the_start(blueprint, self.threads)))
    }

    pub(super) fn advance_reachable(
        &mut self,
        mut search: Box<CoveringSearch<'s>>,
        ledger: &Ledger,
    ) -> Result<Stage<'s>, Stop> {
        let system = self.blueprint.system;
        let result = search.advance();
        self.summary.counts = search.counts();
        let has_lost_a_monitor = system.budget.waived(|| self.report_failures(&mut search, ledger))?;
        let is_needless = ledger.has_ended() || ledger.open_among(&self.claims, |_| true).is_empty();
        let is_needless = is_needless && self.task == Task::Verify;
        if result == Ok(false) && !has_lost_a_monitor && !is_needless {
            return Ok(Stage::Reachable(search));
        }

        for graph in search.graphs() {
            self.coverage.add(&graph.coverage);
            for (claim, notes) in graph.notes() {
                ledger.note(claim, &notes);
            }
        }
        match result {
            Ok(true) => self.conclude_reachable(*search, ledger),
            _ if is_needless => Ok(Stage::Over),
            // The monitor of a claim that has failed would only multiply the states.
            Ok(false) => Ok(self.search_reachable(ledger)),
            Err(stop) => {
                self.summary.sizes = Some(self.blueprint.plan.coverage(system, self.coverage.clone()));
                self.summary.frontier = search.frontier();
                Err(stop)
            }
        }
    }

    /// Says whether a claim has failed that the search follows.
    fn report_failures(&mut self, search: &mut CoveringSearch<'s>, ledger: &Ledger) -> Result<bool, Stop> {
        let mut has_lost_a_monitor = false;
        for (finding, origin) in search.take_failures() {
            let breaks = |&claim: &usize| match self.kind(claim) {
                ClaimKind::NoError => finding == Finding::Error,
                ClaimKind::NoDeadlock => finding == Finding::Deadlock,
                ClaimKind::NoRefusal => finding == Finding::Refusal,
                _ => finding == Finding::Broken(claim),
            };
            let ending = if finding == Finding::Deadlock { Ending::WhenIdle } else { Ending::There };
            let broken: Vec<usize> = self.claims.iter().copied().filter(breaks).collect();
            for claim in broken {
                has_lost_a_monitor |= search.blueprint.followed.iter().any(|timed| timed.claim == claim);
                if !self.is_open(claim, ledger) {
                    continue;
                }
                let run = run_to(&search.trail(), origin, &ending)?;
                if self.kind(claim).is_measure() {
                    self.faulty_measures.insert(claim, run);
                } else {
                    ledger.refute(claim, &Plan::default(), run);
                }
            }
        }
        Ok(has_lost_a_monitor)
    }

    fn conclude_reachable(&mut self, search: CoveringSearch<'s>, ledger: &Ledger) -> Result<Stage<'s>, Stop> {
        if self.task == Task::Explore {
            return Ok(Stage::Over);
        }
        let is_no_refusal = |kind: &ClaimKind| matches!(kind, ClaimKind::NoRefusal);
        let has_doubts = search.graphs().any(|graph| !graph.doubtful_refusals.is_clear());
        if has_doubts && !ledger.open_among(&self.claims, is_no_refusal).is_empty() {
            self.effort_for_no_refusal = Refusals::Reported;
            return Ok(self.search_reachable(ledger));
        }

        ledger.prove(&ledger.open_among(&self.claims, is_safety));
        self.summary.coverage = Some(self.blueprint.plan.coverage(self.blueprint.system, self.coverage.clone()));
        let is_in_doubt = search.graphs().any(|graph| !graph.doubtful_refusals.is_subset(&self.coverage.refused));
        self.work_for_refusals = is_in_doubt.then(|| WORK_FOR_WARNINGS.max(search.work / 2));

        // Runs that end in an error make measures meaningless, but a fair cycle is still a fault.
        let is_wanted = |claim: usize| {
            ledger.is_open(claim)
                && (needs_cycles(self.kind(claim)) || self.kind(claim).is_measure() && ledger.is_free_of_errors())
        };
        for (&claim, run) in self.faulty_measures.iter().filter(|&(&claim, _)| is_wanted(claim)) {
            ledger.refute(claim, &Plan::default(), run.clone());
        }
        let explored = Arc::new(search.into_explored());
        for timed in explored.blueprint.inspected.iter().filter(|timed| is_wanted(timed.claim)) {
            let readings = with_readings_of(&explored, timed.claim, Readings::default())?;
            ledger.measure(timed.claim, &Plan::default(), &readings);
        }
        let members = explored.blueprint.followed.iter().enumerate().filter(|(_, timed)| is_wanted(timed.claim));
        Ok(Stage::Questions(members.map(|(member, _)| OpenClaim::new(&explored, member)).collect()))
    }
}
