//! LTL and CTL.

use crate::support::cases::SystemCase;
use crate::support::checks::{IMPLICIT_CLAIMS, check_answer, check_on_a_counter};
use fastrand::Rng;
use rendez_differential::case::seeds;
use rendez_differential::engines::{self, Entry, Support};
use rendez_differential::generate::temporal;
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::ClaimKind;
use rendez_differential::outcome::Verdict::{Fails, Holds};
use rendez_differential::reference::systems::{Graph, decide};
use rendez_differential::syntax::systems::Model;
use std::mem::discriminant;
use std::ops::Range;

#[test]
fn formulas_on_tiny_graphs_agree_with_the_reference() {
    compare_with_the_reference(0..80, temporal::model);
}

#[test]
fn assumptions_of_fairness_agree_with_the_reference() {
    compare_with_the_reference(0..30, temporal::model_with_assumptions);
}

fn compare_with_the_reference(usual_seeds: Range<u64>, generate: fn(&mut Rng) -> Model) {
    let decides = |entry: &Entry, kind| (entry.promise.support)(kind) == Support::Decides;
    let mut entries = engines::all();
    entries.retain(|entry| decides(entry, ClaimKind::Ltl) || decides(entry, ClaimKind::Ctl));
    let same_engine =
        |a: &Entry, b: &Entry| discriminant(&a.configuration.engine) == discriminant(&b.configuration.engine);
    for seed in seeds(usual_seeds) {
        let mut random = Rng::with_seed(seed);
        let model = generate(&mut random);
        let graph = Graph::of(&model, usize::MAX).expect("there is no limit");
        let case = SystemCase::new(seed, model, graph, random);
        let answers = Vec::from_iter(case.model.claims.iter().map(|claim| decide(&case.graph, claim)));
        // Many graphs find more than many configurations do, so those of one engine take turns.
        for configurations in entries.chunk_by(same_engine) {
            let entry = &configurations[seed as usize % configurations.len()];
            let outcome = Verifier::new(&case.program).verify(&entry.configuration);
            for (decision, answer) in outcome.decisions[IMPLICIT_CLAIMS..].iter().zip(&answers) {
                check_answer(entry, decision, answer);
            }
        }
    }
}

#[test]
fn replay_accepts_a_run_that_ends_where_a_ctl_formula_forks() {
    let claims =
        "property broken: AG(AX(c.n = 1) implies AX(c.n = 2)); property shown: EF(AX(c.n = 1) and EX(c.n = 1));";
    check_on_a_counter(claims, &[Fails, Holds]);
}

/// The formula would hold if the fault were only taken for `false`.
#[test]
fn a_fault_counts_while_until_waits_for_its_goal() {
    check_on_a_counter("property broken: not EU(2 div (2 - c.n) > 0, c.n = 3);", &[Fails]);
}
