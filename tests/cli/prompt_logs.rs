//! Logs with JSON values and `do` lines, and outputs that come late.

use crate::support::{Done, WorkDir};
use serde_json::json;

const CALLER: &str = "
    type Frame = enum stop, call(tries: 0..3; loud: boolean) end;
    module Caller; ip up: in boolean; tx: out Frame; var tries: 0..3; state idle (final), calling;
      trans from idle to calling when up(loud) begin output tx.call(0, loud) end;
      trans retry: from calling provided tries < 3 delay(2)
        begin tries := tries + 1; if tries = 3 then output tx.stop else output tx.call(tries, false) end end;
      trans reboot: from idle, calling to idle delay(0, *) begin reset end;
    end;
    module World; ip i: in Frame; o: out boolean; trans when i; trans begin output o(true) end; end;
    scenario s; modvar c: Caller; w: World; connect w.o to c.up; connect c.tx to w.i; end;";

const OPENING: &str = r#"{"in": "up", "message": true}
{"out": "tx", "message": {"call": {"tries": 0, "loud": true}}}"#;

fn conform(flags: &str, rest: &str) -> Done {
    let dir = WorkDir::with(CALLER);
    dir.write("log.jsonl", format!("{OPENING}\n{rest}"));
    dir.run(&format!("conform model.scn --of c --do reboot {flags} log.jsonl"))
}

#[test]
fn silence_draws_a_warning_and_departs_only_with_prompt() {
    conform("", r#"{"tick": 1000}"#).exits(0).says("an output is late");
    conform("--prompt", r#"{"tick": 1000}"#).exits(1).says("log.jsonl:3: the log departs at time 2");
    conform("--prompt", r#"{"tick": 2}"#).exits(1).says("is still owed at the end");
    assert_eq!(conform("--json", r#"{"tick": 1}"#).exits(0).first_run()["warnings"], json!([]));
}

#[test]
fn a_do_line_causes_its_transition() {
    conform("--prompt", "{\"do\": \"reboot\"}\n{\"tick\": 1000}").exits(0);
    conform("", r#"{"do": "rebot"}"#).exits(2).says("reboot");
}

#[test]
fn a_wrong_value_is_named_by_its_field() {
    let rest = "{\"tick\": 2}\n{\"out\": \"tx\", \"message\": {\"call\": {\"tries\": 2, \"loud\": false}}}";
    conform("", rest).exits(1).says("Its `tries` is 2, where the model has 1.");
}

#[test]
fn tests_take_each_state_and_branch_and_say_what_a_driver_must_cause() {
    let dir = WorkDir::with(CALLER);
    let run = dir.run("tests model.scn --of c --do reboot --messages json --json").exits(0).first_run();
    assert_eq!(run["coverage"]["missed"], json!([]));

    let mut lines = String::new();
    for test in run["tests"].as_array().unwrap() {
        lines += &dir.read(test["log"].as_str().unwrap());
        dir.run(&format!("conform model.scn --of c {}", test["log"])).exits(0);
    }
    assert!(lines.matches(r#"{"do":"reboot"}"#).count() >= 2, "{lines}");
    assert!(lines.contains(r#""message":"stop""#) && lines.contains(r#"{"call":{"tries":1,"loud":false}}"#), "{lines}");
}
