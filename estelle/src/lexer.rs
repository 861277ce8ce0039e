//! Text to tokens. Keywords stay words: the parser tells them from names, in any letter case.

use crate::problem::Span;
use logos::Logos;

/// What ends a comment that `{` or `(*` has opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Closers {
    /// `}` or `*)`, whichever comes first (ISO 7185, 6.1.8).
    #[default]
    Either,
    /// Only the opener's own partner, so that one kind of comment can hold the other.
    Matching,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(extras = Closers)]
#[logos(skip r"[\s\u{feff}\u{1a}]+")]
pub enum Kind {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex(r"[0-9]+", fraction)]
    Number,
    #[regex(r#"'([^'\r\n]|'')*'|"[^"\r\n]*""#)]
    Text,
    #[regex(r":=|<>|<=|>=|\(\.|\.\)|\.\.\.?|[-+*/=<>()\[\],;:.^@]")]
    Symbol,
    #[token("{", |lexer| pascal_comment(lexer, "}"))]
    #[token("(*", |lexer| pascal_comment(lexer, "*)"))]
    #[token("/*", |lexer| until(lexer, &["*/"]))]
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    Comment,
    /// Reported only if the parser gets this far, since anything may follow the final `end.`
    Unreadable,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub span: Span,
}

impl<'s> Token<'s> {
    /// What stands between the delimiters of a comment.
    pub fn commentary(&self) -> &'s str {
        let text = self.text;
        if let Some(line) = text.strip_prefix("//") {
            return line;
        }
        let opener = if text.starts_with('{') { 1 } else { 2 };
        let closer = if text.ends_with('}') { 1 } else { 2 };
        &text[opener..text.len() - closer]
    }

    pub fn is_pascal_comment(&self) -> bool {
        self.kind == Kind::Comment && !self.text.starts_with('/')
    }
}

/// Takes in the rest of a real number, but not the dots of `1..2`.
fn fraction(lexer: &mut logos::Lexer<Kind>) {
    for openings in [&["."][..], &["e", "E", "e-", "E-", "e+", "E+"]] {
        let length = openings.iter().find_map(|opening| {
            let digits = lexer.remainder().strip_prefix(opening)?.bytes().take_while(u8::is_ascii_digit).count();
            (digits > 0).then_some(opening.len() + digits)
        });
        lexer.bump(length.unwrap_or(0));
    }
}

fn pascal_comment(lexer: &mut logos::Lexer<Kind>, partner: &str) -> bool {
    match lexer.extras {
        Closers::Either => until(lexer, &["}", "*)"]),
        Closers::Matching => until(lexer, &[partner]),
    }
}

/// Takes in the text up to and with the first of the closers. Returns whether there is one.
fn until(lexer: &mut logos::Lexer<Kind>, closers: &[&str]) -> bool {
    let rest = lexer.remainder();
    let end = rest.char_indices().find_map(|(at, _)| {
        let closer = closers.iter().find(|&closer| rest[at..].starts_with(closer))?;
        Some(at + closer.len())
    });
    lexer.bump(end.unwrap_or(rest.len()));
    end.is_some()
}

/// The usual spelling of the symbols that ISO 7185, 6.1.9, gives a second one.
fn usual_spelling(text: &str) -> &str {
    match text {
        "(." => "[",
        ".)" => "]",
        "@" => "^",
        _ => text,
    }
}

/// The tokens, of which the last is `End`, and the comments.
pub fn read(source: &str, closers: Closers) -> (Vec<Token<'_>>, Vec<Token<'_>>) {
    let all = Kind::lexer_with_extras(source, closers).spanned().map(|(kind, range)| Token {
        kind: kind.unwrap_or(Kind::Unreadable),
        span: Span { start: range.start, end: range.end },
        text: usual_spelling(&source[range]),
    });
    let end = source.trim_end().len();
    all.chain([Token { kind: Kind::End, text: "", span: Span { start: end, end } }])
        .partition(|token| token.kind != Kind::Comment)
}
