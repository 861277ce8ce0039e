//! A run with waits replays exactly as it does with a position for each tick.

use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::compile;
use rendez_differential::engines::{Configuration, Reductions};
use rendez_differential::generate::waits;
use rendez_differential::harness::{Replay, ReplayPair, replay_with_waits};

/// Later rounds of a loop may break a claim that the loop also breaks as a whole, and a replay may say either.
fn is_same(pair: &ReplayPair) -> bool {
    match (pair.spelt_out, pair.folded) {
        (Replay::Broken(_), Replay::Accepted) | (Replay::Accepted, Replay::Broken(_)) => pair.is_lasso,
        (spelt_out, folded) => spelt_out == folded,
    }
}

#[test]
fn folding_ticks_into_waits_changes_no_replay() {
    let mut tally = Tally::default();
    for seed in seeds(0..12) {
        let mut random = Rng::with_seed(seed);
        let case = Case { seed, source: waits::source(&mut random) };
        // With dead clocks erased, the runs that are found must first be made real.
        let reductions = if seed % 2 == 0 { Reductions::AUTO } else { Reductions::NONE };
        let configuration = Configuration { reductions, ..Configuration::BASELINE };
        let replays = replay_with_waits(&compile(&case.source), &configuration, &mut random);

        for pair in replays.pairs {
            assert!(is_same(&pair), "{pair:?}");
            let shape = if pair.is_lasso { "lasso" } else { "finite" };
            tally.add(match pair.folded {
                Replay::Refused => format!("{shape}, refused"),
                Replay::Broken(_) => format!("{shape}, broken"),
                Replay::Accepted => format!("{shape}, accepted"),
            });
        }
        for guess in replays.guesses {
            assert!(guess.is_real || !guess.is_accepted, "a wait that the system does not have was accepted");
            tally.add(format!("guess, real: {}, accepted: {}", guess.is_real, guess.is_accepted));
        }
    }

    for shape in ["finite", "lasso"] {
        for outcome in ["refused", "broken", "accepted"] {
            tally.require(&format!("{shape}, {outcome}"), 10);
        }
    }
    tally.require("guess, real: true, accepted: true", 10);
    tally.require("guess, real: false, accepted: false", 10);
}
