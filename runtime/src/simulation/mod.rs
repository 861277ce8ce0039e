//! Random runs that check what a finite run can break. Memory stays bounded: when too much has been
//! numbered, all numbers are dropped and the current state is numbered afresh.

mod schedule;
mod walk;
mod watchers;

pub use watchers::Statistics;

use crate::budget::Stop;
use crate::claims::Position;
use crate::ledger::{AfterFailure, Decision, Ledger};
use crate::model::{LocalId, Path, START, System};
use crate::reduce::Plan;
use std::sync::atomic::Ordering::Relaxed;
use walk::{Stride, Walk};
use watchers::{WatchedWait, Watchers};

/// How often the memory in use is looked at.
const STEPS_BETWEEN_REVIEWS: u64 = 256;

/// The first run that broke a claim.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub seed: u64,
    /// With each tick of a wait.
    pub steps: u64,
}

/// The run that a failure's seed gives. Nothing is dropped meanwhile, so its numbers stay good.
fn retrace<'s>(system: &'s System<'s>, failure: Failure) -> Result<Path, Stop> {
    let mut walk = Walk::new(system, 64 << 20);
    let mut path = Path::default();
    walk.start(failure.seed);
    path.push(START, walk.state());

    while walk.length < failure.steps {
        walk.expand()?;
        if walk.out.len == 0 {
            break;
        }
        let label = match walk.advance()? {
            Stride::Step(label) => label,
            Stride::Wait(wait) => wait.labels[1],
        };
        path.push(label, walk.state());
    }
    Ok(path)
}

/// What a ledger makes of a simulation's failures, which are by claim. `system` need not be the simulation's.
pub fn judge_failures<'s>(system: &'s System<'s>, failures: &[Option<Failure>]) -> Vec<Decision> {
    let ledger = Ledger::new(system, AfterFailure::KeepGoing);
    for (claim, failure) in failures.iter().enumerate() {
        if let Some(failure) = *failure
            && let Ok(path) = system.budget.waived(|| retrace(system, failure))
        {
            ledger.refute(claim, &Plan::default(), path);
        }
    }
    ledger.into_decisions()
}

pub struct Simulation<'s> {
    system: &'s System<'s>,
    /// How many bytes may be numbered before starting afresh.
    room: usize,
    walk: Walk<'s>,
    watchers: Watchers<'s>,
    /// By claim.
    pub failures: Vec<Option<Failure>>,
    pub steps: u64,
    pub ticks: u64,
    next_review: u64,
}

impl<'s> Simulation<'s> {
    pub fn new(system: &'s System<'s>, room: usize) -> Self {
        Simulation {
            system,
            room,
            walk: Walk::new(system, room),
            watchers: Watchers::new(system),
            failures: vec![None; system.program.claims.len()],
            steps: 0,
            ticks: 0,
            next_review: 0,
        }
    }

    /// By claim: the readings of a measure.
    pub fn statistics(&self) -> &[Statistics] {
        &self.watchers.statistics
    }

    /// One run of about `steps` steps, of which a wait takes as many as a claim has read of its ticks. It ends early
    /// where nothing more can happen, or a claim that `ends` it fails.
    pub fn run(&mut self, seed: u64, steps: u64, ends: &dyn Fn(usize) -> bool) -> Result<(), Stop> {
        self.walk.start(seed);
        self.watchers.begin_run();

        let last_step = self.steps.saturating_add(steps);
        let mut stride = Stride::Step(START);
        let mut broken = Vec::new();
        let mut only_idles = false;
        loop {
            let has_a_monitor_moved = self.watch(&stride, &mut broken)?;
            self.keep_within_bounds()?;
            let diagnosis = self.walk.expand()?;
            self.watchers.diagnose(&diagnosis, &mut broken);

            let is_over = self.walk.out.len == 0 || only_idles && !has_a_monitor_moved;
            let mut must_end = self.steps >= last_step || is_over;
            for claim in broken.drain(..) {
                self.failures[claim].get_or_insert(Failure { seed, steps: self.walk.length });
                self.watchers.stop_following(claim);
                must_end |= ends(claim);
            }
            if must_end {
                return Ok(());
            }

            only_idles = diagnosis.is_idle && self.walk.out.len == 1;
            let earlier_ticks = self.walk.ticks();
            stride = self.walk.advance()?;
            self.steps += 1;
            self.ticks += self.walk.ticks() - earlier_ticks;
        }
    }

    /// Shows the claims the stride just taken. Says whether any monitor changed its state.
    #[inline]
    fn watch(&mut self, stride: &Stride, broken: &mut Vec<usize>) -> Result<bool, Stop> {
        match *stride {
            Stride::Step(label) => {
                let position = Position { label, key: &self.walk.key, layout: &self.walk.layout };
                Ok(self.watchers.watch(position, broken))
            }
            Stride::Wait(ref wait) => {
                let WatchedWait { has_moved, ticks_read } = self.watchers.watch_wait(wait, broken)?;
                self.steps += ticks_read.saturating_sub(1);
                Ok(has_moved)
            }
        }
    }

    #[inline]
    fn keep_within_bounds(&mut self) -> Result<(), Stop> {
        self.system.budget.check()?;
        if self.steps >= self.next_review {
            self.next_review = self.steps + STEPS_BETWEEN_REVIEWS;
            self.system.budget.states.store(self.steps, Relaxed);
            if self.system.bytes() > self.room {
                self.start_afresh();
            }
        }
        Ok(())
    }

    #[cold]
    fn start_afresh(&mut self) {
        let system = self.system;
        let state = self.walk.state();
        let values: Vec<Vec<u64>> =
            (0..).zip(state).map(|(instance, local)| system.locals_of(instance).words(local)).collect();
        let observers = self.watchers.observer_values();

        system.forget();
        let state: Vec<LocalId> =
            (0..).zip(&values).map(|(instance, value)| system.locals_of(instance).number_words(value)).collect();
        self.watchers.renumber(observers);
        self.walk.renumber(&state, self.room);
    }
}
