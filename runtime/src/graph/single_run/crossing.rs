//! Takes a monitor through one wait.
//!
//! It reads tick after tick until it can skip some: while only counters change, or because the monitor has come back
//! to where it was and sees the same as then.

use super::drift::Drift;
use super::track::{Track, sort_and_merge, without_covered};
use super::{Break, Outcome, SingleRun};
use crate::budget::Stop;
use crate::bytecode::MOST_TICKS;
use crate::claims::{BROKEN, Monitor, Position};
use crate::model::TICK;

/// A drift is recognised by two ticks and confirmed by a third, so a shorter one saves nothing.
const SHORTEST_DRIFT: i64 = 4;

/// How many ticks of an idle loop are read in the hope of a drift.
const IDLE_TICKS_TRIED: i64 = 8;

/// Which of a monitor's states are followed through a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thinning {
    /// Not those that another covers. All that this can miss is a fault in an atom that only a dropped state reads.
    DropCovered,
    KeepAll,
}

/// The tracks at an earlier tick, which may come back.
struct Landmark {
    tracks: Vec<Track>,
    tick: i64,
    /// Up to this tick, all that follow the landmark look alike to the monitor.
    last_alike: i64,
}

pub struct Crossing<'c, 'r, 's> {
    run: &'c mut SingleRun<'r, 's>,
    monitor: &'c mut dyn Monitor,
    /// That of the wait in the run.
    position: usize,
    ticks: i64,
    passed: i64,
    /// The tracks after the last tick that has passed.
    tracks: Vec<Track>,
    /// Those a tick earlier, unless that was skipped.
    previous: Option<Vec<Track>>,
}

impl<'c, 'r, 's> Crossing<'c, 'r, 's> {
    /// `states` are the monitor's before the wait.
    pub fn new(run: &'c mut SingleRun<'r, 's>, monitor: &'c mut dyn Monitor, position: usize, states: &[u32]) -> Self {
        let ticks = run.system.ticks_of(run.path.labels[position]).into();
        let tracks = states.iter().map(|&state| Track::new(monitor, state, Vec::new(), 0)).collect();
        Crossing { run, monitor, position, ticks, passed: 0, tracks, previous: None }
    }

    /// Has each track collect the marks that it earns.
    pub fn with_marks(mut self) -> Self {
        for track in &mut self.tracks {
            track.marks = vec![0; self.monitor.mark_count().div_ceil(64)];
        }
        self
    }

    pub fn run_to_the_end(mut self) -> Result<Outcome<Vec<Track>>, Stop> {
        // The landmark is moved ever more rarely, so that a period of any length is found (after Brent).
        let mut landmark = self.landmark();
        let mut advances = 0u64;
        while self.passed < self.ticks && !self.tracks.is_empty() {
            self.run.system.budget.check()?;
            if let Err(broken) = self.advance() {
                return Ok(Err(broken));
            }
            advances += 1;

            if self.passed <= landmark.last_alike && self.tracks == landmark.tracks {
                self.skip_periods(&landmark);
            }
            if self.passed >= landmark.last_alike {
                advances = 0;
            }
            if self.passed < self.ticks && (advances == 0 || advances.is_power_of_two()) {
                landmark = self.landmark();
            }
        }
        Ok(Ok(self.tracks))
    }

    /// For a loop in which only time passes. Any number of its ticks is as good as another, so this takes as many as
    /// it can get cheaply, and at least one.
    pub fn idle_for_a_while(mut self) -> Outcome<Vec<Track>> {
        self.ticks = MOST_TICKS;
        while self.passed < IDLE_TICKS_TRIED {
            self.advance()?;
        }
        Ok(self.tracks)
    }

    /// The system's state after so many of the wait's ticks.
    fn key_at(&mut self, tick: i64) -> Vec<u64> {
        let state = self.run.waiter.after(&self.run.path.states[self.position - 1], tick as u32);
        self.run.layout.key(&state)
    }

    fn landmark(&mut self) -> Landmark {
        let key = self.key_at(self.passed + 1);
        let alike = self.monitor.steady_view(Position { label: TICK, key: &key, layout: &self.run.layout });
        let last_alike = self.passed.saturating_add(alike).min(self.ticks);
        Landmark { tracks: self.tracks.clone(), tick: self.passed, last_alike }
    }

    fn skip_periods(&mut self, landmark: &Landmark) {
        let period = self.passed - landmark.tick;
        let periods = (landmark.last_alike - self.passed) / period;
        if periods > 0 {
            self.passed += periods * period;
            self.previous = None;
        }
    }

    /// Reads the next tick, and skips the drift that it shows, if any.
    fn advance(&mut self) -> Outcome<()> {
        let before = std::mem::take(&mut self.tracks);
        self.passed += 1;
        self.tracks = self.read_tick(&before, self.passed)?;

        let has_skipped = self.previous.take().is_some_and(|first| self.skip_drift(&first, &before));
        self.previous = (!has_skipped).then_some(before);
        Ok(())
    }

    /// The tracks after a tick, given those before it.
    fn read_tick(&mut self, before: &[Track], tick: i64) -> Outcome<Vec<Track>> {
        self.run.ticks_read += 1;
        let key = self.key_at(tick);
        let seen = Position { label: TICK, key: &key, layout: &self.run.layout };
        let mut tracks = Vec::new();
        for (source, track) in before.iter().enumerate() {
            for edge in self.monitor.step(track.state, seen).to_vec() {
                if edge.state == BROKEN {
                    let spare_ticks = (self.ticks - tick) as u32;
                    return Err(Break { position: self.position, spare_ticks, fault: edge.marks });
                }
                let mut marks = track.marks.clone();
                if !marks.is_empty() {
                    self.monitor.earn(edge.marks, &mut marks);
                }
                tracks.push(Track::new(self.monitor, edge.state, marks, source));
            }
        }

        sort_and_merge(&mut tracks);
        Ok(match self.run.thinning {
            Thinning::DropCovered => without_covered(self.monitor, tracks),
            Thinning::KeepAll => tracks,
        })
    }

    /// `first` and `second` are the tracks two ticks and one tick ago. Says whether it has skipped anything.
    fn skip_drift(&mut self, first: &[Track], second: &[Track]) -> bool {
        let Some(drift) = Drift::of(first, second, &self.tracks) else { return false };
        let start = self.passed - 2;
        let mut span = drift.ticks_to_an_end().min(self.ticks - start);
        span = span.min(self.steady_decisions(first, start + 1));
        span = span.min(self.steady_decisions(second, start + 2).saturating_add(1));

        // The last tick is read, not foretold. It may show that one track has overtaken another on the way.
        while span >= SHORTEST_DRIFT {
            let last_but_one = drift.after(self.monitor, span - 1);
            if let Ok(last) = self.read_tick(&last_but_one, start + span)
                && drift.leads_to(&last, span)
            {
                self.passed = start + span;
                self.tracks = last;
                return true;
            }
            span /= 2;
        }
        false
    }

    /// For how many ticks, from this one on, all the tracks before it are treated as they are in it.
    fn steady_decisions(&mut self, before: &[Track], tick: i64) -> i64 {
        let key = self.key_at(tick);
        let seen = Position { label: TICK, key: &key, layout: &self.run.layout };
        before.iter().map(|track| self.monitor.steady_decisions(track.state, seen)).min().unwrap_or(i64::MAX)
    }
}
