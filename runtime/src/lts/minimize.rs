//! The quotient under branching bisimulation.

use super::{INTERNAL, Lts, StateClasses, partition};
use crate::budget::{Budget, Stop};

const UNSET: u32 = u32::MAX;

/// The smallest system that is branching bisimilar to `lts`. Cycles of internal steps leave no trace in it.
pub fn minimize(lts: Lts, budget: &Budget) -> Result<Lts, Stop> {
    budget.announce("minimizing");
    let components = internal_components(&lts, budget)?;
    let acyclic = quotient(lts, &components, budget)?;
    let blocks = partition::coarsest(&acyclic, budget)?;
    let minimal = quotient(acyclic, &blocks, budget)?;
    let first = blocks.class_of[components.class_of[0] as usize];
    reachable(&minimal, first, budget)
}

/// Numbers the sets of states that reach each other by internal steps, so that such a step never leads to a
/// higher number. This is Kosaraju's algorithm.
fn internal_components(lts: &Lts, budget: &Budget) -> Result<StateClasses, Stop> {
    let postorder = backward_postorder(lts, budget)?;
    let mut class_of = budget.filled(UNSET, lts.states())?;
    let mut count = 0;
    let mut waiting = Vec::new();
    for &root in postorder.iter().rev() {
        if class_of[root as usize] != UNSET {
            continue;
        }
        class_of[root as usize] = count;
        waiting.push(root);
        while let Some(state) = waiting.pop() {
            for &(action, target) in lts.of(state) {
                if action == INTERNAL && class_of[target as usize] == UNSET {
                    class_of[target as usize] = count;
                    waiting.push(target);
                }
            }
        }
        count += 1;
    }
    Ok(StateClasses { class_of, count: count as usize })
}

/// The states in the order in which a depth-first search finishes them, going backwards along internal steps.
fn backward_postorder(lts: &Lts, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let sources = lts.predecessors(budget, |action| action == INTERNAL)?;
    let mut is_seen = budget.filled(false, lts.states())?;
    let mut finished = Vec::new();
    finished.try_reserve_exact(lts.states())?;

    // Each state on the path, with how many of its sources have been tried.
    let mut path: Vec<(u32, u32)> = Vec::new();
    for root in 0..lts.states() as u32 {
        if is_seen[root as usize] {
            continue;
        }
        is_seen[root as usize] = true;
        path.push((root, 0));
        while let Some((state, tried)) = path.last_mut() {
            let Some(&source) = sources.of(*state).get(*tried as usize) else {
                finished.push(*state);
                path.pop();
                continue;
            };
            *tried += 1;
            if !is_seen[source as usize] {
                is_seen[source as usize] = true;
                path.push((source, 0));
            }
        }
    }
    Ok(finished)
}

/// Makes one state of each class, without the internal steps inside it.
fn quotient(lts: Lts, classes: &StateClasses, budget: &Budget) -> Result<Lts, Stop> {
    let class = |state: u32| classes.class_of[state as usize];
    Lts::group(classes.count, budget, || {
        let edges = lts.edges().map(|(from, action, to)| (class(from), (action, class(to))));
        edges.filter(|&(from, (action, to))| action != INTERNAL || from != to)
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
