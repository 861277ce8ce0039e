//! What comes after the safety searches: cycles, CTL and measures.

use super::Verification;
use crate::budget::Stop;
use crate::bytecode::{ClaimKind, Expected};
use crate::claims::{Letters, monitor, needs_cycles};
use crate::engine::{BreadthFirst, Evidence, Reverse, check_ctl, measure};
use crate::graph::{StoredGraph, cycles};
use crate::model::System;
use crate::space::Stepper;
use crate::verify::{Strategy, Verdict};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

/// From this many cycle claims on, one stored graph is cheaper than generating the steps for each.
const CLAIMS_FOR_A_GRAPH: usize = 3;

impl<'s> Verification<'s> {
    /// Decides what is left after the safety searches, but for the observers that those left `unchecked`.
    pub fn search_temporal<'r>(&self, reach: &mut BreadthFirst<'r>, unchecked: &[usize])
    where
        's: 'r,
    {
        let system: &'r System<'r> = self.system;
        let mut cyclic = self.claims(needs_cycles);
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
            match StoredGraph::build(system, &mut steppers.lock()[0], reach.states() / 2) {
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
        for (_, stop) in claims.iter().filter_map(attempt) {
            self.count(0, 0, Some(stop));
        }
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
        graph: &StoredGraph,
        reverse: &OnceLock<Result<Reverse, Stop>>,
    ) -> Result<(), Stop> {
        let system = self.system;
        let verdict = |holds| if holds { Verdict::Holds } else { Verdict::Fails };
        system.budget.check()?;
        match &system.program.claims[claim].kind {
            ClaimKind::Branching(temporal) => {
                let reverse = reverse.get_or_init(|| Reverse::of(graph, system)).as_ref().map_err(|stop| *stop)?;
                let mut letters = Letters::new(system, &temporal.atoms);
                let (holds, evidence) =
                    check_ctl(system, (graph, reverse), (temporal, &mut letters), self.options.witnesses)?;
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
