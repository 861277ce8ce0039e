//! Holds a run against the system and against what it is said to show. It starts from scratch, with
//! nothing remembered, so it checks the search that found the run.

use super::decision::{ReplayedRun, Verdict};
use super::follow::follow;
use super::stopwatch::read_stopwatch;
use crate::budget::Stop;
use crate::bytecode::Claim;
use crate::bytecode::{Atoms, ClaimKind};

use crate::claims::{Letters, Meter, Position, monitor, witness_monitor};
use crate::graph::single_run::{Acceptance, Break, SingleRun, Thinning};
use crate::model::{Diagnosis, FaultId, Path, System, ticks_in};
use crate::reduce::{Plan, run_down_clocks};
use crate::space::{Waiter, roomy_layout};

/// What a run is said to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shows {
    /// Only that it is possible.
    Nothing,
    Violation(usize),
    /// That a CTL formula holds.
    Witness(usize),
    /// A reading of a measure; `None` is one without bound.
    Reading(usize, Option<i64>),
}

impl Shows {
    /// What the run that goes with a verdict shows.
    pub fn verdict(claim: usize, verdict: Verdict) -> Self {
        if verdict == Verdict::Holds { Shows::Witness(claim) } else { Shows::Violation(claim) }
    }

    fn is_about_ctl(self, system: &System) -> bool {
        let (Shows::Violation(claim) | Shows::Witness(claim)) = self else { return false };
        matches!(system.program.claims[claim].kind, ClaimKind::Branching(_))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Replayed {
    /// The position at which the claim is broken, and why; `None` if it takes the whole cycle.
    pub broken_at: Option<(usize, FaultId)>,
    /// If that position is a wait: how many of its ticks come after the one that breaks the claim.
    pub spare_ticks: u32,
    /// What the stepper says of the last state.
    pub diagnosis: Diagnosis,
}

impl Replayed {
    fn record(&mut self, broken: Break) {
        self.broken_at = Some((broken.position, broken.fault));
        self.spare_ticks = broken.spare_ticks;
    }
}

impl ReplayedRun {
    /// Makes a run of the graph that `plan` gives a run of the real system, and replays that.
    pub fn of_reduced<'s>(
        system: &'s System<'s>,
        plan: &Plan,
        path: Path,
        shows: Shows,
    ) -> Result<Result<Self, String>, Stop> {
        let Some(&last) = path.labels.last() else { return Ok(Err("it is empty".into())) };
        let is_finite = path.cycle.is_none();
        let ends_in_a_leap = is_finite && ticks_in(last) > 1;
        let Some(mut path) = plan.realise(system, path)? else {
            return Ok(Err("the real system cannot follow it".into()));
        };
        if plan.may_erase_clocks(system) && lacks_an_idle_tick(system, &path, shows)? {
            path = run_down_clocks(system, path)?;
        }
        // The run of a CTL formula goes on past the point up to which a monitor can check it.
        let may_go_too_far = ends_in_a_leap || is_finite && !shows.is_about_ctl(system);

        let run = match Self::of_real(system, path, shows)? {
            Ok(run) => run,
            Err(reason) => return Ok(Err(reason)),
        };
        match run.replayed.broken_at {
            Some((position, _)) if may_go_too_far && position < run.path.length() => run.ended_at(system, position),
            _ => Ok(Ok(run)),
        }
    }

    /// Replays a run of the real system. If a tick within a wait breaks the claim, the wait is split after that tick.
    pub fn of_real<'s>(system: &'s System<'s>, mut path: Path, shows: Shows) -> Result<Result<Self, String>, Stop> {
        let mut replayed = match replay_run(system, &path, shows)? {
            Ok(replayed) => replayed,
            Err(reason) => return Ok(Err(reason)),
        };
        if let Some((position, _)) = replayed.broken_at
            && replayed.spare_ticks > 0
        {
            Waiter::new(system).split(&mut path, position, replayed.spare_ticks);
            replayed.spare_ticks = 0;
        }
        Ok(Ok(ReplayedRun { path, shows, replayed }))
    }

    fn ended_at<'s>(mut self, system: &'s System<'s>, position: usize) -> Result<Result<Self, String>, Stop> {
        self.path.end_at(position);
        Self::of_real(system, Waiter::new(system).spell_out(self.path), self.shows)
    }
}

/// A deadlock, and an error in a `final` condition, show only where a tick is idle.
fn lacks_an_idle_tick<'s>(system: &'s System<'s>, path: &Path, shows: Shows) -> Result<bool, Stop> {
    let Shows::Violation(claim) = shows else { return Ok(false) };
    let may_need_one = matches!(system.program.claims[claim].kind, ClaimKind::NoError | ClaimKind::NoDeadlock);
    Ok(may_need_one && replay_run(system, path, shows)?.is_err())
}

/// The inner error says how the run falls short.
pub fn replay_run<'s>(system: &'s System<'s>, path: &Path, shows: Shows) -> Result<Result<Replayed, String>, Stop> {
    let diagnosis = match follow(system, path)? {
        Ok(diagnosis) => diagnosis,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut replayed = Replayed { diagnosis, ..Replayed::default() };
    let (Shows::Violation(claim) | Shows::Witness(claim) | Shows::Reading(claim, _)) = shows else {
        return Ok(Ok(replayed));
    };

    let Claim { name, kind, .. } = &system.program.claims[claim];
    let is_shown = match (kind, shows) {
        (ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal, _) => diagnosis.breaks(kind),
        (ClaimKind::Measure(atoms), Shows::Reading(_, wanted)) => {
            read_stopwatch(system, atoms, path) == Ok(Some(wanted))
        }
        (ClaimKind::Measure(atoms), _) => {
            if let Err(broken) = read_stopwatch(system, atoms, path) {
                replayed.record(broken);
            }
            replayed.broken_at.is_some() && shows == Shows::Violation(claim)
        }
        (ClaimKind::Extremes(atoms), Shows::Reading(_, wanted)) => {
            read_meter(system, atoms, path).map(Some) == Ok(wanted)
        }
        (ClaimKind::Extremes(atoms), _) => {
            replayed.broken_at = read_meter(system, atoms, path).err().map(|fault| (path.length(), fault));
            replayed.broken_at.is_some() && shows == Shows::Violation(claim)
        }
        _ => is_accepted(system, path, claim, shows, &mut replayed)?,
    };

    Ok(match shows {
        _ if is_shown => Ok(replayed),
        Shows::Violation(_) if path.cycle.is_some() => Err(format!("its loop is not fair, or does not break `{name}`")),
        Shows::Violation(_) => Err(format!("it does not break `{name}`")),
        Shows::Reading(..) => Err(format!("it does not give that reading of `{name}`")),
        _ => Err(format!("it does not show that `{name}` holds")),
    })
}

/// Whether the claim's monitor accepts the run. Records where it is broken, if that is at one position.
fn is_accepted<'s>(
    system: &'s System<'s>,
    path: &Path,
    claim: usize,
    shows: Shows,
    replayed: &mut Replayed,
) -> Result<bool, Stop> {
    let monitor = match shows {
        Shows::Violation(_) => monitor(system, claim),
        Shows::Witness(_) => witness_monitor(system, claim),
        Shows::Reading(..) | Shows::Nothing => None,
    };
    let Some(mut monitor) = monitor else { return Ok(false) };
    let kind = &system.program.claims[claim].kind;

    let mut run = SingleRun::new(system, path);
    let mut acceptance = run.acceptance(&mut *monitor)?;
    // The fault in which a run ends may be one that only a dropped state meets.
    if let (None, ClaimKind::Linear(temporal)) = (acceptance, kind)
        && system.has_waits(path)
        && last_fault(system, &temporal.atoms, path).is_some()
    {
        run.thinning = Thinning::KeepAll;
        acceptance = run.acceptance(&mut *monitor)?;
    }

    if let Some(Acceptance::Broken(broken)) = acceptance {
        replayed.record(broken);
    }
    if acceptance.is_some() {
        return Ok(true);
    }

    // A CTL formula also fails where one of its atoms cannot be evaluated.
    if let (ClaimKind::Branching(temporal), Shows::Violation(_)) = (kind, shows) {
        replayed.broken_at = last_fault(system, &temporal.atoms, path).map(|fault| (path.length(), fault));
    }
    Ok(replayed.broken_at.is_some())
}

fn last_fault<'s>(system: &'s System<'s>, atoms: &'s Atoms, path: &Path) -> Option<FaultId> {
    let mut letters = Letters::new(system, atoms);
    let layout = roomy_layout(system);
    let letter = letters.at(Position {
        label: path.labels[path.length()],
        key: &layout.key(&path.states[path.length()]),
        layout: &layout,
    });
    letters.truths(letter).iter().find_map(|truth| truth.err())
}

/// The value of a measure's number at the run's last position.
fn read_meter<'s>(system: &'s System<'s>, atoms: &'s Atoms, path: &Path) -> Result<i64, FaultId> {
    let layout = roomy_layout(system);
    let key = layout.key(&path.states[path.length()]);
    Meter::new(system, atoms).at(Position { label: path.labels[path.length()], key: &key, layout: &layout })
}
