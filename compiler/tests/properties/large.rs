//! Programs large enough for shared rounds, wider layouts and the pauses of the safety search. They are a
//! small system beside two counters, so their counts follow from the reference's. For the claims, the
//! searches are held against each other.

use crate::reference::Graph;
use crate::subject::{compile, configurations, readings, trace_length, verify_and_replay};
use crate::{Case, claims, programs, seeds, small};
use fastrand::Rng;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::Program;
use rendez_runtime::search::{Options, Verdict, explore};
use rendez_runtime::system::System;
use rendez_runtime::watch::needs_cycles;

/// A large case costs as much as very many small ones, so only every so many seeds give one.
const RARITY: usize = 200;

#[test]
fn the_searches_agree_with_each_other() {
    for seed in seeds(0..1).step_by(RARITY) {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = small::system(&mut random);
        let side = (random.u64(40_000..70_000) / graph.states.len() as u64).isqrt();
        (0..2).for_each(|_| programs::add_counter(&mut model, side as i64));
        model.claims = claims::claims(&mut random, &model, &graph);
        let case = Case { seed, source: model.to_string() };
        let program = compile(&case.source);
        compare_counts(&program, &graph, side);
        compare_decisions(&program);
    }
}

fn compare_counts(program: &Program, graph: &Graph, side: u64) {
    let [states, transitions, deadlocks] = graph.counts();
    let expected = [states * side * side, transitions * side * side + states * 2 * side * (side - 1), deadlocks];
    for options in &configurations()[..3] {
        let counts = explore(&System::new(program, &Budget::unlimited()), options);
        assert_eq!(counts.states, expected[0], "{options:?}");
        // Whether priorities drop every step, or `final provided` is evaluated, depends on the counters too.
        if graph.nearest_error().is_none() {
            assert_eq!([counts.states, counts.transitions, counts.deadlocks], expected, "{options:?}");
        }
    }
}

fn compare_decisions(program: &Program) {
    let summary = |options: &Options| {
        let report = verify_and_replay(program, options);
        let summary = |(claim, decision): (&rendez_runtime::bytecode::Claim, _)| {
            let length = trace_length(decision).filter(|_| !needs_cycles(&claim.kind) && is_safety(&claim.kind));
            (claim.name.clone(), decision.verdict, readings(decision), length)
        };
        Vec::from_iter(program.claims.iter().zip(&report.decisions).map(summary))
    };
    // Each strategy once, with threads and memory in turn; then the first again with threads.
    let all = configurations();
    let expected = summary(&all[0]);
    assert!(expected[0].1 == Verdict::Fails || expected.iter().all(|one| one.1 != Verdict::Unknown));
    for options in [all[5], all[9], all[14], all[1]] {
        summary(&options)
            .iter()
            .zip(&expected)
            .for_each(|(found, expected)| assert_eq!(found, expected, "{options:?}"));
    }
}

fn is_safety(kind: &rendez_runtime::bytecode::ClaimKind) -> bool {
    use rendez_runtime::bytecode::ClaimKind::{Branching, Measure};
    !matches!(kind, Branching(_) | Measure(_))
}
