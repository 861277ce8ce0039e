//! Proves observers with `pending` or `accepting` states from what the safety search has found.
//!
//! That search has every pair of a state and an observer's state that can be reached. So no way to a cycle need be
//! searched, but only the cycles through those pairs whose state is recurrent.

use crate::budget::Stop;
use crate::bytecode::{Automaton, ClaimKind};
use crate::claims::{CycleObserver, DONE, MonitorTuples, Observer};
use crate::graph::{RecurrentPart, Seeds, StoredGraph, cycles};
use crate::model::System;
use rayon::prelude::*;

/// So many keys are looked up at a time.
const PIECE: usize = 4096;

/// All that a complete safety search has stored.
#[derive(Clone, Copy)]
pub struct SafetyStates<'k, 's> {
    pub states: Seeds<'k>,
    /// What the last field of a key stands for.
    pub tuples: &'k MonitorTuples<'s>,
}

impl<'s> SafetyStates<'_, 's> {
    /// A claim's position in the tuples and its automaton, if it is an observer that they show in full.
    fn observer(self, system: &'s System<'s>, claim: usize) -> Option<(usize, &'s Automaton)> {
        let kind = &system.program.claims[claim].kind;
        let (ClaimKind::Observer(automaton), None) = (kind, system.program.premise_of(kind)) else { return None };
        Some((self.tuples.members().iter().position(|&member| member == claim)?, automaton))
    }

    pub fn follow(self, system: &'s System<'s>, claim: usize) -> bool {
        self.observer(system, claim).is_some()
    }
}

pub struct Recurrence<'k, 's> {
    system: &'s System<'s>,
    safety: SafetyStates<'k, 's>,
    part: RecurrentPart,
    /// Each a node of the part, and the number of a tuple with which it is reached.
    pairs: Vec<(u32, u32)>,
}

impl<'k, 's> Recurrence<'k, 's> {
    /// The safety search must have had the system's states just as the graph has them.
    pub fn new(
        system: &'s System<'s>,
        graph: &StoredGraph,
        safety: SafetyStates<'k, 's>,
        threads: usize,
    ) -> Result<Self, Stop> {
        let Seeds { keys, layout } = safety.states;
        let part = RecurrentPart::of(graph, graph.layout.joined(layout), system.budget)?;

        let find = |keys| part.find(Seeds { keys, layout });
        let piece = PIECE * layout.words;
        let pairs = if threads > 1 {
            keys.par_chunks(piece).flat_map_iter(find).collect()
        } else {
            keys.chunks(piece).flat_map(find).collect()
        };
        Ok(Recurrence { system, safety, part, pairs })
    }

    /// Whether the claim is an observer that accepts no fair cycle.
    pub fn proves(&self, claim: usize) -> Result<bool, Stop> {
        let Some((position, automaton)) = self.safety.observer(self.system, claim) else { return Ok(false) };
        let mut monitor = CycleObserver::new(Observer::new(self.system, claim, automaton));

        let tuples = self.safety.tuples;
        let marked_state = |tuple: u32| match tuples.get(tuple)[position] {
            DONE => None,
            local => monitor.marked_state(local),
        };
        let by_tuple: Vec<Option<u32>> = (0..tuples.count() as u32).map(marked_state).collect();

        // The last states found lead to the fewest others, which keeps the search shallow.
        let seeds = self.pairs.iter().rev().filter_map(|&(node, tuple)| Some((node, by_tuple[tuple as usize]?)));
        Ok(!cycles::accepts_a_cycle_from(self.system, &self.part.graph, &mut monitor, seeds)?)
    }
}
