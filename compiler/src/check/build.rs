//! Shorthands for making IR.

use super::Checker;
use crate::ir::{Action, Binary, Block, Expr, Kind, Local, LocalId, Stmt, Typed, Unary};
use rendez_runtime::bytecode::{Type, TypeId, Types};
use rendez_syntax::ast::Span;

pub(super) fn stmt(action: Action, span: Span) -> Stmt {
    Stmt { action, span }
}

/// Whether a value needs no computing, and so cannot fail.
pub(super) fn is_at_hand(value: Expr) -> bool {
    matches!(value.kind, Kind::Constant(_) | Kind::State(_) | Kind::Local(_) | Kind::Input(_))
}

impl<'a> Checker<'a> {
    pub(super) fn node(&self, kind: Kind<'a>, ty: TypeId, span: Span) -> Expr<'a> {
        self.arena.alloc(Typed { kind, ty, span })
    }

    pub(super) fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    /// A number's type is just that number, which lets range checks and set sizes be decided early.
    pub(super) fn literal(&mut self, cells: &[i64], ty: TypeId, span: Span) -> Expr<'a> {
        match self.types[ty] {
            Type::Unknown => self.unknown(span),
            Type::Range { .. } => self.number(cells[0], span),
            _ => self.node(Kind::Constant(self.list(cells)), ty, span),
        }
    }

    pub(super) fn number(&mut self, value: i64, span: Span) -> Expr<'a> {
        let ty = self.types.range(value, value);
        self.node(Kind::Constant(self.list(&[value])), ty, span)
    }

    pub(super) fn truth(&self, value: bool, span: Span) -> Expr<'a> {
        self.node(Kind::Constant(if value { &[1] } else { &[0] }), Types::BOOLEAN, span)
    }

    pub(super) fn default_of(&mut self, ty: TypeId, span: Span) -> Expr<'a> {
        self.node(Kind::Constant(self.list(&self.types.default_value(ty))), ty, span)
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: Expr<'a>, ty: TypeId, span: Span) -> Expr<'a> {
        self.folded(Kind::Unary(operator, operand), ty, span, &[operand])
    }

    pub(super) fn binary(&mut self, operator: Binary, a: Expr<'a>, b: Expr<'a>, ty: TypeId, span: Span) -> Expr<'a> {
        self.folded(Kind::Binary(operator, a, b), ty, span, &[a, b])
    }

    pub(super) fn compare(&mut self, operator: Binary, a: Expr<'a>, b: Expr<'a>, span: Span) -> Expr<'a> {
        self.binary(operator, a, b, Types::BOOLEAN, span)
    }

    pub(super) fn not(&mut self, operand: Expr<'a>) -> Expr<'a> {
        self.unary(Unary::Not, operand, Types::BOOLEAN, operand.span)
    }

    pub(super) fn all(&self, operands: &[Expr<'a>], span: Span) -> Expr<'a> {
        self.junction(true, operands, span)
    }

    pub(super) fn either(&self, operands: &[Expr<'a>], span: Span) -> Expr<'a> {
        self.junction(false, operands, span)
    }

    fn junction(&self, neutral: bool, operands: &[Expr<'a>], span: Span) -> Expr<'a> {
        let mut kept: Vec<_> = operands.iter().copied().filter(|one| one.number() != Some(neutral.into())).collect();
        kept.truncate(kept.iter().position(|one| one.constant().is_some()).map_or(kept.len(), |decides| decides + 1));
        match kept[..] {
            [] => self.truth(neutral, span),
            [only] => only,
            _ if neutral => self.node(Kind::And(self.list(&kept)), Types::BOOLEAN, span),
            _ => self.node(Kind::Or(self.list(&kept)), Types::BOOLEAN, span),
        }
    }

    pub(super) fn part(&mut self, base: Expr<'a>, offset: usize, ty: TypeId, span: Span) -> Expr<'a> {
        match base.kind {
            Kind::Constant(cells) => self.literal(&cells[offset..offset + self.types.cells(ty)], ty, span),
            _ => self.node(Kind::Part(base, offset), ty, span),
        }
    }

    pub(super) fn compose(&mut self, parts: &[(usize, Expr<'a>)], ty: TypeId, span: Span) -> Expr<'a> {
        let mut cells = vec![0; self.types.cells(ty)];
        for (offset, part) in parts {
            let Some(part) = part.constant() else { return self.node(Kind::Compose(self.list(parts)), ty, span) };
            cells[*offset..][..part.len()].copy_from_slice(part);
        }
        self.literal(&cells, ty, span)
    }

    /// Whether an enum's value was made by the constructor with this number.
    pub(super) fn has_tag(&mut self, value: Expr<'a>, tag: usize, span: Span) -> Expr<'a> {
        let (actual, wanted) = (self.part(value, 0, Types::INTEGER, span), self.number(tag as i64, span));
        self.compare(Binary::Equal, actual, wanted, span)
    }

    pub(super) fn after(&self, block: &[Stmt<'a>], value: Expr<'a>) -> Expr<'a> {
        self.node(Kind::After(self.list(block), value), value.ty, value.span)
    }

    pub(super) fn when(&self, condition: Expr<'a>, then: Block<'a>) -> Stmt<'a> {
        stmt(Action::If(self.list(&[(condition, then)]), &[]), condition.span)
    }

    pub(super) fn fail(&self, message: &str, span: Span) -> Block<'a> {
        self.list(&[stmt(Action::Fail(self.arena.alloc_str(message)), span)])
    }

    pub(super) fn new_local(&mut self, name: &'a str, ty: TypeId) -> LocalId {
        self.tables.locals.push(Local { name, ty, by_reference: false });
        self.tables.locals.len() - 1
    }

    pub(super) fn local(&self, local: LocalId, span: Span) -> Expr<'a> {
        let Local { ty, by_reference, .. } = self.tables.locals[local];
        self.node(if by_reference { Kind::Referent(local) } else { Kind::Local(local) }, ty, span)
    }

    /// Computes values that nothing needs, since an error in them still counts.
    pub(super) fn discard(&mut self, values: &[Expr<'a>], span: Span) -> Stmt<'a> {
        let keep = |&value: &Expr<'a>| stmt(Action::Declare(self.new_local("", value.ty), value), value.span);
        let block: Vec<_> = values.iter().filter(|value| !is_at_hand(value)).map(keep).collect();
        stmt(Action::If(&[], self.list(&block)), span)
    }

    /// Lets `job` use a value several times although it is computed once.
    pub(super) fn sharing(&mut self, value: Expr<'a>, job: impl FnOnce(&mut Self, Expr<'a>) -> Expr<'a>) -> Expr<'a> {
        if is_at_hand(value) {
            return job(self, value);
        }
        let local = self.new_local("", value.ty);
        let result = job(self, self.local(local, value.span));
        self.after(&[stmt(Action::Declare(local, value), value.span)], result)
    }
}
