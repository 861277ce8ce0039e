//! The engine on decision diagrams as a user meets it.

use crate::support::{WorkDir, named, project_file};

/// So many switches, which all take part in one multicast: 2^N states.
const SWITCHES: &str = "
const N = 100;
module Switch;
  ip rx: in boolean;
  var on: boolean;
  trans flip: fair begin on := not on end;
  trans off: when rx provided on begin on := false end;
  trans when rx provided otherwise;
end;
module Master; ip tx: array [1..N] of out boolean; trans begin output tx[{i: 1..N | true}](false) end; end;
scenario s;
  modvar master: Master; s[i: 1..N]: Switch;
  for i: 1..N do connect master.tx[i] to s[i].rx end;
  property not_all: always(exists i: 1..N | not s[i].on);
  property can_reset: AG(EF(forall i: 1..N | not s[i].on));
  property flips: always(eventually(@s[7].flip));
  measure lit: if s[1].on then 1 else 0;
  expect not_all fails;
end;";

fn on_benchmark(command: &str, model: &str, flags: &str) -> String {
    format!("{command} '{}' {flags}", project_file("bench").join(model).join("model.scn").display())
}

#[test]
fn counts_of_any_size_are_exact_and_stay_numbers() {
    let dir = WorkDir::with(SWITCHES);
    // 2^100 states, each with a step for every switch and one for the master.
    dir.run("explore model.scn --engine diagrams --json")
        .exits(0)
        .says("\"states\": 1267650600228229401496703205376,")
        .says("\"transitions\": 128032710623051169551167023742976,")
        .says("\"deadlocks\": 0,");
    dir.run("explore model.scn --engine diagrams").exits(0).says("1,267,650,600,228,229,401,496,703,205,376 states");
}

#[test]
fn it_decides_all_but_measures_and_its_runs_replay() {
    let dir = WorkDir::with(SWITCHES);
    dir.run("verify model.scn --engine diagrams -D N=60")
        .exits(3)
        .says("1.15e18 states in diagrams")
        .says("no_error, no_deadlock, can_reset, flips")
        .says("unknown  lit (diagrams cannot take measures");

    let run = dir.run("verify model.scn --engine diagrams --claim not_all --json").exits(0).first_run();
    let not_all = named(&run["claims"], "not_all");
    assert_eq!(not_all["engine"], "diagrams");
    assert_eq!(not_all["length"], 100);
    dir.run(&format!("replay {}", not_all["trace"].as_str().unwrap())).exits(0);
}

#[test]
fn verify_comes_to_diagrams_by_itself() {
    let dir = WorkDir::with("");
    let run = dir.run(&on_benchmark("verify", "twopc", "-D N=18 --claim agreement --json")).exits(0).first_run();
    assert_eq!(run["engine"], "diagrams");
    assert_eq!(named(&run["claims"], "agreement")["verdict"], "holds");

    let run = dir.run(&on_benchmark("verify", "philosophers", "-D N=60 --claim no_deadlock --json")).exits(0);
    assert_eq!(named(&run.first_run()["claims"], "no_deadlock")["length"], 60);
}

#[test]
fn a_budget_ends_it_without_a_proof() {
    let dir = WorkDir::with("");
    for (budget, reason) in [("--timeout 100ms", "timeout"), ("--memory 60M", "memory")] {
        let flags = format!("-D Hosts=7 --engine diagrams --json {budget}");
        let run = dir.run(&on_benchmark("verify", "bridge", &flags)).exits(3).first_run();
        assert_eq!(run["stopped"], reason);
        assert!(run["claims"].as_array().unwrap().iter().all(|claim| claim["verdict"] == "unknown"), "{run}");
    }
}

#[test]
fn the_most_instances_that_are_allowed_fit_on_the_stack() {
    let dir = WorkDir::with(
        "module Cell; var on: boolean; state s (final); trans provided not on begin on := true end; end;
         scenario s; modvar c[i: 1..10000]: Cell; property ends: AG(EF(c[1].on)); end;",
    );
    dir.run("verify model.scn --engine diagrams").exits(0).says("1.99e3010 states in diagrams");
}

#[test]
fn the_flags_of_the_explicit_engine_are_refused() {
    let dir = WorkDir::with(SWITCHES);
    dir.run("verify model.scn --engine diagrams --checkpoint saved").exits(2).says("need --engine explicit");
    dir.run("explore model.scn --engine diagrams --minimize").exits(2).says("need --engine explicit");
}
