//! Engines, strategies and threads on systems that are too large for the reference, held against each other.

use crate::support::cases::large_cases;
use crate::support::checks::{Summary, check_complete, check_counts, check_verdicts};
use rendez_differential::engines::{self, Configuration, Counting, Engine, Entry, Runs, Strategy};
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::Verdict;

#[test]
fn the_searches_of_a_large_system_agree_with_each_other() {
    let is_exact = |entry: &Entry| entry.promise.counts == Counting::Exact && entry.promise.runs == Runs::Shortest;
    let mut entries = engines::all();
    // Without the memo, a search of this size is too slow.
    entries.retain(|entry| is_exact(entry) && entry.configuration.memoise && entry.configuration.keep_going);
    for case in large_cases() {
        let verifier = Verifier::new(&case.program);
        let baseline = verifier.verify(&Configuration::BASELINE);
        check_complete(&baseline, &Configuration::BASELINE);
        for entry in &entries {
            let configuration = &entry.configuration;
            // Counting searches for no cycles, so one strategy is enough.
            if let Some(counts) = case.counts
                && configuration.strategy == Strategy::Auto
            {
                check_counts(&case.program, entry, counts);
            }
            // Each strategy also runs on several threads, which is the harder case.
            if configuration.engine == Engine::Explicit && configuration.threads == 1 {
                continue;
            }
            let found = verifier.verify(configuration);
            check_verdicts(entry, &found, &baseline.verdicts());
            for (decision, expected) in found.decisions.iter().zip(&baseline.decisions) {
                if decision.verdict != Verdict::Unknown {
                    assert_eq!(Summary::of(decision), Summary::of(expected), "{configuration:?}");
                }
            }
        }
    }
}
