//! Statements other than loops.

use super::calls::require_arguments;
use super::symbols::{Sort, Symbol};
use super::values::{Level, Shape, Type, Value};
use super::{Translator, parenthesized};
use crate::ast::{
    Binder, Delivery, Expression, ExpressionKind, Member, Message, Name, Statement, StatementKind, Statements,
};
use crate::listing::mark;
use crate::problem::{Outcome, Span, refuse};

/// `opening`, the statements, and a line break for what follows.
pub(super) fn after(opening: String, code: &[String]) -> String {
    if code.is_empty() { opening + "\n" } else { format!("{opening}\n{}\n", code.join(";\n")) }
}

impl<'a> Translator<'a> {
    /// Runs `job`, and gives the statements that it makes instead of adding them to the current list.
    pub(super) fn apart<T>(&mut self, job: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(T, Vec<String>)> {
        let outer = std::mem::take(&mut self.frame.code);
        let outcome = job(self);
        let code = std::mem::replace(&mut self.frame.code, outer);
        Ok((outcome?, code))
    }

    fn block(&mut self, statements: &'a [Statement]) -> Outcome<Vec<String>> {
        Ok(self.apart(|this| this.statements(statements))?.1)
    }

    /// One of several blocks of which one runs. `outputs` is the most that any of them makes.
    fn branch(&mut self, statements: &'a [Statement], outputs: &mut usize) -> Outcome<Vec<String>> {
        let before = std::mem::take(&mut self.frame.effects.outputs);
        let code = self.block(statements);
        *outputs = std::mem::replace(&mut self.frame.effects.outputs, before).max(*outputs);
        code
    }

    pub(super) fn statements(&mut self, statements: &'a [Statement]) -> Outcome<()> {
        for statement in statements {
            let (first, wires) = (self.frame.code.len(), self.frame.effects.wires);
            self.step(statement.span, |this| this.statement(&statement.kind, statement.span))?;
            if let Some(text) = self.frame.code.get_mut(first) {
                text.insert_str(0, &mark(statement.span));
            }
            if self.frame.effects.wires != wires {
                self.wiring.insert(statement.span);
            }
        }
        Ok(())
    }

    fn statement(&mut self, kind: &'a StatementKind, span: Span) -> Outcome<()> {
        match kind {
            StatementKind::Compound(statements) => self.statements(statements),
            StatementKind::Assign(place, value) => self.assignment(place, value, span),
            StatementKind::Call(name, arguments) => self.procedure_call(name, arguments),
            StatementKind::If(condition, then, otherwise) => self.conditional(condition, then, otherwise),
            StatementKind::Case(selector, arms, otherwise) => self.case(selector, arms, otherwise.as_deref()),
            StatementKind::While(condition, body) => self.while_loop(condition, body),
            StatementKind::Repeat(body, condition) => self.repeat_loop(body, condition),
            StatementKind::For(count, body) => self.for_loop(count, body),
            StatementKind::All(binders, body) => self.all(binders, body),
            StatementKind::With(records, body) => self.with(records, body),
            StatementKind::Goto(label) => self.goto(*label, span),
            StatementKind::Output(message, arguments, delivery) => self.output(message, arguments, *delivery),
            StatementKind::ForOne(binders, condition, then, otherwise) => {
                self.for_one(binders, condition, then, otherwise)
            }
            StatementKind::Init(_, body, arguments) => self.init(body, arguments, span),
            StatementKind::Connect(_) | StatementKind::Attach(_) => {
                self.frame.effects.wires = Some(span);
                Ok(())
            }
        }
    }

    fn assignment(&mut self, place: &'a Expression, value: &'a Expression, span: Span) -> Outcome<()> {
        if self.presets(place, span)? {
            return Ok(());
        }
        let place = self.assignable(place)?;
        let value = self.expect(value, &place.ty)?;
        if !place.ty.is_untracked() {
            self.frame.code.push(format!("{} := {}", place.text, value.text));
        }
        Ok(())
    }

    fn conditional(
        &mut self,
        condition: &'a Expression,
        then: &'a Statements,
        otherwise: &'a Statements,
    ) -> Outcome<()> {
        let wires_before = self.frame.effects.wires;
        let (condition, mut outputs) = (self.decision(condition)?, 0);
        let (then, rest) = (self.branch(then, &mut outputs)?, self.branch(otherwise, &mut outputs)?);
        self.count_outputs(outputs);
        // Wiring has had its condition evaluated. Any other stays even without branches, since it may be an error.
        if then.is_empty() && rest.is_empty() && self.frame.effects.wires != wires_before {
            return Ok(());
        }
        let is_chain = matches!(otherwise[..], [Statement { kind: StatementKind::If(..), .. }]) && rest.len() == 1;
        let ending = match rest.first().and_then(|only| only.split_once("if ")) {
            Some((marks, chain)) if is_chain && !marks.contains(char::is_alphabetic) => format!("{marks}elsif {chain}"),
            _ if rest.is_empty() => "end".into(),
            _ => after("else".into(), &rest) + "end",
        };
        self.frame.code.push(after(format!("if {} then", condition.text), &then) + &ending);
        Ok(())
    }

    /// Rendez's `case` takes one value to an arm, and no constants, so this becomes a chain of `if`s.
    fn case(
        &mut self,
        written: &'a Expression,
        arms: &'a [(Vec<Member>, Statements)],
        otherwise: Option<&'a [Statement]>,
    ) -> Outcome<()> {
        let mut selector = self.expression(written)?;
        if selector.ty.bounds.is_none() {
            return refuse(written.span, "an ordinal value is needed here");
        } else if selector.text.len() > 40 {
            let ty = if selector.ty.is_number() { Type::integer() } else { selector.ty.clone() };
            selector = self.saved("selector", Value { ty, ..selector });
        }
        let (mut text, mut outputs) = (String::new(), 0);
        for (labels, body) in arms {
            let test = self.pure(labels[0].0.span, "a label", |this| match &labels[..] {
                [(only, None)] => Ok(format!("= {}", this.constant(only)?.at(Level::Sum))),
                _ => Ok(format!("in {}", this.set(labels)?.text)),
            })?;
            let (word, place) = (if text.is_empty() { "if" } else { "elsif" }, mark(labels[0].0.span));
            text += &after(
                format!("{place}{word} {} {test} then", selector.at(Level::Sum)),
                &self.branch(body, &mut outputs)?,
            );
        }
        let unmatched = || Ok(vec!["assert false, \"no label of the `case` has this value\"".into()]);
        let rest = otherwise.map_or_else(unmatched, |statements| self.branch(statements, &mut outputs))?;
        self.count_outputs(outputs);
        if text.is_empty() {
            self.frame.code.extend(rest);
        } else {
            self.frame
                .code
                .push(text + &if rest.is_empty() { String::new() } else { after("else".into(), &rest) } + "end");
        }
        Ok(())
    }

    fn with(&mut self, records: &'a [Expression], body: &'a Statements) -> Outcome<()> {
        let Some((first, others)) = records.split_first() else { return self.statements(body) };
        let record = self.frozen(first)?;
        let Shape::Record(fields) = &*record.ty.shape else { return refuse(first.span, "`with` needs a record") };
        self.spend(first.span, fields.len() * (1 + record.text.len() / 16))?;
        self.scoped(|this| {
            for (key, (field, ty)) in fields {
                let value = Value { root: record.root, ..Value::atom(format!("{}.{field}", record.text), ty.clone()) };
                this.scopes[this.frame.scope].symbols.insert((Sort::Value, key.clone()), Symbol::Field(value));
            }
            this.step(first.span, |this| this.with(others, body))
        })
    }

    pub(super) fn count_outputs(&mut self, count: usize) {
        let repeats = if self.frame.loops > 0 { 2 } else { 1 };
        self.frame.effects.outputs = (self.frame.effects.outputs + count * repeats).min(2);
    }

    fn output(&mut self, message: &'a Message, arguments: &'a [Expression], delivery: Delivery) -> Outcome<()> {
        let (ip, interaction) = self.interaction(message, true)?;
        let path = self.message_path(&message.ip, &ip, &ip.output, &interaction.name)?;
        require_arguments(&message.interaction, interaction.parameters.len(), arguments.len())?;
        let values = arguments.iter().zip(&interaction.parameters).map(|(one, (_, ty))| Ok(self.expect(one, ty)?.text));
        let values: Vec<String> = values.collect::<Outcome<_>>()?;
        self.count_outputs(1);
        let mut text = format!("output {path}{}", parenthesized(&values, ", "));
        if delivery == Delivery::Lossy {
            self.frame.effects.chooses = true;
            let space = self.names.inside(self.frame.innermost);
            let arrives = self.names.fresh(space, "arrives");
            text = format!("choose {arrives}: boolean do\nif {arrives} then\n{text}\nend\nend");
        }
        self.frame.code.push(text);
        Ok(())
    }

    fn for_one(
        &mut self,
        binders: &'a [Binder],
        condition: &'a Expression,
        then: &'a Statements,
        otherwise: &'a Statements,
    ) -> Outcome<()> {
        self.frame.effects.chooses = true;
        let text = self.scoped(|this| {
            let binders = this.binders(binders)?;
            let condition = this.pure(condition.span, "`suchthat`", |this| this.condition(condition))?;
            this.spend(
                then.first().map_or(Span::default(), |first| first.span),
                binders.len().pow(2) * condition.text.len() / 16,
            )?;
            // Each `choose` binds one name, to a value with which the later ones can still be had.
            let opening = (0..binders.len()).map(|at| {
                let later: String = binders[at + 1..].iter().map(|binder| format!("exists {binder} | ")).collect();
                format!("choose {} | {later}{} do", binders[at], condition.text)
            });
            Ok(after(opening.collect::<Vec<_>>().join("\n"), &this.block(then)?) + &"end\n".repeat(binders.len() - 1))
        })?;
        let text = text + &after("else".into(), &self.block(otherwise)?) + "end";
        self.frame.code.push(text);
        Ok(())
    }

    /// The instance is made when the architecture is worked out. An argument that is a constant keeps its name.
    fn init(&mut self, body: &Name, arguments: &'a [Expression], span: Span) -> Outcome<()> {
        self.frame.effects.wires = Some(span);
        let header = self.bodies[self.body_named(self.frame.scope, body)?].header;
        require_arguments(body, self.headers[header].parameters.len(), arguments.len())?;
        for (position, written) in arguments.iter().enumerate() {
            let reads = self.frame.changing_reads;
            let (value, ty) = (self.expression(written)?, self.headers[header].parameters[position].1.clone());
            let is_literal = matches!(*value.ty.shape, Shape::Text(_)) || ty.is_untracked();
            let is_constant_set = match &*written.kind {
                ExpressionKind::Name(_) => {
                    matches!(*ty.shape, Shape::Set) && value.root.is_none() && self.frame.changing_reads == reads
                }
                ExpressionKind::Set(members) => members
                    .iter()
                    .flat_map(|(first, last)| [first].into_iter().chain(last))
                    .all(|one| self.constant(one).is_ok()),
                _ => false,
            };
            if value.known.is_some() || is_literal || is_constant_set {
                let text = self.convert(value, &ty, written.span)?.text;
                self.constant_arguments.insert(written.span, text);
            }
        }
        Ok(())
    }
}
