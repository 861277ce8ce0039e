//! For the conditions on which the reductions rest, a small case that goes wrong without each.

use super::mended::{BEAT, check_claim, check_with_a_bystander};
use super::systems::OPAQUE;
use rendez_runtime::verify::Verdict::{Fails, Holds};

const ONCE: &str = "module Once; state a, b (final); trans from a to b; end;";

/// Two senders race for a judge, which must be able to reach `won`.
fn check_race(judge: &str) {
    let modules = format!(
        "module Sender; ip o: out boolean; state a, b, c (final);
           trans from a to b; trans from b to c begin output o(true) end;
         end;
         module Judge; ip left, right: in boolean; {judge} end;"
    );
    let wiring = "modvar l, r: Sender; j: Judge; connect l.o to j.left; connect r.o to j.right;";
    // A claim that looked at the judge would keep all its steps. Coverage shows whether it gets there.
    check_claim(&modules, wiring, "property p: l.state = a;", Holds);
}

#[test]
fn an_opaque_instance_keeps_all_its_choices() {
    check_race(&format!(
        "state boot, s0, lost, won; {OPAQUE} trans from s0 to lost when left; trans from s0 to won when right;"
    ));
}

#[test]
fn a_conflict_counts_before_it_is_reached() {
    check_race(
        "var is_late: boolean; state s0, s1, won;
         trans when left begin is_late := true end;
         trans from s0 to s1 when right;
         trans from s1 to won provided not is_late;",
    );
}

#[test]
fn steps_that_do_not_disable_each_other_may_still_not_commute() {
    check_race(
        "var last: 0..1; state s0, won;
         trans when left begin last := 1 end;
         trans when right begin last := 0 end;
         trans from s0 to won delay(1) provided last = 1;",
    );
}

#[test]
fn a_step_that_enables_a_stronger_transition_keeps_its_place() {
    check_race("state s0, lost, won; trans from s0 to lost when left priority 0; trans from s0 to won priority 1;");
}

#[test]
fn steps_that_a_claim_sees_keep_both_orders() {
    check_claim(ONCE, "modvar x, y: Once;", "property p: always(x.state = b or y.state = a);", Fails);
}

#[test]
fn ctl_sees_when_a_choice_is_made() {
    let chooser = "module Chooser; var x: 0..2; state s0, s1, s2, s3 (final);
        trans from s0 to s1; trans from s1 to s3 begin x := 1 end;
        trans from s0 to s2; trans from s2 to s3 begin x := 2 end;
    end;";
    let claim = "property p: EF(o.state = b and EF(c.x = 1) and EF(c.x = 2));";
    check_claim(&format!("{ONCE} {chooser}"), "modvar c: Chooser; o: Once;", claim, Holds);
}

#[test]
fn an_invariant_sees_a_step_without_its_event() {
    check_with_a_bystander("property p: always(@w.first or w.v = 1);");
}

#[test]
fn an_observer_can_count_steps() {
    check_with_a_bystander(
        "observer o; state q0, q1, bad (error);
           trans from q0 to q1 provided w.v = 0; trans from q1 to bad provided w.v = 0;
         end;",
    );
}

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

/// The sender must get to send the 1 that it has kept while it was parked.
fn check_kept(behaviour: &str) {
    let modules = format!(
        "module Sender; ip o: out 0..1; var x: 0..1; state a, b; {behaviour} end;
         module Sink; ip i: in 0..1; trans when i; end;"
    );
    check_claim(&modules, "modvar s: Sender; k: Sink; connect s.o to k.i;", "property p: always(not @s.o(1));", Fails);
}

#[test]
fn what_a_preempt_transition_reads_is_live_in_a_parked_body() {
    check_kept(
        "trans from a to b begin x := 1; output o(0); output o(0); x := 0 end;
         trans from a to b preempt begin output o(x) end;",
    );
}

#[test]
fn what_a_var_parameter_refers_to_is_live() {
    check_kept(
        "procedure tell(var place: 0..1); begin output o(0); output o(place) end;
         trans from a to b begin x := 1; tell(x) end;",
    );
}
