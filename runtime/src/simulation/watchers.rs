//! Follows the claims along one run at a time.

use crate::budget::Stop;
use crate::bytecode::{Claim, ClaimKind};
use crate::claims::{BEFORE, BROKEN, Letters, Meter, Monitor, Observer, Position, Stopwatch, is_observer, monitor};
use crate::graph::single_run::{SingleRun, stretches};
use crate::model::{Diagnosis, FaultId, Path, System, TICK};
use crate::space::{Waiter, roomy_layout};

/// A monitor that guesses can be in many states at once. Dropping some may miss a fault, never invent one.
const MOST_GUESSES: usize = 64;

/// The readings of one measure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub count: u64,
    pub least: i64,
    pub most: i64,
    pub sum: i128,
}

impl Statistics {
    /// `None` if there is no reading.
    pub fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum as f64 / self.count as f64)
    }

    fn add(&mut self, reading: i64, times: u32) {
        self.least = if self.count == 0 { reading } else { self.least.min(reading) };
        self.most = if self.count == 0 { reading } else { self.most.max(reading) };
        self.sum += i128::from(reading) * i128::from(times);
        self.count += u64::from(times);
    }
}

struct RunningMonitor<'s> {
    claim: usize,
    monitor: Box<dyn Monitor + 's>,
    /// All that it may be in, sorted.
    states: Vec<u32>,
}

struct RunningMeasure<'s> {
    claim: usize,
    letters: Letters<'s>,
    /// Set while its stopwatch runs.
    ticks: Option<i64>,
}

impl RunningMeasure<'_> {
    /// Shows the stopwatch a position with this letter, to which so many ticks have led: 0 or 1.
    fn watch(&mut self, letter: u32, passed: u32, statistics: &mut Statistics) -> Result<(), FaultId> {
        let earlier = self.ticks.take();
        let ticks = earlier.map_or(0, |ticks| ticks + i64::from(passed));
        match Stopwatch::at(earlier.is_some(), self.letters.truths(letter))? {
            Stopwatch::Idle => {}
            Stopwatch::Running => self.ticks = Some(ticks),
            Stopwatch::Reads => statistics.add(ticks, 1),
        }
        Ok(())
    }

    /// The same for ticks in a row that have one letter.
    fn watch_ticks(&mut self, letter: u32, ticks: u32, statistics: &mut Statistics) -> Result<(), FaultId> {
        self.watch(letter, 1, statistics)?;
        let rest = ticks - 1;
        if let Some(running) = &mut self.ticks {
            *running += i64::from(rest);
        } else if rest > 0 && Stopwatch::at(false, self.letters.truths(letter))? == Stopwatch::Reads {
            statistics.add(0, rest);
        }
        Ok(())
    }
}

pub struct WatchedWait {
    /// Whether any monitor changed its state.
    pub has_moved: bool,
    /// The most ticks that a claim had to read one by one.
    pub ticks_read: u64,
}

struct RunningMeter<'s> {
    claim: usize,
    meter: Meter<'s>,
}

/// For each monitor that is an observer: the values of its states.
pub struct ObserverValues(Vec<Option<Vec<Vec<u64>>>>);

pub struct Watchers<'s> {
    system: &'s System<'s>,
    built_in: Vec<usize>,
    monitors: Vec<RunningMonitor<'s>>,
    measures: Vec<RunningMeasure<'s>>,
    meters: Vec<RunningMeter<'s>>,
    /// By claim.
    pub statistics: Vec<Statistics>,
    /// Room for a monitor's next states.
    next_states: Vec<u32>,
}

impl<'s> Watchers<'s> {
    pub fn new(system: &'s System<'s>) -> Self {
        let claims = &system.program.claims;
        let mut watchers = Watchers {
            system,
            built_in: Vec::new(),
            monitors: Vec::new(),
            measures: Vec::new(),
            meters: Vec::new(),
            statistics: vec![Statistics::default(); claims.len()],
            next_states: Vec::new(),
        };
        for (claim, Claim { kind, .. }) in claims.iter().enumerate() {
            let mut follow = |monitor| watchers.monitors.push(RunningMonitor { claim, monitor, states: Vec::new() });
            match kind {
                ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => watchers.built_in.push(claim),
                // Without the guesses that its marks about cycles need, since no finite run has a cycle.
                ClaimKind::Observer(automaton) => follow(Box::new(Observer::new(system, claim, automaton))),
                ClaimKind::Assertion { .. } | ClaimKind::Linear(_) => {
                    follow(monitor(system, claim).expect("these kinds have a monitor"))
                }
                ClaimKind::Measure(atoms) => {
                    watchers.measures.push(RunningMeasure { claim, letters: Letters::new(system, atoms), ticks: None })
                }
                ClaimKind::Extremes(atoms) => {
                    watchers.meters.push(RunningMeter { claim, meter: Meter::new(system, atoms) })
                }
                ClaimKind::Branching(_) => {}
            }
        }
        watchers
    }

    pub fn begin_run(&mut self) {
        for running in &mut self.monitors {
            running.states = vec![BEFORE];
        }
        for measure in &mut self.measures {
            measure.ticks = None;
        }
    }

    /// Drops a claim's monitor for good.
    pub fn stop_following(&mut self, claim: usize) {
        self.monitors.retain(|running| running.claim != claim);
    }

    /// Adds the built-in claims that a state breaks.
    #[inline]
    pub fn diagnose(&self, diagnosis: &Diagnosis, broken: &mut Vec<usize>) {
        for &claim in &self.built_in {
            if diagnosis.breaks(&self.system.program.claims[claim].kind) {
                broken.push(claim);
            }
        }
    }

    /// Shows the claims a position, and adds those that it breaks. Says whether any monitor changed its state.
    pub fn watch(&mut self, position: Position, broken: &mut Vec<usize>) -> bool {
        let mut has_moved = false;
        let next = &mut self.next_states;
        for running in &mut self.monitors {
            next.clear();
            for &state in &running.states {
                next.extend(running.monitor.step(state, position).iter().map(|edge| edge.state));
            }
            next.sort_unstable();
            next.dedup();
            if next.last() == Some(&BROKEN) {
                next.pop();
                broken.push(running.claim);
            }

            next.truncate(MOST_GUESSES);
            has_moved |= !next.iter().eq(&running.states);
            std::mem::swap(next, &mut running.states);
        }

        for measure in &mut self.measures {
            let letter = measure.letters.at(position);
            if measure.watch(letter, u32::from(position.label == TICK), &mut self.statistics[measure.claim]).is_err() {
                broken.push(measure.claim);
            }
        }
        self.read_meters(position, broken);
        has_moved
    }

    fn read_meters(&mut self, position: Position, broken: &mut Vec<usize>) {
        for running in &mut self.meters {
            match running.meter.at(position) {
                Ok(value) => self.statistics[running.claim].add(value, 1),
                Err(_) => broken.push(running.claim),
            }
        }
    }

    /// Shows the claims a wait, which is the one step of `wait`, and adds those that it breaks.
    pub fn watch_wait(&mut self, wait: &Path, broken: &mut Vec<usize>) -> Result<WatchedWait, Stop> {
        let mut has_moved = false;
        let mut ticks_read = 0;
        let mut run = SingleRun::new(self.system, wait);
        for running in &mut self.monitors {
            match run.after_wait(&mut *running.monitor, &running.states, 1)? {
                Ok(mut states) => {
                    states.sort_unstable();
                    states.truncate(MOST_GUESSES);
                    has_moved |= states != running.states;
                    running.states = states;
                }
                Err(_) => broken.push(running.claim),
            }
            ticks_read = ticks_read.max(std::mem::take(&mut run.ticks_read));
        }

        for measure in &mut self.measures {
            let mut alike = stretches(self.system, wait, &mut measure.letters);
            alike.retain(|stretch| stretch.position == 1);
            ticks_read = ticks_read.max(alike.len() as u64);
            let statistics = &mut self.statistics[measure.claim];
            if alike.iter().any(|stretch| measure.watch_ticks(stretch.letter, stretch.ticks, statistics).is_err()) {
                broken.push(measure.claim);
            }
        }

        let ticks = self.system.ticks_of(wait.labels[1]);
        if !self.meters.is_empty() {
            self.read_meters_in_wait(wait, ticks, broken);
        }
        Ok(WatchedWait { has_moved, ticks_read: ticks_read.min(ticks.into()) })
    }

    /// Only clocks change in a wait, so its middle stands for all its ticks but the last.
    fn read_meters_in_wait(&mut self, wait: &Path, ticks: u32, broken: &mut Vec<usize>) {
        let layout = roomy_layout(self.system);
        let middle = layout.key(&Waiter::new(self.system).after(&wait.states[0], ticks / 2));
        for running in &mut self.meters {
            if let Ok(value) = running.meter.at(Position { label: TICK, key: &middle, layout: &layout }) {
                self.statistics[running.claim].add(value, ticks - 1);
            }
        }
        self.read_meters(Position { label: TICK, key: &layout.key(&wait.states[1]), layout: &layout }, broken);
    }

    /// To be called before the system drops its numbers.
    pub fn observer_values(&self) -> ObserverValues {
        let values = |running: &RunningMonitor| {
            if !is_observer(&self.system.program.claims[running.claim].kind) {
                return None;
            }
            Some(running.states.iter().map(|&state| self.system.locals_of_claim(running.claim).words(state)).collect())
        };
        ObserverValues(self.monitors.iter().map(values).collect())
    }

    /// To be called after that.
    pub fn renumber(&mut self, observers: ObserverValues) {
        for (running, values) in self.monitors.iter_mut().zip(observers.0) {
            running.monitor.forget();
            if let Some(values) = values {
                running.states =
                    values.iter().map(|value| self.system.locals_of_claim(running.claim).number_words(value)).collect();
            }
        }
        for measure in &mut self.measures {
            measure.letters.forget();
        }
        for running in &mut self.meters {
            running.meter.forget();
        }
    }
}
