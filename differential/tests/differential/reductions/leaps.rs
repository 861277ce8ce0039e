//! A leap takes several ticks as one step, and claims must still see each of them.

use super::{check_claim, check_property};
use rendez_differential::outcome::Verdict::{Fails, Holds};

const BEAT: &str = "module Beat; trans beat: delay(3); end;";

#[test]
fn an_observer_sees_each_tick_of_a_leap() {
    let counts = "observer o; var k: 0..3;
        trans when tick begin k := k + 1; assert k < 3 end; trans when b.beat begin k := 0 end;
    end;";
    check_claim(BEAT, "modvar b: Beat;", counts, Fails);
    let accepts = "observer o; state q0, q1 (accepting), q2;
        trans from q0 to q1 when tick; trans from q1 to q2 when tick; trans to q0 when b.beat;
    end;";
    check_claim(BEAT, "modvar b: Beat;", accepts, Fails);
}

#[test]
fn obligations_outlast_a_leap_on_a_cycle() {
    check_property(BEAT, "modvar b: Beat;", "always(eventually(@tick and next(@tick)))", Holds);
}

#[test]
fn a_formula_can_start_to_go_wrong_inside_a_leap() {
    check_property(BEAT, "modvar b: Beat;", "always(@tick implies next(@tick))", Fails);
}

#[test]
fn a_witness_may_end_in_a_leap() {
    check_property(BEAT, "modvar b: Beat;", "EF(@tick)", Holds);
}
