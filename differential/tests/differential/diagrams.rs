//! The diagram engine, held against the explicit one on all that a user is told.

use crate::support::cases::SystemCase;
use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::{compile, try_compile};
use rendez_differential::engines::{self, Configuration};
use rendez_differential::generate::systems::SMALL;
use rendez_differential::generate::{races, symmetry, timed};
use rendez_differential::harness::{Program, Verifier, explore, text_graph};
use rendez_differential::outcome::{ClaimKind, Verdict};

fn check(program: &Program, tally: &mut Tally) {
    let explicit = Verifier::new(program).verify(&Configuration::BASELINE);
    let counts = explore(program, &Configuration::BASELINE).counts;
    for decision in &explicit.decisions {
        tally.add(format!("{:?} {:?}", decision.kind, decision.verdict));
    }

    for configuration in engines::diagrams() {
        assert_eq!(explore(program, &configuration).counts, counts, "{configuration:?}");
        let diagrams = Verifier::new(program).verify(&configuration);
        for (found, expected) in diagrams.decisions.iter().zip(&explicit.decisions) {
            let context = format!("{} with {configuration:?}", found.name);
            let verdict = if found.kind == ClaimKind::Measure { Verdict::Unknown } else { expected.verdict };
            assert_eq!(found.verdict, verdict, "{context}");
            if found.kind != ClaimKind::Measure {
                assert_eq!(found.run_length.is_some(), expected.run_length.is_some(), "the run of {context}");
            }
            if found.verdict == Verdict::Holds {
                assert_eq!(found.notes, expected.notes, "the notes of {context}");
            }
        }
        if explicit.coverage.is_some() {
            assert_eq!(diagrams.coverage, explicit.coverage, "{configuration:?}");
        }
    }
}

/// `sorts` must each be met, if as many seeds are tried as usual.
fn check_programs(usual: u64, sorts: &[&str], generate: impl Fn(u64) -> String) {
    let seeds = seeds(0..usual);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let case = Case { seed, source: generate(seed) };
        // Only programs that would break their own symmetry are refused.
        let Ok(program) = try_compile(&case.source) else { continue };
        if text_graph(&program, 1500).is_some() {
            check(&program, &mut tally);
        }
    }

    println!("{tally:?}");
    if seeds.end - seeds.start >= usual {
        for sort in sorts {
            tally.require(sort, 3);
        }
    }
}

#[test]
fn on_systems_with_claims_of_every_kind() {
    let seeds = seeds(100..160);
    let mut tally = Tally::default();
    for seed in seeds {
        check(&SystemCase::with_claims(seed, SMALL).program, &mut tally);
    }
    for sort in ["BuiltIn Fails", "Ctl Holds", "Ctl Fails", "Ltl Holds", "Ltl Fails", "LivenessObserver Fails"] {
        tally.require(sort, 3);
    }
}

#[test]
fn on_timed_programs() {
    check_programs(30, &["Ltl Holds", "Ltl Fails"], |seed| timed::program(&mut Rng::with_seed(seed), 1).0.to_string());
    check_programs(40, &["Invariant Holds", "Invariant Fails"], races::program);
}

#[test]
fn on_families_of_instances() {
    check_programs(40, &["Invariant Holds", "Invariant Fails"], |seed| symmetry::timed_program(seed).0);
}

/// Random programs hardly ever have these.
#[test]
fn on_corners_of_priorities_cuts_and_claims() {
    let ranked_receivers = "
        module Source; ip o: array [1..2] of out boolean; trans any b: boolean do begin output o[{1, 2}](b) end; end;
        module Sink;
          ip i: in boolean;
          var n: 0..3;
          trans tidy: provided n = 1 priority 0 begin n := 3 end;
          trans take: when i(b) priority 1 begin n := if b then 1 else 0 end;
          trans grab: when i(true) preempt begin n := 2 end;
        end;
        scenario s;
          modvar source: Source; sink[k: 1..2]: Sink;
          for k: 1..2 do connect source.o[k] to sink[k].i end;
          property apart: EF(sink[1].n = 2 and sink[2].n = 1);
        end;";
    let counters = |rest: &str| {
        format!(
            "module Counter; var n: 0..3; trans up: begin n := (n + 1) mod 4 end; end;
             scenario s; modvar c[k: 1..3]: Counter; {rest} end;"
        )
    };
    let sources = [
        ranked_receivers.to_string(),
        counters("assume always(6 div (2 - c[2].n) <> 6 or c[1].n = 0); property low: always(c[2].n < 2);"),
        counters("assume always(c[1].n + c[3].n < 3); observer Far; trans provided c[1].n = 3; end;"),
        counters("property needed: AG(c[1].n = 1 implies EX(1 div (2 - c[1].n) >= 0));"),
        counters("property not_needed: AG(c[1].n = 0 implies AX(1 div (2 - c[1].n) >= 0));"),
    ];
    for source in sources {
        let case = Case { seed: 0, source };
        check(&compile(&case.source), &mut Tally::default());
    }
}
