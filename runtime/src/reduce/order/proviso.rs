//! Makes sure that every cycle has a state whose steps are all taken.
//!
//! A cycle of the system is a closed walk in each local_graph. So a group is on no cycle of pruned states if, in
//! one member's local_graph, its edges are on no cycle of the groups that may still be. Where that shows nothing
//! more, one group is given up: its steps are then taken alone only where they are on no local cycle at all.

use super::Mask;
use super::groups::Groups;
use super::local_graph::{FAULT, LocalGraph};
use crate::bytecode::Program;
use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// By state: the groups with an edge on a cycle that uses only the `allowed` groups.
pub fn looping(local_graph: &LocalGraph, allowed: Mask) -> Vec<Mask> {
    let edges = || {
        let all = (0..).zip(&local_graph.edges).flat_map(|(state, edges)| edges.iter().map(move |edge| (state, edge)));
        all.filter(|(_, edge)| allowed >> edge.group & 1 == 1 && edge.target != FAULT)
    };
    let graph = DiGraph::<(), ()>::from_edges(edges().map(|(state, edge): (u32, _)| (state, edge.target)));
    let mut component = vec![0; local_graph.edges.len()];
    let mut looping = vec![0; local_graph.edges.len()];
    for (number, states) in kosaraju_scc(&graph).into_iter().enumerate() {
        for state in states.into_iter().map(NodeIndex::index) {
            component[state] = number;
        }
    }
    for (state, edge) in edges().filter(|(state, edge)| component[*state as usize] == component[edge.target as usize]) {
        looping[state as usize] |= 1 << edge.group;
    }
    looping
}

/// By group: whether it is on no cycle of pruned states.
pub fn acyclic_groups(program: &Program, groups: &Groups, local_graphs: &[Option<LocalGraph>]) -> Vec<bool> {
    let mut known = HashMap::new();
    let mut cyclic = |module: u32, allowed: Mask| {
        *known.entry((module, allowed)).or_insert_with(|| match &local_graphs[module as usize] {
            Some(local_graph) => looping(local_graph, allowed).into_iter().fold(0, |all, one| all | one),
            None => allowed,
        })
    };
    let mut is_open: Vec<bool> = groups.all.iter().map(|group| !group.is_barred).collect();
    let mut is_acyclic = vec![false; is_open.len()];
    // A group that can go round by itself, such as a producer's, is the best one to give up.
    let mut sacrifices: Vec<usize> = (0..is_open.len()).collect();
    let sources = |&group: &usize| {
        let starter = groups.all[group].members[0];
        (local_graphs[starter.module as usize].is_some(), cyclic(starter.module, 1 << starter.own) == 0)
    };
    sacrifices.sort_by_cached_key(sources);
    let mut waiting: Vec<u32> = (0..program.instances.len() as u32).collect();
    let mut sacrifices = sacrifices.into_iter();
    loop {
        while let Some(instance) = waiting.pop() {
            let behind = &groups.behind[instance as usize];
            let has_open = |own: &usize| behind[*own].iter().any(|&group| is_open[group as usize]);
            let allowed = (0..behind.len()).filter(has_open).fold(0, |mask, own| mask | 1 << own);
            let cyclic = cyclic(program.instances[instance as usize].module, allowed);
            for group in behind.iter().flatten().map(|&group| group as usize) {
                let members = groups.all[group].always_there();
                if is_open[group] && members.iter().any(|one| one.instance == instance && cyclic >> one.own & 1 == 0) {
                    is_open[group] = false;
                    is_acyclic[group] = true;
                    waiting.extend(groups.all[group].members.iter().map(|member| member.instance));
                }
            }
        }
        let Some(group) = sacrifices.find(|&group| is_open[group]) else { return is_acyclic };
        is_open[group] = false;
        waiting.extend(groups.all[group].members.iter().map(|member| member.instance));
    }
}
