//! What happens at the border of one instance or structure, in JSON Lines. `docs/testing.md` describes the lines.

pub mod departure;
mod file;
mod reading;
mod subject;
mod values;
mod writing;

pub use file::{LONGEST_LINE, for_each_line, read_log};
pub use reading::{Line, Parsed};
pub use subject::{find_subject, transition_name};
pub use writing::OBSERVED;

use crate::args::MessageNotation;
use rendez_runtime::model::System;
use rendez_runtime::testing::Subject;

/// Reads and writes the lines of one subject.
#[derive(Clone, Copy)]
pub struct Lines<'s> {
    pub system: &'s System<'s>,
    pub subject: &'s Subject,
    /// That in which messages are written. Both are read.
    pub notation: MessageNotation,
}
