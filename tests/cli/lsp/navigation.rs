use super::client::{Editor, columns, marked};
use crate::support::ABP;
use serde_json::{Value, json};

/// Each as `file line:column-column`, counted from 0.
fn places(locations: Value) -> Vec<String> {
    let place = |one: &Value| {
        format!("{} {}", one["uri"].as_str().unwrap().rsplit('/').next().unwrap(), columns(&one["range"]))
    };
    locations.as_array().into_iter().flatten().map(place).collect()
}

fn hover(editor: &mut Editor, passage: &str) -> String {
    editor.within("hover", "model.scn", passage)["contents"]["value"].as_str().unwrap_or_default().into()
}

const DEFINITIONS: [(&str, &str); 16] = [
    ("delay(Time§out)", "const «Timeout» = 5"),
    ("tx: out §Frame", "«Frame» = enum"),
    ("ip up: Service(§provider)", "Service(user, «provider»)"),
    ("held§ := [m]", "var «held»: sequence"),
    ("begin §held := v", "var bit, «held»"),
    ("held := §v;", "when up.request(«v»)"),
    ("to §waiting when", "(final), «waiting»"),
    ("state = §idle or", "state «idle» (final)"),
    ("from §idle to owing", "state «idle», owing"),
    ("output §tx.ack", "«tx»: out Frame;\n     rx: in Frame;\n  var expected"),
    ("output tx.§ack", "«ack»(bit: Bit)"),
    ("@bob.down.§indication", "«indication»(v: Bit)"),
    ("connect §forth.get", "«forth», back"),
    ("connect forth.§get", "«get»: out T"),
    ("hasty of §abp", "system «abp»"),
    ("check §ExactlyOnce", "observer «ExactlyOnce»"),
];

#[test]
fn each_kind_of_name_leads_to_its_own_declaration_even_in_a_broken_file() {
    let broken = ABP.replace("lost := lost + 1 end;", "if lost < # ").replace("Losses in 0..2;", "Losses in 0..");
    for text in [ABP, &broken] {
        let mut editor = Editor::with(text);
        for (passage, place) in DEFINITIONS {
            let place = marked(text, place);
            assert_eq!(
                places(editor.within("definition", "model.scn", passage)),
                [format!("model.scn {place}")],
                "{passage}"
            );
        }
    }
}

#[test]
fn fields_transitions_and_replacements_have_definitions() {
    let mut editor = Editor::with(
        "type R = record größe: 0..1 end;
module M; var r: R; trans t: delay(1) begin /* 𝄞 */ r.größe := 1; restart t end; end;
scenario s; modvar m: M; property p: EF(@m.t); replace in M; trans t: delay(2); end; end;",
    );
    let expected =
        [("r.§größe", "0:16-21"), ("restart §t", "1:26-27"), ("trans §t: delay(2)", "1:26-27"), ("@m.§t", "2:67-68")];
    for (passage, place) in expected {
        assert_eq!(
            places(editor.within("definition", "model.scn", passage)),
            [format!("model.scn {place}")],
            "{passage}"
        );
    }
}

#[test]
fn a_library_name_leads_to_a_file_that_the_editor_can_open() {
    let mut editor = Editor::with("import buffers; scenario s; modvar f: Fifo(boolean, 1); end;");
    let found = editor.within("definition", "model.scn", "§Fifo")[0].clone();
    let text = std::fs::read_to_string(found["uri"].as_str().unwrap().strip_prefix("file://").unwrap()).unwrap();
    let line = text.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap();
    assert!(line.starts_with("module Fifo("), "{line}");
    assert_eq!(places(editor.within("definition", "model.scn", "§buffers")), ["buffers.rdz 0:0-0"]);
}

#[test]
fn references_reach_files_that_are_not_open_and_skip_namesakes() {
    let mut editor = Editor::with("const Size = 1;\nmodule M(Size: integer); var n: 0..Size; end;\ntype T = 0..Size;");
    editor.dir.write("deep/user.scn", "import \"../model.scn\";\nscenario s; const Size = 2;\nmodvar m: M(Size); end;");
    editor.dir.write("stranger.rdz", "const Size = 3; Twice = 2 * Size;");
    let expected = ["user.scn 1:18-22", "user.scn 2:12-16", "model.scn 0:6-10", "model.scn 2:12-16"];
    assert_eq!(places(editor.within("references", "model.scn", "T = 0..§Size")), expected);
    let params = json!({ "position": { "line": 1, "character": 9 }, "context": { "includeDeclaration": false } });
    assert_eq!(places(editor.about("references", "model.scn", params)), ["model.scn 1:35-39"]);
}

#[test]
fn hover_shows_declarations_types_and_values() {
    let mut editor = Editor::with(&ABP.replace("type Bit", "const Twice = 2 * Timeout; // `both` ways\ntype Bit"));
    let twice = "```rendez\n// `both` ways\nconst Twice = 2 * Timeout\n```\n- value `10`\n";
    assert_eq!(hover(&mut editor, "§Twice"), twice);
    assert!(hover(&mut editor, "delay(§Timeout)").ends_with("- value `5`\n- value `2` in scenario `hasty`\n"));
    assert_eq!(
        hover(&mut editor, "§held := [m]"),
        "```rendez\nvar held: sequence [1] of T\n```\n- type `sequence [1] of Frame`\n"
    );
    assert_eq!(hover(&mut editor, "held := §v"), "```rendez\nv: 0..1\n```\n");
    assert_eq!(hover(&mut editor, "output up.§indication"), "```rendez\nindication(v: Bit)\n```\n");
    assert_eq!(hover(&mut editor, "§module"), "");
}

#[test]
fn hover_shows_where_a_clock_stops() {
    let mut editor = Editor::with(
        "const Max = 5;\ntype Age = clock(Max + 1);\nmodule M;\n  var ages: array [1..2] of Age;\n      x: clock(3);
           trans delay(ages[1], x + 6);\nend;\nscenario s; modvar m: M; end;",
    );
    assert_eq!(hover(&mut editor, "of §Age"), "```rendez\ntype Age = clock(Max + 1)\n```\n- type `clock(6)`\n");
    assert!(hover(&mut editor, "delay(§ages").ends_with("- type `array [1..2] of clock(6)`\n"));
    assert_eq!(hover(&mut editor, "§x + 6"), "```rendez\nvar x: clock(3)\n```\n");
    assert!(hover(&mut editor, "clock(§Max").ends_with("- value `5`\n"));
}

#[test]
fn the_outline_nests_and_survives_a_missing_end() {
    let names = |symbols: &Value| -> Vec<String> {
        symbols.as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap().into()).collect()
    };
    let mut editor = Editor::with("");
    for text in [ABP, &ABP.replace("b <> bit;\nend;", "b <> bit;\n")] {
        editor.edit("model.scn", text);
        let outline = editor.about("documentSymbol", "model.scn", json!({}));
        assert_eq!(names(&outline)[5..11], ["Service", "Link", "Sender", "Receiver", "User", "abp"]);
        let receiver = &outline[8];
        assert_eq!(
            names(&receiver["children"]),
            ["up", "tx", "rx", "expected", "listening", "trans when rx.data(b, v)"]
        );
        let line_of = |start| text.lines().position(|line| line.starts_with(start)).unwrap();
        let lines = [line_of("module Receiver"), line_of("module User") - 2];
        assert_eq!([&receiver["range"]["start"]["line"], &receiver["range"]["end"]["line"]], lines);
    }
}
