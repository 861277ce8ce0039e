//! Decides a set of claims under one set of reductions: which search does what, and in which order.
//!
//! The shared safety search comes first, since nothing holds before it has seen every state without an error.

use super::UnfinishedWork;
use super::temporal::TemporalChecks;
use crate::budget::Stop;
use crate::claims::{has_safety_part, is_observer, is_safety, needs_cycles};
use crate::engine::explicit::claims_for;
use crate::engine::explicit::safety::{BreadthFirst, Past, Rounds, SafetySearch, SavedSearch, SearchEvent, SearchGoal};
use crate::engine::options::{Options, Strategy};
use crate::engine::summary::{Counts, SearchSummary};
use crate::engine::{Progress, Quota, Task};
use crate::ledger::Ledger;
use crate::model::System;
use crate::reduce::Plan;

type LocalSearch<'s> = SafetySearch<BreadthFirst<'s>>;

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

pub struct Attempt<'s> {
    system: &'s System<'s>,
    options: Options,
    task: Task,
    /// Those that the plan is sound for.
    claims: Vec<usize>,
    plan: Plan,
    /// Those of earlier attempts. A search under a plan that is given up does not count.
    earlier_counts: Counts,
    stage: Stage,
    observers_share: bool,
    shared: Option<LocalSearch<'s>>,
    /// That of one observer, and whether it has come to an end.
    own: Option<LocalSearch<'s>>,
    is_own_over: bool,
    /// The observers that still need a search of their own, last first.
    waiting: Vec<usize>,
    /// The observers whose own search is complete.
    checked: Vec<usize>,
    /// Searches from a checkpoint that have yet to be taken up.
    saved: Vec<SavedSearch<'s>>,
    /// Set if one of those could not be taken up. Saving now would replace it by less.
    has_lost_saved_work: bool,
}

impl<'s> Attempt<'s> {
    pub fn new(
        system: &'s System<'s>,
        options: &Options,
        task: Task,
        claims: Vec<usize>,
        plan: Plan,
        earlier_counts: Counts,
    ) -> Self {
        Attempt {
            system,
            options: *options,
            task,
            claims,
            plan,
            earlier_counts,
            stage: Stage::Shared,
            observers_share: options.strategy != Strategy::Separate,
            shared: None,
            own: None,
            is_own_over: false,
            waiting: Vec::new(),
            checked: Vec::new(),
            saved: Vec::new(),
            has_lost_saved_work: false,
        }
    }

    pub fn resume(system: &'s System<'s>, options: &Options, work: UnfinishedWork<'s>) -> Self {
        let fresh =
            Attempt::new(system, options, Task::Verify, claims_for(system, Task::Verify), work.plan, Counts::default());
        Attempt { checked: work.checked, saved: work.searches, ..fresh }
    }

    pub fn claims(&self) -> &[usize] {
        &self.claims
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn unfinished_work(&self) -> Option<UnfinishedWork<'_>> {
        if self.task == Task::Explore || self.has_lost_saved_work || !self.saved.is_empty() {
            return None;
        }
        let mut searches = vec![self.shared.as_ref()?.rounds.saved()];
        if let Some(own) = &self.own {
            searches.push(own.rounds.saved());
        }

        Some(UnfinishedWork { plan: self.plan.clone(), checked: self.checked.clone(), searches })
    }

    pub fn advance(&mut self, quota: Quota, ledger: &Ledger, summary: &mut SearchSummary) -> Progress {
        match self.stage {
            Stage::Shared => self.advance_shared(quota, ledger, summary),
            Stage::Observers => self.advance_observers(quota, ledger, summary),
            Stage::Temporal => self.decide_temporal(ledger, summary),
            Stage::LastProbe => {
                self.probe_without_limit(ledger, summary);
                self.stage = Stage::Over;
                Progress::Paused
            }
            Stage::Over => {
                self.shared = None;
                self.own = None;
                Progress::Finished
            }
        }
    }

    /// Takes up a saved search, or else starts one.
    fn start(
        &mut self,
        claims: &[usize],
        goal: SearchGoal,
        saved: Option<SavedSearch>,
        ledger: &Ledger,
    ) -> Result<LocalSearch<'s>, Stop> {
        let Some(saved) = saved else {
            let past = if self.task == Task::Explore { Past::Dropped } else { Past::Kept };
            return Ok(SafetySearch::new(
                BreadthFirst::new(self.system, &self.plan, claims, &self.options, past)?,
                goal,
            ));
        };

        self.system.budget.announce("resuming");
        let resumed = BreadthFirst::resume(self.system, &self.plan, &self.options, saved);
        self.has_lost_saved_work |= resumed.is_err();
        let mut rounds = resumed?;
        let decided: Vec<usize> = rounds.claims().iter().copied().filter(|&claim| !ledger.is_open(claim)).collect();
        rounds.set_broken(&decided);
        Ok(SafetySearch::resumed(rounds, goal))
    }

    fn start_shared(&mut self, ledger: &Ledger) -> Result<LocalSearch<'s>, Stop> {
        ledger.begin_search(&self.claims, self.plan.used);
        let claims = ledger
            .open_among(&self.claims, |kind| has_safety_part(kind) && (self.observers_share || !is_observer(kind)));
        let goal =
            if self.task == Task::Explore { SearchGoal::Count } else { SearchGoal::DecideAll(self.claims.clone()) };
        let saved = if self.saved.is_empty() { None } else { Some(self.saved.remove(0)) };
        self.start(&claims, goal, saved, ledger)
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
        let event = search.advance(quota, self.system, ledger);
        account(&search.rounds, event, ledger, summary);

        match event {
            SearchEvent::QuotaUsed => {}
            SearchEvent::Review => {
                if self.finds_a_better_way(&mut search.rounds, summary) {
                    return Progress::Paused;
                }
                self.probe_briefly(&mut search.rounds, ledger, summary);
            }
            SearchEvent::NoLongerNeeded => self.stage = Stage::Over,
            SearchEvent::Complete => self.leave_shared(&mut search.rounds, ledger, summary),
            SearchEvent::Stopped(stop) => {
                search.rounds.free_visited_set();
                self.stage = Stage::Over;
                if stop == Stop::Memory {
                    summary.sizes = Some(self.plan.coverage(self.system, search.rounds.coverage_bits()));
                    self.stage = Stage::LastProbe;
                }
            }
        }
        self.shared = Some(search);
        progress_after(event)
    }

    /// Says whether the shared search should start again, and prepares that.
    fn finds_a_better_way(&mut self, search: &mut BreadthFirst, summary: &mut SearchSummary) -> bool {
        if self.options.strategy == Strategy::Auto && search.do_observers_multiply() {
            self.observers_share = false;
            return true;
        }

        let Some(better) = search.better_plan() else { return false };
        *self = Attempt::new(
            self.system,
            &self.options,
            self.task,
            std::mem::take(&mut self.claims),
            better,
            self.earlier_counts,
        );
        summary.counts = self.earlier_counts;
        true
    }

    fn leave_shared(&mut self, search: &mut BreadthFirst, ledger: &Ledger, summary: &mut SearchSummary) {
        search.free_visited_set();
        if self.task == Task::Explore {
            self.stage = Stage::Over;
            return;
        }

        summary.coverage = Some(self.plan.coverage(self.system, search.coverage_bits()));
        self.waiting = ledger.open_among(&self.claims, is_observer);
        self.waiting.retain(|observer| !search.claims().contains(observer) && !self.checked.contains(observer));
        self.waiting.reverse();
        self.stage = Stage::Observers;
    }

    fn start_own(&mut self, observer: usize, ledger: &Ledger) -> Result<LocalSearch<'s>, Stop> {
        let saved = self.saved.pop_if(|saved| saved.claims == [observer]);
        self.start(&[observer], SearchGoal::DecideOwn, saved, ledger)
    }

    fn advance_observers(&mut self, quota: Quota, ledger: &Ledger, summary: &mut SearchSummary) -> Progress {
        if std::mem::take(&mut self.is_own_over) {
            self.own = None;
        }
        if self.own.is_none() {
            let Some(observer) = self.waiting.pop() else {
                self.saved.clear();
                self.stage = Stage::Temporal;
                return Progress::Paused;
            };
            match self.start_own(observer, ledger) {
                Ok(search) => self.own = Some(search),
                Err(stop) => {
                    summary.counts.stop = Some(stop);
                    return Progress::CutShort;
                }
            }
        }

        let search = self.own.as_mut().expect("it was started");
        let event = search.advance(quota, self.system, ledger);
        account(&search.rounds, event, ledger, summary);
        match event {
            SearchEvent::QuotaUsed | SearchEvent::Review => {}
            SearchEvent::NoLongerNeeded => self.own = None,
            SearchEvent::Complete => {
                self.checked.extend(search.rounds.claims());
                self.own = None;
            }
            // It stays for one slice, so that it can be saved.
            SearchEvent::Stopped(_) => {
                search.rounds.free_visited_set();
                self.is_own_over = true;
            }
        }
        progress_after(event)
    }

    fn temporal<'t>(&'t self, ledger: &'t Ledger, summary: &SearchSummary) -> TemporalChecks<'t, 's> {
        TemporalChecks::new(self.system, &self.options, &self.plan, ledger, summary.counts)
    }

    fn decide_temporal(&mut self, ledger: &Ledger, summary: &mut SearchSummary) -> Progress {
        let spaces = self.shared.as_mut().map(|shared| shared.rounds.take_spaces()).unwrap_or_default();
        let shared = &self.shared.as_ref().expect("the shared search is kept until the attempt is over").rounds;

        // An observer's cycles prove nothing before its error states have been searched for.
        let is_checked = |claim: &usize| shared.claims().contains(claim) || self.checked.contains(claim);
        let mut claims = ledger.open_among(&self.claims, |kind| !is_safety(kind));
        claims.retain(|claim| !is_observer(&self.system.program.claims[*claim].kind) || is_checked(claim));
        summary.counts = self.temporal(ledger, summary).decide(&claims, spaces, shared.layout(), shared.levels().all());

        // A stop does not count if what it left open was decided in another way.
        if ledger.open_among(&self.claims, |_| true).is_empty() {
            summary.counts.stop = None;
        }
        self.stage = Stage::Over;
        if summary.counts.stop.is_some() { Progress::CutShort } else { Progress::Paused }
    }

    /// A lasso near the start is then found even in a system that is too large to exhaust.
    fn probe_briefly(&self, search: &mut BreadthFirst, ledger: &Ledger, summary: &mut SearchSummary) {
        let claims = ledger.open_among(&self.claims, needs_cycles);
        let quota = search.states() / 32;
        let (space, layout) = search.lend_space();
        summary.counts = self.temporal(ledger, summary).probe(&claims, space, layout, quota);
    }

    fn probe_without_limit(&mut self, ledger: &Ledger, summary: &mut SearchSummary) {
        let Some(search) = self.shared.take() else { return };
        let layout = search.rounds.layout().clone();
        drop(search);
        let claims = ledger.open_among(&self.claims, needs_cycles);
        summary.counts = self.temporal(ledger, summary).probe(&claims, None, &layout, usize::MAX);
    }
}

fn account(search: &BreadthFirst, event: SearchEvent, ledger: &Ledger, summary: &mut SearchSummary) {
    for (claim, notes) in search.notes() {
        ledger.note(claim, notes);
    }
    let stop = if let SearchEvent::Stopped(stop) = event { Some(stop) } else { None };
    summary.counts.include(Counts { stop, ..search.counts() });
}

fn progress_after(event: SearchEvent) -> Progress {
    if let SearchEvent::Stopped(_) = event { Progress::CutShort } else { Progress::Paused }
}
