//! `rendez drive` tells correct implementations from faulty ones.

use crate::support::{Done, WorkDir, project_file};
use serde_json::json;

const TCP: &str = include_str!("../drive/tcp.rdz");

/// A structure with a timer inside, and a transition that nothing causes.
const STAGES: &str = "
    const Wait = 2; Top = 3;
    module Counter; ip i: in boolean; o: out 0..3; var n: 0..3;
      trans when i begin n := min(n + 1, Top); output o(n) end;
      trans reboot: any k: 0..1 do begin n := k end;
    end;
    module Holder; ip i: in 0..3; o: out 0..3; var held: 0..3; state empty (final), full;
      trans to full when i(v) begin held := v end;
      trans from full to empty delay(Wait) begin output o(held) end;
    end;
    module Both; ip i: in boolean; o: out 0..3; modvar counter: Counter; holder: Holder;
      attach i to counter.i; connect counter.o to holder.i; attach o to holder.o;
    end;
    module World; ip i: in 0..3; o: out boolean; end;
    scenario s; modvar both: Both; world: World; connect world.o to both.i; connect both.o to world.i; end;";

fn drive_tcp(dir: &WorkDir, flags: &str, fault: &str) -> Done {
    let program = project_file("tests/drive/tcp.py");
    dir.run(&format!("drive model.scn --of tcp {flags} -- python3 '{}' 2 5 {fault}", program.display()))
}

#[test]
#[ignore = "needs Python"]
fn a_correct_tcp_passes_with_all_covered() {
    let run = drive_tcp(&WorkDir::with(TCP), "--json", "").exits(0).first_run();
    assert_eq!(run["conforms"], true);
    assert_eq!(run["coverage"]["missed"], json!([]));
}

#[test]
#[ignore = "needs Python"]
fn each_faulty_tcp_is_caught_and_its_departure_is_a_regression_test() {
    let dir = WorkDir::with(TCP);
    for fault in
        ["never_retransmits", "silent_in_closing", "keeps_old_timer", "takes_any_reset", "wrong_ack_when_crossed"]
    {
        let run = drive_tcp(&dir, "--json", fault).exits(1).first_run();
        // The old timer takes five steps to TIME_WAIT, its five ticks, and a segment between them.
        assert!(run["length"].as_u64().unwrap() <= 11, "{fault} is not shrunk: {run}");

        let log = &run["log"];
        drive_tcp(&dir, &format!("--repeat {log}"), fault).exits(1);
        drive_tcp(&dir, &format!("--repeat {log}"), "").exits(0);
        dir.run(&format!("conform model.scn --of tcp --prompt {log}")).exits(1);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_wrong_value_is_named_by_its_field() {
    drive_tcp(&WorkDir::with(TCP), "", "wrong_ack_when_crossed")
        .exits(1)
        .says("Its `ack` is ")
        .says("not in the model");
}

fn drive_stages(dir: &WorkDir, flags: &str, player_flags: &str) -> Done {
    let both = "model.scn --of both --do counter.reboot";
    let act = format!("'{}' act {both} {player_flags}", env!("CARGO_BIN_EXE_rendez"));
    dir.run(&format!("drive {both} --runs 30 {flags} -- sh -c \"tee heard.jsonl | {act}\""))
}

#[test]
fn a_structure_is_driven_at_its_own_ips() {
    let dir = WorkDir::with(STAGES);
    drive_stages(&dir, "", "").exits(0).says("No departure from both");
    assert!(dir.read("heard.jsonl").contains(r#"{"do":"counter.reboot","values":[1]}"#));

    drive_stages(&dir, "", "-D Wait=3").exits(1).says("stays silent, though an output is due");
    drive_stages(&dir, "", "-D Wait=1").exits(1).says("which the model cannot");
    drive_stages(&dir, "", "-D Top=2").exits(1).says(r#"sends {"out":"o","message":2}"#);
}

#[test]
fn the_same_seed_gives_the_same_runs() {
    let dir = WorkDir::with(STAGES);
    let heard = |seed: u64| {
        drive_stages(&dir, &format!("--seed {seed}"), "").exits(0);
        dir.read("heard.jsonl")
    };
    assert_eq!(heard(7), heard(7));
    assert_ne!(heard(7), heard(8));
}

#[test]
fn another_departure_leaves_the_saved_one_alone() {
    let dir = WorkDir::with(STAGES);
    let saved = |player_flags| drive_stages(&dir, "--json", player_flags).exits(1).first_run()["log"].clone();
    let first = saved("-D Wait=3");
    assert_ne!(saved("-D Top=2"), first);
    assert_eq!(saved("-D Wait=3"), first);
}
