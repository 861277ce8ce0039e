//! Decides the claims that are about whole runs or about branching: cycles, CTL and measures.

use super::ctl::StoredPositions;
use super::extremes::extremes;
use super::local_search::Setting;
use super::measure::measure;
use super::recurrence::{Recurrence, SafetyStates};
use super::reversed::ReversedGraph;
use crate::budget::Stop;
use crate::bytecode::{Atoms, ClaimKind, Temporal};
use crate::claims::{Letters, Meter, Monitor, monitor, needs_cycles};
use crate::engine::ctl::check_ctl;
use crate::engine::options::{Options, Strategy};
use crate::engine::summary::Counts;
use crate::graph::{OnTheFly, StoredGraph, cycles};
use crate::ledger::Ledger;
use crate::model::System;
use crate::reduce::Plan;
use crate::space::{BoxedSpace, StateSpace};
use crate::store::Layout;
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::OnceLock;

/// From this many cycle claims on, one stored graph is cheaper than generating the steps for each.
const CLAIMS_FOR_A_GRAPH: usize = 3;

/// A shorter probe would find next to nothing.
const LEAST_PROBE: usize = 512;

pub struct TemporalChecks<'t, 's> {
    system: &'s System<'s>,
    options: &'t Options,
    plan: &'t Plan,
    ledger: &'t Ledger<'t>,
    counts: Mutex<Counts>,
}

/// A stored graph, with its edges reversed once some claim needs that.
struct SharedGraph {
    graph: StoredGraph,
    reversed: OnceLock<Result<ReversedGraph, Stop>>,
}

impl<'t, 's> TemporalChecks<'t, 's> {
    pub fn new(setting: &'t Setting<'s>, ledger: &'t Ledger<'t>, counts: Counts) -> Self {
        let Setting { system, options, plan } = setting;
        TemporalChecks { system, options, plan, ledger, counts: Mutex::new(counts) }
    }

    fn kind(&self, claim: usize) -> &'s ClaimKind {
        &self.system.program.claims[claim].kind
    }

    fn new_space(&self) -> BoxedSpace<'s> {
        self.plan.space(self.system, self.options.caches(self.system.budget))
    }

    fn monitor(&self, claim: usize) -> Box<dyn Monitor + 's> {
        monitor(self.system, claim).expect("a claim about cycles has a monitor")
    }

    fn announce(&self, claim: usize) {
        self.system.budget.announce(format!("checking {}", self.system.program.claims[claim].name));
    }

    /// Looks for a counterexample to each cycle claim, in `quota` states altogether. Gives the counts with its own.
    pub fn probe(self, claims: &[usize], lent: Option<&mut dyn StateSpace>, layout: &Layout, quota: usize) -> Counts {
        if claims.is_empty() {
            return self.counts.into_inner();
        }
        let mut own;
        let space: &mut dyn StateSpace = match lent {
            Some(space) => space,
            None => {
                own = self.new_space();
                &mut *own
            }
        };

        let given = OnTheFly { layout, reachable: None, quota: (quota / claims.len()).max(LEAST_PROBE) };
        for &claim in claims {
            if self.ledger.has_ended() {
                break;
            }
            self.announce(claim);
            let search = cycles::on_the_fly(self.system, space, &mut *self.monitor(claim), given);
            self.count(&search);
            if let Ok(witness @ Some(_)) = search.found {
                self.conclude(claim, witness);
            }
        }
        self.counts.into_inner()
    }

    /// Gives the counts with its own.
    pub fn decide(self, claims: &[usize], mut spaces: Vec<BoxedSpace<'s>>, safety: SafetyStates<'_, 's>) -> Counts {
        let cyclic = self.ledger.open_among(claims, needs_cycles);
        let on_graph = self.claims_for_the_graph(claims, &cyclic);
        if !on_graph.is_empty() && !self.ledger.has_ended() {
            spaces.resize_with(self.options.threads, || self.new_space());
            self.decide_on_graph(&on_graph, &mut spaces, safety);
        }

        // What did not fit beside the graph may fit without it.
        let reachable = if self.options.strategy == Strategy::Separate { None } else { Some(safety.states.keys) };
        let given = OnTheFly { layout: safety.states.layout, reachable, quota: usize::MAX };
        let spaces = Mutex::new(spaces);
        self.side_by_side(&self.ledger.open_among(&cyclic, |_| true), |claim| {
            let spare = spaces.lock().pop();
            let mut space = spare.unwrap_or_else(|| self.new_space());
            let result = self.decide_on_the_fly(claim, &mut *space, given);
            spaces.lock().push(space);
            result
        });
        self.counts.into_inner()
    }

    /// CTL and measures need edges. The cycle claims join them if the graph is there anyway, or if they are many.
    fn claims_for_the_graph(&self, claims: &[usize], cyclic: &[usize]) -> Vec<usize> {
        let mut on_graph =
            self.ledger.open_among(claims, |kind| kind.is_measure() || matches!(kind, ClaimKind::Branching(_)));
        // Runs that end in an error make CTL and measures meaningless, but a fair cycle is still a fault.
        if !self.ledger.is_free_of_errors() {
            on_graph.clear();
        }

        let takes_cycles = match self.options.strategy {
            Strategy::Auto => !on_graph.is_empty() || cyclic.len() >= CLAIMS_FOR_A_GRAPH,
            Strategy::OnGraph => true,
            Strategy::Seeded | Strategy::Separate => false,
        };
        if takes_cycles {
            on_graph.extend(cyclic);
            on_graph.sort_unstable();
        }
        on_graph
    }

    fn decide_on_graph(&self, claims: &[usize], spaces: &mut [BoxedSpace], safety: SafetyStates<'_, 's>) {
        self.system.budget.announce("storing the graph");
        let shared = match StoredGraph::build(self.system, spaces, safety.states.count() / 2) {
            Ok(graph) => SharedGraph { graph, reversed: OnceLock::new() },
            Err(stop) => return self.record_stop(stop),
        };
        self.prove_by_recurrence(claims, &shared.graph, safety);

        self.side_by_side(&self.ledger.open_among(claims, |_| true), |claim| {
            self.system.budget.check()?;
            match self.kind(claim) {
                ClaimKind::Branching(temporal) => self.decide_ctl(claim, temporal, &shared),
                ClaimKind::Measure(atoms) => self.decide_measure(claim, atoms, &shared.graph),
                ClaimKind::Extremes(atoms) => self.decide_extremes(claim, atoms, &shared.graph),
                _ => {
                    let mut monitor = self.monitor(claim);
                    self.conclude(claim, cycles::on_graph(self.system, &shared.graph, &mut *monitor)?);
                    self.ledger.note(claim, monitor.notes());
                    Ok(())
                }
            }
        });
    }

    /// What this leaves open, be it for a cycle or for the budget, is searched from the first states.
    fn prove_by_recurrence(&self, claims: &[usize], graph: &StoredGraph, safety: SafetyStates<'_, 's>) {
        let observers: Vec<usize> = claims.iter().copied().filter(|&claim| safety.follow(self.system, claim)).collect();
        // Observers that are renamed with a state have a say in which member of its orbit is stored.
        if observers.is_empty() || self.plan.has_symmetry() || !self.options.memoise {
            return;
        }
        let Ok(recurrence) = Recurrence::new(self.system, graph, safety, self.options.threads) else { return };
        self.side_by_side(&observers, |claim| {
            if recurrence.proves(claim) == Ok(true) {
                self.ledger.prove(&[claim]);
            }
            Ok(())
        });
    }

    fn decide_ctl(&self, claim: usize, temporal: &'s Temporal, shared: &SharedGraph) -> Result<(), Stop> {
        let reversed = shared.reversed.get_or_init(|| ReversedGraph::of(&shared.graph, self.system));
        let reversed = reversed.as_ref().map_err(|stop| *stop)?;
        let mut letters = Letters::new(self.system, &temporal.atoms);
        let positions = StoredPositions::new(self.system, &shared.graph, reversed, &mut letters)?;
        let (holds, path) = check_ctl(positions, temporal, self.options.witnesses)?;
        self.ledger.decide(claim, self.plan, holds, path);
        self.ledger.note(claim, letters.notes());
        Ok(())
    }

    fn decide_measure(&self, claim: usize, atoms: &'s Atoms, graph: &StoredGraph) -> Result<(), Stop> {
        let mut letters = Letters::new(self.system, atoms);
        match measure(self.system, graph, &mut letters)? {
            Ok(readings) => self.ledger.measure(claim, self.plan, &readings),
            Err(evidence) => self.ledger.refute(claim, self.plan, evidence.path),
        }
        self.ledger.note(claim, letters.notes());
        Ok(())
    }

    fn decide_extremes(&self, claim: usize, atoms: &'s Atoms, graph: &StoredGraph) -> Result<(), Stop> {
        let mut meter = Meter::new(self.system, atoms);
        match extremes(self.system, graph, &mut meter)? {
            Ok(readings) => self.ledger.measure(claim, self.plan, &readings),
            Err(evidence) => self.ledger.refute(claim, self.plan, evidence.path),
        }
        self.ledger.note(claim, meter.notes());
        Ok(())
    }

    fn decide_on_the_fly(&self, claim: usize, space: &mut dyn StateSpace, given: OnTheFly) -> Result<(), Stop> {
        let mut monitor = self.monitor(claim);
        let search = cycles::on_the_fly(self.system, space, &mut *monitor, given);
        self.count(&search);
        self.ledger.note(claim, monitor.notes());
        self.conclude(claim, search.found?);
        Ok(())
    }

    /// After a search for cycles that came to its end.
    fn conclude(&self, claim: usize, counterexample: Option<cycles::Witness>) {
        match counterexample {
            Some(Ok(evidence)) => self.ledger.refute(claim, self.plan, evidence.path),
            Some(Err(stop)) => self.ledger.refute_without_run(claim, stop),
            None => self.ledger.prove(&[claim]),
        }
    }

    /// Runs a search for each claim, at the same time if there are threads for it.
    fn side_by_side(&self, claims: &[usize], search: impl Fn(usize) -> Result<(), Stop> + Sync) {
        let try_one = |claim: usize| {
            self.announce(claim);
            if self.ledger.has_ended() { Ok(()) } else { search(claim) }
        };

        let mut left = claims.to_vec();
        if self.options.threads > 1 && claims.len() > 1 {
            let results: Vec<_> = claims.par_iter().with_max_len(1).map(|&claim| try_one(claim)).collect();
            // Those that ran out of memory together get another try alone.
            left = claims.iter().zip(results).filter(|(_, result)| result.is_err()).map(|(&claim, _)| claim).collect();
        }
        for claim in left {
            if let Err(stop) = try_one(claim) {
                self.record_stop(stop);
            }
        }
    }

    /// On a tie the counts stay those of the safety search, which leaves out idle ticks as `explore` does.
    fn count(&self, search: &cycles::CycleSearch) {
        let states = search.states as u64;
        let mut counts = self.counts.lock();
        if states > counts.states {
            counts.include(Counts { states, transitions: search.transitions as u64, ..Counts::default() });
        }
    }

    fn record_stop(&self, stop: Stop) {
        self.counts.lock().stop = Some(stop);
    }
}
