//! Single runs: random simulation, and transition tours.

use super::from_runtime::stop_from;
use super::to_runtime::budget_of;
use crate::outcome::{Simulated, Tour};
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::Program;
use rendez_runtime::model::{Path, System};
use rendez_runtime::simulation::{Simulation, judge_failures};
use rendez_runtime::testing;

/// Makes a few random runs, which may remember `room` bytes. Gives what they found by claim.
pub fn simulate(program: &Program, room: usize) -> Vec<Simulated> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let mut simulation = Simulation::new(&system, room);
    for seed in 0..8 {
        simulation.run(seed, 100, &|_| false).expect("there is no limit");
    }

    let decisions = judge_failures(&System::new(program, &budget), &simulation.failures);
    let mut found = Vec::new();
    for ((failure, seen), decision) in simulation.failures.iter().zip(simulation.statistics()).zip(decisions) {
        assert_eq!(
            decision.run.is_some(),
            failure.is_some(),
            "with room {room}, {failure:?}: {:?}",
            decision.failed_replay
        );
        let failure = failure.map(|failure| (failure.seed, failure.steps));
        found.push(Simulated { failure, readings: (seen.count > 0).then_some((seen.least, seen.most)) });
    }
    found
}

/// A transition tour of the first instance.
pub fn tour(program: &Program, memory: usize) -> Tour {
    let budget = budget_of(memory);
    let subject = testing::Subject::of_instance(program, 0);
    let found = testing::tour(&System::new(program, &budget), &subject);
    let covered =
        (0..program.module_of(0).transitions.len() as u32).map(|one| found.taken.contains(&(0, one))).collect();
    let run_lengths = found.runs.iter().map(Path::length).collect();
    Tour { run_lengths, covered, stop: found.stop.map(stop_from) }
}
