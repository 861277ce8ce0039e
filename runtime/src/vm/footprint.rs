//! Records which of an instance's cells some code has depended on, and which it has replaced.

use super::Vm;
use crate::bytecode::{Code, Instr, Reg, Types};
use fixedbitset::FixedBitSet;
use std::ops::Range;

/// Code does the same in all locations that agree on the cells which it has read. It leaves the same values in those and
/// in the ones that it has written, and does not change any other.
pub struct Footprint {
    /// Those that may have mattered as they were before. A cell that is changed in place counts as read.
    pub read: FixedBitSet,
    /// Those that the alternative at hand has replaced.
    pub written: FixedBitSet,
}

impl Footprint {
    /// For the first so many registers.
    pub fn new(cells: usize) -> Self {
        Footprint { read: FixedBitSet::with_capacity(cells), written: FixedBitSet::with_capacity(cells) }
    }

    fn cells(&self, first: usize, len: usize) -> Range<usize> {
        first..self.read.len().min(first.saturating_add(len))
    }

    pub fn read(&mut self, first: impl Into<usize>, len: usize) {
        for cell in self.cells(first.into(), len) {
            if !self.written.contains(cell) {
                self.read.insert(cell);
            }
        }
    }

    pub fn write(&mut self, first: impl Into<usize>, len: usize) {
        let cells = self.cells(first.into(), len);
        self.written.extend(cells);
    }

    /// The next alternative keeps what was written before the fork, and not the rest. Counting all of it as read is right
    /// for both.
    pub(super) fn begin_alternative(&mut self) {
        self.read.union_with(&self.written);
        self.written.clear();
    }

    fn read_each<const N: usize>(&mut self, registers: [Reg; N]) {
        for register in registers {
            self.read(register, 1);
        }
    }

    fn compute<const N: usize>(&mut self, to: Reg, from: [Reg; N]) {
        self.read_each(from);
        self.write(to, 1);
    }
}

impl Vm {
    /// Adds what an instruction is about to do. The match names every kind, since one that was left out would make
    /// locations look alike that are not.
    pub(super) fn extend_footprint(&mut self, instruction: Instr, code: &Code, types: &Types) {
        let Some(footprint) = &mut self.footprint else { return };
        let held_in = |register: Reg| self.registers[register as usize] as usize;
        let shape = |slot: u16| &code.shapes[slot as usize];
        // A sequence or a bag begins with its length.
        let list_cells = |slot: u16| 1 + shape(slot).high as usize * shape(slot).stride;

        match instruction {
            Instr::Move { to, from: a } | Instr::Abs { to, a } | Instr::Not { to, a } => footprint.compute(to, [a]),
            Instr::Add { to, a, b }
            | Instr::Subtract { to, a, b }
            | Instr::Multiply { to, a, b }
            | Instr::Div { to, a, b }
            | Instr::Mod { to, a, b }
            | Instr::Min { to, a, b }
            | Instr::Max { to, a, b }
            | Instr::Equal { to, a, b }
            | Instr::Unequal { to, a, b }
            | Instr::Less { to, a, b }
            | Instr::AtMost { to, a, b } => footprint.compute(to, [a, b]),

            Instr::Copy { to, from, len } => {
                footprint.read(from, len.into());
                footprint.write(to, len.into());
            }
            Instr::Clear { to, len } => footprint.write(to, len.into()),
            Instr::Load { to, address, len } => {
                footprint.read(address, 1);
                footprint.read(held_in(address), len.into());
                footprint.write(to, len.into());
            }
            Instr::Store { address, from, len } => {
                footprint.read(address, 1);
                footprint.read(from, len.into());
                footprint.write(held_in(address), len.into());
            }

            Instr::ClockLess { clock, bound, .. } | Instr::ClockAtMost { clock, bound, .. } => {
                footprint.read_each([clock, bound]);
            }
            Instr::ReadClocks { first, len, .. } | Instr::List { first, len } => footprint.read(first, len.into()),
            Instr::Index { address, index, .. } => footprint.read_each([address, index]),
            Instr::Element { address, index, .. } => footprint.read_each([address, index, held_in(address) as Reg]),
            Instr::Convert { to, from, conversion } => {
                let (old, new) = code.conversions[conversion as usize];
                footprint.read(from, types.cells(old));
                footprint.read(to, types.cells(new));
            }
            Instr::Ordinal { to, from, shape: slot } => {
                footprint.read(from, types.cells(shape(slot).ty));
                footprint.write(to, 1);
            }
            Instr::Nth { to, ordinal, shape: slot } => {
                footprint.read(ordinal, 1);
                footprint.read(to, types.cells(shape(slot).ty));
            }

            Instr::Same { a, b, len }
            | Instr::Union { a, b, len }
            | Instr::Intersect { a, b, len }
            | Instr::Difference { a, b, len } => {
                footprint.read(a, usize::from(len).max(1));
                footprint.read(b, len.into());
            }
            Instr::Size { to, set, len } => {
                footprint.read(set, len.into());
                footprint.write(to, 1);
            }
            Instr::Least { to: number, set, shape: slot }
            | Instr::Greatest { to: number, set, shape: slot }
            | Instr::Contains { member: number, set, shape: slot }
            | Instr::Member { position: number, set, shape: slot }
            | Instr::Insert { member: number, set, shape: slot } => {
                footprint.read(number, 1);
                footprint.read(set, shape(slot).stride);
            }
            Instr::Append { sequence, element, shape: slot } => {
                footprint.read(sequence, list_cells(slot));
                footprint.read(element, types.cells(shape(slot).ty));
            }
            Instr::Remove { sequence, index, shape: slot } => {
                footprint.read(sequence, list_cells(slot));
                footprint.read(index, 1);
            }
            Instr::BagSum { bag, other, shape: slot } | Instr::BagDifference { bag, other, shape: slot } => {
                footprint.read(bag, list_cells(slot));
                footprint.read(other, 1 + held_in(other) * shape(slot).stride);
            }

            Instr::CheckRange { value: register, .. }
            | Instr::JumpIf { condition: register, .. }
            | Instr::JumpUnless { condition: register, .. }
            | Instr::Call { link: register, .. }
            | Instr::Return { link: register }
            | Instr::Yield { value: register }
            | Instr::Output { port: register, .. } => footprint.read(register, 1),
            Instr::Next { counter, .. } => footprint.read(counter, 2),
            Instr::Multicast { first, len, .. } => footprint.read(first, 1 + usize::from(len)),

            Instr::Jump { .. } | Instr::Repeat { .. } | Instr::Fail { .. } | Instr::Park | Instr::End => {}
            Instr::Choose | Instr::Alternative { .. } | Instr::Chosen | Instr::Note { .. } => {}
            // Only claims see events.
            Instr::Happened { .. } | Instr::Happening { .. } => footprint.read.insert_range(..),
        }
    }

    /// Reads what code has left for its caller, such as a message.
    #[inline]
    pub fn take_result(&mut self, first: Reg, cells: usize) -> &[i64] {
        if let Some(footprint) = &mut self.footprint {
            footprint.read(first, cells);
        }
        self.read(first, cells)
    }
}
