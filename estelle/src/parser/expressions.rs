//! Pascal's expressions, and `exist`.

use super::Parser;
use crate::ast::{Expression, ExpressionKind, Indexed, Member};
use crate::lexer::Kind;
use crate::problem::{Outcome, Span, refuse};

const LEVELS: [&[&str]; 3] =
    [&["=", "<>", "<", "<=", ">", ">=", "in"], &["+", "-", "or"], &["*", "/", "div", "mod", "and"]];

impl Parser<'_, '_> {
    fn made(&self, start: Span, kind: ExpressionKind) -> Expression {
        Expression { kind: Box::new(kind), span: self.since(start) }
    }

    pub(super) fn expression(&mut self) -> Outcome<Expression> {
        self.nested(|parser| parser.operations(0))
    }

    /// An expression without a comparison.
    pub(super) fn sum(&mut self) -> Outcome<Expression> {
        self.nested(|parser| parser.operations(1))
    }

    fn operations(&mut self, level: usize) -> Outcome<Expression> {
        let Some(operators) = LEVELS.get(level) else { return self.factor() };
        let (start, depth) = (self.peek(0).span, self.depth);
        // A leading sign belongs to the whole term: `-7 mod 3` is `-(7 mod 3)`.
        let sign = if level == 1 { self.take_any(&["+", "-"]) } else { None };
        let mut left = self.operations(level + 1)?;
        if sign == Some("-") {
            left = self.made(start, ExpressionKind::Negative(left));
        }
        while let Some(operator) = self.take_any(operators) {
            self.deepen()?;
            let right = self.operations(level + 1)?;
            left = self.made(start, ExpressionKind::Binary(left, operator, right));
        }
        self.depth = depth;
        Ok(left)
    }

    fn factor(&mut self) -> Outcome<Expression> {
        let token = self.peek(0);
        let kind = if self.take("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            *inner.kind
        } else if self.take("not") {
            ExpressionKind::Not(self.nested(Self::factor)?)
        } else if self.take("-") {
            ExpressionKind::Negative(self.nested(Self::factor)?)
        } else if self.take("[") {
            let members = if self.at("]") { Vec::new() } else { self.separated(",", Self::member)? };
            self.expect("]")?;
            ExpressionKind::Set(members)
        } else if self.at("exist") && self.is_name(1) {
            self.exist()?
        } else if token.kind == Kind::Number && token.text.contains(['.', 'e', 'E']) {
            self.advance();
            ExpressionKind::Real
        } else if token.kind == Kind::Number {
            ExpressionKind::Number(self.number()?)
        } else if token.kind == Kind::Text {
            ExpressionKind::Text(unquoted(self.advance().text))
        } else if self.is_name(0) {
            return self.path();
        } else {
            return self.unexpected("an expression");
        };
        Ok(self.made(token.span, kind))
    }

    fn exist(&mut self) -> Outcome<ExpressionKind> {
        self.expect("exist")?;
        let binders = self.domain()?;
        self.expect("suchthat")?;
        let condition = self.expression()?;
        // An operation in parentheses starts before its left operand.
        if let ExpressionKind::Binary(left, operator, _) = &*condition.kind
            && left.span.start == condition.span.start
        {
            let text = format!(
                "`suchthat` is read as taking this whole expression, with its `{operator}`; \
                 some tools take only the first factor, so put what is meant in parentheses"
            );
            self.warn(condition.span, text);
        }
        Ok(ExpressionKind::Exist(binders, condition))
    }

    pub(super) fn number(&mut self) -> Outcome<i64> {
        if self.peek(0).kind != Kind::Number {
            return self.unexpected("a number");
        }
        let token = self.advance();
        token.text.parse().or_else(|_| refuse(token.span, "this is not a whole number of at most 63 bits"))
    }

    pub(super) fn member(&mut self) -> Outcome<Member> {
        Ok((self.expression()?, if self.take("..") { Some(self.expression()?) } else { None }))
    }

    /// A variable with its indices and fields, or a call.
    pub(super) fn path(&mut self) -> Outcome<Expression> {
        let (name, depth) = (self.name()?, self.depth);
        let start = name.span;
        let kind = match name.key.as_str() {
            _ if !self.at("(") => ExpressionKind::Name(name),
            "write" | "writeln" => ExpressionKind::Call(name, self.arguments_with_widths()?),
            _ => ExpressionKind::Call(name, self.arguments()?),
        };
        let mut path = self.made(start, kind);
        while let Some(selector) = self.take_any(&[".", "[", "^"]) {
            if selector == "[" {
                for index in self.indices()? {
                    self.deepen()?;
                    path = self.made(start, ExpressionKind::Index(path, index));
                }
                continue;
            }
            self.deepen()?;
            let kind =
                if selector == "." { ExpressionKind::Field(path, self.name()?) } else { ExpressionKind::Target(path) };
            path = self.made(start, kind);
        }
        self.depth = depth;
        Ok(path)
    }

    fn indices(&mut self) -> Outcome<Vec<Expression>> {
        let indices = self.separated(",", Self::expression)?;
        self.expect("]")?;
        Ok(indices)
    }

    pub(super) fn indexed(&mut self) -> Outcome<Indexed> {
        let mut indexed = Indexed { name: self.name()?, indices: Vec::new() };
        while self.take("[") {
            indexed.indices.extend(self.indices()?);
        }
        Ok(indexed)
    }

    pub(super) fn arguments(&mut self) -> Outcome<Vec<Expression>> {
        self.parenthesized(",", Self::expression)
    }

    /// The widths in `write(x: 8: 2)` count as arguments, since they too may call functions.
    fn arguments_with_widths(&mut self) -> Outcome<Vec<Expression>> {
        let groups = self.parenthesized(",", |parser| parser.separated(":", Self::expression))?;
        Ok(groups.into_iter().flatten().collect())
    }
}

fn unquoted(literal: &str) -> String {
    let inside = &literal[1..literal.len() - 1];
    if literal.starts_with('"') { inside.into() } else { inside.replace("''", "'") }
}
