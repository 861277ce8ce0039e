//! One breadth-first search on several processes. A state belongs to the rank that a hash of its values names.
//!
//! In a round, each rank expands some of its states of the current level, all exchange the successors, and each
//! inserts those that it got. Every message says how its sender stands, so that all ranks learn of a level's end,
//! a finding or a stop in the same round. A level is whole before the next begins, so runs are shortest.
//!
//! All reductions stay sound, since each chooses by a state's values alone, and all ranks have the same plan.

mod messages;
mod total;
mod trail;
mod translation;

pub use total::RankLoad;

use super::safety::BreadthFirst;
use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::claims::needs_cycles;
use crate::engine::{Evidence, Options};
use crate::model::System;
use crate::reduce::Plan;
use crate::space::Halt;
use crate::store::Interner;
use crate::verify::{Counts, Decision, Report, Verification, attempt, is_safety, shorten};
use messages::Messenger;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::sync::atomic::Ordering::Relaxed;

/// How many words of keys a thread expands between two exchanges.
const ROUND: usize = 1 << 15;

/// How the ranks reach each other. If one is lost, the transport must end them all.
pub trait Transport {
    fn rank(&self) -> usize;
    fn ranks(&self) -> usize;
    /// Sends one message to each rank, this one included, and waits for one from each.
    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;
}

/// Whether a partitioned search can prove the claim. Of the others, it looks for observers' error states.
pub fn is_provable_in_parts(kind: &ClaimKind) -> bool {
    is_safety(kind) && !needs_cycles(kind)
}

/// To be called by all ranks, with the same program and reductions. Only rank 0 gets the coverage of all.
pub fn verify_in_parts<'s>(
    system: &'s System<'s>,
    options: &Options,
    transport: &dyn Transport,
) -> (Report, Vec<RankLoad>) {
    let all = &system.program.claims;
    let claims: Vec<usize> = (0..all.len()).filter(|&claim| is_safety(&all[claim].kind)).collect();
    let mut report = Report { decisions: vec![Decision::default(); all.len()], ..Report::default() };
    let plan = Plan::new(system, &claims, options.reductions);
    let mut shares = Vec::new();
    let (_, used) = attempt(system, &claims, &mut report, (plan, None), |reduced, report, _| {
        Verification::with(reduced, options, &claims, report, Default::default(), |verification| {
            verification.run_partitioned(transport, &mut shares)
        })
    });
    // If the budget ends here, the longer runs stay.
    let _ = shorten(system, options, &mut report);
    (Report { reductions: used, ..report }, shares)
}

/// Counts the graph, as [`survey`](super::survey) does.
pub fn survey_in_parts<'s>(
    system: &'s System<'s>,
    options: &Options,
    transport: &dyn Transport,
) -> (Report, Vec<RankLoad>) {
    system.budget.announce("exploring");
    let mut plan = Plan::new(system, &[], options.reductions);
    'restart: loop {
        let system = system.reduced(plan);
        let tuples = Mutex::default();
        let report = Report { reductions: system.plan.used(), ..Report::default() };
        let mut part = match Rank::new(&system, &[], &tuples, options, transport) {
            Ok(part) => part,
            Err(stop) => {
                return (Report { counts: Counts { stop: Some(stop), ..report.counts }, ..report }, Vec::new());
            }
        };
        while !part.has_ended() {
            if let Some(better) = part.better_plan() {
                plan = better;
                continue 'restart;
            }
            part.advance();
        }
        let total = part.gather();
        let sizes = (total.counts.stop == Some(Stop::Memory)).then_some(total.coverage);
        return (Report { counts: total.counts, sizes, ..report }, total.shares);
    }
}

/// How a rank stands after its expansions of a round.
#[derive(Serialize, Deserialize)]
struct Standing {
    stop: Option<Stop>,
    states: usize,
    /// How many states of the level it had left before the round, and after it.
    waiting: [usize; 2],
    /// The claims that it has just found broken.
    broken: Vec<usize>,
}

/// One rank's part of a search. What it says of the whole, it says alike on every rank.
pub struct Rank<'s> {
    reach: BreadthFirst<'s>,
    messenger: Messenger<'s>,
    /// Each broken claim with its run, until it is taken.
    pub refutations: Vec<(usize, Evidence)>,
    /// Those of all ranks, as of the last round.
    states: usize,
    is_complete: bool,
    stop: Option<Stop>,
    /// A stop that the others have yet to hear of.
    own_stop: Option<Stop>,
}

impl<'s> Rank<'s> {
    /// Without claims, the states are only counted.
    pub fn new(
        system: &'s System<'s>,
        claims: &[usize],
        tuples: &'s Mutex<Interner>,
        options: &Options,
        transport: &'s dyn Transport,
    ) -> Result<Self, Stop> {
        let reach = BreadthFirst::new(system, claims, tuples, options, !claims.is_empty());
        let all = messages::tell_all(transport, &(reach.as_ref().err().copied(), system.plan.studied()));
        // Only a lack of memory that has since passed can give the ranks different plans.
        let other_plan = all.iter().any(|one| one.1 != all[0].1).then_some(Stop::Memory);
        all.iter().find_map(|one| one.0).or(other_plan).map_or(Ok(()), Err)?;
        let mut reach = reach?;
        // Every rank has all first states, and so has found the same claims broken in them.
        let findings = std::mem::take(&mut reach.findings);
        let refutations = findings.iter().map(|finding| (finding.claim, reach.evidence(finding))).collect();
        let mut messenger = Messenger::new(&reach, transport);
        messenger.keep_own(&mut reach);
        let own_stop = reach.refill().err();
        Ok(Rank { reach, messenger, refutations, states: 0, is_complete: false, stop: None, own_stop })
    }

    pub fn has_ended(&self) -> bool {
        self.is_complete || self.stop.is_some()
    }

    /// The plan of the rank that has studied the program most, if any rank finds that starting again will pay.
    pub fn better_plan(&mut self) -> Option<Plan> {
        if self.states < self.reach.pause {
            return None;
        }
        self.reach.pause *= 8;
        let efforts = messages::tell_all(self.messenger.transport, &self.reach.better_plan().map(|plan| plan.effort()));
        let system = self.reach.system;
        efforts.into_iter().flatten().max().map(|effort| system.plan.at_effort(system, effort))
    }

    /// Does one round.
    pub fn advance(&mut self) {
        let waiting = self.reach.waiting();
        let threads = self.reach.workers.len();
        let expanded = self.own_stop.map_or_else(|| self.expand(), Err);
        let count = expanded.unwrap_or(0);
        let standing = Standing {
            stop: expanded.err(),
            states: self.reach.states(),
            waiting: [waiting, waiting - count],
            broken: self.reach.findings.iter().map(|finding| finding.claim).collect(),
        };
        let (all, mail): (Vec<Standing>, _) = self.messenger.send_successors(&self.reach, &standing, count > 0);
        self.stop = all.iter().find_map(|one| one.stop);
        self.states = all.iter().map(|one| one.states).sum();
        self.is_complete = self.stop.is_none() && all.iter().all(|one| one.waiting[0] == 0);
        let level = self.reach.level_ends.len() - 1;
        if self.stop.is_none() {
            self.own_stop = self.messenger.deliver(&mail, &mut self.reach).err();
            self.reach.pass(count, threads);
            if all.iter().all(|one| one.waiting[1] == 0) {
                self.reach.end_level();
            }
        }
        if self.stop.or(self.own_stop).is_some() {
            self.reach.finish();
        }
        self.reach.system.budget.states.store(self.states as u64, Relaxed);
        let mut broken: Vec<usize> = all.into_iter().flat_map(|one| one.broken).collect();
        broken.sort_unstable();
        broken.dedup();
        if !broken.is_empty() {
            self.refute(&broken, level);
            // A failure may end the run now. If this was the last round, the other claims are proved all the same.
            let is_done = self.stop.or(self.own_stop).is_none() && self.reach.is_complete();
            self.is_complete =
                messages::tell_all(self.messenger.transport, &is_done).into_iter().all(|is_done| is_done);
        }
    }

    /// Says how many states it has expanded.
    fn expand(&mut self) -> Result<usize, Stop> {
        let reach = &mut self.reach;
        reach.system.budget.check()?;
        loop {
            let count = reach.waiting().min(reach.workers.len() * ROUND.div_ceil(reach.layout.words));
            match reach.expand_shared(count, 1) {
                Err(Halt::Narrow) => reach.widen()?,
                Err(Halt::Stop(stop)) => return Err(stop),
                Ok(()) => {
                    reach.take_findings(reach.workers.len());
                    return Ok(count);
                }
            }
        }
    }
}
