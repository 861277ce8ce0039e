//! Faults that were once there, each in its smallest case.

use crate::subject::{Verifier, compile, configurations, simulate};
use rendez_runtime::budget::Budget;
use rendez_runtime::model::System;
use rendez_runtime::testing::tour;
use rendez_runtime::verify::Verdict;
use rendez_runtime::verify::Verdict::{Fails, Holds};

/// Checks the verdicts of the declared claims in every way, with their runs and with simulations.
fn check(source: &str, expected: &[Verdict]) {
    let program = compile(source);
    for options in configurations() {
        let decisions = Verifier::new(&program).run(&options, &Budget::unlimited()).decisions;
        assert_eq!(Vec::from_iter(decisions[2..].iter().map(|one| one.verdict)), expected, "{options:?}");
        simulate(&program, &decisions);
    }
}

const COUNTER: &str = "module Counter; var n: 0..3; trans begin n := (n + 1) mod 4 end; end;";

#[test]
fn a_simulation_starts_afresh_after_an_observer_has_failed() {
    let claim = "observer o; state good, bad (error); trans to bad provided c.n = 1; end;";
    check(&format!("{COUNTER} scenario s; modvar c: Counter; {claim} end;"), &[Fails]);
}

#[test]
fn replay_accepts_a_run_that_ends_where_a_ctl_formula_forks() {
    let claims =
        "property broken: AG(AX(c.n = 1) implies AX(c.n = 2)); property shown: EF(AX(c.n = 1) and EX(c.n = 1));";
    check(&format!("{COUNTER} scenario s; modvar c: Counter; {claims} end;"), &[Fails, Holds]);
}

#[test]
fn a_tour_ends_once_every_transition_is_covered() {
    let endless = "module Endless; var n: integer; trans begin n := n + 1 end; end;";
    let program = compile(&format!("{COUNTER} {endless} scenario s; modvar c: Counter; e: Endless; end;"));
    let found = tour(&System::new(&program, &Budget::new(1 << 20, || 0)), 0);
    assert_eq!((found.stop, found.covered, found.runs.len()), (None, vec![true], 1));
}

#[test]
fn a_tour_takes_the_outputs_of_initialize() {
    let program = compile(
        "module Greeter; ip o: out boolean; initialize begin output o(true) end; end;
         module Sink; ip i: in boolean; trans when i; end;
         scenario s; modvar g: Greeter; k: Sink; connect g.o to k.i; end;",
    );
    let found = tour(&System::new(&program, &Budget::unlimited()), 0);
    assert_eq!(Vec::from_iter(found.runs.iter().map(|run| run.length())), [1]);
}
