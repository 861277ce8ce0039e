//! The part of a stored graph that lies on cycles.
//!
//! A cycle in the product with a monitor is a cycle of the system too. Where each run does a bounded amount of work,
//! few states lie on one. So one search for the system's components spares each claim most of its own.

use super::StoredGraph;
use crate::budget::{Budget, Stop};
use crate::graph::product::Seeds;
use crate::store::{Layout, Numbered};

pub struct RecurrentPart {
    /// Its edges are those within a strongly connected component. The others count as cut, so that fairness still
    /// takes them as possible. It has no first states.
    pub graph: StoredGraph,
    /// Its nodes by their keys, with 0 for the monitors.
    index: Numbered,
}

/// The component of a node that is on no cycle.
const TRANSIENT: u32 = u32::MAX;
const UNSEEN: u32 = 0;

/// A node on the depth-first path.
struct Frame {
    node: u32,
    next_edge: u32,
    /// The earliest visit that it is known to reach among the unfinished nodes.
    low: u32,
    has_loop: bool,
}

/// By node: a number that it shares with just the others of its component, or [`TRANSIENT`].
///
/// This is Tarjan's algorithm with one array, after Pearce. It holds an unfinished node's position on the stack, counted
/// from 1. Components are counted down from the top, so a finished node never lowers another.
fn components(graph: &StoredGraph, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let mut numbers = budget.filled(UNSEEN, graph.nodes())?;
    let mut next_component = TRANSIENT - 1;
    let mut unfinished = Vec::new();
    let mut path = Vec::<Frame>::new();

    // The last nodes lead mostly to finished ones, which lie near them in memory.
    for root in (0..graph.nodes() as u32).rev() {
        let mut entered = (numbers[root as usize] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entered.take() {
                budget.check()?;
                unfinished.push(node);
                let low = unfinished.len() as u32;
                numbers[node as usize] = low;
                path.push(Frame { node, next_edge: graph.starts[node as usize], low, has_loop: false });
            }
            let Some(frame) = path.last_mut() else { break };

            // The edge to an unseen node is looked at again on the way back.
            for &target in &graph.targets[frame.next_edge as usize..graph.edges(frame.node).end] {
                if numbers[target as usize] == UNSEEN {
                    entered = Some(target);
                    break;
                }
                frame.low = frame.low.min(numbers[target as usize]);
                frame.has_loop |= target == frame.node;
                frame.next_edge += 1;
            }
            if entered.is_some() {
                continue;
            }

            let Frame { node, low, has_loop, .. } = path.pop().expect("the frame that has no edge left");
            if low < numbers[node as usize] {
                numbers[node as usize] = low;
                continue;
            }
            let members = unfinished.drain(low as usize - 1..);
            let is_cyclic = has_loop || members.len() > 1;
            for member in members {
                numbers[member as usize] = if is_cyclic { next_component } else { TRANSIENT };
            }
            next_component -= u32::from(is_cyclic);
        }
    }
    Ok(numbers)
}

impl RecurrentPart {
    /// Its keys get the `layout`, which must be at least as wide as the graph's.
    pub fn of(whole: &StoredGraph, layout: Layout, budget: &Budget) -> Result<Self, Stop> {
        let components = components(whole, budget)?;
        let is_recurrent = |node: &u32| components[*node as usize] != TRANSIENT;
        let members: Vec<u32> = (0..whole.nodes() as u32).filter(is_recurrent).collect();
        let mut renumbered = budget.filled(0, whole.nodes())?;
        for (number, &node) in (0..).zip(&members) {
            renumbered[node as usize] = number;
        }

        let mut graph = StoredGraph {
            layout,
            keys: Vec::new(),
            starts: vec![0],
            targets: Vec::new(),
            labels: Vec::new(),
            cut: Vec::new(),
            has_leaps: whole.has_leaps,
        };
        let mut keys = Vec::new();
        for (number, &node) in (0..).zip(&members) {
            budget.check()?;
            keys.extend_from_slice(whole.key(node));
            for edge in whole.edges(node) {
                let target = whole.targets[edge] as usize;
                if components[target] == components[node as usize] {
                    graph.targets.push(renumbered[target]);
                    graph.labels.push(whole.labels[edge]);
                } else {
                    graph.cut.push((number, whole.labels[edge]));
                }
            }
            graph.cut.extend(whole.cut_from(node).map(|label| (number, label)));
            graph.starts.push(graph.targets.len() as u32);
        }
        graph.layout.repack(&whole.layout, &keys, &mut graph.keys);

        let mut index = Numbered::new(graph.layout.clone())?;
        index.reserve(members.len(), budget)?;
        index.number_all(&graph.keys, &mut Vec::new(), budget)?;
        Ok(RecurrentPart { graph, index })
    }

    /// Each of the keys whose state of the system is recurrent, as its node and the number in its monitors' field.
    pub fn find(&self, product_states: Seeds) -> Vec<(u32, u32)> {
        let layout = &self.graph.layout;
        let mut keys = Vec::new();
        layout.repack(product_states.layout, product_states.keys, &mut keys);

        let mut found = Vec::new();
        for key in keys.chunks_exact_mut(layout.words) {
            let monitors = layout.monitor().get(key);
            layout.monitor().set(key, 0);
            found.extend(self.index.find(key).map(|node| (node, monitors)));
        }
        found
    }
}
