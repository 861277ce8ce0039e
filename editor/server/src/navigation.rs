//! Definitions, references and the outline.

use crate::analysis::{Analysis, File};
use crate::capabilities::Client;
use crate::outline::Symbol;
use crate::workspace::Workspace;
use gen_lsp_types::{BaseSymbolInformation, DocumentSymbol, Location, Position, SymbolInformation, Uri};
use rendez_syntax::ast::Span;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A name's place that means the same in every analysis: its file, and its bytes there.
type Place = (PathBuf, usize, usize);

fn place(analysis: &Analysis, span: Span) -> Option<Place> {
    let file = analysis.file(span);
    Some((file.path.clone()?, file.bytes(span).start, file.bytes(span).end))
}

pub fn definitions(workspace: &Workspace, path: &Path, position: Position) -> Option<Vec<Location>> {
    let analysis = workspace.analysis(path);
    let name = analysis.name_at(position)?;
    let replaced: Vec<_> =
        analysis.index.replacements.iter().filter(|pair| pair.0 == name).map(|pair| pair.1).collect();
    let targets = match analysis.index.imports.iter().find(|import| import.at == name) {
        Some(import) => {
            vec![Span { start: analysis.files[import.files[0]].base, end: analysis.files[import.files[0]].base }]
        }
        None if replaced.is_empty() => analysis.declarations(name),
        None => replaced,
    };
    Some(targets.into_iter().filter_map(|span| analysis.location(workspace, span)).collect())
}

/// In all the workspace's models. What a scenario sets counts as the declaration that it replaces.
pub fn references(
    workspace: &Workspace,
    path: &Path,
    position: Position,
    with_declaration: bool,
) -> Option<Vec<Location>> {
    let own = workspace.analysis(path);
    let declared = own.declarations(own.name_at(position)?);
    let original = |span| own.index.replacements.iter().find(|pair| pair.0 == span).map_or(span, |pair| pair.1);
    let declared: Vec<Span> = declared.into_iter().map(original).collect();
    let targets: BTreeSet<Place> = declared.iter().filter_map(|&span| place(&own, span)).collect();
    let mut found: Vec<Location> = Vec::new();
    found.extend(declared.iter().filter(|_| with_declaration).filter_map(|&span| own.location(workspace, span)));
    let spelling = declared.first().map(|&span| &own.file(span).text.content[own.file(span).bytes(span)])?;
    let may_use = |path: &PathBuf| {
        let text = rendez_compiler::read_source(path, workspace.read(path).map(std::io::Cursor::new));
        // A letter with an accent has more than one spelling.
        text.is_ok_and(|text| !spelling.is_ascii() || text.contains(spelling))
    };
    for path in workspace.models(path).into_iter().filter(may_use).chain([path.into()]) {
        let analysis = workspace.analysis(&path);
        let is_target = |span| place(&analysis, span).is_some_and(|place| targets.contains(&place));
        let replacing: BTreeSet<Span> =
            analysis.index.replacements.iter().filter(|pair| is_target(pair.1)).map(|pair| pair.0).collect();
        let uses = analysis.index.links.iter().filter(|link| replacing.contains(&link.1) || is_target(link.1));
        let spans = uses.map(|link| link.0).chain(replacing.iter().copied());
        found.extend(spans.filter_map(|span| analysis.location(workspace, span)));
    }
    found.sort_by_key(|one| (one.uri.0.clone(), one.range.start.line, one.range.start.character));
    found.dedup();
    Some(found)
}

pub fn outline(file: &File, symbols: &[Symbol], client: &Client) -> Vec<DocumentSymbol> {
    let entry = |symbol: &Symbol| {
        let children = Some(outline(file, &symbol.children, client)).filter(|children| !children.is_empty());
        let detail = Some(symbol.signature.clone()).filter(|signature| *signature != symbol.name);
        let (whole, name) = (file.range(symbol.span), file.range(symbol.name_span));
        DocumentSymbol::new(
            symbol.name.clone(),
            detail,
            client.symbol_kind(symbol.kind),
            None,
            None,
            whole,
            name,
            children,
        )
    };
    symbols.iter().filter(|symbol| symbol.is_listed).map(entry).collect()
}

/// For an editor that takes no tree.
pub fn flat_outline(symbols: &[DocumentSymbol], uri: &Uri, container: Option<&str>) -> Vec<SymbolInformation> {
    let mut list = Vec::new();
    for symbol in symbols {
        #[expect(deprecated, reason = "the field must be given")]
        list.push(SymbolInformation {
            deprecated: None,
            location: Location { uri: uri.clone(), range: symbol.range },
            base_symbol_information: BaseSymbolInformation {
                name: symbol.name.clone(),
                kind: symbol.kind,
                tags: None,
                container_name: container.map(String::from),
            },
        });
        list.extend(flat_outline(symbol.children.as_deref().unwrap_or_default(), uri, Some(&symbol.name)));
    }
    list
}
