//! Runs that are long or wide: saved within the budget, and read again.

use crate::support::WorkDir;
use serde_json::Value;

/// Each state of its trace would take 200 kB in full.
const WIDE: &str = "
    module Idle; var a: array [0..4999] of 0..1; state s (final); end;
    module C; var x: 0..600; state s (final); trans provided x < 600 begin x := x + 1 end; end;
    scenario s; modvar idle: Idle; c: C; property p: always(c.x < 600); expect p fails; end;";

fn deep(steps: u32) -> String {
    format!(
        "module C; var x: 0..{steps}; state s (final); trans provided x < {steps} begin x := x + 1 end; end;
        scenario s; modvar c: C; property p: always(c.x < {steps}); property q: always(c.x < {steps} - 1);
        expect p fails; expect q fails; end;"
    )
}

#[test]
fn a_huge_trace_has_only_what_each_step_touches() {
    let dir = WorkDir::with(WIDE);
    let file = dir.trace("", "p");
    assert!(dir.read(&file).len() < 1 << 20);
    let trace: Value = serde_json::from_str(&dir.read(&file)).unwrap();
    assert_eq!(trace["#meta"]["rendez-format-version"], 2);
    assert_eq!(trace["#meta"]["sparse"], true);
    dir.run(&format!("replay {file}")).exits(0).says("fails after 600 steps");

    dir.edit(&file, r##""c.x":{"#bigint":"7"}"##, r##""c.x":{"#bigint":"9"}"##);
    dir.run(&format!("replay {file}")).exits(1).says("at step 7, c.x is now 7");
}

#[test]
fn all_verdicts_come_before_a_long_run() {
    let out = WorkDir::with(&deep(20_001)).run("verify model.scn --traces model.scn").exits(0).out;
    assert!(out.find("q, as expected").unwrap() < out.find("for p").unwrap(), "{out}");
    assert!(out.contains("(19,921 steps before these") && out.contains("c: x = 19922"), "{out}");
}

/// The search needs a few bits for each state, and the run 8 kB.
#[test]
fn a_run_that_does_not_fit_is_not_put_together_and_its_verdict_stands() {
    let model = deep(10_000).replace("modvar", "modvar idle[i: 1..2000]: Idle;");
    let dir = WorkDir::with(&format!("module Idle; state s (final); end; {model}"));
    let done = dir.run("verify model.scn --memory 100M --threads 1").exits(0).says("holds    no_error, no_deadlock");
    done.says("p, as expected; its run is too long for the budget").says("for `p` was not saved: out of memory");
    assert!(!dir.path("traces").exists());
}

#[test]
fn the_same_goes_for_a_loop_that_does_not_fit() {
    let dir = WorkDir::with(
        "module Idle; state s (final); end;
        module C; var x: 0..79999; trans begin x := (x + 1) mod 80000 end; end;
        scenario s; modvar idle[i: 1..500]: Idle; c: C; property p: eventually(c.x < 0); expect p fails; end;",
    );
    dir.run("verify model.scn --memory 150M --threads 1").exits(0).says("its run is too long for the budget");
}

/// The trace goes into a pipe that is not read until the signal is sent, so the signal comes while it is written.
#[cfg(unix)]
#[test]
fn an_interrupt_ends_the_saving_of_a_long_trace() {
    use std::io::Read;
    use std::process::Command;

    let model = "module C; var x: 0..3000; a: array [0..999] of 0..1; state s (final);
        trans last: provided x = 3000 to s; trans provided x < 3000 begin x := x + 1 end; end;
        scenario s; modvar c: C; end;";
    let dir = WorkDir::with(model);
    let pipe = dir.path("model.s.c.test-1.itf.json");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let child = dir.command("tests model.scn --of c --traces .").spawn().unwrap();

    let mut trace = std::fs::File::open(pipe).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    trace.read_to_end(&mut Vec::new()).unwrap();
    crate::support::Done::from(child.wait_with_output().unwrap()).exits(3).says("was not saved: interrupted");
}

#[cfg(unix)]
#[test]
fn a_trace_may_come_through_a_pipe_with_its_keys_in_any_order() {
    let dir = WorkDir::with(&deep(5));
    let mut trace: Value = serde_json::from_str(&dir.read(&dir.trace("", "p"))).unwrap();
    trace.sort_all_objects();
    dir.run_typing("replay /dev/stdin --file model.scn", &format!("\u{feff}{trace:#}")).exits(0).says("after 5 steps");
}
