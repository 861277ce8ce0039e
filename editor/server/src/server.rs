//! The conversation with the editor. Requests are answered in order; diagnostics wait for a pause.

use crate::capabilities::{self, Client};
use crate::completion::completions;
use crate::hover::hover;
use crate::navigation::{definitions, flat_outline, outline, references};
use crate::paths::{identity, path_of};
use crate::problems::problems;
use crate::text::Text;
use crate::transport::{self, Incoming};
use crate::workspace::Workspace;
use gen_lsp_types::{self as lsp, Notification as _, Request as _, TextDocumentPositionParams, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

/// Changes that come closer together than this are checked as one.
const PAUSE: Duration = Duration::from_millis(40);

type Failure = Box<dyn Error>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// Before the request `initialize`.
    #[default]
    Starting,
    Serving,
    ShutDown,
}

#[derive(Default)]
struct Server {
    phase: Phase,
    client: Client,
    workspace: Workspace,
    /// What the editor shows for each file.
    published: BTreeMap<PathBuf, (Uri, Vec<lsp::Diagnostic>)>,
    /// The documents that were opened or changed since.
    edited: BTreeSet<PathBuf>,
    /// Whether any file may have changed since.
    is_stale: bool,
}

/// Serves an editor on standard input and output. Returns whether it said `shutdown` before it left.
pub fn serve() -> Result<bool, Failure> {
    let incoming = transport::listen();
    let mut server = Server::default();
    loop {
        match incoming.recv_timeout(if server.is_stale { PAUSE } else { Duration::MAX }) {
            Ok(Incoming::Message(Message::Request(request))) => server.on_request(request)?,
            Ok(Incoming::Message(Message::Notification(note))) => {
                if note.method == lsp::ExitNotification::METHOD.as_str() {
                    break;
                }
                server.on_notification(note)?;
            }
            Ok(Incoming::Message(Message::Response(_))) => {}
            Ok(Incoming::Malformed(response)) => send_json(response)?,
            Ok(Incoming::Unframed(error)) => {
                return Err(format!("the input is not the Language Server Protocol: {error}").into());
            }
            Err(RecvTimeoutError::Timeout) => server.publish()?,
            Err(RecvTimeoutError::Disconnected) if server.phase == Phase::Starting => {
                return Err("the input ended before the Language Server Protocol's `initialize`".into());
            }
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(server.phase == Phase::ShutDown)
}

fn send(message: impl Into<Message>) -> Result<(), Failure> {
    send_json(serde_json::to_value(message.into())?)
}

fn send_json(message: Value) -> Result<(), Failure> {
    transport::send(message).map_err(|_| "the editor has stopped listening".into())
}

impl Server {
    fn on_request(&mut self, request: Request) -> Result<(), Failure> {
        use lsp::LspRequestMethod::{Initialize, Shutdown};
        let id = request.id.clone();
        let refusal = |code: ErrorCode, message: &str| Response::new_err(id.clone(), code as i32, message.into());
        let response = match (self.phase, request.method.as_str().into()) {
            (Phase::Starting, Initialize) => {
                self.initialize(&request.params);
                Response::new_ok(request.id, capabilities::of_server())
            }
            (Phase::Starting, _) => refusal(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::Serving, Initialize) => refusal(ErrorCode::InvalidRequest, "`initialize` may come only once"),
            (Phase::Serving, Shutdown) => {
                if self.is_stale {
                    self.publish()?;
                }
                self.phase = Phase::ShutDown;
                Response::new_ok(request.id, ())
            }
            (Phase::Serving, _) => self.answer(request),
            (Phase::ShutDown, _) => refusal(ErrorCode::InvalidRequest, "the server has shut down"),
        };
        send(response)
    }

    fn initialize(&mut self, params: &Value) {
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let uris = folders.chain([&params["rootUri"]]).filter_map(Value::as_str);
        self.workspace.folders = Vec::from_iter(uris.map(|uri| path_of(&uri.into())).collect::<BTreeSet<_>>());
        self.client = Client::new(&params["capabilities"]);
        self.phase = Phase::Serving;
    }

    fn on_notification(&mut self, note: Notification) -> Result<(), Failure> {
        if self.phase != Phase::Serving {
            return Ok(());
        }
        if note.method == lsp::InitializedNotification::METHOD.as_str() && self.client.watches_files {
            return watch_files();
        }
        match self.take_note(note) {
            Ok(is_change) => self.is_stale |= is_change,
            Err(error) => eprintln!("rendez lsp: a notification was malformed: {error}"),
        }
        Ok(())
    }

    /// Returns whether a file may have changed.
    fn take_note(&mut self, note: Notification) -> serde_json::Result<bool> {
        use lsp::LspNotificationMethod::*;
        match note.method.as_str().into() {
            TextDocumentDidOpen => {
                let document = serde_json::from_value::<lsp::DidOpenTextDocumentParams>(note.params)?.text_document;
                self.edit(document.uri, document.version, &document.text);
            }
            TextDocumentDidChange => {
                let mut params: lsp::DidChangeTextDocumentParams = serde_json::from_value(note.params)?;
                let (version, document) = (params.text_document.version, params.text_document.text_document_identifier);
                if let Some(lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(change)) =
                    params.content_changes.pop()
                {
                    self.edit(document.uri, version, &change.text);
                }
            }
            TextDocumentDidClose => {
                let uri = serde_json::from_value::<lsp::DidCloseTextDocumentParams>(note.params)?.text_document.uri;
                self.edited.remove(&identity(&path_of(&uri)));
                self.workspace.close(&uri);
            }
            TextDocumentDidSave | WorkspaceDidChangeWatchedFiles => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn edit(&mut self, uri: Uri, version: i32, text: &str) {
        self.edited.insert(identity(&path_of(&uri)));
        self.workspace.set_text(uri, version, text);
    }

    fn answer(&self, request: Request) -> Response {
        use lsp::LspRequestMethod::*;
        let Server { workspace, client, .. } = self;
        let place = |at: TextDocumentPositionParams| (path_of(&at.text_document.uri), at.position);
        match request.method.as_str().into() {
            TextDocumentHover => respond::<lsp::HoverRequest>(request, |params| {
                let (path, position) = place(params.text_document_position_params);
                hover(&workspace.analysis(&path), position, client.hover_format())
            }),
            TextDocumentDefinition => respond::<lsp::DefinitionRequest>(request, |params| {
                let (path, position) = place(params.text_document_position_params);
                Some(lsp::Definition::LocationList(definitions(workspace, &path, position)?).into())
            }),
            TextDocumentReferences => respond::<lsp::ReferencesRequest>(request, |params| {
                let (path, position) = place(params.text_document_position_params);
                references(workspace, &path, position, params.context.include_declaration)
            }),
            TextDocumentCompletion => respond::<lsp::CompletionRequest>(request, |params| {
                let (path, position) = place(params.text_document_position_params);
                let mut items = completions(workspace, &path, position).unwrap_or_default();
                for item in &mut items {
                    item.kind = item.kind.map(|kind| client.completion_kind(kind));
                }
                Some(items.into())
            }),
            TextDocumentDocumentSymbol => respond::<lsp::DocumentSymbolRequest>(request, |params| {
                let analysis = workspace.analysis(&path_of(&params.text_document.uri));
                let file = analysis.files.first()?;
                let symbols = outline(file, &file.symbols, client);
                if client.nests_symbols {
                    return Some(symbols.into());
                }
                Some(flat_outline(&symbols, &params.text_document.uri, None).into())
            }),
            TextDocumentFormatting => respond::<lsp::DocumentFormattingRequest>(request, |params| {
                formatting(&workspace.documents.get(&identity(&path_of(&params.text_document.uri)))?.text)
            }),
            _ => Response::new_err(
                request.id,
                ErrorCode::MethodNotFound as i32,
                format!("{} is not supported", request.method),
            ),
        }
    }

    /// Sends the diagnostics of each file that was edited or whose diagnostics have changed.
    fn publish(&mut self) -> Result<(), Failure> {
        self.is_stale = false;
        let mut current: BTreeMap<PathBuf, Vec<lsp::Diagnostic>> = BTreeMap::new();
        current.extend(self.edited.iter().chain(self.published.keys()).map(|path| (path.clone(), Vec::new())));
        for (own, document) in &self.workspace.documents {
            let analysis = self.workspace.analysis(&path_of(&document.uri));
            for (path, mut problem) in problems(&self.workspace, &analysis, own) {
                if !self.client.shows_related_places {
                    problem.related_information = None;
                }
                let list = current.entry(path).or_default();
                list.extend((!list.contains(&problem)).then_some(problem));
            }
        }
        for (path, diagnostics) in current {
            let (before, document) = (self.published.remove(&path), self.workspace.documents.get(&path));
            let uri = before
                .as_ref()
                .filter(|_| document.is_none())
                .map_or_else(|| self.workspace.uri(&path), |before| before.0.clone());
            if self.edited.remove(&path) || before.map_or(Vec::new(), |before| before.1) != diagnostics {
                let version = document.map(|document| document.version);
                let params =
                    lsp::PublishDiagnosticsParams { uri: uri.clone(), version, diagnostics: diagnostics.clone() };
                send(Notification::new(lsp::PublishDiagnosticsNotification::METHOD.into(), params))?;
            }
            self.published.extend((!diagnostics.is_empty()).then_some((path, (uri, diagnostics))));
        }
        Ok(())
    }
}

/// Asks to hear of changes on the disk.
fn watch_files() -> Result<(), Failure> {
    let options = json!({ "watchers": [{ "globPattern": "**/*.{rdz,scn}" }] });
    let method = lsp::DidChangeWatchedFilesNotification::METHOD.as_str();
    let params = json!({ "registrations": [{ "id": "models", "method": method, "registerOptions": options }] });
    send(Request::new(0.into(), lsp::RegistrationRequest::METHOD.into(), params))
}

fn respond<R: lsp::Request>(request: Request, handle: impl FnOnce(R::Params) -> R::Result) -> Response {
    match serde_json::from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, handle(params)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}

/// None for a file that does not parse; its diagnostics say why. The line ends are the editor's business.
fn formatting(text: &str) -> Option<Vec<lsp::TextEdit>> {
    let formatted = rendez_format::format(text).ok()?;
    let new_text = if text.contains("\r\n") { formatted.replace('\n', "\r\n") } else { formatted };
    let range = Text::new(text).range(0..text.len());
    Some(Vec::from_iter((new_text != text).then_some(lsp::TextEdit { range, new_text })))
}
