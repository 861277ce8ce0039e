//! `rendez fmt`. The layout itself is tested in its crate.

use crate::support::{ABP, Desk};

const UNTIDY: &str = "// Sizes.\r\nconst   A=1 ;B=A+1;";
const TIDY: &str = "// Sizes.\nconst A = 1;\n      B = A + 1;\n";

#[test]
fn check_only_lists_the_files_that_fmt_changes() {
    let desk = Desk::with(TIDY);
    desk.write("deep/sizes.rdz", format!("\u{feff}{UNTIDY}"));
    desk.write("notes.txt", UNTIDY);
    desk.run("fmt --check .").exits(1).says("sizes.rdz:1: not formatted").says("1 of 2 files would change.");
    assert!(desk.read("deep/sizes.rdz").ends_with(UNTIDY));
    desk.run("fmt .").exits(0).says("1 of 2 files changed.");
    assert_eq!([desk.read("deep/sizes.rdz"), desk.read("notes.txt")], [TIDY, UNTIDY]);
    desk.run("fmt --check model.scn deep").exits(0);
}

#[test]
fn a_file_that_does_not_parse_is_reported_and_left_alone() {
    let desk = Desk::with("const   A = ;");
    desk.write("other.rdz", UNTIDY);
    desk.write("latin.rdz", b"// \xe9\n");
    desk.run("fmt . missing.rdz").exits(2).says("model.scn:1:13").says("not UTF-8").says("cannot read missing.rdz");
    assert_eq!([desk.read("model.scn"), desk.read("other.rdz")], ["const   A = ;", TIDY]);
}

#[test]
fn a_saved_trace_still_replays() {
    let desk = Desk::with(&ABP.replace(", ", " ,").replace(" := ", ":="));
    let trace = desk.trace("--scenario ignores_the_bit", "ExactlyOnce");
    let before = desk.run(&format!("replay {trace}")).says("ExactlyOnce fails").code;
    desk.run("fmt model.scn").says("1 of 1 file changed.");
    desk.run(&format!("replay {trace}")).exits(before).says("ExactlyOnce fails");
}
