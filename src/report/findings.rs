//! What is reported of each claim. Its runs have passed the ledger's replay, and can be saved.

use crate::Status;
use crate::console::warn;
use crate::inputs::Job;
use crate::trace::folder::TraceFolder;
use crate::trace::itf::Trace;
use rendez_runtime::budget::Stop;
use rendez_runtime::bytecode::{Claim, ClaimKind, Expected};
use rendez_runtime::engine::obstacle;
use rendez_runtime::ledger::{Decision, EngineKind, Readings, Replayed, ReplayedRun, Shows, Verdict};
use rendez_runtime::model::{Path, System};
use rendez_runtime::reduce::Reductions;
use std::path::PathBuf;

const MOST_LOCAL_STATES_IN_SHORT_RUN: usize = 20_000;

/// A run that has passed its replay.
pub struct Exhibit<'p> {
    pub path: &'p Path,
    /// How many steps and ticks it has, and how many of them come before its loop.
    pub steps: u64,
    pub steps_to_loop: Option<u64>,
    pub shows: Shows,
    pub shown: Replayed,
    /// Set once it is saved.
    pub file: Option<PathBuf>,
    /// Whether it ends in a loop without a tick, in a model that has delays.
    pub stops_time: bool,
}

/// A measure's least or greatest reading; no number is "without bound".
pub struct Bound<'p> {
    pub reading: Option<i64>,
    pub exhibit: Exhibit<'p>,
}

pub struct Finding<'p> {
    pub claim: &'p Claim,
    pub verdict: Verdict,
    /// The counterexample, or the witness of a claim that holds.
    pub exhibit: Option<Exhibit<'p>>,
    /// What has kept a long counterexample from being put together.
    pub run_lost_to: Option<Stop>,
    /// Set for a measure that is complete.
    pub bounds: Option<[Option<Bound<'p>>; 2]>,
    /// Why the engine that was named has left it unknown.
    pub obstacle: Option<&'static str>,
    /// Whether it is unknown and does not count: `--stop-when-found` has left it, or an expected error has and nobody
    /// asked for it.
    pub is_moot: bool,
    /// These two are those of the search that decided it.
    pub engine: EngineKind,
    pub reductions: Reductions,
}

pub fn stops_time(system: &System, path: &Path) -> bool {
    system.program.is_timed() && path.cycle.is_some() && !system.has_ticks_in_loop(path)
}

impl<'p> Exhibit<'p> {
    fn new(system: &System, run: &'p ReplayedRun) -> Self {
        let ReplayedRun { ref path, shows, replayed } = *run;
        Exhibit {
            path,
            steps: system.steps_in(path),
            steps_to_loop: path.cycle.map(|start| system.steps_up_to(path, start)),
            shows,
            shown: replayed,
            file: None,
            stops_time: stops_time(system, path),
        }
    }

    /// Whether saving or explaining it may keep the user waiting.
    pub fn is_long(&self) -> bool {
        self.path.states.len() * self.path.states[0].len() > MOST_LOCAL_STATES_IN_SHORT_RUN
    }
}

impl<'p> Finding<'p> {
    /// One for each claim that users see.
    pub fn all<'s>(job: &'p Job, system: &'s System<'s>, decisions: &'p [Decision]) -> Vec<Self> {
        let has_expected_error = job.program.claims.iter().zip(decisions).any(|(claim, decision)| {
            matches!(claim.kind, ClaimKind::NoError)
                && claim.expected == Expected::Fails
                && decision.verdict == Verdict::Fails
        });

        let mut findings = Vec::new();
        for (claim, decision) in job.program.claims.iter().zip(decisions) {
            if let Some(reason) = &decision.failed_replay {
                warn(format!(
                    "the run found for `{}` did not pass its replay ({reason}); please report this fault of Rendez",
                    claim.name
                ));
            }
            if claim.is_no_run() {
                continue;
            }

            let exhibit_of = |run| Exhibit::new(system, run);
            let exhibit = decision.run.as_ref().map(exhibit_of);
            let mut bounds = None;
            if let Some(Readings { least, most, .. }) = &decision.readings {
                let least =
                    least.as_ref().map(|(reading, run)| Bound { reading: Some(*reading), exhibit: exhibit_of(run) });
                let most = most.as_ref().map(|(reading, run)| Bound { reading: *reading, exhibit: exhibit_of(run) });
                bounds = Some([least, most]);
            }
            findings.push(Finding {
                claim,
                verdict: decision.verdict,
                exhibit,
                run_lost_to: decision.run_lost_to,
                bounds,
                obstacle: obstacle(decision.engine, &job.program, &claim.kind),
                is_moot: has_expected_error && claim.is_implicit && decision.is_open(),
                engine: decision.engine,
                reductions: decision.reductions,
            });
        }
        findings
    }

    pub fn exhibits(&self) -> impl Iterator<Item = &Exhibit<'p>> {
        let bounds = self.bounds.iter().flatten().flatten();
        self.exhibit.iter().chain(bounds.map(|bound| &bound.exhibit))
    }

    pub fn save_traces<'s>(&mut self, job: &Job, system: &'s System<'s>, folder: &mut TraceFolder) {
        if let Some(stop) = self.run_lost_to {
            folder.warn_of_lost_run(&self.claim.name, stop);
        }
        let bounds = self.bounds.iter_mut().flatten().flatten();
        for exhibit in self.exhibit.iter_mut().chain(bounds.map(|bound| &mut bound.exhibit)) {
            exhibit.file = folder.save(&Trace::new(job, system, exhibit.path, exhibit.shows));
        }
    }

    pub fn is_measure(&self) -> bool {
        self.claim.kind.is_measure()
    }

    /// The least and the greatest reading of a measure that is complete, if it has any.
    pub fn range(&self) -> Option<(i64, Option<i64>)> {
        let [least, most] = self.bounds.as_ref()?;
        Some((least.as_ref()?.reading?, most.as_ref()?.reading))
    }

    /// A run of a measure whose reading lies outside what the scenario expects.
    pub fn run_out_of_bounds(&self) -> Option<&Exhibit<'p>> {
        let mut bounds = self.bounds.as_ref()?.iter().flatten();
        bounds.find(|bound| self.claim.expected.excludes(bound.reading)).map(|bound| &bound.exhibit)
    }

    pub fn status(&self) -> Status {
        match (self.verdict, self.claim.expected == Expected::Fails) {
            (Verdict::Unknown, _) if self.is_moot => Status::AsExpected,
            (Verdict::Unknown, _) => Status::Inconclusive,
            (Verdict::Holds, false) | (Verdict::Fails, true) => Status::AsExpected,
            _ => Status::Unexpected,
        }
    }
}

pub fn status_of(findings: &[Finding]) -> Status {
    findings.iter().map(Finding::status).max().unwrap_or(Status::AsExpected)
}
