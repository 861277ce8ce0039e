//! Pascal's expressions.

use super::Translator;
use super::packed::compare_constants;
use super::places::quoted;
use super::symbols::Access;
use super::values::{Level, Shape, Type, Value, fold};
use crate::ast::{Binder, Expression, ExpressionKind, Member};
use crate::problem::{Outcome, Span, refuse, untranslatable};

impl<'a> Translator<'a> {
    pub(super) fn expression(&mut self, written: &'a Expression) -> Outcome<Value> {
        self.step(written.span, |this| this.expression_kind(&written.kind, written.span))
    }

    pub(super) fn condition(&mut self, written: &'a Expression) -> Outcome<Value> {
        self.expect(written, &Type::boolean())
    }

    pub(super) fn integer(&mut self, written: &'a Expression) -> Outcome<Value> {
        self.expect(written, &Type::integer())
    }

    fn expression_kind(&mut self, kind: &'a ExpressionKind, span: Span) -> Outcome<Value> {
        Ok(match kind {
            ExpressionKind::Number(number) => Value::number(*number),
            ExpressionKind::Real => Value::untracked(Shape::Untracked),
            ExpressionKind::Text(text) => match text.parse::<char>().map(u32::from) {
                Ok(code) => {
                    self.check_characters(text, span);
                    Value::constant(format!("{code}{}", quoted(text)), Type::range("0..255", 0, 255), code.into())
                }
                Err(_) => Value::untracked(Shape::Text(text.clone())),
            },
            ExpressionKind::Name(name) => self.name(name)?,
            ExpressionKind::Call(name, arguments) => self.function_call(name, arguments, span)?,
            ExpressionKind::Field(record, name) => self.field(record, name)?,
            ExpressionKind::Index(array, index) => {
                let array = self.expression(array)?;
                self.element(array, index, false)?
            }
            ExpressionKind::Target(pointer) => {
                let pointer = self.expression(pointer)?;
                self.target(&pointer, span)?
            }
            ExpressionKind::Set(members) => self.set(members)?,
            ExpressionKind::Not(operand) => negation(&self.condition(operand)?),
            ExpressionKind::Negative(operand) => match self.expression(operand)? {
                value if value.ty.is_untracked() => Value::untracked(Shape::Untracked),
                value => Value {
                    known: value.known.and_then(i64::checked_neg),
                    ..Value::new(format!("-{}", value.at(Level::Atom)), Level::Sign, Type::integer())
                },
            },
            ExpressionKind::Binary(left, operator @ ("and" | "or"), right) => self.logical(left, operator, right)?,
            ExpressionKind::Binary(left, operator, right) => {
                let (left, right) = (self.expression(left)?, self.expression(right)?);
                match *operator {
                    "+" | "-" | "*" | "/" | "div" | "mod" => self.arithmetic(left, operator, right, span)?,
                    _ => self.comparison(left, operator, right, span)?,
                }
            }
            ExpressionKind::Exist(binders, condition) => self.scoped(|this| {
                let quantifiers: String = this.binders(binders)?.iter().map(|one| format!("exists {one} | ")).collect();
                let condition = this.pure(condition.span, "`suchthat`", |this| this.condition(condition))?;
                Ok(Value::new(quantifiers + &condition.text, Level::Quantifier, Type::boolean()))
            })?,
        })
    }

    /// Binds the names in the innermost scope, and gives `i: T` for each.
    pub(super) fn binders(&mut self, binders: &'a [Binder]) -> Outcome<Vec<String>> {
        let mut bound = Vec::new();
        for binder in binders {
            let ty = self.ordinal_type(&binder.ty, &binder.names[0].text)?;
            if ty.count() > u32::MAX as usize {
                return untranslatable(binder.ty.span, "a choice among all integers", "give it a subrange");
            }
            for name in &binder.names {
                let id = self.bind_variable(name, ty.clone(), Access::ReadOnly)?;
                bound.push(format!("{}: {}", self.variables[id].name, ty.text));
            }
        }
        Ok(bound)
    }

    /// Runs `job` where no statement can be put in front of an expression.
    pub(super) fn pure<T>(&mut self, at: Span, place: &str, job: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (value, code) = self.apart(job)?;
        if code.is_empty() {
            return Ok(value);
        }
        let reason = "it changes a variable, outputs or makes a choice, and Rendez evaluates this without effects";
        untranslatable(at, &format!("this call in {place}"), reason)
    }

    fn logical(&mut self, left: &'a Expression, operator: &str, right: &'a Expression) -> Outcome<Value> {
        let left = self.condition(left)?;
        let (right, mut code) = self.apart(|this| this.condition(right))?;
        if code.is_empty() {
            let level = if operator == "and" { Level::And } else { Level::Or };
            return Ok(operation(&left, operator, &right, level, Type::boolean()));
        }
        // The right operand has its effects only if it is needed, as it has its errors.
        let result = self.saved("outcome", Value { ty: Type::boolean(), ..left });
        code.push(format!("{} := {}", result.text, right.text));
        let is_needed = if operator == "and" { result.clone() } else { negation(&result) };
        self.frame.code.push(format!("if {} then\n{}\nend", is_needed.text, code.join(";\n")));
        Ok(result)
    }

    pub(super) fn arithmetic(&mut self, left: Value, operator: &str, right: Value, span: Span) -> Outcome<Value> {
        let is_real = |value: &Value| matches!(*value.ty.shape, Shape::Untracked | Shape::Text(_));
        let is_random = |value: &Value| matches!(*value.ty.shape, Shape::Random);
        if operator == "mod" && is_random(&left) {
            return self.random_below(&right, span);
        }
        let is_scaled = operator == "*" && (is_random(&left) || is_random(&right));
        if operator == "/" || is_real(&left) || is_real(&right) || is_scaled {
            return Ok(Value::untracked(Shape::Untracked));
        }
        let (left, right) = (self.convert(left, &Type::integer(), span)?, self.convert(right, &Type::integer(), span)?);
        let are_natural = left.is_natural() && right.is_natural();
        let ty = match &*left.ty.shape {
            Shape::Set => left.ty.clone(),
            _ if operator == "mod" || are_natural && operator != "-" => Type::natural(),
            _ => Type::integer(),
        };
        // Rendez rounds down, which is Pascal's way only for these signs.
        let helper = match operator {
            "div" if !are_natural => self.helper("pascal_div"),
            "mod" if !right.is_natural() => self.helper("pascal_mod"),
            "+" | "-" => return Ok(operation(&left, operator, &right, Level::Sum, ty)),
            _ => return Ok(operation(&left, operator, &right, Level::Product, ty)),
        };
        let known = left.known.zip(right.known).and_then(|(left, right)| fold(left, operator, right));
        Ok(Value { known, ..Value::atom(format!("{helper}({}, {})", left.text, right.text), ty) })
    }

    pub(super) fn comparison(
        &mut self,
        mut left: Value,
        operator: &str,
        mut right: Value,
        span: Span,
    ) -> Outcome<Value> {
        if let Some(outcome) = compare_constants(&left, operator, &right) {
            return Ok(outcome);
        }
        let is_text = |value: &Value| matches!(*value.ty.shape, Shape::Text(_));
        if left.ty.is_untracked() || right.ty.is_untracked() || is_text(&left) && is_text(&right) {
            self.warn(span, "this compares a random value, a real or a string; both outcomes are explored".into());
            return self.choice(Type::boolean(), span);
        } else if operator == "in" {
            return Ok(operation(&left, operator, &right, Level::Comparison, Type::boolean()));
        }
        left = self.convert(left, &right.ty, span).or_else(|_| refuse(span, "these cannot be compared"))?;
        right = self.convert(right, &left.ty, span)?;
        if let Some(order) = self.string_order(&left, operator, &right) {
            return Ok(order);
        }
        if matches!(*left.ty.shape, Shape::Boolean) && !matches!(operator, "=" | "<>") {
            (left, right) = (self.ordinal(left), self.ordinal(right));
        }
        Ok(operation(&left, operator, &right, Level::Comparison, Type::boolean()))
    }

    pub(super) fn ordinal(&mut self, value: Value) -> Value {
        let text = match *value.ty.shape {
            Shape::Boolean | Shape::Enumeration(..) => {
                format!("{}({}, {})", self.helper("ord"), value.ty.text, value.text)
            }
            _ => return Value { root: None, ..value },
        };
        Value { known: value.known, ..Value::atom(text, Type::natural()) }
    }

    /// The value of `ty` that has this ordinal.
    pub(super) fn of_ordinal(&mut self, ordinal: Value, ty: &Type) -> Value {
        if ty.is_number() {
            return ordinal;
        }
        let text = format!("{}({}, {})", self.helper("nth"), ty.text, ordinal.text);
        Value { known: ordinal.known.filter(|&known| ty.contains(known)), ..Value::atom(text, ty.clone()) }
    }

    pub(super) fn set(&mut self, members: &'a [Member]) -> Outcome<Value> {
        let (mut listed, mut united) = (Vec::new(), Vec::new());
        for (written, last) in members {
            let first = self.expression(written)?;
            if first.ty.bounds.is_none() {
                return refuse(written.span, "an ordinal value is needed here");
            }
            let Some(last) = last else {
                listed.push(first.text);
                continue;
            };
            let last = self.expect(last, &first.ty)?;
            if first.ty.is_number() {
                listed.push(format!("{}..{}", first.at(Level::Sum), last.at(Level::Sum)));
                continue;
            }
            let space = self.names.inside(self.frame.innermost);
            let member = Value::atom(self.names.fresh(space, "member"), first.ty.clone());
            let opening = format!("{}: {}", member.text, member.ty.text);
            let lower = self.comparison(first, "<=", member.clone(), written.span)?;
            let upper = self.comparison(member, "<=", last, written.span)?;
            united.push(format!("{{{opening} | {} and {}}}", lower.text, upper.text));
        }
        if !listed.is_empty() || united.is_empty() {
            united.push(format!("{{{}}}", listed.join(", ")));
        }
        let level = if united.len() == 1 { Level::Atom } else { Level::Sum };
        Ok(Value::new(united.join(" + "), level, Type::new("", Shape::Set)))
    }
}

pub(super) fn operation(left: &Value, operator: &str, right: &Value, level: Level, ty: Type) -> Value {
    let (left_level, right_level) = match level {
        Level::Comparison => (Level::Sum, Level::Sum),
        Level::Sum => (Level::Sum, Level::Product),
        Level::Product => (Level::Product, Level::Sign),
        logical => (logical, logical),
    };
    let known = left.known.zip(right.known).and_then(|(left, right)| fold(left, operator, right));
    Value { known, ..Value::new(format!("{} {operator} {}", left.at(left_level), right.at(right_level)), level, ty) }
}

pub(super) fn negation(value: &Value) -> Value {
    let known = value.known.map(|known| i64::from(known == 0));
    Value { known, ..Value::new(format!("not {}", value.at(Level::Atom)), Level::Not, Type::boolean()) }
}

/// The conjunction of the conditions, if there are any.
pub(super) fn all_of(conditions: &[Value]) -> Option<Value> {
    match conditions {
        [] => None,
        [only] => Some(only.clone()),
        _ => {
            let parts: Vec<String> = conditions.iter().map(|condition| condition.at(Level::And)).collect();
            Some(Value::new(parts.join(" and "), Level::And, Type::boolean()))
        }
    }
}
