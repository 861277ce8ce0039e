//! The reductions on random systems and claims that give them much to act on.

use super::{check_against_unreduced, count, fully_reduced, system_of_size};
use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::compile;
use rendez_differential::engines::{self, Configuration, REDUCTIONS, Reductions};
use rendez_differential::generate::Draw;
use rendez_differential::generate::reductions::claims::claims;
use rendez_differential::generate::reductions::systems::{self, SystemText};
use rendez_differential::outcome::{ClaimKind, Decision};

/// Which of two steps came first mostly shows in the state in which a run ends.
#[test]
fn reductions_make_graphs_smaller_and_keep_every_deadlock() {
    const USUAL: u64 = 60;
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let (system, program, all) = system_of_size(&mut Rng::with_seed(seed), systems::sparse, 12..5000);
        let _case = Case { seed, source: system.source("") };
        for reduction in REDUCTIONS {
            let [name] = reduction.names()[..] else { continue };
            let left = count(&program, reduction).counts;
            assert!(left.states <= all.states, "{reduction:?} makes the graph larger");
            // Deadlocks that differ only in dead variables become one.
            let keeps_deadlocks = left.deadlocks == all.deadlocks || reduction.dead && left.deadlocks > 0;
            assert!(keeps_deadlocks, "{reduction:?}: {left:?}, {all:?}");
            if left.states < all.states && !reduction.is_throttled {
                tally.add(format!("smaller by {name}"));
            }
        }
    }
    println!("{tally:?}");
    let cases = seeds.end - seeds.start;
    if cases >= USUAL {
        for name in ["dead", "por", "leap"] {
            tally.require(&format!("smaller by {name}"), cases / 5);
        }
    }
}

#[test]
fn reductions_change_nothing_that_is_said_of_sparse_systems() {
    check_claims_on(systems::sparse);
}

#[test]
fn reductions_change_nothing_that_is_said_of_clocks_and_computed_delays() {
    check_claims_on(systems::sparse_and_timed);
}

fn check_claims_on(generate: fn(&mut Rng) -> SystemText) {
    const USUAL: u64 = 20;
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let (system, ..) = system_of_size(&mut random, generate, 12..800);
        let case = Case { seed, source: system.source(&claims(&mut random, &system, 24)) };
        let decisions = check_against_unreduced(compile(&case.source), || random_configurations(&mut random));
        add_decisions(&mut tally, &decisions);
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        require_decisions(&tally, &["dead", "por", "leap"]);
    }
}

/// With so few runs, a verdict often hangs on the one inserted step or the one tick that a reduction leaves out.
#[test]
fn claims_see_no_step_or_tick_that_is_left_out() {
    const USUAL: u64 = 20;
    let seeds = seeds(0..USUAL);
    let configurations = Vec::from_iter(fully_reduced().into_iter().filter(|one| one.threads == 1));
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let system = systems::word(&mut random);
        let case = Case { seed, source: system.source(&claims(&mut random, &system, 60)) };
        let decisions = check_against_unreduced(compile(&case.source), || vec![random.pick(&configurations)]);
        add_decisions(&mut tally, &decisions);
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        require_decisions(&tally, &["por", "leap"]);
    }
}

/// All reductions as a user gets them, and one other set, each with some way to search.
fn random_configurations(random: &mut Rng) -> Vec<Configuration> {
    let others = Vec::from_iter(REDUCTIONS.into_iter().filter(|&one| one != Reductions::AUTO));
    let searches = engines::explicit();
    let chosen = [Reductions::AUTO, random.pick(&others)];
    chosen.into_iter().map(|reductions| Configuration { reductions, ..random.pick(&searches) }).collect()
}

fn add_decisions(tally: &mut Tally, decisions: &[Decision]) {
    for decision in decisions {
        let kind = match decision.kind {
            ClaimKind::BuiltIn | ClaimKind::Invariant => "invariant",
            ClaimKind::SafetyObserver | ClaimKind::LivenessObserver => "observer",
            ClaimKind::Ltl => "LTL",
            ClaimKind::Ctl => "CTL",
            ClaimKind::Measure => "measure",
        };
        for name in decision.reductions.names() {
            tally.add(format!("{kind} {:?} {name}", decision.verdict));
        }
    }
}

fn require_decisions(tally: &Tally, reductions: &[&str]) {
    for name in reductions {
        for kind in ["invariant", "observer", "LTL", "CTL"] {
            tally.require(&format!("{kind} Holds {name}"), 1);
            tally.require(&format!("{kind} Fails {name}"), 1);
        }
        tally.require(&format!("measure Holds {name}"), 1);
    }
}
