//! Constants and named types. Constants are folded by running the VM, so there is one evaluator.

use super::Checker;
use super::scopes::{Entity, Progress, ScopeId, SymbolId};
use crate::emit::Emitter;
use crate::ir::{Expr, Kind, RoutineId};
use crate::{Diagnostic, diagnostics};
use rendez_runtime::bytecode::{TypeId, Types};
use rendez_runtime::vm::{Fault, StepEvents, Vm};
use rendez_syntax::ast::{self, Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Constant<'a> {
    pub ty: TypeId,
    pub cells: &'a [i64],
}

/// What a constant, a type's name or a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Argument<'a> {
    Value(Option<Constant<'a>>),
    Type(TypeId),
}

pub(super) const TOO_LARGE: &str =
    "needs more than the limit of 65536 cells for its variables, constants and temporaries";

impl<'a> Checker<'a> {
    fn run(&mut self, expression: Expr<'a>, calls: &[RoutineId]) -> Result<Constant<'a>, Box<Fault>> {
        let mut emitter = Emitter::new(&self.types, &self.tables, 0, &[], calls);
        let start = emitter.expression(String::new(), expression);
        let too_large = || Fault::new(format!("it {TOO_LARGE}"), diagnostics::span(expression.span));
        let code = emitter.finish().ok_or_else(too_large)?;
        let vm = self.vm.get_or_insert_with(Vm::default);
        vm.load(&code);
        let register = vm.evaluate(&code, &self.types, start, StepEvents::default())?;
        let cells = self.arena.alloc_slice_copy(vm.read(register, self.types.cells(expression.ty)));
        Ok(Constant { ty: expression.ty, cells })
    }

    /// An operation, or its result if the operands are constants. One that faults is left for run time,
    /// where it may never be reached.
    pub(super) fn folded(&mut self, kind: Kind<'a>, ty: TypeId, span: Span, operands: &[Expr<'a>]) -> Expr<'a> {
        let operation = self.node(kind, ty, span);
        if ty == Types::UNKNOWN || operands.iter().any(|operand| operand.constant().is_none()) {
            return operation;
        }
        self.run(operation, &[]).map_or(operation, |value| self.literal(value.cells, ty, span))
    }

    /// Evaluates what `check` builds, which may not read variables.
    pub(super) fn evaluate(&mut self, check: impl FnOnce(&mut Self) -> Expr<'a>) -> Option<Constant<'a>> {
        let unknowns = self.unknowns;
        let outer = self.body.constant_from.replace(self.body.bindings.len());
        let outer_effects = std::mem::take(&mut self.body.effects);
        let expression = check(self);
        let effects = std::mem::replace(&mut self.body.effects, outer_effects);
        self.body.constant_from = outer;
        if self.unknowns > unknowns {
            return None;
        }
        if let Some(cells) = expression.constant() {
            return Some(Constant { ty: expression.ty, cells });
        }
        self.budget.abandon_if_overdue();
        self.run(expression, &effects.calls)
            .map_err(|fault| {
                let at = Span { start: fault.span.start, end: fault.span.end };
                let error =
                    Diagnostic::error(expression.span, format!("cannot compute this constant: {}", fault.message));
                self.report_of_values(if at == expression.span { error } else { error.also(at, "it fails here") });
            })
            .ok()
    }

    pub(super) fn constant_of(&mut self, expression: ast::Expr<'a>, ty: TypeId) -> Option<Constant<'a>> {
        self.evaluate(|checker| checker.expect(expression, ty))
    }

    pub(super) fn constant_number(&mut self, expression: ast::Expr<'a>) -> Option<i64> {
        self.evaluate(|checker| checker.integer(expression)).map(|value| value.cells[0])
    }

    /// A constant that counts something.
    pub(super) fn constant_count(&mut self, expression: ast::Expr<'a>, what: &str) -> Option<u32> {
        let value = self.constant_number(expression)?;
        let count = i32::try_from(value).ok().and_then(|value| u32::try_from(value).ok());
        if count.is_none() {
            self.value_error(expression.span, format!("{what} must lie in 0..{}, but this is {value}", i32::MAX));
        }
        count
    }

    /// Whether code here may read something that changes; if not, says so.
    pub(super) fn may_read(&mut self, what: &str, at: Span) -> bool {
        self.body.effects.reads_state = true;
        if self.body.constant_from.is_some() {
            self.error(at, format!("a constant is needed here, but {what} can change"));
        }
        self.body.constant_from.is_none()
    }

    pub(super) fn constant_expression(&mut self, value: Option<Constant<'a>>, span: Span) -> Expr<'a> {
        match value {
            Some(value) => self.literal(value.cells, value.ty, span),
            None => self.unknown(span),
        }
    }

    pub(super) fn resolve(&mut self, symbol: SymbolId, used_at: Span) -> Argument<'a> {
        let (name, scope, entity) =
            (self.symbols[symbol].name, self.symbols[symbol].scope, self.symbols[symbol].entity);
        match self.symbols[symbol].progress {
            Progress::Done(argument) => return argument,
            Progress::Resolving => {
                let error = Diagnostic::error(used_at, format!("`{}` is defined in terms of itself", name.text));
                self.report(error.also(name.span, "defined here"));
                return Argument::Value(None);
            }
            Progress::Waiting => self.symbols[symbol].progress = Progress::Resolving,
        }
        self.mark_checked(name);
        let argument = self.in_scope(scope, |checker| match entity {
            Entity::Type(ty) => Argument::Type(checker.declared_type_of(symbol, ty)),
            Entity::Constant(constant) => Argument::Value(checker.define_constant(symbol, constant.value)),
            Entity::Defined(value) => Argument::Value(checker.define_constant(symbol, value)),
            Entity::Varied(level) => Argument::Value(checker.varied_value(level)),
            _ => Argument::Value(None),
        });
        self.symbols[symbol].progress = Progress::Done(argument);
        argument
    }

    pub(super) fn resolve_value(&mut self, symbol: SymbolId, used_at: Span) -> Option<Constant<'a>> {
        if let Argument::Value(value) = self.resolve(symbol, used_at) { value } else { None }
    }

    pub(super) fn mark_checked(&self, name: Name) {
        if !self.lenient {
            self.checked.borrow_mut().insert(name.span.start);
        }
    }

    fn replaced_chain(&self, symbol: SymbolId) -> Vec<SymbolId> {
        std::iter::successors(Some(symbol), |&symbol| self.symbols[symbol].replaces).collect()
    }

    /// The type written for a constant, or for the one that it replaces.
    pub(super) fn declared_type(&mut self, symbol: SymbolId) -> Option<TypeId> {
        let (scope, ty) =
            self.replaced_chain(symbol).into_iter().rev().find_map(|one| match self.symbols[one].entity {
                Entity::Constant(constant) => Some((self.symbols[one].scope, constant.ty?)),
                _ => None,
            })?;
        Some(self.in_scope(scope, |checker| checker.ty(ty)))
    }

    /// The type of the value that a constant replaces, which tells `[a, b]` or `{}` what to be.
    pub(super) fn replaced_type(&mut self, symbol: SymbolId) -> Option<TypeId> {
        let original = self.symbols[symbol].replaces?;
        match self.symbols[original].entity {
            Entity::Varied(level) => self.vary_type(level),
            _ => {
                let (lenient, unknowns) = (std::mem::replace(&mut self.lenient, true), self.unknowns);
                let value = self.resolve_value(original, self.symbols[symbol].name.span);
                self.lenient = lenient;
                self.forget_unknowns(unknowns);
                value.map(|value| value.ty)
            }
        }
    }

    fn define_constant(&mut self, symbol: SymbolId, value: ast::Expr<'a>) -> Option<Constant<'a>> {
        if let Some(ty) = self.declared_type(symbol) {
            return self.constant_of(value, ty);
        }
        let hint = if self.need_for_hint(value) > 0 { self.replaced_type(symbol) } else { None };
        self.evaluate(|checker| checker.expression(value, hint))
    }

    /// Checks the declarations of a scope that nothing has used so far.
    pub(super) fn check_unused(&mut self, scope: ScopeId, wanted: impl Fn(&Self, Name) -> bool) {
        let mut symbols: Vec<SymbolId> = self.scopes[scope].names.values().copied().collect();
        symbols.sort_unstable();
        for symbol in symbols {
            let name = self.symbols[symbol].name;
            if self.symbols[symbol].replaced_by.is_some() || !wanted(self, name) {
                continue;
            }
            match self.symbols[symbol].entity {
                Entity::Routine(routine) => self.check_routine(symbol, routine),
                Entity::Channel(_) => (0..2).for_each(|role| _ = self.role_type(symbol, role)),
                Entity::Module(_) | Entity::Observer(_) => {}
                _ => _ = self.resolve(symbol, name.span),
            }
        }
    }
}
