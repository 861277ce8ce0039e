//! The numberings as a whole, for taking numbers to another process.

use super::{LONGEST_LEAP, LabelId, System};
use crate::store::Interner;
use parking_lot::Mutex;
use std::ops::Range;

impl System<'_> {
    /// The local states of each module, then those of each claim.
    pub fn local_numberings(&self) -> &[Mutex<Interner>] {
        &self.locals
    }

    /// The labels that have been numbered so far, apart from the start and the ticks.
    pub fn step_labels(&self) -> Range<LabelId> {
        LONGEST_LEAP + 1..LONGEST_LEAP + 1 + self.labels.lock().len() as LabelId
    }
}
