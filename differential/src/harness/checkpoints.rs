//! Searches that are interrupted, saved and resumed.

use super::Verifier;
use super::from_runtime::outcome_from;
use super::to_runtime::{budget_of, options_of};
use crate::engines::Configuration;
use crate::outcome::Outcome;
use rendez_runtime::budget::Budget;
use rendez_runtime::checkpoint::{Checkpoint, Heading, Reader, Rest, Restored};
use rendez_runtime::engine::Options;
use rendez_runtime::model::System;
use rendez_runtime::verify::{self, Keeper};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub enum Saved {
    /// With the latest checkpoint, if there is one.
    Interrupted(Option<Vec<u8>>),
    Finished(Vec<u8>),
}

impl Verifier<'_> {
    /// Runs the explicit engine from a checkpoint, or from the start, and interrupts it after so many rounds.
    pub fn resume(&self, configuration: &Configuration, from: Option<&[u8]>, rounds: usize) -> Saved {
        let budget = budget_of(configuration.memory);
        let options = options_of(configuration);
        let system = System::new(self.program, &budget);
        let restored = from.map(|bytes| restore(bytes, &system, &options));

        let saved = Mutex::new(from.map(Vec::from));
        let interrupter = Interrupter { budget: &budget, rounds_left: rounds.into(), saved: &saved };
        let report = verify::verify_from(&system, &options, restored, Some(&interrupter));
        match report.search.counts.stop {
            None => Saved::Finished(bytes_of(&Checkpoint::new(&system, &report.decisions, &report.search, None))),
            Some(_) => Saved::Interrupted(saved.into_inner().unwrap()),
        }
    }

    /// What the checkpoint of a finished search holds.
    pub fn read_checkpoint(&self, configuration: &Configuration, bytes: &[u8]) -> Outcome {
        let budget = budget_of(configuration.memory);
        let system = System::new(self.program, &budget);
        let options = options_of(configuration);
        let restored = restore(bytes, &system, &options);
        assert!(matches!(restored.rest, Rest::Nothing), "the checkpoint is of an unfinished search");

        let report = verify::verify_from(&system, &options, Some(restored), None);
        outcome_from(self.program, &report, configuration)
    }
}

struct Interrupter<'i> {
    budget: &'i Budget,
    rounds_left: AtomicUsize,
    saved: &'i Mutex<Option<Vec<u8>>>,
}

impl Keeper for Interrupter<'_> {
    fn is_due(&self) -> bool {
        let rounds_left = self.rounds_left.fetch_sub(1, Relaxed);
        if rounds_left == 0 {
            self.budget.interrupted.store(true, Relaxed);
        }
        false
    }

    fn keep(&self, checkpoint: &Checkpoint) {
        *self.saved.lock().unwrap() = Some(bytes_of(checkpoint));
    }
}

fn bytes_of(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    checkpoint.write(&Heading::default(), &mut bytes).unwrap();
    bytes
}

fn restore<'s>(mut bytes: &[u8], system: &'s System<'s>, options: &Options) -> Restored {
    Reader::open(&mut bytes).unwrap().restore(system, options.reductions).unwrap()
}
