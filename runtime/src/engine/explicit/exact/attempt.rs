//! Decides a set of claims under one set of reductions: which search does what, and in which order.
//!
//! The shared safety search comes first, since nothing holds before it has seen every state without an error.

use super::UnfinishedWork;
use super::local_search::{LocalSearch, Setting};
use super::observers::ObserverSearches;
use super::recurrence::SafetyStates;
use super::temporal::TemporalChecks;
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::{has_safety_part, is_observer, is_safety, needs_cycles};
use crate::engine::explicit::claims_for;
use crate::engine::explicit::safety::{BreadthFirst, Rounds, SavedSearch, SearchEvent, SearchGoal};
use crate::engine::options::{Options, Strategy};
use crate::engine::summary::{Counts, SearchSummary};
use crate::engine::{Progress, Quota, Task};
use crate::graph::Seeds;
use crate::ledger::{EngineKind, Ledger};
use crate::model::System;
use crate::reduce::Plan;
use crate::space::Coverage;

/// What the next slice does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// The search for all safety claims, or for all but the observers.
    Shared,
    /// A search for each observer that the shared search has left out.
    Observers,
    /// Cycles, CTL and measures.
    Temporal,
    /// A depth-first search may still find a cycle where all states did not fit.
    LastProbe,
    Over,
}

/// How the shared search could do better if it started again.
enum Improvement {
    ObserversApart,
    BetterPlan(Plan),
}

pub struct Attempt<'s> {
    setting: Setting<'s>,
    task: Task,
    /// Those that the plan is sound for.
    claims: Vec<usize>,
    /// Those of an earlier attempt. A search under a plan that is given up does not count.
    earlier_counts: Counts,
    stage: Stage,
    observers_share: bool,
    /// From a checkpoint, until the first slice takes it up.
    saved_shared: Option<SavedSearch<'s>>,
    shared: Option<LocalSearch<'s>>,
    observers: ObserverSearches<'s>,
}

impl<'s> Attempt<'s> {
    pub fn new(setting: Setting<'s>, task: Task, claims: Vec<usize>, earlier_counts: Counts) -> Self {
        let observers_share = setting.options.strategy != Strategy::Separate;
        Attempt {
            setting,
            task,
            claims,
            earlier_counts,
            stage: Stage::Shared,
            observers_share,
            saved_shared: None,
            shared: None,
            observers: ObserverSearches::default(),
        }
    }

    pub fn resume(system: &'s System<'s>, options: &Options, work: UnfinishedWork<'s>) -> Self {
        let setting = Setting { system, options: *options, plan: work.plan };
        let fresh = Attempt::new(setting, Task::Verify, claims_for(system, Task::Verify), Counts::default());
        let mut searches = work.searches.into_iter();
        Attempt {
            saved_shared: searches.next(),
            observers: ObserverSearches::resume(work.checked, searches.next()),
            ..fresh
        }
    }

    pub fn claims(&self) -> &[usize] {
        &self.claims
    }

    pub fn plan(&self) -> &Plan {
        &self.setting.plan
    }

    pub fn is_before_temporal_claims(&self) -> bool {
        self.stage == Stage::Temporal
    }

    pub fn unfinished_work(&self) -> Option<UnfinishedWork<'_>> {
        if self.task == Task::Explore || self.observers.would_save_less() {
            return None;
        }
        let mut searches = vec![self.shared.as_ref()?.rounds.saved()];
        searches.extend(self.observers.saved());
        Some(UnfinishedWork { plan: self.plan().clone(), checked: self.observers.checked.clone(), searches })
    }

    pub fn advance(&mut self, quota: Quota, ledger: &Ledger, summary: &mut SearchSummary) -> Progress {
        match self.stage {
            Stage::Shared => self.advance_shared(quota, ledger, summary),
            Stage::Observers => match self.observers.advance(&self.setting, quota, ledger, &mut summary.counts) {
                Progress::Finished => self.go_on_to(Stage::Temporal),
                progress => progress,
            },
            Stage::Temporal => self.decide_temporal(ledger, summary),
            Stage::LastProbe => {
                self.probe_without_limit(ledger, summary);
                self.go_on_to(Stage::Over)
            }
            Stage::Over => {
                self.shared = None;
                Progress::Finished
            }
        }
    }

    fn go_on_to(&mut self, stage: Stage) -> Progress {
        self.stage = stage;
        Progress::Paused
    }

    fn start_shared(&mut self, ledger: &Ledger) -> Result<LocalSearch<'s>, Stop> {
        ledger.begin_search(&self.claims, EngineKind::Explicit, self.plan().used);
        let goal =
            if self.task == Task::Explore { SearchGoal::Count } else { SearchGoal::DecideAll(self.claims.clone()) };
        if let Some(saved) = self.saved_shared.take() {
            return self.setting.resume(saved, goal, ledger);
        }

        let is_shared = |kind: &ClaimKind| has_safety_part(kind) && (self.observers_share || !is_observer(kind));
        self.setting.start(&ledger.open_among(&self.claims, is_shared), goal)
    }

    fn advance_shared(&mut self, quota: Quota, ledger: &Ledger, summary: &mut SearchSummary) -> Progress {
        let mut search = match self.shared.take().map_or_else(|| self.start_shared(ledger), Ok) {
            Ok(search) => search,
            Err(stop) => {
                summary.counts.stop = Some(stop);
                self.stage = Stage::Over;
                return Progress::CutShort;
            }
        };

        let event = self.setting.advance(&mut search, quota, ledger, &mut summary.counts);
        match event {
            SearchEvent::QuotaUsed => {}
            SearchEvent::Review => match self.improvement_on(&mut search.rounds) {
                Some(improvement) => return self.start_again(improvement, summary),
                None => self.probe_briefly(&mut search.rounds, ledger, summary),
            },
            SearchEvent::Complete if self.task == Task::Verify => {
                summary.coverage = Some(self.coverage_of(&search));
                let mut left_out = ledger.open_among(&self.claims, is_observer);
                left_out.retain(|observer| !search.rounds.claims().contains(observer));
                self.observers.begin(left_out);
                self.stage = Stage::Observers;
            }
            SearchEvent::Stopped(stop) => {
                summary.sizes = Some(self.coverage_of(&search));
                summary.frontier = search.rounds.levels().frontier();
                self.stage = if stop == Stop::Memory { Stage::LastProbe } else { Stage::Over };
            }
            SearchEvent::Complete | SearchEvent::NoLongerNeeded => self.stage = Stage::Over,
        }
        self.shared = Some(search);
        if let SearchEvent::Stopped(_) = event { Progress::CutShort } else { Progress::Paused }
    }

    fn coverage_of(&self, search: &LocalSearch) -> Coverage {
        self.plan().coverage(self.setting.system, search.rounds.coverage_bits())
    }

    fn improvement_on(&self, search: &mut BreadthFirst) -> Option<Improvement> {
        if self.setting.options.strategy == Strategy::Auto && search.do_observers_multiply() {
            return Some(Improvement::ObserversApart);
        }
        search.better_plan().map(Improvement::BetterPlan)
    }

    /// The next slice finds no shared search, and starts one.
    fn start_again(&mut self, improvement: Improvement, summary: &mut SearchSummary) -> Progress {
        match improvement {
            Improvement::ObserversApart => self.observers_share = false,
            Improvement::BetterPlan(plan) => {
                let setting = Setting { plan, ..self.setting };
                *self = Attempt::new(setting, self.task, self.claims.clone(), self.earlier_counts);
                summary.counts = self.earlier_counts;
            }
        }
        Progress::Paused
    }

    fn decide_temporal(&mut self, ledger: &Ledger, summary: &mut SearchSummary) -> Progress {
        let shared = &mut self.shared.as_mut().expect("the shared search is kept until the attempt is over").rounds;
        let spaces = shared.take_spaces();

        // An observer's cycles prove nothing before its error states have been searched for.
        let is_checked = |claim: &usize| shared.claims().contains(claim) || self.observers.checked.contains(claim);
        let mut claims = ledger.open_among(&self.claims, |kind| !is_safety(kind));
        claims.retain(|claim| !has_safety_part(&self.setting.system.program.claims[*claim].kind) || is_checked(claim));
        let checks = TemporalChecks::new(&self.setting, ledger, summary.counts);
        let states = Seeds { keys: shared.levels().all(), layout: shared.layout() };
        summary.counts = checks.decide(&claims, spaces, SafetyStates { states, tuples: &shared.key_values().tuples });

        // A stop does not count if what it left open was decided in another way.
        if ledger.open_among(&self.claims, |_| true).is_empty() {
            summary.counts.stop = None;
        }
        // After a turn that was cut off, the next slice starts on what is still open.
        if summary.counts.stop.take_if(|stop| *stop == Stop::Quota).is_some() {
            return Progress::Paused;
        }
        self.stage = Stage::Over;
        if summary.counts.stop.is_some() { Progress::CutShort } else { Progress::Paused }
    }

    /// A lasso near the start is then found even in a system that is too large to exhaust.
    fn probe_briefly(&self, search: &mut BreadthFirst, ledger: &Ledger, summary: &mut SearchSummary) {
        let claims = ledger.open_among(&self.claims, needs_cycles);
        let most_states = search.states() / 32;
        let (space, layout) = search.lend_space();
        summary.counts =
            TemporalChecks::new(&self.setting, ledger, summary.counts).probe(&claims, space, layout, most_states);
    }

    fn probe_without_limit(&mut self, ledger: &Ledger, summary: &mut SearchSummary) {
        let Some(search) = self.shared.take() else { return };
        let layout = search.rounds.layout().clone();
        drop(search);
        let claims = ledger.open_among(&self.claims, needs_cycles);
        summary.counts =
            TemporalChecks::new(&self.setting, ledger, summary.counts).probe(&claims, None, &layout, usize::MAX);
    }
}
