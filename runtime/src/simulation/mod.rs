//! Random runs that check what a finite run can break. Memory stays bounded: when too much has been
//! numbered, all numbers are dropped and the current state is numbered afresh.

mod watchers;

pub use watchers::Statistics;

use crate::budget::Stop;
use crate::claims::Position;
use crate::ledger::{AfterFailure, Decision, Ledger};
use crate::model::{Diagnosis, LabelId, LocalId, Path, START, System, TICK};
use crate::reduce::Plan;
use crate::space::{HoldsKeys, Repacking, StateSpace, Stepper, Successors, narrowest_layout, widening, wider_layout};
use crate::store::Layout;
use std::sync::atomic::Ordering::Relaxed;
use watchers::Watchers;

/// The first run that broke a claim.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub seed: u64,
    pub steps: u64,
}

/// The state of a random run.
struct Walk<'s> {
    system: &'s System<'s>,
    stepper: Stepper<'s>,
    starts: Vec<Vec<LocalId>>,
    layout: Layout,
    key: Vec<u64>,
    /// The steps from the current state, once it is expanded.
    out: Successors,
}

impl HoldsKeys for Walk<'_> {
    fn widen(&mut self) -> Result<(), Stop> {
        self.move_to(&self.layout.locals(&self.key));
        Ok(())
    }
}

impl<'s> Walk<'s> {
    fn new(system: &'s System<'s>, bytes: usize) -> Self {
        let starts = system.local_starts();
        let layout = wider_layout(system, &narrowest_layout(system), 1, Repacking::Cheap);
        Walk {
            system,
            stepper: Stepper::with_tables(system, bytes),
            starts,
            layout,
            key: Vec::new(),
            out: Successors::default(),
        }
    }

    /// In a layout that fits all the local states numbered so far.
    fn move_to(&mut self, state: &[LocalId]) {
        self.layout = wider_layout(self.system, &self.layout, 1, Repacking::Cheap);
        self.key = self.layout.key(state);
    }

    fn start(&mut self, random: &mut fastrand::Rng) {
        let first: Vec<LocalId> =
            self.starts.iter().map(|starts| starts[random.u64(..starts.len() as u64) as usize]).collect();
        self.key = self.layout.key(&first);
    }

    #[inline]
    fn expand(&mut self) -> Result<Diagnosis, Stop> {
        widening(self, |walk| {
            walk.out.len = 0;
            walk.stepper.expand(&walk.layout, &walk.key, &mut walk.out)
        })
    }

    /// Takes one of the steps that were just listed.
    #[inline]
    fn step(&mut self, random: &mut fastrand::Rng) -> LabelId {
        let choice = random.u64(..self.out.len as u64) as usize;
        self.key.copy_from_slice(&self.out.keys[choice * self.layout.words..][..self.layout.words]);
        self.out.labels[choice]
    }
}

/// The run that a failure's seed gives. Nothing is dropped meanwhile, so its numbers stay good.
fn retrace<'s>(system: &'s System<'s>, failure: Failure) -> Result<Path, Stop> {
    let mut random = fastrand::Rng::with_seed(failure.seed);
    let mut walk = Walk::new(system, 64 << 20);
    let mut path = Path::default();
    walk.start(&mut random);
    path.push(START, walk.layout.locals(&walk.key));

    for _ in 0..failure.steps {
        walk.expand()?;
        if walk.out.len == 0 {
            break;
        }
        let label = walk.step(&mut random);
        path.push(label, walk.layout.locals(&walk.key));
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
        }
    }

    /// By claim: the readings of a measure.
    pub fn statistics(&self) -> &[Statistics] {
        &self.watchers.statistics
    }

    /// One run of at most `steps` steps. It ends early where nothing more can happen, or a claim that `ends` it fails.
    pub fn run(&mut self, seed: u64, steps: u64, ends: &dyn Fn(usize) -> bool) -> Result<(), Stop> {
        let mut random = fastrand::Rng::with_seed(seed);
        self.walk.start(&mut random);
        self.watchers.begin_run();

        let mut label = START;
        let mut broken = Vec::new();
        let mut only_idles = false;
        for step in 0..=steps {
            let position = Position { label, key: &self.walk.key, layout: &self.walk.layout };
            let has_a_monitor_moved = self.watchers.watch(position, &mut broken);
            self.keep_within_bounds()?;
            let diagnosis = self.walk.expand()?;
            self.watchers.diagnose(&diagnosis, &mut broken);

            let is_over = self.walk.out.len == 0 || only_idles && !has_a_monitor_moved;
            let mut must_end = step == steps || is_over;
            for claim in broken.drain(..) {
                self.failures[claim].get_or_insert(Failure { seed, steps: step });
                self.watchers.stop_following(claim);
                must_end |= ends(claim);
            }
            if must_end {
                break;
            }

            only_idles = diagnosis.is_idle && self.walk.out.len == 1;
            label = self.walk.step(&mut random);
            self.steps += 1;
            self.ticks += u64::from(label == TICK);
        }
        Ok(())
    }

    #[inline]
    fn keep_within_bounds(&mut self) -> Result<(), Stop> {
        self.system.budget.check()?;
        if self.steps.is_multiple_of(256) {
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
        let state = self.walk.layout.locals(&self.walk.key);
        let values: Vec<Vec<u64>> =
            (0..).zip(state).map(|(instance, local)| system.locals_of(instance).words(local)).collect();
        let observers = self.watchers.observer_values();

        system.forget();
        let state: Vec<LocalId> =
            (0..).zip(&values).map(|(instance, value)| system.locals_of(instance).number_words(value)).collect();
        self.watchers.renumber(observers);
        self.walk = Walk { layout: self.walk.layout.clone(), ..Walk::new(system, self.room) };
        self.walk.move_to(&state);
    }
}
