//! One engine's part in the race.

use crate::budget::Stop;
use crate::engine::{Engine, Progress, Quota, SearchSummary};
use crate::ledger::{EngineKind, Ledger};
use std::time::{Duration, Instant};

/// A slice of a few milliseconds.
const SLICE: Quota = Quota { states: 4096 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Racing,
    /// Memory ran out while another engine held some of it. It starts again once the others are gone.
    Crowded,
    Out,
}

pub struct Runner<'s> {
    pub kind: EngineKind,
    /// It is made for its first turn, and dropped with all its memory after its last.
    pub engine: Option<Box<dyn Engine + 's>>,
    pub standing: Standing,
    pub spent: Duration,
    /// How many states it had stored after its last turn.
    pub states: u64,
    /// How many times faster than the explicit engine it promises to be. `None` until that is known.
    pub promise: Option<f64>,
    /// Set once it has ended.
    pub summary: Option<SearchSummary>,
}

impl<'s> Runner<'s> {
    pub fn new(kind: EngineKind) -> Self {
        let standing = Standing::Racing;
        Runner { kind, engine: None, standing, spent: Duration::ZERO, states: 0, promise: None, summary: None }
    }

    pub fn is_racing(&self) -> bool {
        self.standing == Standing::Racing
    }

    /// What has cut its search short, if anything.
    pub fn stop(&self) -> Option<Stop> {
        self.summary.as_ref()?.counts.stop
    }

    /// It has then decided all that can be decided, of the kinds of claim that it knows.
    pub fn has_ended_by_itself(&self) -> bool {
        self.summary.is_some() && self.stop().is_none()
    }

    pub fn take_turn(
        &mut self,
        make: impl FnOnce() -> Box<dyn Engine + 's>,
        claims: &[usize],
        ledger: &Ledger,
        has_company: bool,
    ) {
        let start = Instant::now();
        self.standing = Standing::Racing;
        self.summary = None;

        let engine = self.engine.get_or_insert_with(make);
        ledger.trust(|claim| engine.supports(claim));
        ledger.begin_search(claims, self.kind, engine.summary().reductions);
        let progress = engine.advance(SLICE, ledger);
        self.spent += start.elapsed();
        self.states = engine.summary().counts.states;

        let is_crowded = has_company && engine.summary().counts.stop == Some(Stop::Memory);
        if is_crowded || progress == Progress::Finished {
            self.standing = if is_crowded { Standing::Crowded } else { Standing::Out };
            self.retire();
        }
    }

    pub fn retire(&mut self) {
        if let Some(engine) = self.engine.take() {
            self.summary = Some(engine.summary().clone());
        }
    }

    /// It leaves the race with nothing to report.
    pub fn give_up(&mut self) {
        self.engine = None;
        self.summary = None;
        self.standing = Standing::Out;
    }
}
