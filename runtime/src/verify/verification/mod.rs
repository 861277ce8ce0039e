//! Decides claims on one system: which search does what, in which order, and when `holds` may be said.
//!
//! The safety search comes first and is shared. Nothing holds until it has covered every state without an
//! error, so a claim only ever gets `holds` in [`Verification::conclude`] or after it.

mod keeping;
mod partitioned;
mod temporal;

pub use keeping::Keeping;

use super::{Decision, Report, Strategy, Verdict};
use crate::budget::Stop;
use crate::bytecode::{Claim, ClaimKind, Expected};
use crate::checkpoint::Resumable;
use crate::claims::{monitor, needs_cycles};
use crate::engine::{BreadthFirst, Evidence, Options};
use crate::graph::cycles;
use crate::model::System;
use crate::reduce::Plan;
use crate::space::Stepper;
use crate::store::Layout;
use keeping::Kept;
use parking_lot::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub struct Verification<'s> {
    system: &'s System<'s>,
    options: Options,
    /// The claims that the system's reductions are sound for.
    subjects: &'s [usize],
    report: Mutex<Report>,
    /// Set by an unexpected failure, unless the run is to keep going.
    has_ended: AtomicBool,
    keeping: Keeping<'s>,
}

/// Whether the safety search looks at the claim.
pub fn is_safety(kind: &ClaimKind) -> bool {
    !matches!(kind, ClaimKind::Linear(_) | ClaimKind::Branching(_) | ClaimKind::Measure(_))
}

fn is_observer(kind: &ClaimKind) -> bool {
    matches!(kind, ClaimKind::Observer(_))
}

enum SafetyEnd {
    Complete,
    /// Nothing was left to find, or the run has ended.
    Early,
    Bloated,
    Outdone(Plan),
    Stopped(Stop),
}

impl<'s> Verification<'s> {
    /// Lets a job decide the `subjects` that are open in the report.
    pub fn with<T>(
        system: &'s System<'s>,
        options: &Options,
        subjects: &'s [usize],
        report: &mut Report,
        keeping: Keeping<'s>,
        job: impl FnOnce(&Self) -> T,
    ) -> T {
        let taken = Mutex::new(std::mem::take(report));
        let has_ended = false.into();
        let verification = Verification { system, options: *options, subjects, report: taken, has_ended, keeping };
        let result = job(&verification);
        *report = verification.report.into_inner();
        result
    }

    fn claims(&self, wanted: impl Fn(&ClaimKind) -> bool) -> Vec<usize> {
        let claims = &self.system.program.claims;
        let report = self.report.lock();
        self.subjects
            .iter()
            .copied()
            .filter(|&claim| wanted(&claims[claim].kind) && report.decisions[claim].verdict == Verdict::Unknown)
            .collect()
    }

    fn has_error(&self) -> bool {
        let is_error = |(claim, decision): (&Claim, &Decision)| {
            matches!(claim.kind, ClaimKind::NoError) && decision.verdict == Verdict::Fails
        };
        self.system.program.claims.iter().zip(&self.report.lock().decisions).any(is_error)
    }

    fn end_if_unexpected(&self, claim: usize, verdict: Verdict) {
        if verdict == Verdict::Fails
            && self.system.program.claims[claim].expected != Expected::Fails
            && !self.options.keep_going
        {
            self.has_ended.store(true, Relaxed);
        }
    }

    fn decide(&self, claim: usize, verdict: Verdict, evidence: Option<Evidence>) {
        self.end_if_unexpected(claim, verdict);
        let decision = &mut self.report.lock().decisions[claim];
        decision.verdict = verdict;
        decision.evidence = evidence;
    }

    fn note(&self, claim: usize, reached: &[bool]) {
        let notes = &mut self.report.lock().decisions[claim].notes;
        notes.resize(reached.len(), false);
        for (all, one) in notes.iter_mut().zip(reached) {
            *all |= one;
        }
    }

    fn count(&self, states: usize, transitions: u64, stop: Option<Stop>) {
        let counts = &mut self.report.lock().counts;
        counts.states = counts.states.max(states as u64);
        counts.transitions = counts.transitions.max(transitions);
        counts.stop = stop.or(counts.stop);
    }

    /// Decides all that it can, unless it comes upon a better plan to start again with.
    pub fn run(&self) -> Option<Plan> {
        let mut is_shared = self.options.strategy != Strategy::Separate;
        let mut saved = std::mem::take(&mut self.keeping.progress.lock().searches).into_iter();
        loop {
            let tuples = Mutex::default();
            let resumed = saved.next();
            let mut claims = self.claims(|kind| is_safety(kind) && (is_shared || !is_observer(kind)));
            if let Some(resumed) = &resumed {
                claims.clone_from(&resumed.search.claims);
                is_shared = claims.iter().any(|&claim| is_observer(&self.system.program.claims[claim].kind));
                let report = self.report.lock();
                for (claim, one) in report.decisions.iter().enumerate() {
                    self.end_if_unexpected(claim, one.verdict);
                }
            }
            let mut reach = match self.start(&claims, &tuples, resumed) {
                Ok(reach) => reach,
                Err(stop) => {
                    self.count(0, 0, Some(stop));
                    return None;
                }
            };
            match self.search_safety(&mut reach, &claims, true, None) {
                SafetyEnd::Bloated => is_shared = false,
                SafetyEnd::Outdone(plan) => return Some(plan),
                SafetyEnd::Early => return None,
                SafetyEnd::Stopped(stop) => {
                    let layout = reach.layout.clone();
                    self.report.lock().sizes = (stop == Stop::Memory).then(|| reach.coverage());
                    drop(reach);
                    // A depth-first search may still find a cycle where all states did not fit.
                    let mut stepper = self.options.stepper(self.system);
                    self.probe(&mut stepper, &layout, if stop == Stop::Memory { usize::MAX } else { 0 });
                    return None;
                }
                SafetyEnd::Complete => {
                    self.report.lock().coverage = Some(reach.coverage());
                    reach.finish();
                    self.conclude(&claims);
                    let shared = self.keeping.prepare(&reach, &claims);
                    let kept = shared.clone().map(|search| (search, &reach.order[..]));
                    let mut unchecked = Vec::new();
                    let mut own = saved.next();
                    for observer in if is_shared { Vec::new() } else { self.claims(is_observer) } {
                        let resumed = own.take_if(|own| own.search.claims == [observer]);
                        if !self.search_alone(observer, resumed, kept.as_ref()) {
                            unchecked.push(observer);
                        }
                    }
                    self.search_temporal(&mut reach, &unchecked);
                    if self.report.lock().counts.stop.is_some() {
                        self.keep(shared.map(|search| (search, &reach.order[..])));
                    }
                    return None;
                }
            }
        }
    }

    /// Says whether the observer's own safety search was complete.
    fn search_alone(&self, observer: usize, resumed: Option<Resumable>, shared: Option<&Kept>) -> bool {
        if self.keeping.progress.lock().checked.contains(&observer) {
            return true;
        }
        let tuples = Mutex::default();
        let end = match self.start(&[observer], &tuples, resumed) {
            Ok(mut reach) => self.search_safety(&mut reach, &[observer], false, shared),
            Err(stop) => SafetyEnd::Stopped(stop),
        };
        match end {
            SafetyEnd::Complete => {
                self.conclude(&[observer]);
                self.keeping.progress.lock().checked.push(observer);
            }
            SafetyEnd::Stopped(stop) => self.count(0, 0, Some(stop)),
            _ => {}
        }
        matches!(end, SafetyEnd::Complete)
    }

    fn search_safety<'r>(
        &self,
        reach: &mut BreadthFirst<'r>,
        claims: &[usize],
        is_first: bool,
        shared: Option<&Kept>,
    ) -> SafetyEnd
    where
        's: 'r,
    {
        self.system.budget.announce("checking safety");
        let mut stop = None;
        let mut open = claims.len() + reach.findings.len() - reach.found.len();
        let end = loop {
            for finding in std::mem::take(&mut reach.findings) {
                open -= 1;
                // What was found is reported even if the budget has ended meanwhile.
                self.decide(
                    finding.claim,
                    Verdict::Fails,
                    Some(self.system.budget.waived(|| reach.evidence(&finding))),
                );
            }
            if let Some(stop) = stop {
                break SafetyEnd::Stopped(stop);
            } else if reach.is_complete() {
                break SafetyEnd::Complete;
            } else if self.has_ended.load(Relaxed) || open == 0 && (!is_first || self.claims(|_| true).is_empty()) {
                break SafetyEnd::Early;
            } else if is_first && reach.states() >= reach.pause {
                reach.pause *= 8;
                if self.options.strategy == Strategy::Auto && reach.is_bloated() {
                    break SafetyEnd::Bloated;
                }
                if let Some(plan) = reach.better_plan() {
                    break SafetyEnd::Outdone(plan);
                }
                let quota = reach.states() / 32;
                self.probe(&mut reach.workers[0].stepper, &reach.layout, quota);
                self.system.budget.announce("checking safety");
                continue;
            } else if self.keeping.is_due() {
                self.account(reach, None);
                self.keep_search(reach, claims, shared);
                self.system.budget.announce("checking safety");
            }
            stop = reach.advance().err();
        };
        self.account(reach, stop);
        if stop.is_some() {
            reach.finish();
            self.keep_search(reach, claims, shared);
            self.keeping.end();
        }
        end
    }

    fn account(&self, reach: &BreadthFirst, stop: Option<Stop>) {
        for (claim, notes) in reach.workers.iter().flat_map(|worker| worker.notes()) {
            self.note(claim, notes);
        }
        self.count(reach.states(), reach.transitions, stop);
    }

    /// After a complete safety search: the claims that it alone decides hold, unless there is an error.
    fn conclude(&self, searched: &[usize]) {
        if !self.has_error() {
            let open = self.claims(|kind| !needs_cycles(kind));
            for claim in open.into_iter().filter(|claim| searched.contains(claim)) {
                self.decide(claim, Verdict::Holds, None);
            }
        }
    }

    /// Looks for a counterexample to each cycle claim, in `quota` states altogether.
    fn probe<'r>(&self, stepper: &mut Stepper<'r>, layout: &Layout, quota: usize)
    where
        's: 'r,
    {
        let claims = self.claims(needs_cycles);
        for &claim in claims.iter().take_while(|_| quota > 0 && !self.has_ended.load(Relaxed)) {
            self.system.budget.announce(format!("checking {}", self.system.program.claims[claim].name));
            let mut monitor = monitor(self.system, claim, false).expect("a claim about cycles has a monitor");
            let (found, states) = cycles::on_the_fly(
                self.system,
                stepper,
                &mut *monitor,
                (layout, None),
                (quota / claims.len()).max(512),
            );
            self.count(states, 0, None);
            if let Ok(Some(evidence)) = found {
                self.decide(claim, Verdict::Fails, Some(evidence));
            }
        }
    }
}
