//! Each file that a command writes is whole, old or new, and stays what it was: a link, a private file, a stream.

use crate::support::{ABP, Done, WorkDir};
use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Output};

const ESTELLE: &str = "specification s systemactivity; state a; initialize to a begin end; end.";

/// In `script`, `"$0"` is the command.
fn shell(dir: &WorkDir, script: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_rendez")]).current_dir(dir.path("")).output().unwrap()
}

fn all_files(dir: &WorkDir) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(dir.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_old_files() {
    let dir = WorkDir::with(ABP);
    dir.write("s.est", ESTELLE);
    let writers = [
        "verify model.scn --scenario hasty",
        "verify model.scn --scenario hasty --junit report.xml",
        "explore model.scn --scenario hasty --aut graph.aut",
        "explore model.scn --scenario hasty --dot graph.dot",
        "tests model.scn --scenario hasty --of sender",
        "import s.est -o s.scn",
    ];
    for line in writers {
        dir.run(line).exits(0);
    }
    dir.write("untidy.scn", format!("   {ABP}"));
    let before = all_files(&dir);
    let lines = || writers.into_iter().chain(["fmt untidy.scn", "new fresh"]);

    for line in lines() {
        // Without the signal, a write past the limit fails as it does on a full disk.
        Done::from(shell(&dir, &format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {line}"))).says("File too large");
        assert!(all_files(&dir) == before, "{line}");
    }
    for line in lines() {
        assert_eq!(shell(&dir, &format!("ulimit -c 0; ulimit -f 0; exec \"$0\" {line}")).status.code(), None, "{line}");
        let after = all_files(&dir);
        assert!(before.iter().all(|(path, content)| after[path] == *content), "{line}");
    }
}

#[test]
fn links_and_modes_are_kept() {
    let dir = WorkDir::with("");
    dir.write("real/m.scn", format!("   {ABP}"));
    std::fs::set_permissions(dir.path("real/m.scn"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real/m.scn", dir.path("link.scn")).unwrap();
    dir.run("fmt link.scn").exits(0).says("1 of 1 file changed");
    dir.run("fmt --check real/m.scn").exits(0);
    assert!(dir.path("link.scn").is_symlink());
    assert_eq!(dir.path("real/m.scn").metadata().unwrap().permissions().mode() & 0o777, 0o640);

    symlink("real/new.aut", dir.path("dangling.aut")).unwrap();
    dir.run("explore link.scn --scenario hasty --aut dangling.aut").exits(0);
    assert!(dir.read("real/new.aut").starts_with("des"));
    symlink("circle.aut", dir.path("circle.aut")).unwrap();
    dir.run("explore link.scn --scenario hasty --aut circle.aut").exits(2).says("symbolic links");
}

#[test]
fn streams_are_written_in_place() {
    let dir = WorkDir::with(ABP);
    dir.run("explore model.scn --scenario hasty --aut /dev/stdout").exits(0).says("des (0,");
    let report = dir.run("verify model.scn --scenario hasty --junit /dev/stderr").exits(0).err;
    roxmltree::Document::parse(&report).unwrap();

    dir.write("log", "earlier\n");
    Done::from(shell(&dir, r#""$0" explore model.scn --scenario hasty --aut /dev/stdout >> log"#)).exits(0);
    assert!(dir.read("log").starts_with("earlier\n") && dir.read("log").contains("des (0,"));

    let script = r#"mkfifo pipe; "$0" explore model.scn --scenario hasty --aut pipe & cat pipe; wait; test -p pipe"#;
    Done::from(shell(&dir, script)).exits(0).says("des (0,");
}

#[test]
fn printed_commands_run_whatever_the_folder_is_called() {
    let dir = WorkDir::with(ABP);
    for line in ["verify model.scn --scenario hasty --traces='-t r'", "new -- '-n w'"] {
        let out = dir.run(line).exits(0).out;
        let command = out.lines().find_map(|line| line.trim().strip_prefix("rendez ")).unwrap();
        dir.run(command).exits(0);
    }
}
