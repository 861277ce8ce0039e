//! One rank's part in the rounds of a search. What it says of the whole, it says alike on every rank.
//!
//! In a round, each rank expands some of its states of the current level, all exchange the successors, and each
//! inserts those that it got. Every message says how its sender stands, so that all ranks learn of a level's end,
//! a violation or a stop in the same round. A level is whole before the next begins, so runs are shortest.
//!
//! `join`, `do_round`, `better_plan` and `gather` exchange messages, so all ranks must call them together.

use super::Transport;
use super::messages::{Messenger, tell_all};
use crate::budget::Stop;
use crate::engine::explicit::safety::{BreadthFirst, Rounds};
use crate::model::Path;
use crate::reduce::Plan;
use serde::{Deserialize, Serialize};
use std::sync::atomic::Ordering::Relaxed;

/// How many words of keys a thread expands between two exchanges.
const ROUND: usize = 1 << 15;

/// How a rank stands after its expansions of a round.
#[derive(Serialize, Deserialize)]
struct Standing {
    stop: Option<Stop>,
    states: usize,
    /// How many states of the level it had left.
    waiting_before: usize,
    waiting_after: usize,
    /// The claims that it has just found broken.
    broken: Vec<usize>,
}

pub struct Rank<'s> {
    pub(super) own: BreadthFirst<'s>,
    pub(super) messenger: Messenger<'s>,
    /// Each broken claim with its run, until it is taken.
    counterexamples: Vec<(usize, Result<Path, Stop>)>,
    /// Those of all ranks, as of the last round.
    states: usize,
    is_complete: bool,
    /// A stop that the others have yet to hear of.
    own_stop: Option<Stop>,
}

impl<'s> Rank<'s> {
    /// `own` is this rank's search with all the first states, or what kept it from starting.
    pub fn join(own: Result<BreadthFirst<'s>, Stop>, transport: &'s dyn Transport) -> Result<Self, Stop> {
        let readiness = own.as_ref().map(|own| own.plan().studied.clone()).map_err(|stop| *stop);
        let studied = tell_all(transport, &readiness).into_iter().collect::<Result<Vec<Vec<bool>>, Stop>>()?;
        // Only a lack of memory that has since passed can give the ranks different plans.
        if studied.iter().any(|other| *other != studied[0]) {
            return Err(Stop::Memory);
        }

        // Every rank has all first states, and so has found the same claims broken in them.
        let mut own = own?;
        let counterexamples = own.take_counterexamples();
        let mut messenger = Messenger::new(own.key_values(), transport);
        let own_stop = messenger.drop_others_first_states(&mut own).err();
        Ok(Rank { own, messenger, counterexamples, states: 0, is_complete: false, own_stop })
    }

    /// Says how many states it has expanded.
    fn expand(&mut self) -> Result<usize, Stop> {
        if let Some(stop) = self.own_stop {
            return Err(stop);
        }
        self.own.require_whole_visited_set()?;
        self.own.system().budget.check()?;
        self.own.expand_on_all_threads(ROUND, 1)
    }

    /// For claims that some rank has found broken at a state of the level.
    fn trace_counterexamples(&mut self, claims: &[usize], level: usize) {
        let violations = self.own.take_violations();
        self.own.set_broken(claims);
        let budget = self.own.system().budget;
        for &claim in claims {
            let source =
                violations.iter().find(|violation| violation.claim == claim).and_then(|violation| violation.source);
            let path = budget.waived(|| self.walk_back(claim, source, level));
            self.counterexamples.push((claim, Ok(path)));
        }
    }

    /// Level by level, all ranks look among their states for one that leads to the last. A run that cannot be put
    /// together is given as an empty one, which no replay accepts.
    fn walk_back(&mut self, claim: usize, source: Option<usize>, level: usize) -> Path {
        let mut candidate = source.map(|source| self.own.layout().numbers(self.own.levels().key(source)));
        let mut trail = Vec::new();
        for level in (0..=level).rev() {
            let Some(state) = self.messenger.first_offer(self.own.layout(), candidate.take()) else {
                return Path::default();
            };
            // The other ranks would wait for ever for one that gave up here.
            self.messenger.make_fit(&mut self.own).expect("there is no memory left to put a counterexample together");
            if level > 0 {
                candidate = self.own.predecessor(level - 1, &state);
            }
            trail.push(state);
        }

        let last_step = self.own.breaking_step(claim, &trail[0]);
        self.own.run_along(&trail.concat(), last_step)
    }
}

impl Rounds for Rank<'_> {
    fn claims(&self) -> &[usize] {
        self.own.claims()
    }

    fn plan(&self) -> &Plan {
        self.own.plan()
    }

    fn states(&self) -> usize {
        self.states
    }

    fn is_complete(&self) -> bool {
        self.is_complete
    }

    fn do_round(&mut self) -> Result<(), Stop> {
        let level = self.own.levels().ends().len() - 1;
        let waiting_before = self.own.levels().waiting();
        let expanded = self.expand();
        let count = expanded.unwrap_or(0);
        let standing = Standing {
            stop: expanded.err(),
            states: self.own.states(),
            waiting_before,
            waiting_after: waiting_before - count,
            broken: self.own.violations().iter().map(|violation| violation.claim).collect(),
        };
        let parcels = if count > 0 { self.own.parcels() } else { Vec::new() };
        let (all, mail) = self.messenger.send_successors(self.own.layout(), &parcels, &standing);

        let stop = all.iter().find_map(|rank| rank.stop);
        self.states = all.iter().map(|rank| rank.states).sum();
        self.is_complete = stop.is_none() && all.iter().all(|rank| rank.waiting_before == 0);
        self.own.system().budget.states.store(self.states as u64, Relaxed);
        if stop.is_none() {
            self.own_stop = self.messenger.deliver(&mail, &mut self.own).err();
            self.own.finish_round(count, self.own.threads());
            if all.iter().all(|rank| rank.waiting_after == 0) {
                self.own.end_level();
            }
        }
        let is_stopped = stop.or(self.own_stop).is_some();
        if is_stopped {
            self.own.free_visited_set();
        }

        let mut broken: Vec<usize> = all.into_iter().flat_map(|rank| rank.broken).collect();
        broken.sort_unstable();
        broken.dedup();
        if !broken.is_empty() {
            self.trace_counterexamples(&broken, level);
            // A failure may end the run now. If this was the last round, the other claims are proved all the same.
            let is_done = !is_stopped && self.own.is_complete();
            self.is_complete = tell_all(self.messenger.transport, &is_done).into_iter().all(|is_done| is_done);
        }
        stop.map_or(Ok(()), Err)
    }

    fn take_counterexamples(&mut self) -> Vec<(usize, Result<Path, Stop>)> {
        std::mem::take(&mut self.counterexamples)
    }

    /// That of the rank which has studied the program most, if any rank finds that starting again will pay.
    fn better_plan(&mut self) -> Option<Plan> {
        let own_effort = self.own.better_plan().map(|plan| plan.effort);
        let effort = tell_all(self.messenger.transport, &own_effort).into_iter().flatten().max()?;
        Some(self.own.plan().with_effort(self.own.system(), effort))
    }
}
