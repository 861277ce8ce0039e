//! Holds a run against the system and against what it is said to show. It starts from scratch, with
//! nothing remembered, so it checks the search that found the run.

use crate::budget::Stop;
use crate::bytecode::{Atoms, ClaimKind};
use crate::claims::{Letters, Position, monitor};
use crate::engine::Stopwatch;
use crate::graph::{StoredGraph, cycles};
use crate::model::{FaultId, Path, System, TICK};
use crate::space::{Diagnosis, Stepper};

/// What a run is said to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shows {
    /// Only that it is possible.
    Nothing,
    Violation(usize),
    /// That a CTL formula holds.
    Witness(usize),
    /// A reading of a measure; `None` is one without bound.
    Reading(usize, Option<u64>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Replayed {
    /// The position at which the claim is broken, and why; `None` if it takes the whole cycle.
    pub broken_at: Option<(usize, FaultId)>,
    /// What the stepper says of the last state.
    pub diagnosis: Diagnosis,
}

/// The inner error says how the run falls short.
pub fn replay_run<'s>(system: &'s System<'s>, path: &Path, shows: Shows) -> Result<Result<Replayed, String>, Stop> {
    let mut stepper = Stepper::plain(system, 64 << 20);
    let mut shown = Replayed::default();
    let short = |reason: &str| Ok(Err(reason.to_string()));
    if !path
        .states
        .first()
        .is_some_and(|first| first.iter().zip(system.local_starts()).all(|(local, starts)| starts.contains(local)))
    {
        return short("it does not begin in a first state");
    }
    for (position, state) in path.states.iter().enumerate() {
        let (steps, diagnosis) = stepper.steps_from(state)?;
        let is_next =
            |step: &(u32, Vec<u32>)| step.0 == path.labels[position + 1] && step.1 == path.states[position + 1];
        if position < path.length() && !steps.iter().any(is_next) {
            return short(&format!("step {} is not possible", position + 1));
        }
        shown.diagnosis = diagnosis;
    }
    if path.cycle.is_some_and(|start| start >= path.length() || path.states[start] != path.states[path.length()]) {
        return short("its loop does not come back to where it starts");
    }
    let (Shows::Violation(claim) | Shows::Witness(claim) | Shows::Reading(claim, _)) = shows else {
        return Ok(Ok(shown));
    };
    let is_shown = match &system.program.claims[claim].kind {
        ClaimKind::NoError => shown.diagnosis.blame.is_some(),
        ClaimKind::NoDeadlock => shown.diagnosis.is_deadlock,
        ClaimKind::NoRefusal => shown.diagnosis.refused.is_some(),
        ClaimKind::Measure(atoms) => match (read_stopwatch(system, atoms, path), shows) {
            (Ok(Some(reading)), Shows::Reading(_, wanted)) => reading == wanted,
            (Err(broken), Shows::Violation(_)) => shown.broken_at.replace(broken).is_none(),
            _ => false,
        },
        kind => {
            let mut monitor =
                monitor(system, claim, shows == Shows::Witness(claim)).expect("the other claims have monitors");
            let found = cycles::on_graph(system, &StoredGraph::of_path(system, path)?, &mut *monitor, false)?;
            shown.broken_at =
                found.as_ref().and_then(|found| Some((position_on(path, found.path.length()), found.fault?)));
            if let (ClaimKind::Branching(temporal), Shows::Violation(_), None) = (kind, shows, &found) {
                shown.broken_at = last_fault(system, &temporal.atoms, path).map(|fault| (path.length(), fault));
            }
            found.is_some() || shown.broken_at.is_some()
        }
    };
    let name = &system.program.claims[claim].name;
    match shows {
        _ if is_shown => Ok(Ok(shown)),
        Shows::Violation(_) if path.cycle.is_some() => {
            short(&format!("its loop is not fair, or does not break `{name}`"))
        }
        Shows::Violation(_) => short(&format!("it does not break `{name}`")),
        Shows::Reading(..) => short(&format!("it does not give that reading of `{name}`")),
        _ => short(&format!("it does not show that `{name}` holds")),
    }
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
    let layout = system.roomy_layout();
    let letter = letters.at(Position {
        label: path.labels[path.length()],
        key: &layout.key(&path.states[path.length()]),
        layout: &layout,
    });
    letters.truths(letter).iter().find_map(|truth| truth.err())
}

/// The reading in which the run ends, or `Some(None)` if time passes in its loop with the stopwatch running.
fn read_stopwatch<'s>(
    system: &'s System<'s>,
    atoms: &'s Atoms,
    path: &Path,
) -> Result<Option<Option<u64>>, (usize, FaultId)> {
    let mut letters = Letters::new(system, atoms);
    let layout = system.roomy_layout();
    let mut stopwatch = Stopwatch::Idle;
    let mut ticks = 0;
    let mut started_at = 0;
    for (position, (&label, state)) in path.labels.iter().zip(&path.states).enumerate() {
        let letter = letters.at(Position { label, key: &layout.key(state), layout: &layout });
        let was_running = stopwatch == Stopwatch::Running;
        (ticks, started_at) = if was_running { (ticks + u64::from(label == TICK), started_at) } else { (0, position) };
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
