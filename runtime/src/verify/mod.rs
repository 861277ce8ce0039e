//! Verifies or counts one run: chooses the reductions, and gives the results in terms of the real system.

mod shorten;
mod verification;

pub use shorten::shorten;
pub use verification::{Verification, is_safety};

use crate::budget::Stop;
use crate::checkpoint::{Keeper, Progress, Restored};
use crate::engine::{BreadthFirst, Evidence, FIRST_PAUSE, Options, Readings};
use crate::ledger::{Shows, replay_run};
use crate::model::{Path, System, ticks_in};
use crate::reduce::{Plan, Reductions, realise};
use crate::space::Coverage;
use parking_lot::Mutex;
use verification::Keeping;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Fails,
    #[default]
    Unknown,
}

/// How claims about cycles are searched. Tests force each way, to hold them against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Auto,
    /// Each on the fly, from the states that the safety search found.
    Seeded,
    /// Each on the fly from the first states, and each observer in a safety search of its own.
    Separate,
    OnGraph,
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// A measure holds once it is complete and as pinned.
    pub verdict: Verdict,
    /// A counterexample or, for a claim that holds, a witness.
    pub evidence: Option<Evidence>,
    pub readings: Option<Readings>,
    /// Which of its code's notes were reached.
    pub notes: Vec<bool>,
    /// Those of the search that decided it, or of the last that tried.
    pub reductions: Reductions,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub states: u64,
    pub transitions: u64,
    pub deadlocks: u64,
    /// What ended a search early, if anything did.
    pub stop: Option<Stop>,
}

#[derive(Default)]
pub struct Report {
    pub counts: Counts,
    /// By claim.
    pub decisions: Vec<Decision>,
    /// Set if every state was seen.
    pub coverage: Option<Coverage>,
    /// What had been seen when memory ran out in a search of the system's states.
    pub sizes: Option<Coverage>,
    /// Those of the first search, which serve all claims.
    pub reductions: Reductions,
}

/// Counts the system's own graph.
pub fn explore<'s>(system: &'s System<'s>, options: &Options) -> Counts {
    survey(system, options).counts
}

/// The same, with the reductions that were used and what made the graph too large. It decides no claim.
pub fn survey<'s>(system: &'s System<'s>, options: &Options) -> Report {
    system.budget.announce("exploring");
    let mut plan = Plan::new(system, &[], options.reductions);
    'restart: loop {
        let system = system.reduced(plan);
        let tuples = Mutex::default();
        let mut report = Report { reductions: system.plan.used(), ..Report::default() };
        let mut reach = match BreadthFirst::new(&system, &[], &tuples, options, false) {
            Ok(reach) => reach,
            Err(stop) => return Report { counts: Counts { stop: Some(stop), ..Counts::default() }, ..report },
        };
        let mut pause = FIRST_PAUSE;
        let mut stop = None;
        while stop.is_none() && !reach.is_complete() {
            if reach.states() >= pause {
                pause *= 8;
                if let Some(better) = reach.better_plan() {
                    plan = better;
                    continue 'restart;
                }
            }
            stop = reach.advance().err();
        }
        report.sizes = (stop == Some(Stop::Memory)).then(|| reach.coverage());
        report.counts =
            Counts { states: reach.states() as u64, transitions: reach.transitions, deadlocks: reach.deadlocks, stop };
        return report;
    }
}

/// One search serves all claims, so it takes the reductions that are sound for all. Only if that does not fit
/// do the claims that allow more get a search of their own.
pub fn verify<'s>(system: &'s System<'s>, options: &Options) -> Report {
    verify_from(system, options, None, None)
}

/// The same, from where a checkpoint left off, and with checkpoints of the search that serves all claims.
pub fn verify_from<'s>(
    system: &'s System<'s>,
    options: &Options,
    restored: Option<Restored>,
    keeper: Option<&dyn Keeper>,
) -> Report {
    let all: Vec<usize> = (0..system.program.claims.len()).collect();
    let (mut report, start) = match restored {
        Some(Restored { report, rest: None }) => return report,
        Some(Restored { report, rest: Some((plan, progress)) }) => (report, (plan, Some(progress))),
        None => (
            Report { decisions: vec![Decision::default(); all.len()], ..Report::default() },
            (Plan::new(system, &all, options.reductions), None),
        ),
    };
    let (allowed, used) = attempt(system, &all, &mut report, start, |reduced, report, progress| {
        Verification::with(reduced, options, &all, report, Keeping::new(keeper, progress), Verification::run)
    });
    report.reductions = used;
    let allows_more = |&claim: &usize| {
        report.decisions[claim].verdict == Verdict::Unknown && options.reductions.sound_for(system, claim) != allowed
    };
    let others: Vec<usize> = all.iter().copied().filter(allows_more).collect();
    if report.counts.stop == Some(Stop::Memory) && Plan::new(system, &others, options.reductions).used() != used {
        let coverage = report.coverage.take();
        if !others.is_empty() {
            let plan = Plan::new(system, &others, options.reductions);
            attempt(system, &others, &mut report, (plan, None), |reduced, report, _| {
                Verification::with(reduced, options, &others, report, Keeping::default(), Verification::run)
            });
        }
        // What the other claims' code reached is not known, so it must not be missed.
        report.coverage = coverage;
        if report.decisions.iter().any(|decision| decision.verdict == Verdict::Unknown) {
            report.counts.stop.get_or_insert(Stop::Memory);
        }
    }
    // If the budget ends here, the longer runs stay.
    let _ = shorten(system, options, &mut report);
    report
}

/// Lets `decide` work on the claims in the reduced system, and again whenever it gives a better plan. Gives the
/// reductions that the claims allow, and those that were used.
pub fn attempt<'s>(
    system: &'s System<'s>,
    claims: &[usize],
    report: &mut Report,
    (mut plan, mut resumed): (Plan, Option<Progress>),
    mut decide: impl for<'r> FnMut(&'r System<'r>, &mut Report, Progress) -> Option<Plan>,
) -> (Reductions, Reductions) {
    let counts = if resumed.is_some() { Counts::default() } else { report.counts };
    loop {
        let reduced = system.reduced(plan);
        let open = claims.iter().copied().filter(|&claim| report.decisions[claim].verdict == Verdict::Unknown);
        let progress = resumed.take().unwrap_or_else(|| Progress { open: open.collect(), ..Progress::default() });
        let open = progress.open.clone();
        let better = decide(&reduced, report, progress);
        for claim in open {
            let decision = &mut report.decisions[claim];
            decision.reductions = reduced.plan.used();
            if !decision.reductions.names().is_empty() {
                system.budget.waived(|| realise_runs(system, &reduced, claim, decision));
            }
        }
        match better {
            Some(better) => {
                plan = better;
                report.counts = counts;
            }
            None => return (reduced.plan.allowed, reduced.plan.used()),
        }
    }
}

/// A run that the real system cannot follow is left as it is, and so fails its replay.
fn realise_runs<'s>(system: &'s System<'s>, reduced: &'s System<'s>, claim: usize, decision: &mut Decision) {
    let make_real = |path: &mut Path| {
        if let Ok(Some(real)) = realise(system, reduced, path) {
            *path = real;
        }
    };
    if let Some(Evidence { path, .. }) = &mut decision.evidence {
        let ends_in_a_leap = path.cycle.is_none() && ticks_in(path.labels[path.length()]) > 1;
        make_real(path);
        // The claim may be broken before the leap's last tick.
        if ends_in_a_leap
            && decision.verdict == Verdict::Fails
            && let Ok(Ok(shown)) = replay_run(system, path, Shows::Violation(claim))
            && let Some((position, _)) = shown.broken_at
        {
            path.states.truncate(position + 1);
            path.labels.truncate(position + 1);
        }
    }
    if let Some(Readings { least, most, .. }) = &mut decision.readings {
        least.iter_mut().map(|least| &mut least.1).chain(most.iter_mut().map(|most| &mut most.1)).for_each(make_real);
    }
}
