//! For each state of an local_graph and each group: the groups that a stubborn set with this one also needs.
//!
//! They are those whose steps, now or after steps of the groups that are not needed, change which steps this
//! group has or where they lead.

use super::local_graph::{FAULT, LocalEdge, LocalGraph};
use super::{Mask, SEEN, proviso};
use crate::store::each_bit;

pub struct Needs {
    /// By state and group.
    needs: Vec<Mask>,
    groups: usize,
    /// By state: the groups that have an edge, and those that have one on a cycle.
    pub active: Vec<Mask>,
    pub looping: Vec<Mask>,
}

fn of_group(edges: &[LocalEdge], group: usize) -> &[LocalEdge] {
    let edges = &edges[edges.partition_point(|edge| usize::from(edge.group) < group)..];
    &edges[..edges.partition_point(|edge| usize::from(edge.group) == group)]
}

/// Whether `other`, an edge of `state`, leaves the group's actions as they are and closes a diamond with each.
fn commutes(local_graph: &LocalGraph, state: usize, other: LocalEdge, group: usize) -> bool {
    let before = of_group(&local_graph.edges[state], group);
    let after = local_graph.edges.get(other.target as usize).map_or(&[][..], |edges| of_group(edges, group));
    let closes = |first: &LocalEdge, second: &LocalEdge| {
        let wanted = (other.group, other.action, second.target);
        let has_it = |edges: &Vec<LocalEdge>| {
            edges.binary_search_by_key(&wanted, |edge| (edge.group, edge.action, edge.target)).is_ok()
        };
        second.target != FAULT && local_graph.edges.get(first.target as usize).is_some_and(has_it)
    };
    let same_action = |a: &LocalEdge, b: &LocalEdge| a.action == b.action;
    before.iter().map(|edge| edge.action).eq(after.iter().map(|edge| edge.action))
        && before.chunk_by(same_action).zip(after.chunk_by(same_action)).all(|(firsts, seconds)| {
            // Many choices with one action would take quadratic time.
            firsts.len() <= 16 && seconds.iter().all(|second| firsts.iter().any(|first| closes(first, second)))
        })
}

impl Needs {
    pub fn of(local_graph: &LocalGraph) -> Self {
        let groups = local_graph.groups;
        let groups_of = |edges: &Vec<LocalEdge>| edges.iter().fold(0, |mask, edge| mask | 1 << edge.group);
        let active: Vec<Mask> = local_graph.edges.iter().map(groups_of).collect();
        let mut needs: Vec<Mask> = (0..active.len() * groups).map(|at| 1 << (at % groups)).collect();
        let mut earlier = vec![Vec::new(); active.len()];
        for (state, edges) in local_graph.edges.iter().enumerate() {
            let needs = &mut needs[state * groups..][..groups];
            for &edge in edges {
                needs[usize::from(edge.group)] |= if edge.is_seen { SEEN } else { 0 };
                each_bit(active[state] | active.get(edge.target as usize).unwrap_or(&0), |group| {
                    if needs[group] >> edge.group & 1 == 0 && !commutes(local_graph, state, edge, group) {
                        needs[group] |= 1 << edge.group;
                    }
                });
                if let Some(list) = earlier.get_mut(edge.target as usize) {
                    list.push((state, edge.group));
                }
            }
        }
        let mut waiting: indexmap::IndexSet<usize, foldhash::fast::RandomState> = (0..active.len()).collect();
        let conflicts = needs.clone();
        while let Some(state) = waiting.pop() {
            for &(source, by) in &earlier[state] {
                for group in (0..groups).filter(|group| conflicts[source * groups + group] >> by & 1 == 0) {
                    let more = needs[state * groups + group] & !needs[source * groups + group];
                    needs[source * groups + group] |= more;
                    if more != 0 {
                        waiting.insert(source);
                    }
                }
            }
        }
        Needs { needs, groups, active, looping: proviso::looping(local_graph, Mask::MAX) }
    }

    pub fn at(&self, state: usize) -> &[Mask] {
        &self.needs[state * self.groups..][..self.groups]
    }
}
