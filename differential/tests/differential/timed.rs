//! Clocks and computed delays: every engine on the `timed` profile, held against the reference.

use crate::support::agreement::{add_to_tally, answers, check_every_engine};
use crate::support::cases::SystemCase;
use crate::support::tally::Tally;
use rendez_differential::case::seeds;

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 20;

/// Some of what the profile is for, as it shows in the source.
const FEATURES: [&str; 7] = ["clock(", "of clock(", "delay(((v", ", *)", "restart", "strong fair", "within("];

#[test]
fn every_engine_agrees_with_the_reference_on_timed_programs() {
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let case = SystemCase::timed(seed);
        let answers = answers(&case);
        check_every_engine(&case, &answers);

        add_to_tally(&mut tally, &case, &answers);
        let source = case.model.to_string();
        for feature in FEATURES.into_iter().filter(|feature| source.contains(feature)) {
            tally.add(feature.into());
        }
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        for kind in ["no_error", "no_deadlock", "no_refusal", "invariant", "observer", "LTL", "CTL"] {
            tally.require(&format!("{kind} holds"), 1);
            tally.require(&format!("{kind} fails"), 1);
        }
        for sort in FEATURES.into_iter().chain(["measure bounded", "measure unbounded"]) {
            tally.require(sort, 2);
        }
    }
}
