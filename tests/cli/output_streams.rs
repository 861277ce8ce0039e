//! Standard output and error: colour, closed pipes and full disks.

use crate::support::{ABP, Done, WorkDir};

#[test]
fn colour_goes_only_where_it_is_wanted() {
    let dir = WorkDir::with(ABP);
    for line in ["verify model.scn --scenario hasty", "check absent.scn", "--help"] {
        let has_colour = |variables: &[&str]| {
            let mut command = dir.command(line);
            command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().map(|name| (name, "1")));
            let done = Done::from(command.output().unwrap());
            (done.out + &done.err).contains('\u{1b}')
        };
        assert!(!has_colour(&[]), "{line}");
        assert!(has_colour(&["CLICOLOR_FORCE"]), "{line}");
        assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]), "{line}");
    }
}

/// Commands that succeed, and between them write to standard output in every way that there is.
const WRITERS: [&str; 7] = [
    "check model.scn",
    "explore model.scn --scenario hasty --aut -",
    "verify model.scn --scenario hasty --json",
    "diagram model.scn --scenario hasty",
    "disasm model.scn",
    "tests model.scn --scenario hasty --of sender",
    "completions bash",
];

fn closed_pipe() -> std::io::PipeWriter {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    writer
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let dir = WorkDir::with(ABP);
    for (line, code) in WRITERS.map(|line| (line, 0)).into_iter().chain([("--help", 0), ("check absent.scn", 2)]) {
        let status = dir.command(line).stdout(closed_pipe()).stderr(closed_pipe()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_to_a_full_disk_is_an_error() {
    let dir = WorkDir::with(ABP);
    for line in WRITERS {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Done::from(dir.command(line).stdout(full).output().unwrap()).exits(2).says("cannot write to standard output");
    }
}
