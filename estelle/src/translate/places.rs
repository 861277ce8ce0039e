//! Variables and their parts: reading them, and assigning to them.

use super::symbols::{Access, Owner, Progress, Symbol};
use super::values::{Level, Shape, Type, Value};
use super::{Translator, unknown};
use crate::ast::{Expression, ExpressionKind, Name};
use crate::problem::{Outcome, Span, refuse, untranslatable};

impl<'a> Translator<'a> {
    pub(super) fn name(&mut self, name: &'a Name) -> Outcome<Value> {
        match self.find_in(self.frame.scope, name) {
            Some(Symbol::Constant(value)) => Ok(value),
            Some(Symbol::Variable(id)) => self.variable(id, name.span),
            Some(Symbol::Field(value)) => {
                self.spend(name.span, value.text.len() / 16)?;
                self.frame.changing_reads += 1;
                Ok(value)
            }
            Some(Symbol::Routine(_)) | None => self.function_call(name, &[], name.span),
            Some(_) => refuse(name.span, format!("`{}` is not a value", name.text)),
        }
    }

    /// Notes a use of the variable.
    pub(super) fn variable(&mut self, id: usize, at: Span) -> Outcome<Value> {
        let variable = &self.variables[id];
        self.found.used.insert(variable.declared_at);
        self.frame.changing_reads += usize::from(variable.access != Access::ReadOnly);
        match variable.owner {
            Owner::Module(body) if body != self.frame.body => {
                let what = format!("this use of `{}`, a variable of an enclosing module", variable.name);
                return untranslatable(at, &what, "instances share no memory; pass it as a module parameter");
            }
            Owner::Module(_) => {
                self.frame.effects.uses_module = true;
                self.frame.effects.touches.insert(id);
            }
            Owner::Frame(frame) if frame == self.frame.id => {}
            Owner::Frame(_) | Owner::Heap => _ = self.frame.effects.captures.insert(id),
        }
        Ok(Value { root: Some(id), ..Value::atom(&variable.name, variable.ty.clone()) })
    }

    pub(super) fn field(&mut self, record: &'a Expression, name: &Name) -> Outcome<Value> {
        let record = match self.exports_of(record)? {
            Some(exports) => exports,
            None => self.expression(record)?,
        };
        self.field_of(record, name)
    }

    fn field_of(&self, record: Value, name: &Name) -> Outcome<Value> {
        let Shape::Record(fields) = &*record.ty.shape else {
            return refuse(name.span, format!("this is not a record, so it has no field `{}`", name.text));
        };
        let (field, ty) = fields.get(&name.key).ok_or_else(|| unknown(name, "field", fields.keys()))?;
        Ok(Value { root: record.root, ..Value::atom(format!("{}.{field}", record.at(Level::Atom)), ty.clone()) })
    }

    pub(super) fn element(&mut self, array: Value, index: &'a Expression, is_frozen: bool) -> Outcome<Value> {
        let Shape::Array(index_type, element) = &*array.ty.shape else {
            return refuse(index.span, "this indexes something that is not an array");
        };
        let reads = self.frame.changing_reads;
        let mut index = self.expect(index, index_type)?;
        if is_frozen && self.frame.changing_reads > reads {
            index = self.saved("index", Value { ty: index_type.clone(), ..index });
        }
        Ok(Value { root: array.root, ..Value::atom(format!("{}[{}]", array.text, index.text), element.clone()) })
    }

    /// A copy of the value as it is now.
    pub(super) fn saved(&mut self, name: &str, value: Value) -> Value {
        let copy = self.temporary(name, &value.ty);
        self.frame.code.push(format!("{} := {}", copy.text, value.text));
        copy
    }

    /// A path that goes on naming the same part, whatever happens to its indices and pointers.
    pub(super) fn frozen(&mut self, path: &'a Expression) -> Outcome<Value> {
        match &*path.kind {
            ExpressionKind::Index(array, index) => {
                let array = self.frozen(array)?;
                self.element(array, index, true)
            }
            ExpressionKind::Field(record, name) if self.child_named(record).is_none() => {
                let record = self.frozen(record)?;
                self.field_of(record, name)
            }
            ExpressionKind::Target(pointer) => {
                let pointer = self.expression(pointer)?;
                let pointer = self.saved("pointer", pointer);
                self.target(&pointer, path.span)
            }
            _ => self.expression(path),
        }
    }

    /// What stands before `:=`, or is passed as a `var` parameter that is assigned to.
    pub(super) fn assignable(&mut self, path: &'a Expression) -> Outcome<Value> {
        let place = self.place(path)?;
        self.write(place.root, path.span)?;
        Ok(place)
    }

    /// A function's name stands for its result.
    fn place(&mut self, path: &'a Expression) -> Outcome<Value> {
        if let ExpressionKind::Name(name) = &*path.kind
            && let Some(Symbol::Routine(routine)) = self.find_in(self.frame.scope, name)
            && let Progress::Open(Some(result)) = self.routines[routine].progress
        {
            return self.variable(result, name.span);
        }
        self.expression(path)
    }

    pub(super) fn write(&mut self, root: Option<usize>, at: Span) -> Outcome<()> {
        let Some(id) = root else { return refuse(at, "a variable is needed here") };
        let variable = &self.variables[id];
        match variable.access {
            Access::ReadOnly if variable.owner != Owner::Module(self.frame.body) => {
                return refuse(at, "this changes a name that a loop, a quantifier or `any` binds");
            }
            Access::ReadOnly | Access::Received => _ = self.found.assigned.insert(variable.declared_at),
            Access::Writable => {}
        }
        self.frame.effects.writes.insert(id);
        Ok(())
    }

    /// The value as one of type `ty`, where Pascal's differ from Rendez's. The compiler checks the rest.
    pub(super) fn expect(&mut self, written: &'a Expression, ty: &Type) -> Outcome<Value> {
        let value = self.expression(written)?;
        self.convert(value, ty, written.span)
    }

    pub(super) fn convert(&mut self, value: Value, ty: &Type, at: Span) -> Outcome<Value> {
        match (&*value.ty.shape, &*ty.shape) {
            (_, Shape::Untracked) => Ok(Value::untracked(Shape::Untracked)),
            (Shape::Random, _) => self.random_of(ty, at),
            (Shape::Untracked, _) => untranslatable(
                at,
                "this use of a real number or a string",
                "Rendez has neither, so their values are not kept",
            ),
            (Shape::Text(text), Shape::Array(index, _)) if text.chars().count() <= index.count() => {
                self.spend(at, index.count())?;
                self.check_characters(text, at);
                let codes = text.chars().chain(std::iter::repeat(' ')).take(index.count());
                let codes: Vec<String> = codes.map(|letter| u32::from(letter).to_string()).collect();
                Ok(Value::atom(format!("[{}]{}", codes.join(", "), quoted(text)), ty.clone()))
            }
            (Shape::Text(_), _) => refuse(at, "this string does not fit here"),
            (Shape::Number, Shape::Array(..)) if let Some(letter) = character(&value) => {
                self.convert(Value::untracked(Shape::Text(letter.into())), ty, at)
            }
            _ => Ok(value),
        }
    }
}

fn character(value: &Value) -> Option<char> {
    u8::try_from(value.known?).ok().filter(|_| value.ty.bounds == Some((0, 255))).map(char::from)
}

/// A comment that shows the characters whose codes stand before it.
pub(super) fn quoted(text: &str) -> String {
    if text.contains(char::is_control) || text.contains("*/") { String::new() } else { format!(" /* '{text}' */") }
}
