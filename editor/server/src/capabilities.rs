//! What the server offers, and what the editor has said that it understands.

use gen_lsp_types::{CompletionItemKind, MarkupKind, SymbolKind, TextDocumentSyncKind};
use serde_json::{Value, json};

/// The answer to `initialize`.
pub fn of_server() -> Value {
    json!({
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::Full, "save": true },
            "completionProvider": { "triggerCharacters": [".", "@"] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
        },
        "serverInfo": { "name": "rendez", "version": env!("CARGO_PKG_VERSION") },
    })
}

/// What an editor does not announce, it does not have.
#[derive(Default)]
pub struct Client {
    pub watches_files: bool,
    pub nests_symbols: bool,
    pub shows_related_places: bool,
    prefers_markdown: bool,
    /// An editor that lists its kinds promises to cope with any other. One that does not has only the first 18.
    takes_any_symbol_kind: bool,
    takes_any_completion_kind: bool,
}

impl Client {
    pub fn new(capabilities: &Value) -> Self {
        let document = &capabilities["textDocument"];
        Client {
            watches_files: capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            nests_symbols: document["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            shows_related_places: document["publishDiagnostics"]["relatedInformation"] == true,
            prefers_markdown: document["hover"]["contentFormat"][0] == "markdown",
            takes_any_symbol_kind: document["documentSymbol"]["symbolKind"]["valueSet"].is_array(),
            takes_any_completion_kind: document["completion"]["completionItemKind"]["valueSet"].is_array(),
        }
    }

    pub fn hover_format(&self) -> MarkupKind {
        if self.prefers_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText }
    }

    /// The nearest kind that the editor knows.
    pub fn symbol_kind(&self, kind: SymbolKind) -> SymbolKind {
        match kind {
            _ if self.takes_any_symbol_kind || u32::from(kind) <= u32::from(SymbolKind::Array) => kind,
            SymbolKind::EnumMember => SymbolKind::Constant,
            SymbolKind::Struct | SymbolKind::TypeParameter => SymbolKind::Class,
            _ => SymbolKind::Variable,
        }
    }

    /// The nearest kind that the editor knows.
    pub fn completion_kind(&self, kind: CompletionItemKind) -> CompletionItemKind {
        use CompletionItemKind as Kind;
        match kind {
            _ if self.takes_any_completion_kind || u32::from(kind) <= u32::from(Kind::Reference) => kind,
            Kind::Struct | Kind::TypeParameter => Kind::Class,
            _ => Kind::Value,
        }
    }
}
