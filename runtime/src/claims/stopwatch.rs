//! A measure as a stopwatch that the positions of a run start and stop.

use super::letters::Truth;
use crate::model::FaultId;

/// What a position does to a stopwatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopwatch {
    Idle,
    Running,
    Reads,
}

impl Stopwatch {
    /// `truths` are those of `from`, `to` and `unless`. Only what is needed can fault.
    pub fn at(was_running: bool, truths: &[Truth]) -> Result<Self, FaultId> {
        Ok(if !was_running && !truths[0]? {
            Stopwatch::Idle
        } else if truths[1]? {
            Stopwatch::Reads
        } else if truths[2]? {
            Stopwatch::Idle
        } else {
            Stopwatch::Running
        })
    }
}
