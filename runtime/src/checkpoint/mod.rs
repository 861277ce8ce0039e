//! A verification as plain data that another process can take up: a checkpoint, or the result of another rank.
//!
//! It holds what a search means: states by value, verdicts with their runs, and which states have been expanded.
//! [`record`] is the format. Older formats are read by a module each, which gives the same record.

mod format_1;
mod frames;
mod heading;
mod local_states;
mod record;
mod restore;
mod save;
mod shape;
mod values;

pub use heading::{Format, Heading};
pub use restore::Reader;
pub use save::Checkpoint;

use crate::engine::{SearchSummary, UnfinishedWork};
use crate::ledger::Decision;
use crate::model::Path;

/// What a checkpoint held, in the numbers of the system into which it was read.
pub struct Restored {
    /// By claim.
    pub decisions: Vec<Decision<Path>>,
    pub search: SearchSummary,
    pub rest: Rest,
}

/// What is left to do.
pub enum Rest {
    Nothing,
    Work(UnfinishedWork<'static>),
    /// The search was of a graph that this build reduces in another way. The verdicts stand all the same.
    SearchAgain,
}

/// Why a checkpoint cannot be used.
#[derive(Debug)]
pub enum Unreadable {
    Io(std::io::Error),
    Foreign,
    Version(u32),
    Truncated,
    Damaged,
    /// Its checksums are right, but it has a value or a number that the model does not.
    Misfit,
    TooLarge,
}

impl From<std::io::Error> for Unreadable {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::UnexpectedEof { Unreadable::Truncated } else { Unreadable::Io(error) }
    }
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Unreadable::Io(error) => write!(f, "{error}"),
            Unreadable::Foreign => write!(f, "it is damaged or no checkpoint: it does not begin as one"),
            Unreadable::Version(found) => {
                write!(f, "it has format version {found}, and this release reads up to {}", Format::CURRENT as u32)
            }
            Unreadable::Truncated => write!(f, "it is damaged: it ends too soon"),
            Unreadable::Damaged => write!(f, "it is damaged: its content does not match its checksum"),
            Unreadable::Misfit => write!(f, "it is damaged: it holds a state or a step that the model cannot have"),
            Unreadable::TooLarge => write!(f, "its states do not fit in the memory that is allowed"),
        }
    }
}

fn require(fits: bool) -> Result<(), Unreadable> {
    if fits { Ok(()) } else { Err(Unreadable::Misfit) }
}
