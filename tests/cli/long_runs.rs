//! Checkpoints: a run that is cut short in any way goes on to the same result.

use crate::support::{ABP, Desk, Done, named, project_file};
use serde_json::{Value, json};
use std::process::{Child, Command};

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

const VERIFY: &str = "verify model.scn --json --reduce none --coverage";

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

/// Starts a search that saves all the time, and waits until the checkpoint has grown past `bytes`.
fn saving(desk: &Desk, flags: &str, bytes: u64) -> Child {
    let mut child = desk.command(&format!("{VERIFY} {flags} --checkpoint-every 1ns")).spawn().unwrap();
    while !desk.path("saved/run-1.checkpoint").metadata().is_ok_and(|file| file.len() > bytes) {
        assert_eq!(child.try_wait().unwrap(), None, "the search ended first");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child
}

#[cfg(unix)]
#[test]
fn kills_and_signals_lose_nothing() {
    let desk = Desk::with(DIALS);
    let expected = essence(desk.run(VERIFY).exits(0));
    assert_eq!(expected[0]["states"], 6u64.pow(7));
    for (step, name) in (0..).zip(["KILL", "TERM", "KILL", "INT", "KILL"]) {
        let child =
            saving(&desk, &format!("--checkpoint saved --resume saved --threads {}", 1 + step % 2), step * 150_000);
        signal(child.id(), name);
        let output = child.wait_with_output().unwrap();
        if name != "KILL" {
            let run = Done::from(output).exits(3).first_run();
            assert_eq!((&run["stopped"], &run["checkpoint"]), (&json!("interrupt"), &json!("saved")));
            assert_eq!(named(&run["claims"], "fine")["verdict"], "unknown");
        }
    }
    let done = desk.run(&format!("{VERIFY} --resume saved --threads 3")).exits(0);
    assert!(done.first_run()["resumed"]["states"].as_u64().unwrap() > 70_000);
    assert_eq!(essence(done), expected);
    for claim in ["early", "late"] {
        desk.run(&format!("replay {}", named(&expected[0]["claims"], claim)["trace"])).exits(0);
    }
    assert_eq!(std::fs::read_dir(desk.path("saved")).unwrap().count(), 2, "no draft is left");
}

#[test]
fn a_search_that_ran_out_of_memory_goes_on_with_more() {
    let desk = Desk::with(&DIALS.replace("N = 7", "N = 9"));
    let line = "verify model.scn --json --reduce none --claim fine --threads 2";
    let cut = desk.run(&format!("{line} --checkpoint saved --memory 70M")).exits(3).first_run();
    let run = desk.run(&format!("{line} --resume saved")).exits(0).first_run();
    assert_eq!((&cut["stopped"], &cut["states"]), (&json!("memory"), &run["resumed"]["states"]));
    assert_eq!((&run["states"], &run["transitions"]), (&json!(6u64.pow(9)), &json!(9 * 5 * 6u64.pow(8))));
}

#[test]
fn finished_runs_are_reported_again_without_a_search() {
    let desk = Desk::with(ABP);
    let line = "verify model.scn --json --coverage --witness";
    let expected = essence(desk.run(&format!("{line} --checkpoint saved")).exits(0));
    std::fs::remove_dir_all(desk.path("traces")).unwrap();
    // No search would get anywhere in this time.
    assert_eq!(essence(desk.run(&format!("{line} --resume saved --timeout 1ns")).exits(0)), expected);
    assert!(desk.path("traces").exists());
    std::fs::remove_file(desk.path("saved/run-3.checkpoint")).unwrap();
    let done = desk.run(&format!("{line} --resume saved --checkpoint copy")).exits(0);
    let resumed: Vec<bool> = done.runs().iter().map(|run| run["resumed"]["finished"] == true).collect();
    assert_eq!(resumed[..4], [true, true, false, true]);
    assert_eq!(essence(done), expected);
    desk.run("verify model.scn --witness --resume copy").exits(0).says("this run was finished already");
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_last_checkpoint() {
    let desk = Desk::with(DIALS);
    let script = format!(
        "trap '' XFSZ; ulimit -f 200; exec \"$0\" {VERIFY} --checkpoint saved --checkpoint-every 1ns --memory 1G"
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_rendez")]).current_dir(desk.path(""));
    let mut child = shell.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut warning = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(child.stderr.as_mut().unwrap()), &mut warning).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(warning.contains("cannot save saved/run-1.checkpoint"), "{warning}");
    let run = desk.run(&format!("{VERIFY} --resume saved")).exits(0).first_run();
    assert_eq!((&run["resumed"]["finished"], &run["states"]), (&json!(false), &json!(6u64.pow(7))));
}

/// With the folder that a release saved for it: the first run is finished, and the second is not.
fn sample() -> Desk {
    let desk = Desk::with(include_str!("checkpoints/dials.scn"));
    for name in ["run-1.checkpoint", "run-2.checkpoint"] {
        desk.write(
            &format!("saved/{name}"),
            std::fs::read(project_file("tests/cli/checkpoints/1").join(name)).unwrap(),
        );
    }
    desk
}

#[test]
fn every_released_format_still_resumes() {
    let desk = sample();
    desk.write(
        "model.scn",
        format!("\u{feff}// Saved in another way.\r\n{}", desk.read("model.scn").replace('\n', "\r\n\t")),
    );
    let done = desk.run(&format!("{VERIFY} --resume saved")).exits(0);
    let finished: Vec<Value> = done.runs().iter().map(|run| run["resumed"]["finished"].clone()).collect();
    assert_eq!(finished, [true, false]);
    assert_eq!(essence(done), essence(desk.run(VERIFY).exits(0)));
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let desk = sample();
    let whole = std::fs::read(desk.path("saved/run-2.checkpoint")).unwrap();
    let refused = |bytes: &[u8], cause: &str| {
        desk.write("saved/run-2.checkpoint", bytes);
        desk.run(&format!("{VERIFY} --resume saved")).exits(2).says("cannot resume from").says(cause);
    };
    for at in (12..whole.len()).step_by(whole.len() / 8).chain([whole.len() - 1]) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x10;
        refused(&bytes, "it is damaged");
        refused(&whole[..at], "ends too soon");
    }
    refused(&[&whole[..], b"\n"].concat(), "it is damaged");
    refused(b"", "ends too soon");
    refused(b"some other file", "no checkpoint");
    refused(&[&whole[..8], &[3], &whole[9..]].concat(), "format version 3");
}

#[test]
fn another_runs_checkpoint_is_refused() {
    let desk = sample();
    for (flags, cause) in [
        ("--reduce none --resume saved --scenario large", "another model: `small`, not `large`"),
        ("--reduce none --resume saved --claim still", "chosen claims of `small` have changed"),
        ("--resume saved", "saved with `--reduce none`, not `--reduce auto`"),
        ("--checkpoint saved", "holds a checkpoint already"),
        ("--resume nowhere", "there is no checkpoint in it"),
        ("--checkpoint model.scn", "the name of a source file"),
        ("--checkpoint new --store hash", "need the exact store"),
        ("--checkpoint new --mpi", "cannot be used with"),
        ("--checkpoint-every 1m", "--checkpoint"),
    ] {
        desk.run(&format!("verify model.scn {flags}")).exits(2).says(cause);
    }
    let lock = std::fs::File::create(desk.path("saved/rendez.lock")).unwrap();
    lock.lock().unwrap();
    desk.run(&format!("{VERIFY} --resume saved")).exits(2).says("another rendez");
    lock.unlock().unwrap();
    desk.edit("model.scn", "d.x < 2", "d.x < 3");
    desk.run(&format!("{VERIFY} --resume saved")).exits(2).says("another model");
}

#[cfg(not(feature = "mpi"))]
#[test]
fn the_default_build_says_how_to_get_mpi() {
    Desk::with(ABP).run("verify model.scn --mpi").exits(2).says("--features mpi");
}
