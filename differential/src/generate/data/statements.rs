//! Makes statements, routines and whole programs.

use super::expressions::{Access, Generator, Stability, Typing, binary, number};
use super::types::pool;
use crate::syntax::data::types::{Fields, Type};
use crate::syntax::data::{Block, Body, Expr, Pattern, Program, Routine, Stmt, Transition};
use fastrand::Rng;
use std::rc::Rc;

const DEPTH: usize = 2;

/// What a body may do: a function returns a value of this type, anything else may send one.
#[derive(Clone, Copy)]
enum Role<'t> {
    Function(&'t Type),
    Action(&'t Type),
}

pub fn program(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let types = pool(&mut random);
    let [operands, variables] = ["k", "g"].map(|prefix| -> Fields<_> {
        let each = |(at, ty): (_, &Type)| (format!("{prefix}{at}"), (ty.clone(), ty.value(&mut Some(&mut random))));
        types.iter().enumerate().map(each).collect()
    });
    let names = |all: &Fields<(Type, _)>, access| -> Fields<_> {
        all.iter().map(|(name, (ty, _))| (name.clone(), (ty.clone(), access))).collect()
    };
    let scope = names(&operands, Access::ReadOnly);
    let mut generator = Generator { random, types: types.clone(), scope, routines: Vec::new(), names: 0 };
    let message = generator.any_type();
    for _ in 0..3 {
        let result = generator.any_type();
        generator.routine(Role::Function(&result));
    }
    generator.scope.extend(names(&variables, Access::Assignable));
    for _ in 0..3 {
        generator.routine(Role::Action(&message));
    }
    let transition = |from| {
        let ty = generator.type_with(|ty| ty.has_at_most(if from == 0 { 7 } else { 2 })).unwrap();
        let any = (generator.declare(&ty, Access::ReadOnly), ty);
        let body = generator.body(Role::Action(&message));
        generator.scope.pop();
        Transition { from, any, body }
    };
    let transitions = [0, 0, 0, 0, 0, 0, 1].map(transition).into();
    Program { types, message, operands, variables, routines: generator.routines, transitions }
}

impl Generator {
    fn routine(&mut self, role: Role) {
        let outer = self.scope.len();
        let result = if let Role::Function(ty) = role { Some(ty.clone()) } else { None };
        let count = self.random.usize(..3);
        let param = |_| {
            let ty = self.any_type();
            (self.declare(&ty, Access::Assignable), (ty, result.is_none() && self.random.bool()))
        };
        let params = (0..count).map(param).collect();
        let body = self.body(role);
        self.scope.truncate(outer);
        self.routines.push(Rc::new(Routine { name: format!("r{}", self.routines.len()), params, result, body }));
    }

    fn body(&mut self, role: Role) -> Body {
        let outer = self.scope.len();
        let count = self.random.usize(1..3);
        let local = |_| {
            let ty = self.any_type();
            let initial = self.random.bool().then(|| self.expression(&ty, 1, Typing::FromContext));
            (self.declare(&ty, Access::Assignable), (ty, initial))
        };
        let mut locals: Fields<_> = (0..count).map(local).collect();
        let mut block = self.block(role, 2);
        if self.one_in(5) {
            // Nothing else assigns the counter, so the loop ends.
            let ty = Type::Range(0, 2);
            let name = self.declare(&ty, Access::ReadOnly);
            let counter = || Expr::Name(name.clone());
            let mut body = self.block(role, 0);
            body.push(Stmt::Assign(counter(), ty.clone(), binary("+", counter(), number(1))));
            block.push(Stmt::While(binary("and", binary("<", counter(), number(2)), self.condition(1)), body));
            locals.push((name, (ty, None)));
        }
        if let Role::Function(ty) = role {
            block.push(Stmt::Return(Some(self.expression(ty, DEPTH, Typing::FromContext))));
        }
        self.scope.truncate(outer);
        Body { locals, block }
    }

    fn block(&mut self, role: Role, depth: usize) -> Block {
        (0..self.random.usize(1..3)).map(|_| self.statement(role, depth)).collect()
    }

    fn place(&mut self, ty: &Type, stability: Stability) -> Option<Expr> {
        let part = self.random.bool().then(|| self.part(ty, 1, stability, |this, whole| this.place(whole, stability)));
        // A field `n` may have several types, and then cannot be assigned.
        part.flatten()
            .filter(|part| stability == Stability::Required || !matches!(part, Expr::Field(_, name) if name == "n"))
            .or_else(|| {
                let names = self.scope.iter().filter(|(_, (own, access))| own == ty && *access == Access::Assignable);
                self.random.choice(names.map(|name| name.0.clone()).collect::<Vec<_>>()).map(Expr::Name)
            })
    }

    fn statement(&mut self, role: Role, depth: usize) -> Stmt {
        let outer = self.scope.len();
        let inner = depth.saturating_sub(1);
        let statement = match (self.random.usize(if depth == 0 { 5..15 } else { 0..15 }), role) {
            (0, _) => Stmt::If(self.condition(DEPTH), self.block(role, inner), self.block(role, inner)),
            (1 | 2, _) => Stmt::For(self.binder(1), self.block(role, inner)),
            (3, _) if self.types.iter().any(|ty| matches!(ty, Type::Made(..))) => self.case(role, inner),
            (4, Role::Action(_)) => {
                let otherwise = (!self.one_in(4)).then(|| self.block(role, inner));
                Stmt::Choose(self.binder(1), self.condition(1), self.block(role, inner), otherwise)
            }
            (5..=7, Role::Action(message)) => Stmt::Output(self.expression(message, DEPTH, Typing::FromContext)),
            (8 | 9, Role::Action(_)) if self.routines.len() > 3 => {
                let routine = self.routines[self.random.usize(3..self.routines.len())].clone();
                let argument = |(_, (ty, by_reference)): &(_, (Type, bool))| match by_reference {
                    true => self.place(ty, Stability::Required).expect("there is a variable of each type"),
                    false => self.expression(ty, 1, Typing::FromContext),
                };
                Stmt::Call(routine.clone(), routine.params.iter().map(argument).collect())
            }
            (10, _) if self.one_in(4) => Stmt::Return(match role {
                Role::Function(ty) => Some(self.expression(ty, 1, Typing::FromContext)),
                Role::Action(_) => None,
            }),
            _ => loop {
                let ty = self.any_type();
                if let Some(target) = self.place(&ty, Stability::Any) {
                    break Stmt::Assign(target, ty.clone(), self.expression(&ty, DEPTH, Typing::FromContext));
                }
            },
        };
        self.scope.truncate(outer);
        statement
    }

    fn case(&mut self, role: Role, depth: usize) -> Stmt {
        let ty = self.type_with(|ty| matches!(ty, Type::Made(..))).unwrap();
        let subject = self.expression(&ty, DEPTH, Typing::Own);
        let outer = self.scope.len();
        let count = self.random.usize(..4);
        let arm = |_| {
            let arm = (self.constructor_pattern(&ty), self.block(role, depth));
            self.scope.truncate(outer);
            arm
        };
        Stmt::Case(subject, (0..count).map(arm).collect(), (!self.one_in(4)).then(|| self.block(role, depth)))
    }

    fn constructor_pattern(&mut self, ty: &Type) -> Pattern {
        let Type::Made(_, all) = ty else { return Pattern::Any };
        let (name, fields) = self.pick(all);
        let part = |(_, ty): &(_, Type)| match self.random.usize(..5) {
            0 | 1 => Pattern::Bind(self.declare(ty, Access::ReadOnly)),
            2 => Pattern::Equal(self.expression(ty, 1, Typing::FromContext)),
            _ => self.constructor_pattern(ty),
        };
        Pattern::Made(name, fields.iter().map(part).collect())
    }
}
