//! The ledger takes runs with waits of a billion ticks. A replay that read each tick would not end.

use crate::support::{claim_named, compile};
use rendez_runtime::budget::Budget;
use rendez_runtime::ledger::{ReplayedRun, Shows};
use rendez_runtime::model::{Path, START, System, TICK};
use rendez_runtime::reduce::Plan;
use rendez_runtime::space::{Stepper, Waiter};

const BILLION: u64 = 1_000_000_000;

const SLEEPER: &str = "
module Sleeper;
  var x: clock(1000000000);
  state asleep, awake (final);
  trans wake: from asleep to awake delay(1000000000, *);
  trans doze: from awake to asleep delay(0, *) begin reset(x) end;
end;
scenario s;
  modvar m: Sleeper;
  CLAIM
end;";

#[derive(Clone, Copy)]
enum Part {
    Wait(u64),
    /// The one step that is possible besides the tick.
    Step,
    LoopStart,
}

use Part::{LoopStart, Step, Wait};

fn run_of<'s>(system: &'s System<'s>, parts: &[Part]) -> Path {
    let mut path = Path::default();
    path.push(START, system.local_starts().concat());
    for &part in parts {
        match part {
            Wait(ticks) => assert!(Waiter::new(system).wait(&mut path, ticks).unwrap()),
            Step => {
                let (steps, _) = Stepper::for_single_runs(system).steps_from(&path.states[path.length()]).unwrap();
                let (label, state) = steps.into_iter().find(|(label, _)| *label != TICK).unwrap();
                path.push(label, state);
            }
            LoopStart => path.cycle = Some(path.length()),
        }
    }
    path
}

/// The steps and ticks of the run as the ledger keeps it; `None` if it does not show that of the claim `c`.
fn kept_steps(source: &str, parts: &[Part], shows: impl Fn(usize) -> Shows) -> Option<u64> {
    let program = compile(source);
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let shows = shows(claim_named(&program, "c"));
    let run = ReplayedRun::of_reduced(&system, &Plan::default(), run_of(&system, parts), shows).unwrap().ok()?;
    assert!(run.path.length() < 100);
    Some(system.steps_in(&run.path))
}

fn counterexample_steps(claim: &str, parts: &[Part]) -> Option<u64> {
    kept_steps(&SLEEPER.replace("CLAIM", claim), parts, Shows::Violation)
}

fn first_broken_at(claim: &str) -> Option<u64> {
    counterexample_steps(claim, &[Wait(BILLION)])
}

#[test]
fn a_run_is_cut_at_the_tick_that_breaks_an_invariant() {
    assert_eq!(first_broken_at("property c: always(m.x <> 123456789);"), Some(123_456_789));
    assert_eq!(first_broken_at("property c: always(m.x <= 1000000000);"), None);
    assert_eq!(first_broken_at("property c: always(m.x < 7);"), Some(7));
}

#[test]
fn a_bound_runs_out_within_a_wait() {
    assert_eq!(first_broken_at("property c: within(900000000, @m.wake);"), Some(900_000_001));
    assert_eq!(first_broken_at("property c: within(1000000000, @m.wake);"), None);
    assert_eq!(
        first_broken_at("property c: always(m.x > 5000 implies within(900000000, @m.wake));"),
        Some(900_005_002)
    );
}

#[test]
fn a_short_bound_may_start_at_every_tick_of_a_wait() {
    assert_eq!(first_broken_at("property c: always(within(5, m.x < 800000000));"), Some(800_000_006));
    assert_eq!(first_broken_at("property c: always(not within(5, m.x > 800000000));"), Some(800_000_001));
    assert_eq!(first_broken_at("property c: always(within(5, @m.wake) or eventually(@m.wake));"), None);
}

#[test]
fn an_observers_clocks_count_through_a_wait() {
    let observer = |transitions| {
        format!("observer c; var u, v: clock(1000000000); state early, later, bad (error); {transitions} end;")
    };
    let in_two_parts = "trans from early to later provided u = 300000000 begin reset(v) end;
                        trans from later to bad provided v > 400000000;";
    assert_eq!(first_broken_at(&observer(in_two_parts)), Some(700_000_001));

    let held_back = "trans provided m.x < 500000000 begin u := 5 end; trans to bad provided u > 100000000;";
    assert_eq!(first_broken_at(&observer(held_back)), Some(599_999_995));

    let periodic = "trans provided u = 7 begin reset(u) end; trans to bad when m.wake provided u = 1000000000 mod 7;";
    assert_eq!(counterexample_steps(&observer(periodic), &[Wait(BILLION), Step]), Some(BILLION + 1));
    assert_eq!(counterexample_steps(&observer(periodic), &[Wait(BILLION + 1), Step]), None);
}

#[test]
fn a_loop_earns_its_marks_within_a_wait() {
    let round = [LoopStart, Wait(BILLION), Step, Step];
    assert_eq!(counterexample_steps("property c: eventually(always(m.x <> 5000));", &round), Some(BILLION + 2));
    assert_eq!(counterexample_steps("property c: always(eventually(m.x = 5000));", &round), None);
}

#[test]
fn a_loop_that_only_waits_must_be_fair() {
    let source = SLEEPER.replace("CLAIM", "property c: eventually(@m.wake);");
    let for_ever = [Wait(BILLION), LoopStart, Wait(BILLION)];
    assert_eq!(kept_steps(&source, &for_ever, Shows::Violation), Some(2 * BILLION));
    assert_eq!(kept_steps(&source.replacen(", *);", ", *) fair;", 1), &for_ever, Shows::Violation), None);
}

#[test]
fn counters_run_on_in_a_loop_of_one_tick() {
    let for_ever = [Wait(BILLION), Step, LoopStart, Wait(1)];
    let observer = |last_mark| {
        format!(
            "observer c; var u: clock(1000000000); state before, owing (pending), last {last_mark};
               trans from before to owing when m.wake begin reset(u) end;
               trans from owing to last provided u = 1000000000;
             end;"
        )
    };
    assert_eq!(counterexample_steps(&observer("(pending)"), &for_ever), Some(BILLION + 2));
    assert_eq!(counterexample_steps(&observer(""), &for_ever), None);

    let bounded = "property c: always(m.state = awake implies within(1000000000, @m.doze));";
    assert_eq!(counterexample_steps(bounded, &for_ever), Some(BILLION + 2));
}

#[test]
fn a_stopwatch_starts_within_a_wait() {
    let source = SLEEPER.replace("CLAIM", "measure c: from m.x = 250000000 to @m.wake;");
    let reads = |ticks| kept_steps(&source, &[Wait(BILLION), Step], |claim| Shows::Reading(claim, Some(ticks)));
    assert_eq!(reads(750_000_000), Some(BILLION + 1));
    assert_eq!(reads(750_000_001), None);
}
