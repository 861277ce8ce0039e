//! `rendez replay`: the trace format, and traces of a model that has been edited since.

use crate::support::{ABP, WorkDir, project_file};
use serde_json::{Value, json};

/// The tests name steps of this trace. With more threads, another of the same length could be found first.
fn duplicate_delivery() -> (WorkDir, String) {
    let dir = WorkDir::with(ABP);
    let trace = dir.trace("--scenario ignores_the_bit --threads 1", "ExactlyOnce");
    (dir, trace)
}

#[test]
fn a_trace_is_itf() {
    let (dir, trace) = duplicate_delivery();
    let itf: Value = serde_json::from_str(&dir.read(&trace)).unwrap();
    let vars = itf["vars"].as_array().unwrap();
    let states = itf["states"].as_array().unwrap();
    assert_eq!(states.len(), 15);
    assert_eq!(itf["#meta"]["file"], "../model.scn");
    assert!(states.iter().all(|state| vars.iter().all(|name| state.get(name.as_str().unwrap()).is_some())));
    assert_eq!(states[0]["sender.bit"], json!({"#bigint": "0"}));
    assert_eq!(states[0]["sender.state"], json!({"tag": "idle", "value": {"#tup": []}}));
    assert_eq!(states[2]["forth.held"][0]["value"]["bit"], json!({"#bigint": "0"}));
}

#[test]
fn it_survives_unrelated_edits() {
    let (dir, trace) = duplicate_delivery();
    dir.edit(
        "model.scn",
        "  var bit, held: Bit;",
        "  // A new comment.\n  var extra: 0..9; held, bit: Bit;\n  trans provided extra > 0;",
    );
    dir.edit(
        "model.scn",
        "enum data(bit: Bit; v: Bit), ack(bit: Bit) end",
        "enum nak, ack(bit: Bit), data(bit: Bit; v: Bit) end",
    );
    dir.edit("model.scn", "begin held := v;", "begin extra := 0; held := v;");
    dir.edit("model.scn", "modvar alice: User(true); sender: Sender;", "modvar sender: Sender; alice: User(true);");
    dir.edit("model.scn", "trans retry:", "trans resend:");
    dir.run(&format!("replay {trace}")).exits(0).says("sender.resend");
    dir.run(&format!("replay {trace} --expect-gone")).exits(1);
}

#[test]
fn after_a_fix_it_says_where_the_run_ends() {
    let (dir, trace) = duplicate_delivery();
    dir.edit("model.scn", "if b = expected or not ChecksBit", "if b = expected");
    dir.run(&format!("replay {trace}"))
        .exits(1)
        .says("Step 14 is no longer possible: receiver sends indication")
        .says("receiver sends ack(0) to back");
    dir.run(&format!("replay {trace} --expect-gone")).exits(0);
}

#[test]
fn a_loop_must_close_and_be_fair() {
    let dir = WorkDir::with(include_str!("../conformance/liveness.scn"));
    let trace = dir.trace("--scenario starved --threads 1", "finishes");
    dir.run(&format!("replay {trace}")).exits(0).says("loop: from here on");
    dir.edit(
        "model.scn",
        "var b: boolean;\n  trans begin b := not b end;",
        "var b: boolean; n: 0..999;\n  trans begin b := not b; n := (n + 1) mod 3 end;",
    );
    dir.run(&format!("replay {trace}")).exits(0);
    dir.edit("model.scn", "(n + 1) mod 3", "(n + 1) mod 999");
    dir.run(&format!("replay {trace}")).exits(1).says("does not come back");
    dir.edit("model.scn", "(n + 1) mod 999", "0");
    dir.edit("model.scn", "trans from busy to done;", "trans from busy to done fair;");
    dir.run(&format!("replay {trace}")).exits(1).says("not fair");
}

#[test]
fn a_damaged_or_foreign_file_is_never_taken_for_a_fix() {
    let (dir, trace) = duplicate_delivery();
    let good = dir.read(&trace);
    let cases = [
        (good[..good.len() / 2].to_string(), "damaged"),
        (r##"{"#meta": {"format": "ITF"}, "vars": [], "states": []}"##.into(), "not a trace that Rendez wrote"),
        ("[1, 2]".into(), "no trace"),
        ("[".repeat(100_000), "no trace"),
        (good.replace("version\":1", "version\":99"), "format version 99"),
        (good.replace("]}\n", "], \"loop\": 99}"), "its loop starts at 99"),
        (good.replace("../model.scn", "../moved.scn"), "cannot find the trace's source"),
        (good.replace("\"claim\":\"ExactlyOnce\"", "\"claim\":\"Other\""), "does not check"),
        (good.replace("ack(0)", "ack(1)"), "damaged"),
        (good.replace("\"sender.bit\":{\"#bigint\":\"0\"}", "\"sender.bit\":{\"#bigint\":\"1\"}"), "damaged"),
    ];
    for (text, cause) in cases {
        dir.write(&trace, text);
        dir.run(&format!("replay {trace} --expect-gone")).exits(2).says(cause);
    }
}

#[test]
fn constants_of_any_type_travel_with_the_trace() {
    let dir = WorkDir::with(
        "type C = enum red, blue(n: -1..1) end; const Row: array [1..2] of boolean = [false, false];
         module M; end; scenario s; vary Colour in {blue(-1)}; vary Some in set of 1..1; modvar m: M;
         property p: Colour = red or Some <> {} or not Row[2]; check p; end;",
    );
    dir.run(&format!("replay '{}'", dir.trace("-D 'Row=[false, true]'", "p"))).exits(0);
}

/// These files were written by a release, and every later one must open them.
#[test]
fn every_released_format_still_replays() {
    let files_of = |version| std::fs::read_dir(project_file(&format!("tests/cli/formats/{version}"))).unwrap();
    let traces: Vec<_> = (1..=2).flat_map(files_of).map(|entry| entry.unwrap().path()).collect();
    assert!(traces.len() >= 6);
    for trace in traces {
        WorkDir::with("").run(&format!("replay '{}'", trace.display())).exits(0);
    }
}
