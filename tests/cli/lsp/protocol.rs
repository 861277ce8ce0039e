//! What LSP 3.17 and JSON-RPC demand of any server.

use super::client::Editor;
use crate::support::WorkDir;
use serde_json::{Value, json};

const MODEL: &str = "// The limit.\nconst Most = 1 + 2;\ntype Pair = record left: 0..Most end;\n";

fn initialize(editor: &mut Editor, capabilities: Value) -> Value {
    editor.exchange("initialize", json!({ "capabilities": capabilities }))
}

#[test]
fn a_malformed_message_gets_an_error_and_the_server_goes_on() {
    let mut editor = Editor::unintroduced();
    let cases = [
        ("{", Value::Null, -32700),
        ("", Value::Null, -32700),
        (r#""\ud800\"#, Value::Null, -32700),
        ("[]", Value::Null, -32600),
        (r#"{"jsonrpc": "2.0", "id": 7, "method": 1}"#, json!(7), -32600),
        (r#"{"jsonrpc": "2.0", "id": {}, "method": "shutdown"}"#, Value::Null, -32600),
    ];
    for is_initialized in [false, true] {
        if is_initialized {
            initialize(&mut editor, json!({}));
        }
        for (text, id, code) in &cases {
            editor.send_text(text);
            let response = editor.receive();
            assert_eq!(response["jsonrpc"], "2.0");
            assert_eq!(response.get("id"), Some(id), "{text}");
            assert_eq!(response["error"]["code"], *code, "{text}");
        }
    }
    editor.exchange("shutdown", Value::Null);
    assert_eq!(editor.exit(), 0);
}

#[test]
fn a_length_that_is_never_reached_is_an_error() {
    let input = "Content-Length: 99999999999999999\r\n\r\n{}";
    WorkDir::with("").run_typing("lsp", input).exits(2).says("ends inside a message");
}

#[test]
fn half_of_a_surrogate_pair_is_one_column() {
    let mut editor = Editor::with("");
    let document = json!({ "uri": editor.uri("half.scn"), "languageId": "rendez", "version": 0, "text": "TEXT" });
    let message = json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } });
    // Two halves in the wrong order, a whole pair, and a backslash before `ud800`: ten columns.
    editor.send_text(&message.to_string().replace("TEXT", r"/*\udd1e\ud834\ud834\udd1e\\ud800*/ const A = B;"));
    let problems = editor.problems("half.scn");
    assert!(problems[0].starts_with("0:25-26 "), "{problems:?}");
}

#[test]
fn before_initialize_requests_are_refused_and_notifications_dropped() {
    let mut editor = Editor::unintroduced();
    editor.edit("early.scn", "const A = ;");
    assert_eq!(editor.exchange("shutdown", Value::Null)["error"]["code"], -32002);
    assert!(initialize(&mut editor, json!({}))["result"].is_object());
    assert_eq!(initialize(&mut editor, json!({}))["error"]["code"], -32600);
    assert_eq!(editor.problems("early.scn"), [""; 0]);
}

#[test]
fn exit_may_come_at_any_time() {
    assert_eq!(Editor::unintroduced().exit(), 1);
    let mut editor = Editor::unintroduced();
    initialize(&mut editor, json!({}));
    assert_eq!(editor.exit(), 1);
}

#[test]
fn messages_may_come_before_initialized() {
    let mut editor = Editor::unintroduced();
    initialize(&mut editor, json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } }));
    editor.notify("$/setTrace", json!({ "value": "off" }));
    editor.edit("model.scn", "const A = B;");
    assert_eq!(editor.problems("model.scn").len(), 1);
    editor.notify("initialized", json!({}));
    assert_eq!(editor.receive()["method"], "client/registerCapability");
}

#[test]
fn an_editor_gets_only_what_it_has_announced() {
    let mut editor = Editor::capable_of(json!({}), MODEL);
    let hover = editor.within("hover", "model.scn", "0..§Most");
    let text = "// The limit.\nconst Most = 1 + 2\n- value 3\n";
    assert_eq!(hover["contents"], json!({ "kind": "plaintext", "value": text }));

    let symbols = editor.about("documentSymbol", "model.scn", json!({}));
    let field = symbols.as_array().unwrap().last().unwrap();
    assert_eq!((&field["name"], &field["containerName"]), (&json!("left"), &json!("Pair")));
    assert_eq!(field["location"]["uri"], editor.uri("model.scn"));

    let completions = editor.within("completion", "model.scn", "0..§Most");
    for list in [symbols, completions] {
        let greatest = list.as_array().unwrap().iter().map(|entry| entry["kind"].as_u64().unwrap()).max();
        assert!(greatest.unwrap() <= 18, "{list}");
    }
}

#[test]
#[cfg(unix)]
fn a_host_is_not_taken_for_a_folder() {
    let mut editor = Editor::with("");
    editor.dir.write("limits.rdz", "const Most = 3;");
    // The first folder of the path now stands where a host does.
    let [model, limits] = ["remote.scn", "limits.rdz"].map(|name| editor.uri(name).replace("file:///", "file://"));
    editor.edit(&model, "import \"limits.rdz\"; const A = Most;");
    assert_eq!(editor.problems(&model).len(), 1);
    editor.edit(&limits, "const Most = 4;");
    assert_eq!(editor.problems(&model), [""; 0]);
    assert_eq!(editor.within("definition", &model, "= §Most")[0]["uri"], limits);
}
