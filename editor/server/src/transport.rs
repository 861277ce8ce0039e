//! Messages on standard input and output. `lsp_server`'s own transport ends at the first message that it cannot
//! read, where JSON-RPC asks for an error in reply.

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, channel};

/// No header of the protocol comes near this.
const LONGEST_HEADER: u64 = 1024;

pub enum Incoming {
    Message(Message),
    /// With the response that says what is wrong with it.
    Malformed(Value),
    /// There is no telling where the next message starts, so nothing follows this.
    Unframed(io::Error),
}

/// What the editor sends. A thread reads it, so that the server can wait for a pause.
pub fn listen() -> Receiver<Incoming> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            match read_content(&mut input) {
                Ok(Some(content)) => _ = sender.send(decode(&content)),
                Ok(None) => return,
                Err(error) => {
                    _ = sender.send(Incoming::Unframed(error));
                    return;
                }
            }
        }
    });
    receiver
}

pub fn send(mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    let content = message.to_string();
    let mut output = io::stdout().lock();
    write!(output, "Content-Length: {}\r\n\r\n{content}", content.len())?;
    output.flush()
}

/// The content of the next message, or None at the end of the input.
fn read_content(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.by_ref().take(LONGEST_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        if line.trim().is_empty() {
            break;
        }
        let (name, value) = line.split_once(':').ok_or_else(|| io::Error::other("a header has no `:`"))?;
        if name.eq_ignore_ascii_case("Content-Length") {
            length = value.trim().parse::<u64>().ok();
        }
    }
    let length = length.ok_or_else(|| io::Error::other("a message has no `Content-Length`"))?;
    // The buffer grows with what arrives, and not with what a header promises.
    let mut content = Vec::new();
    if input.take(length).read_to_end(&mut content)? as u64 != length {
        return Err(io::Error::other("it ends inside a message"));
    }
    Ok(Some(content))
}

fn decode(content: &[u8]) -> Incoming {
    let malformed = |id: &Value, code: ErrorCode, message: &str| {
        Incoming::Malformed(json!({ "id": id, "error": { "code": code as i32, "message": message } }))
    };
    let text = without_lone_surrogates(&String::from_utf8_lossy(content));
    let value: Value = match serde_json::from_str(&text) {
        Ok(value) => value,
        Err(error) => return malformed(&Value::Null, ErrorCode::ParseError, &error.to_string()),
    };
    let id = value.get("id").cloned();
    match (serde_json::from_value(value), id) {
        // A request whose `id` is of the wrong kind passes for a notification, and would never be answered.
        (Ok(Message::Notification(_)), Some(_)) => {
            malformed(&Value::Null, ErrorCode::InvalidRequest, "an `id` is a string or an integer of 32 bits")
        }
        (Ok(message), _) => Incoming::Message(message),
        (Err(_), id) => {
            let id = id.filter(|id| id.is_string() || id.is_number()).unwrap_or_default();
            malformed(&id, ErrorCode::InvalidRequest, "this is no request, response or notification")
        }
    }
}

/// An editor's text is UTF-16 and may hold half of a pair, which a Rust string cannot. U+FFFD is as wide, so the
/// columns stay right.
fn without_lone_surrogates(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let next = rest.get(6..).and_then(escaped_unit);
        let (length, replacement) = match (escaped_unit(rest), next) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, None),
            (Some(0xd800..=0xdfff), _) => (6, Some(r"\ufffd")),
            // The second backslash of two starts no escape.
            _ if rest.starts_with(r"\\") => (2, None),
            _ => (1, None),
        };
        mended += replacement.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    mended + rest
}

/// The number of the `\uXXXX` with which the text starts.
fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok()
}
