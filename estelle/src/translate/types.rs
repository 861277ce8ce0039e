//! Pascal's types.

use super::Translator;
use super::symbols::{Index, Symbol};
use super::values::{Level, Shape, Type, Value};
use crate::ast::{self, Binder, Expression, Name, TypeKind};
use crate::listing::mark;
use crate::problem::{Outcome, Span, refuse, untranslatable};
use indexmap::IndexMap;

/// A type with a longer text gets a name.
const LONGEST_REPEATED: usize = 100;

impl<'a> Translator<'a> {
    /// A type that can be written again and again: a record or an enumeration is declared, named after `user`.
    pub(super) fn ty(&mut self, written: &'a ast::Type, user: &str) -> Outcome<Type> {
        if !matches!(written.kind, TypeKind::Record(_) | TypeKind::Enumeration(_)) {
            let ty = self.structure(written, user)?;
            if ty.text.len() <= LONGEST_REPEATED {
                return Ok(ty);
            }
            let name = self.declared_name(&format!("{user}_type"));
            return Ok(self.declare_type(name, ty, written.span));
        }
        let name = self.declared_name(&format!("{user}_type"));
        self.named_type(name, written, written.span)
    }

    pub(super) fn named_type(&mut self, name: String, written: &'a ast::Type, at: Span) -> Outcome<Type> {
        let ty = self.structure(written, &name)?;
        Ok(self.declare_type(name, ty, at))
    }

    fn declare_type(&mut self, name: String, ty: Type, at: Span) -> Type {
        self.add_item(at, format!("type {name} = {};", ty.text));
        Type { text: name, ..ty }
    }

    fn structure(&mut self, written: &'a ast::Type, name: &str) -> Outcome<Type> {
        self.spend(written.span, 1)?;
        Ok(match &written.kind {
            TypeKind::Named(name) => self.type_named(self.frame.scope, name)?.0,
            TypeKind::Range(low, high) => self.range(low, high)?,
            TypeKind::Enumeration(values) => self.enumeration(values, name, written.span)?,
            TypeKind::Array(indices, element) => {
                let indices: Vec<Type> =
                    indices.iter().map(|ty| self.ordinal_type(ty, name)).collect::<Outcome<_>>()?;
                indices.into_iter().rev().fold(self.ty(element, name)?, |element, index| Type {
                    has_pointer: element.has_pointer,
                    ..Type::new(format!("array [{}] of {}", index.text, element.text), Shape::Array(index, element))
                })
            }
            TypeKind::Record(binders) => {
                let fields = self.typed_names(binders)?;
                self.record(&fields)?
            }
            TypeKind::Set(element) => {
                Type::new(format!("set of {}", self.ordinal_type(element, name)?.text), Shape::Set)
            }
            TypeKind::Pointer(target) => {
                let text = format!("0..{}", self.helper("HeapSize"));
                Type { has_pointer: true, ..Type::new(text, Shape::Pointer(self.frame.scope, target.clone())) }
            }
            TypeKind::Unspecified => {
                self.gap(written.span, format!("the type `{name}` is left open; 0..1 stands in for it"));
                self.is_incomplete = true;
                Type::range("0..1", 0, 1)
            }
        })
    }

    pub fn type_named(&self, scope: usize, name: &Name) -> Outcome<(Type, Span)> {
        let found = self.lookup_in(scope, name, "type", |symbol| match symbol {
            Symbol::Type(ty, declared_at) => Some((ty.clone(), *declared_at)),
            _ => None,
        });
        if found.is_err() && self.header_named(name).is_ok() {
            let reason = "name each child by its module variable, or range over the index of an array of them";
            return untranslatable(name.span, "a variable that stands for a module instance", reason);
        }
        found
    }

    pub(super) fn ordinal_type(&mut self, written: &'a ast::Type, user: &str) -> Outcome<Type> {
        let ty = self.ty(written, user)?;
        if ty.bounds.is_some() { Ok(ty) } else { refuse(written.span, "an ordinal type is needed here") }
    }

    fn range(&mut self, low: &'a Expression, high: &'a Expression) -> Outcome<Type> {
        let (first, last) = (self.constant(low)?, self.constant(high)?);
        let Some((least, greatest)) = first.known.zip(last.known).filter(|(least, greatest)| least <= greatest) else {
            return refuse(low.span.to(high.span), "a range needs two ordinal constants, the smaller first");
        };
        match &*first.ty.shape {
            Shape::Boolean => {
                if least == greatest {
                    self.warn(low.span.to(high.span), "this range becomes `boolean`, with both values".into());
                }
                return Ok(Type::boolean());
            }
            Shape::Enumeration(_, declared_at) => _ = self.found.numbered.insert(*declared_at),
            _ => {}
        }
        Ok(Type::range(format!("{}..{}", first.at(Level::Sum), last.at(Level::Sum)), least, greatest))
    }

    fn enumeration(&mut self, values: &'a [Name], name: &str, span: Span) -> Outcome<Type> {
        let name_of = |value: &Name| {
            let suffix = if self.known.constructors.contains(&value.text) { "_" } else { "" };
            self.declared_name(&format!("{}{suffix}", value.text))
        };
        let names: Vec<String> = values.iter().map(name_of).collect();
        let (is_numbered, last) = (self.known.numbered.contains(&span), names.len() - 1);
        let shape = if is_numbered { Shape::Number } else { Shape::Enumeration(names.clone(), span) };
        let ty = Type { bounds: Some((0, last as i64)), ..Type::new(name, shape) };
        for (ordinal, (value, name)) in values.iter().zip(&names).enumerate() {
            self.declare(value, Symbol::Constant(Value::constant(name, ty.clone(), ordinal as i64)))?;
            if is_numbered {
                self.add_item(value.span, format!("const {name} = {ordinal};"));
            }
        }
        if is_numbered {
            return Ok(Type { text: format!("{}..{}", names[0], names[last]), ..ty });
        }
        let marked: Vec<String> = values.iter().zip(names).map(|(value, name)| mark(value.span) + &name).collect();
        Ok(Type { text: format!("enum {} end", marked.join(",\n")), ..ty })
    }

    pub(super) fn record(&mut self, fields: &[(&'a Name, Type)]) -> Outcome<Type> {
        let (space, mut by_key, mut lines) = (self.names.apart(), IndexMap::new(), Vec::new());
        for (field, ty) in fields {
            let name = self.names.fresh(space, &field.text);
            lines.push(format!("{}{name}: {}", mark(field.span), ty.text));
            if by_key.insert(field.key.clone(), (name, ty.clone())).is_some() {
                return refuse(field.span, format!("`{}` is declared twice", field.text));
            }
        }
        let text = if lines.is_empty() { "0..0".into() } else { format!("record\n{}\nend", lines.join(";\n")) };
        Ok(Type {
            has_pointer: fields.iter().any(|field| field.1.has_pointer),
            ..Type::new(text, Shape::Record(by_key))
        })
    }

    pub(super) fn typed_names(&mut self, binders: &'a [Binder]) -> Outcome<Vec<(&'a Name, Type)>> {
        let mut typed = Vec::new();
        for binder in binders {
            let ty = self.ty(&binder.ty, &binder.names[0].text)?;
            self.spend(binder.ty.span, binder.names.len() * (1 + ty.text.len() / 16))?;
            typed.extend(binder.names.iter().map(|name| (name, ty.clone())));
        }
        Ok(typed)
    }

    /// The parameters of an interaction or a module, or exported variables: what passes between instances.
    pub(super) fn shared_names(&mut self, binders: &'a [Binder]) -> Outcome<Vec<(&'a Name, Type)>> {
        let typed = self.typed_names(binders)?;
        match typed.iter().find(|(_, ty)| ty.has_pointer) {
            Some((name, _)) => {
                untranslatable(name.span, "a pointer that leaves its module", "instances share no memory")
            }
            None => Ok(typed),
        }
    }

    pub(super) fn index(&mut self, written: &'a [ast::Type], user: &Name) -> Outcome<Index> {
        let dimensions: Vec<Type> =
            written.iter().map(|ty| self.ordinal_type(ty, &user.text)).collect::<Outcome<_>>()?;
        if dimensions.len() < 2 {
            return Ok(Index { ty: dimensions.first().map(|ty| ty.text.clone()), dimensions });
        }
        let name = self.declared_name(&format!("{}_index", user.text));
        let fields: Vec<String> =
            (1..).zip(&dimensions).map(|(number, ty)| format!("i{number}: {}", ty.text)).collect();
        self.add_item(written[0].span, format!("type {name} = record {} end;", fields.join("; ")));
        Ok(Index { ty: Some(name), dimensions })
    }
}
