//! `rendez verify`: verdicts, exit codes, and what a counterexample explains.

use crate::support::{ABP, WorkDir, named};
use serde_json::json;

const DRIFTING: &str = "
module Walker;
  var x: 0..40;
  state s (final);
  trans provided x < 40 begin x := x + 1 end;
  trans provided x > 0 begin x := x - 1 end;
end;";

#[test]
fn an_unexpected_failure_stops_the_run_unless_told_to_keep_going() {
    let dir = WorkDir::with(&format!("{DRIFTING} scenario s; modvar w: Walker; property low: always(w.x < 3); end;"));
    let run = dir.run("verify model.scn --json").exits(1).first_run();
    assert_eq!(run["complete"], false);
    assert_eq!(named(&run["claims"], "no_error")["verdict"], "unknown");
    assert_eq!(named(&run["claims"], "low")["length"], 3);
    let run = dir.run("verify model.scn --json --keep-going").exits(1).first_run();
    assert_eq!(run["complete"], true);
    assert_eq!(named(&run["claims"], "no_error")["verdict"], "holds");
}

#[test]
fn nothing_holds_beside_an_error() {
    let dir = WorkDir::with(
        "module M; var x: 0..1; trans begin x := x + 1 end; end;
         scenario s; modvar m: M; property p: always(true); property q: eventually(m.x = 1); property r: EF(m.x = 1);
         expect no_error fails; end;",
    );
    let run = dir.run("verify model.scn --json --keep-going").exits(3).first_run();
    assert!(run["claims"].as_array().unwrap()[1..].iter().all(|claim| claim["verdict"] == "unknown"), "{run}");
}

#[test]
fn a_claim_that_holds_against_expectation_and_a_wrong_pin_exit_1() {
    let dir = WorkDir::with(&format!(
        "{ABP} scenario a of abp; expect home fails; end; scenario b of abp; expect delivery = 1..6; end;"
    ));
    dir.run("verify model.scn --scenario a").exits(1).says("home, but it was expected to fail");
    dir.run("verify model.scn --scenario b").exits(1).says("delivery = 1..7 ticks, but 1..6 was expected");
}

#[test]
fn flags_select_and_pin() {
    let dir = WorkDir::with(ABP);
    let runs = dir
        .run("verify model.scn --json --scenario sound -D Losses=2 -D 'Timeout = 2 + 3' --claim home")
        .exits(0)
        .runs();
    assert_eq!(runs.len(), 1);
    assert_eq!(runs[0]["constants"], json!({"Losses": 2, "Timeout": 5}));
    assert_eq!(runs[0]["claims"].as_array().unwrap().len(), 2);
    dir.run("verify model.scn --scenario snd").exits(2).says("there are: hasty");
    dir.run("verify model.scn -D Loses=1").exits(2).says("did you mean `Losses`?");
    dir.run("verify model.scn --claim hom").exits(2).says("did you mean `home`?");
    dir.run("verify model.scn -D Losses=true").exits(2).says("expected a number, found a boolean");
}

#[test]
fn an_invariant_names_the_part_and_the_value_that_break_it() {
    let dir = WorkDir::with(&format!(
        "{DRIFTING} scenario s; modvar w[i: 1..3]: Walker;\nproperty p: always(w[1].x >= 0 and forall i: 2..3 | w[i].x < 4 - i); end;"
    ));
    dir.run("verify model.scn").exits(1).says("`w[i].x < 4 - i` is false, with i = 3").says("model.scn:8");
}

#[test]
fn a_temporal_formula_names_the_value_that_breaks_it() {
    let dir = WorkDir::with(
        "module Lamp(works: boolean); state off (final), on (final); trans from off to on provided works; end;
         scenario s; modvar lamp[i: 1..14]: Lamp(i = 1);
         property p: always(forall i: 1..14 | i in {1, 14} implies eventually(lamp[i].state = on)); end;",
    );
    let done = dir.run("verify model.scn").exits(1).says("`lamp[i].state = on` with i = 14 never holds");
    assert!(!done.out.contains("with i = 1 "), "{}", done.out);
}

#[test]
fn a_deadlock_says_who_waits_on_what() {
    let dir = WorkDir::with(include_str!("../../bench/philosophers/model.scn"));
    let done = dir.run("verify model.scn -D N=2 --threads 1").exits(0);
    done.says("phil[0] (in hungry) waits to send take to fork[1].side[1], but fork[1] does not take it")
        .says("model.scn:9");
}

#[test]
fn a_lasso_is_short_and_found_before_a_huge_system_is_exhausted() {
    let dir = WorkDir::with(&format!(
        "{DRIFTING} scenario s; modvar w[i: 1..9]: Walker; property p: eventually(w[9].x = 40); end;"
    ));
    let run = dir.run("verify model.scn --json").exits(1).first_run();
    assert_eq!(named(&run["claims"], "p")["length"], 2);
    assert_eq!(named(&run["claims"], "p")["loop"], 0);
    assert!(run["states"].as_u64().unwrap() < 1_000_000);
}

#[test]
fn a_deep_cycle_and_a_long_bound_need_no_deep_stack() {
    let dir = WorkDir::with(
        "module Ring; var x: 0..199999; trans begin x := (x + 1) mod 200000 end; end;
         module Alarm; state armed, rung (final); trans from armed to rung delay(3000); end;
         scenario ring; modvar r: Ring; property p: always(eventually(r.x = 0)); property q: AG(AF(r.x = 7)); end;
         scenario alarm; modvar a: Alarm; property p: within(3000, a.state = rung); end;",
    );
    assert!(dir.run("verify model.scn --json").exits(0).runs()[1]["states"].as_u64().unwrap() < 3010);
}

#[test]
fn a_cycle_that_stops_time_is_named() {
    let dir = WorkDir::with(include_str!("../conformance/time.scn"));
    dir.run("verify model.scn --scenario zeno").exits(0).says("No time passes in the loop");
}

#[test]
fn a_true_formula_gives_its_witness_on_request() {
    let dir = WorkDir::with(&format!("{DRIFTING} scenario s; modvar w: Walker; property p: EF(w.x = 5); end;"));
    assert!(named(&dir.run("verify model.scn --json").exits(0).first_run()["claims"], "p")["witness"].is_null());
    let run = dir.run("verify model.scn --json --witness").exits(0).first_run();
    dir.run(&format!("replay {}", named(&run["claims"], "p")["witness"])).exits(0).says("x = 5");
}

#[test]
fn observers_that_multiply_each_other_are_searched_apart() {
    let dir = WorkDir::with(
        "module Dial; state s (final); trans turn: any i: 1..4 do; end;
         scenario s; modvar d: Dial;
         observer O[i: 1..4]; var n: 0..99; trans when d.turn(= i) begin n := (n + 1) mod 100 end; end; end;",
    );
    assert!(dir.run("verify model.scn --json").exits(0).first_run()["states"].as_u64().unwrap() < 100_000);
}

#[test]
fn trace_names_never_collide() {
    let model = format!(
        "{DRIFTING} scenario s; modvar w: Walker; property p: false; property P: false; expect p fails; expect P fails; end;"
    );
    let dir = WorkDir::with(&model);
    dir.write("other/model.scn", &model);
    let names = |file: &str| {
        let run = dir.run(&format!("verify {file} --json")).exits(0).first_run();
        ["p", "P"].map(|claim| named(&run["claims"], claim)["trace"].as_str().unwrap().to_lowercase())
    };
    let first = names("model.scn");
    let second = names("other/model.scn");
    assert_eq!(first.iter().chain(&second).collect::<std::collections::HashSet<_>>().len(), 4);
    assert_eq!(names("model.scn"), first, "a run writes over its own traces");
}
