//! The runs that a command leaves out once time is up, or the user has interrupted it.

use crate::console::{OPEN, counted, paint};
use crate::watchdog::Watchdog;
use rendez_runtime::budget::Stop;

/// Whether every later run would be stopped for the same reason. The next may well fit into memory.
pub fn ends_the_command(stop: Option<Stop>) -> bool {
    matches!(stop, Some(Stop::Time | Stop::Interrupt))
}

pub struct NotStarted {
    pub runs: usize,
    reason: String,
}

impl NotStarted {
    /// `None` if all runs were started.
    pub fn of(all: usize, started: usize, watchdog: &Watchdog) -> Option<Self> {
        if started == all {
            return None;
        }
        let stop = watchdog.budget.final_stop().unwrap_or(Stop::Interrupt);
        Some(NotStarted { runs: all - started, reason: watchdog.explain(stop) })
    }

    pub fn text(&self) -> String {
        format!("{} not started: {}", counted(self.runs, "run"), self.reason)
    }

    pub fn show(&self) {
        say!("\n{}.", paint(OPEN, self.text()));
    }
}
