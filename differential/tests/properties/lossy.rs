//! The lossy searches: with room they find what the exact one does, and with little they still invent nothing.

use crate::small::{SMALL, system};
use crate::subject::compile;
use crate::{Case, claims, seeds};
use fastrand::Rng;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::ClaimKind;
use rendez_runtime::engine::{Options, Swarm, hunt, sample};
use rendez_runtime::ledger::{Shows, replay_run};
use rendez_runtime::model::System;
use rendez_runtime::store::Lossy;
use rendez_runtime::verify::{Report, Verdict, verify};

#[test]
fn lossy_searches_find_the_faults_that_the_exact_one_finds() {
    for seed in seeds(0..8) {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = system(&mut random, if seed % 8 == 7 { (100, 4000) } else { SMALL });
        model.claims = claims::claims(&mut random, &model, &graph);
        let case = Case { seed, source: model.to_string() };
        let program = compile(&case.source);
        let unlimited = Budget::unlimited();
        let options = Options { keep_going: true, threads: 2, ..Options::default() };
        let exact = verify(&System::new(&program, &unlimited), &options).decisions;
        // With the smaller budgets, the numberings are dropped all the time.
        for (memory, store, members) in [
            (1 << 30, Lossy::Hash, 1),
            (1 << 30, Lossy::Bitstate, 5),
            (1 << 17, Lossy::Hash, 1),
            (0, Lossy::Bitstate, 2),
        ] {
            let budget = Budget::new(memory, || 0);
            let swarm = Swarm { store, members };
            let (Report { counts, .. }, loss) = sample(&System::new(&program, &budget), &options, swarm);
            if memory > 0 && loss.depth_limit.is_none() {
                assert_eq!([counts.states, counts.transitions, counts.deadlocks], graph.counts(), "{swarm:?}");
            }
            let system = System::new(&program, &budget);
            for (number, decision) in hunt(&system, &options, swarm).0.decisions.iter().enumerate() {
                let claim = &program.claims[number];
                let fails = exact[number].verdict == Verdict::Fails;
                let context = format!("{} with {swarm:?} in {memory} bytes", claim.name);
                let is_sought = !matches!(claim.kind, ClaimKind::Branching(_) | ClaimKind::Measure(_));
                let Some(evidence) = &decision.evidence else {
                    assert_eq!(decision.verdict, Verdict::Unknown, "{context}");
                    assert!(!(fails && is_sought && memory == 1 << 30), "missed: {context}");
                    continue;
                };
                assert!(fails && decision.verdict == Verdict::Fails, "{context}");
                let shown = budget.waived(|| replay_run(&system, &evidence.path, Shows::Violation(number)));
                shown.expect("the budget is waived").unwrap_or_else(|reason| panic!("{reason}: {context}"));
            }
        }
    }
}
