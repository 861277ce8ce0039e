//! The engine that keeps sets of states in decision diagrams, with a level for each instance.
//!
//! It first finds all reachable states. Each claim is then decided by itself, on those or on their product with it.

mod checks;
mod ctl;
mod forest;
mod graph;
mod order;
mod predicates;
mod race;
mod relation;
mod views;
mod watcher;

use super::summary::ExactCounts;
use super::{Engine, Options, Progress, Quota, SearchSummary, Task};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::ledger::{EngineKind, Ledger, Support};
use crate::model::{Participant, System};
use crate::reduce::Plan;
use crate::space::Coverage;
use checks::{Check, subject_of};
use forest::Collecting;
use graph::{Graph, Survey};
use race::Race;
use relation::Setting;
use std::sync::atomic::Ordering::Relaxed;
use watcher::Subject;

/// The operations recurse through the levels. This is enough for one level of all that can be nested, unoptimised.
const STACK_BYTES_FOR_A_LEVEL: usize = 8 << 10;
const STACK_BYTES_BESIDES: usize = 1 << 20;

/// The work of the first slice for a claim. Each further one has twice as much, since it may have to begin again.
const FIRST_ALLOWANCE: u64 = 200_000;

/// Why diagrams cannot decide a kind of claim, if they cannot.
pub fn obstacle(kind: &ClaimKind) -> Option<&'static str> {
    match kind {
        ClaimKind::Measure(_) | ClaimKind::Extremes(_) => Some("diagrams cannot take measures"),
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal | ClaimKind::Assertion { .. } => None,
        ClaimKind::Observer(_) | ClaimKind::Linear(_) | ClaimKind::Branching(_) => None,
    }
}

/// The reachable states are known, and the claims have their turns.
struct Deciding<'s> {
    reachable: Graph<'s>,
    participants: Vec<Participant>,
    /// Those that are left, the next one last.
    claims: Vec<usize>,
    /// That of the next claim, if it needs a watcher.
    product: Option<Graph<'s>>,
}

#[derive(Default)]
enum Stage<'s> {
    Unstarted,
    Exploring(Race<'s>),
    Counting(Box<Graph<'s>>),
    Deciding(Box<Deciding<'s>>),
    #[default]
    Over,
}

pub struct DiagramEngine<'s> {
    system: &'s System<'s>,
    options: Options,
    task: Task,
    /// Those that it can decide.
    claims: Vec<usize>,
    plan: Plan,
    stage: Stage<'s>,
    /// How much work the next slice may do, if slices are limited.
    allowance: u64,
    summary: SearchSummary,
}

impl<'s> DiagramEngine<'s> {
    pub fn new(system: &'s System<'s>, options: &Options, task: Task) -> Self {
        let all_claims = 0..if task == Task::Verify { system.program.claims.len() } else { 0 };
        let claims: Vec<usize> =
            all_claims.filter(|&claim| obstacle(&system.program.claims[claim].kind).is_none()).collect();
        let plan = Plan::new(system, &claims, options.reductions.of_local_states(), 0);
        DiagramEngine {
            system,
            options: *options,
            task,
            claims,
            summary: SearchSummary { engine: EngineKind::Diagrams, reductions: plan.used, ..SearchSummary::default() },
            plan,
            stage: Stage::Unstarted,
            allowance: FIRST_ALLOWANCE,
        }
    }

    fn start(&mut self, ledger: &Ledger) -> Stage<'s> {
        let all_claims: Vec<usize> = (0..self.system.program.claims.len()).collect();
        ledger.begin_search(&all_claims, EngineKind::Diagrams, self.plan.used);
        let collecting = if self.options.memoise { Collecting::Seldom } else { Collecting::Often };
        Stage::Exploring(Race::new(&Setting::new(self.system, &self.plan.dead, collecting)))
    }

    fn explore(&mut self, mut race: Race<'s>) -> Result<Stage<'s>, Stop> {
        self.system.budget.announce("building diagrams");
        let result = race.advance();
        self.record(ExactCounts { states: race.states(), ..ExactCounts::default() });
        match result {
            Ok(None) => Ok(Stage::Exploring(race)),
            Ok(Some(graph)) => {
                let states = graph.relation.forest.count(graph.states.node());
                self.record(ExactCounts { states, ..ExactCounts::default() });
                Ok(Stage::Counting(Box::new(graph)))
            }
            Err(stop) => {
                let graph = race.leading_graph();
                if let Ok(found) = self.system.budget.waived(|| graph.found()) {
                    self.summary.sizes = Some(Coverage::of(self.system, graph.local_states_in(found)));
                }
                Err(stop)
            }
        }
    }

    fn record(&mut self, counts: ExactCounts) {
        self.summary.set_exact_counts(counts);
        self.system.budget.states.store(self.summary.counts.states, Relaxed);
    }

    fn count(&mut self, mut reachable: Box<Graph<'s>>, ledger: &Ledger) -> Result<Stage<'s>, Stop> {
        self.system.budget.announce("counting steps");
        let Survey { counts, coverage, participants } = reachable.survey()?;
        self.record(counts);
        if self.task == Task::Explore {
            return Ok(Stage::Over);
        }

        self.summary.coverage = Some(coverage);

        // The claims that need no product are cheap, and `no_error` is the first of them.
        let mut claims = ledger.open_among(&self.claims, |_| true);
        let needs_product = |claim: usize| {
            let kind = &self.system.program.claims[claim].kind;
            (!matches!(kind, ClaimKind::NoError), !matches!(subject_of(claim, kind), Subject::Nothing))
        };
        claims.sort_by_key(|&claim| needs_product(claim));
        claims.reverse();
        Ok(Stage::Deciding(Box::new(Deciding { reachable: *reachable, participants, claims, product: None })))
    }

    fn decide_next(
        &mut self,
        mut deciding: Box<Deciding<'s>>,
        quota: Quota,
        ledger: &Ledger,
    ) -> Result<Stage<'s>, Stop> {
        let Some(&claim) = deciding.claims.last().filter(|_| !ledger.has_ended()) else { return Ok(Stage::Over) };
        let allowance = if quota.states == Quota::UNLIMITED.states { u64::MAX } else { self.allowance };

        match self.try_claim(&mut deciding, claim, allowance, ledger) {
            Err(Stop::Quota) => {
                self.allowance *= 2;
                return Ok(Stage::Deciding(deciding));
            }
            Ok(()) => {}
            // The others may fit without it.
            Err(Stop::Memory) => self.summary.counts.stop = Some(Stop::Memory),
            Err(stop) => return Err(stop),
        }
        deciding.claims.pop();
        deciding.product = None;
        deciding.reachable.relation.forest.work_limit = u64::MAX;
        self.allowance = FIRST_ALLOWANCE;
        Ok(Stage::Deciding(deciding))
    }

    fn try_claim(
        &self,
        deciding: &mut Deciding<'s>,
        claim: usize,
        allowance: u64,
        ledger: &Ledger,
    ) -> Result<(), Stop> {
        let Deciding { reachable, participants, product, .. } = deciding;
        let kind = &self.system.program.claims[claim].kind;

        // Runs that end in an error make CTL meaningless.
        let is_meaningless = matches!(kind, ClaimKind::Branching(_)) && !ledger.is_free_of_errors();
        if is_meaningless || !ledger.is_open(claim) {
            return Ok(());
        }
        self.system.budget.announce(format!("checking {}", self.system.program.claims[claim].name));

        let graph = match subject_of(claim, kind) {
            Subject::Nothing => reachable,
            subject => product.get_or_insert_with(|| reachable.with_watcher(subject)),
        };
        graph.relation.forest.work_limit = graph.relation.forest.work.saturating_add(allowance);
        graph.explore()?;
        Check { claim, graph, participants, plan: &self.plan, ledger, wants_witness: self.options.witnesses }.decide()
    }

    fn do_slice(&mut self, quota: Quota, ledger: &Ledger) -> Progress {
        let next = match std::mem::take(&mut self.stage) {
            Stage::Unstarted => Ok(self.start(ledger)),
            Stage::Exploring(race) => self.explore(race),
            Stage::Counting(reachable) => self.count(reachable, ledger),
            Stage::Deciding(deciding) => self.decide_next(deciding, quota, ledger),
            Stage::Over => return Progress::Finished,
        };
        self.summary.end_slice(next.map(|stage| self.stage = stage))
    }
}

impl Engine for DiagramEngine<'_> {
    fn supports(&self, claim: &ClaimKind) -> Support {
        if obstacle(claim).is_none() { Support::Proves } else { Support::Neither }
    }

    fn advance(&mut self, quota: Quota, ledger: &Ledger) -> Progress {
        let stack = STACK_BYTES_BESIDES + self.system.program.instances.len() * STACK_BYTES_FOR_A_LEVEL;
        stacker::maybe_grow(stack, stack, || self.do_slice(quota, ledger))
    }

    fn summary(&self) -> &SearchSummary {
        &self.summary
    }

    fn states_covered(&self) -> Option<f64> {
        self.summary.exact.as_ref().and_then(|counts| num_traits::ToPrimitive::to_f64(&counts.states))
    }
}
