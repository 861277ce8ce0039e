//! `rendez lsp`, over the real protocol on standard input and output.

mod client;
mod completion;
mod diagnostics;
mod navigation;
mod protocol;

use crate::support::{ABP, WorkDir};
use client::{Editor, position};
use serde_json::{Value, json};

#[test]
fn wrong_requests_are_answered_and_the_server_goes_on() {
    let mut editor = Editor::with(ABP);
    assert_eq!(editor.exchange("textDocument/colorPresentation", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.exchange("textDocument/hover", json!({ "position": 1 }))["error"]["code"], -32602);
    editor.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    assert_eq!(editor.at("hover", "model.scn", far.clone()), Value::Null);
    assert_eq!(editor.at("definition", "missing.scn", far), Value::Null);
    assert_eq!(editor.exchange("shutdown", Value::Null)["result"], Value::Null);
    assert_eq!(editor.exchange("shutdown", Value::Null)["error"]["code"], -32600);
    assert_eq!(editor.exit(), 0);
}

#[test]
fn an_end_without_shutdown_is_a_failure() {
    assert_eq!(Editor::with(ABP).exit(), 1);
    WorkDir::with("").run_typing("lsp", "hello\n").exits(2).says("Language Server Protocol");
}

#[test]
fn formatting_replaces_the_text_and_keeps_the_editors_line_ends() {
    let mut editor = Editor::with("const  A=1;\r\n B=2; // 𝄞");
    let format = |editor: &mut Editor| {
        editor.about("formatting", "model.scn", json!({ "options": { "tabSize": 8, "insertSpaces": false } }))
    };
    let whole = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1, "character": 11 } });
    assert_eq!(format(&mut editor), json!([{ "range": whole, "newText": "const A = 1;\r\n      B = 2; // 𝄞\r\n" }]));
    editor.edit("model.scn", "const A = 1;\n");
    assert_eq!(format(&mut editor), json!([]));
    editor.edit("model.scn", "const  A = ;");
    assert_eq!(format(&mut editor), Value::Null);
}

/// Editors refuse an outline in which a name lies outside its symbol.
fn assert_nested(symbols: &Value, text: &str) {
    for symbol in symbols.as_array().into_iter().flatten() {
        let ends = [("range", "start"), ("selectionRange", "start"), ("selectionRange", "end"), ("range", "end")];
        let places = ends.map(|(range, end)| ["line", "character"].map(|part| symbol[range][end][part].as_u64()));
        assert!(places.is_sorted() && symbol["name"] != "", "{symbol}\n{text}");
        assert_nested(&symbol["children"], text);
    }
}

#[test]
fn no_edit_stops_the_server() {
    let models = [ABP, include_str!("../../conformance/patterns.scn"), include_str!("../../language/structure.scn")];
    let typed = [";", " end ", "(", ".", " if ", "\"", "/*", "𝄞", "@", " module ", "[i: ", " record ", "\r", " x "];
    let seeds = std::env::var("RENDEZ_EDITS").map_or(45, |count| count.parse().unwrap());
    let mut editor = Editor::with("");
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = models[seed as usize % 3].to_string();
        let mut offset = 0;
        for _ in 0..random.usize(1..5) {
            offset = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(offset + [0, 3, 30, 9000][random.usize(..4)]);
            text.replace_range(offset..end, if random.bool() { typed[random.usize(..typed.len())] } else { "" });
        }
        editor.edit("model.scn", &text);
        assert_nested(&editor.about("documentSymbol", "model.scn", json!({})), &text);
        for method in ["completion", "hover", "definition", "references"] {
            editor.at(method, "model.scn", position(&text, offset));
        }
    }
}
