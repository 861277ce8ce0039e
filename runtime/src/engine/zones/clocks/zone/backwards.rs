//! The operations on zones backwards: each gives the valuations from which it can lead into a zone, if there are any.

use super::{ZERO, Zone};
use crate::engine::zones::clocks::UNBOUNDED;
use crate::model::ClockSource;

impl Zone {
    pub fn before_tick(self) -> Option<Zone> {
        let everything = Zone::everything(self.clocks());
        let mut earlier = self;
        earlier.shift(-1);
        earlier.and(&everything)
    }

    pub fn before_wait(mut self) -> Zone {
        let least_lead = |y: usize| (1..self.size).map(|x| self.at(x, y)).min().unwrap_or(0).min(0);
        let minus_lows: Vec<i64> = (0..self.size).map(least_lead).collect();
        self.entries[..minus_lows.len()].copy_from_slice(&minus_lows);
        self
    }

    /// There were `clocks` clocks before.
    pub fn before_carrying(&self, sources: &[ClockSource], clocks: usize) -> Option<Zone> {
        // For the zero clock and then each new one: the old row that it follows, and what is added to that.
        let mut lines = vec![(ZERO, 0)];
        lines.extend(sources.iter().map(|source| match *source {
            ClockSource::Kept(clock) => (clock + 1, 0),
            ClockSource::Set(value) => (ZERO, value),
        }));
        let mut earlier = Zone::everything(clocks);
        for (row, &(x, added)) in self.entries.chunks_exact(self.size).zip(&lines) {
            for (&entry, &(y, subtracted)) in row.iter().zip(&lines).filter(|&(&entry, _)| entry < UNBOUNDED) {
                let known = &mut earlier.entries[x * earlier.size + y];
                *known = (*known).min(entry - added + subtracted);
            }
        }
        earlier.tightened()
    }

    pub fn and(mut self, other: &Zone) -> Option<Zone> {
        for (entry, other) in self.entries.iter_mut().zip(&other.entries) {
            *entry = (*entry).min(*other);
        }
        self.tightened()
    }

    /// Makes each entry as small as the others imply, after Floyd and Warshall.
    fn tightened(mut self) -> Option<Zone> {
        let size = self.size;
        for via in 0..size {
            for (x, y) in (0..size).flat_map(|x| (0..size).map(move |y| (x, y))) {
                if self.at(x, via) < UNBOUNDED && self.at(via, y) < UNBOUNDED {
                    self.entries[x * size + y] = self.at(x, y).min(self.at(x, via) + self.at(via, y));
                }
            }
            if (0..size).any(|x| self.at(x, x) < 0) {
                return None;
            }
        }
        Some(self)
    }

    /// The fewest ticks that take a valuation into the zone, if any number does.
    pub fn ticks_from(&self, valuation: &[i64]) -> i64 {
        let missing = valuation.iter().enumerate().map(|(clock, reading)| self.interval(clock).low - reading);
        missing.max().unwrap_or(0).max(0)
    }
}
