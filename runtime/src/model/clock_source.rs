//! Where a clock's reading comes from, after a move that is known apart from the readings.

use super::machine::ClockSetting;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ClockSource {
    /// It is that of the clock at this position before the move.
    Kept(usize),
    Set(i64),
}

impl ClockSource {
    /// For each of an automaton's clocks.
    pub fn after(settings: &[ClockSetting], clocks: usize) -> Vec<Self> {
        let mut sources: Vec<_> = (0..clocks).map(ClockSource::Kept).collect();
        for &(clock, value) in settings {
            sources[clock] = ClockSource::Set(value);
        }
        sources
    }

    /// Whether so many clocks stay exactly as they are.
    #[inline]
    pub fn keep_all(sources: &[Self], clocks: usize) -> bool {
        sources.iter().copied().eq((0..clocks).map(ClockSource::Kept))
    }

    /// The same where `others` clocks stand before those that it speaks of.
    #[inline]
    pub fn behind(self, others: usize) -> Self {
        match self {
            ClockSource::Kept(clock) => ClockSource::Kept(others + clock),
            ClockSource::Set(_) => self,
        }
    }
}
