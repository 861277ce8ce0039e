//! When one zone can stand for another.

use super::{ZERO, Zone};
use crate::engine::zones::clocks::{Bound, UNBOUNDED};

impl Zone {
    /// Appends all that matters of the zone to guards within the bounds of its clocks.
    ///
    /// One valuation *simulates* another if each clock is equal, or smaller but at least its lower bound, or greater
    /// where the other is past its upper bound. It can then take every step that the other can. Each valuation of one
    /// zone is simulated by one of another exactly if no entry of its signature is greater. This is the inclusion test
    /// for the aLU abstraction of Herbreteau, Srivathsan and Walukiewicz, in a form that also gives equivalence.
    pub fn append_signature(&self, tested: &TestedClocks, signature: &mut Vec<i64>) {
        let minus_lows = self.row(ZERO);
        for &(x, lower) in &tested.from_below {
            let row = self.row(x);
            let entry = |&(y, upper): &(usize, i64)| {
                if -minus_lows[y] <= upper { row[y].min(lower + minus_lows[y]) } else { -UNBOUNDED }
            };
            signature.extend(tested.from_above.iter().map(entry));
        }
    }
}

/// The rows of a zone that a signature needs, each with its bound. The other clocks make no difference.
#[derive(Default)]
pub struct TestedClocks {
    from_below: Vec<(usize, i64)>,
    from_above: Vec<(usize, i64)>,
    rows: usize,
}

impl TestedClocks {
    #[inline]
    pub fn clear(&mut self) {
        self.from_below.clear();
        self.from_above.clear();
        self.from_below.push((ZERO, 0));
        self.from_above.push((ZERO, 0));
        self.rows = 1;
    }

    /// Takes the bound of the next clock.
    #[inline]
    pub fn push(&mut self, bound: Bound) {
        if bound.lower > 0 {
            self.from_below.push((self.rows, bound.lower));
        }
        if bound.upper >= 0 {
            self.from_above.push((self.rows, bound.upper));
        }
        self.rows += 1;
    }

    /// A cycle goes through the same waits each time, so their ends count as guards too. They lie one tick further.
    pub fn allow_for_waits(&mut self) {
        for (_, upper) in &mut self.from_above[1..] {
            *upper += 1;
        }
    }
}

/// Whether the zone with the first signature simulates all of that with the second.
#[inline]
pub fn covers(signature: &[i64], other: &[i64]) -> bool {
    signature.iter().zip(other).all(|(own, other)| own >= other)
}
