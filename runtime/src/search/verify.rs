//! Decides the claims of one run: which search does what, in which order, and when `holds` may be said.
//!
//! The safety search comes first and is shared. Nothing holds until it has covered every state without an
//! error, so a claim only ever gets `holds` in [`Verification::conclude`] or after it.

use super::coverage::Coverage;
use super::ctl::{self, Reverse};
use super::graph::Graph;
use super::measure::{Readings, measure};
use super::reach::Reach;
use super::{Evidence, Options, cycles};
use crate::budget::Stop;
use crate::bytecode::{ClaimKind, Expected};
use crate::store::Layout;
use crate::system::{Stepper, System};
use crate::watch::{Letters, monitor, needs_cycles};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub states: u64,
    pub transitions: u64,
    pub deadlocks: u64,
    /// What ended a search early, if anything did.
    pub stop: Option<Stop>,
}

pub struct Report {
    pub counts: Counts,
    /// By claim.
    pub decisions: Vec<Decision>,
    /// Set if every state was seen.
    pub coverage: Option<Coverage>,
}

/// The safety search pauses at this many states, and then at every eightfold, for a look at other things.
const FIRST_PAUSE: usize = 1 << 15;
/// From this many cycle claims on, one stored graph is cheaper than generating the steps for each.
const CLAIMS_FOR_A_GRAPH: usize = 3;

/// Counts the system's own graph.
pub fn explore<'s>(system: &'s System<'s>, options: &Options) -> Counts {
    system.budget.announce("exploring");
    let tuples = Mutex::default();
    let mut reach = match Reach::new(system, &[], &tuples, options) {
        Ok(reach) => reach,
        Err(stop) => return Counts { stop: Some(stop), ..Counts::default() },
    };
    let stop = std::iter::from_fn(|| (!reach.is_complete()).then(|| reach.advance())).find_map(Result::err);
    Counts { states: reach.states() as u64, transitions: reach.transitions, deadlocks: reach.deadlocks, stop }
}

struct Verification<'s> {
    system: &'s System<'s>,
    options: Options,
    report: Mutex<Report>,
    /// Set by an unexpected failure, unless the run is to keep going.
    has_ended: AtomicBool,
}

enum SafetyEnd {
    Complete,
    /// Nothing was left to find, or the run has ended.
    Early,
    Bloated,
    Stopped(Stop),
}

pub fn verify<'s>(system: &'s System<'s>, options: &Options) -> Report {
    let claims = &system.program.claims;
    let report =
        Report { counts: Counts::default(), decisions: vec![Decision::default(); claims.len()], coverage: None };
    let verification = Verification { system, options: *options, report: Mutex::new(report), has_ended: false.into() };
    verification.run();
    verification.report.into_inner()
}

impl<'s> Verification<'s> {
    fn claims(&self, wanted: impl Fn(&ClaimKind) -> bool) -> Vec<usize> {
        let (claims, report) = (&self.system.program.claims, self.report.lock());
        (0..claims.len())
            .filter(|&claim| wanted(&claims[claim].kind) && report.decisions[claim].verdict == Verdict::Unknown)
            .collect()
    }

    fn has_error(&self) -> bool {
        let is_error = |(claim, decision): (&crate::bytecode::Claim, &Decision)| {
            matches!(claim.kind, ClaimKind::NoError) && decision.verdict == Verdict::Fails
        };
        self.system.program.claims.iter().zip(&self.report.lock().decisions).any(is_error)
    }

    fn decide(&self, claim: usize, verdict: Verdict, evidence: Option<Evidence>) {
        if verdict == Verdict::Fails
            && self.system.program.claims[claim].expected != Expected::Fails
            && !self.options.keep_going
        {
            self.has_ended.store(true, Relaxed);
        }
        let decision = &mut self.report.lock().decisions[claim];
        (decision.verdict, decision.evidence) = (verdict, evidence);
    }

    fn note(&self, claim: usize, reached: &[bool]) {
        let notes = &mut self.report.lock().decisions[claim].notes;
        notes.resize(reached.len(), false);
        notes.iter_mut().zip(reached).for_each(|(all, one)| *all |= one);
    }

    fn count(&self, states: usize, transitions: u64, stop: Option<Stop>) {
        let counts = &mut self.report.lock().counts;
        (counts.states, counts.transitions) = (counts.states.max(states as u64), counts.transitions.max(transitions));
        counts.stop = stop.or(counts.stop);
    }

    fn run(&self) {
        let is_observer = |kind: &ClaimKind| matches!(kind, ClaimKind::Observer(_));
        let is_safety =
            |kind: &ClaimKind| !matches!(kind, ClaimKind::Linear(_) | ClaimKind::Branching(_) | ClaimKind::Measure(_));
        let mut is_shared = self.options.strategy != Strategy::Separate;
        loop {
            let (tuples, claims) =
                (Mutex::default(), self.claims(|kind| is_safety(kind) && (is_shared || !is_observer(kind))));
            let mut reach = match Reach::new(self.system, &claims, &tuples, &self.options) {
                Ok(reach) => reach,
                Err(stop) => return self.count(0, 0, Some(stop)),
            };
            match self.search_safety(&mut reach, &claims, true) {
                SafetyEnd::Bloated => is_shared = false,
                SafetyEnd::Early => return,
                SafetyEnd::Stopped(stop) => {
                    let layout = reach.layout.clone();
                    drop(reach);
                    // A depth-first search may still find a cycle where all states did not fit.
                    let mut stepper = self.options.stepper(self.system);
                    return self.probe(&mut stepper, &layout, if stop == Stop::Memory { usize::MAX } else { 0 });
                }
                SafetyEnd::Complete => {
                    self.report.lock().coverage =
                        Some(Coverage::gather(self.system, reach.workers.iter().map(|worker| &worker.stepper.marks)));
                    reach.finish();
                    self.conclude(&claims);
                    let mut unchecked = Vec::new();
                    for observer in if is_shared { Vec::new() } else { self.claims(is_observer) } {
                        unchecked.extend((!self.search_alone(observer)).then_some(observer));
                    }
                    return self.search_temporal(reach, &unchecked);
                }
            }
        }
    }

    /// Says whether the observer's own safety search was complete.
    fn search_alone(&self, observer: usize) -> bool {
        let tuples = Mutex::default();
        let end = match Reach::new(self.system, &[observer], &tuples, &self.options) {
            Ok(mut reach) => self.search_safety(&mut reach, &[observer], false),
            Err(stop) => SafetyEnd::Stopped(stop),
        };
        match end {
            SafetyEnd::Complete => self.conclude(&[observer]),
            SafetyEnd::Stopped(stop) => self.count(0, 0, Some(stop)),
            _ => {}
        }
        matches!(end, SafetyEnd::Complete)
    }

    fn search_safety<'r>(&self, reach: &mut Reach<'r>, claims: &[usize], is_first: bool) -> SafetyEnd
    where
        's: 'r,
    {
        self.system.budget.announce("checking safety");
        let (mut pause, mut stop, mut open) = (FIRST_PAUSE, None, claims.len());
        let end = loop {
            for finding in std::mem::take(&mut reach.findings) {
                open -= 1;
                // What was found is reported even if the budget has ended meanwhile.
                self.decide(
                    finding.claim,
                    Verdict::Fails,
                    Some(self.system.budget.waived(|| reach.evidence(&finding))),
                );
            }
            if let Some(stop) = stop {
                break SafetyEnd::Stopped(stop);
            } else if reach.is_complete() {
                break SafetyEnd::Complete;
            } else if self.has_ended.load(Relaxed) || open == 0 && (!is_first || self.claims(|_| true).is_empty()) {
                break SafetyEnd::Early;
            } else if is_first && reach.states() >= pause {
                pause *= 8;
                if self.options.strategy == Strategy::Auto && reach.is_bloated() {
                    break SafetyEnd::Bloated;
                }
                let quota = reach.states() / 32;
                self.probe(&mut reach.workers[0].stepper, &reach.layout, quota);
                self.system.budget.announce("checking safety");
                continue;
            }
            stop = reach.advance().err();
        };
        reach.workers.iter().flat_map(|worker| worker.bank.notes()).for_each(|(claim, notes)| self.note(claim, notes));
        self.count(reach.states(), reach.transitions, stop);
        end
    }

    /// After a complete safety search: the claims that it alone decides hold, unless there is an error.
    fn conclude(&self, searched: &[usize]) {
        if !self.has_error() {
            let open = self.claims(|kind| !needs_cycles(kind));
            open.into_iter()
                .filter(|claim| searched.contains(claim))
                .for_each(|claim| self.decide(claim, Verdict::Holds, None));
        }
    }

    /// Looks for a counterexample to each cycle claim, in `quota` states altogether.
    fn probe<'r>(&self, stepper: &mut Stepper<'r>, layout: &Layout, quota: usize)
    where
        's: 'r,
    {
        let claims = self.claims(needs_cycles);
        for &claim in claims.iter().take_while(|_| quota > 0 && !self.has_ended.load(Relaxed)) {
            self.system.budget.announce(format!("checking {}", self.system.program.claims[claim].name));
            let mut monitor = monitor(self.system, claim, false).expect("a claim about cycles has a monitor");
            let (found, states) = cycles::on_the_fly(
                self.system,
                stepper,
                &mut *monitor,
                (layout, None),
                (quota / claims.len()).max(512),
            );
            self.count(states, 0, None);
            if let Ok(Some(evidence)) = found {
                self.decide(claim, Verdict::Fails, Some(evidence));
            }
        }
    }

    /// Decides what is left after the safety searches, but for the observers that those left `unchecked`.
    fn search_temporal<'r>(&self, mut reach: Reach<'r>, unchecked: &[usize])
    where
        's: 'r,
    {
        let (system, mut cyclic): (&'r System<'r>, _) = (self.system, self.claims(needs_cycles));
        cyclic.retain(|claim| !unchecked.contains(claim));
        let mut stored = self.claims(|kind| matches!(kind, ClaimKind::Branching(_) | ClaimKind::Measure(_)));
        let steppers: Mutex<Vec<Stepper>> = Mutex::new(reach.workers.drain(..).map(|worker| worker.stepper).collect());
        if self.has_error() {
            // Runs that end in an error make CTL and measures meaningless, but a fair cycle is still a fault.
            stored.clear();
        }
        let wants_graph = match self.options.strategy {
            Strategy::Auto => !stored.is_empty() || cyclic.len() >= CLAIMS_FOR_A_GRAPH,
            strategy => !stored.is_empty() || strategy == Strategy::OnGraph,
        };
        if wants_graph && !self.has_ended.load(Relaxed) {
            system.budget.announce("storing the graph");
            match Graph::build(system, &mut steppers.lock()[0], reach.states() / 2) {
                Ok(graph) => {
                    if matches!(self.options.strategy, Strategy::Auto | Strategy::OnGraph) {
                        stored.extend(&cyclic);
                        stored.sort_unstable();
                    }
                    let reverse = OnceLock::new();
                    self.each(&stored, |claim| self.decide_on_graph(claim, &graph, &reverse));
                }
                Err(stop) => self.count(0, 0, Some(stop)),
            }
        }
        // What did not fit beside the graph may fit without it.
        cyclic.retain(|&claim| self.report.lock().decisions[claim].verdict == Verdict::Unknown);
        let reachable = (self.options.strategy != Strategy::Separate).then_some(&reach.order[..]);
        self.each(&cyclic, |claim| {
            let mut stepper = steppers.lock().pop().unwrap_or_else(|| self.options.stepper(system));
            let mut monitor = monitor(system, claim, false).expect("a claim about cycles has a monitor");
            let (found, states) =
                cycles::on_the_fly(system, &mut stepper, &mut *monitor, (&reach.layout, reachable), usize::MAX);
            steppers.lock().push(stepper);
            self.count(states, 0, None);
            self.note(claim, monitor.notes());
            found.map(|evidence| self.decide_cycles(claim, evidence))
        });
        if self.claims(|_| true).is_empty() {
            self.report.lock().counts.stop = None;
        }
    }

    /// Runs a search for each claim, side by side if there are threads for it.
    fn each(&self, claims: &[usize], search: impl Fn(usize) -> Result<(), Stop> + Sync) {
        let attempt = |&claim: &usize| {
            self.system.budget.announce(format!("checking {}", self.system.program.claims[claim].name));
            if self.has_ended.load(Relaxed) { None } else { search(claim).err().map(|stop| (claim, stop)) }
        };
        let mut claims = claims.to_vec();
        if self.options.threads > 1 && claims.len() > 1 {
            // Those that ran out of memory together get another try alone.
            claims = claims.par_iter().with_max_len(1).filter_map(attempt).map(|stopped| stopped.0).collect();
        }
        claims.iter().filter_map(attempt).for_each(|(_, stop)| self.count(0, 0, Some(stop)));
    }

    fn decide_cycles(&self, claim: usize, evidence: Option<Evidence>) {
        match evidence {
            Some(_) => self.decide(claim, Verdict::Fails, evidence),
            None if self.has_error() => {}
            None => self.decide(claim, Verdict::Holds, None),
        }
    }

    fn decide_on_graph(
        &self,
        claim: usize,
        graph: &Graph,
        reverse: &OnceLock<Result<Reverse, Stop>>,
    ) -> Result<(), Stop> {
        let (system, verdict) = (self.system, |holds| if holds { Verdict::Holds } else { Verdict::Fails });
        system.budget.check()?;
        match &system.program.claims[claim].kind {
            ClaimKind::Branching(temporal) => {
                let reverse = reverse.get_or_init(|| Reverse::of(graph, system)).as_ref().map_err(|stop| *stop)?;
                let mut letters = Letters::new(system, &temporal.atoms);
                let (holds, evidence) =
                    ctl::check(system, (graph, reverse), (temporal, &mut letters), self.options.witnesses)?;
                self.decide(claim, verdict(holds), evidence);
                self.note(claim, letters.notes());
            }
            ClaimKind::Measure(atoms) => {
                let mut letters = Letters::new(system, atoms);
                match measure(system, graph, &mut letters)? {
                    Err(evidence) => self.decide(claim, Verdict::Fails, Some(evidence)),
                    Ok(readings) => {
                        let found = readings
                            .least
                            .as_ref()
                            .zip(readings.most.as_ref())
                            .map(|(least, most)| Expected::Readings(least.0, most.0));
                        let expected = system.program.claims[claim].expected;
                        self.decide(claim, verdict(expected == Expected::Anything || found == Some(expected)), None);
                        self.report.lock().decisions[claim].readings = Some(readings);
                    }
                }
                self.note(claim, letters.notes());
            }
            _ => {
                let mut monitor = monitor(system, claim, false).expect("a claim about cycles has a monitor");
                self.decide_cycles(claim, cycles::on_graph(system, graph, &mut *monitor, true)?);
                self.note(claim, monitor.notes());
            }
        }
        Ok(())
    }
}
