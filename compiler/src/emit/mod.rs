//! IR to bytecode: gives every local and temporary its register.

mod clocks;
mod expressions;
mod statements;

use crate::diagnostics::span;
use crate::ir::{self, Expr, LocalId, RoutineId, Tables};
use hashbrown::HashMap;
use indexmap::IndexSet;
use rendez_runtime::bytecode::*;
use rendez_syntax::ast;
use std::collections::BTreeSet;

/// A register number that may have run past the last one; [`Emitter::finish`] then refuses the code.
type Register = usize;

struct Callee {
    start: Pc,
    link: Register,
    result: Register,
}

pub struct Emitter<'e, 'a> {
    types: &'e Types,
    tables: &'e Tables<'a>,
    /// Those among the registers of the state.
    clocks: &'e [Clock],
    code: Code,
    /// The first free register for locals and temporaries.
    top: Register,
    /// How many registers at the far end are taken by constants and inputs.
    reserved: usize,
    locals: HashMap<LocalId, Register>,
    callees: HashMap<RoutineId, Callee>,
    inputs: HashMap<usize, Register>,
    constants: HashMap<Vec<i64>, Register>,
    shapes: IndexSet<Shape>,
    conversions: IndexSet<(TypeId, TypeId)>,
    messages: IndexSet<String>,
    subscriptions: IndexSet<Subscription>,
    notes: IndexSet<(NoteKind, Span)>,
    origin: Origin,
    routine: Option<RoutineId>,
    /// Jumps to the end of the body, and to the end of the innermost `choose`.
    returns: Vec<usize>,
    chosen: Vec<usize>,
}

/// Where the runtime enters a transition, and what it must write first.
pub struct Entry {
    pub any: Reg,
    pub listing: Option<Pc>,
    pub received: Option<(Reg, Reg)>,
    pub guard: Option<Pc>,
    pub computed_delay: Option<Pc>,
    pub body: Pc,
}

impl<'e, 'a> Emitter<'e, 'a> {
    /// Starts with the routines that `calls` reach, so that each has its frame before its callers.
    pub fn new(
        types: &'e Types,
        tables: &'e Tables<'a>,
        state_cells: usize,
        clocks: &'e [Clock],
        calls: &[RoutineId],
    ) -> Self {
        let mut emitter = Emitter {
            types,
            tables,
            clocks,
            code: Code { frame: state_cells, ..Code::default() },
            top: state_cells,
            reserved: 0,
            locals: HashMap::new(),
            callees: HashMap::new(),
            inputs: HashMap::new(),
            constants: HashMap::new(),
            shapes: IndexSet::new(),
            conversions: IndexSet::new(),
            messages: IndexSet::new(),
            subscriptions: IndexSet::new(),
            notes: IndexSet::new(),
            origin: Origin { span: Span::default(), scope: Outer::None, free_from: 0 },
            routine: None,
            returns: Vec::new(),
            chosen: Vec::new(),
        };
        let (mut needed, mut waiting) = (BTreeSet::new(), calls.to_vec());
        while let Some(routine) = waiting.pop() {
            if needed.insert(routine) {
                waiting.extend(&tables.routines[routine].effects.calls);
            }
        }
        needed.into_iter().for_each(|routine| emitter.routine(routine));
        emitter.code.routines_end = emitter.code.frame;
        emitter
    }

    /// `None` if the code needs more registers or table entries than an instruction can name.
    pub fn finish(mut self) -> Option<Code> {
        let tables = [self.shapes.len(), self.conversions.len(), self.messages.len(), self.notes.len()];
        if self.code.frame + self.reserved > REGISTERS || tables.iter().any(|&len| len > Slot::MAX as usize) {
            return None;
        }
        let (instructions, origins) = (&self.code.instructions, &self.code.origins);
        let can_park = instructions.contains(&Instr::Park);
        let sites = instructions.iter().zip(origins).filter(|site| matches!(site.0, Instr::Park | Instr::Call { .. }));
        for mut scope in sites.filter(|_| can_park).map(|(_, origin)| origin.scope) {
            while let Outer::Name(index) = scope {
                let name = &mut self.code.names[index as usize];
                if !name.cells.is_empty() {
                    break;
                }
                (name.cells, scope) = (self.types.cell_ranges(name.ty), name.outer);
            }
        }
        Some(Code {
            shapes: self.shapes.into_iter().collect(),
            conversions: self.conversions.into_iter().collect(),
            messages: self.messages.into_iter().collect(),
            subscriptions: self.subscriptions.into_iter().collect(),
            notes: self.notes.into_iter().collect(),
            ..self.code
        })
    }

    pub fn expression(&mut self, label: String, expression: Expr<'a>) -> Pc {
        let start = self.label(label, expression.span);
        self.scoped(|emitter| {
            let value = emitter.value(expression);
            emitter.push(Instr::Yield { value: value as Reg });
        });
        start
    }

    pub fn transition(&mut self, label: &str, transition: &ir::Transition<'a>) -> Entry {
        let listing = transition.listing.map(|listing| self.listing(label, listing, transition.span));
        self.scoped(|emitter| {
            let (any, accesses) = (emitter.top as Reg, emitter.code.accesses.len());
            for &local in &transition.any {
                emitter.allocate(local);
                emitter.bring_into_scope(local);
            }
            let received = transition.received.map(|(a, b)| (emitter.allocate(a) as Reg, emitter.allocate(b) as Reg));
            // These are written before the code starts, and its first instruction may head a loop.
            emitter.code.accesses.truncate(accesses);
            let guard = transition.guard.map(|guard| {
                let start = emitter.label(format!("guard of {label}"), guard.span);
                for &local in &transition.bound {
                    // A fault shows the names in scope, so each needs a value even before it is bound.
                    let default = emitter.types.default_value(emitter.tables.locals[local].ty);
                    let (to, from) = (emitter.allocate(local), emitter.constant(&default));
                    emitter.copy(to, from, default.len());
                    emitter.bring_into_scope(local);
                }
                let value = emitter.value(guard);
                emitter.push(Instr::Yield { value: value as Reg });
                start
            });
            let body = emitter.label(format!("body of {label}"), transition.span);
            emitter.block(transition.body);
            let returns = std::mem::take(&mut emitter.returns);
            emitter.land(returns);
            emitter.push(Instr::End);
            let computed_delay =
                transition.computed_delay.map(|bounds| emitter.expression(format!("delay of {label}"), bounds));
            Entry { any, listing, received, guard, computed_delay, body }
        })
    }

    fn listing(&mut self, label: &str, listing: ir::Listing<'a>, at: ast::Span) -> Pc {
        let start = self.label(format!("members of {label}"), at);
        self.scoped(|emitter| {
            // The message lies where the guard will look for it, after the `any` names.
            if let Some((offset, message)) = listing.received {
                let accesses = emitter.code.accesses.len();
                emitter.temporary(emitter.types.cells(listing.any));
                emitter.allocate(offset);
                emitter.allocate(message);
                emitter.code.accesses.truncate(accesses);
            }
            emitter.block(listing.block);
        });
        let value = self.constant(&[1]) as Reg;
        self.push(Instr::Yield { value });
        start
    }

    fn routine(&mut self, id: RoutineId) {
        let routine = &self.tables.routines[id];
        let (start, accesses) = (self.label(routine.name.into(), routine.span), self.code.accesses.len());
        let (link, result) = (self.temporary(1), self.temporary(routine.result.map_or(0, |ty| self.types.cells(ty))));
        self.callees.insert(id, Callee { start, link, result });
        (self.routine, self.origin.scope) = (Some(id), Outer::Caller(link as Reg));
        for &param in &routine.params {
            self.allocate(param);
            self.bring_into_scope(param);
        }
        // The caller writes these, and the first instruction may head a loop.
        self.code.accesses.truncate(accesses);
        self.block(routine.body);
        self.push(Instr::Return { link: link as Reg });
        (self.routine, self.origin.scope, self.top) = (None, Outer::None, self.code.frame);
    }

    fn label(&mut self, name: String, at: ast::Span) -> Pc {
        self.origin.span = span(at);
        self.code.labels.push((self.here(), name));
        self.here()
    }

    fn here(&self) -> Pc {
        self.code.instructions.len() as Pc
    }

    fn push(&mut self, instruction: Instr) -> usize {
        self.code.instructions.push(instruction);
        self.code.origins.push(Origin { free_from: self.top as Reg, ..self.origin });
        self.code.instructions.len() - 1
    }

    fn jump(&mut self) -> usize {
        self.push(Instr::Jump { target: 0 })
    }

    /// Makes earlier jumps go to the next instruction.
    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let here = self.here();
        for jump in jumps {
            match &mut self.code.instructions[jump] {
                Instr::Jump { target } | Instr::JumpIf { target, .. } | Instr::JumpUnless { target, .. } => {
                    *target = here
                }
                other => unreachable!("{other:?} is no jump"),
            }
        }
    }

    /// Frees the registers and ends the names that `job` takes.
    fn scoped<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> T {
        let (top, origin) = (self.top, self.origin);
        let result = crate::with_stack(|| job(self));
        (self.top, self.origin) = (top, origin);
        result
    }

    fn access(&mut self, first: Register, cells: usize, kind: Use) {
        self.code.accesses.push(Access { before: self.here(), registers: first..first + cells, kind });
    }

    fn temporary(&mut self, cells: usize) -> Register {
        self.access(self.top, cells, Use::Overwritten);
        self.top += cells;
        self.code.frame = self.code.frame.max(self.top);
        self.top - cells
    }

    fn stored_type(&self, local: LocalId) -> TypeId {
        let local = self.tables.locals[local];
        if local.by_reference { Types::INTEGER } else { local.ty }
    }

    fn allocate(&mut self, local: LocalId) -> Register {
        let register = self.temporary(self.types.cells(self.stored_type(local)));
        self.locals.insert(local, register);
        register
    }

    fn bring_into_scope(&mut self, local: LocalId) {
        let ir::Local { name, by_reference, .. } = self.tables.locals[local];
        let name = if by_reference { "" } else { name };
        let named = self.name_register(name, self.stored_type(local), self.locals[&local]);
        named.is_reference = by_reference;
    }

    fn name_register(&mut self, name: &str, ty: TypeId, register: Register) -> &mut LocalName {
        let outer = std::mem::replace(&mut self.origin.scope, Outer::Name(self.code.names.len() as u32));
        let register = register as Reg;
        self.code.names.push_mut(LocalName {
            name: name.into(),
            ty,
            register,
            is_reference: false,
            cells: Vec::new(),
            outer,
        })
    }

    fn reserve(&mut self, cells: usize) -> Register {
        self.reserved += cells.max(1);
        REGISTERS.saturating_sub(self.reserved)
    }

    fn constant(&mut self, cells: &[i64]) -> Register {
        if let Some(&register) = self.constants.get(cells) {
            return register;
        }
        let register = self.reserve(cells.len());
        if self.reserved <= REGISTERS {
            self.constants.insert(cells.to_vec(), register);
            self.code.constants.push((register as Reg, cells.to_vec()));
        }
        register
    }

    fn input(&mut self, id: usize) -> Register {
        if let Some(&register) = self.inputs.get(&id) {
            return register;
        }
        let ir::Input { ref sources, ty, .. } = self.tables.inputs[id];
        let stride = self.types.stride(ty);
        let first = self.reserve(sources.len() * stride);
        for (position, source) in sources.iter().enumerate() {
            let &Some((instance, source, source_type)) = source else { continue };
            let register = (first + position * stride) as Reg;
            self.code.inputs.push(Input { instance, source: source as Reg, source_type, register, ty });
        }
        self.inputs.insert(id, first);
        first
    }

    /// The shape of the numbers that stand for the values of `ty`: themselves, or their ordinals.
    fn shape(&mut self, ty: TypeId, stride: usize) -> Slot {
        let (low, high) = self.types.bounds(ty).unwrap_or((0, (self.types.count(ty) as i64).wrapping_sub(1)));
        self.shapes.insert_full(Shape { ty, low, high, stride }).0 as Slot
    }

    /// The shape of a set, a sequence or a bag.
    fn collection_shape(&mut self, ty: TypeId) -> Slot {
        match self.types[ty] {
            Type::Set(element) => self.shape(element, self.types.cells(ty)),
            Type::Sequence { capacity, element } | Type::Bag { capacity, element } => {
                let shape = Shape { ty: element, low: 1, high: capacity as i64, stride: self.types.stride(element) };
                self.shapes.insert_full(shape).0 as Slot
            }
            _ => self.shape(ty, 1),
        }
    }

    fn copy(&mut self, to: Register, from: Register, cells: usize) {
        let (to, from) = (to as Reg, from as Reg);
        if to != from && cells > 0 {
            self.push(if cells == 1 { Instr::Move { to, from } } else { Instr::Copy { to, from, len: cells as u16 } });
        }
    }

    fn fail(&mut self, message: String) {
        let message = self.messages.insert_full(message).0 as Slot;
        self.push(Instr::Fail { message });
    }
}
