//! Zones as a user meets them, and the choice of an engine.

use crate::support::{WorkDir, named, project_file};
use serde_json::{Value, json};

/// A job of up to `Long` ticks, with a claim of each kind.
const JOB: &str = "
const Long = 1000000;
module Job;
  state queued, running, done (final);
  trans start: from queued to running delay(0, Long);
  trans finish: from running to done delay(Long div 2, Long);
end;
scenario s;
  modvar job: Job;
  property prompt: always(@job.start implies within(Long - 1, @job.finish));
  property ends: eventually(job.state = done);
  property can_end: EF(job.state = done);
  measure work: from @job.start to @job.finish;
  expect prompt fails;
end;";

const ALL_BUT_CTL: &str = "--claim prompt --claim ends --claim work";

/// It has more zones than any budget allows.
const HUGE: &str = "
module Dial; var x: 0..999; trans any d: 1..7 do delay(0, 1000 * d) begin x := (x + d) mod 1000 end; end;
scenario s;
  modvar d[i: 1..4]: Dial;
  property still: always(d[1].x = 0);
  property fine: always(d[2].x < 1000);
  property goes_on: always(eventually(d[3].x >= 0));
  expect still fails;
end;";

fn verify(dir: &WorkDir, flags: &str) -> Value {
    dir.run(&format!("verify model.scn --json {flags}")).first_run()
}

#[test]
fn large_constants_get_zones_and_small_ones_stay_explicit() {
    let dir = WorkDir::with(JOB);
    let run = verify(&dir, ALL_BUT_CTL);
    assert_eq!(run["engine"], "zones");
    assert_eq!(run["complete"], true);
    assert_eq!(named(&run["claims"], "ends")["engine"], "zones");
    let work = named(&run["measures"], "work");
    assert_eq!([&work["min"], &work["max"], &work["engine"]], [&json!(500_000), &json!(1_000_000), &json!("zones")]);
    dir.run(&format!("verify model.scn {ALL_BUT_CTL}")).exits(0).says(" zones, ");

    let small = verify(&dir, &format!("{ALL_BUT_CTL} -D Long=4"));
    assert_eq!(small["engine"], "explicit");
    assert_eq!(named(&small["claims"], "ends")["engine"], "explicit");
}

#[test]
fn a_million_ticks_are_one_row_and_a_small_trace() {
    let dir = WorkDir::with(JOB);
    let run = verify(&dir, "--claim prompt");
    let prompt = named(&run["claims"], "prompt");
    assert_eq!(prompt["length"], 1_000_001);
    let trace = prompt["trace"].as_str().unwrap();
    assert!(dir.read(trace).len() < 5000);
    let chart = dir.run(&format!("replay {trace}")).exits(0).says("1,000,000 ticks").out;
    assert!(chart.lines().count() < 20, "{chart}");
}

#[test]
fn the_flags_of_the_explicit_engine_keep_a_search_explicit() {
    let dir = WorkDir::with(JOB);
    for flags in ["--reduce auto", "--store exact", "--swarm 2", "--checkpoint saved", "--engine explicit"] {
        assert_eq!(verify(&dir, &format!("{ALL_BUT_CTL} -D Long=100 {flags}"))["engine"], "explicit", "{flags}");
    }
    let explored = |flags: &str| dir.run(&format!("explore model.scn -D Long=100 --json {flags}")).exits(0).first_run();
    assert_eq!([&explored("")["engine"], &explored("")["states"]], [&json!("explicit"), &json!(203)]);
    assert_eq!(
        [&explored("--engine zones")["engine"], &explored("--engine zones")["states"]],
        [&json!("zones"), &json!(3)]
    );

    dir.run("verify model.scn --engine zones --swarm 2").exits(2).says("need --engine explicit");
    dir.run("verify model.scn --engine zones --checkpoint saved").exits(2).says("need --engine explicit");
    dir.run("explore model.scn --engine zones --minimize").exits(2).says("need --engine explicit");
}

#[test]
fn ctl_is_left_to_the_explicit_engine_and_the_report_says_so() {
    let dir = WorkDir::with(JOB);
    dir.run("verify model.scn --engine zones").exits(3).says("unknown  can_end (zones cannot decide CTL");
    dir.run("verify model.scn -D Long=100").exits(0).says("kept explicit by `can_end`: zones cannot decide CTL");

    let run = verify(&dir, "-D Long=100");
    assert_eq!(run["complete"], true);
    assert_eq!(named(&run["claims"], "can_end")["engine"], "explicit");
    assert_eq!(named(&run["claims"], "ends")["engine"], "zones");

    // The explicit search cannot finish, and takes nothing from what zones have decided.
    let run = verify(&dir, "-D Long=2000000000 --memory 60M");
    assert_eq!(run["stopped"], "memory");
    assert_eq!(named(&run["claims"], "can_end")["verdict"], "unknown");
    assert_eq!(named(&run["claims"], "ends")["verdict"], "holds");
}

#[test]
fn a_budget_ends_a_search_of_zones_without_a_proof() {
    let dir = WorkDir::with(HUGE);
    for engine in ["zones", "auto"] {
        for (budget, reason) in [("--timeout 100ms", "timeout"), ("--memory 80M", "memory")] {
            let run = verify(&dir, &format!("--engine {engine} {budget}"));
            assert_eq!(run["stopped"], reason, "{engine}");
            assert!(run["claims"].as_array().unwrap().iter().all(|claim| claim["verdict"] != "holds"), "{run}");
            if reason == "memory" {
                assert_eq!(named(&run["claims"], "still")["verdict"], "fails");
            }
        }
    }
}

#[test]
fn the_number_of_zones_does_not_depend_on_the_size_of_the_constants() {
    let dir = WorkDir::with("");
    let zones = |file: &str, flags: &str| {
        let model = project_file("scenarios/timed").join(file);
        let line = format!("verify '{}' --scenario safety --engine zones --threads 1 --json {flags}", model.display());
        dir.run(&line).exits(0).first_run()["states"].as_u64().unwrap()
    };
    for scale in [1, 100_000] {
        assert_eq!(zones("fischer.scn", &format!("-D N=7 -D Scale={scale} --reduce dead")), 7737);
        // Its `no_refusal` fails, which must not take the far finer zones that a proof would.
        assert_eq!(zones("csmacd.scn", &format!("-D N=8 -D Scale={scale} --reduce dead")), 5888);
        assert_eq!(zones("fddi.scn", &format!("-D N=10 -D Scale={scale}")), 478);
        assert_eq!(zones("brp.scn", &format!("-D Scale={scale}")), 730);
    }
    assert!(zones("csmacd.scn", "-D N=8") < 100, "symmetry must put the zones in order too");
}

#[test]
fn the_corners_of_zones_come_out_as_they_expect_with_both_engines() {
    let model = project_file("tests/language/zones.scn");
    for engine in ["explicit", "zones"] {
        let done = WorkDir::with("").run(&format!("verify '{}' --engine {engine} --json", model.display())).exits(0);
        assert_eq!(done.err, "");
    }
}

#[test]
fn a_measure_of_a_clock_and_a_bound_that_each_tick_renews_take_few_zones() {
    let dir = WorkDir::with(
        "const K = 1000000;
        module Job;
          var x: clock(20 * K);
          state idle (final), asked, acked, done;
          trans req: from idle to asked delay(0, *) begin reset(x) end;
          trans from asked to acked delay(K, 2 * K);
          trans from acked to done delay(K, 3 * K);
          trans from done to idle delay(K);
        end;
        scenario s;
          modvar j: Job;
          property nested: always(@j.req implies within(2 * K, j.state = acked and within(3 * K, j.state = done)));
          measure age: j.x;
          measure age_when_done: if j.state = done then j.x else 3 * K;
          expect age = 0..20 * K;
          expect age_when_done = 2 * K..6 * K;
        end;",
    );
    let run = dir.run("verify model.scn --json --engine zones --memory 200M").exits(0).first_run();
    assert!(run["states"].as_u64().unwrap() < 100, "{run}");
}

#[test]
fn no_run_waits_for_ever_where_the_end_of_the_wait_is_an_error() {
    let dir = WorkDir::with(
        "module M; var d: 0..1; state a, b (final provided 1 div d = 0); trans from a to b delay(1, 2); end;
        scenario s; modvar m: M; property returns: always(eventually(m.state = a)); end;",
    );
    let done = dir.run("verify model.scn --json --engine zones --keep-going").exits(1);
    assert_eq!(done.err, "");
    assert_eq!(named(&done.first_run()["claims"], "no_error")["verdict"], "fails");
    assert_eq!(named(&done.first_run()["claims"], "returns")["verdict"], "unknown");
}

#[test]
fn a_large_constant_starts_with_zones_only_if_they_hold_many_states() {
    for (step, engine) in [("", "explicit"), ("delay(40)", "zones")] {
        let dir = WorkDir::with(&format!(
            "module M; var n: 0..1000; state s (final);
               trans provided n < 1000 {step} begin n := n + 1 end;
               trans provided n = 1000 delay(40) begin n := 0 end;
             end;
             scenario s; modvar m: M; end;"
        ));
        assert_eq!(dir.run("verify model.scn --json").exits(0).first_run()["engine"], engine);
    }
}
