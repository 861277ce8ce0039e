//! Seeded random expressions and statements, on which compiled code is held against a plain evaluator.
//!
//! For a long run, or to repeat one seed:
//! `RENDEZ_SEEDS=1000..5000 cargo test -p rendez-differential --test data`

mod evaluate;
mod expressions;
mod graph;
mod operations;
mod statements;
mod subject;
#[path = "../support/mod.rs"]
mod support;
mod syntax;
mod types;

use std::collections::BTreeMap;
use support::{Case, seeds};

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 60;

#[test]
fn compiled_code_agrees_with_the_evaluator() {
    let mut tally = BTreeMap::<&str, u64>::new();
    for seed in seeds(0..USUAL) {
        let program = statements::program(seed);
        let Some(expected) = graph::expected(&program, &mut tally) else { continue };
        *tally.entry("programs").or_default() += 1;
        // The same operands as variables and as constants, so that folding is held against running.
        for folds in [false, true] {
            let case = Case { seed, source: program.source(folds) };
            let found = subject::graph(&case.source);
            for step in expected.steps.keys().chain(found.steps.keys()) {
                assert_eq!(found.steps.get(step), expected.steps.get(step), "how often there is {step}");
            }
            assert_eq!(found.states, expected.states, "the number of states");
        }
    }
    println!("{tally:?}");
    let tried = seeds(0..USUAL).end - seeds(0..USUAL).start;
    if tried >= USUAL {
        assert!(tally["programs"] * 4 > tried * 3, "too many programs are too large");
        assert!(tally["rests"] > tally["errors"], "most steps end in an error");
        let errors = ["range", "index", "field", "full", "empty", "zero", "case", "choose"];
        for wanted in ["parks", "parks with a reference", "parks in a loop"].into_iter().chain(errors) {
            assert!(tally.contains_key(wanted), "the cases are too alike: none has `{wanted}`");
        }
    }
}
