//! What a checkpoint is of. It can be read without the rest, and is laid out alike in all formats.

use super::Unreadable;
use super::format_1::describe_packing;
use super::shape::describe_shape;
use crate::bytecode::Program;
use serde::{Deserialize, Serialize};

/// Each is stored as its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    One = 1,
    Two = 2,
}

impl Format {
    pub const CURRENT: Self = Format::Two;

    pub(super) fn numbered(number: u32) -> Result<Self, Unreadable> {
        [Format::One, Format::Two]
            .into_iter()
            .find(|&format| format as u32 == number)
            .ok_or(Unreadable::Version(number))
    }

    /// A text that differs between two programs if this format's states would be misread in the other.
    pub fn describe_shape(self, program: &Program) -> String {
        match self {
            Format::One => describe_packing(program),
            Format::Two => describe_shape(program),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Heading {
    pub release: String,
    pub title: String,
    /// The flags that change what a search finds.
    pub flags: String,
    /// A digest of the sources, the constants and the chosen claims.
    pub model: u64,
    /// A digest of [`Format::describe_shape`].
    pub shape: u64,
    /// Spent on the run so far.
    pub seconds: f64,
}
