//! Makes up messages.
//!
//! A message type may have billions of values, of which a protocol heeds a handful: those that echo what it holds or has
//! just sent. So parts are often copied from there, and large numbers lie close to those in sight.

use crate::bytecode::{Type, TypeId, Types};
use fastrand::Rng;

/// Among so many values, any is as good as another.
const FEW_VALUES: u64 = 8;

/// So many values are kept in sight.
const MOST_IN_SIGHT: usize = 2000;

pub struct MessageMaker<'p> {
    types: &'p Types,
    /// The numbers in the model's code.
    constants: Vec<i64>,
    /// The cells of the values in sight.
    cells: Vec<i64>,
    /// Those values and all their parts, each with its first cell.
    in_sight: Vec<(TypeId, usize)>,
    numbers: Vec<i64>,
}

impl<'p> MessageMaker<'p> {
    pub fn new(types: &'p Types, mut constants: Vec<i64>) -> Self {
        constants.push(0);
        constants.sort_unstable();
        constants.dedup();
        MessageMaker { types, constants, cells: Vec::new(), in_sight: Vec::new(), numbers: Vec::new() }
    }

    pub fn lose_sight(&mut self) {
        self.cells.clear();
        self.in_sight.clear();
        self.numbers.clear();
    }

    pub fn see(&mut self, ty: TypeId, cells: &[i64]) {
        let first = self.cells.len();
        self.cells.extend(&cells[..self.types.cells(ty)]);
        self.see_parts(ty, first);
    }

    fn see_parts(&mut self, ty: TypeId, first: usize) {
        if self.in_sight.len() >= MOST_IN_SIGHT {
            return;
        }
        self.in_sight.push((ty, first));
        if let Type::Range { .. } = self.types[ty] {
            self.numbers.push(self.cells[first]);
        }
        for (part, offset) in self.types.parts(ty, self.types.head(ty, &self.cells[first..])) {
            self.see_parts(part, first + offset);
        }
    }

    /// The type must have a value.
    pub fn make(&self, ty: TypeId, random: &mut Rng) -> Vec<i64> {
        let mut message = vec![0; self.types.cells(ty)];
        self.make_anew(ty, &mut message, random);
        message
    }

    /// Replaces one part of a value.
    pub fn vary(&self, ty: TypeId, value: &mut [i64], random: &mut Rng) {
        let parts: Vec<_> = self.types.parts(ty, self.types.head(ty, value)).collect();
        match random.choice(parts) {
            Some((part, offset)) if random.u8(..8) > 0 => self.vary(part, &mut value[offset..], random),
            _ => self.write(ty, value, random),
        }
        self.types.sort_if_bag(ty, value);
    }

    fn write(&self, ty: TypeId, out: &mut [i64], random: &mut Rng) {
        let size = self.types.cells(ty);
        if random.bool() {
            let alike: Vec<usize> = self.in_sight.iter().filter(|seen| seen.0 == ty).map(|seen| seen.1).collect();
            if let Some(first) = random.choice(alike) {
                return out[..size].copy_from_slice(&self.cells[first..first + size]);
            }
        }
        self.make_anew(ty, out, random);
    }

    fn make_anew(&self, ty: TypeId, out: &mut [i64], random: &mut Rng) {
        let types = self.types;
        out[..types.cells(ty)].fill(0);
        let has_values = |ty: TypeId| types.count(ty) > 0;

        if let Some((low, high)) = types.bounds(ty) {
            let is_wide = matches!(types[ty], Type::Range { .. }) && types.count(ty) > FEW_VALUES;
            out[0] = if is_wide { self.number_within(low, high, random) } else { random.i64(low..=high) };
            return;
        }
        match types[ty] {
            Type::Enum(_, ref constructors) => {
                let is_possible = |&tag: &i64| types.parts(ty, tag).all(|(part, _)| has_values(part));
                let tags: Vec<i64> = (0..constructors.len() as i64).filter(is_possible).collect();
                out[0] = random.choice(tags).expect("the type has a value");
            }
            Type::Sequence { capacity, element } | Type::Bag { capacity, element } if has_values(element) => {
                let longest = if random.u8(..8) == 0 { capacity } else { capacity.min(3) };
                out[0] = random.usize(..=longest) as i64;
            }
            Type::Set(element) if types.count(element) <= FEW_VALUES => {
                return types.write_nth(ty, random.u64(..types.count(ty)), out);
            }
            Type::Set(element) => {
                let mut member = vec![0; types.cells(element)];
                for _ in 0..random.u8(..4) {
                    self.write(element, &mut member, random);
                    types.insert_member(element, &member, out);
                }
            }
            _ => {}
        }
        for (part, offset) in types.parts(ty, types.head(ty, out)) {
            self.write(part, &mut out[offset..], random);
        }
        types.sort_if_bag(ty, out);
    }

    fn number_within(&self, low: i64, high: i64, random: &mut Rng) -> i64 {
        let constant = random.choice(&self.constants).copied().unwrap_or(low);
        let seen = random.choice(&self.numbers).copied().unwrap_or(low);
        let near = match random.u8(..16) {
            0 => return random.i64(low..=high),
            1 => return high,
            2..=4 => low.saturating_add(random.i64(0..=2)),
            5 | 6 => constant,
            7 => seen.saturating_add(constant),
            _ => seen,
        };
        near.saturating_add(random.i64(-1..=1)).clamp(low, high)
    }
}
