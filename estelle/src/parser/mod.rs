//! Tokens to a syntax tree, by recursive descent. It stops at the first error.

mod declarations;
mod directives;
mod expressions;
mod modules;
mod statements;

use crate::ast::{Name, Specification};
use crate::lexer::{Kind, Token};
use crate::limits;
use crate::problem::{Outcome, Problem, Span, refuse};
use directives::Reliability;
use std::collections::VecDeque;

/// Words that are never names. Estelle reserves more, such as `name`, but not every dialect did.
const RESERVED: &str = "and array begin body by case channel const div do downto else end for from function goto if \
    in initialize ip mod module modvar not of or otherwise procedure provided record repeat stateset suchthat then to \
    trans type until var when while with";

struct Parser<'t, 's> {
    tokens: &'t [Token<'s>],
    position: usize,
    depth: usize,
    /// In the order of the text.
    reliabilities: VecDeque<Reliability>,
    warnings: Vec<(Span, String)>,
}

pub fn parse(tokens: &[Token], comments: &[Token]) -> Outcome<Specification> {
    let mut parser = Parser { tokens, position: 0, depth: 0, reliabilities: VecDeque::new(), warnings: Vec::new() };
    parser.read_directives(comments);
    parser.specification()
}

fn is_reserved(word: &str) -> bool {
    RESERVED.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(word))
}

impl<'s> Parser<'_, 's> {
    fn peek(&self, ahead: usize) -> Token<'s> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token<'s> {
        self.position += 1;
        self.tokens[(self.position - 1).min(self.tokens.len() - 1)]
    }

    fn last_taken(&self) -> Span {
        self.tokens[self.position.saturating_sub(1).min(self.tokens.len() - 1)].span
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.last_taken())
    }

    fn sees(&self, ahead: usize, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.peek(ahead).text.eq_ignore_ascii_case(text))
    }

    fn at(&self, text: &str) -> bool {
        self.sees(0, &[text])
    }

    fn take(&mut self, text: &str) -> bool {
        self.take_any(&[text]).is_some()
    }

    fn take_any<'w>(&mut self, texts: &[&'w str]) -> Option<&'w str> {
        let found = texts.iter().copied().find(|text| self.at(text));
        self.position += usize::from(found.is_some());
        found
    }

    fn skip_semicolons(&mut self) {
        while self.take(";") {}
    }

    fn expect(&mut self, text: &str) -> Outcome<()> {
        if self.take(text) { Ok(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    fn unexpected<T>(&self, wanted: &str) -> Outcome<T> {
        let token = self.peek(0);
        let first = token.text.chars().next().unwrap_or_default();
        let message = match token.kind {
            Kind::End => format!("expected {wanted}, but the file ends"),
            Kind::Unreadable => match first {
                '{' | '(' | '/' => "this comment is never closed".into(),
                '\'' | '"' => "this string is not closed on its line".into(),
                '#' => "a preprocessor line is not Estelle; run the file through `cpp -P` first".into(),
                '\0' | '\u{fffd}' => "this is not UTF-8 text; save the file as UTF-8".into(),
                _ => format!("the character `{}` is not Estelle", first.escape_debug()),
            },
            Kind::Text => format!("expected {wanted}, found a string"),
            _ => format!("expected {wanted}, found `{}`", token.text.chars().take(40).collect::<String>()),
        };
        refuse(token.span, message)
    }

    fn warn(&mut self, span: Span, text: impl Into<String>) {
        self.warnings.push((span, text.into()));
    }

    fn is_name(&self, ahead: usize) -> bool {
        self.peek(ahead).kind == Kind::Word && !is_reserved(self.peek(ahead).text)
    }

    fn name(&mut self) -> Outcome<Name> {
        if !self.is_name(0) {
            return self.unexpected("a name");
        }
        let Token { text, span, .. } = self.advance();
        if text.len() > limits::NAME_BYTES {
            return refuse(span, format!("this name is longer than the limit of {} bytes", limits::NAME_BYTES));
        }
        Ok(Name { text: text.into(), key: text.to_lowercase(), span })
    }

    fn names(&mut self) -> Outcome<Vec<Name>> {
        self.separated(",", Self::name)
    }

    fn separated<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, which may be empty or left out with them.
    fn parenthesized<T>(&mut self, separator: &str, item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        if !self.take("(") || self.take(")") {
            return Ok(Vec::new());
        }
        let items = self.separated(separator, item)?;
        self.expect(")")?;
        Ok(items)
    }

    /// Counts one more level of the tree. The enclosing `nested` takes it off again.
    fn deepen(&mut self) -> Outcome<()> {
        self.depth += 1;
        if self.depth <= limits::NESTING {
            return Ok(());
        }
        let message = format!("this nests deeper than the limit of {} levels", limits::NESTING);
        Err(Problem::error(self.peek(0).span, message))
    }

    fn nested<T>(&mut self, part: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = part(self);
        self.depth = depth;
        parsed
    }
}
