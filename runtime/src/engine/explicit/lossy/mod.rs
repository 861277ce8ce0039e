//! Searches for models that do not fit. They find faults in bounded memory, and prove nothing.
//!
//! A long depth-first search can spend all its time under one early choice, and its runs are long. So each member of
//! a swarm first makes a few short, shallow searches, and only then one that is as large as its memory allows. Every
//! search has a [`System`] of its own, whose numberings it may drop whenever they grow too large.

mod depth_first;
mod fingerprint;
mod lassos;
mod order;
mod shorten;
mod stack;
mod swarm;

use super::claims_for;
use crate::bytecode::ClaimKind;
use crate::claims::{has_safety_part, needs_cycles};
use crate::engine::options::Options;
use crate::engine::summary::{Counts, SearchSummary};
use crate::engine::{Engine, Progress, Quota, Task};
use crate::ledger::{Ledger, Support};
use crate::model::System;
use crate::store::LossyStore;
use std::sync::atomic::Ordering::Relaxed;
use swarm::{LargestSearch, Members, SwarmRecord};

#[derive(Clone, Copy, Debug)]
pub struct Swarm {
    pub store: LossyStore,
    /// How many differently ordered searches share the memory.
    pub members: usize,
}

/// What the largest search may have left out.
#[derive(Clone, Copy, Debug)]
pub struct Loss {
    pub swarm: Swarm,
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

/// How far each search of one pass over the swarm may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pass {
    depth: usize,
    states: usize,
}

const LAST: Pass = Pass { depth: usize::MAX, states: usize::MAX };
const PASSES: [Pass; 7] = [
    Pass { depth: 4, states: 1 << 12 },
    Pass { depth: 16, states: 1 << 13 },
    Pass { depth: 64, states: 1 << 14 },
    Pass { depth: 256, states: 1 << 15 },
    Pass { depth: 2048, states: 1 << 17 },
    Pass { depth: 32_768, states: 1 << 19 },
    LAST,
];

/// What one slice does: one search of a pass for each member of the swarm.
#[derive(Clone, Copy)]
enum Slice {
    Safety {
        pass: usize,
    },
    /// For each claim about cycles.
    Cycles {
        pass: usize,
    },
}

pub struct LossyEngine<'s> {
    /// The one in whose numbers the results are given.
    system: &'s System<'s>,
    threads: usize,
    task: Task,
    swarm: Swarm,
    schedule: std::vec::IntoIter<Slice>,
    record: SwarmRecord,
    summary: SearchSummary,
}

fn schedule(task: Task) -> Vec<Slice> {
    let last = PASSES.len() - 1;
    let mut slices = Vec::new();
    if task == Task::Verify {
        for pass in 0..last {
            slices.extend([Slice::Safety { pass }, Slice::Cycles { pass }]);
        }
        // The last search for safety can take hours, and one for cycles ends much sooner.
        slices.push(Slice::Cycles { pass: last });
    }
    slices.push(Slice::Safety { pass: last });
    slices
}

impl<'s> LossyEngine<'s> {
    pub fn new(system: &'s System<'s>, options: &Options, task: Task, swarm: Swarm) -> Self {
        system.budget.states.store(0, Relaxed);
        LossyEngine {
            system,
            threads: options.threads,
            task,
            swarm,
            schedule: schedule(task).into_iter(),
            record: SwarmRecord::default(),
            summary: SearchSummary::default(),
        }
    }

    fn run(&self, slice: Slice, ledger: &Ledger) {
        let budget = self.system.budget;
        let claims = claims_for(self.system, self.task);
        let members =
            Members { system: self.system, threads: self.threads, swarm: self.swarm, ledger, record: &self.record };
        match slice {
            Slice::Safety { pass } => {
                budget.announce(if self.task == Task::Verify { "looking for faults" } else { "exploring" });
                members.each(pass, |assignment| {
                    members.search_for_safety(&ledger.open_among(&claims, has_safety_part), assignment)
                });
            }
            Slice::Cycles { pass } => {
                for claim in ledger.open_among(&claims, needs_cycles) {
                    budget.announce(format!("checking {}", self.system.program.claims[claim].name));
                    members.each(pass, |assignment| members.search_for_cycle(claim, assignment));
                }
            }
        }
    }
}

impl Engine for LossyEngine<'_> {
    fn supports(&self, claim: &ClaimKind) -> Support {
        if has_safety_part(claim) || needs_cycles(claim) { Support::OnlyRefutes } else { Support::Neither }
    }

    /// A depth-first search cannot be paused, so a slice takes no notice of the quota.
    fn advance(&mut self, _: Quota, ledger: &Ledger) -> Progress {
        let Some(slice) = self.schedule.next() else { return Progress::Finished };
        self.run(slice, ledger);

        let LargestSearch { counts, omissions, depth_limit } = *self.record.largest.lock();
        self.summary.counts = Counts { stop: *self.record.stop.lock(), ..counts };
        self.summary.loss = Some(Loss { swarm: self.swarm, omissions, depth_limit });
        Progress::Paused
    }

    fn summary(&self) -> &SearchSummary {
        &self.summary
    }
}
