//! Every reduction is held against the unreduced search: the same verdicts, readings and coverage, and runs that
//! replay. A search takes only the reductions that all its claims allow, so the claims are sorted by that.

mod claims;
mod conditions;
mod mended;
mod systems;

use crate::programs::Dice;
use crate::reference::Readings;
use crate::subject::{Verifier, compile, configurations, readings, reductions};
use crate::{Case, seeds};
use fastrand::Rng;
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::{Claim, ClaimKind, Program};
use rendez_runtime::engine::Options;
use rendez_runtime::model::System;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::{Counts, Decision, Report, Verdict, explore, verify};
use std::collections::BTreeMap;
use std::ops::Range;
use systems::Sketch;

/// `no_error`, `no_deadlock` and `no_refusal`.
const BUILT_IN: usize = 3;

fn plain() -> Options {
    Options { keep_going: true, witnesses: true, ..Options::default() }
}

fn count(program: &Program, reductions: Reductions) -> Counts {
    explore(&System::new(program, &Budget::new(2 << 20, || 0)), &Options { reductions, ..plain() })
}

/// What every search must say alike of a claim.
#[derive(Debug, PartialEq)]
struct Summary {
    verdict: Verdict,
    readings: Option<Readings>,
    notes: Option<Vec<bool>>,
}

fn summarise(claim: &Claim, decision: &Decision) -> Summary {
    // How much of the graph an LTL search sees depends on its strategy.
    let has_notes = decision.verdict == Verdict::Holds && !matches!(claim.kind, ClaimKind::Linear(_));
    Summary {
        verdict: decision.verdict,
        readings: readings(decision),
        notes: has_notes.then(|| decision.notes.clone()),
    }
}

fn compare_coverage(found: &Report, expected: &Report, options: &Options) {
    let Some((found, expected)) = found.coverage.as_ref().zip(expected.coverage.as_ref()) else { return };
    assert_eq!(found.refused.len(), expected.refused.len(), "{options:?}");
    for (found, expected) in found.instances.iter().zip(&expected.instances) {
        assert_eq!((&found.fired, &found.entered), (&expected.fired, &expected.entered), "{options:?}");
    }
}

/// Takes the declared claims out of the program, with their numbers, in sets that are reduced alike.
fn sorted_claims(program: &mut Program) -> impl Iterator<Item = Vec<(usize, Claim)>> + use<> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let sort = |claim: usize| {
        let is_ctl = matches!(program.claims[claim].kind, ClaimKind::Branching(_));
        (Reductions::AUTO.sound_for(&system, claim).names(), is_ctl)
    };
    let sorts = Vec::from_iter((BUILT_IN..program.claims.len()).map(sort));
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for (sort, claim) in sorts.into_iter().zip((BUILT_IN..).zip(program.claims.split_off(BUILT_IN))) {
        sets.entry(sort).or_default().push(claim);
    }
    sets.into_values()
}

/// Verifies the built-in claims by themselves, then with each set of the others, in the ways that `ways` gives.
/// Calls `seen` with each decision of a declared claim.
fn compare(mut program: Program, mut ways: impl FnMut() -> Vec<Options>, mut seen: impl FnMut(&Claim, &Decision)) {
    let expected = verify(&System::new(&program, &Budget::unlimited()), &Options { witnesses: false, ..plain() });
    for set in [Vec::new()].into_iter().chain(sorted_claims(&mut program)) {
        let numbers = Vec::from_iter((0..BUILT_IN).chain(set.iter().map(|one| one.0)));
        program.claims.truncate(BUILT_IN);
        program.claims.extend(set.into_iter().map(|one| one.1));
        let mut verifier = Verifier::new(&program);
        for options in ways() {
            let found = verifier.run(&options, &Budget::unlimited());
            for ((claim, decision), &number) in program.claims.iter().zip(&found.decisions).zip(&numbers) {
                let wanted = summarise(claim, &expected.decisions[number]);
                assert_eq!(summarise(claim, decision), wanted, "{} with {options:?}", claim.name);
            }
            compare_coverage(&found, &expected, &options);
            for one in program.claims.iter().zip(&found.decisions).skip(BUILT_IN) {
                seen(one.0, one.1);
            }
        }
    }
}

/// Counts the cases of each sort, so that a test cannot pass for lack of them.
#[derive(Debug, Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    fn add(&mut self, sort: String) {
        *self.0.entry(sort).or_default() += 1;
    }

    fn add_decision(&mut self, claim: &Claim, decision: &Decision) {
        let kind = match claim.kind {
            ClaimKind::Observer(_) => "observer",
            ClaimKind::Linear(_) => "LTL",
            ClaimKind::Branching(_) => "CTL",
            ClaimKind::Measure(_) => "measure",
            _ => "invariant",
        };
        for name in decision.reductions.names().iter() {
            self.add(format!("{kind} {:?} {name}", decision.verdict));
        }
    }

    fn require(&self, sort: &str, least: u64) {
        assert!(self.0.get(sort).is_some_and(|&count| count >= least), "too few cases of `{sort}`: {self:?}");
    }

    fn require_decisions(&self, reductions: &[&str]) {
        for name in reductions {
            for kind in ["invariant", "observer", "LTL", "CTL"] {
                for verdict in ["Holds", "Fails"].iter() {
                    self.require(&format!("{kind} {verdict} {name}"), 1);
                }
            }
            self.require(&format!("measure Holds {name}"), 1);
        }
    }
}

/// All reductions as a user gets them, and one other set, each with some way to search.
fn random_ways(random: &mut Rng) -> Vec<Options> {
    let all = reductions();
    let searches = configurations();
    let chosen = [Reductions::AUTO, random.pick(&all[..all.len() - 1])];
    chosen.into_iter().map(|reductions| Options { reductions, ..random.pick(&searches) }).collect()
}

fn sparse_system(random: &mut Rng, size: Range<u64>) -> (Sketch, Program, Counts) {
    loop {
        let sketch = systems::sparse(random);
        let case = Case { seed: random.get_seed(), source: sketch.source("") };
        let program = compile(&case.source);
        let counts = count(&program, Reductions::default());
        if counts.stop.is_none() && size.contains(&counts.states) {
            return (sketch, program, counts);
        }
    }
}

/// Which of two steps came first mostly shows in the state in which a run ends.
#[test]
fn reductions_make_graphs_smaller_and_keep_every_deadlock() {
    const USUAL: u64 = 60;
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let (sketch, program, all) = sparse_system(&mut Rng::with_seed(seed), 12..5000);
        let _case = Case { seed, source: sketch.source("") };
        for one in reductions().into_iter().filter(|one| one.names().len() == 1) {
            let left = count(&program, one);
            assert!(left.states <= all.states, "{one:?} makes the graph larger");
            assert!(left.deadlocks == all.deadlocks || one.dead && left.deadlocks > 0, "{one:?}: {left:?}, {all:?}");
            if left.states < all.states && !one.is_throttled {
                tally.add(format!("smaller by {}", one.names()[0]));
            }
        }
    }
    println!("{tally:?}");
    if let cases @ USUAL.. = seeds.end - seeds.start {
        for name in ["dead", "por", "leap"].iter() {
            tally.require(&format!("smaller by {name}"), cases / 5);
        }
    }
}

#[test]
fn reductions_change_nothing_that_is_said_of_sparse_systems() {
    const USUAL: u64 = 20;
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let sketch = sparse_system(&mut random, 12..800).0;
        let case = Case { seed, source: sketch.source(&claims::claims(&mut random, &sketch, 24)) };
        compare(compile(&case.source), || random_ways(&mut random), |claim, found| tally.add_decision(claim, found));
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        tally.require_decisions(&["dead", "por", "leap"]);
    }
}

/// With so few runs, a verdict often hangs on the one inserted step or the one tick that a reduction leaves out.
#[test]
fn claims_see_no_step_or_tick_that_is_left_out() {
    const USUAL: u64 = 20;
    let seeds = seeds(0..USUAL);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let sketch = systems::word(&mut random);
        let case = Case { seed, source: sketch.source(&claims::claims(&mut random, &sketch, 60)) };
        let searches = Vec::from_iter(configurations().into_iter().filter(|one| one.threads == 1));
        let ways = || vec![Options { reductions: Reductions::AUTO, ..random.pick(&searches) }];
        compare(compile(&case.source), ways, |claim, decision| tally.add_decision(claim, decision));
    }
    println!("{tally:?}");
    if seeds.end - seeds.start >= USUAL {
        tally.require_decisions(&["por", "leap"]);
    }
}

/// Two counters beside a sparse system. With priorities they cannot be pruned, so pruning is switched off for some
/// levels; if they are opaque, the search starts again with a better plan.
fn counters(side: u64, are_ranked: bool) -> String {
    let (first, boot, rank) = if are_ranked { ("", "", "priority 1") } else { ("boot, ", systems::OPAQUE, "") };
    format!(
        "module Counter; var n: 0..{side}; state {first}s0 (final); {boot}
           trans from s0 {rank} provided n < {side} begin n := n + 1 end;
         end;\n"
    )
}

#[test]
fn reductions_change_nothing_in_searches_that_pause_or_run_out_of_memory() {
    for seed in seeds(0..26).step_by(25) {
        let mut random = Rng::with_seed(seed);
        let mut sketch = sparse_system(&mut random, 30..300).0;
        let modules = sketch.modules.clone();
        let claims = claims::claims(&mut random, &sketch, 4);
        sketch.wiring += "  modvar counter[_i: 1..2]: Counter;\n";
        sketch.modules = modules.clone() + &counters(20, seed % 2 == 0);
        let side = (20 * 20 * 70_000 / count(&compile(&sketch.source("")), Reductions::default()).states).isqrt();
        sketch.modules = modules + &counters(side, seed % 2 == 0);
        let case = Case { seed, source: sketch.source(&claims) };
        let program = compile(&case.source);
        let searches = Vec::from_iter(configurations().into_iter().filter(|one| one.memoise));
        let mut way = || Options { reductions: Reductions::AUTO, ..random.pick(&searches) };
        let expected = Verifier::new(&program).run(&plain(), &Budget::unlimited());
        // With this gauge, the limit is on each single allocation.
        let options = way();
        let budget = Budget::new(1 << 18, || 0);
        let found = Verifier::new(&program).run(&options, &budget);
        for ((claim, found_one), wanted) in program.claims.iter().zip(&found.decisions).zip(&expected.decisions) {
            let is_excused = found_one.verdict == Verdict::Unknown && found.counts.stop.is_some();
            assert!(is_excused || found_one.verdict == wanted.verdict, "{} with {options:?}", claim.name);
        }
        compare(program, || vec![way()], |_, _| {});
    }
}
