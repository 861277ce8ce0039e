//! A search that runs out of memory or time may say less, but nothing else.

use crate::support::cases::large_cases;
use crate::support::checks::{Summary, check_complete};
use rendez_differential::case::seeds;
use rendez_differential::engines::{self, Configuration};
use rendez_differential::generate::{Draw, below};
use rendez_differential::harness::{Deadline, Verifier};
use rendez_differential::outcome::{Outcome, Stop, Verdict};

#[test]
fn a_search_that_is_cut_short_says_nothing_wrong() {
    // Without the memo, a search of this size is too slow.
    let configurations = Vec::from_iter(engines::explicit().into_iter().filter(|one| one.memoise));
    let mut stops = Vec::new();
    for mut case in large_cases() {
        let random = &mut case.random;
        let verifier = Verifier::new(&case.program);
        let (complete, work) = verifier.verify_until(&Configuration::BASELINE, Deadline::Never);
        for bits in 18..21 {
            let configuration = random.pick(&configurations);
            let configuration = Configuration { memory: random.u32(1 << bits..2 << bits) as usize, ..configuration };
            let found = verifier.verify(&configuration);
            check_part(&found, &complete, &configuration);
            stops.extend(found.stop);
        }
        let rounds = below(random, work.rounds.max(1));
        // The late allocations are those of the searches that follow the safety search.
        let allocations = work.allocations.saturating_sub(1 + below(random, work.allocations / 2 + 1));
        let cuts = [
            (random.pick(&configurations), Deadline::Rounds(rounds)),
            (Configuration::BASELINE, Deadline::Allocations(allocations)),
        ];
        for (configuration, deadline) in cuts {
            let (found, _) = verifier.verify_until(&configuration, deadline);
            println!("{deadline:?} of {work:?} gives {:?}", found.verdicts());
            check_part(&found, &complete, &configuration);
            stops.extend(found.stop);
        }
    }
    // With other seeds alone, each search may end before its deadline.
    if seeds(0..1).start == 0 {
        assert!(stops.contains(&Stop::Time), "no search came to its deadline");
        assert!(stops.contains(&Stop::Memory), "no search ran out of memory");
    }
}

fn check_part(found: &Outcome, complete: &Outcome, configuration: &Configuration) {
    check_complete(found, configuration);
    for (decision, expected) in found.decisions.iter().zip(&complete.decisions) {
        if decision.verdict != Verdict::Unknown {
            assert_eq!(Summary::of(decision), Summary::of(expected), "{configuration:?}");
        }
    }
}
