//! What is reported of each claim. A run is replayed before it is shown or saved.

use crate::Status;
use crate::console::warn;
use crate::inputs::Job;
use crate::trace::folder::TraceFolder;
use rendez_runtime::bytecode::{Claim, ClaimKind, Expected};
use rendez_runtime::ledger::{Replayed, Shows, replay_run};
use rendez_runtime::model::{Path, System, TICK};
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::{Decision, Verdict};
use std::path::PathBuf;

/// A run that has passed its replay.
pub struct Exhibit {
    pub path: Path,
    pub shows: Shows,
    pub shown: Replayed,
    /// Unset if it could not be saved.
    pub file: Option<PathBuf>,
    /// Whether it ends in a loop without a tick, in a model that has delays.
    pub stops_time: bool,
}

/// A measure's least or greatest reading; no number is "without bound".
pub struct Bound {
    pub ticks: Option<u64>,
    pub exhibit: Exhibit,
}

pub struct Finding<'p> {
    pub claim: &'p Claim,
    pub verdict: Verdict,
    /// The counterexample, or the witness of a claim that holds.
    pub exhibit: Option<Exhibit>,
    /// Set for a measure that is complete.
    pub bounds: Option<[Option<Bound>; 2]>,
    /// Those of the search that decided it.
    pub reductions: Reductions,
}

pub fn stops_time(system: &System, path: &Path) -> bool {
    system.program.is_timed() && path.cycle.is_some_and(|start| !path.labels[start + 1..].contains(&TICK))
}

impl Exhibit {
    pub fn confirm<'s>(
        job: &Job,
        system: &'s System<'s>,
        path: &Path,
        shows: Shows,
        folder: &mut TraceFolder,
    ) -> Result<Self, String> {
        let shown = system.budget.waived(|| replay_run(system, path, shows)).map_err(|_| "memory ran out")??;
        Ok(Exhibit {
            path: path.clone(),
            shows,
            shown,
            file: folder.save(job, system, path, shows),
            stops_time: stops_time(system, path),
        })
    }
}

impl<'p> Finding<'p> {
    pub fn confirm<'s>(
        job: &'p Job,
        system: &'s System<'s>,
        index: usize,
        decision: &Decision,
        folder: &mut TraceFolder,
    ) -> Self {
        let claim = &job.program.claims[index];
        let mut confirm = |path, shows| Exhibit::confirm(job, system, path, shows, folder);
        let mut confirm_all = || {
            let shows =
                if decision.verdict == Verdict::Holds { Shows::Witness(index) } else { Shows::Violation(index) };
            let exhibit = decision.evidence.as_ref().map(|evidence| confirm(&evidence.path, shows)).transpose()?;
            let Some(readings) = &decision.readings else { return Ok((exhibit, None)) };
            let mut bound =
                |ticks, path| confirm(path, Shows::Reading(index, ticks)).map(|exhibit| Bound { ticks, exhibit });
            let least = readings.least.as_ref().map(|(ticks, path)| bound(Some(*ticks), path)).transpose()?;
            Ok::<_, String>((
                exhibit,
                Some([least, readings.most.as_ref().map(|(ticks, path)| bound(*ticks, path)).transpose()?]),
            ))
        };
        let reductions = decision.reductions;
        match confirm_all() {
            Ok((exhibit, bounds)) => Finding { claim, verdict: decision.verdict, exhibit, bounds, reductions },
            Err(reason) => {
                warn(format!(
                    "the run found for `{}` did not pass its replay ({reason}); please report this fault of Rendez",
                    claim.name
                ));
                Finding { claim, verdict: Verdict::Unknown, exhibit: None, bounds: None, reductions }
            }
        }
    }

    pub fn is_measure(&self) -> bool {
        matches!(self.claim.kind, ClaimKind::Measure(_))
    }

    pub fn status(&self) -> Status {
        match (self.verdict, self.claim.expected == Expected::Fails) {
            (Verdict::Unknown, _) => Status::Inconclusive,
            (Verdict::Holds, false) | (Verdict::Fails, true) => Status::AsExpected,
            _ => Status::Unexpected,
        }
    }
}

pub fn status_of(findings: &[Finding]) -> Status {
    findings.iter().map(Finding::status).max().unwrap_or(Status::AsExpected)
}
