//! A name's declaration with its comment, and the types and values that it came to.

use crate::analysis::Analysis;
use crate::outline::Symbol;
use gen_lsp_types::{Contents, Hover, MarkupContent, MarkupKind, Position};
use rendez_compiler::index::Meaning;
use rendez_syntax::ast::Span;

pub fn hover(analysis: &Analysis, position: Position, kind: MarkupKind) -> Option<Hover> {
    let is_markdown = kind == MarkupKind::Markdown;
    let name = analysis.name_at(position)?;
    let replaces = analysis.index.replacements.iter().any(|pair| pair.0 == name);
    let declarations = if replaces { vec![name] } else { analysis.declarations(name) };
    let mut parts: Vec<String> =
        declarations.into_iter().filter_map(|span| describe(analysis, span, is_markdown)).collect();
    parts.dedup();
    let contents = MarkupContent { kind, value: parts.join(if is_markdown { "\n---\n" } else { "\n" }) };
    let range = Some(analysis.files[0].range(name));
    (!parts.is_empty()).then_some(Hover { contents: Contents::MarkupContent(contents), range })
}

/// The declaration on one line.
pub fn signature(analysis: &Analysis, name: Span) -> Option<String> {
    analysis.symbol(name).map(|symbol| symbol.signature.clone()).or_else(|| {
        let (file, meaning) = (analysis.file(name), analysis.index.meanings.get(&name)?.first()?);
        Some(format!("{}: {}", &file.text.content[file.bytes(name)], meaning.ty))
    })
}

/// The author's words stay inside the code block, where Markdown leaves them alone.
fn describe(analysis: &Analysis, name: Span, is_markdown: bool) -> Option<String> {
    let signature = signature(analysis, name)?;
    let comment = analysis.symbol(name).map_or(String::new(), |symbol| comment(analysis, symbol));
    let meanings = analysis.index.meanings.get(&name).map_or(&[][..], Vec::as_slice);
    let facts: String = meanings.iter().filter_map(|meaning| fact(meaning, &signature, meanings.len() > 1)).collect();
    if is_markdown {
        Some(format!("```rendez\n{comment}{signature}\n```\n{facts}"))
    } else {
        Some(format!("{comment}{signature}\n{}", facts.replace('`', "")))
    }
}

fn fact(meaning: &Meaning, signature: &str, is_one_of_several: bool) -> Option<String> {
    let scenario = meaning.scenario.as_ref().filter(|_| is_one_of_several);
    let scenario = scenario.map_or(String::new(), |name| format!(" in scenario `{name}`"));
    match &meaning.value {
        Some(value) if value.parse::<i64>().is_ok() => Some(format!("- value `{value}`{scenario}\n")),
        Some(value) => Some(format!("- value `{value}` of type `{}`{scenario}\n", meaning.ty)),
        // A symmetric type is known by its name alone.
        None if signature.starts_with(&format!("type {} =", meaning.ty)) => None,
        None if signature.ends_with(&format!(" {}", meaning.ty)) && !is_one_of_several => None,
        None => Some(format!("- type `{}`{scenario}\n", meaning.ty)),
    }
}

/// The `//` lines above a declaration that starts its line, and the one that ends that line.
fn comment(analysis: &Analysis, symbol: &Symbol) -> String {
    let file = analysis.file(symbol.span);
    let (before, after) = file.text.content.split_at(file.bytes(symbol.span).start);
    let mut above = before.rsplit('\n');
    if !matches!(above.next().unwrap_or_default().trim(), "" | "const" | "type" | "var" | "ip" | "state" | "modvar") {
        return String::new();
    }
    let mut lines: Vec<&str> = above.map(str::trim).take_while(|line| line.starts_with("//")).collect();
    lines.reverse();
    let line = after.lines().next().unwrap_or_default();
    lines.extend(line.find("//").filter(|&at| !line[..at].contains('"')).map(|at| line[at..].trim_end()));
    lines.iter().map(|line| format!("{}\n", line.replace('\r', " "))).collect()
}
