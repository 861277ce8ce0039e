//! Clocks and computed delays in each command. `tests/language/clocks.scn` has what they mean.

use crate::support::{WorkDir, named};
use serde_json::json;

const MODEL: &str = "\
module Sender;
  ip tx: out boolean;
     rx: in boolean;
  var since: clock(8);
      timeout: 1..8 := 2;
      rtt: 0..8;
  state idle, waiting, done (final);
  trans send: from idle to waiting provided since >= 3 begin output tx(true); reset(since) end;
  trans answered: from waiting to done when rx begin rtt := since end;
  trans retry: from waiting delay(timeout) begin timeout := min(2 * timeout, 8) end;
end;

module Echo;
  ip rx: in boolean;
     tx: out boolean;
  state free (final), busy;
  trans from free to busy when rx;
  trans answer: from busy to free delay(5) begin output tx(true) end;
end;

scenario exchange;
  modvar sender: Sender; echo: Echo;
  connect sender.tx to echo.rx;
  connect echo.tx to sender.rx;
  observer Prompt;
    var waited: clock(5);
    state idle, waiting, late (error);
    trans from idle to waiting when sender.send begin reset(waited) end;
    trans from waiting to idle when sender.answered;
    trans from waiting to late provided waited > 4;
  end;
  expect Prompt fails;
end;
";

#[test]
fn a_trace_has_the_clocks_and_the_computed_bounds() {
    let dir = WorkDir::with(MODEL);
    let trace = dir.trace("--engine explicit", "Prompt");
    assert!(dir.read(&trace).contains("timer 3 of retry [] with delay(4)"));
    insta::assert_snapshot!(dir.run(&format!("replay {trace}")).exits(0).out);
}

#[test]
fn a_trace_tells_apart_steps_that_differ_only_in_a_timers_bounds() {
    for expected in [1, 5] {
        let dir = WorkDir::with(&format!(
            "module M; var wait: 1..5 := 1; state waiting, done (final);
               trans provided wait = 1 begin wait := 5; choose again: boolean do if again then restart ring end end end;
               trans ring: from waiting to done delay(wait); end;
             scenario s; modvar m: M; observer Timing; var x: clock(9); trans when m.ring begin assert x <> {expected} end; end; end;"
        ));
        let trace = dir.trace("", "Timing");
        dir.run(&format!("replay {trace}")).exits(0).says(&format!("{expected} tick"));
    }
}

#[test]
fn an_interactive_run_says_what_a_transition_waits_for() {
    let typed = "why sender.send\ntick\ntick\nwhy sender.send\ntick\n1\ntick\nstate\nwhy sender.retry\nprint sender.since + 7\n";
    let session = WorkDir::with(MODEL).run_typing("simulate model.scn --interactive", typed).exits(0).out;
    insta::assert_snapshot!(session);
}

#[test]
fn why_looks_ahead_only_to_a_guard_that_comes_true() {
    let dir = WorkDir::with(
        "module M; var x: clock(2000000000); n: -1..1 := -1;
           trans far: provided x > 1000000000; trans odd: provided x mod 7 = 5; trans beyond: provided x > 2000000000;
           trans never: provided x mod 7 = 8; trans wrong: delay(n); end;
         scenario s; modvar m: M; end;",
    );
    let done = dir.run_typing("simulate model.scn --interactive", "why m\n").exits(0);
    let reason = |name: &str| {
        let line = done.out.lines().find(|line| line.starts_with(&format!("m, `{name}`"))).unwrap();
        line.split_once("): ").unwrap().1
    };
    assert_eq!(reason("far"), "its `provided` is false for 1,000,000,001 more ticks.");
    assert_eq!(reason("odd"), "its `provided` is false for 5 more ticks.");
    assert_eq!(reason("beyond"), "its `provided` is false.");
    assert_eq!(reason("never"), "its `provided` is false.");
    assert_eq!(reason("wrong"), "it meets an error: a delay must lie in 0..2147483647, but this is -1.");
}

#[test]
fn a_simulation_follows_an_observers_clock_through_idle_ticks() {
    let dir = WorkDir::with(
        "module M; state resting (final); end;
         scenario s; modvar m: M; observer Bored; var x: clock(20); trans begin assert x < 20 end; end; end;",
    );
    dir.run("simulate model.scn --seed 1").exits(1).says("after 20 steps");
}

#[test]
fn a_tick_that_changes_a_clock_is_counted() {
    let run = WorkDir::with(MODEL).run("explore model.scn --json").exits(0).first_run();
    // The one run has 3 steps, and 11 ticks until the clock stops.
    assert_eq!([&run["states"], &run["transitions"], &run["deadlocks"]], [15, 14, 0]);
}

#[test]
fn disasm_and_diagram_show_them_as_they_are_written() {
    let dir = WorkDir::with(MODEL);
    dir.run("disasm model.scn").exits(0).says("r1 since: clock(8)").says("ClockLess").says("delay of retry:");
    dir.run("diagram model.scn --module Sender").exits(0).says("retry: delay(timeout)");
}

#[test]
fn generated_tests_wait_for_clocks_and_a_log_must_too() {
    let dir = WorkDir::with(MODEL);
    let run = dir.run("tests model.scn --of sender --json").exits(0).first_run();
    assert_eq!(run["uncovered"], json!([]));
    dir.run(&format!("conform model.scn --of sender {}", run["tests"][0]["log"])).exits(0);

    let conform = |ticks_before: u64| {
        let lines = [json!({"tick": ticks_before}), json!({"out": "tx", "message": true}), json!({"tick": 1u64 << 40})];
        dir.write("log.jsonl", lines.map(|line| format!("{line}\n")).concat());
        dir.run("conform model.scn --of sender log.jsonl --json")
    };
    conform(3).exits(0);
    assert_eq!(conform(2).exits(1).first_run()["line"], 2);
}

#[test]
fn a_checkpoint_keeps_them() {
    let dir = WorkDir::with(MODEL);
    let length = |flags: &str| {
        let run = dir.run(&format!("verify model.scn --json {flags}")).exits(0).first_run();
        named(&run["claims"], "Prompt")["length"].clone()
    };
    assert_eq!([length("--checkpoint saved"), length("--resume saved")], [10, 10]);
}

#[test]
fn a_deadlock_waits_for_a_dead_clock_without_a_search_of_its_readings() {
    let dir = WorkDir::with(
        "module M; var x: clock(1000000000); state going, stuck; trans from going to stuck provided x = 2; end;
         scenario s; modvar m: M; expect no_deadlock fails; end;",
    );
    let trace = dir.trace("--engine explicit", "no_deadlock");
    dir.run(&format!("replay {trace}")).exits(0).says("999,999,998 ticks");
}
