//! What a monitor must tell of itself, so that a replay can take it through a long wait without reading each tick.

use super::Position;

/// A number in a monitor's state that ticks change: an observer's clock, or what is left of the bound of a `within`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counter {
    pub value: i64,
    /// The value towards which it counts.
    pub end: i64,
}

impl Counter {
    pub fn ticks_to_the_end(self) -> i64 {
        (self.end - self.value).abs()
    }
}

/// The positions given to these methods are ticks. A number of ticks includes that position, and is `i64::MAX` if there
/// is no limit. It assumes that only ticks follow. The defaults are for a monitor without counters.
pub trait Ageing {
    /// For how many ticks the positions are sure to look alike to the monitor, whatever its state.
    fn steady_view(&mut self, position: Position) -> i64;

    /// For how many ticks the monitor is sure to take the same decisions as it does here in `state`, while each of its
    /// counters either counts or stays as it is. That a counter comes to its end is left to the caller.
    fn steady_decisions(&mut self, _state: u32, position: Position) -> i64 {
        self.steady_view(position)
    }

    fn counters(&mut self, _state: u32) -> Vec<Counter> {
        Vec::new()
    }

    /// The same state with other values of its counters.
    fn with_counters(&mut self, state: u32, _values: &[i64]) -> u32 {
        state
    }

    /// Of two states that differ only in their counters: whether `easier` accepts every run that `harder` does, as
    /// soon and with the same marks.
    fn covers(&self, _easier: u32, _harder: u32) -> bool {
        false
    }
}
