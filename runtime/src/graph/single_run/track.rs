//! The ways in which a monitor can have come to one tick of a wait.

use crate::claims::{Counter, Monitor};

/// One such way. Sorted tracks that differ only in their counters stand together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Track {
    /// The state with all its counters at 0.
    shape: u32,
    /// Those earned since the wait began. It has no words if they are not wanted.
    pub marks: Vec<u64>,
    pub counters: Vec<Counter>,
    pub state: u32,
    /// Which of the tracks at the tick before it goes on from.
    pub source: usize,
}

impl Track {
    pub fn new(monitor: &mut dyn Monitor, state: u32, marks: Vec<u64>, source: usize) -> Self {
        let counters = monitor.counters(state);
        let shape = monitor.with_counters(state, &vec![0; counters.len()]);
        Track { shape, marks, counters, state, source }
    }

    pub fn differs_only_in_counters(&self, other: &Track) -> bool {
        self.shape == other.shape && self.marks == other.marks
    }
}

/// Sorts the tracks, and keeps one for each state and set of marks.
pub fn sort_and_merge(tracks: &mut Vec<Track>) {
    tracks.sort_unstable();
    tracks.dedup_by(|later, kept| later.state == kept.state && later.marks == kept.marks);
}

/// Drops the sorted tracks that a neighbour covers. A `within` that may start at any tick would else add one at each.
pub fn without_covered(monitor: &dyn Monitor, tracks: Vec<Track>) -> Vec<Track> {
    let covers = |easier: &Track, harder: &Track| {
        easier.differs_only_in_counters(harder) && monitor.covers(easier.state, harder.state)
    };

    let mut kept: Vec<Track> = Vec::new();
    for track in tracks {
        while kept.last().is_some_and(|last| covers(&track, last)) {
            kept.pop();
        }
        if !kept.last().is_some_and(|last| covers(last, &track)) {
            kept.push(track);
        }
    }
    kept
}
