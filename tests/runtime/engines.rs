//! Engines work in slices, and their results do not depend on how large those are.

use crate::support::{claim_named, compile};
use rendez_runtime::budget::Budget;
use rendez_runtime::engine::{Method, Options, Progress, Quota, Task, Transport};
use rendez_runtime::ledger::Verdict;
use rendez_runtime::model::System;
use rendez_runtime::verify::verify;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

const DIALS: &str = "
module Dial; var x: 0..5; trans begin x := (x + 1) mod 6 end; end;
scenario s;
  modvar d[i: 1..5]: Dial;
  property late: always(exists i: 1..5 | d[i].x < 5);
  property fine: always(d[1].x < 6);
  property turns: always(eventually(d[1].x = 0));
end;";

struct Sliced {
    verdicts: Vec<Verdict>,
    states: u64,
    slices: usize,
}

fn in_slices(source: &str, method: Method, quota: Quota) -> Sliced {
    let program = compile(source);
    let budget = Budget::new(1 << 28, || 0);
    let system = System::new(&program, &budget);
    let options = Options { keep_going: true, ..Options::default() };
    let mut engine = method.engine(&system, &options, Task::Verify);
    let ledger = options.ledger(&system);
    ledger.trust(|claim| engine.supports(claim));

    let mut slices = 1;
    while engine.advance(quota, &ledger) != Progress::Finished {
        slices += 1;
    }
    let verdicts = ledger.decisions().iter().map(|decision| decision.verdict).collect();
    Sliced { verdicts, states: engine.summary().counts.states, slices }
}

/// A cluster of one rank.
struct Loopback;

impl Transport for Loopback {
    fn rank(&self) -> usize {
        0
    }

    fn ranks(&self) -> usize {
        1
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        outgoing
    }
}

#[test]
fn the_quota_sets_the_size_of_a_slice_and_nothing_else() {
    use Verdict::{Fails, Holds, Unknown};
    for (method, turns) in [(Method::Exact, Fails), (Method::Partitioned(&Loopback), Unknown)] {
        let [small, medium, large] =
            [Quota::LEAST, Quota { states: 2000 }, Quota::UNLIMITED].map(|quota| in_slices(DIALS, method, quota));
        assert!(small.slices > medium.slices && medium.slices > large.slices);
        for sliced in [small, medium, large] {
            assert_eq!(sliced.verdicts, [Holds, Holds, Fails, Holds, turns]);
            assert_eq!(sliced.states, 6u64.pow(5));
        }
    }
}

#[test]
fn diagrams_decide_a_claim_only_once_its_product_is_whole() {
    use Verdict::{Fails, Holds};
    // The observer's variable multiplies the states, and can go out of range.
    let source = "
        module Dial; var x: 0..5; trans turn: begin x := (x + 1) mod 6 end; end;
        scenario s;
          modvar d[i: 1..5]: Dial;
          observer Mixer;
            var mix: 0..4999;
            trans any i: 1..5 do when d[i].turn begin mix := (7 * mix + i) mod 5001 end;
          end;
        end;";
    let [small, large] = [Quota::LEAST, Quota::UNLIMITED].map(|quota| in_slices(source, Method::Diagrams, quota));
    assert!(small.slices > large.slices, "the product fits in one slice");
    assert_eq!(small.verdicts, [Holds, Holds, Fails]);
    assert_eq!(large.verdicts, small.verdicts);
}

/// A cluster of one rank, which is interrupted at one of its exchanges.
struct Interrupting<'b> {
    budget: &'b Budget,
    at_exchange: usize,
    exchanges: Cell<usize>,
}

impl Transport for Interrupting<'_> {
    fn rank(&self) -> usize {
        0
    }

    fn ranks(&self) -> usize {
        1
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        self.exchanges.set(self.exchanges.get() + 1);
        if self.exchanges.get() == self.at_exchange {
            self.budget.interrupted.store(true, Relaxed);
        }
        outgoing
    }
}

#[test]
fn a_run_is_traced_on_all_threads_though_the_budget_ends_meanwhile() {
    let program = compile(DIALS);
    let search = |at_exchange| {
        let budget = Budget::unlimited();
        let system = System::new(&program, &budget);
        let transport = Interrupting { budget: &budget, at_exchange, exchanges: Cell::new(0) };
        let report = verify(&system, &Options { threads: 2, ..Options::default() }, Method::Partitioned(&transport));
        let run = report.decisions[claim_named(&program, "late")].run.as_ref();
        (run.map(|run| run.path.length()), transport.exchanges.get())
    };

    // Tracing takes an exchange for each level, and the widest levels are in the middle of the 26.
    let (length, exchanges) = search(usize::MAX);
    assert_eq!(length, Some(25));
    assert_eq!(search(exchanges - 24).0, Some(25));
}
