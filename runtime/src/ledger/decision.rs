//! What is known of one claim.

use super::replay::{Replayed, Shows};
use crate::budget::Stop;
use crate::model::Path;
use crate::reduce::Reductions;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Fails,
    #[default]
    Unknown,
}

/// How a search holds its states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EngineKind {
    #[default]
    Explicit,
    Zones,
    Diagrams,
}

impl EngineKind {
    /// As in `--engine` and in reports.
    pub fn name(self) -> &'static str {
        match self {
            EngineKind::Explicit => "explicit",
            EngineKind::Zones => "zones",
            EngineKind::Diagrams => "diagrams",
        }
    }
}

/// A run of the real system that has passed its replay.
#[derive(Clone, Debug)]
pub struct ReplayedRun {
    pub path: Path,
    pub shows: Shows,
    pub replayed: Replayed,
}

/// The extremes of a measure, each with a run that ends in it. They are ticks of a stopwatch, or values of a number.
#[derive(Clone, Debug)]
pub struct Readings<Run> {
    pub least: Option<(i64, Run)>,
    /// No number means that there is no bound; its run then goes round with the stopwatch running.
    pub most: Option<(Option<i64>, Run)>,
    /// Whether time can stop while the stopwatch runs.
    pub can_freeze: bool,
}

impl<Run> Default for Readings<Run> {
    fn default() -> Self {
        Readings { least: None, most: None, can_freeze: false }
    }
}

impl<Run> Readings<Run> {
    /// The least and the greatest, if there is any reading.
    pub fn range(&self) -> Option<(i64, Option<i64>)> {
        Some((self.least.as_ref()?.0, self.most.as_ref()?.0))
    }

    /// The same readings with other runs. `change` is also given each run's reading.
    pub fn try_map<Other, E>(
        &self,
        mut change: impl FnMut(Option<i64>, &Run) -> Result<Other, E>,
    ) -> Result<Readings<Other>, E> {
        let mut changed = Readings { can_freeze: self.can_freeze, ..Readings::default() };
        if let Some((reading, run)) = &self.least {
            changed.least = Some((*reading, change(Some(*reading), run)?));
        }
        if let Some((reading, run)) = &self.most {
            changed.most = Some((*reading, change(*reading, run)?));
        }
        Ok(changed)
    }
}

/// `Run` is a bare [`Path`] in a decision that was saved, and has not been replayed since.
#[derive(Clone, Debug)]
pub struct Decision<Run = ReplayedRun> {
    /// A measure holds once it is complete, and as pinned or bounded.
    pub verdict: Verdict,
    /// A counterexample or, for a claim that holds, a witness.
    pub run: Option<Run>,
    /// What has kept a long counterexample from being put together or replayed.
    pub run_lost_to: Option<Stop>,
    pub readings: Option<Readings<Run>>,
    /// Which of its code's notes were reached.
    pub notes: Vec<bool>,
    /// These two are those of the search that decided it, or of the last that tried.
    pub engine: EngineKind,
    pub reductions: Reductions,
    /// How a run that a search gave for it fell short. That is a fault of Rendez, and the claim can no longer hold.
    pub failed_replay: Option<String>,
}

impl<Run> Default for Decision<Run> {
    fn default() -> Self {
        Decision {
            verdict: Verdict::Unknown,
            run: None,
            run_lost_to: None,
            readings: None,
            notes: Vec::new(),
            engine: EngineKind::Explicit,
            reductions: Reductions::NONE,
            failed_replay: None,
        }
    }
}

impl<Run> Decision<Run> {
    pub fn is_open(&self) -> bool {
        self.verdict == Verdict::Unknown && self.failed_replay.is_none()
    }
}
