//! A run as plain data that another process can take up: a checkpoint, or the result of another rank.
//!
//! The types here that derive `Serialize` *are* format 1, field by field and in order (docs/long-runs.md).
//! To change one, add a version and keep reading this one.

mod dictionary;
mod file;
mod packing;
mod report;
mod search;

pub use dictionary::{Lists, SavedLabel};
pub use file::{Heading, Reader, Unreadable};
pub use packing::describe_packing;
pub use search::{Resumable, SavedSearch};

use crate::engine::Options;
use crate::model::System;
use crate::reduce::Plan;
use crate::verify::Report;
use dictionary::Dictionary;
use report::{SavedReductions, SavedReport};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Where a verification leaves its checkpoints.
pub trait Keeper: Sync {
    /// Asked after every round of a safety search.
    fn is_due(&self) -> bool;
    fn keep(&self, checkpoint: &Checkpoint);
}

#[derive(Serialize, Deserialize)]
struct Record {
    dictionary: Dictionary,
    report: SavedReport,
    unfinished: Option<Unfinished>,
}

#[derive(Serialize, Deserialize)]
struct Unfinished {
    reductions: SavedReductions,
    effort: u64,
    studied: Vec<bool>,
    /// The claims that were open when this plan was made. Their runs are still those of the reduced system.
    open: Vec<usize>,
    /// The observers whose own safety search is complete.
    checked: Vec<usize>,
    /// The shared safety search, and perhaps that of one observer.
    searches: Vec<SavedSearch>,
}

pub struct Checkpoint<'k> {
    record: Record,
    /// For each search, its states in the order found.
    keys: Vec<Cow<'k, [u64]>>,
}

/// A checkpoint whose numbers mean in a system what they meant when it was taken.
pub struct Restored {
    pub report: Report,
    pub rest: Option<(Plan, Progress)>,
}

/// How far a verification had come under one plan.
#[derive(Default)]
pub struct Progress {
    pub open: Vec<usize>,
    pub checked: Vec<usize>,
    pub searches: Vec<Resumable>,
}

impl<'k> Checkpoint<'k> {
    pub fn finished(system: &System, report: &Report) -> Self {
        let record = Record { dictionary: Dictionary::of(system), report: SavedReport::of(report), unfinished: None };
        Checkpoint { record, keys: Vec::new() }
    }

    pub fn unfinished(
        system: &System,
        report: &Report,
        (open, checked): (Vec<usize>, Vec<usize>),
        searches: Vec<(SavedSearch, &'k [u64])>,
    ) -> Self {
        let (searches, keys) = searches.into_iter().map(|(search, keys)| (search, Cow::Borrowed(keys))).unzip();
        let reductions = SavedReductions::of(system.plan.used());
        let effort = system.plan.effort() as u64;
        let unfinished =
            Some(Unfinished { reductions, effort, studied: system.plan.studied(), open, checked, searches });
        Checkpoint { record: Record { unfinished, ..Self::finished(system, report).record }, keys }
    }

    pub fn is_finished(&self) -> bool {
        self.record.unfinished.is_none()
    }

    /// Whether it holds part of a reduced graph, which only the very same reductions can complete.
    pub fn is_amid_reduction(&self) -> bool {
        self.record.unfinished.as_ref().is_some_and(|rest| !rest.reductions.get().names().is_empty())
    }

    /// The system must be of the same program, and must not have numbered anything yet.
    pub fn restore(self, system: &System, options: &Options) -> Result<Restored, Unreadable> {
        let Record { dictionary, report, unfinished } = self.record;
        dictionary.restore(system);
        let mut report = report.get(system);
        let Some(Unfinished { reductions, effort, studied, open, checked, searches }) = unfinished else {
            return Ok(Restored { report, rest: None });
        };
        let all: Vec<usize> = (0..system.program.claims.len()).collect();
        let plan = system.budget.waived(|| Plan::again(system, &all, options.reductions, effort as usize));
        if (plan.used().names(), plan.studied()) != (reductions.get().names(), studied) {
            return Err(Unreadable::OtherPlan);
        }
        report.counts.stop = None;
        report.coverage = None;
        report.sizes = None;
        let resumable = |(search, keys): (_, Cow<[u64]>)| Resumable { search, keys: keys.into_owned() };
        let searches = searches.into_iter().zip(self.keys).map(resumable).collect();
        Ok(Restored { report, rest: Some((plan, Progress { open, checked, searches })) })
    }
}
