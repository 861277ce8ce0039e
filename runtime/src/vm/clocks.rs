//! Runs code on clocks, and records what it has asked about them.
//!
//! A clock's register holds a number or a *handle*. A handle stands for a clock whose reading is open. The code runs on
//! a sample reading, and leaves a list of tests: it would run alike on all readings that pass them.

/// Handles count up from here, far from any number that a clock can show.
const FIRST_HANDLE: i64 = i64::MIN;
const HANDLES: u64 = 1 << 32;

/// The handle for a position in [`ClockProbe::sample`].
pub fn clock_handle(clock: usize) -> i64 {
    FIRST_HANDLE + clock as i64
}

fn clock_behind(value: i64) -> Option<usize> {
    let position = value.abs_diff(FIRST_HANDLE);
    (position < HANDLES).then_some(position as usize)
}

/// The question whether a clock is below a bound, whose answer did not follow from the earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockTest {
    pub clock: usize,
    pub bound: i64,
    pub is_below: bool,
    /// Whether it is one of the tests that find a clock's value, for code that wants the number.
    pub finds_value: bool,
}

/// A clock behind a handle.
struct OpenClock {
    reading: i64,
    max: i64,
    /// What the tests so far have shown of the reading.
    low: i64,
    high: i64,
}

pub struct ClockProbe {
    open: Vec<OpenClock>,
    pub tests: Vec<ClockTest>,
    steady_ticks: i64,
}

impl Default for ClockProbe {
    fn default() -> Self {
        ClockProbe { open: Vec::new(), tests: Vec::new(), steady_ticks: i64::MAX }
    }
}

impl ClockProbe {
    /// Gives each handle a reading and the value at which its clock stops, and forgets the tests.
    pub fn sample(&mut self, readings: &[i64], maxima: &[i64]) {
        self.tests.clear();
        self.open.clear();
        for (&reading, &max) in readings.iter().zip(maxima) {
            self.open.push(OpenClock { reading, max, low: 0, high: max });
        }
    }

    /// The position in the sample of the clock whose handle a value is, if it is one.
    pub fn behind(&self, value: i64) -> Option<usize> {
        clock_behind(value).filter(|&clock| clock < self.open.len())
    }

    /// For clocks that are numbers: the fewest ticks after which something that was asked since the last call may get
    /// another answer. It is `i64::MAX` if nothing ever will.
    pub fn take_steady_ticks(&mut self) -> i64 {
        std::mem::replace(&mut self.steady_ticks, i64::MAX)
    }

    /// Whether the clock in a register is below `bound`. A clock that is a number stops at `max`.
    pub fn is_below(&mut self, value: i64, bound: i64, max: i64) -> bool {
        if let Some(clock) = clock_behind(value) {
            return self.test(clock, bound, false);
        }
        if value < bound && bound <= max {
            self.steady_ticks = self.steady_ticks.min(bound.saturating_sub(value));
        }
        value < bound
    }

    /// The number that the clock in a register shows.
    pub(super) fn read(&mut self, value: i64, max: i64) -> i64 {
        let Some(clock) = clock_behind(value) else {
            if value < max {
                self.steady_ticks = 1;
            }
            return value;
        };

        // A clock that has stopped keeps its value, so time can pass there as behind any comparison.
        self.test(clock, self.open[clock].max, false);
        while let OpenClock { low, high, .. } = self.open[clock]
            && low < high
        {
            self.test(clock, low.midpoint(high) + 1, true);
        }
        self.open[clock].low
    }

    fn test(&mut self, clock: usize, bound: i64, finds_value: bool) -> bool {
        let open = &mut self.open[clock];
        let is_below = open.reading.min(open.max) < bound;
        if open.low < bound && bound <= open.high {
            self.tests.push(ClockTest { clock, bound, is_below, finds_value });
            if is_below {
                open.high = bound - 1;
            } else {
                open.low = bound;
            }
        }
        is_below
    }
}
