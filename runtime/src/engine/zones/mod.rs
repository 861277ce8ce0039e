//! The engine that keeps the readings of clocks and timers in zones, so that the size of a constant does not matter.
//!
//! One search goes through the reachable states with all claims, and decides those about safety. Each other claim then
//! gets searches of its own, from the positions at which the first one saw that it could go wrong.

mod clocks;
mod graph;
mod questions;
mod reachable;
mod runs;
mod search;

use super::{Engine, Options, Progress, Quota, SearchSummary, Task};
use crate::budget::Stop;
use crate::bytecode::{ClaimKind, Program};

use crate::ledger::{EngineKind, Ledger, Support};
use crate::model::{Path, System};
use crate::reduce::Plan;
use crate::space::CoverageBits;
use graph::{Blueprint, Refusals};
use indexmap::IndexMap;
use questions::OpenClaim;
use rayon::prelude::*;

use search::CoveringSearch;

/// Why zones cannot decide a kind of claim, if they cannot.
pub fn obstacle(program: &Program, kind: &ClaimKind) -> Option<&'static str> {
    match kind {
        _ if program.is_cut_by_a_clock() => Some("zones cannot cut where an assumption reads a clock"),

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
    /// To be sure can take exponentially more zones, so the first search only looks out for a refusal.
    effort_for_no_refusal: Refusals,
    summary: SearchSummary,
}

impl<'s> ZoneEngine<'s> {
    pub fn new(system: &'s System<'s>, options: &Options, task: Task) -> Self {
        let all_claims = system.program.claims.iter().enumerate().filter(|_| task == Task::Verify);
        let claims: Vec<usize> = all_claims
            .filter(|(_, one)| obstacle(system.program, &one.kind).is_none())
            .map(|(claim, _)| claim)
            .collect();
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
            effort_for_no_refusal: Refusals::Sought,
        }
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
        if obstacle(self.blueprint.system.program, claim).is_none() { Support::Proves } else { Support::Neither }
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
        self.summary.end_slice(next.map(|stage| self.stage = stage))
    }

    fn summary(&self) -> &SearchSummary {
        &self.summary
    }

    /// It is known while the reachable states are searched, and errs on the high side.
    fn states_covered(&self) -> Option<f64> {
        let Stage::Reachable(search) = &self.stage else { return None };
        Some(self.summary.counts.states as f64 * search.valuations_per_zone()?)
    }
}
