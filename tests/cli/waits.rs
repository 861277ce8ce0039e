//! Traces in which one state follows a wait of very many ticks.

use crate::support::{WorkDir, named};
use serde_json::{Value, json};

pub const TRACE: &str = "2/alarm.itf.json";

/// The trace arms the alarm, waits for a million ticks and lets it ring.
pub fn alarm() -> WorkDir {
    let dir = WorkDir::with("");
    dir.write("alarm.scn", include_str!("formats/alarm.scn"));
    dir.write(TRACE, include_str!("formats/2/alarm.itf.json"));
    dir
}

fn about(claim: &str) -> WorkDir {
    let dir = alarm();
    dir.edit(TRACE, "\"claim\":\"silent\"", &format!("\"claim\":\"{claim}\""));
    dir
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_wait_is_one_row_and_its_ticks_count_as_steps() {
    let dir = alarm();
    let text = dir.run(&format!("replay {TRACE}")).exits(0).says("fails after 1,000,002 steps").out;
    let rows: Vec<&str> = text.lines().skip_while(|line| !line.contains("step")).take(4).collect();
    let expected = [
        "   step    time  alarm",
        "      1       0    ●  alarm.arm: → armed",
        "1000001 1000000    ┊  1,000,000 ticks",
        "1000002 1000000    ●  alarm.ring: → ringing",
    ];
    assert_eq!(rows, expected);
    assert_eq!(parse(&dir.run(&format!("replay {TRACE} --json")).out)["steps"], 1_000_002);

    for (format, wait) in [("mermaid", "1,000,000 ticks"), ("svg", "1,000,000 ticks"), ("html", r#""step":1000001"#)] {
        let chart = dir.run(&format!("replay {TRACE} --format {format}")).exits(0).out;
        assert_eq!(chart.matches(wait).count(), 1, "{format}");
        assert!(chart.contains("1000002") && chart.len() < 100_000, "{format}");
    }
    assert_eq!(dir.run(&format!("replay {TRACE} --log-of alarm")).exits(0).out, "{\"tick\":1000000}\n");
}

#[test]
fn a_claim_that_fails_within_a_wait_is_explained_at_its_tick() {
    about("Patient")
        .run(&format!("replay {TRACE}"))
        .exits(0)
        .says("1,000,000 ticks")
        .says("Patient fails at step 700002")
        .says("Before that step the observer has state = waiting, waited = 700000.");
    about("prompt")
        .run(&format!("replay {TRACE}"))
        .exits(0)
        .says("prompt fails at step 501003")
        .says("`alarm.age > 1000` holds at steps 1002–1000002.")
        .says("There alarm.age = 501002.");
}

#[test]
fn a_wait_is_matched_against_an_edited_model() {
    let dir = alarm();
    dir.run(&format!("replay {TRACE} -D Delay=600000"))
        .exits(1)
        .says("600,000 ticks")
        .says("Step 600002 is no longer possible: tick.")
        .says("alarm takes ring");
    dir.run(&format!("replay {TRACE} -D Delay=1000001")).exits(1).says("Step 1000002 is no longer possible");

    // The new guard and its timer cut the wait into several.
    dir.edit("alarm.scn", "  trans ring:", "  trans from armed provided age > 5000 delay(70000, *);\n  trans ring:");
    dir.run(&format!("replay {TRACE}")).exits(0).says("1,000,000 ticks");
}

#[test]
fn a_wait_of_an_impossible_length_is_damage() {
    for ticks in ["0", "-1", "2147483648", "1e30"] {
        let dir = alarm();
        dir.edit(TRACE, "\"ticks\":1000000", &format!("\"ticks\":{ticks}"));
        dir.run(&format!("replay {TRACE} --expect-gone")).exits(2).says("damaged");
    }
}

#[test]
fn a_simulation_starts_and_goes_back_within_a_wait() {
    let dir = alarm();
    let typed = "print alarm.age + 1\nundo 100001\nsave long.json\nundo 699999\nsave short.json\n";
    dir.run_typing(&format!("simulate --interactive --from {TRACE} --at 800002"), typed)
        .exits(0)
        .says("After step 800002, at time 800001")
        .says("Patient fails at step 700002")
        .says("\n800002\n")
        .says("After step 700001, at time 700000")
        .says("After step 2, at time 1");

    let long = parse(&dir.read("long.json"));
    assert_eq!(long["#meta"]["rendez-format-version"], 2);
    assert_eq!(long["states"][2]["#meta"]["step"], json!({"kind": "wait", "ticks": 700_000}));
    assert_eq!(long["states"][2]["#meta"]["time"], 700_000);
    dir.run("replay long.json").exits(0);

    let short = parse(&dir.read("short.json"));
    assert_eq!(short["#meta"]["rendez-format-version"], 1);
    assert_eq!(short["states"][2]["#meta"]["step"], json!({"kind": "tick"}));
}

/// Once it is stuck nothing reads the clock, so the search sees one state where the system has a billion.
const STUCK: &str = "
module M;
  var x: clock(1000000000);
  state waiting, stuck;
  trans from waiting to stuck provided x >= 3;
end;
scenario s;
  modvar m: M;
  property returns: always(eventually(m.state = waiting));
  expect no_deadlock fails;
  expect returns fails;
end;";

#[test]
fn a_run_waits_until_a_dead_clock_has_stopped() {
    let dir = WorkDir::with(STUCK);
    dir.run("verify model.scn --engine explicit")
        .exits(0)
        .says("after 1,000,000,001 steps")
        .says("loops after 1,000,000,001 steps");

    let run = dir.run("verify model.scn --engine explicit --json").exits(0).first_run();
    let deadlock = named(&run["claims"], "no_deadlock");
    let lasso = named(&run["claims"], "returns");
    assert_eq!(deadlock["length"], 1_000_000_001);
    assert_eq!((&lasso["loop"], &lasso["length"]), (&json!(1_000_000_001), &json!(1_000_000_002)));

    let replay = |claim: &Value| dir.run(&format!("replay {}", claim["trace"].as_str().unwrap())).exits(0);
    replay(deadlock).says("999,999,997 ticks").says("Deadlock");
    replay(lasso).says("and again from step 1000000002");
}

#[test]
fn a_loop_with_steps_goes_round_until_a_dead_clock_has_stopped() {
    let busy = STUCK.replace("clock(1000000000);", "clock(21);").replace("  expect no_deadlock fails;\n", "");
    let dir = WorkDir::with(&busy.replace("x >= 3;", "x >= 3;\n  trans from stuck delay(2);"));
    let run = dir.run("verify model.scn --engine explicit --json").exits(0).first_run();
    let lasso = named(&run["claims"], "returns");

    let trace = parse(&dir.read(lasso["trace"].as_str().unwrap()));
    assert_eq!(trace["states"][trace["loop"].as_u64().unwrap() as usize]["m.x"], json!({"#bigint": "21"}));
    dir.run(&format!("replay {}", lasso["trace"].as_str().unwrap())).exits(0);
}

#[test]
fn a_checkpoint_keeps_long_and_short_waits() {
    let at_length = STUCK.replace("clock(1000000000)", "clock(1500)");
    for model in [STUCK.into(), at_length.replace("x >= 3", "x >= 1400")] {
        let dir = WorkDir::with(&model);
        let first = dir.run("verify model.scn --json --checkpoint saved").exits(0).first_run();
        let again = dir.run("verify model.scn --json --resume saved").exits(0).first_run();
        assert_eq!(again["resumed"]["finished"], true);
        assert_eq!(first["claims"], again["claims"]);
        assert!(dir.read(named(&again["claims"], "returns")["trace"].as_str().unwrap()).contains("\"wait\""));
    }
}
