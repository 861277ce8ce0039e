//! `rendez fmt`. The layout itself is tested in its crate.

use crate::support::{ABP, WorkDir};

const UNTIDY: &str = "// Sizes.\r\nconst   A=1 ;B=A+1;";
const TIDY: &str = "// Sizes.\nconst A = 1;\n      B = A + 1;\n";

#[test]
fn check_only_lists_the_files_that_fmt_changes() {
    let dir = WorkDir::with(TIDY);
    dir.write("deep/sizes.rdz", format!("\u{feff}{UNTIDY}"));
    dir.write("notes.txt", UNTIDY);
    dir.run("fmt --check .").exits(1).says("sizes.rdz:1: not formatted").says("1 of 2 files would change.");
    assert!(dir.read("deep/sizes.rdz").ends_with(UNTIDY));
    dir.run("fmt .").exits(0).says("1 of 2 files changed.");
    assert_eq!([dir.read("deep/sizes.rdz"), dir.read("notes.txt")], [TIDY, UNTIDY]);
    dir.run("fmt --check model.scn deep").exits(0);
}

#[test]
fn a_file_that_does_not_parse_is_reported_and_left_alone() {
    let dir = WorkDir::with("const   A = ;");
    dir.write("other.rdz", UNTIDY);
    dir.write("latin.rdz", b"// \xe9\n");
    dir.run("fmt . missing.rdz").exits(2).says("model.scn:1:13").says("not UTF-8").says("cannot read missing.rdz");
    assert_eq!([dir.read("model.scn"), dir.read("other.rdz")], ["const   A = ;", TIDY]);
}

#[test]
fn a_saved_trace_still_replays() {
    let dir = WorkDir::with(&ABP.replace(", ", " ,").replace(" := ", ":="));
    let trace = dir.trace("--scenario ignores_the_bit", "ExactlyOnce");
    let before = dir.run(&format!("replay {trace}")).says("ExactlyOnce fails").code;
    dir.run("fmt model.scn").says("1 of 1 file changed.");
    dir.run(&format!("replay {trace}")).exits(before).says("ExactlyOnce fails");
}
