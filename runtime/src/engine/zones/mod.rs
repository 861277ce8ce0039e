//! The engine that keeps the readings of clocks and timers in zones, so that the size of a constant does not matter.
//!
//! One search goes through the reachable states with all claims, and decides those about safety. Each other claim then
//! gets searches of its own, from the positions at which the first one saw that it could go wrong.

mod clocks;
mod graph;
mod questions;
mod runs;
mod search;

use super::{Engine, Options, Progress, Quota, SearchSummary, Task};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::timed::TimedClaim;
use crate::claims::{is_safety, needs_cycles};
use crate::ledger::{EngineKind, Ledger, Readings, Support};
use crate::model::{Path, System};
use crate::reduce::Plan;
use crate::space::CoverageBits;
use graph::{Blueprint, Finding, Refusals};
use indexmap::IndexMap;
use questions::{OpenClaim, run_to, with_readings_of};
use rayon::prelude::*;
use runs::Ending;
use search::CoveringSearch;
use std::sync::Arc;

/// To be sure of the warnings about refusals, a search may take half the work of the first one, or this much.
const WORK_FOR_WARNINGS: usize = 10_000;

/// Why zones cannot decide a kind of claim, if they cannot.
pub fn obstacle(kind: &ClaimKind) -> Option<&'static str> {
    match kind {
        ClaimKind::Branching(_) => Some("zones cannot decide CTL"),
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal | ClaimKind::Assertion { .. } => None,
        ClaimKind::Observer(_) | ClaimKind::Linear(_) | ClaimKind::Measure(_) | ClaimKind::Extremes(_) => None,
    }
}

#[derive(Default)]
enum Stage<'s> {
    Unstarted,
    Reachable(Box<CoveringSearch<'s>>),
    Questions(Vec<OpenClaim<'s>>),
    Refusals(Box<CoveringSearch<'s>>),
    #[default]
    Over,
}

pub struct ZoneEngine<'s> {
    threads: usize,
    task: Task,
    /// Those that it can decide.
    claims: Vec<usize>,
    /// That of the system without any claim.
    blueprint: Blueprint<'s>,
    stage: Stage<'s>,
    coverage: CoverageBits,
    /// The measures whose code faults, each with a run to there. That counts only in a system without errors.
    faulty_measures: IndexMap<usize, Path>,
    /// How much work a search for refusals may take, if the first search may have missed one.
    work_for_refusals: Option<usize>,
    summary: SearchSummary,
}

impl<'s> ZoneEngine<'s> {
    pub fn new(system: &'s System<'s>, options: &Options, task: Task) -> Self {
        let all_claims = system.program.claims.iter().enumerate().filter(|_| task == Task::Verify);
        let claims: Vec<usize> =
            all_claims.filter(|(_, one)| obstacle(&one.kind).is_none()).map(|(claim, _)| claim).collect();
        let plan = Plan::new(system, &claims, options.reductions.of_states(), 0);
        ZoneEngine {
            threads: options.threads,
            task,
            claims,
            summary: SearchSummary { engine: EngineKind::Zones, reductions: plan.used, ..SearchSummary::default() },
            blueprint: Blueprint::new(system, plan),
            stage: Stage::Unstarted,
            coverage: CoverageBits::default(),
            faulty_measures: IndexMap::new(),
            work_for_refusals: None,
        }
    }

    /// While it searches the reachable states: how many zones it has stored, and about how many explicit states each
    /// stands for, at most.
    pub fn progress(&self) -> Option<(f64, f64)> {
        let Stage::Reachable(search) = &self.stage else { return None };
        Some((self.summary.counts.states as f64, search.valuations_per_zone()?))
    }

    fn kind(&self, claim: usize) -> &'s ClaimKind {
        &self.blueprint.system.program.claims[claim].kind
    }

    fn is_open(&self, claim: usize, ledger: &Ledger) -> bool {
        ledger.is_open(claim) && !self.faulty_measures.contains_key(&claim)
    }

    fn search_reachable(&self, ledger: &Ledger) -> Stage<'s> {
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
                ClaimKind::NoRefusal => blueprint.refusals = Refusals::Reported,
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

    fn advance_reachable(&mut self, mut search: Box<CoveringSearch<'s>>, ledger: &Ledger) -> Result<Stage<'s>, Stop> {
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
                self.summary.sizes =
                    (stop == Stop::Memory).then(|| self.blueprint.plan.coverage(system, self.coverage.clone()));
                Err(stop)
            }
        }
    }

    /// Says whether a claim has failed that the search follows.
    fn report_failures(&mut self, search: &mut CoveringSearch<'s>, ledger: &Ledger) -> Result<bool, Stop> {
        let mut has_lost_a_monitor = false;
        for (finding, origin) in search.take_failures() {
            let breaks = |&claim: &usize| match self.kind(claim) {
                ClaimKind::NoError => matches!(finding, Finding::Error | Finding::ErrorWhenIdle),
                ClaimKind::NoDeadlock => finding == Finding::Deadlock,
                ClaimKind::NoRefusal => finding == Finding::Refusal,
                _ => finding == Finding::Broken(claim),
            };
            let is_at_rest = matches!(finding, Finding::Deadlock | Finding::ErrorWhenIdle);
            let ending = if is_at_rest { Ending::WhenIdle } else { Ending::There };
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
            ledger.measure(
                timed.claim,
                &Plan::default(),
                &with_readings_of(&explored, timed.claim, Readings::default())?,
            );
        }
        let members = explored.blueprint.followed.iter().enumerate().filter(|(_, timed)| is_wanted(timed.claim));
        Ok(Stage::Questions(members.map(|(member, _)| OpenClaim::new(&explored, member)).collect()))
    }

    /// Gives a slice to as many claims as there are threads.
    fn advance_questions(&mut self, mut open: Vec<OpenClaim<'s>>, ledger: &Ledger) -> Result<Stage<'s>, Stop> {
        open.retain(|one| ledger.is_open(one.claim));
        if ledger.has_ended() {
            return Ok(Stage::Over);
        }
        let Some(first) = open.first() else { return Ok(self.search_refusals()) };
        let system = self.blueprint.system;
        system.budget.announce(format!("checking {}", system.program.claims[first.claim].name));

        let mut at_work: Vec<OpenClaim> = open.drain(..self.threads.min(open.len())).collect();
        let results: Vec<_> = match &mut at_work[..] {
            [only] => vec![only.advance(ledger)],
            several => several.par_iter_mut().with_max_len(1).map(|one| one.advance(ledger)).collect(),
        };
        for (one, result) in at_work.into_iter().zip(results).rev() {
            self.summary.counts.include(one.counts);
            match result {
                Ok(true) => {}
                Ok(false) => open.insert(0, one),
                // The others may fit without it.
                Err(Stop::Memory) => self.summary.counts.stop = Some(Stop::Memory),
                Err(stop) => return Err(stop),
            }
        }
        Ok(Stage::Questions(open))
    }

    fn search_refusals(&self) -> Stage<'s> {
        if self.work_for_refusals.is_none() {
            return Stage::Over;
        }
        let blueprint = Blueprint { refusals: Refusals::Listed, ..self.blueprint.clone() };
        let mut search = CoveringSearch::from_the_start(blueprint, self.threads);
        search.take_as_seen(&self.coverage);
        Stage::Refusals(Box::new(search))
    }

    /// It serves only a warning, so a budget that ends it leaves nothing undecided.
    fn advance_refusals(&mut self, mut search: Box<CoveringSearch<'s>>) -> Stage<'s> {
        if search.advance() == Ok(false) && Some(search.work) < self.work_for_refusals {
            return Stage::Refusals(search);
        }
        for graph in search.graphs() {
            self.coverage.refused.union_with(&graph.coverage.refused);
        }
        self.summary.coverage = Some(self.blueprint.plan.coverage(self.blueprint.system, self.coverage.clone()));
        Stage::Over
    }
}

impl Engine for ZoneEngine<'_> {
    fn supports(&self, claim: &ClaimKind) -> Support {
        if obstacle(claim).is_none() { Support::Proves } else { Support::Neither }
    }

    /// Each slice is one short round, whatever the quota.
    fn advance(&mut self, _: Quota, ledger: &Ledger) -> Progress {
        let next = match std::mem::take(&mut self.stage) {
            Stage::Unstarted => Ok(self.search_reachable(ledger)),
            Stage::Reachable(search) => self.advance_reachable(search, ledger),
            Stage::Questions(open) => self.advance_questions(open, ledger),
            Stage::Refusals(search) => Ok(self.advance_refusals(search)),
            Stage::Over => return Progress::Finished,
        };
        match next {
            Ok(stage) => {
                self.stage = stage;
                Progress::Paused
            }
            Err(stop) => {
                self.summary.counts.stop = Some(stop);
                Progress::CutShort
            }
        }
    }

    fn summary(&self) -> &SearchSummary {
        &self.summary
    }
}
