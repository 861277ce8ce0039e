//! Runs one guard or one body on one set of registers. Knows nothing of other instances.

mod clocks;
mod fault;
mod footprint;
mod interpret;
mod trail;

pub use clocks::{ClockProbe, ClockTest, clock_handle};
pub use fault::Fault;
pub use footprint::Footprint;
pub use trail::Turn;

use crate::budget::abandon;
use crate::bytecode::{Code, Input, LocalName, Outer, Pc, REGISTERS, Reg, Topic, TypeId, Types};
use crate::store::SparseArray;
use fault::Trap;
use hashbrown::HashSet;

/// How many loop rounds and calls one guard or body may make, over all its alternatives.
pub const FUEL: u32 = 100_000_000;
/// How many cells the alternatives of one body may hold in all.
const CHOICE_CELLS: usize = 1 << 27;

/// Something that happened in a step, as claims see it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub topic: Topic,
    pub ty: TypeId,
    pub values: Vec<i64>,
}

/// What a claim's code may ask of the step that led here.
#[derive(Clone, Copy, Default)]
pub struct StepEvents<'e> {
    pub events: &'e [Event],
    /// The one event that an observer is looking at.
    pub current: Option<&'e Event>,
}

/// Why the code has stopped running.
#[derive(Debug)]
pub enum Exit {
    /// An expression has left its value in this register.
    Yield(Reg),
    /// A transition's body is complete.
    End,
    /// The body stands before an output. The instance can wait at this instruction until a later step.
    Park(Pc),
    Output {
        port: u32,
        message: Reg,
        resume: Pc,
    },
    Multicast {
        ports: Vec<u32>,
        message: Reg,
        resume: Pc,
    },
    /// The alternatives of a `choose` wait in [`Vm::next_alternative`].
    Forked,
    /// The instruction `at` would read these registers, which are past [`Vm::pauses_from`].
    Reads {
        at: Pc,
        registers: std::ops::Range<usize>,
    },
    Fault(Box<Fault>),
}

/// A way in which a `choose` can go on, and which has not been run yet.
struct Alternative {
    resume: Pc,
    tag: u32,
}

/// The registers at the end of a round of the loop that starts at `head`.
#[derive(Default)]
struct LoopState {
    head: Pc,
    frame: Vec<i64>,
}

pub struct Vm {
    /// As long as a register number can count, so that no access needs a bounds check.
    pub registers: SparseArray<REGISTERS>,
    /// Which of the code's notes were reached.
    pub notes: Vec<bool>,
    pub clocks: ClockProbe,
    /// Goes with each alternative, for the caller's use.
    pub tag: u32,
    /// Code stops with [`Exit::Reads`] before it reads a register from this one on through an address.
    pub pauses_from: usize,
    /// Lets the next such read go ahead, and is reset by it.
    pub may_read_once: bool,
    /// While it is set, all code that runs adds to it.
    pub footprint: Option<Footprint>,
    /// Likewise.
    pub trail: Option<Vec<Turn>>,
    /// What the code has listed so far.
    listed: Vec<Vec<i64>>,
    /// A stack.
    alternatives: Vec<Alternative>,
    /// The registers of each alternative, in the same order.
    saved_frames: Vec<i64>,
    /// Where the alternatives of the `choose` being listed start.
    listing_from: Option<usize>,
    /// What counts against [`CHOICE_CELLS`] so far.
    choice_cells: usize,
    fuel: u32,
    /// A state of an unfinished loop: if it comes back, the loop is endless.
    earlier_round: LoopState,
    /// Room for a value that is being converted, since its source and its destination may overlap.
    scratch: Vec<i64>,
}

impl Default for Vm {
    fn default() -> Self {
        Vm {
            registers: SparseArray::with_any_content().unwrap_or_else(|stop| abandon(stop)),
            notes: Vec::new(),
            clocks: ClockProbe::default(),
            tag: 0,
            pauses_from: usize::MAX,
            may_read_once: false,
            footprint: None,
            trail: None,
            listed: Vec::new(),
            alternatives: Vec::new(),
            saved_frames: Vec::new(),
            listing_from: None,
            choice_cells: 0,
            fuel: FUEL,
            earlier_round: LoopState::default(),
            scratch: Vec::new(),
        }
    }
}

impl Vm {
    pub fn new(code: &Code) -> Self {
        let mut vm = Vm::default();
        vm.load(code);
        vm
    }

    /// Prepares for running this code: writes its constants, and clears its frame, its inputs and the notes.
    pub fn load(&mut self, code: &Code) {
        self.notes = vec![false; code.notes.len()];
        self.registers[..code.frame].fill(0);
        let first_input = code.inputs.iter().map(|input| usize::from(input.register)).min();
        self.registers[first_input.unwrap_or(REGISTERS)..].fill(0);
        for (register, cells) in &code.constants {
            self.write(*register, cells);
        }
    }

    pub fn write(&mut self, register: Reg, cells: &[i64]) {
        self.registers[register as usize..][..cells.len()].copy_from_slice(cells);
    }

    pub fn read(&self, register: Reg, cells: usize) -> &[i64] {
        &self.registers[register as usize..][..cells]
    }

    /// Puts the cells of an instance's variable where a claim reads them.
    pub fn write_input(&mut self, types: &Types, input: &Input, cells: &[i64]) {
        let registers = &mut self.registers[input.register as usize..];
        types.convert(input.source_type, cells, input.ty, registers).expect("an input's type holds all its sources");
    }

    /// Starts a new body, with a full allowance.
    pub fn refuel(&mut self) {
        self.fuel = FUEL;
        self.choice_cells = 0;
    }

    /// The loop rounds and calls since it was refuelled.
    pub fn fuel_used(&self) -> u32 {
        FUEL - self.fuel
    }

    /// Runs an expression, and says where its value is.
    pub fn evaluate(&mut self, code: &Code, types: &Types, start: Pc, step: StepEvents) -> Result<Reg, Box<Fault>> {
        // A guard may be evaluated between the alternatives of a body, whose allowance must not grow by that.
        let outer_fuel = std::mem::replace(&mut self.fuel, FUEL);
        let exit = self.run(code, types, start, step);
        self.fuel = outer_fuel;
        match exit {
            Exit::Yield(register) => Ok(register),
            Exit::Fault(fault) => Err(fault),
            exit => unreachable!("an expression has no effects, but ended in {exit:?}"),
        }
    }

    /// Runs a Boolean expression.
    pub fn test(&mut self, code: &Code, types: &Types, start: Pc, step: StepEvents) -> Result<bool, Box<Fault>> {
        let register = self.evaluate(code, types, start, step)?;
        Ok(self.registers[register as usize] != 0)
    }

    /// Runs the listing of a transition, and gives the values of its `any` names.
    pub fn listing(
        &mut self,
        code: &Code,
        types: &Types,
        start: Pc,
        step: StepEvents,
    ) -> Result<Vec<Vec<i64>>, Box<Fault>> {
        let outcome = self.evaluate(code, types, start, step);
        let listed = std::mem::take(&mut self.listed);
        outcome.map(|_| listed)
    }

    /// Restores the next waiting alternative, and says where it goes on.
    pub fn next_alternative(&mut self, code: &Code) -> Option<Pc> {
        let Alternative { resume, tag } = self.alternatives.pop()?;
        let start = self.alternatives.len() * code.frame;
        self.registers[..code.frame].copy_from_slice(&self.saved_frames[start..]);
        self.saved_frames.truncate(start);
        self.tag = tag;
        self.record(Turn::Resumes);
        if let Some(footprint) = &mut self.footprint {
            footprint.begin_alternative();
        }
        Some(resume)
    }

    /// The local names in scope at `pc`, innermost first, through all callers.
    pub fn names_in_scope<'c>(&self, code: &'c Code, pc: Pc) -> impl Iterator<Item = &'c LocalName> {
        let mut scope = code.origins[pc as usize].scope;
        std::iter::from_fn(move || {
            loop {
                match scope {
                    Outer::None => return None,
                    Outer::Caller(link) => scope = code.origins[self.registers[link as usize] as usize].scope,
                    Outer::Name(index) => {
                        let name = &code.names[index as usize];
                        scope = name.outer;
                        return Some(name);
                    }
                }
            }
        })
    }

    /// The user's local names at `pc` with their values, outermost first.
    pub fn locals(&self, code: &Code, types: &Types, pc: Pc) -> Vec<(String, String)> {
        let mut locals = Vec::new();
        // Those without a name are the compiler's own.
        for local in self.names_in_scope(code, pc).filter(|local| !local.name.is_empty()) {
            let value = types.show(local.ty, &self.registers[local.register as usize..]);
            locals.push((local.name.clone(), value));
        }
        locals.reverse();
        locals
    }

    /// Turns a trap at `pc` into a fault, and drops the alternatives that it ends.
    #[cold]
    fn fail(&mut self, trap: Trap, code: &Code, types: &Types, pc: Pc) -> Exit {
        let listing_from = self.listing_from.take();
        let alternatives_kept = match trap {
            // A body that has used up its allowance has no more alternatives at all.
            Trap::OutOfFuel | Trap::TooManyChoices => Some(0),
            // A `choose` whose filter faults has none.
            _ => listing_from,
        };
        if let Some(kept) = alternatives_kept {
            self.alternatives.truncate(kept);
            self.saved_frames.truncate(kept * code.frame);
        }

        // A routine's names hide its callers', which come first.
        let mut locals = self.locals(code, types, pc);
        let mut seen = HashSet::new();
        locals.reverse();
        locals.retain(|(name, _)| seen.insert(name.clone()));
        locals.reverse();
        Exit::Fault(Box::new(Fault { locals, ..Fault::explain(trap, code, types, pc) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_sees_nothing_of_an_earlier_machine() {
        let register = (REGISTERS - 2) as Reg;
        let input = Input { instance: 0, source: 0, source_type: Types::BOOLEAN, register, ty: Types::BOOLEAN };
        let code = Code { frame: 3, inputs: vec![input], constants: vec![(register + 1, vec![5])], ..Code::default() };
        Vm::default().registers.fill(7);

        let vm = Vm::new(&code);
        assert_eq!(vm.read(0, 4), [0, 0, 0, 7], "the last shows that the registers were used before");
        assert_eq!(vm.read(register, 2), [0, 5]);
    }
}
