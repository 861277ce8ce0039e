//! One depth-first search over a lossy store.
//!
//! The stack holds only the states of the current run. A state is expanded again when the search comes back to it,
//! unless it is known to have no unseen successor left.

use super::order::Chooser;
use super::stack::SearchStack;
use super::{Assignment, Loss, LossyEngine, shorten};
use crate::budget::Stop;
use crate::model::{LocalId, Path, START, System};
use crate::store::LossySet;
use crate::verify::Counts;
use parking_lot::Mutex;
use std::sync::atomic::Ordering::Relaxed;

/// Every so many expansions, the search looks at what it holds.
const PERIOD: usize = 256;

struct DepthFirst<'d, 's> {
    hunt: &'d LossyEngine<'s>,
    plan: Assignment,
    stack: SearchStack<'d>,
    chooser: Chooser,
    seen: LossySet,
    /// For each state on the stack below the top: whether it is worth coming back to.
    has_more: Vec<bool>,
    most_depth: usize,
    depth_limit: Option<usize>,
    counts: Counts,
    expansions: usize,
    /// When it last started afresh, and how many bytes that left numbered.
    afresh: (usize, usize),
}

impl LossyEngine<'_> {
    pub fn dive(&self, claims: &[usize], plan: Assignment) -> Result<(), Stop> {
        if self.has_seen_all.load(Relaxed) {
            return Ok(());
        }
        // Of the room, half is for the store and a sixth for the stack. The numberings get little, as the
        // stepper takes twice as much again and their sizes are only estimates.
        let own = System::new(self.system.program, self.system.budget);
        let tuples = Mutex::default();
        let mut dive = DepthFirst {
            hunt: self,
            plan,
            stack: SearchStack::new(&own, claims, &tuples, (plan.room / 32).min(1 << 30), plan.seed),
            chooser: Chooser::new(plan.order, plan.seed),
            seen: LossySet::new(self.swarm.store, plan.share / 2)?,
            has_more: Vec::new(),
            most_depth: plan.round.depth,
            depth_limit: None,
            counts: Counts::default(),
            expansions: 0,
            afresh: (0, 0),
        };
        let end = dive.search_from_each_start();
        let is_whole = end.is_ok() && dive.depth_limit.is_none() && !dive.seen.is_filter();
        let mut largest = self.largest.lock();
        if is_whole || !self.has_seen_all.load(Relaxed) && dive.counts.states >= largest.0.states {
            *largest = (dive.counts, Loss { omissions: dive.seen.omissions(), depth_limit: dive.depth_limit });
        }
        self.has_seen_all.fetch_or(is_whole, Relaxed);
        end
    }
}

impl DepthFirst<'_, '_> {
    /// The first states are counted through, not listed: there may be too many.
    fn search_from_each_start(&mut self) -> Result<(), Stop> {
        let system = self.stack.system;
        let spell = |(instance, starts): (u32, Vec<LocalId>)| -> Vec<Vec<u64>> {
            starts.into_iter().map(|local| system.locals_of(instance).lock().get(local).to_vec()).collect()
        };
        let mut starts: Vec<_> = (0..).zip(system.local_starts()).map(spell).collect();
        for starts in &mut starts {
            let first = self.chooser.first_of(starts.len());
            starts.rotate_left(first);
        }
        let mut digits = vec![0; starts.len()];
        loop {
            for nth in 0.. {
                let number = |instance: usize| {
                    system.locals_of(instance as u32).lock().intern(&starts[instance][digits[instance]])
                };
                let locals: Vec<LocalId> = (0..starts.len()).map(number).collect();
                let exists = self.stack.push_start(&locals, nth);
                for breach in &self.stack.breaches {
                    let path = Path { states: vec![locals.clone()], labels: vec![START], cycle: None };
                    self.hunt.refute(breach.claim, system, path);
                }
                if !exists {
                    break;
                }
                self.search()?;
            }
            let Some(turning) = (0..starts.len()).rfind(|&at| digits[at] + 1 < starts[at].len()) else { return Ok(()) };
            digits[turning] += 1;
            digits[turning + 1..].fill(0);
        }
    }

    /// Searches from the one state on the stack, and leaves the stack empty.
    fn search(&mut self) -> Result<(), Stop> {
        let print = self.stack.print(0);
        if self.seen.contains(print) {
            self.keep_within_bounds()?;
            self.stack.truncate(0);
            return Ok(());
        }
        self.enter(print)?;
        let mut is_new = true;
        loop {
            self.keep_within_bounds()?;
            let top = self.has_more.len();
            let (diagnosis, transitions) = self.stack.expand(top)?;
            for &print in &self.stack.prints {
                self.seen.prefetch(print);
            }
            if is_new {
                self.counts.transitions += transitions as u64;
                self.counts.deadlocks += u64::from(diagnosis.is_deadlock);
                self.stack.judge(top, diagnosis);
                if !self.stack.breaches.is_empty() {
                    self.report_breaches()?;
                }
            }
            match self.choose() {
                Some((step, has_more)) if top < self.most_depth => {
                    self.enter(self.stack.prints[step])?;
                    self.stack.push_step(step);
                    self.has_more.push(has_more);
                    is_new = true;
                }
                unseen => {
                    self.depth_limit = unseen.map(|_| self.most_depth).or(self.depth_limit);
                    let back = self.has_more.iter().rposition(|&has_more| has_more);
                    self.has_more.truncate(back.unwrap_or(0));
                    self.stack.truncate(back.map_or(0, |back| back + 1));
                    if back.is_none() {
                        return Ok(());
                    }
                    is_new = false;
                }
            }
        }
    }

    fn enter(&mut self, print: u64) -> Result<(), Stop> {
        if self.counts.states >= self.plan.round.states as u64 {
            return Err(Stop::Quota);
        }
        self.seen.insert(print)?;
        self.counts.states += 1;
        if self.counts.states.is_multiple_of(PERIOD as u64) {
            self.stack.system.budget.states.fetch_add(PERIOD as u64, Relaxed);
        }
        Ok(())
    }

    /// The step to take next, and whether there are other unseen ones.
    #[inline]
    fn choose(&mut self) -> Option<(usize, bool)> {
        let mut best = (0, 0);
        let mut unseen = 0;
        for (step, &print) in self.stack.prints.iter().enumerate() {
            if !self.seen.contains(print) {
                let rank = self.chooser.rank(self.stack.system, step, self.stack.out.labels[step]);
                best = best.max((rank, step));
                unseen += 1;
            }
        }
        (unseen > 0).then_some((best.1, unseen > 1))
    }

    /// Leaves the stack as it was.
    #[cold]
    fn report_breaches(&mut self) -> Result<(), Stop> {
        let claims: Vec<usize> = self.stack.breaches.iter().map(|breach| breach.claim).collect();
        for claim in claims.into_iter().filter(|&claim| self.hunt.is_open(claim)) {
            if let Some(path) = shorten::counterexample(self.hunt, &mut self.stack, claim) {
                self.hunt.refute(claim, self.stack.system, path);
            }
            if self.hunt.has_ended.load(Relaxed) {
                return Err(Stop::Quota);
            }
            self.stack.expand(self.has_more.len())?;
        }
        Ok(())
    }

    #[inline]
    fn keep_within_bounds(&mut self) -> Result<(), Stop> {
        self.expansions += 1;
        match self.stack.system.budget.check() {
            // The sizes are estimates. Starting afresh may mend a wrong one, but must not become all that is done.
            Err(Stop::Memory) if self.expansions - self.afresh.0 > PERIOD + self.has_more.len() / 8 => {
                self.stack.room -= self.stack.room / 4;
                self.start_afresh();
            }
            other => other?,
        }
        if self.expansions.is_multiple_of(PERIOD) { self.tidy() } else { Ok(()) }
    }

    #[cold]
    fn tidy(&mut self) -> Result<(), Stop> {
        if self.hunt.has_ended.load(Relaxed) || self.hunt.has_seen_all.load(Relaxed) {
            return Err(Stop::Quota);
        }
        self.most_depth = self.most_depth.min(self.plan.room / 6 / (self.stack.layout.words * 8 + 1));
        if self.stack.bytes() > self.stack.room.max(self.afresh.1 + self.afresh.1 / 2) {
            self.start_afresh();
        } else if (self.expansions / PERIOD).is_multiple_of((self.stack.room / 256 / PERIOD).max(16)) {
            self.stack.renew_claims();
        }
        Ok(())
    }

    fn start_afresh(&mut self) {
        self.stack.start_afresh();
        self.chooser.forget();
        self.afresh = (self.expansions, self.stack.bytes());
        // The stack's own local states cannot be dropped.
        if self.afresh.1 > self.stack.room / 2 {
            self.most_depth = self.most_depth.min(self.has_more.len().max(PERIOD));
        }
    }
}
