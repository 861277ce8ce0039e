//! The only maker of verdicts. Engines tell it what they have found, and it decides what that proves.
//!
//! - A run counts only once it has been made a run of the real system, and has passed its [`replay`]. Only a
//!   counterexample that is too long for the budget is [believed](Ledger::refute_without_run) without that.
//! - A claim holds only on the word of an engine that can prove its kind, and only once `no_error` holds: a step that
//!   meets an error is missing from the graph, and so is all that lies behind it.
//! - Under assumptions, a claim about endless runs holds only once one such run is known.
//! - A claim for which any counterexample was given never comes to hold.

mod culprit;
mod decision;
mod follow;
mod replay;
mod stopwatch;

pub use culprit::culprit_atoms;
pub use decision::{Decision, EngineKind, Readings, ReplayedRun, Verdict};
pub use replay::{Replayed, Shows, replay_run};

use crate::budget::{Stop, Waiver};
use crate::bytecode::{ClaimKind, Expected, Program};
use crate::model::{Path, System};
use crate::reduce::{Plan, Reductions};
use parking_lot::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// What an engine can do for a kind of claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Proves,
    OnlyRefutes,
    Neither,
}

/// What a failure that the scenario does not expect does to the other claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterFailure {
    End,
    KeepGoing,
}

pub struct Ledger<'s> {
    system: &'s System<'s>,
    after_failure: AfterFailure,
    /// Whether the last of the expected failures ends the work.
    pub ends_when_found: bool,
    /// By claim, for the engine at work.
    support: Mutex<Vec<Support>>,
    decisions: Mutex<Vec<Decision>>,
    has_ended: AtomicBool,
}

/// Of the claim that the assumptions leave no run. An error in evaluating one fails that too, but by a finite run.
fn shows_an_endless_run(decision: &Decision) -> bool {
    decision.verdict == Verdict::Fails && decision.run.as_ref().is_none_or(|run| run.path.cycle.is_some())
}

/// False if none is expected. The hidden claim of the assumptions is not one that the user expects to fail.
pub fn are_expected_failures_found(program: &Program, decisions: &[Decision]) -> bool {
    let claims = program.claims.iter().zip(decisions);
    let mut expected = claims.filter(|(claim, _)| claim.expected == Expected::Fails && !claim.is_no_run()).peekable();
    expected.peek().is_some() && expected.all(|(_, decision)| decision.verdict == Verdict::Fails)
}

impl<'s> Ledger<'s> {
    /// It accepts no proof before it is told whom to [trust](Self::trust).
    pub fn new(system: &'s System<'s>, after_failure: AfterFailure) -> Self {
        let claims = system.program.claims.len();
        Ledger {
            system,
            after_failure,
            ends_when_found: false,
            support: Mutex::new(vec![Support::Neither; claims]),
            decisions: Mutex::new(vec![Decision::default(); claims]),
            has_ended: false.into(),
        }
    }

    /// Says what the engine that works next can do.
    pub fn trust(&self, supports: impl Fn(&ClaimKind) -> Support) {
        *self.support.lock() = self.system.program.claims.iter().map(|claim| supports(&claim.kind)).collect();
    }

    pub fn decisions(&self) -> Vec<Decision> {
        self.decisions.lock().clone()
    }

    pub fn into_decisions(self) -> Vec<Decision> {
        let program = self.system.program;
        let mut decisions = self.decisions.into_inner();
        let Some(no_run) = program.no_run_claim().filter(|&no_run| !shows_an_endless_run(&decisions[no_run])) else {
            return decisions;
        };
        for (claim, decision) in program.claims[..no_run].iter().zip(&mut decisions) {
            if claim.kind.speaks_of_endless_runs() && decision.verdict == Verdict::Holds {
                decision.verdict = Verdict::Unknown;
                decision.run = None;
            }
        }
        decisions
    }

    pub fn is_open(&self, claim: usize) -> bool {
        self.decisions.lock()[claim].is_open()
    }

    /// Those among the claims that are open and of a wanted kind.
    pub fn open_among(&self, claims: &[usize], is_wanted: impl Fn(&ClaimKind) -> bool) -> Vec<usize> {
        claims.iter().copied().filter(|&claim| is_wanted(self.kind(claim)) && self.is_open(claim)).collect()
    }

    /// Whether a failure has made all further work needless.
    #[inline]
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }

    /// Whether a complete search has shown that no step meets an error.
    pub fn is_free_of_errors(&self) -> bool {
        let decisions = self.decisions.lock();
        let mut no_error = (0..decisions.len()).filter(|&claim| matches!(self.kind(claim), ClaimKind::NoError));
        no_error.all(|claim| decisions[claim].verdict == Verdict::Holds)
    }

    fn kind(&self, claim: usize) -> &'s ClaimKind {
        &self.system.program.claims[claim].kind
    }

    /// Records how those of the claims that are open will be searched.
    pub fn begin_search(&self, claims: &[usize], engine: EngineKind, reductions: Reductions) {
        for claim in self.open_among(claims, |_| true) {
            let decision = &mut self.decisions.lock()[claim];
            decision.engine = engine;
            decision.reductions = reductions;
        }
    }

    /// Adds to the notes that a claim's code has reached.
    pub fn note(&self, claim: usize, reached: &[bool]) {
        let notes = &mut self.decisions.lock()[claim].notes;
        notes.resize(notes.len().max(reached.len()), false);
        for (note, is_reached) in notes.iter_mut().zip(reached) {
            *note |= is_reached;
        }
    }

    /// Takes a counterexample in the graph that `plan` gives. Of several it keeps a finite one, and then the shortest.
    pub fn refute(&self, claim: usize, plan: &Plan, path: Path) {
        let bytes = self.system.bytes_of_run(path.states.len());
        let waiver = self.system.budget.waiver_for_a_run(bytes);
        let replayed = waiver.during(|| {
            self.system.budget.admit(bytes)?;
            ReplayedRun::of_reduced(self.system, plan, path, Shows::Violation(claim))
        });
        if let (Err(stop), Waiver::Turn) = (&replayed, waiver) {
            return self.refute_without_run(claim, *stop);
        }

        let Some(run) = self.accept_or_close(claim, replayed) else { return };
        let size = |run: &ReplayedRun| (run.path.cycle.is_some(), self.system.steps_in(&run.path));
        {
            let decision = &mut self.decisions.lock()[claim];
            let known = decision.run.as_ref().filter(|_| decision.verdict == Verdict::Fails);
            if known.is_none_or(|known| size(&run) <= size(known)) {
                decision.run = Some(run);
                decision.run_lost_to = None;
            }
        }
        self.set_verdict(claim, Verdict::Fails);
    }

    /// Takes a search's word that a claim is broken, where the budget has no room or time for the run.
    pub fn refute_without_run(&self, claim: usize, stop: Stop) {
        if self.decisions.lock()[claim].run.is_none() {
            self.decisions.lock()[claim].run_lost_to = Some(stop);
        }
        self.set_verdict(claim, Verdict::Fails);
    }

    /// To be called by a search that has seen all that could break these claims, and has given each run that does.
    pub fn prove(&self, claims: &[usize]) {
        for &claim in claims {
            if matches!(self.kind(claim), ClaimKind::NoError)
                && self.support.lock()[claim] == Support::Proves
                && self.is_open(claim)
            {
                self.set_verdict(claim, Verdict::Holds);
            }
        }
        for &claim in claims {
            if self.accepts_proof_of(claim) {
                self.set_verdict(claim, Verdict::Holds);
            }
        }
    }

    /// Takes a CTL formula's value on the whole graph, with a run that shows as much of that as one run can.
    pub fn decide(&self, claim: usize, plan: &Plan, holds: bool, path: Option<Path>) {
        assert!(matches!(self.kind(claim), ClaimKind::Branching(_)), "any other claim fails only by a run");
        let verdict = if holds { Verdict::Holds } else { Verdict::Fails };
        let run = path.and_then(|path| self.replay_or_close(claim, plan, path, Shows::verdict(claim, verdict)));
        if self.accepts_proof_of(claim) {
            self.decisions.lock()[claim].run = run;
            self.set_verdict(claim, verdict);
        }
    }

    /// Takes the extremes of a measure on the whole graph.
    pub fn measure(&self, claim: usize, plan: &Plan, readings: &Readings<Path>) {
        let Some(readings) = self.replay_readings(claim, plan, readings) else { return };
        if !self.accepts_proof_of(claim) {
            return;
        }

        let is_as_expected = self.system.program.claims[claim].expected.is_met_by(readings.range());
        self.decisions.lock()[claim].readings = Some(readings);
        self.set_verdict(claim, if is_as_expected { Verdict::Holds } else { Verdict::Fails });
    }

    /// Takes over what an earlier ledger had decided for the same program. Its runs are replayed again.
    pub fn restore(&self, claim: usize, saved: Decision<Path>) {
        let Decision { verdict, run, readings, notes, engine, reductions, failed_replay, .. } = saved;
        self.decisions.lock()[claim] = Decision { notes, engine, reductions, ..Decision::default() };

        let real = Plan::default();

        let run = run.and_then(|path| self.replay_or_close(claim, &real, path, Shows::verdict(claim, verdict)));
        let readings = readings.and_then(|readings| self.replay_readings(claim, &real, &readings));

        if self.is_open(claim) {
            self.decisions.lock()[claim].run = run;
            self.decisions.lock()[claim].readings = readings;
            self.set_verdict(claim, verdict);
            self.decisions.lock()[claim].failed_replay = failed_replay;
        }
    }

    fn accepts_proof_of(&self, claim: usize) -> bool {
        self.support.lock()[claim] == Support::Proves && self.is_open(claim) && self.is_free_of_errors()
    }

    fn set_verdict(&self, claim: usize, verdict: Verdict) {
        let mut decisions = self.decisions.lock();
        if decisions[claim].failed_replay.is_none() {
            decisions[claim].verdict = verdict;
        }
        if verdict == Verdict::Fails {
            self.end_if_unexpected(claim);
            if self.ends_when_found && are_expected_failures_found(self.system.program, &decisions) {
                self.has_ended.store(true, Relaxed);
            }
        }
    }

    fn end_if_unexpected(&self, claim: usize) {
        if self.after_failure == AfterFailure::End && self.system.program.claims[claim].expected != Expected::Fails {
            self.has_ended.store(true, Relaxed);
        }
    }

    /// `None` if one of their runs falls short.
    fn replay_readings(&self, claim: usize, plan: &Plan, readings: &Readings<Path>) -> Option<Readings<ReplayedRun>> {
        let replay = |reading, path: &Path| {
            self.replay_or_close(claim, plan, path.clone(), Shows::Reading(claim, reading)).ok_or(())
        };
        readings.try_map(replay).ok()
    }

    fn replay_or_close(&self, claim: usize, plan: &Plan, path: Path, shows: Shows) -> Option<ReplayedRun> {
        // What was found is reported even if the budget has ended meanwhile.
        let replayed = self.system.budget.waived(|| ReplayedRun::of_reduced(self.system, plan, path, shows));
        self.accept_or_close(claim, replayed)
    }

    /// A run that falls short closes its claim for good, since the search that gave it cannot be trusted. Only a
    /// counterexample that has passed its own replay still stands.
    fn accept_or_close(
        &self,
        claim: usize,
        replayed: Result<Result<ReplayedRun, String>, Stop>,
    ) -> Option<ReplayedRun> {
        match replayed.unwrap_or_else(|_| Err("memory ran out".into())) {
            Ok(run) => Some(run),
            Err(reason) => {
                let decision = &mut self.decisions.lock()[claim];
                let is_refuted = decision.verdict == Verdict::Fails && decision.run.is_some();
                if !is_refuted {
                    *decision =
                        Decision { engine: decision.engine, reductions: decision.reductions, ..Decision::default() };
                }
                decision.failed_replay = Some(reason);
                self.end_if_unexpected(claim);
                None
            }
        }
    }
}
