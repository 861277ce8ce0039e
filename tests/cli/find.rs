//! `rendez find`.

use crate::support::{Done, WorkDir, named};
use serde_json::{Value, json};

/// `patient` holds just if the timeout is longer than the reply can take.
const CALL: &str = "
const Timeout = 3; Reply = 6;
module Call;
  state waiting, answered (final), abandoned (final);
  trans answer: from waiting to answered delay(0, Reply);
  trans give_up: from waiting to abandoned delay(Timeout);
end;
system Calling;
  modvar call: Call;
  property patient: always(call.state <> abandoned);
end;
";

fn call_with(settings: &str) -> WorkDir {
    WorkDir::with(&format!("{CALL}scenario s of Calling; {settings} end;"))
}

fn document(done: &Done) -> Value {
    serde_json::from_str(&done.out).unwrap()
}

/// The exit code and the value.
fn find(dir: &WorkDir, arguments: &str) -> (i32, Value) {
    let done = dir.run(&format!("find model.scn --json {arguments}"));
    (done.code, document(&done)["value"].clone())
}

#[test]
fn the_boundary_comes_with_the_counterexample_beyond_it() {
    let dir = call_with("");
    let done = dir.run("find model.scn --least Timeout=1..100").exits(0);
    let done = done.says("assumes a single boundary").says("Timeout = 7 is the least value in 1..100");
    let done = done.says("At Timeout = 6, patient fails.").says("call.give_up");
    assert_eq!(done.out.matches("FAILS").count(), 1, "only the nearest failure is drawn");

    let replay = done.out.lines().find_map(|line| line.trim().strip_prefix("rendez ")).unwrap();
    dir.run(replay).exits(0).says("Timeout = 6");
    dir.run("find model.scn --greatest Reply=0..100 -D Timeout=9").exits(0).says("Reply = 8 is the greatest value");
}

#[test]
fn json_has_the_value_and_every_run() {
    let done = call_with("").run("find model.scn --least Timeout=1..100 --json").exits(0);
    assert_eq!(document(&done)["name"], "Timeout");
    assert_eq!(document(&done)["value"], 7);
    assert_eq!(document(&done)["complete"], true);

    let runs = done.runs();
    assert!(runs.len() <= 9, "it bisects");
    for (value, verdict) in [(6, "fails"), (7, "holds")] {
        let run = runs.iter().find(|run| run["constants"]["Timeout"] == value).unwrap();
        assert_eq!(named(&run["claims"], "patient")["verdict"], verdict);
    }
}

#[test]
fn both_ends_belong_to_the_range() {
    let dir = call_with("");
    let cases = [
        ("--least Timeout=7..20", 0, json!(7)),
        ("--least Timeout=9..20", 0, json!(9)),
        ("--least Timeout=1..7", 0, json!(7)),
        ("--least Timeout=7..7", 0, json!(7)),
        ("--least Timeout=1..6", 1, Value::Null),
        ("--greatest Reply=0..2", 0, json!(2)),
        ("--greatest Reply=2..9", 0, json!(2)),
        ("--greatest Reply=3..9", 1, Value::Null),
    ];
    for (arguments, code, value) in cases {
        assert_eq!(find(&dir, arguments), (code, value), "{arguments}");
    }
    dir.run("find model.scn --least Timeout=9..20").exits(0).says("the end of the range");
    dir.run("find model.scn --least Timeout=1..6").exits(1).says("No value of Timeout").says("call.give_up");
}

#[test]
fn a_value_must_hold_in_every_selected_run() {
    let scenarios =
        "scenario quick of Calling; const Reply = 1; end; scenario swept of Calling; vary Reply in 2..4; end;";
    let dir = WorkDir::with(&format!("{CALL}{scenarios}"));
    assert_eq!(find(&dir, "--least Timeout=1..20"), (0, json!(5)));
    assert_eq!(find(&dir, "--least Timeout=1..20 --keep-going"), (0, json!(5)));
    assert_eq!(find(&dir, "--least Timeout=1..20 --scenario quick"), (0, json!(2)));
    assert_eq!(find(&dir, "--greatest Reply=0..20 --scenario swept"), (0, json!(2)));
}

#[test]
fn a_claim_must_hold_even_if_it_is_expected_to_fail() {
    let dir = call_with("expect patient fails;");
    assert_eq!(find(&dir, "--least Timeout=1..20"), (0, json!(7)));
    let done = dir.run("find model.scn --least Timeout=1..20");
    assert_eq!(done.err.matches("expects `patient` to fail").count(), 1);

    let dir = call_with("property mute: always(call.state <> answered); expect mute fails;");
    assert_eq!(find(&dir, "--least Timeout=1..20"), (1, Value::Null));
    assert_eq!(find(&dir, "--least Timeout=1..20 --claim patient"), (0, json!(7)));
}

#[test]
fn a_bound_on_a_measure_is_a_claim_and_values_may_be_negative() {
    let dir = call_with("const Floor = 0; measure debt: if call.state = waiting then -4 else 0; expect debt >= Floor;");
    assert_eq!(find(&dir, "--greatest Floor=-20..20 --claim debt"), (0, json!(-4)));
}

#[test]
fn an_unknown_verdict_is_neither_safe_nor_unsafe() {
    // A lossy store finds the failure at 1, and can prove nothing at 10.
    let dir = call_with("");
    let arguments = "find model.scn --least Timeout=1..20 --store hash --memory 64M";
    dir.run(arguments).exits(3).says("Inconclusive: at Timeout = 10").says("At Timeout = 1, patient fails.");
    let done = dir.run(&format!("{arguments} --json")).exits(3);
    assert_eq!((&document(&done)["value"], &document(&done)["complete"]), (&Value::Null, &json!(false)));
    assert_eq!(done.runs().len(), 2);
}

#[test]
fn a_value_that_holds_is_no_answer_if_a_better_one_is_unknown() {
    let dir = WorkDir::with(
        "const N = 0;
         module Count; var n: 0..2000000000; state on (final); trans provided N = 2 begin n := (n + 1) mod 2000000000 end; end;
         scenario s; modvar count: Count; property large: N > 0; end;",
    );
    dir.run("find model.scn --least N=0..8 --memory 48M --threads 1").exits(3).says("At N = 4, all claims hold.");
    assert_eq!(find(&dir, "--least N=0..8 --memory 48M --threads 1"), (3, Value::Null));
}

#[test]
fn a_value_that_does_not_compile_ends_the_search() {
    let dir = call_with("");
    dir.run("find model.scn --least Timeout=-1..20").exits(2).says("cannot try Timeout = -1");
    let dir = call_with("measure m: 1; expect m <= 100 div (10 - Timeout);");
    dir.run("find model.scn --least Timeout=1..20").exits(2).says("cannot try Timeout = 10");
}

#[test]
fn the_compilers_warnings_are_shown_once() {
    let done = call_with("observer idle; end;").run("find model.scn --least Timeout=1..20").exits(0);
    assert_eq!(done.err.matches("holds whatever happens").count(), 1);
}

#[test]
fn wrong_arguments_are_refused() {
    let dir = call_with("");
    let cases = [
        ("", "--least"),
        ("--least Timeout=1..2 --greatest Reply=1..2", "cannot be used with"),
        ("--least Timeout", "NAME=LOW..HIGH"),
        ("--least Timeout=1..x", "`x` is no 64-bit integer"),
        ("--least Timeout=9..1", "as in 1..9"),
        ("--least Timeot=1..9", "--least: there is no constant named `Timeot`"),
        ("--least Timeout=1..9 -D Timeout=4", "leave out the -D"),
        ("--least Timeout=1..9 --scenario t", "no scenario named `t`"),
        ("--least Timeout=1..9 --mpi", "leave out --mpi"),
    ];
    for (arguments, message) in cases {
        dir.run(&format!("find model.scn {arguments}")).exits(2).says(message);
    }
}

#[test]
fn the_junit_report_is_that_of_the_deciding_value() {
    let dir = call_with("");
    dir.run("find model.scn --least Timeout=1..20 --junit report.xml").exits(0);
    assert!(dir.read("report.xml").contains("Timeout = 7") && !dir.read("report.xml").contains("<failure"));
    dir.run("find model.scn --least Timeout=1..5 --junit report.xml").exits(1);
    assert!(dir.read("report.xml").contains("Timeout = 5") && dir.read("report.xml").contains("<failure"));
}

#[test]
fn a_resumed_search_repeats_no_run() {
    let dir = call_with("vary Reply in 2..4;");
    assert_eq!(find(&dir, "--least Timeout=1..20 --checkpoint saved"), (0, json!(5)));
    let done = dir.run("find model.scn --least Timeout=1..20 --resume saved --json").exits(0);
    assert_eq!(document(&done)["value"], 5);
    assert!(done.runs().iter().all(|run| run["resumed"]["finished"] == true));
}
