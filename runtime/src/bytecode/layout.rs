//! Bit-packing: each cell is stored as its distance from its least value, in as few bits as that takes.

use super::{Type, TypeId, Types};

/// The least and the greatest value of a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CellRange {
    pub low: i64,
    pub high: i64,
}

impl CellRange {
    pub fn up_to(high: i64) -> Self {
        CellRange { low: 0, high }
    }

    pub fn bits(self) -> u32 {
        64 - self.high.abs_diff(self.low).leading_zeros()
    }

    /// The smallest range that includes both.
    fn hull(self, other: Self) -> Self {
        CellRange { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// Widens the first of `ranges` so that they can hold `part` too.
fn widen(ranges: &mut [CellRange], part: &[CellRange]) {
    for (range, &other) in ranges.iter_mut().zip(part) {
        *range = range.hull(other);
    }
}

/// Sets the first of `ranges` to those of `part`.
fn assign(ranges: &mut [CellRange], part: &[CellRange]) {
    for (range, &other) in ranges.iter_mut().zip(part) {
        *range = other;
    }
}

impl Types {
    /// What each cell of a value of this type can hold.
    pub fn cell_ranges(&self, ty: TypeId) -> Vec<CellRange> {
        // A cell that is not always in use is widened from here, and so keeps zero in its range.
        let mut ranges = vec![CellRange::up_to(0); self.cells(ty)];
        match &self[ty] {
            Type::Unknown => {}
            Type::Boolean => ranges[0] = CellRange::up_to(1),
            &Type::Range { low, high, .. } => ranges[0] = CellRange { low, high: high.max(low) },
            &Type::Symmetric(_, count) => ranges[0] = CellRange { low: 1, high: count },
            Type::Record(_, fields) => {
                for field in fields {
                    assign(&mut ranges[field.offset..], &self.cell_ranges(field.ty));
                }
            }
            Type::Enum(_, constructors) => {
                ranges[0] = CellRange::up_to(constructors.len().saturating_sub(1) as i64);
                for field in constructors.iter().flat_map(|constructor| &constructor.fields) {
                    widen(&mut ranges[field.offset..], &self.cell_ranges(field.ty));
                }
            }
            Type::Array { index, element } => {
                let element_ranges = self.cell_ranges(*element);
                for at in 0..self.count(*index) as usize {
                    assign(&mut ranges[at * self.stride(*element)..], &element_ranges);
                }
            }
            Type::Sequence { capacity, element } | Type::Bag { capacity, element } => {
                ranges[0] = CellRange::up_to(*capacity as i64);
                let element_ranges = self.cell_ranges(*element);
                for at in 0..*capacity {
                    widen(&mut ranges[1 + at * self.stride(*element)..], &element_ranges);
                }
            }
            Type::Set(element) => {
                for (cell, range) in ranges.iter_mut().enumerate() {
                    *range = match self.set_width(*element) - cell as u64 * 64 {
                        64.. => CellRange { low: i64::MIN, high: i64::MAX },
                        bits => CellRange::up_to(((1u64 << bits) - 1) as i64),
                    };
                }
            }
        }
        ranges
    }
}

/// Appends bit fields to a list of words.
pub struct Packer<'w> {
    words: &'w mut Vec<u64>,
    /// The word that is being filled, from its lowest bit up.
    pending: u64,
    pending_bits: u32,
}

impl<'w> Packer<'w> {
    /// Empties `words` first.
    pub fn new(words: &'w mut Vec<u64>) -> Self {
        words.clear();
        Packer { words, pending: 0, pending_bits: 0 }
    }

    #[inline]
    pub fn put(&mut self, range: CellRange, value: i64) {
        self.put_bits(range, range.bits(), value);
    }

    /// The same, for a caller that knows the range's bits.
    #[inline(always)]
    pub fn put_bits(&mut self, range: CellRange, bits: u32, value: i64) {
        debug_assert!((range.low..=range.high).contains(&value), "{value} is outside {range:?}");
        self.put_raw(bits, value.wrapping_sub(range.low) as u64);
    }

    /// The number must fit in the bits.
    #[inline(always)]
    pub fn put_raw(&mut self, bits: u32, distance: u64) {
        self.pending |= distance << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 64 {
            self.words.push(self.pending);
            self.pending_bits -= 64;
            // The bits that did not fit start the next word.
            self.pending = distance.unbounded_shr(bits - self.pending_bits);
        }
    }

    pub fn finish(self) {
        if self.pending_bits > 0 {
            self.words.push(self.pending);
        }
    }
}

/// Reads back what a [`Packer`] wrote.
pub struct Unpacker<'w> {
    words: std::slice::Iter<'w, u64>,
    /// What has not been taken yet of the last word read, in its lowest bits.
    pending: u64,
    pending_bits: u32,
}

impl<'w> Unpacker<'w> {
    pub fn new(words: &'w [u64]) -> Self {
        Unpacker { words: words.iter(), pending: 0, pending_bits: 0 }
    }

    #[inline]
    pub fn take(&mut self, range: CellRange) -> i64 {
        self.take_bits(range, range.bits())
    }

    /// The same, for a caller that knows the range's bits.
    #[inline(always)]
    pub fn take_bits(&mut self, range: CellRange, bits: u32) -> i64 {
        let mut distance = self.pending;
        if self.pending_bits < bits {
            let word = self.words.next().copied().unwrap_or(0);
            distance |= word << self.pending_bits;
            self.pending = word.unbounded_shr(bits - self.pending_bits);
            self.pending_bits = self.pending_bits + 64 - bits;
        } else {
            self.pending >>= bits;
            self.pending_bits -= bits;
        }
        distance &= !u64::MAX.unbounded_shl(bits);
        range.low.wrapping_add(distance as i64)
    }

    pub fn take_all(&mut self, ranges: &[CellRange], cells: &mut [i64]) {
        for (range, cell) in ranges.iter().zip(cells) {
            *cell = self.take(*range);
        }
    }
}
