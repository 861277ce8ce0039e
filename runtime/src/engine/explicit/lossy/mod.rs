//! Searches for models that do not fit. They find faults in bounded memory, and prove nothing.
//!
//! A long depth-first search can spend all its time under one early choice, and its runs are long. So each member of
//! a swarm first makes a few short, shallow searches, and only then one that is as large as its memory allows. Every
//! search has a [`System`] of its own, whose numberings it may drop whenever they grow too large.

mod cycles;
mod depth_first;
mod order;
mod shorten;
mod stack;
mod values;

use crate::budget::Stop;
use crate::bytecode::{ClaimKind, Expected};
use crate::claims::needs_cycles;
use crate::engine::{Evidence, Options};
use crate::model::{Path, System, TICK};
use crate::store::Lossy;
use crate::verify::{Counts, Decision, Report, Verdict};
use order::Order;
use parking_lot::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

#[derive(Clone, Copy, Debug)]
pub struct Swarm {
    pub store: Lossy,
    /// How many differently ordered searches share the memory.
    pub members: usize,
}

/// What the largest search may have left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Loss {
    /// How many states are expected to have been taken for others. What lies behind them is not counted.
    pub omissions: f64,
    /// Set if the search turned back at this depth from a state that it had not seen.
    pub depth_limit: Option<usize>,
}

impl Loss {
    /// The chance that at least one state was taken for another.
    pub fn chance(&self) -> f64 {
        -(-self.omissions).exp_m1()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Round {
    depth: usize,
    states: usize,
}

const LAST: Round = Round { depth: usize::MAX, states: usize::MAX };
const ROUNDS: [Round; 7] = [
    Round { depth: 4, states: 1 << 12 },
    Round { depth: 16, states: 1 << 13 },
    Round { depth: 64, states: 1 << 14 },
    Round { depth: 256, states: 1 << 15 },
    Round { depth: 2048, states: 1 << 17 },
    Round { depth: 32_768, states: 1 << 19 },
    LAST,
];

/// What a search takes beyond its estimates, as tables are rounded up to huge pages.
const SLACK: usize = 6 << 20;

/// What one search is given.
#[derive(Clone, Copy)]
struct Assignment {
    round: Round,
    order: Order,
    seed: u64,
    /// Bytes for all that it holds, and its share of the bytes for all the swarm's stores.
    room: usize,
    share: usize,
}

/// What the searches of one run share.
struct LossyEngine<'s> {
    /// The one in whose numbers the results are given.
    system: &'s System<'s>,
    options: Options,
    swarm: Swarm,
    decisions: Mutex<Vec<Decision>>,
    largest: Mutex<(Counts, Loss)>,
    stop: Mutex<Option<Stop>>,
    has_ended: AtomicBool,
    /// Set once a search has left nothing out, as far as it can tell.
    has_seen_all: AtomicBool,
    /// The claims for which a search for cycles has come to its end.
    exhausted: Mutex<Vec<usize>>,
}

/// Looks for counterexamples. No claim comes out as `holds`.
pub fn hunt<'s>(system: &'s System<'s>, options: &Options, swarm: Swarm) -> (Report, Loss) {
    let hunt = LossyEngine::new(system, options, swarm);
    let is_safety =
        |kind: &ClaimKind| !matches!(kind, ClaimKind::Linear(_) | ClaimKind::Branching(_) | ClaimKind::Measure(_));
    let dive = |number| {
        system.budget.announce("looking for faults");
        hunt.each_member(number, |plan| hunt.dive(&hunt.open(is_safety), plan));
    };
    let look_for_loops = |number| {
        for claim in hunt.open(needs_cycles) {
            system.budget.announce(format!("checking {}", system.program.claims[claim].name));
            hunt.each_member(number, |plan| hunt.look_for_loop(claim, plan));
        }
    };
    let last = ROUNDS.len() - 1;
    for number in 0..last {
        dive(number);
        look_for_loops(number);
    }
    // The last dive can take hours, and a search for loops ends much sooner.
    look_for_loops(last);
    dive(last);
    let (counts, loss) = hunt.totals();
    (Report { counts, decisions: hunt.decisions.into_inner(), ..Report::default() }, loss)
}

/// Counts what it can of the system's own graph.
pub fn sample<'s>(system: &'s System<'s>, options: &Options, swarm: Swarm) -> (Report, Loss) {
    let hunt = LossyEngine::new(system, options, swarm);
    system.budget.announce("exploring");
    hunt.each_member(ROUNDS.len() - 1, |plan| hunt.dive(&[], plan));
    let (counts, loss) = hunt.totals();
    (Report { counts, ..Report::default() }, loss)
}

impl<'s> LossyEngine<'s> {
    fn new(system: &'s System<'s>, options: &Options, swarm: Swarm) -> Self {
        system.budget.states.store(0, Relaxed);
        LossyEngine {
            system,
            options: *options,
            swarm,
            decisions: vec![Decision::default(); system.program.claims.len()].into(),
            largest: Mutex::default(),
            stop: Mutex::default(),
            has_ended: false.into(),
            has_seen_all: false.into(),
            exhausted: Mutex::default(),
        }
    }

    fn totals(&self) -> (Counts, Loss) {
        let (counts, loss) = *self.largest.lock();
        (Counts { stop: *self.stop.lock(), ..counts }, loss)
    }

    fn is_open(&self, claim: usize) -> bool {
        self.decisions.lock()[claim].verdict == Verdict::Unknown
    }

    fn open(&self, wanted: impl Fn(&ClaimKind) -> bool) -> Vec<usize> {
        let claims = &self.system.program.claims;
        (0..claims.len()).filter(|&claim| wanted(&claims[claim].kind) && self.is_open(claim)).collect()
    }

    /// Runs one search of a round for each member, as many at once as there are threads.
    fn each_member(&self, number: usize, search: impl Fn(Assignment) -> Result<(), Stop> + Sync) {
        let budget = self.system.budget;
        let members = self.swarm.members;
        let free = budget.memory.saturating_sub(budget.poll_memory());
        let at_once = self.options.threads.min(members);
        let free = free - (at_once * SLACK).min(free / 2);
        let plan = |member: usize| Assignment {
            round: ROUNDS[number],
            order: Order::nth(member + ROUNDS.len() - 1 - number),
            seed: (member * ROUNDS.len() + number) as u64,
            room: free / at_once,
            share: free / members,
        };
        let next = AtomicUsize::new(0);
        let work = || {
            while let member = next.fetch_add(1, Relaxed)
                && member < members
                && !self.has_ended.load(Relaxed)
            {
                match search(plan(member)) {
                    Ok(()) | Err(Stop::Quota) => {}
                    // The other members have memory of their own.
                    Err(Stop::Memory) => {
                        self.stop.lock().get_or_insert(Stop::Memory);
                    }
                    Err(stop) => {
                        *self.stop.lock() = Some(stop);
                        self.has_ended.store(true, Relaxed);
                    }
                }
            }
        };
        rayon::in_place_scope(|scope| {
            for _ in 1..at_once {
                scope.spawn(|_| work());
            }
            work();
        });
    }

    /// Records a counterexample that is given in the numbers of a search's `own` system.
    fn refute(&self, claim: usize, own: &System, mut path: Path) {
        // The start and the tick have the same numbers in every system.
        let steps = path.labels.iter_mut().filter(|label| **label > TICK);
        for label in steps {
            *label = self.system.number_label((*own.label(*label)).clone());
        }
        for (instance, local) in path.states.iter_mut().flat_map(|state| (0..).zip(state)) {
            *local = self.system.locals_of(instance).lock().intern(own.locals_of(instance).lock().get(*local));
        }
        let decision = &mut self.decisions.lock()[claim];
        if decision.evidence.as_ref().is_none_or(|known| path.length() < known.path.length()) {
            decision.verdict = Verdict::Fails;
            decision.evidence = Some(Evidence { path, fault: None });
        }
        if self.system.program.claims[claim].expected != Expected::Fails && !self.options.keep_going {
            self.has_ended.store(true, Relaxed);
        }
    }
}
