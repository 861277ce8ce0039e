//! For each condition on which partial-order reduction rests, a small case that goes wrong without it.

use super::check_claim;
use rendez_differential::generate::reductions::systems::OPAQUE;
use rendez_differential::outcome::Verdict::{Fails, Holds};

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

/// The claim fails only if another instance's step comes between `first` and `second`.
fn check_with_a_bystander(claim: &str) {
    let modules = "
        module Bystander; state a, b (final); trans from a to b; end;
        module Word;
          var v: 0..1 := 1;
          state s0, s1, s2 (final);
          trans first: from s0 to s1 begin v := 0 end;
          trans second: from s1 to s2 begin v := 1 end;
        end;";
    check_claim(modules, "modvar z: Bystander; w: Word;", claim, Fails);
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
fn until_sees_a_step_just_before_its_goal() {
    check_with_a_bystander("property p: until(eventually(@w.first), @w.second);");
}

#[test]
fn an_empty_quantifier_does_not_decide_a_conjunction() {
    check_with_a_bystander(
        "property p: not eventually((forall k: 1..0 | always(@w.first)) and (not @w.first and w.v = 0));",
    );
}

#[test]
fn an_error_before_the_decisive_part_is_met_at_an_inserted_step() {
    check_with_a_bystander(
        "property p: always((@w.first or 1 div w.v = 1) or (@w.first implies eventually(@w.second)));",
    );
}
