//! Faults that were once there, each in its smallest case.

use crate::subject::{Verifier, compile, configurations, simulate};
use rendez_runtime::budget::Budget;
use rendez_runtime::search::Verdict::{self, Fails, Holds};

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
