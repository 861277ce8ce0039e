//! The ledger is not misled by an engine that is wrong.

use crate::support::{claim_named, compile};
use rendez_runtime::budget::{Budget, Stop};
use rendez_runtime::ledger::{AfterFailure, Decision, Ledger, Readings, Support, Verdict};
use rendez_runtime::model::{Path, START, System};
use rendez_runtime::reduce::{Plan, Reductions};
use rendez_runtime::space::Stepper;
use std::sync::atomic::Ordering::Relaxed;

const COUNTER: &str = "
module Counter; var x: 0..3; trans begin x := (x + 1) mod 4 end; end;
scenario s;
  modvar c: Counter;
  property low: always(c.x < 2);
  property in_range: always(c.x < 4);
  property returns: AG(EF(c.x = 0));
  measure lap: from c.x = 0 to c.x = 3;
  measure level: c.x - 1;
end;";

struct Claims {
    no_error: usize,
    low: usize,
    in_range: usize,
    returns: usize,
    lap: usize,
}

/// Gives a test a ledger that trusts an engine with this support for every claim.
fn with_ledger(
    support: Support,
    after_failure: AfterFailure,
    test: impl for<'s> FnOnce(&'s System<'s>, &Ledger<'s>, Claims),
) {
    let program = compile(COUNTER);
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let ledger = Ledger::new(&system, after_failure);
    ledger.trust(|_| support);

    let [no_error, low, in_range, returns, lap] =
        ["no_error", "low", "in_range", "returns", "lap"].map(|name| claim_named(&program, name));
    test(&system, &ledger, Claims { no_error, low, in_range, returns, lap });
}

/// The counter's only run of so many steps.
fn run_of<'s>(system: &'s System<'s>, steps: usize) -> Path {
    let mut stepper = Stepper::for_single_runs(system);
    let mut path = Path::default();
    path.push(START, system.local_starts().concat());
    for _ in 0..steps {
        let (mut arrivals, _) = stepper.steps_from(&path.states[path.length()]).unwrap();
        let (label, state) = arrivals.remove(0);
        path.push(label, state);
    }
    path
}

fn verdict(ledger: &Ledger, claim: usize) -> Verdict {
    ledger.decisions()[claim].verdict
}

type Spoil = fn(&mut Path);

fn skips_a_state(path: &mut Path) {
    path.states.remove(1);
    path.labels.remove(1);
}

#[test]
fn nothing_holds_before_no_error_does() {
    with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
        let lap = Readings {
            least: Some((0, run_of(system, 3))),
            most: Some((Some(0), run_of(system, 3))),
            can_freeze: false,
        };
        let offer_proofs = || {
            ledger.prove(&[claims.in_range]);
            ledger.decide(claims.returns, &Plan::default(), true, None);
            ledger.measure(claims.lap, &Plan::default(), &lap);
            [claims.in_range, claims.returns, claims.lap].map(|claim| verdict(ledger, claim))
        };
        assert_eq!(offer_proofs(), [Verdict::Unknown; 3]);
        ledger.prove(&[claims.no_error]);
        assert_eq!(offer_proofs(), [Verdict::Holds; 3]);
    });
}

#[test]
fn an_engine_that_only_refutes_proves_nothing() {
    with_ledger(Support::OnlyRefutes, AfterFailure::KeepGoing, |system, ledger, claims| {
        ledger.refute(claims.low, &Plan::default(), run_of(system, 2));
        ledger.prove(&[claims.no_error, claims.in_range]);
        assert_eq!(verdict(ledger, claims.low), Verdict::Fails);
        assert_eq!(verdict(ledger, claims.no_error), Verdict::Unknown);
        assert_eq!(verdict(ledger, claims.in_range), Verdict::Unknown);
    });
}

#[test]
fn a_refuted_claim_is_never_proved() {
    with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
        ledger.refute(claims.low, &Plan::default(), run_of(system, 2));
        ledger.prove(&[claims.no_error, claims.low]);
        assert_eq!(verdict(ledger, claims.low), Verdict::Fails);
    });
}

#[test]
fn a_run_that_fails_its_replay_leaves_its_claim_unknown_for_good() {
    let flaws: [(Spoil, &str); 5] = [
        (|path| path.end_at(1), "it does not break `low`"),
        (skips_a_state, "step 1 is not possible"),
        (|path| path.cycle = Some(0), "its loop does not come back to where it starts"),
        (|path| *path = Path::default(), "it is empty"),
        (
            |path| {
                path.states.remove(0);
                path.labels.pop();
            },
            "it does not begin in a first state",
        ),
    ];
    for (spoil, reason) in flaws {
        with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
            let mut path = run_of(system, 2);
            spoil(&mut path);
            ledger.refute(claims.low, &Plan::default(), path);
            ledger.prove(&[claims.no_error, claims.low]);

            let decision = &ledger.decisions()[claims.low];
            assert_eq!(decision.verdict, Verdict::Unknown);
            assert_eq!(decision.failed_replay.as_deref(), Some(reason));
        });
    }
}

#[test]
fn an_empty_run_of_a_reduced_graph_is_refused() {
    with_ledger(Support::Proves, AfterFailure::KeepGoing, |_, ledger, claims| {
        let mut plan = Plan::default();
        plan.used = Reductions::ALL;
        ledger.refute(claims.low, &plan, Path::default());
        assert_eq!(ledger.decisions()[claims.low].failed_replay.as_deref(), Some("it is empty"));
    });
}

#[test]
fn the_end_of_the_budget_costs_only_a_long_run_that_no_checkpoint_needs() {
    const LONG: usize = 100_002;
    for (steps, may_abandon, lost_to) in [(2, true, None), (LONG, true, Some(Stop::Interrupt)), (LONG, false, None)] {
        with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
            let run = run_of(system, steps);
            system.budget.interrupted.store(true, Relaxed);
            let refute = || ledger.refute(claims.low, &Plan::default(), run);
            if may_abandon {
                system.budget.abandonable(refute).unwrap();
            } else {
                refute();
            }
            ledger.prove(&[claims.no_error, claims.low]);

            let decision = &ledger.decisions()[claims.low];
            assert_eq!(decision.verdict, Verdict::Fails);
            assert_eq!(decision.run_lost_to, lost_to);
            assert_eq!(decision.run.is_none(), lost_to.is_some());
        });
    }
}

#[test]
fn a_counterexample_that_has_passed_outlasts_one_that_fails() {
    with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
        ledger.refute(claims.low, &Plan::default(), run_of(system, 2));
        ledger.refute(claims.low, &Plan::default(), run_of(system, 1));

        let decision = &ledger.decisions()[claims.low];
        assert_eq!(decision.verdict, Verdict::Fails);
        assert_eq!(decision.run.as_ref().unwrap().path.length(), 2);
        assert!(decision.failed_replay.is_some());
    });
}

#[test]
fn a_doubtful_error_leaves_nothing_proved() {
    with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
        ledger.refute(claims.no_error, &Plan::default(), run_of(system, 1));
        ledger.prove(&[claims.no_error, claims.in_range]);
        assert_eq!(verdict(ledger, claims.in_range), Verdict::Unknown);
    });
}

#[test]
fn a_reading_needs_a_run_that_gives_it() {
    with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
        ledger.prove(&[claims.no_error]);
        let too_long = Readings {
            least: Some((0, run_of(system, 3))),
            most: Some((Some(1), run_of(system, 3))),
            can_freeze: false,
        };
        ledger.measure(claims.lap, &Plan::default(), &too_long);
        assert_eq!(verdict(ledger, claims.lap), Verdict::Unknown);
        assert!(!ledger.is_open(claims.lap));
    });
}

#[test]
fn a_value_needs_a_run_that_ends_in_it() {
    for (greatest, wanted) in [(Some(2), Verdict::Holds), (Some(1), Verdict::Unknown), (None, Verdict::Unknown)] {
        with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
            ledger.prove(&[claims.no_error]);
            let level = claim_named(system.program, "level");
            let readings = Readings {
                least: Some((-1, run_of(system, 0))),
                most: Some((greatest, run_of(system, 3))),
                can_freeze: false,
            };
            ledger.measure(level, &Plan::default(), &readings);
            assert_eq!(verdict(ledger, level), wanted);
        });
    }
}

#[test]
fn a_saved_run_is_replayed_again() {
    with_ledger(Support::Neither, AfterFailure::KeepGoing, |system, ledger, claims| {
        let saved =
            |steps| Decision { verdict: Verdict::Fails, run: Some(run_of(system, steps)), ..Decision::default() };
        ledger.restore(claims.low, saved(2));
        ledger.restore(claims.in_range, saved(2));
        assert_eq!(verdict(ledger, claims.low), Verdict::Fails);
        assert_eq!(verdict(ledger, claims.in_range), Verdict::Unknown);
    });
}

#[test]
fn the_shortest_counterexample_is_kept() {
    with_ledger(Support::Proves, AfterFailure::KeepGoing, |system, ledger, claims| {
        for steps in [6, 2, 3] {
            ledger.refute(claims.low, &Plan::default(), run_of(system, steps));
        }
        assert_eq!(ledger.decisions()[claims.low].run.as_ref().unwrap().path.length(), 2);
    });
}

#[test]
fn an_unexpected_failure_ends_the_work_unless_it_is_to_keep_going() {
    for after_failure in [AfterFailure::End, AfterFailure::KeepGoing] {
        with_ledger(Support::Proves, after_failure, |system, ledger, claims| {
            assert!(!ledger.has_ended());
            ledger.refute(claims.low, &Plan::default(), run_of(system, 2));
            assert_eq!(ledger.has_ended(), after_failure == AfterFailure::End);
        });
    }
}
