//! A variable is reset only where nothing can read it, and runs replay with its real values.

use super::{check_claim, check_property};
use rendez_differential::outcome::Verdict::Fails;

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

fn check_the_trace_after(declarations: &str, body: &str) {
    let modules = format!(
        "type Pair = record x, y: 0..1 end; Tagged = enum left(x: 0..1), right(x: 0..1) end;
         module Sender; ip o: out 0..1; var e: Tagged; state a, b;
           trans from a to b {declarations} begin {body} end; end;
         module Sink; ip i: in 0..1; trans when i; end;"
    );
    check_property(&modules, "modvar s: Sender; k: Sink; connect s.o to k.i;", "always(s.state = a)", Fails);
}

#[test]
fn a_trace_replays_after_a_dead_local_record_is_written_in_part() {
    check_the_trace_after("var l: Pair;", "l.y := 1; output o(0); output o(0); l.x := 1; output o(l.x)");
}

#[test]
fn a_trace_replays_after_a_field_of_a_dead_enum_is_written() {
    check_the_trace_after("", "e := right(0); output o(0); output o(0); e.x := 1; output o(e.x)");
}
