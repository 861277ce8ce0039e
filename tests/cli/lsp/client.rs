//! A small editor: it frames messages itself and shares no code with the server.

use crate::support::WorkDir;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Only so that a server that hangs fails its test, and does not hold up the others.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Editor {
    pub dir: WorkDir,
    server: Child,
    incoming: Receiver<Value>,
    /// The last number that was given to a request or to a version of a document.
    counter: u64,
    texts: HashMap<String, String>,
    /// The latest `publishDiagnostics` by URI.
    published: HashMap<String, Value>,
}

/// A byte offset as the protocol gives it: a line, and a column in UTF-16 units.
pub fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    let line = before.matches('\n').count();
    let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": line, "character": character })
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let header = input.lines().next()?.ok()?;
    assert_eq!(input.lines().next()?.ok()?, "");
    let length = header.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    serde_json::from_reader(input.take(length)).ok()
}

/// A thread of its own reads, so that the server never blocks on a full pipe while a test writes to it.
fn read_in_background(output: ChildStdout) -> Receiver<Value> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut output = BufReader::new(output);
        while let Some(message) = read_message(&mut output) {
            if sender.send(message).is_err() {
                break;
            }
        }
    });
    receiver
}

impl Editor {
    /// With `model.scn` open, in an editor that understands all that the server can send.
    pub fn with(text: &str) -> Self {
        let kinds = json!({ "valueSet": Vec::from_iter(1..=25) });
        let document = json!({
            "hover": { "contentFormat": ["markdown", "plaintext"] },
            "completion": { "completionItemKind": kinds },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds },
            "publishDiagnostics": { "relatedInformation": true },
        });
        Self::capable_of(json!({ "textDocument": document }), text)
    }

    pub fn capable_of(capabilities: Value, text: &str) -> Self {
        let mut editor = Self::unintroduced();
        let answer = editor.exchange("initialize", json!({ "capabilities": capabilities, "rootUri": editor.uri("") }));
        assert_eq!(answer["result"]["capabilities"]["textDocumentSync"]["change"], 1);
        editor.notify("initialized", json!({}));
        editor.edit("model.scn", text);
        editor
    }

    /// With a server that has been sent nothing.
    pub fn unintroduced() -> Self {
        let dir = WorkDir::with("");
        dir.write(".temporary/keep", "");
        let mut server =
            dir.command("lsp").env("TMPDIR", dir.path(".temporary")).stderr(Stdio::inherit()).spawn().unwrap();
        let incoming = read_in_background(server.stdout.take().unwrap());
        Editor { dir, server, incoming, counter: 0, texts: HashMap::new(), published: HashMap::new() }
    }

    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            return name.into();
        }
        let path = self.dir.path("").canonicalize().unwrap().join(name);
        format!("file://{}", path.display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    fn send(&mut self, message: Value) {
        self.send_text(&message.to_string());
    }

    pub fn send_text(&mut self, body: &str) {
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let message =
            self.incoming.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no answer about {:?}", self.texts));
        if message["method"] == "textDocument/publishDiagnostics" {
            self.published.insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
        }
        message
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// The whole response.
    pub fn exchange(&mut self, method: &str, params: Value) -> Value {
        self.counter += 1;
        let id = self.counter;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        loop {
            let message = self.receive();
            if message["id"] == id {
                return message;
            }
        }
    }

    /// The result of a request about a document.
    pub fn about(&mut self, method: &str, name: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri(name) });
        let response = self.exchange(&format!("textDocument/{method}"), params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub fn at(&mut self, method: &str, name: &str, position: Value) -> Value {
        self.about(
            method,
            name,
            json!({ "position": position, "context": { "includeDeclaration": true, "triggerKind": 1 } }),
        )
    }

    /// At the `§` of a passage that an open document has.
    pub fn within(&mut self, method: &str, name: &str, passage: &str) -> Value {
        let text = &self.texts[name];
        let start = text.find(&passage.replace('§', "")).unwrap_or_else(|| panic!("no `{passage}` in {name}"));
        self.at(method, name, position(text, start + passage.find('§').unwrap()))
    }

    /// Opens or changes a document, and does not save it.
    pub fn edit(&mut self, name: &str, text: &str) {
        self.counter += 1;
        let mut document = json!({ "uri": self.uri(name), "version": self.counter });
        let old_text = self.texts.insert(name.into(), text.into());
        if old_text.is_some() {
            self.notify(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
            );
        } else {
            document["languageId"] = "rendez".into();
            document["text"] = text.into();
            self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        }
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// What is shown for a file once the server has caught up, each as `line:column-column message`, counted from 0.
    pub fn problems(&mut self, name: &str) -> Vec<String> {
        // An edit is always answered with diagnostics, and a request only after all of those are out.
        self.edit("untitled:probe", "");
        let version = self.counter;
        while self.receive()["params"]["version"] != version {}
        self.about("documentSymbol", "untitled:probe", json!({}));
        let all =
            self.published.get(&self.uri(name)).into_iter().flat_map(|one| one["diagnostics"].as_array().unwrap());
        let line = |one: &Value| {
            let severity = if one["severity"] == 1 { "" } else { "warning: " };
            format!("{} {severity}{}", columns(&one["range"]), one["message"].as_str().unwrap())
        };
        all.map(line).collect()
    }

    pub fn exit(mut self) -> i32 {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

pub fn columns(range: &Value) -> String {
    format!("{}:{}-{}", range["start"]["line"], range["start"]["character"], range["end"]["character"])
}

/// The [`columns`] of what a passage of `text` has between `«` and `»`.
pub fn marked(text: &str, passage: &str) -> String {
    let at = text.find(&passage.replace(['«', '»'], "")).unwrap_or_else(|| panic!("no `{passage}`"));
    let start = at + passage.find('«').unwrap();
    let end = at + passage.replace('«', "").find('»').unwrap();
    columns(&json!({ "start": position(text, start), "end": position(text, end) }))
}
