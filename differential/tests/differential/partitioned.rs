//! A search that is partitioned over ranks finds what a plain one finds.

use crate::support::cases::mostly_small_cases;
use crate::support::checks::{check_counts, check_same_findings, check_verdicts};
use rendez_differential::compile::compile;
use rendez_differential::engines::{self, Configuration, Engine, Entry, Reductions};
use rendez_differential::harness::{RankDeadline, Verifier};
use rendez_differential::outcome::{Stop, Verdict};

#[test]
fn a_partitioned_search_finds_the_same_on_any_number_of_ranks() {
    let mut entries = engines::all();
    entries.retain(|entry| matches!(entry.configuration.engine, Engine::Partitioned { .. }));
    for mut case in mostly_small_cases() {
        let verifier = Verifier::new(&case.program);
        let baseline = verifier.verify(&Configuration::BASELINE);
        for entry in &entries {
            let on = |ranks| Configuration { engine: Engine::Partitioned { ranks }, ..entry.configuration };
            let configuration = on(case.random.usize(2..5));
            let entry = Entry { configuration, ..*entry };
            let found = verifier.verify(&configuration);
            check_verdicts(&entry, &found, &baseline.verdicts());
            check_counts(&case.program, &entry, case.graph.counts());
            if configuration.reductions == Reductions::NONE {
                for (decision, expected) in found.decisions.iter().zip(&baseline.decisions) {
                    assert_eq!(decision.safety_run_length(), expected.safety_run_length(), "{}", decision.name);
                }
                check_same_findings(&found, &verifier.verify(&on(1)), &configuration);
            }
        }
    }
}

#[test]
fn a_stop_on_one_rank_leaves_nothing_proved_on_any() {
    let program = compile(
        "module Dial; var x: 0..5; trans begin x := (x + 1) mod 6 end; end;
         scenario s; modvar d[i: 1..3]: Dial; end;",
    );
    let configuration = Configuration { keep_going: false, ..Configuration::BASELINE };
    // Its 16 levels take as many exchanges, after the one with which the ranks begin.
    for exchanges in 0..=16 {
        let deadline = RankDeadline { rank: 2, exchanges };
        for outcome in Verifier::new(&program).verify_on_ranks(&configuration, 3, Some(deadline)) {
            assert_eq!(outcome.stop, Some(Stop::Time), "after {exchanges} exchanges");
            assert!(!outcome.verdicts().contains(&Verdict::Holds), "after {exchanges} exchanges");
        }
    }
}
