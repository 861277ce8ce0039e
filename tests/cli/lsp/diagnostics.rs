use super::client::{Editor, marked};
use crate::support::ABP;
use serde_json::json;

const NONE: [&str; 0] = [];
const IDLE: &str = "module Idle; state s (final); end;\n";

#[test]
fn errors_come_and_go_while_typing() {
    let mut editor = Editor::with(ABP);
    assert_eq!(editor.problems("model.scn"), NONE);
    let text = ABP.replace("delay(Timeout)", "delay(Timeot)").replace("tx.ack(b)", "tx.ack(true)");
    editor.edit("model.scn", &text);
    let unknown = marked(&text, "«Timeot»") + " unknown name `Timeot`\ndid you mean `Timeout`?";
    let mistyped = marked(&text, "ack(«true»)") + " expected a number, found a boolean";
    assert_eq!(editor.problems("model.scn"), [unknown, mistyped]);
    let text = ABP.replace("when down.indication;", "when down.indication(x);");
    editor.edit("model.scn", &text);
    let unused = marked(&text, "(«x»)") + " warning: `x` is never used\nwrite `_` to match anything";
    assert_eq!(editor.problems("model.scn"), [unused]);
    editor.close("model.scn");
    assert_eq!(editor.problems("model.scn"), NONE);
}

#[test]
fn a_broken_file_shows_each_syntax_error_and_no_echo() {
    let text = ABP.replace("var bit, held: Bit;", "var bit, held Bit;").replace("Timeout = 2", "Timeout =");
    let problems = Editor::with(&text).problems("model.scn");
    let places: Vec<_> = problems.iter().map(|one| one.split_once(" expected ").unwrap().0).collect();
    assert_eq!(places, [marked(&text, "held «Bit»"), marked(&text, "Timeout =«;»")]);
}

#[test]
fn columns_count_utf16_units_and_any_line_end_counts() {
    let mut editor = Editor::with("\u{feff}const A = B;\r\n/* 𝄞é */ const größe = C;\rconst D = E;");
    let expected = ["0:11-12", "1:24-25", "2:10-11"];
    assert_eq!(editor.problems("model.scn").iter().map(|one| &one[..7]).collect::<Vec<_>>(), expected);
}

#[test]
fn an_import_is_read_from_the_editor_before_the_disk() {
    let mut editor = Editor::with("import \"my café/sizes.rdz\";\nconst Twice = 2 * Size;");
    let sizes = "my café/sizes.rdz";
    assert!(editor.problems("model.scn")[0].starts_with("0:7-26 cannot read"));
    editor.edit(sizes, "const Size = 1;");
    assert_eq!(editor.problems("model.scn"), NONE);
    editor.dir.write(sizes, "\nconst Size = nothing;");
    assert_eq!(editor.problems("model.scn"), NONE);
    editor.close(sizes);
    assert_eq!(editor.problems(sizes), ["1:13-20 unknown name `nothing`"]);
    assert_eq!(editor.problems("model.scn"), ["0:7-26 in sizes.rdz:2: unknown name `nothing`"]);
    editor.dir.write(sizes, "const Size = 2;");
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": editor.uri(sizes), "type": 2 }] }));
    assert_eq!([editor.problems(sizes), editor.problems("model.scn")], [NONE, NONE]);
}

#[test]
fn an_error_inside_the_library_is_shown_at_its_import() {
    let text = "import environment;\nimport buffers;\ntype Big = array [1..999] of 0..1;
        scenario s; modvar f: Fifo(Big, 99); end;";
    let problems = Editor::with(text).problems("model.scn");
    assert!(problems.iter().any(|one| one.starts_with("1:7-14 in buffers.rdz:")), "{problems:?}");
}

#[test]
fn a_sweep_is_checked_at_both_ends_and_not_gone_through() {
    let sweep = |varies: &str| {
        format!("{IDLE}scenario s; {varies}\nconst C = 1 div (A + B - 1996); modvar m: Idle; property p: C < 9; end;")
    };
    let mut editor = Editor::with(&sweep("vary A in 0..999; vary B in 0..999 provided B < A - 1;"));
    assert!(editor.problems("model.scn")[0].starts_with("2:10-30 cannot compute this constant"));
    editor.edit("model.scn", &sweep("vary A in 1994..1999; vary B in {0};"));
    assert_eq!(editor.problems("model.scn").len(), 1);
    editor.edit("model.scn", &sweep("vary A in 0..990; vary B in 0..990;"));
    assert_eq!(editor.problems("model.scn"), NONE);
    editor.edit("model.scn", &sweep("vary A in 0..2; vary B in 0..2 provided B > 2;"));
    assert_eq!(editor.problems("model.scn"), ["1:33-34 no value of `B` is left, so this sweep has no run"]);
}

#[test]
fn a_document_that_is_no_file_is_checked_too() {
    let mut editor = Editor::with("");
    editor.edit("untitled:Untitled-1", "import buffers;\nscenario s; modvar f: Fiffo; end;");
    assert_eq!(editor.problems("untitled:Untitled-1"), ["1:22-27 unknown module `Fiffo`\ndid you mean `Fifo`?"]);
}
