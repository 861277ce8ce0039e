//! The lossy stores and the swarm find faults in bounded memory, and prove nothing.

use crate::support::{WorkDir, named, project_file};
use serde_json::Value;

/// The first dial reaches 700 only after 100 steps, by when the others have made far too many states.
const DIALS: &str = "
module Dial; var x: 0..999; trans turn: any d: 1..7 do begin x := (x + d) mod 1000 end; end;
scenario s;
  modvar d[i: 1..8]: Dial;
  property low: always(d[1].x < 700);
  property fine: always(d[2].x < 1000);
  observer Few; var turns: 0..120; trans when d[3].turn begin turns := turns + 1 end; end;
  property rests: eventually(always(d[4].x < 900));
end;";

/// One instance with a new local state at each step, so that numbering them all would take the memory.
const COUNTERS: &str = "
module Counters;
  var a, b: 0..Most;
  trans left: provided a < Most begin a := a + 1 end;
  trans right: provided b < Most begin b := b + 1 end;
end;
const Most = 300;
scenario s;
  modvar c: Counters;
  observer Follows;
    var lead: -Most..Most := 0;
    trans when c.left begin lead := lead + 1; assert lead = c.a - c.b end;
    trans when c.right begin lead := lead - 1; assert lead = c.a - c.b end;
  end;
  expect no_deadlock fails;
end;";

fn verdicts(run: &Value) -> Vec<&str> {
    run["claims"].as_array().unwrap().iter().map(|claim| claim["verdict"].as_str().unwrap()).collect()
}

#[test]
fn faults_are_found_where_the_exact_search_runs_out_of_memory() {
    let dir = WorkDir::with(DIALS);
    let command = "verify model.scn --json --memory 60M --threads 2";
    let exact = dir.run(&format!("{command} --claim low --claim Few --reduce none")).exits(3).first_run();
    assert_eq!(exact["stopped"], "memory");
    assert_eq!(verdicts(&exact), vec!["unknown"; 3]);
    let cases = [("--store hash", "low", 100), ("--store bitstate", "Few", 121), ("--swarm 3", "rests", 129)];
    for (flags, claim, shortest) in cases {
        let run = dir.run(&format!("{command} --claim {claim} {flags}")).exits(1).first_run();
        let found = named(&run["claims"], claim);
        assert_eq!(verdicts(&run), ["unknown", "fails"], "{flags}");
        // A loop is not shortened as a finite run is.
        let most = if found["loop"].is_null() { 2 * shortest } else { u64::MAX };
        assert!((shortest..=most).contains(&found["length"].as_u64().unwrap()), "{flags}: {found}");
        dir.run(&format!("replay {} --json", found["trace"].as_str().unwrap())).says("\"replays\": true");
    }
}

/// Such a claim is about all runs together, so a lossy search leaves it unknown even where it fails.
fn is_ctl(model: &str, claim: &str) -> bool {
    const OPERATORS: [&str; 8] = ["AG(", "AF(", "AU(", "AX(", "EG(", "EF(", "EU(", "EX("];
    let mut declarations = model.lines().filter(|line| line.contains(&format!("property {claim}")));
    declarations.any(|line| OPERATORS.iter().any(|operator| line.contains(operator)))
}

#[test]
fn on_small_models_they_find_every_fault_of_one_run_and_never_say_holds() {
    let dir = WorkDir::with("");
    let mut failures = 0;
    for name in ["abp", "data", "liveness", "patterns", "steps", "time"] {
        let model = std::fs::read_to_string(project_file(&format!("tests/conformance/{name}.scn"))).unwrap();
        dir.write("model.scn", &model);
        let command = "verify model.scn --json --keep-going --threads 2";
        let exact = dir.run(command).runs();
        for flags in ["--store hash", "--swarm 3"] {
            let done = dir.run(&format!("{command} {flags}"));
            assert!(done.code == 3 && !done.err.contains("replay"), "{done:?}");
            for (lossy, exact) in done.runs().iter().zip(&exact) {
                assert_eq!(lossy["complete"], false);
                for (claim, verdict) in exact["claims"].as_array().unwrap().iter().zip(verdicts(lossy)) {
                    let fails = claim["verdict"] == "fails" && !is_ctl(&model, claim["name"].as_str().unwrap());
                    assert_eq!(verdict, if fails { "fails" } else { "unknown" }, "{name} {flags}: {claim}");
                    failures += usize::from(fails);
                }
            }
        }
    }
    assert!(failures > 20);
}

#[test]
fn dropping_the_numbers_loses_no_state_and_no_observer() {
    let dir = WorkDir::with(COUNTERS);
    let run = dir.run("verify model.scn --json --store hash --memory 40M").exits(3).first_run();
    assert_eq!(run["states"], 301 * 301, "{run}");
    assert_eq!(run["transitions"], 2 * 300 * 301, "{run}");
    assert_eq!(verdicts(&run), ["unknown", "fails", "unknown"]);
    assert!(run["stopped"].is_null() && run["depth_limit"].is_null(), "{run}");
}

#[test]
fn explore_counts_what_it_can_and_states_the_chance_of_omission() {
    let dir = WorkDir::with(include_str!("../../bench/philosophers/model.scn"));
    let exact = dir.run("explore model.scn --json --reduce none -D N=7").exits(0).first_run();
    for (flags, store) in [("--store hash", "hash"), ("--store bitstate", "bitstate"), ("--swarm 4", "bitstate")] {
        let run = dir.run(&format!("explore model.scn --json -D N=7 {flags}")).exits(3).first_run();
        for key in ["states", "transitions", "deadlocks"] {
            assert_eq!(run[key], exact[key]);
        }
        assert_eq!(run["complete"], false);
        assert_eq!(run["store"], store);
        // 2,186 states make 2.4 million pairs.
        assert!((1.2e-13..1.4e-13).contains(&run["omission_chance"].as_f64().unwrap()), "{run}");
    }
    dir.run("explore model.scn -D N=7 --store hash").exits(3).says("chance of omission").says("1.3e-13");
}

#[test]
fn a_depth_limit_is_reported() {
    let dir =
        WorkDir::with("module Long; var x: integer; trans begin x := x + 1 end; end; scenario s; modvar m: Long; end;");
    let run = dir.run("verify model.scn --json --store bitstate --memory 40M").exits(3).first_run();
    assert_eq!(run["states"].as_u64(), run["depth_limit"].as_u64().map(|depth| depth + 1), "{run}");
    assert_eq!(verdicts(&run), ["unknown"; 2]);
    dir.run("explore model.scn --store hash --memory 40M").exits(3).says("turned back at depth");
}

#[test]
fn a_swarm_needs_a_lossy_store_and_a_member() {
    let dir = WorkDir::with(DIALS);
    dir.run("verify model.scn --swarm 2 --store exact").exits(2).says("--swarm needs --store hash");
    dir.run("explore model.scn --swarm 0").exits(2);
    dir.run("explore model.scn --store hash --aut graph.aut").exits(2).says("need the whole graph");
}
