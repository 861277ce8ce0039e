//! Every engine on random systems and claims: all that it says is held against the reference.

use crate::support::agreement::{add_to_tally, answers, check_every_engine};
use crate::support::cases::SystemCase;
use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::case::seeds;
use rendez_differential::generate::Draw;
use rendez_differential::generate::systems::{self, MEDIUM, SMALL};

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 24;

#[test]
fn every_engine_agrees_with_the_reference() {
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let case = SystemCase::with_claims(seed, SMALL);
        let answers = answers(&case);
        check_every_engine(&case, &answers);
        add_to_tally(&mut tally, &case, &answers);
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        for kind in ["no_error", "no_deadlock", "invariant", "observer", "LTL", "CTL"] {
            tally.require(&format!("{kind} holds"), 1);
            tally.require(&format!("{kind} fails"), 1);
        }
        for kind in ["observer", "LTL", "CTL", "measure", "extremes"] {
            tally.require(&format!("{kind} nontrivial"), 1);
        }
        tally.require("measure unbounded", 1);
    }
}

/// Tables of steps answer only where local states recur, which takes more states.
#[test]
fn the_steps_of_larger_systems_agree_with_the_reference() {
    for seed in seeds(0..USUAL).step_by(8) {
        let mut random = Rng::with_seed(seed);
        let (mut model, graph) = systems::system(&mut random, MEDIUM);
        model.padding = random.pick(&[0, 0, 2, 3, 5, 8, 14]);
        let case = SystemCase::new(seed, model, graph, random);
        check_every_engine(&case, &answers(&case));
    }
}
