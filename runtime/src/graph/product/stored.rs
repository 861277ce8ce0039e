//! A product that is laid over a stored graph.

use super::{Product, breaks};
use crate::budget::Stop;
use crate::claims::{BEFORE, BROKEN, Monitor};
use crate::graph::components::{Edge, FairGraph};
use crate::graph::fairness::FairnessConditions;
use crate::graph::stored::StoredGraph;
use crate::model::{LocalId, System};
use indexmap::IndexSet;
use std::ops::Range;

const MOST_LAYERS: usize = 8;
/// The layers may take half of all node numbers.
const MOST_LAYERED_NODES: usize = 1 << 31;

/// What a node of the product stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ProductState {
    graph_node: u32,
    monitor_state: u32,
}

type Pairs = IndexSet<ProductState, foldhash::fast::RandomState>;

/// Node numbers are computed for the monitor's first few states, and handed out for the others.
pub struct StoredProduct<'p, 's> {
    graph: &'p StoredGraph,
    monitor: &'p mut dyn Monitor,
    fairness: FairnessConditions<'s>,
    /// So many of the monitor's states each have a block of numbers, with one for each node of the graph.
    layers: u32,
    /// The nodes after those blocks.
    others: Pairs,
}

#[inline(always)]
fn number_pair(others: &mut Pairs, layers: u32, graph: &StoredGraph, pair: ProductState) -> Result<u32, Stop> {
    let nodes = graph.nodes() as u32;
    if pair.monitor_state < layers {
        return Ok(pair.monitor_state * nodes + pair.graph_node);
    }
    let (position, _) = others.insert_full(pair);
    let number = (layers * nodes) as usize + position;
    if number < BEFORE as usize { Ok(number as u32) } else { Err(Stop::Memory) }
}

impl<'p, 's> StoredProduct<'p, 's> {
    pub fn new(system: &'s System<'s>, graph: &'p StoredGraph, monitor: &'p mut dyn Monitor) -> Self {
        let layers = (MOST_LAYERED_NODES / graph.nodes().max(1)).min(MOST_LAYERS) as u32;
        StoredProduct {
            graph,
            fairness: FairnessConditions::for_monitor(system, monitor),
            monitor,
            layers,
            others: IndexSet::default(),
        }
    }

    fn pair(&self, node: u32) -> ProductState {
        let nodes = self.graph.nodes() as u32;
        if node < self.layers * nodes {
            ProductState { graph_node: node % nodes, monitor_state: node / nodes }
        } else {
            self.others[(node - self.layers * nodes) as usize]
        }
    }

    #[inline(always)]
    pub fn node(&mut self, graph_node: u32, monitor_state: u32) -> Result<u32, Stop> {
        number_pair(&mut self.others, self.layers, self.graph, ProductState { graph_node, monitor_state })
    }

    /// Appends an edge for each move of the monitor, from `state`, along each of the graph's `steps`.
    #[inline]
    pub fn follow_steps(&mut self, steps: Range<usize>, state: u32, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        for step in steps {
            let graph_node = self.graph.targets[step];
            let label = self.graph.labels[step];
            for monitor_edge in self.monitor.step(state, self.graph.position(step)) {
                let target = match monitor_edge.state {
                    BROKEN => BROKEN,
                    monitor_state => number_pair(
                        &mut self.others,
                        self.layers,
                        self.graph,
                        ProductState { graph_node, monitor_state },
                    )?,
                };
                edges.push(Edge { target, label, marks: monitor_edge.marks });
            }
        }
        Ok(())
    }
}

impl FairGraph for StoredProduct<'_, '_> {
    fn avoidable(&self) -> &[u64] {
        &self.fairness.avoidable
    }

    #[inline]
    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        let ProductState { graph_node, monitor_state } = self.pair(node);
        let steps = self.graph.edges(graph_node);
        self.fairness.assess(self.graph.possible(graph_node), demand, supply);
        self.fairness.ask_monitor(self.monitor, monitor_state, demand);
        self.follow_steps(steps, monitor_state, edges)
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
        self.graph.layout.locals(self.graph.key(self.pair(node).graph_node))
    }

    fn breaking_state(&mut self, source: Option<u32>, edge: Edge) -> Result<Vec<LocalId>, Stop> {
        let (steps, state) = match source.map(|node| self.pair(node)) {
            Some(pair) => (self.graph.edges(pair.graph_node), pair.monitor_state),
            None => (self.graph.first_edges(), BEFORE),
        };

        let mut positions = steps.map(|step| self.graph.position(step));
        let found = positions.find(|&position| breaks(self.monitor, state, position, edge));
        Ok(self.graph.layout.locals(found.expect("the step that broke the claim").key))
    }
}
