//! The edges of a stored graph, by their targets.

use crate::budget::Stop;
use crate::graph::StoredGraph;
use crate::model::System;

#[derive(Clone, Copy, Default)]
pub struct IncomingEdge {
    pub source: u32,
    pub edge: u32,
}

/// The edges into each node.
pub struct ReversedGraph {
    /// By node: where its edges end in `edges`. They start where those of the node before it end.
    ends: Vec<u32>,
    edges: Vec<IncomingEdge>,
}

impl ReversedGraph {
    pub fn of(graph: &StoredGraph, system: &System) -> Result<Self, Stop> {
        let mut ends = system.budget.filled(0, graph.nodes() + 1)?;
        let mut edges = system.budget.filled(IncomingEdge::default(), graph.targets.len())?;
        for &target in &graph.targets[graph.first_edges().end..] {
            ends[target as usize + 1] += 1;
        }
        for node in 1..ends.len() {
            ends[node] += ends[node - 1];
        }
        // Filling moves each node's entry from the start of its edges to their end.
        for source in 0..graph.nodes() as u32 {
            for edge in graph.edges(source) {
                let end = &mut ends[graph.targets[edge] as usize];
                edges[*end as usize] = IncomingEdge { source, edge: edge as u32 };
                *end += 1;
            }
        }
        Ok(ReversedGraph { ends, edges })
    }

    pub fn edges_into(&self, node: u32) -> &[IncomingEdge] {
        let start = if node == 0 { 0 } else { self.ends[node as usize - 1] };
        let end = self.ends[node as usize];
        &self.edges[start as usize..end as usize]
    }
}
