//! Breadth-first search of the system with its safety claims, on all threads.
//!
//! Each thread owns a shard of the visited set. A round has two phases: all expand a piece of the current
//! level, then all insert what falls to them. So no table is ever shared, and levels stay exact.

use super::product::Bank;
use super::worker::{BuiltIn, Finding, Worker};
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::Position;
use crate::engine::{Evidence, Options};
use crate::model::{Path, START, System};
use crate::reduce::{Plan, PruningThrottle};
use crate::space::{Coverage, CoverageBits, Halt};
use crate::store::{Interner, Layout, Parcel, Sender, Shards, hash_words, pack};
use hashbrown::HashSet;
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// How many words of keys a thread expands at a time: few enough that their successors stay in its cache.
const PIECE: usize = 1024;
/// So many pieces for each thread make a round.
const PIECES: usize = 16;
/// Less work than this is not worth waking the other threads for.
const LEAST_SHARED: usize = 256;

/// A search pauses at this many states, and then at every eightfold, for a look at other things.
pub const FIRST_PAUSE: usize = 1 << 15;

pub struct BreadthFirst<'s> {
    pub system: &'s System<'s>,
    pub tuples: &'s Mutex<Interner>,
    pub layout: Layout,
    pub workers: Vec<Worker<'s>>,
    pub shards: Shards,
    /// The states in the order found, from position `dropped` on. It is the queue, and the way back for traces.
    pub order: Vec<u64>,
    dropped: usize,
    keeps_order: bool,
    /// The positions at which the levels end.
    pub level_ends: Vec<usize>,
    pub next: usize,
    /// How many states there are at the next pause.
    pub pause: usize,
    pub transitions: u64,
    pub deadlocks: u64,
    /// The first for each claim, until it is taken.
    pub findings: Vec<Finding>,
    pub found: HashSet<usize>,
    /// What was seen before a checkpoint, or by other ranks.
    pub marks_from_elsewhere: Vec<CoverageBits>,
    throttle: PruningThrottle,
}

impl<'s> BreadthFirst<'s> {
    /// Unless it `keeps_order`, the states are only counted, and there is no evidence.
    pub fn new(
        system: &'s System<'s>,
        claims: &[usize],
        tuples: &'s Mutex<Interner>,
        options: &Options,
        keeps_order: bool,
    ) -> Result<Self, Stop> {
        let find = |wanted: fn(&ClaimKind) -> bool| {
            claims.iter().copied().find(|&claim| wanted(&system.program.claims[claim].kind))
        };
        let built_in = BuiltIn {
            no_error: find(|kind| matches!(kind, ClaimKind::NoError)),
            no_deadlock: find(|kind| matches!(kind, ClaimKind::NoDeadlock)),
            no_refusal: find(|kind| matches!(kind, ClaimKind::NoRefusal)),
        };
        let worker = |_| Worker::new(system, options, Bank::new(system, claims, tuples), built_in);
        let mut workers: Vec<Worker> = (0..options.threads).map(worker).collect();
        let (layout, mut keys) = system.starts()?;
        if let Some(symmetry) = &system.plan.symmetry {
            symmetry.thin_out(system, &layout, &mut keys);
        }
        let mut starts = Vec::new();
        let mut findings = Vec::new();
        let mut found = HashSet::new();
        for (number, key) in keys.chunks_exact(layout.words).enumerate() {
            system.budget.check()?;
            let verdicts = workers[0].bank.start(Position { label: START, key, layout: &layout });
            for (claim, fault) in verdicts.broken.into_iter().filter(|broken| found.insert(broken.0)) {
                findings.push(Finding { claim, at: None, step: Some((START, layout.locals(key))), fault: Some(fault) });
            }
            starts.extend(verdicts.states.into_iter().map(|state| (number, state)));
        }
        let narrow = &layout;
        let layout = system.widen(&layout, tuples.lock().count(), false);
        let mut first_keys = Vec::new();
        for (number, state) in starts {
            layout.repack(narrow, &keys[number * narrow.words..][..narrow.words], &mut first_keys);
            let start = first_keys.len() - layout.words;
            layout.monitor().set(&mut first_keys[start..], state);
        }
        let mut shards = Shards::new(&layout, options.threads)?;
        let mut order = Vec::new();
        shards.insert_all(&first_keys, &mut order, system.budget)?;
        let level_ends = vec![order.len() / layout.words];
        Ok(BreadthFirst {
            system,
            tuples,
            layout,
            workers,
            shards,
            order,
            dropped: 0,
            keeps_order,
            level_ends,
            next: 0,
            pause: FIRST_PAUSE,
            transitions: 0,
            deadlocks: 0,
            findings,
            found,
            marks_from_elsewhere: Vec::new(),
            throttle: PruningThrottle::new(system),
        })
    }

    pub fn states(&self) -> usize {
        self.dropped + self.order.len() / self.layout.words
    }

    pub fn is_complete(&self) -> bool {
        self.next == self.states()
    }

    pub fn coverage(&self) -> Coverage {
        let marks = self.workers.iter().map(|worker| worker.stepper.marks());
        let mut coverage = Coverage::gather(self.system, marks.chain(self.marks_from_elsewhere.iter().cloned()));
        if let Some(symmetry) = &self.system.plan.symmetry {
            symmetry.share(self.system.program, &mut coverage);
        }
        coverage
    }

    /// A plan that prunes the states found last so much better that starting again will pay.
    pub fn better_plan(&self) -> Option<Plan> {
        let sample = self.order.rchunks_exact(self.layout.words).map(|key| self.layout.locals(key));
        PruningThrottle::better_plan(self.system, self.states(), sample)
    }

    /// Frees the visited set, after which the search cannot go on.
    pub fn finish(&mut self) {
        self.shards = Shards::default();
    }

    /// Makes the visited set anew from the order.
    pub fn refill(&mut self) -> Result<(), Stop> {
        let budget = self.system.budget;
        let words = self.layout.words;
        let threads = self.workers.len();
        self.shards = Shards::new(&self.layout, threads)?;
        for keys in self.order.chunks(threads * PIECES * PIECE * words) {
            budget.check()?;
            let parcel = |keys| {
                let mut parcel = Parcel::new();
                pack(&mut parcel, keys, words, threads);
                parcel
            };
            let parcels: Vec<Parcel> = keys.par_chunks(PIECES * PIECE * words).map(parcel).collect();
            self.shards.deliver(&parcels.iter().collect::<Vec<_>>(), &mut Vec::new(), budget)?;
        }
        Ok(())
    }

    /// How many states of the current level are still to be expanded.
    pub fn waiting(&self) -> usize {
        self.level_ends[self.level_ends.len() - 1] - self.next
    }

    /// Does one round. After a stop the visited set may be torn, but [`Self::refill`] lets the search go on.
    pub fn advance(&mut self) -> Result<(), Stop> {
        let budget = self.system.budget;
        let words = self.layout.words;
        let threads = self.workers.len();
        let waiting = self.waiting();
        let piece = PIECE.div_ceil(words);
        let is_shared = threads > 1 && waiting >= LEAST_SHARED;
        let (count, active) =
            if is_shared { (waiting.min(threads * PIECES * piece), threads) } else { (waiting.min(piece), 1) };
        let expanded = if is_shared {
            self.expand_shared(count, threads)
        } else {
            let keys = &self.order[(self.next - self.dropped) * words..][..count * words];
            self.workers[0].begin_round();
            self.workers[0].expand_all(&self.layout, keys, self.next, self.throttle.prunes(), budget)
        };
        match expanded {
            Err(Halt::Narrow) => return self.widen(),
            Err(Halt::Stop(stop)) => return Err(stop),
            Ok(()) => self.take_findings(active),
        }
        if is_shared {
            let mut parcels: Vec<&(usize, Parcel)> = self.workers.iter().flat_map(Worker::parcels).collect();
            parcels.sort_unstable_by_key(|parcel| parcel.0);
            let parcels: Vec<&Parcel> = parcels.into_iter().map(|parcel| &parcel.1).collect();
            self.shards.deliver(&parcels, &mut self.order, budget)?;
        } else {
            let out = &self.workers[0].out;
            self.shards.insert_all(&out.keys[..out.len * words], &mut self.order, budget)?;
        }
        self.pass(count, active);
        if count == waiting {
            self.end_level();
        }
        budget.states.store(self.states() as u64, Relaxed);
        Ok(())
    }

    /// Expands the next `count` states on all threads, which pack the successors for so many shards.
    pub fn expand_shared(&mut self, count: usize, shards: usize) -> Result<(), Halt> {
        let budget = self.system.budget;
        let words = self.layout.words;
        let threads = self.workers.len();
        let keys = &self.order[(self.next - self.dropped) * words..][..count * words];
        let layout = &self.layout;
        let first = self.next;
        let prunes = self.throttle.prunes();
        let claimed = AtomicUsize::new(0);
        let piece = PIECE.div_ceil(words).min(count.div_ceil(8 * threads).next_multiple_of(32));
        self.workers.iter_mut().for_each(Worker::begin_round);
        self.workers.par_iter_mut().try_for_each(|worker| {
            let mut pieces = std::iter::repeat_with(|| claimed.fetch_add(piece, Relaxed)).take_while(|&at| at < count);
            let result = pieces.try_for_each(|at| {
                let keys = &keys[at * words..count.min(at + piece) * words];
                worker.expand_all(layout, keys, first + at, prunes, budget)?;
                worker.send(at, &keys[..words], shards);
                Ok(())
            });
            result.inspect_err(|_| claimed.store(count, Relaxed))
        })
    }

    /// From the workers that were `active` in this round.
    pub fn take_findings(&mut self, active: usize) {
        let mut findings: Vec<_> =
            self.workers[..active].iter_mut().flat_map(|one| one.tally.findings.drain(..)).collect();
        findings.sort_by_key(|finding| finding.at);
        self.findings.extend(findings.into_iter().filter(|finding| self.found.insert(finding.claim)));
    }

    /// Counts a round of `count` states as done, once all their successors are stored.
    pub fn pass(&mut self, count: usize, active: usize) {
        for worker in &self.workers[..active] {
            self.transitions += worker.tally.transitions;
            self.deadlocks += worker.tally.deadlocks;
            self.throttle.count(worker.tally.pruning);
        }
        self.next += count;
        let done = (self.next - self.dropped) * self.layout.words;
        if !self.keeps_order && done * 2 > self.order.len() {
            self.order.drain(..done);
            self.dropped = self.next;
        }
    }

    pub fn end_level(&mut self) {
        if !self.keeps_order {
            self.level_ends.clear();
        }
        self.level_ends.push(self.states());
        self.throttle.review(self.states());
    }

    pub fn widen(&mut self) -> Result<(), Stop> {
        let budget = self.system.budget;
        let layout = self.system.widen(&self.layout, self.tuples.lock().count(), self.states() > 50_000);
        let mut order = Vec::new();
        budget.admit(self.order.len() / self.layout.words * layout.words * 8)?;
        order.try_reserve(self.order.len() / self.layout.words * layout.words)?;
        layout.repack(&self.layout, &self.order, &mut order);
        self.order = order;
        for worker in &mut self.workers {
            worker.sender = Sender::default();
        }
        let old = std::mem::replace(&mut self.layout, layout);
        self.shards.repack(&old, &self.layout, budget)
    }

    /// A shortest run to a finding, found by walking back through the levels.
    pub fn evidence(&mut self, finding: &Finding) -> Evidence {
        let layout = &self.layout;
        let mut steps = Vec::from_iter(finding.step.clone());
        let key_at = |at: usize| &self.order[at * layout.words..][..layout.words];
        let worker = &mut self.workers[0];
        let budget = self.system.budget;
        let mut trail = Vec::from_iter(finding.at.map(key_at));
        if let Some(mut at) = finding.at {
            for level in (0..self.level_ends.partition_point(|&end| end <= at)).rev() {
                let mut earlier =
                    level.checked_sub(1).map_or(0, |before| self.level_ends[before])..self.level_ends[level];
                let step_from = |source: usize| {
                    worker.expand_all(layout, key_at(source), source, false, budget).ok()?;
                    worker.out.iter(layout.words).find(|(_, key)| *key == key_at(at)).map(|(label, _)| (source, label))
                };
                let (source, label) =
                    earlier.find_map(step_from).expect("a state has a predecessor in the level before");
                steps.push((label, layout.locals(key_at(at))));
                trail.push(key_at(source));
                at = source;
            }
            steps.push((START, layout.locals(key_at(at))));
        }
        let mut path = Path::default();
        for (label, state) in steps.into_iter().rev() {
            path.push(label, state);
        }
        trail.reverse();
        Evidence { path: worker.bank.unwind(layout, &trail, path), fault: finding.fault }
    }

    /// Whether the observers multiply each other's states so much that a search for each would be cheaper.
    /// Judged on a sample of the system's states.
    pub fn is_bloated(&self) -> bool {
        let field = self.layout.monitor();
        let tuples = self.tuples.lock();
        let is_observer = |claim: &usize| matches!(self.system.program.claims[*claim].kind, ClaimKind::Observer(_));
        let observers: Vec<usize> = self.workers[0]
            .bank
            .member_claims()
            .enumerate()
            .filter(|(_, claim)| is_observer(claim))
            .map(|one| one.0)
            .collect();
        if observers.len() < 2 {
            return false;
        }
        let mut together = 0;
        let mut apart = HashSet::new();
        let mut bare = vec![0; self.layout.words];
        let rarity = (self.states() >> 16).next_power_of_two() as u64;
        for key in self.order.chunks_exact(self.layout.words) {
            bare.copy_from_slice(key);
            field.set(&mut bare, 0);
            let hash = hash_words(&bare);
            if (hash >> 32).is_multiple_of(rarity) {
                together += 1;
                apart.extend(observers.iter().map(|&member| (hash, member, tuples.get(field.get(key))[member])));
            }
        }
        together > apart.len()
    }
}
