//! Checkpoints of every format open, and those that are damaged or of another run are refused.
//!
//! The files in `checkpoints/1` and `checkpoints/2` were written in those formats, and must never be edited.

use crate::long_runs::{VERIFY, essence};
use crate::support::{WorkDir, named, project_file};
use serde_json::{Value, json};

/// Each sample of `relay.scn`: its name, its flags, and its stored states in formats 1 and 2.
const RELAY_SAMPLES: [(&str, &str, [u64; 2]); 4] = [
    ("plain", "--reduce none", [369, 369]),
    ("symmetry", "", [399, 339]),
    ("por", "--reduce dead,por,leap --claim bounded --claim nobody_asks", [398, 342]),
    ("finished", "", [499, 499]),
];

fn relay_sample(format: usize, name: &str) -> WorkDir {
    let dir = WorkDir::with(include_str!("checkpoints/relay.scn"));
    let file = project_file(&format!("tests/cli/checkpoints/{format}/relay-{name}.checkpoint"));
    dir.write("saved/run-1.checkpoint", std::fs::read(file).unwrap());
    dir
}

#[test]
fn a_search_goes_on_from_each_format_to_the_same_result() {
    for (name, flags, stored) in RELAY_SAMPLES {
        for (format, stored) in (1..).zip(stored) {
            let dir = relay_sample(format, name);
            let line = format!("verify model.scn --json --coverage --threads 1 {flags}");
            let done = dir.run(&format!("{line} --resume saved")).exits(0);
            assert_eq!(done.err, "", "{name} in format {format}");
            assert_eq!(done.first_run()["resumed"], json!({"states": stored, "finished": name == "finished"}));

            let resumed = essence(done);
            dir.run(&format!("replay {}", named(&resumed[0]["claims"], "nobody_asks")["trace"])).exits(0);
            assert_eq!(resumed, essence(dir.run(&line).exits(0)), "{name} in format {format}");
        }
    }
}

#[test]
fn format_2_tells_lists_of_reductions_apart() {
    let line = "verify model.scn --resume saved --claim bounded --claim nobody_asks";
    relay_sample(2, "por").run(line).exits(2).says("saved with `--reduce dead,por,leap`, not `--reduce auto`");
}

/// The start and the end of each frame's content.
fn frames(file: &[u8]) -> Vec<std::ops::Range<usize>> {
    let mut frames = Vec::new();
    let mut position = 12;
    while position < file.len() {
        let length = u64::from_le_bytes(file[position..][..8].try_into().unwrap()) as usize;
        frames.push(position + 8..position + 8 + length);
        position += 8 + length + 4;
    }
    frames
}

fn mend_checksums(file: &mut [u8]) {
    let mut checksum = crc32fast::Hasher::new();
    for frame in frames(file) {
        checksum.update(&file[frame.clone()]);
        file[frame.end..][..4].copy_from_slice(&checksum.clone().finalize().to_le_bytes());
    }
}

/// A change may also give another sound file, which is believed. Running the command asserts that none panics.
#[test]
fn numbers_are_checked_even_under_right_checksums() {
    let mut random = fastrand::Rng::with_seed(13);
    let mut refused = 0;
    for format in [1, 2] {
        let dir = relay_sample(format, "plain");
        let whole = std::fs::read(dir.path("saved/run-1.checkpoint")).unwrap();
        let after_heading = &frames(&whole)[1..];
        for _ in 0..60 {
            let mut bytes = whole.clone();
            let frame = after_heading[random.usize(..after_heading.len())].clone();
            bytes[random.usize(frame)] ^= 1 << random.u32(..7);
            mend_checksums(&mut bytes);

            dir.write("saved/run-1.checkpoint", bytes);
            let done = dir.run("verify model.scn --reduce none --threads 1 --resume saved");
            refused += usize::from(done.err.contains("that the model cannot have"));
        }
    }
    assert!(refused >= 30, "{refused}");
}

/// With the folder that a release saved for it: the first run is finished, and the second is not.
fn sample() -> WorkDir {
    let dir = WorkDir::with(include_str!("checkpoints/dials.scn"));
    for name in ["run-1.checkpoint", "run-2.checkpoint"] {
        dir.write(&format!("saved/{name}"), std::fs::read(project_file("tests/cli/checkpoints/1").join(name)).unwrap());
    }
    dir
}

#[test]
fn a_sweep_resumes_though_its_source_was_saved_in_another_way() {
    let dir = sample();
    dir.write(
        "model.scn",
        format!("\u{feff}// Saved in another way.\r\n{}", dir.read("model.scn").replace('\n', "\r\n\t")),
    );
    let done = dir.run(&format!("{VERIFY} --resume saved")).exits(0);
    let finished: Vec<Value> = done.runs().iter().map(|run| run["resumed"]["finished"].clone()).collect();
    assert_eq!(finished, [true, false]);
    assert_eq!(essence(done), essence(dir.run(VERIFY).exits(0)));
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let dir = sample();
    let whole = std::fs::read(dir.path("saved/run-2.checkpoint")).unwrap();
    let refused = |bytes: &[u8], cause: &str| {
        dir.write("saved/run-2.checkpoint", bytes);
        dir.run(&format!("{VERIFY} --resume saved")).exits(2).says("cannot resume from").says(cause);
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
    let dir = sample();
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
        dir.run(&format!("verify model.scn {flags}")).exits(2).says(cause);
    }
    let lock = std::fs::File::create(dir.path("saved/rendez.lock")).unwrap();
    lock.lock().unwrap();
    dir.run(&format!("{VERIFY} --resume saved")).exits(2).says("another rendez");
    lock.unlock().unwrap();
    dir.edit("model.scn", "d.x < 2", "d.x < 3");
    dir.run(&format!("{VERIFY} --resume saved")).exits(2).says("another model");
}
