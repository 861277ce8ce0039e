//! A product that is laid over a stored graph.

use super::{Product, breaks};
use crate::budget::Stop;
use crate::claims::BROKEN;
use crate::claims::{BEFORE, Monitor};
use crate::graph::components::{Edge, FairGraph};
use crate::graph::fairness::FairnessConditions;
use crate::graph::stored::{NOWHERE, StoredGraph};
use crate::model::{LabelId, LocalId, System};

/// Node numbers are computed for the monitor's first few states, and handed out for the others.
pub struct StoredProduct<'p, 's> {
    graph: &'p StoredGraph,
    monitor: &'p mut dyn Monitor,
    fairness: FairnessConditions<'s>,
    layers: u32,
    others: indexmap::IndexSet<(u32, u32), foldhash::fast::RandomState>,
}

impl<'p, 's> StoredProduct<'p, 's> {
    pub fn new(system: &'s System<'s>, graph: &'p StoredGraph, monitor: &'p mut dyn Monitor) -> Self {
        let layers = ((1 << 31) / graph.nodes().max(1)).min(8) as u32;
        StoredProduct {
            graph,
            fairness: FairnessConditions::new(system, monitor.mark_count()),
            monitor,
            layers,
            others: Default::default(),
        }
    }

    fn split(&self, node: u32) -> (u32, u32) {
        let nodes = self.graph.nodes() as u32;
        if node < self.layers * nodes {
            (node % nodes, node / nodes)
        } else {
            self.others[(node - self.layers * nodes) as usize]
        }
    }

    /// Appends an edge for each move of the monitor, from `state`, along each of the graph's `steps`.
    #[inline]
    pub fn follow_steps(
        &mut self,
        steps: std::ops::Range<usize>,
        state: u32,
        edges: &mut Vec<Edge>,
    ) -> Result<(), Stop> {
        let nodes = self.graph.nodes() as u32;
        for step in steps.filter(|&step| self.graph.targets[step] != NOWHERE) {
            let label: LabelId = self.graph.labels[step];
            let node: u32 = self.graph.targets[step];
            for one in self.monitor.step(state, self.graph.position(step)) {
                let target = match one.state {
                    BROKEN => BROKEN,
                    layer if layer < self.layers => layer * nodes + node,
                    other => {
                        let number = (self.layers * nodes) as usize + self.others.insert_full((node, other)).0;
                        u32::try_from(number).ok().filter(|&number| number < BEFORE).ok_or(Stop::Memory)?
                    }
                };
                edges.push(Edge { target, label, marks: one.marks });
            }
        }
        Ok(())
    }
}

impl FairGraph for StoredProduct<'_, '_> {
    fn avoidable(&self) -> &[u64] {
        &self.fairness.strong
    }

    #[inline]
    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        let (node, state) = self.split(node);
        self.fairness.assess(self.graph.labels[self.graph.edges(node)].iter().copied(), demand, supply);
        self.follow_steps(self.graph.edges(node), state, edges)
    }

    fn credit(&mut self, edge: Edge, supply: &mut [u64]) {
        self.monitor.earn(edge.marks, supply);
        self.fairness.credit(edge.label, supply);
    }
}

impl Product for StoredProduct<'_, '_> {
    fn first_edges(&mut self, state: u32) -> Result<Vec<Edge>, Stop> {
        let mut edges = Vec::new();
        self.follow_steps(self.graph.first_edges(), state, &mut edges)?;
        Ok(edges)
    }

    fn locals(&self, node: u32) -> Vec<LocalId> {
        self.graph.layout.locals(self.graph.key(self.split(node).0))
    }

    fn breaking_state(&mut self, source: Option<u32>, edge: Edge) -> Result<Vec<LocalId>, Stop> {
        let (steps, state) = source
            .map(|node| self.split(node))
            .map_or((self.graph.first_edges(), BEFORE), |(node, state)| (self.graph.edges(node), state));
        let mut positions =
            steps.filter(|&step| self.graph.targets[step] != NOWHERE).map(|step| self.graph.position(step));
        let found = positions.find(|&position| breaks(self.monitor, state, position, edge));
        Ok(self.graph.layout.locals(found.expect("the step that broke the claim").key))
    }
}
