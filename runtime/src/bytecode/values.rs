//! Operations on values that follow their type: defaults, numbering, conversion and display.
//!
//! The *head* of a value is the first cell of an enum, a sequence or a bag, which says what parts follow: the
//! constructor's number, or the length. For any other value it is 0.

use super::{Field, Type, TypeId, Types, bags};
use std::fmt;

/// A value taken out of its cells, for people and for files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Boolean(bool),
    Number(i64),
    Constructor(String, Vec<(String, Value)>),
    Record(String, Vec<(String, Value)>),
    Array(Vec<(Value, Value)>),
    Set(Vec<Value>),
    Sequence(Vec<Value>),
    /// With its repeats.
    Bag(Vec<Value>),
}

/// The part of a value that a type has no room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    Number { value: i64, range: TypeId },
    Length { length: i64, capacity: usize },
    Size { size: i64, capacity: usize },
}

/// The positions of the bits that are set.
pub fn set_bits(cells: &[i64]) -> impl Iterator<Item = u64> + '_ {
    cells.iter().enumerate().flat_map(|(index, &cell)| {
        let unless_empty = |bits: i64| (bits != 0).then_some(bits);
        let without_lowest = move |bits: &i64| unless_empty(bits & bits.wrapping_sub(1));
        let position_of_lowest = move |bits: i64| index as u64 * 64 + u64::from(bits.trailing_zeros());
        std::iter::successors(unless_empty(cell), without_lowest).map(position_of_lowest)
    })
}

fn insert_bit(cells: &mut [i64], bit: u64) {
    cells[bit as usize / 64] |= 1 << (bit % 64);
}

impl Types {
    /// The fields or the elements of a value with this head, each as its type and its offset in cells.
    pub fn parts(&self, ty: TypeId, head: i64) -> impl DoubleEndedIterator<Item = (TypeId, usize)> + '_ {
        let fields: &[Field] = match &self[ty] {
            Type::Record(_, fields) => fields,
            Type::Enum(_, constructors) => {
                constructors.get(head as usize).map_or(&[], |constructor| &constructor.fields)
            }
            _ => &[],
        };
        let (element, first_offset, count) = match self[ty] {
            Type::Array { index, element } => (element, 0, self.count(index) as usize),
            Type::Sequence { element, .. } | Type::Bag { element, .. } => (element, 1, head as usize),
            _ => (ty, 0, 0),
        };
        let stride = self.stride(element);
        let elements = (0..count).map(move |at| (element, first_offset + at * stride));
        fields.iter().map(|field| (field.ty, field.offset)).chain(elements)
    }

    /// How many values of the type have this head.
    fn count_with_head(&self, ty: TypeId, head: i64) -> u64 {
        self.parts(ty, head).map(|(part, _)| self.count(part)).fold(1, u64::saturating_mul)
    }

    pub fn default_value(&self, ty: TypeId) -> Vec<i64> {
        let mut cells = vec![0; self.cells(ty)];
        self.write_default(ty, &mut cells);
        cells
    }

    fn write_default(&self, ty: TypeId, out: &mut [i64]) {
        match self[ty] {
            Type::Range { default, .. } => out[0] = default,
            Type::Symmetric(..) => out[0] = 1,
            _ => {}
        }
        for (part, offset) in self.parts(ty, 0) {
            self.write_default(part, &mut out[offset..]);
        }
    }

    fn has_head(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Enum(..) | Type::Sequence { .. } | Type::Bag { .. })
    }

    pub fn head(&self, ty: TypeId, cells: &[i64]) -> i64 {
        if self.has_head(ty) { cells[0] } else { 0 }
    }

    /// The position of a value among those of its type, in ascending order.
    pub fn ordinal(&self, ty: TypeId, cells: &[i64]) -> u64 {
        if let Some((low, _)) = self.bounds(ty) {
            return cells[0].abs_diff(low);
        }
        if let Type::Set(element) = self[ty] {
            let first_bit = self.first_set_bit(element);
            return set_bits(&cells[..self.cells(ty)]).map(|bit| 1 << (bit - first_bit)).sum();
        }

        // Values are ordered by their head, and then as numbers whose digits are their parts.
        let head = self.head(ty, cells);
        let with_lower_head: u64 = (0..head).map(|lower| self.count_with_head(ty, lower)).sum();
        let mut within_head = 0;
        for (part, offset) in self.parts(ty, head) {
            within_head = within_head * self.count(part) + self.ordinal(part, &cells[offset..]);
        }
        with_lower_head + within_head
    }

    /// The value at this position among those of its type.
    pub fn nth(&self, ty: TypeId, ordinal: u64) -> Vec<i64> {
        let mut cells = vec![0; self.cells(ty)];
        self.write_nth(ty, ordinal, &mut cells);
        cells
    }

    /// The inverse of [`Self::ordinal`].
    pub fn write_nth(&self, ty: TypeId, mut ordinal: u64, out: &mut [i64]) {
        if let Some((low, _)) = self.bounds(ty) {
            out[0] = low.wrapping_add(ordinal as i64);
            return;
        }
        out[..self.cells(ty)].fill(0);
        if let Type::Set(element) = self[ty] {
            let first_bit = self.first_set_bit(element);
            for member in set_bits(&[ordinal as i64]) {
                insert_bit(out, first_bit + member);
            }
            return;
        }

        while self.has_head(ty) && ordinal >= self.count_with_head(ty, out[0]) {
            ordinal -= self.count_with_head(ty, out[0]);
            out[0] += 1;
        }
        for (part, offset) in self.parts(ty, self.head(ty, out)).rev() {
            self.write_nth(part, ordinal % self.count(part), &mut out[offset..]);
            ordinal /= self.count(part);
        }
    }

    /// The members of a set of `element`, in ascending order.
    pub fn members(&self, element: TypeId, set: &[i64]) -> Vec<Vec<i64>> {
        let first_bit = self.first_set_bit(element);
        set_bits(set).map(|bit| self.nth(element, bit - first_bit)).collect()
    }

    pub fn insert_member(&self, element: TypeId, member: &[i64], set: &mut [i64]) {
        insert_bit(set, self.first_set_bit(element) + self.ordinal(element, member));
    }

    /// Writes a value of `from` as a value of the matching type `to`.
    pub fn convert(&self, from: TypeId, cells: &[i64], to: TypeId, out: &mut [i64]) -> Result<(), Misfit> {
        let size = self.cells(to);
        match (&self[from], &self[to]) {
            _ if from == to => out[..size].copy_from_slice(&cells[..size]),
            (_, &Type::Range { low, high, .. }) if (low..=high).contains(&cells[0]) => out[0] = cells[0],
            (_, Type::Range { .. }) => return Err(Misfit::Number { value: cells[0], range: to }),
            (_, &Type::Sequence { capacity, .. }) if cells[0] > capacity as i64 => {
                return Err(Misfit::Length { length: cells[0], capacity });
            }
            (_, &Type::Bag { capacity, .. }) if cells[0] > capacity as i64 => {
                return Err(Misfit::Size { size: cells[0], capacity });
            }
            (&Type::Bag { element: old, .. }, &Type::Bag { element: new, .. }) if old == new => {
                let used = 1 + cells[0] as usize * self.stride(new);
                out[..used].copy_from_slice(&cells[..used]);
                out[used..size].fill(0);
            }
            (&Type::Set(old), &Type::Set(new)) => {
                out[..size].fill(0);
                self.convert_members(old, &cells[..self.cells(from)], new, out)?;
            }
            _ => {
                let head = self.head(from, cells);
                out[..size].fill(0);
                if self.has_head(to) {
                    out[0] = head;
                }
                for ((old, source), (new, target)) in self.parts(from, head).zip(self.parts(to, head)) {
                    self.convert(old, &cells[source..], new, &mut out[target..])?;
                }
                self.sort_if_bag(to, out);
            }
        }
        Ok(())
    }

    /// Restores the order of a bag whose elements have been written one by one.
    pub fn sort_if_bag(&self, ty: TypeId, cells: &mut [i64]) {
        if let Type::Bag { element, .. } = self[ty] {
            bags::sort(cells, self.stride(element));
        }
    }

    /// Adds the members of a set of `from` to `out`, which is a set of `to`.
    fn convert_members(&self, from: TypeId, set: &[i64], to: TypeId, out: &mut [i64]) -> Result<(), Misfit> {
        let mut member = vec![0; self.cells(from)];
        let mut converted = vec![0; self.cells(to)];
        let old_first_bit = self.first_set_bit(from);
        let new_first_bit = self.first_set_bit(to);
        for bit in set_bits(set) {
            self.write_nth(from, bit - old_first_bit, &mut member);
            self.convert(from, &member, to, &mut converted)?;
            insert_bit(out, new_first_bit + self.ordinal(to, &converted));
        }
        Ok(())
    }

    pub fn value(&self, ty: TypeId, cells: &[i64]) -> Value {
        let named = |fields: &[Field]| {
            fields.iter().map(|field| (field.name.clone(), self.value(field.ty, &cells[field.offset..]))).collect()
        };
        let parts = self.parts(ty, self.head(ty, cells)).map(|(part, offset)| self.value(part, &cells[offset..]));
        match &self[ty] {
            Type::Boolean => Value::Boolean(cells[0] != 0),
            Type::Unknown | Type::Range { .. } | Type::Symmetric(..) => Value::Number(cells[0]),
            Type::Enum(_, constructors) => {
                let constructor = &constructors[cells[0] as usize];
                Value::Constructor(constructor.name.clone(), named(&constructor.fields))
            }
            Type::Record(declaration, fields) => Value::Record(declaration.name.clone(), named(fields)),
            Type::Array { index, .. } => {
                let keys = (0..self.count(*index)).map(|ordinal| self.value(*index, &self.nth(*index, ordinal)));
                Value::Array(keys.zip(parts).collect())
            }
            Type::Set(element) => {
                let members = self.members(*element, &cells[..self.cells(ty)]);
                Value::Set(members.iter().map(|member| self.value(*element, member)).collect())
            }
            Type::Sequence { .. } => Value::Sequence(parts.collect()),
            Type::Bag { .. } => Value::Bag(parts.collect()),
        }
    }

    /// The value as a user would write it.
    pub fn show(&self, ty: TypeId, cells: &[i64]) -> String {
        self.value(ty, cells).to_string()
    }
}

/// `{:#}` gives the names of the fields too.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names_fields = f.alternate();
        let text = |value: &Value| if names_fields { format!("{value:#}") } else { value.to_string() };
        let list = |values: &mut dyn Iterator<Item = &Value>| values.map(text).collect::<Vec<_>>().join(", ");
        match self {
            Value::Boolean(value) => write!(f, "{value}"),
            Value::Number(value) => write!(f, "{value}"),
            Value::Constructor(name, fields) if fields.is_empty() => write!(f, "{name}"),
            Value::Constructor(name, fields) | Value::Record(name, fields) if names_fields => {
                let fields: Vec<String> = fields.iter().map(|(field, value)| format!("{field}: {value:#}")).collect();
                write!(f, "{name}({})", fields.join(", "))
            }
            Value::Constructor(name, fields) | Value::Record(name, fields) => {
                write!(f, "{name}({})", list(&mut fields.iter().map(|(_, value)| value)))
            }
            Value::Array(entries) => write!(f, "[{}]", list(&mut entries.iter().map(|(_, element)| element))),
            Value::Sequence(elements) => write!(f, "[{}]", list(&mut elements.iter())),
            Value::Set(members) | Value::Bag(members) => write!(f, "{{{}}}", list(&mut members.iter())),
        }
    }
}
