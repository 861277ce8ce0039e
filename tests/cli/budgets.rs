//! A search that is cut short never says `holds`, and keeps what it has found.

use crate::support::{Done, WorkDir, named};
use serde_json::Value;

/// Only a budget ends its search: it has too many states for the explicit engine, and too many local ones for diagrams.
const HUGE: &str = "
module Dial; var x: 0..999; trans any d: 1..7 do begin x := (x + d) mod 1000 end; end;
module Odometer; var n: 0..2000000000; trans begin n := (n + 1) mod 2000000000 end; end;
scenario s;
  modvar d[i: 1..8]: Dial; o: Odometer;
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
    assert!(run["states"].as_f64().unwrap() > 0.0, "the count of diagrams may pass 64 bits");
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
fn verify_in_600_megabytes_of_addresses(model: &str) -> Done {
    let dir = WorkDir::with(model);
    let mut shell = std::process::Command::new("sh");
    let line = "ulimit -v 600000; exec \"$0\" verify model.scn --json --threads 2";
    shell.args(["-c", line, env!("CARGO_BIN_EXE_rendez")]).current_dir(dir.path(""));
    shell.output().unwrap().into()
}

#[cfg(unix)]
#[test]
fn a_limited_address_space_is_a_budget_too() {
    assert_out_of_memory(verify_in_600_megabytes_of_addresses(HUGE));
}

const TOGGLE: &str = "module M; var x: 0..1; state s (final); trans begin x := 1 - x end; end;";

fn with_invariants(count: usize) -> String {
    let claims: String = (0..count).map(|i| format!("property p{i}: always(c.x < {});", i + 2)).collect();
    format!("{TOGGLE} scenario s; modvar c: M; {claims} end;")
}

#[test]
fn claims_take_little_memory_on_many_threads() {
    let dir = WorkDir::with(&with_invariants(100));
    for engine in ["explicit", "zones"] {
        dir.run(&format!("verify model.scn --threads 16 --memory 100M --engine {engine}")).exits(0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn claims_that_fill_the_address_space_are_left_unknown() {
    let run = verify_in_600_megabytes_of_addresses(&with_invariants(1500)).exits(3).first_run();
    assert_eq!(run["stopped"], "memory");
}

/// Each kind is alone in its run, so that no other claim's search can be what notices the budget.
#[test]
fn every_kind_of_claim_keeps_to_a_tight_budget_under_every_engine() {
    let claims = [
        ("invariant", "property p: always(d[2].x < 1000000);"),
        (
            "watcher",
            "observer o; state calm, bad (error); trans from calm to bad provided d[1].x > d[2].x + 999999; end;",
        ),
        ("linear", "property p: always(eventually(d[3].x >= 0));"),
        ("bounded", "property p: always(within(5, d[3].x >= 0));"),
        ("branching", "property p: AG(EF(d[1].x = 0));"),
        ("stopwatch", "measure m: from d[1].x = 0 to d[1].x = 1;"),
        ("extremes", "measure m: d[1].x + d[2].x;"),
    ];
    let dial =
        "module Dial; var x: 0..999999; trans any d: 1..7 do delay(0, 2) begin x := (x + d) mod 1000000 end; end;";
    let scenarios = claims.map(|(name, claim)| format!("scenario {name}; modvar d[i: 1..8]: Dial; {claim} end;"));
    let dir = WorkDir::with(&format!("{dial} {}", scenarios.concat()));

    for engine in ["--engine explicit", "--engine zones", "--engine diagrams", "--engine auto", "--store hash"] {
        for (budget, reason) in [("--timeout 50ms", "timeout"), ("--memory 24M", "memory")] {
            for (name, _) in claims {
                if engine == "--engine diagrams" && ["stopwatch", "extremes"].contains(&name) {
                    continue;
                }
                let line = format!("verify model.scn --json --threads 2 --scenario {name} {engine} {budget}");
                let run = dir.run(&line).exits(3).first_run();
                assert_eq!(run["stopped"], reason, "{line}");
                assert!(run["claims"].as_array().unwrap().iter().all(|claim| claim["verdict"] == "unknown"), "{line}");
                assert!(run["measures"].as_array().unwrap().iter().all(|one| one["complete"] == false), "{line}");
            }
        }
    }
}

/// The formula leaves 2 to the power of 40 ways to go on from the first position.
#[test]
fn a_formula_that_explodes_is_abandoned() {
    let dir = WorkDir::with(
        "module M; var x: 0..99; trans delay(1) begin x := (x + 1) mod 100 end; end;
         scenario s; modvar c: M;
           property p: exists i: 1..40 | next(c.x <> i) and next(next(c.x <> i));
         end;",
    );
    for engine in ["--engine explicit", "--engine zones", "--store hash"] {
        let run = dir.run(&format!("verify model.scn --json --timeout 100ms {engine}")).exits(3).first_run();
        assert_eq!(run["stopped"], "timeout");
    }
}

/// Each of the first state's many moves runs for as long as a body may.
#[test]
fn a_state_whose_moves_take_hours_is_abandoned() {
    let dir = WorkDir::with(
        "module M; var x: 0..6;
           trans any v: 1..100000 do begin for i: 1..3000000 do x := (x + i + v) mod 7 end end;
         end;
         scenario s; modvar c: M; property p: always(c.x < 7); end;",
    );
    for command in ["verify", "verify --engine zones", "explore", "explore --minimize", "tests --of c"] {
        dir.run(&format!("{command} model.scn --timeout 50ms")).exits(3).says("out of time");
    }
    let run = dir.run("simulate model.scn --json --timeout 50ms").first_run();
    assert_eq!(run["stopped"], "timeout");
}

#[test]
fn constants_and_first_states_that_take_hours_are_abandoned() {
    let slow = "function f(k: integer): integer; var s: integer;
                begin for i: 1..3000000 do s := (s + i + k) mod 7 end; return s end;";
    let constants = "module M(k: integer); const Z = f(k); var x: integer := Z; end;
                     scenario s; modvar c: M(0); more[i: 1..9000]: M(i); end;";
    let first_states = "module M; var x: integer; initialize any k: 1..100000 do begin x := f(k) end; end;
                        scenario s; modvar c: M; end;";
    for model in [constants, first_states] {
        let dir = WorkDir::with(&format!("{slow} {model}"));
        for command in ["verify", "explore", "simulate"] {
            let done = dir.run(&format!("{command} model.scn --timeout 50ms --json")).exits(3);
            assert_eq!(serde_json::from_str::<Value>(&done.out).unwrap()["not_started"], 1);
        }
        assert_eq!(dir.run("verify model.scn --timeout 50ms").exits(3).out.trim(), "1 run not started: out of time.");
        dir.run("tests model.scn --of c --timeout 50ms").exits(3).says("did not finish: out of time");
    }
}

#[test]
fn a_zone_that_does_not_fit_is_not_made() {
    let dir = WorkDir::with(
        "module M; var x: boolean; trans any v: 1..16384 do delay(1) begin x := v = 3 end; end;
         scenario s; modvar c: M; end;",
    );
    dir.run("verify model.scn --engine zones --memory 200M").exits(3).says("out of memory");
}

#[test]
fn a_sweep_stops_and_counts_the_runs_that_it_has_not_started() {
    let dir = WorkDir::with(&HUGE.replace("scenario s;", "scenario s; vary K in 1..100000; property uses: K > 0;"));
    for command in ["verify --junit report.xml", "explore", "simulate --runs 1000000000"] {
        let line = format!("{command} model.scn --timeout 50ms");
        dir.run(&line).exits(3).says("99,999 runs not started: out of time");
        let document: Value = serde_json::from_str(&dir.run(&format!("{line} --json")).exits(3).out).unwrap();
        assert_eq!(document["not_started"], 99_999);
    }
    assert!(dir.read("report.xml").contains("99,999 runs not started"));
}

#[cfg(unix)]
#[test]
fn interrupted() {
    stop_with_signal("INT");
}

#[cfg(unix)]
#[test]
fn terminated() {
    stop_with_signal("TERM");
}

#[cfg(unix)]
fn stop_with_signal(signal: &str) {
    use std::io::{BufRead, BufReader};

    let first = "module Stuck; end; scenario first; modvar m: Stuck; expect no_deadlock fails; end;";
    let dir = WorkDir::with(&format!("{first} {HUGE}"));
    // The first run warns that it cannot save its trace in a file. By then the signal's handler is in place.
    // The timeout only ends a command that ignores the signal.
    let mut child = dir.command("verify model.scn --json --traces model.scn --timeout 10m").spawn().unwrap();
    let mut errors = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    let has_warned = errors.any(|line| line.unwrap().contains("cannot save traces"));
    assert!(has_warned);

    std::process::Command::new("sh").args(["-c", "kill -$0 $1", signal, &child.id().to_string()]).status().unwrap();
    let runs = Done::from(child.wait_with_output().unwrap()).exits(3).runs();
    assert_cut_short(&runs[1], "interrupt");
}
