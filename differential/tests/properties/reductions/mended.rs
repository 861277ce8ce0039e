//! Faults that the reductions once had, each in its smallest case.

use super::{BUILT_IN, compare, plain};
use crate::subject::{Verifier, compile, configurations};
use rendez_runtime::budget::{Budget, Stop};
use rendez_runtime::engine::Options;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::Verdict;
use rendez_runtime::verify::Verdict::{Fails, Holds, Unknown};

fn check(modules: &str, wiring: &str, property: &str, expected: Verdict) {
    check_claim(modules, wiring, &format!("property p: {property};"), expected);
}

/// Checks a claim's verdict, and the coverage, with all reductions and in every way to search.
pub fn check_claim(modules: &str, wiring: &str, claim: &str, expected: Verdict) {
    let source = format!("{modules} scenario s; {wiring} {claim} expect no_refusal holds; end;");
    let ways = || configurations().into_iter().map(|one| Options { reductions: Reductions::AUTO, ..one }).collect();
    let program = compile(&source);
    assert_eq!(program.claims.len(), BUILT_IN + 1);
    compare(program, ways, |_, decision| assert_eq!(decision.verdict, expected));
}

/// The claim fails only if another instance's step comes between `first` and `second`.
pub fn check_with_a_bystander(claim: &str) {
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

pub const BEAT: &str = "module Beat; trans beat: delay(3); end;";

#[test]
fn obligations_outlast_a_leap_on_a_cycle() {
    check(BEAT, "modvar b: Beat;", "always(eventually(@tick and next(@tick)))", Holds);
}

#[test]
fn a_formula_can_start_to_go_wrong_inside_a_leap() {
    check(BEAT, "modvar b: Beat;", "always(@tick implies next(@tick))", Fails);
}

#[test]
fn a_witness_may_end_in_a_leap() {
    check(BEAT, "modvar b: Beat;", "EF(@tick)", Holds);
}

fn check_the_trace_after(declarations: &str, body: &str) {
    let modules = format!(
        "type Pair = record x, y: 0..1 end; Tagged = enum left(x: 0..1), right(x: 0..1) end;
         module Sender; ip o: out 0..1; var e: Tagged; state a, b; trans from a to b {declarations} begin {body} end; end;
         module Sink; ip i: in 0..1; trans when i; end;"
    );
    check(&modules, "modvar s: Sender; k: Sink; connect s.o to k.i;", "always(s.state = a)", Fails);
}

#[test]
fn a_trace_replays_after_a_dead_local_record_is_written_in_part() {
    check_the_trace_after("var l: Pair;", "l.y := 1; output o(0); output o(0); l.x := 1; output o(l.x)");
}

#[test]
fn a_trace_replays_after_a_field_of_a_dead_enum_is_written() {
    check_the_trace_after("", "e := right(0); output o(0); output o(0); e.x := 1; output o(e.x)");
}

#[test]
fn a_second_attempt_keeps_the_reason_why_other_claims_are_open() {
    let program = compile(
        "module Counter; var n: 0..40; state s (final); trans provided n < 40 begin n := n + 1 end; end;
         scenario s; modvar c[_i: 1..5]: Counter; property p: always(next(c[1].n <= 40)); end;",
    );
    let options = Options { reductions: Reductions::AUTO, ..plain() };
    let report = Verifier::new(&program).run(&options, &Budget::new(1 << 18, || 0));
    assert_eq!(Vec::from_iter(report.decisions.iter().map(|one| one.verdict)), [Holds, Holds, Unknown]);
    assert_eq!(report.counts.stop, Some(Stop::Memory));
}
