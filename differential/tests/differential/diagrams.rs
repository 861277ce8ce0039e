//! The diagram engine, held against the explicit one on all that a user is told.

use crate::support::cases::SystemCase;
use crate::support::programs::check_programs;
use crate::support::tally::Tally;
use fastrand::Rng;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::compile;
use rendez_differential::engines::{self, Configuration};
use rendez_differential::generate::systems::SMALL;
use rendez_differential::generate::{races, symmetry, timed};
use rendez_differential::harness::{Program, Verifier, explore, text_graph};
use rendez_differential::outcome::Verdict::{Fails, Holds, Unknown};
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

fn check_if_small(program: Program, tally: &mut Tally) {
    if text_graph(&program, 1500).is_some() {
        check(&program, tally);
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
    let source = |seed| timed::program(&mut Rng::with_seed(seed), 1).0.to_string();
    check_programs(30, &["Ltl Holds", "Ltl Fails"], source, check_if_small);
    check_programs(40, &["Invariant Holds", "Invariant Fails"], races::program, check_if_small);
}

#[test]
fn on_families_of_instances() {
    check_programs(40, &["Invariant Holds", "Invariant Fails"], |seed| symmetry::timed_program(seed).0, check_if_small);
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

/// `expected` are the verdicts of all claims, so that a source cannot lose its point unseen.
fn check_source(source: &str, expected: &[Verdict]) {
    let case = Case { seed: 0, source: source.into() };
    let program = compile(&case.source);
    assert_eq!(Verifier::new(&program).verify(&Configuration::BASELINE).verdicts(), expected);
    check(&program, &mut Tally::default());
}

/// The two receivers have no link with each other, yet each has a say in what the other may do.
#[test]
fn a_multicast_drops_a_weaker_step_only_if_all_receivers_take_it() {
    let source = "
        module Source; ip o: array [1..2] of out boolean; trans begin output o[{1, 2}](true) end; end;
        module Sink;
          ip i: in boolean;
          var n: 0..2;
          trans take: when i provided n = 0 priority 0 begin n := 1 end;
          trans skip: priority 1 begin n := (n + 2) mod 3 end;
        end;
        scenario s;
          modvar source: Source; sink[k: 1..2]: Sink;
          for k: 1..2 do connect source.o[k] to sink[k].i end;
          property taken_first: AX(sink[1].n = 1 and sink[2].n = 1);
        end;";
    check_source(source, &[Holds, Holds, Holds]);
}

#[test]
fn fairness_does_not_ask_for_a_step_that_a_priority_drops() {
    let source = "
        module M;
          state free, busy, done (final);
          trans from free to busy;
          trans spin: from busy priority 0;
          trans leave: from free, busy to done fair;
        end;
        scenario s; modvar m: M; property ends: eventually(m.state = done); end;";
    check_source(source, &[Holds, Holds, Fails]);
}

#[test]
fn errors_that_no_step_meets_are_found() {
    let stalemate = "
        module Talker;
          ip line: in boolean out boolean;
          trans priority 0 begin output line(true) end;
          trans when line priority 1;
        end;
        scenario s; modvar a: Talker; b: Talker; connect a.line to b.line; end;";
    let in_a_final_condition = "
        module M; var n: 0..1; state idle (final provided 1 div n = 1); end;
        scenario s; modvar m: M; end;";
    // The other receiver refuses, and either may have the higher level.
    let in_a_guard = |faulty: u32| {
        format!(
            "module Source; ip o: array [1..2] of out boolean; trans begin output o[{{1, 2}}](true) end; end;
             module Sink(faults: boolean);
               ip i: in boolean;
               var n: 0..1;
               trans when i provided faults and 1 div n = 1;
             end;
             scenario s;
               modvar source: Source; sink[k: 1..2]: Sink(k = {faulty});
               for k: 1..2 do connect source.o[k] to sink[k].i end;
             end;"
        )
    };
    for source in [stalemate, in_a_final_condition, &in_a_guard(1), &in_a_guard(2)] {
        check_source(source, &[Fails, Unknown]);
    }
}

#[test]
fn a_cut_is_asked_at_the_start_and_after_a_tick() {
    let with_cut = |cut: &str| {
        format!(
            "module M; var x: clock(4); state idle (final); end;
             scenario s; modvar m: M; assume always({cut}); property early: always(m.x < 2); end;"
        )
    };
    check_source(&with_cut("m.x <> 2"), &[Holds, Holds, Holds]);
    check_source(&with_cut("1 div m.x >= 0"), &[Fails, Unknown, Unknown]);
    check_source(&with_cut("1 div (1 - m.x) >= 0"), &[Fails, Unknown, Unknown]);
}

#[test]
fn an_observer_reads_a_clock_that_has_run_since_its_owners_last_step() {
    let source = "
        module Watch; var x: clock(3); state idle (final); end;
        module Bell; trans ring: delay(2); end;
        scenario s;
          modvar watch: Watch; bell: Bell;
          observer Early; state fine, late (error); trans to late when bell.ring provided watch.x = 2; end;
        end;";
    check_source(source, &[Holds, Holds, Fails]);
}

#[test]
fn an_assumption_sees_the_steps_that_an_observer_does_not_wait_for() {
    let source = "
        module M; trans ping:; trans spin:; end;
        scenario s;
          modvar m: M;
          assume always(eventually(@m.ping));
          observer Twice;
            state none_yet (pending), once (pending), twice;
            trans from none_yet to once when m.ping;
            trans from once to twice when m.ping;
          end;
        end;";
    check_source(source, &[Holds, Holds, Holds, Fails]);
}

/// Where an atom is needed is the only question for which a set is closed forwards within another.
#[test]
fn a_faulty_atom_counts_just_where_it_is_needed() {
    let source = "
        module Counter; var n: 0..3; state on (final); trans provided n < 3 begin n := n + 1 end; end;
        scenario s;
          modvar c: Counter;
          property past_the_goal: EF(2 div (2 - c.n) = 2);
          property far_ahead: EF(c.n = 0) and AG(not EX(1 div (3 - c.n) < 0));
        end;";
    check_source(source, &[Holds, Holds, Holds, Fails]);
}

const SWITCH: &str = "module Switch; var n: 0..1; trans begin n := 1 - n end; end;";

/// A lost frame shows in the division. Code that it only made loop would be left to the plain evaluation.
#[test]
fn a_function_keeps_its_frame_while_it_pauses() {
    let source = format!(
        "{SWITCH}
         scenario s;
           modvar c[k: 0..1]: Switch;
           function share(parts: integer): integer; begin return (c[0].n + c[1].n) div parts end;
           property low: always(share(2) <= 1);
         end;"
    );
    check_source(&source, &[Holds, Holds, Holds]);
}

#[test]
fn states_are_evaluated_one_by_one_if_the_pauses_take_too_much_room() {
    let source = format!(
        "{SWITCH}
         scenario s;
           modvar c[k: 0..1]: Switch;
           function sum: integer;
           var all: array [1..20000] of integer;
           begin for i: 1..1000 do all[1] := all[1] + c[i mod 2].n end; return all[1] end;
           property low: always(sum < 1000);
           property goes_past: EF(sum > 1000);
         end;"
    );
    check_source(&source, &[Holds, Holds, Fails, Fails]);
}

/// Between two pauses it needs only a part of what one evaluation may use.
#[test]
fn an_atom_runs_out_of_fuel_over_all_its_pauses() {
    let program = compile(
        "module M; var n: 0..1; state idle (final); end;
         scenario s;
           modvar m[k: 1..3]: M;
           function is_idle: boolean;
           begin
             for k: 1..3 do if m[k].n = 0 then for _round: 1..34000000 do end end end;
             return true
           end;
           property idle: always(is_idle);
         end;",
    );
    let [usual, _] = engines::diagrams();
    assert_eq!(Verifier::new(&program).verify(&usual).verdicts(), [Holds, Holds, Fails]);
}
