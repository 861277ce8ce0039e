//! `clock(Max)`. To the rest of the checker a clock is a number in `0..Max`, so only a declaration knows it for one.

use super::Checker;
use super::scopes::{Entity, Sort, SymbolId};
use crate::Diagnostic;
use rendez_runtime::bytecode::{Type, TypeId, Types};
use rendez_syntax::ast::{self, ExprKind, Name, Span, TypeKind};

/// The arguments, if the type is written `clock(…)`.
fn clock_arguments<'a>(written: ast::Type<'a>) -> Option<&'a [ast::Expr<'a>]> {
    match written.kind {
        TypeKind::Named(&ast::Node { kind: ExprKind::Call(Name { text: "clock", .. }, args), .. }) => Some(args),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    /// The type of the values, if what is written is a clock, an array of clocks, or a name for one of those.
    pub(super) fn clock_type(&mut self, written: ast::Type<'a>) -> Option<TypeId> {
        let ty = crate::with_stack(|| match written.kind {
            TypeKind::Array(index, element) => {
                let element = self.clock_type(element)?;
                let index = self.ty(index);
                let is_known = index != Types::UNKNOWN && element != Types::UNKNOWN;
                Some(if is_known { self.sized(Type::Array { index, element }, written.span) } else { Types::UNKNOWN })
            }
            TypeKind::Named(&ast::Node { kind: ExprKind::Name(name), .. }) => self.named_clock_type(name),
            _ => clock_arguments(written).map(|args| self.single_clock(args, written.span).unwrap_or(Types::UNKNOWN)),
        })?;
        self.unknowns += usize::from(ty == Types::UNKNOWN);
        Some(ty)
    }

    fn named_clock_type(&mut self, name: Name) -> Option<TypeId> {
        let Entity::Type(_) = self.peek(name.text, Sort::Type)? else { return None };
        let symbol = self.lookup(name, Sort::Type)?;
        self.resolve(symbol, name.span);
        self.clock_types.get(&symbol).copied()
    }

    /// Resolves what `type Name = …` declares, and remembers whether that is a clock.
    pub(super) fn declared_type_of(&mut self, symbol: SymbolId, written: ast::Type<'a>) -> TypeId {
        let Some(ty) = self.clock_type(written) else { return self.ty(written) };
        self.clock_types.insert(symbol, ty);
        ty
    }

    fn single_clock(&mut self, args: &'a [ast::Expr<'a>], at: Span) -> Option<TypeId> {
        let [max] = args else { return self.malformed_clock(at) };
        let max = self.constant_count(max, "the value at which a clock stops")?;
        Some(self.types.range(0, max.into()))
    }

    pub(super) fn malformed_clock(&mut self, at: Span) -> Option<TypeId> {
        self.wrong(at, "a clock is written `clock(Max)`, with the value at which it stops")
    }

    pub(super) fn misplaced_clock(&mut self, at: Span) -> Option<TypeId> {
        let message =
            "only a variable of a module or an observer, or an element of an array that is one, can be a clock";
        self.report(Diagnostic::error(at, message).hint("a clock's reading has the type `0..Max`"));
        None
    }
}
