//! Runs that are replayed twice: tick by tick, and with their ticks folded into waits.

use super::to_runtime::options_of;
use crate::engines::Configuration;
use crate::generate::Draw;
use fastrand::Rng;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::{ClaimKind, Program};
use rendez_runtime::engine::Method;
use rendez_runtime::ledger::{Shows, replay_run};
use rendez_runtime::model::{LocalId, Path, START, System, TICK};
use rendez_runtime::space::{Stepper, Waiter};
use rendez_runtime::verify::verify;

const RANDOM_RUNS: usize = 8;
const LONGEST_RANDOM_RUN: u32 = 150;
/// Each run is held against every reading up to this one.
const GREATEST_READING: i64 = 40;

/// What a replay says of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replay {
    Refused,
    /// By the step or tick with this number.
    Broken(u64),
    Accepted,
}

/// Two replays of one run against one claim.
#[derive(Debug)]
pub struct ReplayPair {
    pub claim: String,
    pub is_lasso: bool,
    /// Each step and wait, for a message.
    pub run: String,
    pub spelt_out: Replay,
    pub folded: Replay,
}

/// A wait that was added to a run without asking whether the system has it.
#[derive(Debug)]
pub struct Guess {
    pub is_real: bool,
    pub is_accepted: bool,
}

#[derive(Default)]
pub struct Replays {
    pub pairs: Vec<ReplayPair>,
    pub guesses: Vec<Guess>,
}

/// Holds each run that a search finds, and some random ones, against every claim. So most of them are false evidence.
pub fn replay_with_waits(program: &Program, configuration: &Configuration, random: &mut Rng) -> Replays {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let mut runs = found_runs(&system, configuration);
    runs.extend((0..RANDOM_RUNS).map(|_| random_run(&system, random)));

    let mut replays = Replays::default();
    for run in runs {
        let folded = fold(&system, &run, random);
        let steps: Vec<u32> = folded.labels[1..].iter().map(|&label| system.ticks_of(label)).collect();
        for (claim, shows) in all_that_runs_can_show(program) {
            replays.pairs.push(ReplayPair {
                claim: format!("{claim}, {shows:?}"),
                is_lasso: run.cycle.is_some(),
                run: format!("ticks {steps:?}, loop {:?}", folded.cycle),
                spelt_out: replay(&system, &run, shows),
                folded: replay(&system, &folded, shows),
            });
        }
        replays.guesses.push(guess_a_wait(&system, folded, random));
    }
    replays
}

fn found_runs<'s>(system: &'s System<'s>, configuration: &Configuration) -> Vec<Path> {
    let mut runs = Vec::new();
    for decision in verify(system, &options_of(configuration), Method::Exact).decisions {
        assert_eq!(decision.failed_replay, None);
        runs.extend(decision.run);
        if let Some(readings) = decision.readings {
            runs.extend(readings.least.map(|(_, run)| run));
            runs.extend(readings.most.map(|(_, run)| run));
        }
    }
    runs.into_iter().map(|run| run.path).filter(|path| !system.has_waits(path)).collect()
}

/// It prefers ticks, and ends in a loop if its last state has been there before and a coin says so.
fn random_run<'s>(system: &'s System<'s>, random: &mut Rng) -> Path {
    let mut stepper = Stepper::for_single_runs(system);
    let mut path = Path::default();
    path.push(START, system.local_starts().iter().map(|starts| starts[0]).collect());
    for _ in 0..random.u32(1..LONGEST_RANDOM_RUN) {
        let (steps, _) = stepper.steps_from(&path.states[path.length()]).expect("there is no limit");
        let Some(last) = steps.last() else { break };
        let (label, state) = if random.chance(90) { last.clone() } else { random.pick(&steps) };
        path.push(label, state);
    }
    if random.chance(70) {
        path.cycle = path.states[..path.length()].iter().position(|state| *state == path.states[path.length()]);
    }
    path
}

/// The same run with waits, which are mostly as long as they can be.
fn fold<'s>(system: &'s System<'s>, run: &Path, random: &mut Rng) -> Path {
    let mut waiter = Waiter::new(system);
    let mut folded = Path::default();
    folded.push(START, run.states[0].clone());
    let mut position = 0;
    while position < run.length() {
        if run.cycle == Some(position) {
            folded.cycle = Some(folded.length());
        }
        let end = run.cycle.filter(|&start| start > position).unwrap_or(run.length());
        let in_a_row = run.labels[position + 1..=end].iter().take_while(|&&label| label == TICK).count() as u32;
        let longest = in_a_row.min(waiter.longest_wait(&run.states[position]).expect("there is no limit"));
        let ticks = if longest > 1 && random.chance(20) { random.u32(1..longest) } else { longest };

        position += ticks.max(1) as usize;
        let label = if ticks > 0 { system.wait_label(ticks) } else { run.labels[position] };
        folded.push(label, run.states[position].clone());
    }
    folded
}

fn all_that_runs_can_show(program: &Program) -> Vec<(&str, Shows)> {
    let mut all = Vec::new();
    for (number, claim) in program.claims.iter().enumerate() {
        all.push((claim.name.as_str(), Shows::Violation(number)));
        if matches!(claim.kind, ClaimKind::Measure(_)) {
            let readings = (0..=GREATEST_READING).map(Some).chain([None]);
            all.extend(readings.map(|reading| (claim.name.as_str(), Shows::Reading(number, reading))));
        }
    }
    all
}

fn replay<'s>(system: &'s System<'s>, run: &Path, shows: Shows) -> Replay {
    let Ok(replayed) = replay_run(system, run, shows).expect("there is no limit") else { return Replay::Refused };
    match replayed.broken_at {
        Some((position, _)) => Replay::Broken(system.steps_up_to(run, position) - u64::from(replayed.spare_ticks)),
        None => Replay::Accepted,
    }
}

/// The wait may pass an urgent step or the start of a timer, and may end in the state of a tick later.
fn guess_a_wait<'s>(system: &'s System<'s>, mut run: Path, random: &mut Rng) -> Guess {
    run.end_at(random.u32(..=run.length() as u32) as usize);
    let before = run.states[run.length()].clone();
    let ticks = random.u32(2..30);
    let after = Waiter::new(system).after(&before, ticks + u32::from(random.chance(20)));

    let is_real = after_single_ticks(system, before, ticks).as_ref() == Some(&after);
    run.push(system.wait_label(ticks), after);
    Guess { is_real, is_accepted: replay(system, &run, Shows::Nothing) == Replay::Accepted }
}

fn after_single_ticks<'s>(system: &'s System<'s>, mut state: Vec<LocalId>, ticks: u32) -> Option<Vec<LocalId>> {
    let mut stepper = Stepper::for_single_runs(system);
    for _ in 0..ticks {
        let (steps, _) = stepper.steps_from(&state).expect("there is no limit");
        (_, state) = steps.into_iter().find(|(label, _)| *label == TICK)?;
    }
    Some(state)
}
