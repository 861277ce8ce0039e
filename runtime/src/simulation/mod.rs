//! Random runs that check what a finite run can break. Memory stays bounded: when too much has been
//! numbered, all numbers are dropped and the current state is numbered afresh.

use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::{BEFORE, BROKEN, Letters, Monitor, Observer, Position, monitor};
use crate::engine::Stopwatch;
use crate::model::{LabelId, LocalId, Path, START, System, TICK};
use crate::space::{Diagnosis, Halt, Stepper, Successors};
use crate::store::{Interner, Layout};

/// A monitor that guesses can be in many states at once. Dropping some may miss a fault, never invent one.
const MOST_GUESSES: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub count: u64,
    pub least: u64,
    pub most: u64,
    pub sum: u64,
}

struct Watcher<'s> {
    claim: usize,
    monitor: Box<dyn Monitor + 's>,
    states: Vec<u32>,
}

struct Timing<'s> {
    claim: usize,
    letters: Letters<'s>,
    ticks: Option<u64>,
}

pub struct Simulation<'s> {
    system: &'s System<'s>,
    stepper: Stepper<'s>,
    /// How much may be numbered before starting afresh.
    room: usize,
    layout: Layout,
    key: Vec<u64>,
    starts: Vec<Vec<LocalId>>,
    watchers: Vec<Watcher<'s>>,
    timings: Vec<Timing<'s>>,
    scratch: Vec<u32>,
    /// By claim.
    pub statistics: Vec<Statistics>,
    /// By claim: the seed of the first run that broke it, and after how many steps.
    pub failures: Vec<Option<(u64, u64)>>,
    pub steps: u64,
    pub ticks: u64,
}

impl<'s> Simulation<'s> {
    pub fn new(system: &'s System<'s>, room: usize) -> Self {
        let mut watchers = Vec::new();
        let mut timings = Vec::new();
        let claims = &system.program.claims;
        for (claim, one) in claims.iter().enumerate() {
            let monitor: Option<Box<dyn Monitor>> = match &one.kind {
                ClaimKind::Observer(automaton) => Some(Box::new(Observer::new(system, claim, automaton))),
                ClaimKind::Assertion { .. } | ClaimKind::Linear(_) => monitor(system, claim, false),
                ClaimKind::Measure(atoms) => {
                    timings.push(Timing { claim, letters: Letters::new(system, atoms), ticks: None });
                    None
                }
                _ => None,
            };
            watchers.extend(monitor.map(|monitor| Watcher { claim, monitor, states: Vec::new() }));
        }
        let starts = system.local_starts();
        Simulation {
            system,
            stepper: Stepper::new(system, room),
            room,
            layout: system.widen(&Layout::new(&vec![0; starts.len() + 1]), 1, false),
            key: Vec::new(),
            starts,
            watchers,
            timings,
            scratch: Vec::new(),
            statistics: vec![Statistics::default(); claims.len()],
            failures: vec![None; claims.len()],
            steps: 0,
            ticks: 0,
        }
    }

    /// The run that a seed gives, for as many steps. Nothing is dropped meanwhile, so its numbers stay good.
    pub fn retrace(system: &'s System<'s>, seed: u64, steps: u64) -> Result<Path, Stop> {
        let mut simulation = Simulation::new(system, 64 << 20);
        let mut path = Path::default();
        simulation.room = usize::MAX;
        simulation.watchers = Vec::new();
        simulation.timings = Vec::new();
        simulation.run(seed, steps, &|_| false, Some(&mut path))?;
        Ok(path)
    }

    /// One run of at most `steps` steps. It ends early where nothing more can happen, or a claim that `ends` it fails.
    pub fn run(
        &mut self,
        seed: u64,
        steps: u64,
        ends: &dyn Fn(usize) -> bool,
        mut path: Option<&mut Path>,
    ) -> Result<(), Stop> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut out = Successors::default();
        let first: Vec<LocalId> =
            self.starts.iter().map(|starts| starts[random.u64(..starts.len() as u64) as usize]).collect();
        self.key = self.layout.key(&first);
        // A claim that has failed is not followed any more.
        self.watchers.retain(|watcher| self.failures[watcher.claim].is_none());
        for watcher in &mut self.watchers {
            watcher.states = vec![BEFORE];
        }
        for timing in &mut self.timings {
            timing.ticks = None;
        }
        let mut label = START;
        let mut broken = Vec::new();
        let mut is_over = false;
        for step in 0..=steps {
            if let Some(path) = &mut path {
                path.push(label, self.layout.locals(&self.key));
            }
            let has_moved = self.watch(label, &mut broken);
            self.system.budget.check()?;
            if self.steps.is_multiple_of(256) {
                self.system.budget.states.store(self.steps, std::sync::atomic::Ordering::Relaxed);
                if self.system.bytes() > self.room {
                    self.start_afresh();
                }
            }
            let diagnosis = self.expand(&mut out)?;
            if diagnosis.blame.is_some() || diagnosis.is_deadlock || diagnosis.refused.is_some() {
                self.blame(diagnosis, &mut broken);
            }
            let mut must_end = step == steps || out.len == 0 || is_over && !has_moved && path.is_none();
            for claim in broken.drain(..) {
                self.failures[claim].get_or_insert((seed, step));
                must_end |= ends(claim);
            }
            if must_end {
                break;
            }
            is_over = diagnosis.is_idle && out.len == 1;
            let choice = random.u64(..out.len as u64) as usize;
            label = out.labels[choice];
            self.key.copy_from_slice(&out.keys[choice * self.layout.words..][..self.layout.words]);
            self.steps += 1;
            self.ticks += u64::from(label == TICK);
        }
        Ok(())
    }

    fn expand(&mut self, out: &mut Successors) -> Result<Diagnosis, Stop> {
        loop {
            out.len = 0;
            match self.stepper.expand(&self.layout, &self.key, out) {
                Ok(diagnosis) => return Ok(diagnosis),
                Err(Halt::Stop(stop)) => return Err(stop),
                Err(Halt::Narrow) => {
                    let state = self.layout.locals(&self.key);
                    self.layout = self.system.widen(&self.layout, 1, false);
                    self.key = self.layout.key(&state);
                }
            }
        }
    }

    fn blame(&self, diagnosis: Diagnosis, broken: &mut Vec<usize>) {
        let is_broken = |claim: &usize| match self.system.program.claims[*claim].kind {
            ClaimKind::NoError => diagnosis.blame.is_some(),
            ClaimKind::NoDeadlock => diagnosis.is_deadlock,
            ClaimKind::NoRefusal => diagnosis.refused.is_some(),
            _ => false,
        };
        broken.extend((0..self.failures.len()).filter(is_broken));
    }

    /// Shows the claims the current position. Says whether any monitor changed its state.
    fn watch(&mut self, label: LabelId, broken: &mut Vec<usize>) -> bool {
        let position = Position { label, key: &self.key, layout: &self.layout };
        let mut has_moved = false;
        for watcher in self.watchers.iter_mut().filter(|watcher| self.failures[watcher.claim].is_none()) {
            self.scratch.clear();
            for &state in &watcher.states {
                self.scratch.extend(watcher.monitor.step(state, position).iter().map(|one| one.state));
            }
            self.scratch.sort_unstable();
            self.scratch.dedup();
            broken.extend(self.scratch.pop_if(|state| *state == BROKEN).map(|_| watcher.claim));
            self.scratch.truncate(MOST_GUESSES);
            has_moved |= self.scratch.len() != watcher.states.len()
                || self.scratch.iter().zip(&watcher.states).any(|(a, b)| a != b);
            std::mem::swap(&mut self.scratch, &mut watcher.states);
        }
        for timing in &mut self.timings {
            let letter = timing.letters.at(position);
            let ticks = timing.ticks.map_or(0, |ticks| ticks + u64::from(label == TICK));
            let effect = Stopwatch::at(timing.ticks.is_some(), timing.letters.truths(letter));
            timing.ticks = (effect == Ok(Stopwatch::Running)).then_some(ticks);
            if effect.is_err() {
                broken.push(timing.claim);
            }
            if effect == Ok(Stopwatch::Reads) {
                let so_far = &mut self.statistics[timing.claim];
                let least = if so_far.count == 0 { ticks } else { so_far.least.min(ticks) };
                *so_far = Statistics {
                    count: so_far.count + 1,
                    least,
                    most: so_far.most.max(ticks),
                    sum: so_far.sum + ticks,
                };
            }
        }
        has_moved
    }

    fn start_afresh(&mut self) {
        let system = self.system;
        let is_observer =
            |watcher: &&mut Watcher| matches!(system.program.claims[watcher.claim].kind, ClaimKind::Observer(_));
        let mut state = self.layout.locals(&self.key);
        let of_instances = state.iter_mut().zip(0..).map(|(local, instance)| (local, system.locals_of(instance)));
        let of_observers = self.watchers.iter_mut().filter(is_observer).flat_map(|watcher| {
            let locals = system.locals_of_claim(watcher.claim);
            watcher.states.iter_mut().map(move |local| (local, locals))
        });
        let with_words = |(local, locals): (_, &'s parking_lot::Mutex<Interner>)| {
            let local: &mut u32 = local;
            let words = locals.lock().get(*local).to_vec();
            (local, locals, words)
        };
        let kept: Vec<_> = of_instances.chain(of_observers).map(with_words).collect();
        system.forget();
        for (local, locals, words) in kept {
            *local = locals.lock().intern(&words);
        }
        for watcher in &mut self.watchers {
            watcher.monitor.forget();
        }
        for timing in &mut self.timings {
            timing.letters.forget();
        }
        self.starts = system.local_starts();
        self.stepper = Stepper::new(system, self.room);
        self.layout = system.widen(&self.layout, 1, false);
        self.key = self.layout.key(&state);
    }
}
