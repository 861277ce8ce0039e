//! Random runs. The tests of verdicts also simulate each of their systems.

use crate::support::checks::check_on_a_counter;
use rendez_differential::outcome::Verdict::Fails;

#[test]
fn a_simulation_starts_afresh_after_an_observer_has_failed() {
    check_on_a_counter("observer o; state good, bad (error); trans to bad provided c.n = 1; end;", &[Fails]);
}
