//! Statements, and what each kind of body may do.

use super::build::stmt;
use super::members::Rounds;
use super::patterns::Match;
use super::scopes::{Entity, Sort};
use super::{BindingKind, Checker, Role};
use crate::Diagnostic;
use crate::ir::{Action, Block, Expr, Kind, Stmt};
use rendez_runtime::bytecode::CONTROL;
use rendez_syntax::ast::{self, ExprKind, Name, Span, StmtKind};

/// The variable that a path starts from, and whether the path goes into a part that can vanish.
pub(super) fn root_of(mut place: Expr<'_>) -> (Expr<'_>, bool) {
    let mut can_vanish = false;
    loop {
        place = match place.kind {
            Kind::Part(base, _) | Kind::Index(base, _) => base,
            Kind::Element(base, _) | Kind::Field { base, .. } => {
                can_vanish = true;
                base
            }
            _ => return (place, can_vanish),
        };
    }
}

fn is_in_a_slice(path: ast::Expr) -> bool {
    match path.kind {
        ExprKind::Index(base, index) => matches!(index.kind, ExprKind::Range(..)) || is_in_a_slice(base),
        ExprKind::Field(base, _) => is_in_a_slice(base),
        _ => false,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, block: ast::Block<'a>) -> Block<'a> {
        let outer = self.body.bindings.len();
        let statements: Vec<_> = block.iter().filter_map(|one| crate::with_stack(|| self.statement(one))).collect();
        self.body.bindings.truncate(outer);
        self.list(&statements)
    }

    /// Whether the body may have effects; if not, says that it may not do `what`.
    pub(super) fn may_act(&mut self, what: &str, at: Span) -> bool {
        self.body.effects.acts = true;
        if self.body.role != Role::Action {
            self.report(
                Diagnostic::error(at, format!("a function cannot {what}")).hint("functions are pure; use a procedure"),
            );
        }
        self.body.role == Role::Action
    }

    fn statement(&mut self, statement: ast::Stmt<'a>) -> Option<Stmt<'a>> {
        let span = statement.span;
        if let StmtKind::If(..) | StmtKind::Case(..) = statement.kind {
            self.tables.written_branches.insert(span);
        }
        let action = match statement.kind {
            StmtKind::Declare(name, ty, value) => self.declaration_statement(name, ty, value),
            StmtKind::Assign(target @ ast::Node { kind: ExprKind::State, .. }, value) => {
                self.set_state(target, value)?
            }
            StmtKind::Assign(target, value) => {
                let target = self.assignable(target);
                Action::Assign(target, self.expect(value, target.ty))
            }
            StmtKind::Call(name, args) => self.call_statement(name, args, span)?,
            StmtKind::Output(path, args) => {
                self.output(path, args, span).inspect(|&output| self.note_output(output))?
            }
            StmtKind::If(arms, otherwise) => {
                let arms: Vec<_> = arms.iter().map(|(test, block)| (self.condition(test), self.block(block))).collect();
                Action::If(self.list(&arms), self.block(otherwise))
            }
            StmtKind::Case(subject, arms, otherwise) => self.case(subject, arms, otherwise),
            StmtKind::For(binder, body) => {
                let loops = self.open_loops_whose(Rounds::MayAssign, binder);
                let body = self.block(body);
                if loops.has_arbitrary_order(&self.types) {
                    self.require_any_order(&loops.locals, loops.ty, body, binder.names[0].span.to(binder.ty.span));
                }
                return Some(self.close_loops(loops, body, None, true));
            }
            StmtKind::While(test, body) => Action::While(self.condition(test), self.block(body)),
            StmtKind::Choose { binder, filter, body, otherwise } => {
                self.may_act("choose", span);
                let loops = self.open_loops(binder);
                let filter = filter.map_or(self.truth(true, span), |filter| self.condition(filter));
                let body = [&self.forget_ordinals(&loops), self.block(body)].concat();
                let alternative = stmt(Action::Alternative(self.list(&body)), span);
                let listing =
                    self.close_loops(loops, self.list(&[self.when(filter, self.list(&[alternative]))]), None, false);
                let stuck = self
                    .fail("no value can be chosen, and there is no `else`", binder.names[0].span.to(binder.ty.span));
                Action::Choose {
                    listing: self.list(&[listing]),
                    otherwise: otherwise.map_or(stuck, |block| self.block(block)),
                }
            }
            StmtKind::Assert(test, text) => {
                let message = format!("assertion failed: {}", text.map_or_else(|| self.quote(test.span), String::from));
                let holds = self.condition(test);
                Action::If(self.list(&[(holds, &[][..])]), self.fail(&message, span))
            }
            StmtKind::Restart(name, args) => self.restart(name, args, span)?,
            StmtKind::Return(value) => Action::Return(match (self.body.role, value) {
                (Role::Function(ty), Some(value)) => Some(self.expect(value, ty)),
                (Role::Function(_), None) => Some(self.reject(span, "a function's `return` needs a value")),
                (_, Some(value)) => Some(self.reject(value.span, "only a function returns a value")),
                (_, None) => None,
            }),
        };
        Some(stmt(action, span))
    }

    pub(super) fn assignable(&mut self, path: ast::Expr<'a>) -> Expr<'a> {
        let place = self.expression(path, None);
        let is = |local, kind| self.body.bindings.iter().any(|binding| binding.local == local && binding.kind == kind);
        let refusal = match root_of(place).0.kind {
            _ if !matches!(path.kind, ExprKind::Name(_) | ExprKind::Field(..) | ExprKind::Index(..)) => {
                "it is no variable"
            }
            Kind::Unknown | Kind::Referent(_) => return place,
            Kind::Local(local) if is(local, BindingKind::Bound) => "a name bound by a pattern or a binder is read-only",
            Kind::Local(local) if is(local, BindingKind::WrittenOut) => {
                "its type fits only its first value; declare one, as in `var x: T := …`"
            }
            Kind::Local(_) => return place,
            Kind::State(register) => {
                self.may_act("assign a variable of its module", path.span);
                self.body.effects.writes.push(register);
                return place;
            }
            Kind::Input(_) => "a claim only watches the instances",
            _ if is_in_a_slice(path) => "a slice is a copy; assign the whole sequence",
            Kind::After(..) | Kind::If(..) => "that field has several types; assign the whole value",
            _ => "it is no variable",
        };
        self.reject(path.span, format!("cannot assign to `{}`: {refusal}", self.quote(path.span)))
    }

    /// `state := e`
    fn set_state(&mut self, target: ast::Expr<'a>, value: ast::Expr<'a>) -> Option<Action<'a>> {
        let Some(ty) = self.interface().map(|interface| interface.state_type) else {
            return self.wrong(target.span, "`state :=` belongs inside a module or an observer");
        };
        self.may_act("change the control state", target.span);
        let value = self.expect(value, ty);
        match value.number() {
            Some(state) => self.body.effects.enters.push(state as u32),
            None => self.body.effects.enters.extend(0..self.types.count(ty) as u32),
        }
        Some(Action::Assign(self.node(Kind::State(CONTROL), ty, target.span), value))
    }

    fn case(
        &mut self,
        subject: ast::Expr<'a>,
        arms: &[(ast::Pattern<'a>, ast::Block<'a>)],
        otherwise: Option<ast::Block<'a>>,
    ) -> Action<'a> {
        let span = subject.span;
        let value = self.expression(subject, None);
        // The subject is read again for each arm rather than kept: a parked state holds only the user's names.
        let rest = otherwise.map_or(self.fail("no arm of this `case` matches", span), |block| self.block(block));
        let mut chain = Vec::new();
        for (pattern, block) in arms {
            let (outer, mut found) = (self.body.bindings.len(), Match::default());
            self.pattern(pattern, value, &mut found);
            let binding = self.finish_match(&mut found, pattern.span);
            let block = self.block(block);
            self.refuse_unused(&found);
            self.body.bindings.truncate(outer);
            if found.bound.is_empty() {
                chain.push((binding, block));
                continue;
            }
            // Match once to pick the arm, and again inside it, so that its names are in scope only there.
            let declarations = self.declarations_for(&found);
            let inside = [&declarations[..], &[self.when(binding, block)]].concat();
            chain.push((self.after(&declarations, binding), self.list(&inside)));
        }
        let arms = Action::If(self.list(&chain), rest);
        if chain.first().is_some_and(|(test, _)| test.constant().is_none()) {
            return arms;
        }
        // The first arm does not read the subject, and perhaps none does.
        let subject = self.discard(&[value], span);
        Action::If(&[], self.list(&[subject, stmt(arms, span)]))
    }

    fn call_statement(&mut self, name: Name<'a>, args: &'a [ast::Expr<'a>], span: Span) -> Option<Action<'a>> {
        let symbol = self.lookup(name, Sort::Value);
        match symbol.map(|symbol| (symbol, self.symbols[symbol].entity)) {
            Some((symbol, Entity::Routine(routine))) if routine.result.is_none() => {
                let (routine, args) = self.call(symbol, routine, args, span)?;
                self.note_call(routine, args);
                return Some(Action::Call(routine, args));
            }
            Some((_, Entity::Routine(_))) => {
                self.error(span, format!("`{}` is a function, so its result must be used", name.text))
            }
            _ if name.text == "reset" => return self.reset(args, span),
            _ => self.undeclared(name, Sort::Value, "procedure", &["reset"]),
        }
        self.skim(args, span);
        None
    }

    fn reset(&mut self, names: &'a [ast::Expr<'a>], span: Span) -> Option<Action<'a>> {
        self.may_act("reset", span).then_some(())?;
        let Some(variables) = self.interface().map(|interface| interface.variables.clone()) else {
            self.error(span, "`reset` belongs inside a module or an observer");
            return None;
        };
        let mut chosen = if names.is_empty() { variables.clone() } else { Vec::new() };
        for name in names {
            let place = self.assignable(name);
            match place.kind {
                Kind::State(register) => {
                    chosen.extend(variables.iter().filter(|variable| variable.register == register))
                }
                Kind::Unknown => {}
                _ => self.error(name.span, "`reset` takes whole variables of the module"),
            }
        }
        let mut block = Vec::new();
        for variable in chosen {
            self.body.effects.writes.push(variable.register);
            self.note_reset(variable.register, span);
            let target = self.node(Kind::State(variable.register), variable.ty, span);
            block.push(stmt(Action::Assign(target, self.constant_expression(variable.initial, span)), span));
        }
        Some(Action::If(&[], self.list(&block)))
    }
}
