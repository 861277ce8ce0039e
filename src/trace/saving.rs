//! Saves a trace as a file, within the budget.

use super::itf::Trace;
use crate::console::warn;
use crate::outputs::{folder_of, write_whole};
use crate::watchdog::Watchdog;
use rendez_runtime::budget::{Budget, Stop};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

/// So much is written even after the budget has ended. It takes a moment, and few traces are longer.
const BYTES_OF_GRACE: usize = 4 << 20;

/// Why a trace was not saved. An older file of that name is then as it was.
pub enum NotSaved {
    Failed(io::Error),
    Stopped(Stop),
}

pub fn warn_not_saved(trace: impl Display, stop: Stop, watchdog: &Watchdog) {
    warn(format!("{trace} was not saved: {}", watchdog.explain(stop)));
}

/// Makes the file's folder too.
pub fn save_as(file: &Path, trace: &Trace) -> Result<(), NotSaved> {
    let folder = folder_of(file);
    std::fs::create_dir_all(folder).map_err(NotSaved::Failed)?;
    let mut stop = None;
    let written = write_whole(file, |out| {
        let mut out = WithinBudget { out, budget: trace.system.budget, bytes: 0, stop: &mut stop };
        trace.write(&mut out, folder)
    });
    written.map_err(|error| stop.map_or(NotSaved::Failed(error), NotSaved::Stopped))
}

/// Fails once the budget has ended, and notes why.
struct WithinBudget<'w> {
    out: &'w mut dyn Write,
    budget: &'w Budget,
    bytes: usize,
    stop: &'w mut Option<Stop>,
}

impl Write for WithinBudget<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes > BYTES_OF_GRACE
            && let Err(stop) = self.budget.check()
        {
            *self.stop = Some(stop);
            return Err(io::Error::other("the budget has ended"));
        }
        let count = self.out.write(bytes)?;
        self.bytes += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
