//! Pascal's declarations and types.

use super::Parser;
use crate::ast::{Binder, Block, Declaration, ExpressionKind, Routine, RoutineBody, Type, TypeKind};
use crate::problem::{Outcome, refuse, untranslatable};

impl Parser<'_, '_> {
    /// Parses one section of constants, types or variables, or one routine, if one comes next.
    pub(super) fn pascal_declarations(&mut self, into: &mut Vec<Declaration>) -> Outcome<bool> {
        if self.at("pure") && self.sees(1, &["procedure", "function"]) {
            self.advance();
        }
        if self.at("label") && !self.sees(1, &[":", ",", "="]) {
            self.advance();
            self.separated(",", Self::number)?;
            self.expect(";")?;
            return Ok(true);
        }
        match self.take_any(&["const", "type", "var", "procedure", "function"]) {
            Some("const") => into.extend(self.section(Self::constant)?),
            Some("type") => into.extend(self.section(|parser| {
                let name = parser.name()?;
                parser.expect("=")?;
                Ok(Declaration::Type(name, parser.ty()?))
            })?),
            Some("var") => into.extend(self.section(|parser| parser.binder().map(Declaration::Variables))?),
            Some(_) => into.push(Declaration::Routine(self.nested(Self::routine)?)),
            None => return Ok(false),
        }
        Ok(true)
    }

    /// The entries after a word such as `var`, each of which starts with a name and ends with `;`.
    pub(super) fn section<T>(&mut self, entry: impl Fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut entries = Vec::new();
        while self.is_name(0) && self.sees(1, &[":", ",", "="]) {
            entries.push(entry(self)?);
            if !self.at("end") {
                self.expect(";")?;
            }
            self.skip_semicolons();
        }
        Ok(entries)
    }

    fn constant(&mut self) -> Outcome<Declaration> {
        let name = self.name()?;
        self.expect("=")?;
        Ok(match self.take_any(&["any", "..."]) {
            Some("any") => Declaration::UnspecifiedConstant(name, Some(self.ty()?)),
            Some(_) => Declaration::UnspecifiedConstant(name, None),
            None => Declaration::Constant(name, self.expression()?),
        })
    }

    pub(super) fn binder(&mut self) -> Outcome<Binder> {
        let names = self.names()?;
        self.expect(":")?;
        Ok(Binder { names, ty: self.ty()? })
    }

    /// What `any`, `all`, `forone` and `exist` range over.
    pub(super) fn domain(&mut self) -> Outcome<Vec<Binder>> {
        let mut binders = vec![self.binder()?];
        while self.take_any(&[";", ","]).is_some() {
            binders.push(self.binder()?);
        }
        Ok(binders)
    }

    fn routine(&mut self) -> Outcome<Routine> {
        let name = self.name()?;
        let parameters = self.parenthesized(";", |parser| {
            if parser.sees(0, &["procedure", "function"]) {
                return untranslatable(parser.peek(0).span, "a routine as a parameter", "Rendez passes only data");
            }
            let is_reference = parser.take("var");
            Ok((parser.binder()?, is_reference))
        })?;
        let result = if self.take(":") { Some(self.ty()?) } else { None };
        self.expect(";")?;
        let body = match self.take_any(&["forward", "primitive", "external", "extern", "..."]) {
            Some("forward") => RoutineBody::Forward,
            Some(_) => RoutineBody::Missing,
            None => {
                let mut block = Block::default();
                while self.pascal_declarations(&mut block.declarations)? {}
                self.expect("begin")?;
                block.statements = self.statements("end")?;
                block.end = self.last_taken();
                RoutineBody::Block(block)
            }
        };
        self.expect(";")?;
        self.skip_semicolons();
        Ok(Routine { name, parameters, result, body })
    }

    pub(super) fn ty(&mut self) -> Outcome<Type> {
        let start = self.peek(0).span;
        let kind = self.nested(Self::type_kind)?;
        Ok(Type { kind, span: self.since(start) })
    }

    /// The index types of `array [I, J] of array [K] of`, if that comes next.
    pub(super) fn dimensions(&mut self) -> Outcome<Vec<Type>> {
        let mut indices = Vec::new();
        while self.take("array") {
            self.expect("[")?;
            indices.extend(self.separated(",", |parser| parser.deepen().and_then(|()| parser.ty()))?);
            if self.at(":") {
                return untranslatable(
                    self.peek(0).span,
                    "a conformant array",
                    "in Rendez an array's bounds are fixed",
                );
            }
            self.expect("]")?;
            self.expect("of")?;
        }
        Ok(indices)
    }

    fn type_kind(&mut self) -> Outcome<TypeKind> {
        self.take("packed");
        if self.at("array") {
            return Ok(TypeKind::Array(self.dimensions()?, Box::new(self.ty()?)));
        } else if self.at("file") && self.sees(1, &["of"]) {
            return untranslatable(self.peek(0).span, "a file", "a model has no input or output but its ips");
        } else if self.at("set") && self.sees(1, &["of"]) {
            self.position += 2;
            return Ok(TypeKind::Set(Box::new(self.ty()?)));
        } else if self.at("(") && (self.sees(2, &[","]) || self.sees(2, &[")"]) && !self.sees(3, &[".."])) {
            return Ok(TypeKind::Enumeration(self.parenthesized(",", Self::name)?));
        }
        match self.take_any(&["record", "^", "..."]) {
            Some("record") => {
                let mut fields = Vec::new();
                self.fields(&mut fields)?;
                self.expect("end")?;
                Ok(TypeKind::Record(fields))
            }
            Some("...") => Ok(TypeKind::Unspecified),
            Some(_) => Ok(TypeKind::Pointer(self.name()?)),
            None => self.name_or_range(),
        }
    }

    fn name_or_range(&mut self) -> Outcome<TypeKind> {
        let first = self.sum()?;
        if self.take("..") {
            return Ok(TypeKind::Range(first, self.sum()?));
        }
        match *first.kind {
            ExpressionKind::Name(name) => Ok(TypeKind::Named(name)),
            ExpressionKind::Index(text, _) => match *text.kind {
                ExpressionKind::Name(name) if name.key == "string" => Ok(TypeKind::Named(name)),
                _ => refuse(first.span, "expected a type"),
            },
            _ => refuse(first.span, "expected a type"),
        }
    }

    fn fields(&mut self, into: &mut Vec<Binder>) -> Outcome<()> {
        while self.is_name(0) {
            into.push(self.binder()?);
            if !self.take(";") {
                return Ok(());
            }
            self.skip_semicolons();
        }
        if !self.take("case") {
            return Ok(());
        } else if self.sees(1, &[":"]) {
            into.push(self.binder()?);
        } else {
            self.ty()?;
        }
        self.expect("of")?;
        while !self.sees(0, &["end", ")"]) {
            self.separated(",", Self::member)?;
            self.expect(":")?;
            self.expect("(")?;
            self.nested(|parser| parser.fields(into))?;
            self.expect(")")?;
            self.skip_semicolons();
        }
        Ok(())
    }
}
