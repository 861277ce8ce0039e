//! Bit-packing: each cell is stored as its distance from its least value, in as few bits as that takes.

use super::{Type, TypeId, Types};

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

    fn hull(self, other: Self) -> Self {
        CellRange { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

impl Types {
    /// What each cell of a value of this type can hold.
    pub fn cell_ranges(&self, ty: TypeId) -> Vec<CellRange> {
        let mut ranges = vec![CellRange::default(); self.cells(ty)];
        // A cell that is not always in use keeps zero in its range.
        let mut cover = |offset: usize, part: &[CellRange], always_used: bool| {
            for (cell, range) in ranges[offset..].iter_mut().zip(part) {
                *cell = if always_used { *range } else { cell.hull(*range) };
            }
        };
        match &self[ty] {
            Type::Unknown => {}
            Type::Boolean => cover(0, &[CellRange::up_to(1)], true),
            &Type::Range { low, high, .. } => cover(0, &[CellRange { low, high: high.max(low) }], true),
            &Type::Symmetric(_, high) => cover(0, &[CellRange { low: 1, high }], true),
            Type::Record(_, fields) => {
                for f in fields.iter() {
                    cover(f.offset, &self.cell_ranges(f.ty), true);
                }
            }
            Type::Enum(_, all) => {
                cover(0, &[CellRange::up_to(all.len().saturating_sub(1) as i64)], true);
                for f in all.iter().flat_map(|one| &one.fields) {
                    cover(f.offset, &self.cell_ranges(f.ty), false);
                }
            }
            Type::Array { index, element } => {
                let part = self.cell_ranges(*element);
                for at in 0..self.count(*index) as usize {
                    cover(at * self.stride(*element), &part, true);
                }
            }
            Type::Sequence { capacity, element } => {
                cover(0, &[CellRange::up_to(*capacity as i64)], true);
                let part = self.cell_ranges(*element);
                for at in 0..*capacity {
                    cover(1 + at * self.stride(*element), &part, false);
                }
            }
            Type::Set(element) => {
                for cell in 0..self.cells(ty) {
                    let range = match self.set_bits(*element) - cell as u64 * 64 {
                        64.. => CellRange { low: i64::MIN, high: i64::MAX },
                        bits => CellRange::up_to(((1u64 << bits) - 1) as i64),
                    };
                    cover(cell, &[range], true);
                }
            }
        }
        ranges
    }
}

/// Appends bit fields to a list of words.
pub struct Packer<'w> {
    words: &'w mut Vec<u64>,
    pending: u64,
    filled: u32,
}

impl<'w> Packer<'w> {
    pub fn new(words: &'w mut Vec<u64>) -> Self {
        words.clear();
        Packer { words, pending: 0, filled: 0 }
    }

    #[inline]
    pub fn put(&mut self, range: CellRange, value: i64) {
        self.put_bits(range, range.bits(), value);
    }

    /// The same, for a caller that knows the range's bits.
    #[inline(always)]
    pub fn put_bits(&mut self, range: CellRange, bits: u32, value: i64) {
        debug_assert!((range.low..=range.high).contains(&value), "{value} is outside {range:?}");
        let distance = value.wrapping_sub(range.low) as u64;
        self.pending |= distance << self.filled;
        self.filled += bits;
        if self.filled >= 64 {
            self.words.push(self.pending);
            self.filled -= 64;
            self.pending = distance.unbounded_shr(bits - self.filled);
        }
    }

    pub fn finish(self) {
        if self.filled > 0 {
            self.words.push(self.pending);
        }
    }
}

/// Reads back what a [`Packer`] wrote.
pub struct Unpacker<'w> {
    words: std::slice::Iter<'w, u64>,
    pending: u64,
    filled: u32,
}

impl<'w> Unpacker<'w> {
    pub fn new(words: &'w [u64]) -> Self {
        Unpacker { words: words.iter(), pending: 0, filled: 0 }
    }

    #[inline]
    pub fn take(&mut self, range: CellRange) -> i64 {
        self.take_bits(range, range.bits())
    }

    /// The same, for a caller that knows the range's bits.
    #[inline(always)]
    pub fn take_bits(&mut self, range: CellRange, bits: u32) -> i64 {
        let mut distance = self.pending;
        if self.filled < bits {
            let word = self.words.next().copied().unwrap_or(0);
            distance |= word << self.filled;
            self.pending = word.unbounded_shr(bits - self.filled);
            self.filled = self.filled + 64 - bits;
        } else {
            self.pending >>= bits;
            self.filled -= bits;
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
