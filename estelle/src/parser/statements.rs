//! Pascal's statements, and those that Estelle adds.

use super::Parser;
use crate::ast::{Count, ExpressionKind, LinkEnd, Message, Statement, StatementKind, Statements};
use crate::lexer::Kind;
use crate::problem::{Outcome, untranslatable};

impl Parser<'_, '_> {
    /// Statements up to and with `closing`.
    pub(super) fn statements(&mut self, closing: &str) -> Outcome<Statements> {
        let statements = self.separated(";", Self::statement)?;
        if !self.take(closing) {
            return self.unexpected(&format!("`;` or `{closing}`"));
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Outcome<Statement> {
        let (start, mut label) = (self.peek(0).span, None);
        if self.peek(0).kind == Kind::Number && self.sees(1, &[":"]) {
            label = Some(self.number()?);
            self.advance();
        }
        let kind = self.nested(Self::statement_kind)?;
        Ok(Statement { kind, label, span: self.since(start) })
    }

    /// One statement, without the `begin` and `end` that group several.
    fn branch(&mut self) -> Outcome<Statements> {
        Ok(match self.statement()? {
            Statement { kind: StatementKind::Compound(statements), label: None, .. } => statements,
            statement => vec![statement],
        })
    }

    fn branch_after(&mut self, word: &str) -> Outcome<Statements> {
        self.expect(word)?;
        self.branch()
    }

    fn branch_if(&mut self, word: &str) -> Outcome<Statements> {
        if self.take(word) { self.branch() } else { Ok(Vec::new()) }
    }

    fn statement_kind(&mut self) -> Outcome<StatementKind> {
        Ok(match self.take_any(&["begin", "if", "case", "while", "repeat", "for", "with", "goto"]) {
            Some("begin") => StatementKind::Compound(self.statements("end")?),
            Some("if") => StatementKind::If(self.expression()?, self.branch_after("then")?, self.branch_if("else")?),
            Some("case") => self.case()?,
            Some("while") => StatementKind::While(self.expression()?, self.branch_after("do")?),
            Some("repeat") => StatementKind::Repeat(self.statements("until")?, self.expression()?),
            Some("for") => StatementKind::For(Box::new(self.count()?), self.branch_after("do")?),
            Some("with") => StatementKind::With(self.separated(",", Self::path)?, self.branch_after("do")?),
            Some(_) => StatementKind::Goto(self.number()?),
            None if self.is_name(0) && self.is_name(1) => self.estelle_statement()?,
            None if self.is_name(0) => self.assignment_or_call()?,
            None => StatementKind::Compound(Vec::new()),
        })
    }

    fn assignment_or_call(&mut self) -> Outcome<StatementKind> {
        let path = self.path()?;
        if self.take(":=") {
            return Ok(StatementKind::Assign(path, self.expression()?));
        }
        match *path.kind {
            ExpressionKind::Name(name) if !self.at("=") => Ok(StatementKind::Call(name, Vec::new())),
            ExpressionKind::Call(name, arguments) => Ok(StatementKind::Call(name, arguments)),
            _ => self.unexpected("`:=`"),
        }
    }

    fn estelle_statement(&mut self) -> Outcome<StatementKind> {
        let word = self.peek(0);
        if let Some(change) = self.take_any(&["release", "terminate", "disconnect", "detach"]) {
            let reason = "it changes the architecture; in Rendez, instances and links last for the whole run";
            return untranslatable(word.span, &format!("`{change}`"), reason);
        }
        Ok(match self.take_any(&["output", "all", "forone", "init", "connect", "attach"]) {
            Some("output") => StatementKind::Output(self.message()?, self.arguments()?, self.delivery(word.span)),
            Some("all") => StatementKind::All(self.domain()?, self.branch_after("do")?),
            Some("forone") => {
                let binders = self.domain()?;
                self.expect("suchthat")?;
                let condition = self.expression()?;
                StatementKind::ForOne(binders, condition, self.branch_after("do")?, self.branch_if("otherwise")?)
            }
            Some("init") => {
                let child = self.indexed()?;
                self.expect("with")?;
                StatementKind::Init(child, self.name()?, self.arguments()?)
            }
            Some(link) => {
                let first = self.link_end()?;
                self.expect("to")?;
                let ends = Box::new([first, self.link_end()?]);
                if link == "connect" { StatementKind::Connect(ends) } else { StatementKind::Attach(ends) }
            }
            None => self.assignment_or_call()?,
        })
    }

    pub(super) fn message(&mut self) -> Outcome<Message> {
        let ip = self.indexed()?;
        self.expect(".")?;
        Ok(Message { ip, interaction: self.name()? })
    }

    fn link_end(&mut self) -> Outcome<LinkEnd> {
        let first = self.indexed()?;
        Ok(if self.take(".") {
            LinkEnd { child: Some(first), ip: self.indexed()? }
        } else {
            LinkEnd { child: None, ip: first }
        })
    }

    fn count(&mut self) -> Outcome<Count> {
        let variable = self.name()?;
        self.expect(":=")?;
        let (first, is_downward) = (self.expression()?, self.take("downto"));
        if !is_downward {
            self.expect("to")?;
        }
        Ok(Count { variable, first, last: self.expression()?, is_downward })
    }

    fn case(&mut self) -> Outcome<StatementKind> {
        let (selector, mut arms) = (self.expression()?, Vec::new());
        self.expect("of")?;
        while !self.take("end") {
            if self.take_any(&["otherwise", "else"]).is_some() {
                self.take(":");
                return Ok(StatementKind::Case(selector, arms, Some(self.statements("end")?)));
            }
            arms.push((self.separated(",", Self::member)?, self.branch_after(":")?));
            if !self.sees(0, &[";", "end", "otherwise", "else"]) {
                return self.unexpected("`;` or `end`");
            }
            self.skip_semicolons();
        }
        Ok(StatementKind::Case(selector, arms, None))
    }
}
