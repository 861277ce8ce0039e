//! The second frame of format 1, in postcard's encoding. The parts that format 2 has kept are its types.
//!
//! Reductions are four flags: `dead`, `por`, `leap` and `symmetry`.

use crate::checkpoint::record::{SavedCoverage, SavedReadings, SavedRun, SavedStop, SavedVerdict, Seen};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct OldRecord {
    /// By module, then by claim.
    pub locals: Vec<WordLists>,
    pub labels: Vec<OldLabel>,
    pub report: OldReport,
    pub unfinished: Option<OldUnfinished>,
}

#[derive(Deserialize)]
pub struct WordLists {
    lengths: Vec<u32>,
    words: Vec<u64>,
}

impl WordLists {
    pub fn iter(&self) -> impl Iterator<Item = &[u64]> {
        let mut rest = &self.words[..];
        self.lengths.iter().map_while(move |&length| rest.split_off(..length as usize))
    }
}

#[derive(Deserialize)]
pub struct OldLabel {
    pub participants: Vec<[u32; 3]>,
    pub resumed: bool,
    pub ports: Vec<u32>,
    /// Its cells.
    pub message: Vec<i64>,
}

#[derive(Deserialize)]
pub struct OldReport {
    /// States, transitions and deadlocks.
    pub counts: [u64; 3],
    pub stop: Option<SavedStop>,
    pub decisions: Vec<OldDecision>,
    pub coverage: Option<SavedCoverage>,
    pub sizes: Option<SavedCoverage>,
    pub reductions: [bool; 4],
}

#[derive(Deserialize)]
pub struct OldDecision {
    pub verdict: SavedVerdict,
    pub run: Option<SavedRun>,
    pub readings: Option<SavedReadings>,
    pub notes: Vec<bool>,
    pub reductions: [bool; 4],
}

#[derive(Deserialize)]
pub struct OldUnfinished {
    pub reductions: [bool; 4],
    pub effort: usize,
    pub studied: Vec<bool>,
    /// The claims that were open when the search began.
    pub open: Vec<usize>,
    pub checked: Vec<usize>,
    pub searches: Vec<OldSearch>,
}

#[derive(Deserialize)]
pub struct OldSearch {
    pub claims: Vec<usize>,
    pub tuples: WordLists,
    pub fields: Vec<[u32; 3]>,
    pub words: usize,
    pub states: usize,
    pub level_ends: Vec<usize>,
    pub expanded: usize,
    /// When the search was next to be reviewed, which follows from its size.
    pub _next_review: usize,
    pub transitions: u64,
    pub deadlocks: u64,
    pub seen: Seen,
}
