//! What users have stored with a release still opens. The files in `tests/released` must never be edited.

use crate::support::{WorkDir, project_file};

/// A copy, since resuming writes to a checkpoint's folder.
fn released_files() -> WorkDir {
    let dir = WorkDir::with("");
    let source = project_file("tests/released");
    for entry in walkdir::WalkDir::new(&source) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            dir.write(path.strip_prefix(&source).unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        }
    }
    dir
}

#[test]
fn every_trace_replays() {
    let dir = released_files();
    let traces: Vec<_> = std::fs::read_dir(dir.path("traces")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(traces.len(), 12);
    for trace in traces {
        dir.run(&format!("replay '{}'", trace.display())).exits(0);
    }
}

/// Each line of `checkpoints.txt` has a folder, the states that it holds, and the arguments that it was made with.
#[test]
fn every_checkpoint_resumes_with_all_its_states() {
    let dir = released_files();
    let listing = dir.read("checkpoints.txt");
    assert_eq!(listing.lines().count(), 3);
    for line in listing.lines() {
        let [folder, states, arguments] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let done = dir.run(&format!("verify {arguments} --resume checkpoints/{folder} --traces again --json")).exits(0);
        assert_eq!(done.err, "", "{line}");
        assert_eq!(done.first_run()["resumed"]["states"].to_string(), states);
    }
}
