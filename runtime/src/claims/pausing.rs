//! A claim's code that pauses before it reads another instance.
//!
//! Code that reads many instances needs little of what it has read so far. So many states come to equal pauses, and
//! can share the rest of the work.

use crate::bytecode::{Atoms, Input, Pc};
use crate::model::{LocalId, System};
use crate::vm::{Event, Exit, StepEvents, Vm};
use std::ops::Range;

/// The code, about to read an instance.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pause {
    pub instance: u32,
    pc: Pc,
    pub frame: Vec<i64>,
}

/// How far the code has come.
pub enum Hop {
    Pauses(Pause),
    Yields(bool),
    Faults,
    /// One read spans several instances, so it cannot pause there.
    Unfit,
}

pub struct PausingCode<'s> {
    system: &'s System<'s>,
    atoms: &'s Atoms,
    /// It is refuelled for each hop.
    pub vm: Vm,
}

impl<'s> PausingCode<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        PausingCode { system, atoms, vm: Vm::new(&atoms.code) }
    }

    pub fn start(&mut self, atom: usize, events: &[Event]) -> Hop {
        self.run(self.atoms.entries[atom].start, None, events)
    }

    /// Goes on with the instance in this local state.
    pub fn resume(&mut self, pause: &Pause, local: LocalId, events: &[Event]) -> Hop {
        self.vm.write(0, &pause.frame);
        self.load_inputs(pause.instance, local);
        self.run(pause.pc, Some(pause.instance), events)
    }

    /// Without any pause. `None` if the atom faults.
    pub fn evaluate_whole(&mut self, atom: usize, locals: &[LocalId], events: &[Event]) -> Option<bool> {
        for input in &self.atoms.code.inputs {
            self.load_input(input, locals[input.instance as usize]);
        }
        self.vm.pauses_from = usize::MAX;
        let step = StepEvents { events, current: None };
        self.vm.test(&self.atoms.code, self.system.types(), self.atoms.entries[atom].start, step).ok()
    }

    fn load_inputs(&mut self, instance: u32, local: LocalId) {
        for input in self.atoms.code.inputs.iter().filter(|input| input.instance == instance) {
            self.load_input(input, local);
        }
    }

    fn load_input(&mut self, input: &Input, local: LocalId) {
        let mut cells = Vec::new();
        self.system.locals_of(input.instance).read_cells(local, &mut cells);
        self.vm.write_input(self.system.types(), input, &cells[input.source as usize..]);
    }

    /// Runs until the code ends, or is about to read an instance other than the `loaded` one.
    fn run(&mut self, mut pc: Pc, loaded: Option<u32>, events: &[Event]) -> Hop {
        let code = &self.atoms.code;
        self.vm.refuel();
        self.vm.pauses_from = code.frame;
        self.vm.may_read_once = loaded.is_some();
        loop {
            let (at, registers) = match self.vm.run(code, self.system.types(), pc, StepEvents { events, current: None })
            {
                Exit::Reads { at, registers } => (at, registers),
                Exit::Yield(register) => return Hop::Yields(self.vm.registers[register as usize] != 0),
                _ => return Hop::Faults,
            };
            pc = at;
            self.vm.may_read_once = true;

            let mut owners = self.owners_of(registers);
            let Some(instance) = owners.next() else { continue };
            if owners.any(|other| other != instance) {
                return Hop::Unfit;
            }
            if Some(instance) != loaded {
                return Hop::Pauses(Pause { instance, pc, frame: self.frame_at(pc) });
            }
        }
    }

    /// What earlier work has left in the free registers is cleared, or it would tell equal pauses apart.
    fn frame_at(&self, pc: Pc) -> Vec<i64> {
        let code = &self.atoms.code;
        let mut frame = self.vm.read(0, code.frame).to_vec();
        if code.link_at(pc).is_none() {
            frame[..code.routines_end].fill(0);
            frame[code.origins[pc as usize].free_from.into()..].fill(0);
        }
        frame
    }

    /// The instance of each input that lies in these registers.
    fn owners_of(&self, registers: Range<usize>) -> impl Iterator<Item = u32> + use<'s> {
        let types = self.system.types();
        let overlaps = move |input: &&Input| {
            let first = input.register as usize;
            registers.start < first + types.cells(input.ty) && registers.end > first
        };
        self.atoms.code.inputs.iter().filter(overlaps).map(|input| input.instance)
    }
}
