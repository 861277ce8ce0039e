//! The specification, channels, module headers and bodies, and transitions with their nested clauses.

use super::Parser;
use crate::ast::{
    Block, Channel, Clause, ClauseKind, Declaration, Header, Interaction, Ips, Latest, Specification, Transition,
};
use crate::lexer::Kind;
use crate::problem::{Outcome, refuse};
use std::mem::discriminant;

const CLASSES: [&str; 4] = ["systemprocess", "systemactivity", "process", "activity"];
const CLAUSES: [&str; 7] = ["from", "to", "when", "provided", "priority", "delay", "any"];
const BLOCK_STARTS: [&str; 9] = ["begin", "name", "const", "type", "var", "procedure", "function", "pure", "label"];

impl Parser<'_, '_> {
    pub(super) fn specification(&mut self) -> Outcome<Specification> {
        self.expect("specification")?;
        let (name, is_activity) = (self.name()?, self.is_activity());
        self.expect(";")?;
        let (mut has_common_queues, mut timescale) = (false, None);
        while let Some(option) = self.take_any(&["default", "timescale"]) {
            if option == "timescale" {
                timescale = Some(self.name()?);
            } else if let Some(is_common) = self.discipline()? {
                has_common_queues = is_common;
            } else {
                return self.unexpected("`individual queue` or `common queue`");
            }
            self.expect(";")?;
        }
        let body = self.body()?;
        if !self.take(".") {
            self.expect("end")?;
            self.skip_semicolons();
            if self.peek(0).kind != Kind::End {
                self.expect(".")?;
            }
        }
        if self.peek(0).kind != Kind::End {
            self.warn(self.peek(0).span, "the specification has ended, so the text from here on is ignored");
        }
        self.warn_of_unused_directives();
        let warnings = std::mem::take(&mut self.warnings);
        let header = Header { name, is_activity, parameters: Vec::new(), ips: Vec::new(), exports: Vec::new() };
        Ok(Specification { header, body, has_common_queues, timescale, warnings })
    }

    fn is_activity(&mut self) -> bool {
        self.take_any(&CLASSES).is_some_and(|class| class.ends_with("activity"))
    }

    /// Whether the queue is common, if that is said.
    fn discipline(&mut self) -> Outcome<Option<bool>> {
        let Some(word) = self.take_any(&["individual", "common"]) else { return Ok(None) };
        self.expect("queue")?;
        Ok(Some(word == "common"))
    }

    /// Up to its `end`.
    fn body(&mut self) -> Outcome<Block> {
        let mut block = Block::default();
        while !self.sees(0, &["end", "."]) {
            if self.take("initialize") {
                let found = self.transitions(&mut block)?;
                block.initializations.extend(found);
            } else if self.take("trans") {
                let found = self.transitions(&mut block)?;
                block.transitions.extend(found);
            } else if !self.pascal_declarations(&mut block.declarations)? {
                self.estelle_declarations(&mut block.declarations)?;
            }
            self.skip_semicolons();
        }
        block.end = self.peek(0).span;
        Ok(block)
    }

    fn estelle_declarations(&mut self, into: &mut Vec<Declaration>) -> Outcome<()> {
        match self.take_any(&["channel", "module", "body", "ip", "modvar", "state", "stateset"]) {
            Some("channel") => into.push(Declaration::Channel(self.channel()?)),
            Some("module") => into.push(Declaration::Header(self.header()?)),
            Some("body") => into.push(self.nested(Self::module_body)?),
            Some("ip") => into.extend(self.section(Self::ips)?.into_iter().map(Declaration::Ips)),
            Some("modvar") => into.extend(self.section(|parser| {
                let names = parser.names()?;
                parser.expect(":")?;
                Ok(Declaration::ModuleVariables(names, parser.nested(Self::dimensions)?, parser.name()?))
            })?),
            Some("state") => {
                self.take_any(&[":", "="]);
                let states = if self.at("(") { self.parenthesized(",", Self::name)? } else { self.names()? };
                into.push(Declaration::States(states));
                self.expect(";")?;
            }
            Some(_) => into.extend(self.section(|parser| {
                let name = parser.name()?;
                parser.expect("=")?;
                if parser.at("(") {
                    return Ok(Declaration::StateSet(name, parser.parenthesized(",", Self::name)?));
                }
                parser.expect("[")?;
                let states = parser.names()?;
                parser.expect("]")?;
                Ok(Declaration::StateSet(name, states))
            })?),
            None => return self.unexpected("a declaration, `initialize`, `trans` or `end`"),
        }
        Ok(())
    }

    fn module_body(&mut self) -> Outcome<Declaration> {
        let name = self.name()?;
        self.expect("for")?;
        let header = self.name()?;
        self.expect(";")?;
        if self.take_any(&["external", "primitive", "..."]).is_some() {
            self.expect(";")?;
            return Ok(Declaration::Body(name, header, None));
        }
        let block = self.body()?;
        self.expect("end")?;
        Ok(Declaration::Body(name, header, Some(block)))
    }

    fn channel(&mut self) -> Outcome<Channel> {
        let name = self.name()?;
        let Ok(roles) = self.parenthesized(",", Self::name)?.try_into() else {
            return refuse(name.span, "a channel has two roles, as in `channel C(user, provider);`");
        };
        self.expect(";")?;
        let mut groups = Vec::new();
        while self.take("by") {
            let (senders, mut interactions) = (self.names()?, Vec::new());
            self.expect(":")?;
            self.skip_semicolons();
            while self.is_name(0) && self.sees(1, &["(", ";"]) {
                interactions
                    .push(Interaction { name: self.name()?, parameters: self.parenthesized(";", Self::binder)? });
                self.expect(";")?;
                self.skip_semicolons();
            }
            groups.push((senders, interactions));
        }
        Ok(Channel { name, roles, groups })
    }

    fn header(&mut self) -> Outcome<Header> {
        let (name, is_activity) = (self.name()?, self.is_activity());
        let parameters = self.parenthesized(";", Self::binder)?;
        let is_activity = self.is_activity() || is_activity;
        let mut header = Header { name, is_activity, parameters, ips: Vec::new(), exports: Vec::new() };
        self.skip_semicolons();
        while !self.take("end") {
            match self.take_any(&["ip", "export"]) {
                Some("ip") => header.ips.extend(self.section(Self::ips)?),
                Some(_) => header.exports.extend(self.section(Self::binder)?),
                None => return self.unexpected("`ip`, `export` or `end`"),
            }
        }
        Ok(header)
    }

    fn ips(&mut self) -> Outcome<Ips> {
        let names = self.names()?;
        self.expect(":")?;
        let (indices, channel) = (self.nested(Self::dimensions)?, self.name()?);
        self.expect("(")?;
        let role = self.name()?;
        self.expect(")")?;
        Ok(Ips { names, indices, channel, role, is_common: self.discipline()? })
    }

    /// All that follows one `trans` or `initialize`.
    fn transitions(&mut self, block: &mut Block) -> Outcome<Vec<Transition>> {
        let (mut transitions, mut stack) = (Vec::new(), Vec::new());
        // After a first block, a declaration belongs to the body unless clauses lead to it.
        while self.sees(0, &CLAUSES)
            || self.sees(0, if transitions.is_empty() { &BLOCK_STARTS } else { &BLOCK_STARTS[..2] })
        {
            let (start, follows_clauses) = (self.peek(0).span, !stack.is_empty());
            self.clauses(block, &mut stack)?;
            let (mut own, mut name) = (Block::default(), None);
            while !self.take("begin") {
                if self.take("name") {
                    name = Some(self.name()?);
                    self.expect(":")?;
                    self.clauses_below(block, &mut stack)?;
                } else if !self.pascal_declarations(&mut own.declarations)? {
                    return self.unexpected("a clause or `begin`");
                }
            }
            if follows_clauses && stack.is_empty() {
                let message = "this block has no clauses, so it is unclear whether those above apply: repeat them, or write `trans`";
                return refuse(start, message);
            }
            own.statements = self.statements("end")?;
            transitions.push(Transition { clauses: stack.clone(), name, block: own, span: self.since(start) });
            self.skip_semicolons();
        }
        Ok(transitions)
    }

    /// A group of clauses replaces the last one of its first clause's kind and all after that, or else everything.
    fn clauses(&mut self, block: &mut Block, stack: &mut Vec<usize>) -> Outcome<()> {
        let Some(first) = self.clause()? else {
            stack.clear();
            return Ok(());
        };
        let is_alike = |&clause: &usize| discriminant(&block.clauses[clause].kind) == discriminant(&first.kind);
        let replaced = stack.iter().rposition(is_alike);
        let group = replaced.and_then(|at| match block.clauses[stack[at]].kind {
            ClauseKind::Provided(_, group) => Some(group),
            _ => None,
        });
        stack.truncate(replaced.unwrap_or(0));
        push(block, stack, first, group)?;
        self.clauses_below(block, stack)
    }

    fn clauses_below(&mut self, block: &mut Block, stack: &mut Vec<usize>) -> Outcome<()> {
        while let Some(clause) = self.clause()? {
            push(block, stack, clause, None)?;
        }
        Ok(())
    }

    fn clause(&mut self) -> Outcome<Option<Clause>> {
        let start = self.peek(0).span;
        let Some(word) = self.take_any(&CLAUSES) else { return Ok(None) };
        let kind = match word {
            "from" => ClauseKind::From(self.names()?),
            "to" => ClauseKind::To(if self.take("same") { None } else { Some(self.name()?) }),
            "when" => ClauseKind::When(self.message()?, self.parenthesized(",", Self::name)?),
            "provided" => ClauseKind::Provided(if self.take("otherwise") { None } else { Some(self.expression()?) }, 0),
            "priority" => ClauseKind::Priority(self.expression()?),
            "delay" => self.delay()?,
            _ => {
                let binders = self.domain()?;
                self.expect("do")?;
                ClauseKind::Any(binders)
            }
        };
        let span = self.since(start);
        self.skip_semicolons();
        Ok(Some(Clause { kind, span }))
    }

    fn delay(&mut self) -> Outcome<ClauseKind> {
        self.expect("(")?;
        let earliest = self.expression()?;
        let latest = if !self.take(",") {
            Latest::Same
        } else if self.take("*") {
            Latest::Never
        } else {
            Latest::At(self.expression()?)
        };
        self.expect(")")?;
        Ok(ClauseKind::Delay(earliest, latest))
    }
}

/// A `provided` joins the alternatives of the one that it replaces, or starts new ones.
fn push(block: &mut Block, stack: &mut Vec<usize>, mut clause: Clause, replaced: Option<usize>) -> Outcome<()> {
    let is_alike = |&other: &usize| discriminant(&block.clauses[other].kind) == discriminant(&clause.kind);
    if !matches!(clause.kind, ClauseKind::Any(_)) && stack.iter().any(is_alike) {
        return refuse(clause.span, "this transition already has a clause of this kind");
    } else if stack.len() == crate::limits::NESTING {
        return refuse(clause.span, format!("this nests deeper than the limit of {} levels", stack.len()));
    }
    if let ClauseKind::Provided(condition, group) = &mut clause.kind {
        *group = replaced.unwrap_or_else(|| {
            block.alternatives.push(Vec::new());
            block.alternatives.len() - 1
        });
        block.alternatives[*group].extend(condition.as_ref().map(|_| block.clauses.len()));
    }
    stack.push(block.clauses.len());
    block.clauses.push(clause);
    Ok(())
}
