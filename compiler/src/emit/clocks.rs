//! Code that reads clocks. A comparison has instructions of its own, so that a search can keep the clock symbolic.

use super::{Emitter, Register};
use crate::ir::{Binary, Expr, Kind};
use rendez_runtime::bytecode::{Instr, Reg, Shape, Slot, Type, Types};

impl<'a> Emitter<'_, 'a> {
    /// Where the clock stops, if the expression names what may be a clock or an array of clocks.
    pub(super) fn clock_max(&self, mut place: Expr<'a>) -> Option<i64> {
        while let Kind::Part(base, _) | Kind::Index(base, _) = place.kind {
            place = base;
        }
        match place.kind {
            Kind::State(register) => {
                let position = self.clocks.binary_search_by_key(&register, |clock| clock.register.into()).ok()?;
                Some(self.clocks[position].max)
            }
            Kind::Input(input) => self.tables.inputs[input].clock_max,
            // A `var` parameter may be given any variable of its type.
            Kind::Referent(_) => {
                let mut ty = place.ty;
                while let Type::Array { element, .. } = self.types[ty] {
                    ty = element;
                }
                let Type::Range { low: 0, high, .. } = self.types[ty] else { return None };
                self.clocks.iter().any(|clock| clock.max == high).then_some(high)
            }
            _ => None,
        }
    }

    fn clock_shape(&mut self, max: i64) -> Slot {
        self.shapes.insert_full(Shape { ty: Types::INTEGER, low: 0, high: max, stride: 1 }).0 as Slot
    }

    /// Makes numbers of the cells that have been copied from `place` to `first`, if they may be clocks.
    pub(super) fn read_clocks(&mut self, place: Expr<'a>, first: Register) {
        if let Some(max) = self.clock_max(place) {
            let shape = self.clock_shape(max);
            self.push(Instr::ReadClocks { first: first as Reg, len: self.types.cells(place.ty) as u16, shape });
        }
    }

    /// A copy of a clock that has not been read.
    fn copy_of_clock(&mut self, clock: Expr<'a>) -> Register {
        let place = self.place(clock);
        let copy = self.temporary(1);
        self.fetch(copy, place, 1);
        copy
    }

    /// Emits the operation if it compares a clock with something, and says whether it does.
    pub(super) fn compare_clock(
        &mut self,
        operator: Binary,
        left: Expr<'a>,
        right: Expr<'a>,
        result: Register,
    ) -> bool {
        if !matches!(operator, Binary::Less | Binary::AtMost | Binary::Equal) || self.types.cells(left.ty) != 1 {
            return false;
        }
        let is_on_the_left = self.clock_max(left).is_some();
        let Some(max) = self.clock_max(left).or(self.clock_max(right)) else { return false };
        let shape = self.clock_shape(max);

        // The operands are evaluated from the left, since either may fault.
        let (clock, bound) = if is_on_the_left {
            let clock = self.copy_of_clock(left);
            (clock as Reg, self.value(right) as Reg)
        } else {
            let bound = self.value(left);
            (self.copy_of_clock(right) as Reg, bound as Reg)
        };

        let to = result as Reg;
        let instructions = match (operator, is_on_the_left) {
            (Binary::Less, true) => vec![Instr::ClockLess { clock, bound, shape }, Instr::Move { to, from: clock }],
            (Binary::AtMost, true) => vec![Instr::ClockAtMost { clock, bound, shape }, Instr::Move { to, from: clock }],
            (Binary::Less, false) => vec![Instr::ClockAtMost { clock, bound, shape }, Instr::Not { to, a: clock }],
            (Binary::AtMost, false) => vec![Instr::ClockLess { clock, bound, shape }, Instr::Not { to, a: clock }],
            // It is at most the bound, but not less.
            _ => vec![
                Instr::Move { to, from: clock },
                Instr::ClockAtMost { clock: to, bound, shape },
                Instr::ClockLess { clock, bound, shape },
                Instr::Less { to, a: clock, b: to },
            ],
        };
        for instruction in instructions {
            self.push(instruction);
        }
        true
    }
}
