//! Runs the real compiler and verifier, and checks what needs no reference: that their runs show what they say.

use crate::reference::Readings;
pub use crate::support::compile;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::{ClaimKind, Program};
use rendez_runtime::engine::Options;
use rendez_runtime::ledger::{Shows, replay_run};
use rendez_runtime::model::{Label, Path, System};
use rendez_runtime::reduce::Reductions;
use rendez_runtime::simulation::Simulation;
use rendez_runtime::verify::{Decision, Report, Strategy, Verdict, verify};
use std::collections::HashSet;
use std::sync::Arc;

/// Every way to search.
pub fn configurations() -> Vec<Options> {
    let mut all = Vec::new();
    for strategy in [Strategy::Auto, Strategy::Seeded, Strategy::Separate, Strategy::OnGraph] {
        for (memoise, threads) in [(true, 1), (true, 3), (false, 3), (false, 1)] {
            all.push(Options { threads, keep_going: true, witnesses: true, strategy, memoise, ..Options::default() });
        }
    }
    all
}

/// Each reduction alone, the partial order also with the modules that it first leaves opaque, and all together.
pub fn reductions() -> Vec<Reductions> {
    let none = Reductions::default();
    vec![
        Reductions { dead: true, ..none },
        Reductions { por: true, ..none },
        Reductions { por: true, is_throttled: true, ..none },
        Reductions { leap: true, ..none },
        Reductions { is_throttled: false, ..Reductions::AUTO },
        Reductions::AUTO,
    ]
}

/// A run without the numbers that one search gave its steps and local states.
type Spelling = Vec<(Arc<Label>, Vec<u64>)>;

fn spell(system: &System, path: &Path) -> Spelling {
    let words = |(instance, local)| system.locals_of(instance).lock().get(local).to_vec();
    let position =
        |(&label, state): (_, &Vec<u32>)| (system.label(label), (0..).zip(state.clone()).flat_map(words).collect());
    path.labels.iter().zip(&path.states).map(position).collect()
}

pub struct Verifier<'p> {
    program: &'p Program,
    /// Replay takes most of the time, and searches often give the same runs.
    replayed: HashSet<(String, Spelling)>,
}

impl<'p> Verifier<'p> {
    pub fn new(program: &'p Program) -> Self {
        Verifier { program, replayed: HashSet::new() }
    }

    /// Verifies, and replays every run that comes of it.
    pub fn run(&mut self, options: &Options, budget: &Budget) -> Report {
        let program = self.program;
        let system = System::new(program, budget);
        let report = verify(&system, options);
        for (number, (claim, decision)) in program.claims.iter().zip(&report.decisions).enumerate() {
            let mut replay = |path: &Path, shows| {
                if !self.replayed.insert((format!("{shows:?} {:?}", path.cycle), spell(&system, path))) {
                    return;
                }
                let shown = budget.waived(|| replay_run(&system, path, shows)).expect("the budget is waived");
                shown.unwrap_or_else(|reason| panic!("{}: {reason}\n{shows:?} {path:?}\n{options:?}", claim.name));
            };
            match (decision.verdict, &decision.evidence) {
                (Verdict::Fails, Some(evidence)) => replay(&evidence.path, Shows::Violation(number)),
                (_, Some(evidence)) => replay(&evidence.path, Shows::Witness(number)),
                (Verdict::Fails, None) => {
                    assert!(
                        matches!(claim.kind, ClaimKind::Branching(_)),
                        "{} has no evidence: {options:?}",
                        claim.name
                    );
                }
                _ => {}
            }
            if let Some(readings) = &decision.readings {
                if let Some((ticks, path)) = &readings.least {
                    replay(path, Shows::Reading(number, Some(*ticks)));
                }
                if let Some((ticks, path)) = &readings.most {
                    replay(path, Shows::Reading(number, *ticks));
                }
            }
        }
        report
    }
}

pub fn readings(decision: &Decision) -> Option<Readings> {
    decision.readings.as_ref().map(|readings| Readings {
        least: readings.least.as_ref().map(|least| least.0),
        most: readings.most.as_ref().map(|most| most.0),
        can_freeze: readings.can_freeze,
    })
}

pub fn trace_length(decision: &Decision) -> Option<usize> {
    decision.evidence.as_ref().map(|evidence| evidence.path.length())
}

/// Holds random runs against the decisions of a complete search, with and without room to remember.
pub fn simulate(program: &Program, decisions: &[Decision]) {
    let budget = Budget::unlimited();
    let failures = [64 << 20, 0].map(|room| {
        let system = System::new(program, &budget);
        let mut simulation = Simulation::new(&system, room);
        for seed in 0..8 {
            simulation.run(seed, 100, &|_| false, None).expect("there is no limit");
        }
        for (number, (claim, decision)) in program.claims.iter().zip(decisions).enumerate() {
            let name = &claim.name;
            let seen = simulation.statistics[number];
            if let Some((seed, steps)) = simulation.failures[number] {
                assert_ne!(decision.verdict, Verdict::Holds, "a simulation with room {room} breaks {name}");
                let system = System::new(program, &budget);
                let path = Simulation::retrace(&system, seed, steps).expect("there is no limit");
                let shown = replay_run(&system, &path, Shows::Violation(number)).expect("there is no limit");
                shown.unwrap_or_else(|reason| panic!("a simulation with room {room} and seed {seed}: {reason}"));
            }
            if let Some(exact) = readings(decision).filter(|_| seen.count > 0) {
                let is_inside = exact.least.is_some_and(|least| least <= seen.least)
                    && exact.most.is_some_and(|most| most.is_none_or(|most| seen.most <= most));
                assert!(is_inside, "{name}: {seen:?} is not within {exact:?}");
            }
        }
        simulation.failures
    });
    assert_eq!(failures[0], failures[1], "room changes what a simulation finds");
}
