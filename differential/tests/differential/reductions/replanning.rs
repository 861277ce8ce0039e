//! Searches that change their reductions on the way, at a pause or when memory runs out.

use super::{check_against_unreduced, count, fully_reduced, system_of_size};
use fastrand::Rng;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::compile;
use rendez_differential::engines::{Configuration, Reductions};
use rendez_differential::generate::Draw;
use rendez_differential::generate::reductions::claims::claims;
use rendez_differential::generate::reductions::systems::{self, OPAQUE};
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::Stop;
use rendez_differential::outcome::Verdict::{Holds, Unknown};

/// What keeps partial-order reduction from pruning a counter's steps.
#[derive(Clone, Copy)]
enum Obstacle {
    /// It stays, so pruning is switched off for some levels.
    Priority,
    /// A longer analysis removes it, so the search starts again with a better plan.
    Opacity,
}

fn counter(limit: u64, obstacle: Obstacle) -> String {
    let (states, priority) = match obstacle {
        Obstacle::Priority => ("s0 (final);".to_string(), "priority 1"),
        Obstacle::Opacity => (format!("boot, s0 (final); {OPAQUE}"), ""),
    };
    format!(
        "module Counter; var n: 0..{limit}; state {states}
           trans from s0 {priority} provided n < {limit} begin n := n + 1 end;
         end;\n"
    )
}

/// A sparse system beside two counters, with about 70,000 states.
fn large_source(random: &mut Rng, obstacle: Obstacle) -> String {
    let (mut system, ..) = system_of_size(random, systems::sparse, 30..300);
    let claims = claims(random, &system, 4);
    let modules = system.modules.clone();
    system.wiring += "  modvar counter[_i: 1..2]: Counter;\n";
    system.modules = modules.clone() + &counter(20, obstacle);
    let states_with_20 = count(&compile(&system.source("")), Reductions::NONE).counts.states;
    let limit = (20 * 20 * 70_000 / states_with_20).isqrt();
    system.modules = modules + &counter(limit, obstacle);
    system.source(&claims)
}

#[test]
fn reductions_change_nothing_in_searches_that_pause_or_run_out_of_memory() {
    let configurations = Vec::from_iter(fully_reduced().into_iter().filter(|one| one.memoise));
    for seed in seeds(0..26).step_by(25) {
        let mut random = Rng::with_seed(seed);
        let obstacle = if seed % 2 == 0 { Obstacle::Priority } else { Obstacle::Opacity };
        let case = Case { seed, source: large_source(&mut random, obstacle) };
        let program = compile(&case.source);
        let unreduced = Verifier::new(&program).verify(&Configuration::BASELINE);
        let configuration = Configuration { memory: 1 << 18, ..random.pick(&configurations) };
        let found = Verifier::new(&program).verify(&configuration);
        for (decision, expected) in found.decisions.iter().zip(&unreduced.decisions) {
            let is_excused = decision.verdict == Unknown && found.stop.is_some();
            assert!(is_excused || decision.verdict == expected.verdict, "{} with {configuration:?}", decision.name);
        }
        check_against_unreduced(program, || vec![random.pick(&configurations)]);
    }
}

#[test]
fn a_second_attempt_keeps_the_reason_why_other_claims_are_open() {
    let program = compile(
        "module Counter; var n: 0..40; state s (final); trans provided n < 40 begin n := n + 1 end; end;
         scenario s; modvar c[_i: 1..5]: Counter; property p: always(next(c[1].n <= 40)); end;",
    );
    let configuration = Configuration { reductions: Reductions::AUTO, memory: 1 << 18, ..Configuration::BASELINE };
    let outcome = Verifier::new(&program).verify(&configuration);
    assert_eq!(outcome.verdicts(), [Holds, Holds, Unknown]);
    assert_eq!(outcome.stop, Some(Stop::Memory));
}
