//! Code for statements.

use super::Emitter;
use super::expressions::Place;
use crate::diagnostics::span;
use crate::ir::{Action, Block, Expr, Kind, Stmt};
use rendez_runtime::bytecode::{Branch, Instr, Pc, Reg, Slot, Type, Use};
use rendez_syntax::ast::Span;

impl<'a> Emitter<'_, 'a> {
    pub(super) fn block(&mut self, block: Block<'a>) {
        self.scoped(|emitter| block.iter().for_each(|statement| emitter.statement(statement)));
    }

    pub(super) fn statement(&mut self, statement: &Stmt<'a>) {
        if let Action::Declare(local, value) = statement.action {
            let register = self.allocate(local);
            self.compute(value, register);
            return self.bring_into_scope(local);
        }
        self.scoped(|emitter| {
            emitter.origin.span = span(statement.span);
            emitter.action(statement);
        });
    }

    /// An enum's value is dead only as a whole, so writing one of its fields ends nothing.
    fn is_inside_an_enum(&self, place: Expr<'a>) -> bool {
        let whole = |part: &Expr<'a>| match part.kind {
            Kind::Part(base, _) | Kind::Index(base, _) => Some(base),
            _ => None,
        };
        std::iter::successors(whole(&place), whole).any(|base| matches!(self.types[base.ty], Type::Enum(..)))
    }

    /// A test that constants decide, in whole or in part, is left out.
    fn add_branch(&mut self, test: Span, jumps: &[usize]) {
        let is_conditional = |&jump: &usize| !matches!(self.code.instructions[jump], Instr::Jump { .. });
        if !jumps.is_empty() && jumps.iter().all(is_conditional) {
            self.code.branches.push(Branch { span: span(test), jumps: jumps.iter().map(|&jump| jump as Pc).collect() });
        }
    }

    fn action(&mut self, statement: &Stmt<'a>) {
        match statement.action {
            Action::Declare(..) => unreachable!("a declaration outlives its statement"),
            Action::Assign(target, value) => {
                let (from, cells) = (self.value(value), self.types.cells(target.ty));
                match self.place(target) {
                    Place::Direct(to) if to == from || cells == 0 => {}
                    Place::Direct(to) => {
                        if !self.is_inside_an_enum(target) {
                            self.access(to, cells, Use::Overwritten);
                        }
                        self.copy(to, from, cells);
                    }
                    Place::Indirect(address) => {
                        self.push(Instr::Store { address: address as Reg, from: from as Reg, len: cells as u16 });
                    }
                }
            }
            Action::Insert { set, member } => {
                let (member, shape) = (self.value(member) as Reg, self.collection_shape(self.tables.locals[set].ty));
                self.access(self.locals[&set], self.types.cells(self.tables.locals[set].ty), Use::Read);
                self.push(Instr::Insert { set: self.locals[&set] as Reg, member, shape });
            }
            Action::Push { sequence, element } => {
                let ty = self.tables.locals[sequence].ty;
                let element = self.value(element) as Reg;
                let shape = self.collection_shape(ty);
                self.access(self.locals[&sequence], self.types.cells(ty), Use::Read);
                self.push(Instr::Append { sequence: self.locals[&sequence] as Reg, element, shape });
            }
            Action::List(values) => {
                let first = self.value(values) as Reg;
                self.push(Instr::List { first, len: self.types.cells(values.ty) as u16 });
            }
            Action::If(arms, otherwise) => {
                let mut done = Vec::new();
                for (position, (condition, block)) in arms.iter().enumerate() {
                    let skip = self.branch(condition, false);
                    if self.tables.written_branches.contains(&statement.span) {
                        self.add_branch(condition.span, &skip);
                    }
                    self.block(block);
                    if position + 1 < arms.len() || !otherwise.is_empty() {
                        done.push(self.jump());
                    }
                    self.land(skip);
                }
                self.block(otherwise);
                self.land(done);
            }
            Action::For { counter, low, high, body, until, resumes } => {
                let (register, limit) = (self.allocate(counter), self.temporary(1));
                self.compute(low, register);
                self.compute(high, limit);
                let mut exits = Vec::new();
                if low.number().zip(high.number()).is_none_or(|(low, high)| low > high) {
                    let empty = self.temporary(1) as Reg;
                    self.push(Instr::Less { to: empty, a: limit as Reg, b: register as Reg });
                    exits.push(self.push(Instr::JumpIf { condition: empty, target: 0 }));
                }
                self.bring_into_scope(counter);
                if resumes {
                    self.name_register("", high.ty, limit);
                }
                let target = self.here();
                self.block(body);
                exits.extend(until.map(|until| self.branch(until, true)).unwrap_or_default());
                self.push(Instr::Next { counter: register as Reg, target });
                self.land(exits);
            }
            Action::While(condition, body) => {
                let target = self.here();
                let exits = self.branch(condition, false);
                self.block(body);
                self.push(Instr::Repeat { target });
                self.land(exits);
            }
            Action::Choose { listing, otherwise } => {
                let outer = std::mem::take(&mut self.chosen);
                self.push(Instr::Choose);
                self.block(listing);
                self.push(Instr::Chosen);
                let ends = std::mem::replace(&mut self.chosen, outer);
                self.block(otherwise);
                self.land(ends);
            }
            Action::Alternative(body) => {
                self.push(Instr::Alternative { target: self.here() + 2 });
                let next = self.jump();
                self.block(body);
                let end = self.jump();
                self.chosen.push(end);
                self.land([next]);
            }
            Action::Call(routine, args) => self.call(routine, args),
            Action::Return(value) => match self.routine {
                Some(routine) => {
                    let (link, result) = (self.callees[&routine].link as Reg, self.callees[&routine].result);
                    value.into_iter().for_each(|value| self.compute(value, result));
                    self.push(Instr::Return { link });
                }
                None => {
                    let jump = self.jump();
                    self.returns.push(jump);
                }
            },
            Action::Output { port, message } => {
                self.push(Instr::Park);
                let (port, message) = (self.value(port) as Reg, self.value(message) as Reg);
                self.push(Instr::Output { port, message });
            }
            Action::Multicast { first, set, message } => {
                self.push(Instr::Park);
                let (cells, number) = (self.types.cells(set.ty), self.constant(&[first]));
                let first = self.temporary(1 + cells);
                self.copy(first, number, 1);
                self.compute(set, first + 1);
                let message = self.value(message) as Reg;
                self.push(Instr::Multicast { first: first as Reg, message, len: cells as u16 });
            }
            Action::Fail(message) => self.fail(message.into()),
            Action::Note(kind) => {
                let note = self.notes.insert_full((kind, self.origin.span)).0 as Slot;
                self.push(Instr::Note { note });
            }
        }
    }
}
