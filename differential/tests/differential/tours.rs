//! Transition tours.

use rendez_differential::compile::compile;
use rendez_differential::harness::tour;

#[test]
fn a_tour_ends_once_every_transition_is_covered() {
    let counter = "module Counter; var n: 0..3; trans begin n := (n + 1) mod 4 end; end;";
    let endless = "module Endless; var n: integer; trans begin n := n + 1 end; end;";
    let program = compile(&format!("{counter} {endless} scenario s; modvar c: Counter; e: Endless; end;"));
    let found = tour(&program, 1 << 20);
    assert_eq!((found.stop, found.covered, found.run_lengths.len()), (None, vec![true], 1));
}

#[test]
fn a_tour_takes_the_outputs_of_initialize() {
    let program = compile(
        "module Greeter; ip o: out boolean; initialize begin output o(true) end; end;
         module Sink; ip i: in boolean; trans when i; end;
         scenario s; modvar g: Greeter; k: Sink; connect g.o to k.i; end;",
    );
    let found = tour(&program, usize::MAX);
    assert_eq!(found.run_lengths, [1]);
}
