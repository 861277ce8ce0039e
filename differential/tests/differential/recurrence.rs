//! Observers that are searched only where the system has cycles. Each is broken by just one, which must not be missed.

use rendez_differential::compile::compile;
use rendez_differential::engines::{Configuration, Reductions, Strategy};
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::Verdict;

fn check_that_the_last_claim_fails(source: &str, reductions: Reductions) {
    let program = compile(source);
    // Without the memo, the whole product is searched.
    for (memoise, threads) in [(false, 1), (true, 1), (true, 3)] {
        let configuration =
            Configuration { strategy: Strategy::OnGraph, memoise, threads, reductions, ..Configuration::BASELINE };
        let outcome = Verifier::new(&program).verify(&configuration);
        assert_eq!(outcome.reductions.symmetry, reductions.symmetry);
        assert_eq!(outcome.verdicts().last(), Some(&Verdict::Fails), "{configuration:?} for {source}");
    }
}

/// The observer is pending in every state, but only one has a loop that keeps it so.
#[test]
fn the_cycle_may_be_at_any_distance_from_the_start() {
    for bad in [0, 2500, 5000] {
        let source = format!(
            "module M;
               var n: 0..5000;
               trans provided n < 5000 begin n := n + 1 end;
               trans provided n = {bad};
               trans answer: provided n = 5000;
             end;
             scenario s;
               modvar m: M;
               observer Answered; state owed (pending), paid; trans to paid when m.answer; end;
             end;"
        );
        check_that_the_last_claim_fails(&source, Reductions::NONE);
    }
}

/// What `Keeper` holds has a say in which member of an orbit the safety search stores. Hashes decide that, so
/// several marks are tried.
#[test]
fn the_cycle_is_found_beside_an_observer_that_keeps_an_identity() {
    for mark in 1..=12 {
        let source = format!(
            "type Node = symmetric(2);
             module Site; ip rx: in boolean; var mark: 0..12; trans when rx begin mark := {mark} end; end;
             module Arbiter;
               ip tx: array [Node] of out boolean;
               state open, closed;
               trans pick: any i, j: Node do from open to closed provided i <> j begin output tx[i](true) end;
             end;
             scenario s;
               modvar site[i: Node]: Site; arbiter: Arbiter;
               for i: Node do connect arbiter.tx[i] to site[i].rx end;
               observer Keeper;
                 var passed_over: array [Node] of 0..12;
                 trans when arbiter.pick(_, j) begin passed_over[j] := {mark} end;
               end;
               observer Stuck; state owed (pending); end;
             end;"
        );
        check_that_the_last_claim_fails(&source, Reductions { symmetry: true, ..Reductions::NONE });
    }
}
