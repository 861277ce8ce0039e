//! The quotient under branching bisimulation.

use super::{INTERNAL, Lists, Lts, partition};
use crate::budget::{Budget, Stop};

const UNSET: u32 = u32::MAX;

/// The smallest system that is branching bisimilar to `lts`. Cycles of internal steps leave no trace in it.
pub fn minimize(lts: Lts, budget: &Budget) -> Result<Lts, Stop> {
    budget.announce("minimizing");
    let (component, count) = internal_components(&lts, budget)?;
    let acyclic = merge(lts, &component, count, budget)?;
    let (block, count) = partition::coarsest(&acyclic, budget)?;
    reachable(&merge(acyclic, &block, count, budget)?, block[component[0] as usize], budget)
}

/// Numbers the sets of states that reach each other by internal steps, so that such a step never leads to a
/// higher number. This is Kosaraju's algorithm.
fn internal_components(lts: &Lts, budget: &Budget) -> Result<(Vec<u32>, usize), Stop> {
    let internal = || lts.edges().filter(|edge| edge.1 == INTERNAL);
    let sources = Lists::group(lts.states(), budget, || internal().map(|(from, _, to)| (to, from)))?;
    let mut is_seen = budget.filled(false, lts.states())?;
    let mut finished = Vec::new();
    let mut path = Vec::new();
    finished.try_reserve_exact(lts.states())?;
    for root in 0..lts.states() as u32 {
        if !std::mem::replace(&mut is_seen[root as usize], true) {
            path.push((root, 0u32));
        }
        while let Some((state, done)) = path.last_mut() {
            let Some(&source) = sources.of(*state).get(*done as usize) else {
                finished.push(*state);
                path.pop();
                continue;
            };
            *done += 1;
            if !std::mem::replace(&mut is_seen[source as usize], true) {
                path.push((source, 0));
            }
        }
    }
    let mut component = budget.filled(UNSET, lts.states())?;
    let mut count = 0;
    let mut open = Vec::new();
    for &root in finished.iter().rev() {
        if component[root as usize] != UNSET {
            continue;
        }
        component[root as usize] = count;
        open.push(root);
        while let Some(state) = open.pop() {
            for &(action, target) in lts.of(state) {
                if action == INTERNAL && component[target as usize] == UNSET {
                    component[target as usize] = count;
                    open.push(target);
                }
            }
        }
        count += 1;
    }
    Ok((component, count as usize))
}

/// Makes one state of each class, without the internal steps inside it.
fn merge(lts: Lts, class: &[u32], classes: usize, budget: &Budget) -> Result<Lts, Stop> {
    Lts::group(classes, budget, || {
        let edges = lts.edges().map(|(from, action, to)| (class[from as usize], (action, class[to as usize])));
        edges.filter(|&(from, edge)| edge != (INTERNAL, from))
    })
}

/// Numbers the states breadth first from `first`, and lists each edge once.
fn reachable(lts: &Lts, first: u32, budget: &Budget) -> Result<Lts, Stop> {
    let mut number = budget.filled(UNSET, lts.states())?;
    let mut order = vec![first];
    let mut result = Lts::new();
    number[first as usize] = 0;
    while let Some(&state) = order.get(result.states()) {
        budget.check()?;
        let mut edges = lts.of(state).to_vec();
        edges.sort_unstable();
        edges.dedup();
        for (_, target) in &mut edges {
            if number[*target as usize] == UNSET {
                number[*target as usize] = order.len() as u32;
                order.push(*target);
            }
            *target = number[*target as usize];
        }
        result.push(&edges)?;
    }
    Ok(result)
}
