//! Pictures and graphs that are too large for the tools that read them.

use crate::support::WorkDir;
use std::collections::BTreeSet;

pub fn with_transitions(count: usize, clauses: impl Fn(usize) -> String) -> WorkDir {
    let states: String = (0..count).map(|number| format!("s{number}, ")).collect();
    let transitions: String = (0..count).map(|number| format!("trans {};\n", clauses(number))).collect();
    WorkDir::with(&format!("module M; state {states} last (final); {transitions} end; scenario s; modvar m: M; end;"))
}

#[test]
fn mermaid_draws_a_warning_with_the_way_out() {
    let diagram = "diagram model.scn --module M --format mermaid";
    let to_last = |number| format!("from s{number} to last");
    // One more arrow leads to the first state.
    assert_eq!(with_transitions(499, to_last).run(diagram).exits(0).err, "");
    with_transitions(500, to_last).run(diagram).exits(0).says("501 arrows").says("--format dot");

    let dir = WorkDir::with(
        "module C; var x: 0..2000; state s (final); trans provided x < 2000 begin x := x + 1 end; end;
        scenario s; modvar c: C; property p: always(c.x < 2000); end;",
    );
    dir.run(&format!("replay {} --format mermaid", dir.trace("", "p"))).exits(0).says("maxTextSize").says("svg");
}

#[test]
fn a_dot_label_keeps_the_lines_that_fit() {
    let dir = with_transitions(500, |number| format!("a_transition_with_quite_a_long_name_{number}: from s0 to last"));
    let done = dir.run("diagram model.scn --module M").exits(0).says("more lines");
    assert!(done.out.lines().all(|line| line.len() < 16_384));
}

#[test]
fn long_actions_are_cut_but_stay_apart() {
    let dir = WorkDir::with(
        "type Big = array [0..2999] of boolean;
        module A; ip tx: out Big; var a: Big; state s (final); trans begin output tx(a); a[2999] := true end; end;
        module B; ip rx: in Big; state s (final); trans when rx; end;
        scenario s; modvar a: A; b: B; connect a.tx to b.rx; end;",
    );
    dir.run("explore model.scn --aut g.aut --dot g.dot").exits(0).says("end with a hash");
    let graph = dir.read("g.aut");
    let labels: BTreeSet<&str> = graph.lines().filter_map(|line| line.split('"').nth(1)).collect();
    assert_eq!(labels.iter().map(|label| label.len()).collect::<Vec<_>>(), [5_000, 5_000]);
    assert!(dir.read("g.dot").lines().all(|line| line.len() < 16_384));
}
