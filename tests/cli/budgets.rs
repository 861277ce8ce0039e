//! A search that is cut short never says `holds`, and keeps what it has found.

use crate::support::{Done, WorkDir, named};
use serde_json::Value;

/// It has 1000 to the power of 8 states, so only a budget ends its search.
const HUGE: &str = "
module Dial; var x: 0..999; trans any d: 1..7 do begin x := (x + d) mod 1000 end; end;
scenario s;
  modvar d[i: 1..8]: Dial;
  property still: always(d[1].x = 0);
  property fine: always(d[2].x < 1000);
  property goes_on: always(eventually(d[3].x >= 0));
  property home: AG(EF(d[1].x = 0));
  measure m: from d[1].x = 0 to d[1].x = 1;
  expect still fails;
end;";

/// This is true wherever the search stops, even before its first state.
fn assert_cut_short(run: &Value, reason: &str) {
    assert_eq!(run["complete"], false);
    assert_eq!(run["stopped"], reason);
    assert!(run["claims"].as_array().unwrap().iter().all(|claim| claim["verdict"] != "holds"), "{run}");
    assert_eq!(run["measures"][0]["complete"], false);
    assert_eq!(run["warnings"].as_array().unwrap().len(), 0, "nothing is known never to happen");
}

/// What was found before the end is kept. The first step breaks `still`, and the memory always lasts for that step.
fn assert_out_of_memory(done: Done) {
    let run = done.exits(3).first_run();
    assert_cut_short(&run, "memory");
    assert!(run["states"].as_u64().unwrap() > 0);
    assert!(named(&run["claims"], "still")["trace"].is_string());
}

#[test]
fn out_of_time() {
    let dir = WorkDir::with(HUGE);
    let run = dir.run("verify model.scn --json --timeout 100ms").exits(3).first_run();
    assert_cut_short(&run, "timeout");
    dir.run("explore model.scn --timeout 100ms").exits(3).says("out of time");
}

#[test]
fn out_of_memory() {
    assert_out_of_memory(WorkDir::with(HUGE).run("verify model.scn --json --memory 60M"));
}

#[test]
fn running_out_of_memory_shows_what_is_large_and_what_to_try() {
    let dir = WorkDir::with(
        "module Dial(most: integer); var x: 0..most; on: boolean;
           trans any d: 1..7 do begin x := (x + d) mod (most + 1); on := not on end;
         end;
         scenario s; modvar small[i: 1..9]: Dial(4); large: Dial(999); end;",
    );
    let run = dir.run("explore model.scn --json --memory 40M").exits(3).first_run();
    assert_eq!(run["largest"][0]["instance"], "large");
    assert_eq!(run["largest"][0]["variables"][0]["name"], "x");
    let done = dir.run("verify model.scn --memory 40M --reduce none").exits(3).says("largest  large: ");
    done.says("small[1]: 10 local states; values taken: x 5, on 2").says("and 5 more instances").says("--swarm");
}

#[cfg(unix)]
#[test]
fn a_limited_address_space_is_a_budget_too() {
    let dir = WorkDir::with(HUGE);
    let mut shell = std::process::Command::new("sh");
    let line = "ulimit -v 600000; exec \"$0\" verify model.scn --json --threads 2";
    shell.args(["-c", line, env!("CARGO_BIN_EXE_rendez")]).current_dir(dir.path(""));
    assert_out_of_memory(shell.output().unwrap().into());
}

#[cfg(unix)]
#[test]
fn interrupted() {
    use std::io::{BufRead, BufReader};

    let first = "module Stuck; end; scenario first; modvar m: Stuck; expect no_deadlock fails; end;";
    let dir = WorkDir::with(&format!("{first} {HUGE}"));
    // The first run warns that it cannot save its trace in a file. By then the signal's handler is in place.
    // The timeout only ends a command that ignores the signal.
    let mut child = dir.command("verify model.scn --json --traces model.scn --timeout 10m").spawn().unwrap();
    let mut errors = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    let has_warned = errors.any(|line| line.unwrap().contains("cannot save traces"));
    assert!(has_warned);

    std::process::Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).status().unwrap();
    let runs = Done::from(child.wait_with_output().unwrap()).exits(3).runs();
    assert_cut_short(&runs[1], "interrupt");
}
