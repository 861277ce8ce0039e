//! Random expressions that read clocks or give a number of ticks.

use super::Style;
use crate::generate::{Draw, below};
use crate::syntax::systems::Expr::{AllRead, Name, Number, Reading, Variable};
use crate::syntax::systems::Operator::*;
use crate::syntax::systems::{Automaton, ClockPlace, Expr};
use fastrand::Rng;

/// Writes about one automaton's clocks. `names` is always how many names are bound at that point.
pub struct ClockWriter<'w> {
    pub random: &'w mut Rng,
    pub style: Style,
    pub owner: &'w Automaton,
    /// The instance, if a claim reads them from outside.
    pub instance: Option<usize>,
}

impl ClockWriter<'_> {
    fn variable(&mut self) -> Expr {
        Variable(self.instance, below(self.random, self.owner.variables.len()))
    }

    /// A number from 0 to 2 that is not a constant.
    fn operand(&mut self, names: usize) -> Expr {
        if names > 0 && self.random.bool() { Name(below(self.random, names)) } else { self.variable() }
    }

    /// A number of ticks that grows with an operand.
    pub fn scaled(&mut self, operand: Expr) -> Expr {
        let scale = self.style.scale;
        Plus.of(Times.of(operand, Number(self.random.i64(1..=scale))), Number(self.random.i64(0..=scale)))
    }

    pub fn place(&mut self, names: usize) -> ClockPlace {
        let clock = below(self.random, self.owner.clocks.len());
        let length = self.owner.clocks[clock].starts.len() as i64;
        let index = (length > 1).then(|| match self.random.bool() {
            true => Number(self.random.i64(0..length)),
            false if self.random.chance(self.style.errors) => self.operand(names),
            false => Mod.of(self.operand(names), Number(length)),
        });
        ClockPlace { clock, index: index.map(Box::new) }
    }

    pub fn reading(&mut self, names: usize) -> Expr {
        Reading(self.instance, self.place(names))
    }

    /// What a clock is compared with. Now and then it lies beyond the clock's last value.
    pub fn bound(&mut self, place: &ClockPlace, names: usize) -> Expr {
        let max = self.owner.clocks[place.clock].max;
        match self.random.u32(..12) {
            0..3 => {
                let operand = self.operand(names);
                self.scaled(operand)
            }
            3 => Number(self.random.pick(&[0, max, max + 1])),
            _ => Number(self.random.i64(1..=max)),
        }
    }

    pub fn test(&mut self, names: usize) -> Expr {
        let place = self.place(names);
        let bound = self.bound(&place, names);
        let operator =
            self.random.pick(&[Less, AtMost, Greater, AtLeast, Less, AtMost, Greater, AtLeast, Equal, Unequal]);
        let clock = &self.owner.clocks[place.clock];
        let reading = Reading(self.instance, place.clone());
        if !self.random.chance(self.style.numbers) {
            return if self.random.chance(75) { operator.of(reading, bound) } else { operator.of(bound, reading) };
        }

        match self.random.u32(..5) {
            0 => operator.of(reading, self.reading(names)),
            1 => operator.of(Minus.of(reading, self.reading(names)), Number(self.random.i64(0..=self.style.scale))),
            2 => Equal.of(Mod.of(reading, Number(2)), Number(0)),
            3 if clock.starts.len() > 1 => {
                let readings = clock.starts.iter().map(|&start| self.random.pick(&[0, start, clock.max, clock.max]));
                AllRead(self.instance, place.clock, readings.collect())
            }
            _ => operator.of(Plus.of(reading, self.variable()), bound),
        }
    }

    /// What a clock is set to.
    pub fn setting(&mut self, place: &ClockPlace, names: usize) -> Expr {
        let max = self.owner.clocks[place.clock].max;
        let value = if self.random.chance(self.style.numbers) {
            Plus.of(self.reading(names), Number(self.random.i64(0..=1)))
        } else if self.random.chance(15) {
            let operand = self.operand(names);
            self.scaled(operand)
        } else {
            return Number(if self.random.chance(75) { 0 } else { self.random.i64(0..=max) });
        };
        if self.random.chance(self.style.errors) { value } else { Mod.of(value, Number(max + 1)) }
    }

    /// A number of ticks that reads a variable or a clock.
    pub fn computed_ticks(&mut self, names: usize) -> Expr {
        if !self.owner.clocks.is_empty() && self.random.chance(self.style.numbers) {
            let place = self.place(names);
            let max = self.owner.clocks[place.clock].max;
            let reading = Reading(self.instance, place);
            return if self.random.bool() { reading } else { Minus.of(Number(max), reading) };
        }
        let variable = self.variable();
        let ticks = self.scaled(variable);
        if self.random.chance(self.style.errors) { Minus.of(Number(2 * self.style.scale), ticks) } else { ticks }
    }
}
