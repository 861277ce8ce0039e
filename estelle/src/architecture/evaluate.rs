//! As much of a Pascal interpreter as wiring needs: ordinal values, in variables, arrays and records.
//! A statement that it cannot run and that wires nothing only makes it forget what it knew.

use super::instances::Tree;
use crate::ast::{
    Binder, Count, Expression, ExpressionKind, Member, Name, RoutineBody, Statement, StatementKind, TypeKind,
};
use crate::limits;
use crate::problem::{Outcome, Span, refuse, untranslatable};
use crate::translate::Translator;
use crate::translate::symbols::{Access, Progress, Symbol};
use crate::translate::values::{Shape, Type, fold, fold_function};
use std::collections::HashMap;

/// For each variable, the known ordinals by their paths in it, such as `[2].next`.
pub type Memory = HashMap<usize, HashMap<String, i64>>;

pub struct Machine<'t, 'a> {
    pub translator: &'t mut Translator<'a>,
    pub tree: Tree,
    /// The instance whose `initialize` is running.
    pub instance: usize,
    pub scope: usize,
    pub memory: Memory,
    /// The names that the running loops bind, innermost last.
    counters: Vec<(usize, &'a Name, i64)>,
    steps: usize,
    depth: usize,
}

fn not_static<T>(at: Span) -> Outcome<T> {
    let reason = "this is not known when the specification is translated, and in Rendez the architecture is static";
    untranslatable(at, "an architecture that depends on this", reason)
}

impl<'t, 'a> Machine<'t, 'a> {
    pub fn new(translator: &'t mut Translator<'a>) -> Self {
        let (tree, memory, counters) = Default::default();
        Machine { translator, tree, instance: 0, scope: 0, memory, counters, steps: 0, depth: 0 }
    }

    fn step<T>(&mut self, at: Span, job: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.steps += 1;
        if self.steps > limits::STEPS {
            return refuse(at, format!("`initialize` goes past the limit of {} steps", limits::STEPS));
        } else if self.depth > 4 * limits::NESTING {
            return refuse(at, format!("calls and instances nest deeper than the limit of {} levels", self.depth - 1));
        }
        self.depth += 1;
        let outcome = job(self);
        self.depth -= 1;
        outcome
    }

    pub fn statements(&mut self, statements: &'a [Statement]) -> Outcome<()> {
        for statement in statements {
            let before = (self.scope, self.counters.len());
            let outcome = self.step(statement.span, |this| this.statement(statement));
            let is_fatal = self.steps > limits::STEPS || self.translator.wiring.contains(&statement.span);
            match outcome {
                Err(problem) if is_fatal => return Err(problem),
                Err(_) => self.forget(),
                Ok(()) => {}
            }
            self.scope = before.0;
            self.counters.truncate(before.1);
        }
        Ok(())
    }

    fn forget(&mut self) {
        self.steps += self.memory.len();
        self.memory.retain(|&variable, _| self.translator.variables[variable].access == Access::ReadOnly);
    }

    fn statement(&mut self, statement: &'a Statement) -> Outcome<()> {
        let at = statement.span;
        match &statement.kind {
            StatementKind::Compound(body) => self.statements(body)?,
            StatementKind::Assign(place, value) if self.preset(place, value)? => {}
            StatementKind::Assign(place, value) => {
                let value = self.value(value).ok();
                let place = self.place(place)?;
                self.store(place, value);
            }
            StatementKind::Call(name, arguments) => match self.translator.find_in(self.scope, name) {
                Some(Symbol::Routine(routine)) => _ = self.call(routine, arguments, at)?,
                _ if name.key.starts_with("write") => arguments.iter().for_each(|argument| _ = self.value(argument)),
                _ if arguments.is_empty() => {}
                _ => return not_static(at),
            },
            StatementKind::Output(_, arguments, _) => arguments.iter().for_each(|argument| _ = self.value(argument)),
            StatementKind::If(condition, then, otherwise) => {
                let branch = if self.value(condition)? != 0 { then } else { otherwise };
                self.statements(branch)?;
            }
            StatementKind::Case(selector, arms, otherwise) => {
                let value = self.value(selector)?;
                for (labels, body) in arms {
                    if self.is_among(value, labels)? {
                        return self.statements(body);
                    }
                }
                return otherwise
                    .as_ref()
                    .map_or_else(|| refuse(at, "no label has this value"), |body| self.statements(body));
            }
            StatementKind::While(condition, body) => {
                while self.value(condition)? != 0 {
                    self.statements(body)?;
                }
            }
            StatementKind::Repeat(body, condition) => {
                while self.statements(body).and_then(|()| self.value(condition))? == 0 {}
            }
            StatementKind::For(count, body) => self.count(count, body, at)?,
            StatementKind::All(binders, body) => {
                let names: Vec<_> =
                    binders.iter().flat_map(|binder| binder.names.iter().map(move |name| (name, binder))).collect();
                self.all(&names, body)?;
            }
            StatementKind::Init(child, body, arguments) => self.init(child, body, arguments, at)?,
            StatementKind::Connect(ends) => self.link(ends, false, at)?,
            StatementKind::Attach(ends) => self.link(ends, true, at)?,
            StatementKind::With(..) | StatementKind::Goto(_) | StatementKind::ForOne(..) => return not_static(at),
        }
        Ok(())
    }

    /// An unknown value may be a whole array or record, so all of the variable is forgotten.
    fn store(&mut self, (variable, path): (usize, String), value: Option<i64>) {
        match value {
            Some(value) => _ = self.memory.entry(variable).or_default().insert(path, value),
            None => _ = self.memory.remove(&variable),
        }
    }

    fn count(&mut self, count: &'a Count, body: &'a [Statement], at: Span) -> Outcome<()> {
        let (mut value, last) = (self.value(&count.first)?, self.value(&count.last)?);
        let Some(Symbol::Variable(variable)) = self.translator.find_in(self.scope, &count.variable) else {
            return not_static(at);
        };
        while if count.is_downward { value >= last } else { value <= last } {
            self.store((variable, String::new()), Some(value));
            self.round(&count.variable, value, |this| this.statements(body))?;
            let Some(next) = value.checked_add(if count.is_downward { -1 } else { 1 }) else { break };
            value = next;
        }
        Ok(())
    }

    fn round(&mut self, name: &'a Name, value: i64, job: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        self.counters.push((self.scope, name, value));
        let outcome = self.step(name.span, job);
        self.counters.pop();
        outcome
    }

    fn all(&mut self, names: &[(&'a Name, &'a Binder)], body: &'a [Statement]) -> Outcome<()> {
        let Some((&(name, binder), others)) = names.split_first() else { return self.statements(body) };
        let bounds = match &binder.ty.kind {
            TypeKind::Named(ty) => self.translator.type_named(self.scope, ty)?.0.bounds,
            TypeKind::Range(low, high) => Some((self.value(low)?, self.value(high)?)),
            _ => None,
        };
        let Some((low, high)) = bounds else { return not_static(binder.ty.span) };
        (low..=high).try_for_each(|value| self.round(name, value, |this| this.all(others, body)))
    }

    fn call(&mut self, routine: usize, arguments: &'a [Expression], at: Span) -> Outcome<Option<i64>> {
        let routine = &self.translator.routines[routine];
        let (Progress::Done(signature), RoutineBody::Block(block)) = (&routine.progress, &routine.definition.body)
        else {
            self.forget();
            return not_static(at);
        };
        let signature = signature.clone();
        let is_assigned =
            |&(parameter, is_reference): &(usize, bool)| is_reference && signature.effects.writes.contains(&parameter);
        let has_goto = block.statements.iter().any(|statement| statement.label.is_some());
        if has_goto || signature.parameters.iter().any(is_assigned) {
            self.forget();
            return not_static(at);
        }
        let values: Vec<Option<i64>> = arguments.iter().map(|argument| self.value(argument).ok()).collect();
        for (&(parameter, _), value) in signature.parameters.iter().zip(values) {
            self.store((parameter, String::new()), value);
        }
        let scope = std::mem::replace(&mut self.scope, signature.scope);
        let outcome = self.statements(&block.statements);
        self.scope = scope;
        outcome?;
        Ok(signature.result.and_then(|result| self.memory.remove(&result)?.get("").copied()))
    }

    pub fn place(&mut self, path: &'a Expression) -> Outcome<(usize, String)> {
        let (whole, part) = match &*path.kind {
            ExpressionKind::Index(array, index) => (array, format!("[{}]", self.value(index)?)),
            ExpressionKind::Field(record, name) => (record, format!(".{};", name.key)),
            ExpressionKind::Name(name) => {
                let variable = match self.translator.find_in(self.scope, name) {
                    Some(Symbol::Variable(variable)) => Some(variable),
                    Some(Symbol::Routine(routine)) => match &self.translator.routines[routine].progress {
                        Progress::Done(signature) => signature.result,
                        _ => None,
                    },
                    _ => None,
                };
                return variable.map_or_else(|| not_static(path.span), |variable| Ok((variable, String::new())));
            }
            _ => return not_static(path.span),
        };
        self.place(whole).map(|(variable, path)| (variable, path + &part))
    }

    /// The Rendez text of the array or the record at this place.
    pub fn structured(&mut self, (variable, path): &(usize, String), ty: &Type, at: Span) -> Outcome<String> {
        let mut part = |selector: String, ty: &Type| {
            self.step(at, |this| this.structured(&(*variable, format!("{path}{selector}")), ty, at))
        };
        match &*ty.shape {
            Shape::Array(index, element) => {
                let (low, high) = index.bounds.unwrap_or_default();
                let parts: Vec<String> =
                    (low..=high).map(|at| part(format!("[{at}]"), element)).collect::<Outcome<_>>()?;
                Ok(format!("[{}]", parts.join(", ")))
            }
            Shape::Record(fields) => {
                let parts: Vec<String> =
                    fields.iter().map(|(key, field)| part(format!(".{key};"), &field.1)).collect::<Outcome<_>>()?;
                Ok(format!("{}({})", ty.text, parts.join(", ")))
            }
            _ => match self.memory.get(variable).and_then(|parts| parts.get(path)) {
                Some(&value) if ty.contains(value) => Ok(ty.literal(value)),
                _ => not_static(at),
            },
        }
    }

    fn is_among(&mut self, value: i64, members: &'a [Member]) -> Outcome<bool> {
        members.iter().try_fold(false, |is_found, (first, last)| {
            let first = self.value(first)?;
            let last = last.as_ref().map_or(Ok(first), |last| self.value(last))?;
            Ok(is_found || (first..=last).contains(&value))
        })
    }

    pub fn value(&mut self, written: &'a Expression) -> Outcome<i64> {
        self.step(written.span, |this| this.known(written))?.map_or_else(|| not_static(written.span), Ok)
    }

    fn known(&mut self, written: &'a Expression) -> Outcome<Option<i64>> {
        Ok(match &*written.kind {
            ExpressionKind::Number(number) => Some(*number),
            ExpressionKind::Text(text) => text.parse::<char>().ok().map(|letter| u32::from(letter).into()),
            ExpressionKind::Not(operand) => Some((self.value(operand)? == 0).into()),
            ExpressionKind::Negative(operand) => self.value(operand)?.checked_neg(),
            ExpressionKind::Binary(left, operator, right) => match (self.value(left), *operator, &*right.kind) {
                (Ok(0), "and", _) => Some(0),
                (Ok(1), "or", _) => Some(1),
                (Ok(value), "in", ExpressionKind::Set(members)) => Some(self.is_among(value, members)?.into()),
                (left, ..) => {
                    // Its calls may have effects, even where the result is unknown.
                    let right = self.value(right);
                    fold(left?, operator, right?)
                }
            },
            ExpressionKind::Call(name, arguments) => {
                match (self.translator.find_in(self.scope, name), &arguments[..]) {
                    (Some(Symbol::Routine(routine)), _) => self.call(routine, arguments, written.span)?,
                    (_, [argument]) => fold_function(&name.key, self.value(argument)?),
                    _ => {
                        // Their calls may have effects, even where the result is unknown.
                        arguments.iter().for_each(|argument| _ = self.value(argument));
                        None
                    }
                }
            }
            ExpressionKind::Name(name) => {
                let counter =
                    self.counters.iter().rfind(|counter| counter.0 == self.scope && counter.1.key == name.key);
                match (counter, self.translator.find_in(self.scope, name)) {
                    (Some(counter), _) => Some(counter.2),
                    (_, Some(Symbol::Constant(value))) => value.known,
                    (_, Some(Symbol::Routine(routine))) => self.call(routine, &[], written.span)?,
                    _ => self.stored(written)?,
                }
            }
            ExpressionKind::Index(..) | ExpressionKind::Field(..) => self.stored(written)?,
            _ => None,
        })
    }

    fn stored(&mut self, path: &'a Expression) -> Outcome<Option<i64>> {
        let (variable, path) = self.place(path)?;
        Ok(self.memory.get(&variable).and_then(|parts| parts.get(&path)).copied())
    }
}
