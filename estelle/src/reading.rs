//! Source text to a syntax tree, where compilers disagree on how far a comment reaches.

use crate::ast::Specification;
use crate::lexer::{self, Closers, Token};
use crate::parser;
use crate::problem::Outcome;

pub struct Reading<'s> {
    pub specification: Specification,
    pub tokens: Vec<Token<'s>>,
    pub comments: Vec<Token<'s>>,
}

/// Reads comments as ISO Pascal does. Many compilers let one kind of comment hold the other, which leaves a stray closer
/// for ISO; such a file is read their way.
pub fn read(source: &str) -> Outcome<Reading<'_>> {
    read_with(source, Closers::Either).or_else(|by_iso| {
        read_with(source, Closers::Matching).map_err(|by_others| {
            // The reading that gets further is likely to be the one that the author meant.
            if by_others.span.start > by_iso.span.start { by_others } else { by_iso }
        })
    })
}

fn read_with(source: &str, closers: Closers) -> Outcome<Reading<'_>> {
    let (tokens, comments) = lexer::read(source, closers);
    let mut specification = parser::parse(&tokens, &comments)?;
    for comment in comments.iter().filter(|comment| comment.is_pascal_comment()) {
        if let Some(doubt) = doubt_about(comment.commentary()) {
            specification.warnings.push((comment.span, doubt));
        }
    }
    Ok(Reading { specification, tokens, comments })
}

/// Why a comment may have swallowed code.
fn doubt_about(commentary: &str) -> Option<String> {
    let held = |signs: [&'static str; 2]| signs.into_iter().find(|sign| commentary.contains(sign));
    if let Some(closer) = held(["}", "*)"]) {
        return Some(format!(
            "ISO Pascal ends this comment at its first `{closer}`, but then the file does not parse; it is read to its matching closer"
        ));
    }
    let opener = held(["{", "(*"])?;
    Some(format!("this comment holds a `{opener}`; if it lacks its own closer, it has swallowed code"))
}
