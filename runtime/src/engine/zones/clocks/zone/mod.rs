//! Zones as difference-bound matrices over the integers. Every bound is closed, so they are exact for whole ticks.

mod backwards;
mod room;
mod signature;

pub use signature::{TestedClocks, covers};

use super::guard::{Guard, Interval, UNBOUNDED};

use crate::model::ClockSource;

/// The row and the column of a clock that always reads 0. Clock `c` has those at `c + 1`.
const ZERO: usize = 0;

/// A set of valuations that is never empty.
#[derive(Debug, PartialEq, Eq)]
pub struct Zone {
    size: usize,
    /// At row `x` and column `y`: the greatest value of `x - y` in the zone.
    entries: Vec<i64>,
}

impl Clone for Zone {
    fn clone(&self) -> Self {
        let mut entries = room::take();
        entries.extend_from_slice(&self.entries);
        Zone { size: self.size, entries }
    }
}

impl Drop for Zone {
    fn drop(&mut self) {
        room::give_back(std::mem::take(&mut self.entries));
    }
}

impl Default for Zone {
    /// That of no clocks.
    fn default() -> Self {
        Zone { size: 1, entries: vec![0] }
    }
}

impl Zone {
    pub fn everything(clocks: usize) -> Self {
        let size = clocks + 1;
        let entry = |position: usize| if position < size || position % size == position / size { 0 } else { UNBOUNDED };
        Zone { size, entries: (0..size * size).map(entry).collect() }
    }

    pub fn from_words(words: &[u64]) -> Self {
        Zone { size: words.len().isqrt(), entries: bytemuck::cast_slice(words).to_vec() }
    }

    /// The same in no more memory than it needs, to be kept for long.
    pub fn compact(self) -> Self {
        Zone { size: self.size, entries: self.entries.to_vec() }
    }

    pub fn words(&self) -> &[u64] {
        bytemuck::cast_slice(&self.entries)
    }

    pub fn clocks(&self) -> usize {
        self.size - 1
    }

    #[inline(always)]
    fn at(&self, x: usize, y: usize) -> i64 {
        self.entries[x * self.size + y]
    }

    #[inline(always)]
    fn row(&self, x: usize) -> &[i64] {
        &self.entries[x * self.size..][..self.size]
    }

    /// The readings that a clock has in the zone.
    #[inline]
    pub fn interval(&self, clock: usize) -> Interval {
        Interval { clock, low: -self.at(ZERO, clock + 1), high: self.at(clock + 1, ZERO) }
    }

    /// How many clocks this one can lead by more than it can trail them. A renaming of the clocks keeps that.
    pub fn rank(&self, clock: usize) -> usize {
        (0..self.size).filter(|&other| self.at(clock + 1, other) > self.at(other, clock + 1)).count()
    }

    /// An upper bound on the number of its valuations of some clocks, each given with the reading at which it stops.
    pub fn most_valuations(&self, maxima: impl Iterator<Item = (usize, i64)>) -> f64 {
        let mut counted = vec![ZERO];
        let mut valuations = 1.0;
        for (clock, max) in maxima {
            let Interval { low, high, .. } = self.interval(clock);
            // Each earlier clock's reading leaves this one only so much play.
            let play = counted.iter().map(|&other| self.at(clock + 1, other) + self.at(other, clock + 1));
            valuations *= (play.fold(high.min(max) - low.min(max), i64::min) + 1) as f64;
            if high <= max {
                counted.push(clock + 1);
            }
        }
        valuations
    }

    /// Whether some valuation satisfies the guard.
    #[inline]
    pub fn meets(&self, guard: &Guard) -> bool {
        let intervals = guard.intervals();
        let suits_the_others = |x: &Interval| {
            x.low == 0
                || intervals.iter().all(|y| y.high == UNBOUNDED || x.low - y.high <= self.at(x.clock + 1, y.clock + 1))
        };
        intervals.iter().all(|x| x.overlaps(self.interval(x.clock)) && suits_the_others(x))
    }

    /// Whether every valuation satisfies the guard.
    #[inline]
    pub fn is_within(&self, guard: &Guard) -> bool {
        guard.intervals().iter().all(|wanted| {
            let own = self.interval(wanted.clock);
            wanted.low <= own.low && own.high <= wanted.high
        })
    }

    /// Keeps the valuations that satisfy a guard which the zone [meets](Self::meets).
    #[inline]
    pub fn constrain(&mut self, guard: &Guard) {
        let intervals = guard.intervals();
        if intervals.iter().any(|wanted| wanted.high < self.interval(wanted.clock).high) {
            self.lower_the_upper_bounds(intervals);
        }
        if intervals.iter().any(|wanted| wanted.low > self.interval(wanted.clock).low) {
            self.raise_the_lower_bounds(intervals);
        }
    }

    /// A difference is at most an upper bound minus a lower one, and nothing else follows from new upper bounds.
    fn lower_the_upper_bounds(&mut self, intervals: &[Interval]) {
        let (minus_lows, rows) = self.entries.split_at_mut(self.size);
        for row in rows.chunks_exact_mut(self.size) {
            let implied = intervals.iter().filter(|y| y.high < UNBOUNDED).map(|y| row[y.clock + 1] + y.high).min();
            if let Some(high) = implied.filter(|&high| high < row[ZERO]) {
                for (entry, minus_low) in row.iter_mut().zip(&*minus_lows) {
                    *entry = (*entry).min(high + minus_low);
                }
            }
        }
    }

    fn raise_the_lower_bounds(&mut self, intervals: &[Interval]) {
        let (minus_lows, rows) = self.entries.split_at_mut(self.size);
        for x in intervals.iter().filter(|x| x.low > 0) {
            for (minus_low, entry) in minus_lows.iter_mut().zip(&rows[x.clock * self.size..]) {
                *minus_low = (*minus_low).min(entry - x.low);
            }
        }
        for row in rows.chunks_exact_mut(self.size).filter(|row| row[ZERO] < UNBOUNDED) {
            let high = row[ZERO];
            for (entry, minus_low) in row.iter_mut().zip(&*minus_lows) {
                *entry = (*entry).min(high + minus_low);
            }
        }
    }

    /// Lets exactly one tick pass.
    pub fn tick(&mut self) {
        self.shift(1);
    }

    fn shift(&mut self, ticks: i64) {
        for x in 1..self.size {
            self.entries[x] -= ticks;
            if self.at(x, ZERO) < UNBOUNDED {
                self.entries[x * self.size] += ticks;
            }
        }
    }

    /// Lets any number of ticks pass.
    pub fn wait(&mut self) {
        for x in 1..self.size {
            self.entries[x * self.size] = UNBOUNDED;
        }
    }

    /// The zone of other clocks, each of which is one of these or has just been set.
    pub fn carried(&self, sources: &[ClockSource]) -> Zone {
        let line_of = |source: &ClockSource| if let ClockSource::Kept(clock) = *source { clock + 1 } else { ZERO };
        let mut entries = room::take();
        entries.reserve((sources.len() + 1).pow(2));
        for x in std::iter::once(ZERO).chain(sources.iter().map(line_of)) {
            let row = self.row(x);
            entries.push(row[ZERO]);
            entries.extend(sources.iter().map(|source| row[line_of(source)]));
        }

        let mut zone = Zone { size: sources.len() + 1, entries };
        for (x, source) in (1..).zip(sources) {
            if let ClockSource::Set(value @ 1..) = *source {
                zone.advance(x, value);
            }
        }
        zone
    }

    /// Adds to the clock of one row.
    fn advance(&mut self, x: usize, ticks: i64) {
        for other in 0..self.size {
            if self.at(x, other) < UNBOUNDED {
                self.entries[x * self.size + other] += ticks;
            }
            if self.at(other, x) < UNBOUNDED {
                self.entries[other * self.size + x] -= ticks;
            }
        }
    }
}
