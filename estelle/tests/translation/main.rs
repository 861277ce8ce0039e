//! What the translator accepts, writes and refuses. The command's own tests verify the translations.

mod fuzz;
mod limits;
mod refusals;
mod text;
mod warnings;

use rendez_estelle::{Problem, translate};

const SAMPLES: [&str; 9] = [
    include_str!("../specifications/alternating_bit.est"),
    include_str!("../specifications/atomic.est"),
    include_str!("../specifications/awkward.est"),
    include_str!("../specifications/delays.est"),
    include_str!("../specifications/family.est"),
    include_str!("../specifications/incomplete.est"),
    include_str!("../specifications/pascal.est"),
    include_str!("../specifications/queues.est"),
    include_str!("../specifications/transport.est"),
];

#[track_caller]
fn translated(source: &str) -> String {
    translate(source, 4)
        .unwrap_or_else(|problem| panic!("{}", rendez_estelle::render(&[problem], "spec.est", source)))
        .text
}

#[track_caller]
fn refused(source: &str) -> Problem {
    translate(source, 4).err().expect("a refusal")
}

/// A specification with these declarations, and one transition with this body.
fn running(declarations: &str, statements: &str) -> String {
    format!("specification S systemprocess; var n: integer; {declarations} trans begin {statements} end; end.")
}
