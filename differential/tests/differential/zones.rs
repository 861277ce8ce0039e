//! The zone engine, held against the explicit one on all that a user is told.
//!
//! Each claim is also verified by itself. Beside others, their bounds would hide one that is missing from its own.

use crate::support::alone::for_each_claim;
use crate::support::programs::check_programs;
use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::engines::{self, Configuration};
use rendez_differential::generate::{races, symmetry, timed};
use rendez_differential::harness::{Program, Verifier, text_graph};
use rendez_differential::outcome::{ClaimKind, Outcome, Verdict};

fn check_alike(zones: &Outcome, explicit: &Outcome, configuration: &Configuration) {
    for found in &zones.decisions {
        let expected = explicit.decisions.iter().find(|one| one.name == found.name).expect("it has every claim");
        let context = format!("{} among {} claims with {configuration:?}", found.name, zones.decisions.len());
        let verdict = if found.kind == ClaimKind::Ctl { Verdict::Unknown } else { expected.verdict };
        assert_eq!(found.verdict, verdict, "{context}");
        assert_eq!(found.readings, expected.readings, "{context}");
        if found.verdict == Verdict::Holds {
            assert_eq!(found.notes, expected.notes, "the notes of {context}");
        }
    }

    let (Some(found), Some(expected)) = (&zones.coverage, &explicit.coverage) else { return };
    for (found, expected) in found.instances.iter().zip(&expected.instances) {
        assert_eq!(found.reached(), expected.reached(), "{} with {configuration:?}", found.name);
    }
    // Under symmetry, one refusal stands for those of all identities.
    let refusals = |count: usize| if zones.reductions.symmetry { count.min(1) } else { count };
    assert_eq!(refusals(found.refusals), refusals(expected.refusals), "the refusals with {configuration:?}");
}

pub fn check(mut program: Program, tally: &mut Tally) {
    let explicit = Verifier::new(&program).verify(&Configuration { witnesses: false, ..Configuration::BASELINE });
    for decision in &explicit.decisions {
        tally.add(format!("{:?} {:?}", decision.kind, decision.verdict));
    }

    let [plain, reduced] = engines::zones();
    let reduced = Configuration { threads: 1, ..reduced };
    let mut check_with = |program: &Program, configuration: Configuration| {
        let zones = Verifier::new(program).verify(&configuration);
        check_alike(&zones, &explicit, &configuration);
        if zones.reductions.symmetry {
            tally.add("symmetry".into());
        }
    };
    check_with(&program, plain);
    check_with(&program, reduced);

    for_each_claim(&mut program, |program| check_with(program, reduced));
}

/// Only symmetric programs can be too large.
fn check_if_small(program: Program, tally: &mut Tally) {
    let is_symmetric = !program.symmetries.types.is_empty();
    if !is_symmetric || text_graph(&program, 1500).is_some() {
        check(program, tally);
    }
}

const EVERY_VERDICT: [&str; 9] = [
    "BuiltIn Fails",
    "Invariant Holds",
    "Invariant Fails",
    "SafetyObserver Fails",
    "LivenessObserver Holds",
    "LivenessObserver Fails",
    "Ltl Holds",
    "Ltl Fails",
    "Measure Holds",
];

#[test]
fn on_programs_that_use_all_of_the_language() {
    let source = |seed| timed::program(&mut Rng::with_seed(seed), 2 * timed::scale_of(seed)).0.to_string();
    check_programs(30, &EVERY_VERDICT, source, check_if_small);
}

#[test]
fn on_races_between_many_timers() {
    check_programs(150, &EVERY_VERDICT, races::program, check_if_small);
}

#[test]
fn under_symmetry() {
    check_programs(60, &["symmetry"], |seed| symmetry::timed_program(seed).0, check_if_small);
}
