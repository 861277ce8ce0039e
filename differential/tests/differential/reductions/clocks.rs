//! A dead clock stands still in the reduced graph, but runs on in the real system.

use super::{check_property, fully_reduced};
use rendez_differential::compile::compile;
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::Verdict::{Fails, Holds};

/// Nothing reads its clock once it has stopped, after 2 ticks.
fn stopping(mark: &str) -> String {
    format!(
        "module Stops; var x: clock(9); zero: 0..1; state going, stopped {mark}; trans from going to stopped provided x = 2; end;"
    )
}

/// The step, and the 9 ticks until the clock stops.
const UNTIL_IDLE: Option<usize> = Some(10);

#[test]
fn a_run_to_a_deadlock_goes_on_until_dead_clocks_have_stopped() {
    let program = compile(&format!("{} scenario s; modvar m: Stops; end;", stopping("")));
    for configuration in fully_reduced() {
        let found = &Verifier::new(&program).verify(&configuration).decisions[1];
        assert_eq!((found.verdict, found.run_length, found.reductions.dead), (Fails, UNTIL_IDLE, true));
    }
}

#[test]
fn so_does_a_run_to_an_error_in_a_final_condition() {
    let module = stopping("(final provided 1 div zero = 1)");
    let program = compile(&format!("{module} scenario s; modvar m: Stops; end;"));
    for configuration in fully_reduced() {
        let found = &Verifier::new(&program).verify(&configuration).decisions[0];
        assert_eq!((found.verdict, found.run_length, found.reductions.dead), (Fails, UNTIL_IDLE, true));
    }
}

#[test]
fn a_loop_of_idle_ticks_starts_where_dead_clocks_have_stopped() {
    check_property(&stopping("(final)"), "modvar m: Stops;", "always(eventually(m.state = going))", Fails);
}

#[test]
fn a_clock_that_a_claim_reads_is_not_dead() {
    check_property(&stopping("(final)"), "modvar m: Stops;", "eventually(m.x = 9)", Holds);
}
