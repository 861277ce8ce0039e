//! Checkpoints: a run that is cut short in any way goes on to the same result.

use crate::support::{ABP, Done, WorkDir, named};
use serde_json::{Value, json};
use std::process::{Command, Stdio};

/// 6 to the power of N states. `rare` fires only in the first rounds, and `late` breaks in the last.
pub const DIALS: &str = "
const N = 7;
module Dial;
  var x: 0..5;
  trans rare: provided x = 0 begin x := 1 end;
  trans provided x > 0 and x < 5 begin x := x + 1 end;
  trans never: provided x > 5;
end;
scenario dials;
  modvar d[i: 1..N]: Dial;
  property early: always(d[1].x < 2);
  property late: always(exists i: 1..N | d[i].x < 5);
  property fine: always(d[1].x = 0 implies d[2].x < 6);
  observer Once; var seen: boolean; trans when d[1].rare begin assert not seen; seen := true end; end;
  expect early fails; expect late fails; expect no_deadlock fails;
end;";

pub const VERIFY: &str = "verify model.scn --json --reduce none --coverage";

/// Without what may differ from one time to the next.
pub fn essence(done: Done) -> Vec<Value> {
    let mut runs = done.runs();
    for run in runs.iter_mut().filter_map(Value::as_object_mut) {
        ["seconds", "resumed", "ranks", "beyond_partition"].iter().for_each(|key| _ = run.remove(*key));
    }
    runs
}

pub fn signal(process: u32, name: &str) {
    Command::new("sh").args(["-c", "kill -$0 $1", name, &process.to_string()]).status().unwrap();
}

/// Saves after every round, and can write no file of more than so many blocks. `prelude` comes first in its shell.
#[cfg(unix)]
fn with_file_limit(dir: &WorkDir, prelude: &str, blocks: u32, flags: &str) -> Command {
    let line = format!("{VERIFY} --checkpoint saved --resume saved --checkpoint-every 1ns {flags}");
    let script = format!("{prelude} ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {line}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_rendez")]).current_dir(dir.path(""));
    shell.stdout(Stdio::null()).stderr(Stdio::piped());
    shell
}

fn files_in_saved(dir: &WorkDir) -> usize {
    std::fs::read_dir(dir.path("saved")).unwrap().count()
}

/// The system kills a process whose file passes the limit. So each kill comes in the middle of a save.
#[cfg(unix)]
#[test]
fn kills_lose_nothing() {
    let dir = WorkDir::with(DIALS);
    let expected = essence(dir.run(VERIFY).exits(0));
    assert_eq!(expected[0]["states"], 6u64.pow(7));

    for (blocks, threads) in [(50, 1), (300, 2), (600, 1), (1200, 2)] {
        let status = with_file_limit(&dir, "", blocks, &format!("--threads {threads}")).output().unwrap().status;
        assert_eq!(status.code(), None, "it was not killed");
        assert!(files_in_saved(&dir) <= 3, "the lock, the checkpoint, and a draft if the file system names it");
    }
    dir.write("saved/.run-1.checkpoint.Xy12Zw", "a draft");

    let done = dir.run(&format!("{VERIFY} --resume saved --threads 3")).exits(0);
    let resumed = &done.first_run()["resumed"];
    assert_eq!(resumed["finished"], false);
    assert!(resumed["states"].as_u64().unwrap() > 40_000, "{resumed}");
    assert_eq!(essence(done), expected);
    for claim in ["early", "late"] {
        dir.run(&format!("replay {}", named(&expected[0]["claims"], claim)["trace"])).exits(0);
    }
    assert_eq!(files_in_saved(&dir), 2, "no draft is left");
}

/// With 6 to the power of 40 states, nothing but the signal ends the search. What is asserted holds wherever it does.
#[cfg(unix)]
#[test]
fn signals_lose_nothing() {
    for name in ["TERM", "INT"] {
        let dir = WorkDir::with(&DIALS.replace("N = 7", "N = 40"));
        let mut child = dir.command(&format!("{VERIFY} --checkpoint saved --checkpoint-every 1ns")).spawn().unwrap();
        // The handlers are in place before the first save.
        while !dir.path("saved/run-1.checkpoint").exists() {
            assert_eq!(child.try_wait().unwrap(), None, "the search ended by itself");
            std::thread::yield_now();
        }
        signal(child.id(), name);

        let cut = Done::from(child.wait_with_output().unwrap()).exits(3).first_run();
        assert_eq!(cut["stopped"], "interrupt");
        assert_eq!(cut["checkpoint"], "saved");
        assert_eq!(named(&cut["claims"], "fine")["verdict"], "unknown");

        let resumed = dir.run(&format!("{VERIFY} --resume saved --timeout 1ns")).exits(3).first_run();
        assert_eq!(resumed["resumed"]["states"], cut["states"]);
    }
}

#[test]
fn a_search_that_ran_out_of_memory_goes_on_with_more() {
    let dir = WorkDir::with(&DIALS.replace("N = 7", "N = 9"));
    let line = "verify model.scn --json --reduce none --claim fine --threads 2";
    let cut = dir.run(&format!("{line} --checkpoint saved --memory 70M")).exits(3).first_run();
    let run = dir.run(&format!("{line} --resume saved")).exits(0).first_run();
    assert_eq!((&cut["stopped"], &cut["states"]), (&json!("memory"), &run["resumed"]["states"]));
    assert_eq!((&run["states"], &run["transitions"]), (&json!(6u64.pow(9)), &json!(9 * 5 * 6u64.pow(8))));
}

#[test]
fn finished_runs_are_reported_again_without_a_search() {
    let dir = WorkDir::with(ABP);
    let line = "verify model.scn --json --coverage --witness";
    let expected = essence(dir.run(&format!("{line} --checkpoint saved")).exits(0));
    std::fs::remove_dir_all(dir.path("traces")).unwrap();
    // No search would get anywhere in this time.
    assert_eq!(essence(dir.run(&format!("{line} --resume saved --timeout 1ns")).exits(0)), expected);
    assert!(dir.path("traces").exists());
    std::fs::remove_file(dir.path("saved/run-3.checkpoint")).unwrap();
    let done = dir.run(&format!("{line} --resume saved --checkpoint copy")).exits(0);
    let resumed: Vec<bool> = done.runs().iter().map(|run| run["resumed"]["finished"] == true).collect();
    assert_eq!(resumed[..4], [true, true, false, true]);
    assert_eq!(essence(done), expected);
    dir.run("verify model.scn --witness --resume copy").exits(0).says("this run was finished already");
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_last_checkpoint() {
    let dir = WorkDir::with(&DIALS.replace("N = 7", "N = 6"));
    // Without the signal, a write past the limit fails as it does on a full disk.
    let output = with_file_limit(&dir, "trap '' XFSZ;", 40, "--threads 1").output().unwrap();
    Done::from(output).exits(0).says("cannot save saved/run-1.checkpoint");

    let run = dir.run(&format!("{VERIFY} --resume saved")).exits(0).first_run();
    assert_eq!(run["states"], 6u64.pow(6));
    assert_eq!(files_in_saved(&dir), 2, "no draft is left");
}

#[cfg(not(feature = "mpi"))]
#[test]
fn the_default_build_says_how_to_get_mpi() {
    WorkDir::with(ABP).run("verify model.scn --mpi").exits(2).says("--features mpi");
}
