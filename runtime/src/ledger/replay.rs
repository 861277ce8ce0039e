//! Holds a run against the system and against what it is said to show. It starts from scratch, with
//! nothing remembered, so it checks the search that found the run.

use super::decision::{ReplayedRun, Verdict};
use crate::budget::Stop;
use crate::bytecode::Claim;
use crate::bytecode::{Atoms, ClaimKind};
use crate::claims::{Letters, Meter, Position, Stopwatch, monitor, witness_monitor};
use crate::graph::{StoredGraph, cycles};
use crate::model::{Diagnosis, FaultId, LocalId, Path, System, TICK, ticks_in};
use crate::reduce::Plan;
use crate::space::{Stepper, roomy_layout};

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
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Replayed {
    /// The position at which the claim is broken, and why; `None` if it takes the whole cycle.
    pub broken_at: Option<(usize, FaultId)>,
    /// What the stepper says of the last state.
    pub diagnosis: Diagnosis,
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
        let ends_in_a_leap = path.cycle.is_none() && ticks_in(last) > 1;
        let Some(mut path) = plan.realise(system, path)? else {
            return Ok(Err("the real system cannot follow it".into()));
        };
        let mut replayed = replay_run(system, &path, shows)?;

        // The claim may be broken before the leap's last tick.
        if ends_in_a_leap && let Ok(Replayed { broken_at: Some((position, _)), .. }) = replayed {
            path.end_at(position);
            replayed = replay_run(system, &path, shows)?;
        }
        Ok(replayed.map(|replayed| ReplayedRun { path, shows, replayed }))
    }
}

/// The inner error says how the run falls short.
pub fn replay_run<'s>(system: &'s System<'s>, path: &Path, shows: Shows) -> Result<Result<Replayed, String>, Stop> {
    let diagnosis = match follow(system, path)? {
        Ok(diagnosis) => diagnosis,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut replayed = Replayed { broken_at: None, diagnosis };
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
            replayed.broken_at = read_stopwatch(system, atoms, path).err();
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

/// Checks that the system has each step of the run. Gives the diagnosis of its last state.
fn follow<'s>(system: &'s System<'s>, path: &Path) -> Result<Result<Diagnosis, String>, Stop> {
    let is_first_state =
        |state: &Vec<LocalId>| state.iter().zip(system.local_starts()).all(|(local, starts)| starts.contains(local));
    if !path.states.first().is_some_and(is_first_state) {
        return Ok(Err("it does not begin in a first state".into()));
    }

    let mut stepper = Stepper::for_single_runs(system);
    for next in 1..=path.length() {
        let (steps, _) = stepper.steps_from(&path.states[next - 1])?;
        if !steps.iter().any(|(label, state)| *label == path.labels[next] && *state == path.states[next]) {
            return Ok(Err(format!("step {next} is not possible")));
        }
    }

    let last = &path.states[path.length()];
    if path.cycle.is_some_and(|start| start >= path.length() || path.states[start] != *last) {
        return Ok(Err("its loop does not come back to where it starts".into()));
    }
    let (_, diagnosis) = stepper.steps_from(last)?;
    Ok(Ok(diagnosis))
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

    if let Some(found) = cycles::on_run(system, &StoredGraph::of_path(system, path)?, &mut *monitor)? {
        replayed.broken_at = found.fault.map(|fault| (position_on(path, found.path.length()), fault));
        return Ok(true);
    }

    // A CTL formula also fails where one of its atoms cannot be evaluated.
    if let (ClaimKind::Branching(temporal), Shows::Violation(_)) = (&system.program.claims[claim].kind, shows) {
        replayed.broken_at = last_fault(system, &temporal.atoms, path).map(|fault| (path.length(), fault));
    }
    Ok(replayed.broken_at.is_some())
}

/// Where a run is after so many steps, going round its loop as often as that takes.
fn position_on(path: &Path, steps: usize) -> usize {
    match path.cycle {
        Some(start) if steps > path.length() => start + 1 + (steps - start - 1) % (path.length() - start),
        _ => steps,
    }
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

/// The reading in which the run ends, or `Some(None)` if time passes in its loop with the stopwatch running.
fn read_stopwatch<'s>(
    system: &'s System<'s>,
    atoms: &'s Atoms,
    path: &Path,
) -> Result<Option<Option<i64>>, (usize, FaultId)> {
    let mut letters = Letters::new(system, atoms);
    let layout = roomy_layout(system);
    let mut stopwatch = Stopwatch::Idle;
    let mut ticks = 0;
    let mut started_at = 0;
    for (position, (&label, state)) in path.labels.iter().zip(&path.states).enumerate() {
        let letter = letters.at(Position { label, key: &layout.key(state), layout: &layout });
        let was_running = stopwatch == Stopwatch::Running;
        if was_running {
            ticks += i64::from(label == TICK);
        } else {
            ticks = 0;
            started_at = position;
        }
        stopwatch = Stopwatch::at(was_running, letters.truths(letter)).map_err(|fault| (position, fault))?;
    }
    Ok(match (stopwatch, path.cycle) {
        (Stopwatch::Reads, None) => Some(Some(ticks)),
        (Stopwatch::Running, Some(start)) if started_at <= start && path.labels[start + 1..].contains(&TICK) => {
            Some(None)
        }
        _ => None,
    })
}
