//! The cycle proviso: makes sure that every cycle has a state whose steps are all taken.
//!
//! A cycle of the system is a closed walk in each local graph. So a group is on no cycle of pruned states if, in
//! one member's local graph, its edges are on no cycle of the groups that may still be. Where that shows nothing
//! more, one group is given up: its steps are then taken alone only where they are on no local cycle at all.

use super::Mask;
use super::groups::Groups;
use super::local_graph::{FAULT, LocalEdge, LocalGraph};
use crate::bytecode::Program;
use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

fn has_group(mask: Mask, own: u8) -> bool {
    mask & (1 << own) != 0
}

/// The edges of the `allowed` groups that do not fault, each with its source.
fn allowed_edges(graph: &LocalGraph, allowed: Mask) -> impl Iterator<Item = (u32, &LocalEdge)> {
    let all = (0..).zip(&graph.edges).flat_map(|(state, edges)| edges.iter().map(move |edge| (state, edge)));
    all.filter(move |(_, edge)| has_group(allowed, edge.group) && edge.target != FAULT)
}

/// By state: the groups with an edge on a cycle that uses only the `allowed` groups.
pub fn looping(graph: &LocalGraph, allowed: Mask) -> Vec<Mask> {
    let pairs = allowed_edges(graph, allowed).map(|(state, edge)| (state, edge.target));
    let subgraph = DiGraph::<(), ()>::from_edges(pairs);
    let mut component = vec![0; graph.edges.len()];
    for (number, states) in kosaraju_scc(&subgraph).into_iter().enumerate() {
        for state in states {
            component[state.index()] = number;
        }
    }

    let mut looping = vec![0; graph.edges.len()];
    for (state, edge) in allowed_edges(graph, allowed) {
        if component[state as usize] == component[edge.target as usize] {
            looping[state as usize] |= 1 << edge.group;
        }
    }
    looping
}

/// Remembers which groups lie on the cycles of the modules' local graphs.
struct LocalCycles<'g> {
    /// By module; `None` for one that is too large to have a local graph.
    graphs: &'g [Option<LocalGraph>],
    /// By module and allowed groups.
    known: HashMap<(u32, Mask), Mask>,
}

impl LocalCycles<'_> {
    /// The groups that may be on a cycle that uses only the `allowed` ones.
    fn cyclic_groups(&mut self, module: u32, allowed: Mask) -> Mask {
        let Some(graph) = &self.graphs[module as usize] else { return allowed };
        let in_any_state = || looping(graph, allowed).into_iter().fold(0, |all, in_state| all | in_state);
        *self.known.entry((module, allowed)).or_insert_with(in_any_state)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum GroupStatus {
    /// It may still be on a cycle of pruned states.
    Open,
    Acyclic,
    /// It is unprunable or has been given up, and so closes no cycle of pruned states for the others.
    Excluded,
}

/// All groups, the best to give up first. Those whose starter has no local graph lead, and among equals those that can
/// go round by themselves, such as a producer's.
fn order_of_giving_up(groups: &Groups, cycles: &mut LocalCycles) -> Vec<usize> {
    let mut order: Vec<usize> = (0..groups.all.len()).collect();
    order.sort_by_cached_key(|&group| {
        let starter = groups.all[group].members[0];
        let has_graph = cycles.graphs[starter.module as usize].is_some();
        let needs_others_to_loop = cycles.cyclic_groups(starter.module, 1 << starter.own) == 0;
        (has_graph, needs_others_to_loop)
    });
    order
}

/// The own numbers of an instance that stand for an open group.
fn open_groups(by_own_number: &[Vec<u32>], status: &[GroupStatus]) -> Mask {
    let mut mask = 0;
    for (own, groups) in by_own_number.iter().enumerate() {
        if groups.iter().any(|&group| status[group as usize] == GroupStatus::Open) {
            mask |= 1 << own;
        }
    }
    mask
}

/// By group: whether it is on no cycle of pruned states.
pub fn acyclic_groups(program: &Program, groups: &Groups, local_graphs: &[Option<LocalGraph>]) -> Vec<bool> {
    let mut cycles = LocalCycles { graphs: local_graphs, known: HashMap::new() };
    let mut status: Vec<GroupStatus> = groups
        .all
        .iter()
        .map(|group| if group.is_unprunable { GroupStatus::Excluded } else { GroupStatus::Open })
        .collect();
    let mut to_give_up = order_of_giving_up(groups, &mut cycles).into_iter();
    let instances_in = |group: usize| groups.all[group].members.iter().map(|member| member.instance);

    // The instances whose open groups have changed since they were looked at.
    let mut waiting: Vec<u32> = (0..program.instances.len() as u32).collect();
    loop {
        while let Some(instance) = waiting.pop() {
            let by_own_number = &groups.by_own_number[instance as usize];
            let module = program.instances[instance as usize].module;
            let cyclic = cycles.cyclic_groups(module, open_groups(by_own_number, &status));
            for group in by_own_number.iter().flatten().map(|&group| group as usize) {
                if status[group] != GroupStatus::Open {
                    continue;
                }
                let members = groups.all[group].required_members();
                let cannot_repeat =
                    members.iter().any(|member| member.instance == instance && !has_group(cyclic, member.own));
                if cannot_repeat {
                    status[group] = GroupStatus::Acyclic;
                    waiting.extend(instances_in(group));
                }
            }
        }

        let Some(group) = to_give_up.find(|&group| status[group] == GroupStatus::Open) else { break };
        status[group] = GroupStatus::Excluded;
        waiting.extend(instances_in(group));
    }
    status.into_iter().map(|status| status == GroupStatus::Acyclic).collect()
}
