//! For each state of a local graph and each group: the groups that a stubborn set with this one also needs.
//!
//! They are those whose steps, now or after steps of the groups that are not needed, change which steps this
//! group has or where they lead.

use super::local_graph::{FAULT, LocalEdge, LocalGraph};
use super::{Mask, SEEN, proviso};
use crate::store::each_bit;
use indexmap::IndexSet;

pub struct Needs {
    /// By state and group.
    needs: Vec<Mask>,
    groups: usize,
    /// By state: the groups that have an edge.
    pub active: Vec<Mask>,
    /// By state: the groups that have an edge on a cycle.
    pub looping: Vec<Mask>,
}

/// With more edges for one action, the test for diamonds would take quadratic time, and they count as a conflict.
const MOST_CHOICES: usize = 16;

/// The edges of one group, among the sorted edges of a state.
fn of_group(edges: &[LocalEdge], group: usize) -> &[LocalEdge] {
    let edges = &edges[edges.partition_point(|edge| usize::from(edge.group) < group)..];
    &edges[..edges.partition_point(|edge| usize::from(edge.group) == group)]
}

/// The edges that leave an edge's target. A fault has none.
fn edges_after(graph: &LocalGraph, edge: LocalEdge) -> &[LocalEdge] {
    graph.edges.get(edge.target as usize).map_or(&[], Vec::as_slice)
}

/// Whether `early` and then the action of `other` can lead where `other` and then `late` do.
fn closes_diamond(graph: &LocalGraph, other: LocalEdge, early: LocalEdge, late: LocalEdge) -> bool {
    let wanted = (other.group, other.action, late.target);
    let key = |edge: &LocalEdge| (edge.group, edge.action, edge.target);
    late.target != FAULT && edges_after(graph, early).binary_search_by_key(&wanted, key).is_ok()
}

/// Whether `other`, an edge of `state`, leaves the group's actions as they are and closes a diamond with each.
fn commutes(graph: &LocalGraph, state: usize, other: LocalEdge, group: usize) -> bool {
    let before = of_group(&graph.edges[state], group);
    let after = of_group(edges_after(graph, other), group);
    let has_same_actions = before.iter().map(|edge| edge.action).eq(after.iter().map(|edge| edge.action));
    if !has_same_actions {
        return false;
    }

    let same_action = |a: &LocalEdge, b: &LocalEdge| a.action == b.action;
    before.chunk_by(same_action).zip(after.chunk_by(same_action)).all(|(early_edges, late_edges)| {
        let is_closed = |&late: &LocalEdge| early_edges.iter().any(|&early| closes_diamond(graph, other, early, late));
        early_edges.len() <= MOST_CHOICES && late_edges.iter().all(is_closed)
    })
}

/// By state and group: the group itself, those with an edge there that does not commute with it, and [`SEEN`] if a
/// claim sees one of its edges.
fn direct_conflicts(graph: &LocalGraph, active: &[Mask]) -> Vec<Mask> {
    let groups = graph.groups;
    let mut conflicts: Vec<Mask> = (0..active.len() * groups).map(|at| 1 << (at % groups)).collect();
    for (state, edges) in graph.edges.iter().enumerate() {
        let by_group = &mut conflicts[state * groups..][..groups];
        for &edge in edges {
            if edge.is_seen {
                by_group[usize::from(edge.group)] |= SEEN;
            }
            let active_after = active.get(edge.target as usize).copied().unwrap_or(0);
            each_bit(active[state] | active_after, |group| {
                let is_known = by_group[group] & (1 << edge.group) != 0;
                if !is_known && !commutes(graph, state, edge, group) {
                    by_group[group] |= 1 << edge.group;
                }
            });
        }
    }
    conflicts
}

/// By state: the source and the group of each edge into it.
fn incoming_edges(graph: &LocalGraph) -> Vec<Vec<(usize, u8)>> {
    let mut incoming = vec![Vec::new(); graph.edges.len()];
    for (source, edges) in graph.edges.iter().enumerate() {
        for edge in edges {
            if let Some(into_target) = incoming.get_mut(edge.target as usize) {
                into_target.push((source, edge.group));
            }
        }
    }
    incoming
}

/// The least fixed point: a group needs what it conflicts with, and what it needs after an edge that it does not
/// conflict with, since such an edge may be taken outside the stubborn set.
fn propagate_backwards(graph: &LocalGraph, conflicts: &[Mask]) -> Vec<Mask> {
    let groups = graph.groups;
    let incoming = incoming_edges(graph);
    let mut needs = conflicts.to_vec();
    let mut waiting: IndexSet<usize, foldhash::fast::RandomState> = (0..graph.edges.len()).collect();
    while let Some(state) = waiting.pop() {
        for &(source, edge_group) in &incoming[state] {
            for group in 0..groups {
                let at_source = source * groups + group;
                if conflicts[at_source] & (1 << edge_group) != 0 {
                    continue;
                }
                let more = needs[state * groups + group] & !needs[at_source];
                if more != 0 {
                    needs[at_source] |= more;
                    waiting.insert(source);
                }
            }
        }
    }
    needs
}

impl Needs {
    pub fn of(graph: &LocalGraph) -> Self {
        let groups_of = |edges: &Vec<LocalEdge>| edges.iter().fold(0, |mask, edge| mask | (1 << edge.group));
        let active: Vec<Mask> = graph.edges.iter().map(groups_of).collect();
        let conflicts = direct_conflicts(graph, &active);
        let needs = propagate_backwards(graph, &conflicts);
        let looping = proviso::looping(graph, Mask::MAX);
        Needs { needs, groups: graph.groups, active, looping }
    }

    /// By group.
    pub fn at(&self, state: usize) -> &[Mask] {
        &self.needs[state * self.groups..][..self.groups]
    }
}
