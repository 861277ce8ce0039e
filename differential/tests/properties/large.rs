//! Programs large enough for shared rounds, wider layouts and the pauses of the safety search. They are a
//! small system beside two counters, so their counts follow from the reference's. For the claims, the
//! searches are held against each other.

use crate::programs::Dice;
use crate::reference::{Graph, Readings};
use crate::subject::{Verifier, compile, configurations, readings, trace_length};
use crate::{Case, claims, programs, seeds, small};
use fastrand::Rng;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::ClaimKind::{Branching, Measure};
use rendez_runtime::bytecode::{Claim, Program};
use rendez_runtime::claims::needs_cycles;
use rendez_runtime::engine::Options;
use rendez_runtime::model::System;
use rendez_runtime::verify::{Decision, Verdict, explore};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// A large case costs as much as very many small ones, so only every so many seeds give one.
const RARITY: usize = 50;

#[test]
fn the_searches_agree_with_each_other() {
    for seed in seeds(0..1).step_by(RARITY) {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = small::system(&mut random, small::SMALL);
        let side = (random.u64(36_000..60_000) / graph.states.len() as u64).isqrt();
        for _ in 0..2 {
            programs::add_counter(&mut model, side as i64);
        }
        model.padding = random.pick(&[0, 0, 2, 5]);
        model.claims = claims::claims(&mut random, &model, &graph);
        model.claims.truncate(8);
        let case = Case { seed, source: model.to_string() };
        let program = compile(&case.source);
        // Some errors, such as priorities that drop every step, go away while a counter can move.
        if graph.nearest_error().is_none() {
            compare_counts(&program, &graph, side);
        }
        compare_decisions(&program, &mut random);
    }
}

fn compare_counts(program: &Program, graph: &Graph, side: u64) {
    let [states, transitions, deadlocks] = graph.counts();
    let expected = [states * side * side, transitions * side * side + states * 2 * side * (side - 1), deadlocks];
    for options in &configurations()[..2] {
        let counts = explore(&System::new(program, &Budget::unlimited()), options);
        assert_eq!([counts.states, counts.transitions, counts.deadlocks], expected, "{options:?}");
    }
}

/// What every search must say alike of a claim.
#[derive(Debug, PartialEq)]
struct Summary {
    name: String,
    verdict: Verdict,
    readings: Option<Readings>,
    shortest: Option<usize>,
}

fn summarise(program: &Program, options: &Options, budget: &Budget) -> Vec<Summary> {
    let report = Verifier::new(program).run(options, budget);
    let summary = |(claim, decision): (&Claim, &Decision)| {
        let is_safety = !needs_cycles(&claim.kind) && !matches!(claim.kind, Branching(_) | Measure(_));
        let shortest = trace_length(decision).filter(|_| is_safety);
        Summary { name: claim.name.clone(), verdict: decision.verdict, readings: readings(decision), shortest }
    };
    let summaries = Vec::from_iter(program.claims.iter().zip(&report.decisions).map(summary));
    let is_excused = report.counts.stop.is_some() || summaries[0].verdict == Verdict::Fails;
    assert!(is_excused || summaries.iter().all(|one| one.verdict != Verdict::Unknown), "{summaries:?} {options:?}");
    summaries
}

fn compare_decisions(program: &Program, random: &mut Rng) {
    // Without memory, a search of this size is too slow.
    let all = Vec::from_iter(configurations().into_iter().filter(|one| one.memoise));
    let started = Instant::now();
    let expected = summarise(program, &all[0], &Budget::unlimited());
    let duration = started.elapsed();
    for options in all.iter().filter(|one| one.threads > 1) {
        assert_eq!(summarise(program, options, &Budget::unlimited()), expected, "{options:?}");
    }
    // A search that is cut short may say less, but nothing else.
    let compare_partly = |options: Options, budget: &Budget| {
        let found = summarise(program, &options, budget);
        for (found, expected) in found.iter().zip(&expected).filter(|(found, _)| found.verdict != Verdict::Unknown) {
            assert_eq!(found, expected, "{options:?} with {} bytes", budget.memory);
        }
    };
    for bits in 18..21 {
        // With this gauge, the limit is on each single allocation.
        compare_partly(random.pick(&all), &Budget::new(random.u32(1 << bits..2 << bits) as usize, || 0));
    }
    let budget = Budget::unlimited();
    let delay = duration.mul_f64(random.f64());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(delay);
            budget.timed_out.store(true, Relaxed);
        });
        compare_partly(random.pick(&all), &budget);
    });
}
