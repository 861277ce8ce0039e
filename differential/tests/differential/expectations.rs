//! Bounds on random measures, at and beside the readings that the reference gives.

use crate::support::cases::SystemCase;
use crate::support::checks::IMPLICIT_CLAIMS;
use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::compile;
use rendez_differential::engines::{Configuration, Reductions};
use rendez_differential::generate::systems::SMALL;
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::{Readings, Verdict};
use rendez_differential::reference::systems::{Answer, decide};
use rendez_differential::syntax::systems::Claim;

/// How many seeds are tried unless more are asked for.
const USUAL: u64 = 24;

struct Bounds {
    at_least: Option<i64>,
    at_most: Option<i64>,
}

impl Bounds {
    /// One or both, each within 1 of its reading. None lies below `floor`.
    fn near(readings: Readings, floor: i64, random: &mut Rng) -> Self {
        let has_both = random.bool();
        let has_lower = random.bool();
        let mut beside = |reading: Option<i64>| (reading.unwrap_or(3) + random.i64(-1..=1)).max(floor);
        Bounds {
            at_least: (has_both || has_lower).then(|| beside(readings.least)),
            at_most: (has_both || !has_lower).then(|| beside(readings.most.flatten())),
        }
    }

    fn settings(&self, name: &str) -> String {
        let lower = self.at_least.map(|bound| format!("  expect {name} >= {bound};\n"));
        let upper = self.at_most.map(|bound| format!("  expect {name} <= {bound};\n"));
        lower.into_iter().chain(upper).collect()
    }

    fn verdict(&self, readings: Readings) -> Verdict {
        let (Some(least), Some(most)) = (readings.least, readings.most) else { return Verdict::Fails };
        let is_too_small = self.at_least.is_some_and(|bound| least < bound);
        let is_too_large = self.at_most.is_some_and(|bound| most.is_none_or(|most| most > bound));
        if is_too_small || is_too_large { Verdict::Fails } else { Verdict::Holds }
    }
}

#[test]
fn a_measure_holds_just_if_its_readings_keep_their_bounds() {
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let mut case = SystemCase::with_claims(seed, SMALL);
        if case.graph.nearest_error().is_some() {
            continue;
        }

        let mut settings = String::new();
        let mut wanted = Vec::new();
        for (number, claim) in case.model.claims.iter().enumerate() {
            let (kind, floor) = match claim {
                Claim::Measure { .. } => ("stopwatch", 0),
                Claim::Extremes { .. } => ("number", i64::MIN),
                _ => continue,
            };
            let Answer::Measured(readings) = decide(&case.graph, claim) else { continue };
            let bounds = Bounds::near(readings, floor, &mut case.random);
            settings += &bounds.settings(&format!("c{number}"));
            wanted.push((IMPLICIT_CLAIMS + number, bounds.verdict(readings), readings));
            tally.add(format!("{kind} {:?}", bounds.verdict(readings)));
        }

        let source = case.model.to_string();
        let open_scenario = source.strip_suffix("end;\n").expect("the scenario comes last");
        let bounded = Case { seed, source: format!("{open_scenario}{settings}end;\n") };
        let program = compile(&bounded.source);
        for reductions in [Reductions::NONE, Reductions::AUTO] {
            let outcome = Verifier::new(&program).verify(&Configuration { reductions, ..Configuration::BASELINE });
            for &(claim, verdict, readings) in &wanted {
                let decision = &outcome.decisions[claim];
                assert_eq!((decision.verdict, decision.readings), (verdict, Some(readings)), "{}", decision.name);
            }
        }
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        for result in ["stopwatch Holds", "stopwatch Fails", "number Holds", "number Fails"] {
            tally.require(result, 2);
        }
    }
}
