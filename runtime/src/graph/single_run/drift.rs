//! Recognises ticks that change nothing of a monitor's tracks but their counters.
//!
//! A tick either lets a counter count or sets it to a constant. One tick cannot tell those apart, since the constant
//! may happen to be the next value. Two ticks in which the monitor takes the same decisions can.

use super::track::Track;
use crate::claims::{Counter, Monitor};

/// Tracks whose counters each change by the same amount in every tick.
pub struct Drift<'t> {
    first: &'t [Track],
    second: &'t [Track],
}

impl<'t> Drift<'t> {
    /// The arguments are the tracks at three ticks in a row.
    pub fn of(first: &'t [Track], second: &'t [Track], third: &[Track]) -> Option<Self> {
        let is_alike = |(a, b): (&Track, &Track)| a.differs_only_in_counters(b);
        let are_paired = first.len() == second.len() && first.iter().zip(second).all(is_alike);
        let drift = Drift { first, second };
        (are_paired && drift.leads_to(third, 2)).then_some(drift)
    }

    /// The values of one track's counters, so many ticks after the first.
    fn values(&self, track: usize, ticks: i64) -> Vec<i64> {
        let later = |(first, second): (&Counter, &Counter)| first.value + ticks * (second.value - first.value);
        self.first[track].counters.iter().zip(&self.second[track].counters).map(later).collect()
    }

    /// Whether these are the tracks that it foretells for so many ticks after the first, each from the same source.
    pub fn leads_to(&self, tracks: &[Track], ticks: i64) -> bool {
        let is_foretold = |(index, track): (usize, &Track)| {
            track.differs_only_in_counters(&self.second[index])
                && track.source == self.second[index].source
                && track.counters.iter().map(|counter| counter.value).eq(self.values(index, ticks))
        };
        tracks.len() == self.second.len() && tracks.iter().enumerate().all(is_foretold)
    }

    /// How many ticks after the first a counter comes to its end.
    pub fn ticks_to_an_end(&self) -> i64 {
        let mut ticks = i64::MAX;
        for (first, second) in self.first.iter().zip(self.second) {
            for (counter, next) in first.counters.iter().zip(&second.counters) {
                if counter != next {
                    ticks = ticks.min(counter.ticks_to_the_end());
                }
            }
        }
        ticks
    }

    /// The tracks so many ticks after the first.
    pub fn after(&self, monitor: &mut dyn Monitor, ticks: i64) -> Vec<Track> {
        let mut tracks = Vec::new();
        for (index, track) in self.second.iter().enumerate() {
            let state = monitor.with_counters(track.state, &self.values(index, ticks));
            tracks.push(Track::new(monitor, state, track.marks.clone(), track.source));
        }
        tracks
    }
}
