//! The lossy searches: with room they find what the exact one does, and with little they still invent nothing.
//!
//! The tests of verdicts run them on small systems; here they get a medium one.

use crate::support::cases::SystemCase;
use crate::support::checks::{check_counts, check_verdicts};
use rendez_differential::case::seeds;
use rendez_differential::engines::{self, Configuration, Engine};
use rendez_differential::generate::systems::MEDIUM;
use rendez_differential::harness::Verifier;

#[test]
fn lossy_searches_find_the_faults_that_the_exact_one_finds() {
    let mut entries = engines::all();
    entries.retain(|entry| matches!(entry.configuration.engine, Engine::Lossy { .. }));
    for seed in seeds(7..8).step_by(8) {
        let case = SystemCase::with_claims(seed, MEDIUM);
        let verifier = Verifier::new(&case.program);
        let exact = verifier.verify(&Configuration::BASELINE).verdicts();
        for entry in &entries {
            check_counts(&case.program, entry, case.graph.counts());
            check_verdicts(entry, &verifier.verify(&entry.configuration), &exact);
        }
    }
}
