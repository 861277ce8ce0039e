//! Seeded random expressions and statements, on which compiled code is held against a plain evaluator.
//!
//! For a long run, or to repeat one seed:
//! `RENDEZ_SEEDS=1000..5000 cargo test -p rendez-compiler --test data`

mod evaluate;
mod expressions;
mod graph;
mod operations;
mod statements;
mod subject;
mod syntax;
mod types;

use std::collections::BTreeMap;
use std::ops::Range;

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 60;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("RENDEZ_SEEDS") else { return 0..USUAL };
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("RENDEZ_SEEDS is FROM..TO, with FROM less than TO")
}

/// Prints itself if anything panics while it is in scope, be it a comparison or the compiler.
struct Case {
    seed: u64,
    source: String,
}

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("// RENDEZ_SEEDS={}..{}\n{}", self.seed, self.seed + 1, self.source);
        }
    }
}

#[test]
fn compiled_code_agrees_with_the_evaluator() {
    let mut tally = BTreeMap::<&str, u64>::new();
    for seed in seeds() {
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
    let tried = seeds().end - seeds().start;
    if tried >= USUAL {
        assert!(tally["programs"] * 4 > tried * 3, "too many programs are too large");
        assert!(tally["rests"] > tally["errors"], "most steps end in an error");
        let errors = ["range", "index", "field", "full", "empty", "zero", "case", "choose"];
        for wanted in ["parks", "parks with a reference", "parks in a loop"].into_iter().chain(errors) {
            assert!(tally.contains_key(wanted), "the cases are too alike: none has `{wanted}`");
        }
    }
}
