//! Random expressions and statements: compiled code is held against a plain evaluator.

use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::compile;
use rendez_differential::engines::Configuration;
use rendez_differential::harness::{explore, local_graph};
use rendez_differential::outcome::LocalGraph;
use rendez_differential::syntax::data::Operands;
use rendez_differential::{generate, reference};
use std::collections::BTreeMap;

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 60;

#[test]
fn compiled_code_agrees_with_the_evaluator() {
    let seeds = seeds(0..USUAL);
    let mut tally = BTreeMap::<&str, u64>::new();
    for seed in seeds.clone() {
        let program = generate::data::program(seed);
        let Some(expected) = reference::data::graph(&program, &mut tally) else { continue };
        *tally.entry("programs").or_default() += 1;
        // The same operands both ways, so that folding is held against running.
        for operands in [Operands::Variables, Operands::Constants] {
            check(&Case { seed, source: program.source(operands) }, &expected);
        }
    }
    println!("{tally:?}");
    let tried = seeds.end - seeds.start;
    if tried >= USUAL {
        assert!(tally["programs"] * 4 > tried * 3, "too many programs are too large");
        assert!(tally["rests"] > tally["errors"], "most steps end in an error");
        let errors = ["range", "index", "field", "full", "empty", "zero", "case", "choose"];
        for wanted in ["parks", "parks with a reference", "parks in a loop"].into_iter().chain(errors) {
            assert!(tally.contains_key(wanted), "the cases are too alike: none has `{wanted}`");
        }
    }
}

fn check(case: &Case, expected: &LocalGraph) {
    let program = compile(&case.source);
    // The operands, which never change, have other names.
    let found = local_graph(&program, |variable| variable.starts_with('g'));
    for step in expected.steps.keys().chain(found.steps.keys()) {
        assert_eq!(found.steps.get(step), expected.steps.get(step), "how often there is {step}");
    }
    assert_eq!(found.states, expected.states, "the number of states");
    // The only other instance takes every message and has one state, so the system has the same graph.
    let counts = explore(&program, &Configuration::BASELINE).counts;
    assert_eq!(counts.states, found.states as u64, "the states that the search counts");
    assert_eq!(counts.transitions, found.transitions as u64, "the transitions that the search counts");
}
