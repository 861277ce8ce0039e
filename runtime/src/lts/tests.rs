//! Holds the minimizer against the definition of branching bisimilarity.

use super::*;
use indexmap::IndexSet;

/// A source, an action and a target.
type LabelledEdge = (u32, Action, u32);

fn lts_of(states: u32, edges: &[LabelledEdge]) -> Lts {
    let entries = || edges.iter().map(|&(from, action, to)| (from, (action, to)));
    Lts::group(states as usize, &Budget::unlimited(), entries).unwrap()
}

fn minimized(states: u32, edges: &[LabelledEdge]) -> Lts {
    minimize(lts_of(states, edges), &Budget::unlimited()).unwrap()
}

/// The states that internal steps lead to from `from`, and itself.
fn internal_closure(lts: &Lts, from: u32) -> IndexSet<u32> {
    let mut reached = IndexSet::from([from]);
    let mut expanded = 0;
    while let Some(&state) = reached.get_index(expanded) {
        for &(action, target) in lts.of(state) {
            if action == INTERNAL {
                reached.insert(target);
            }
        }
        expanded += 1;
    }
    reached
}

/// Starts from all pairs, and drops those in which one state has a step that the other cannot answer.
fn bisimilarity(lts: &Lts) -> Vec<Vec<bool>> {
    let count = lts.states();
    let closures: Vec<_> = (0..count as u32).map(|state| internal_closure(lts, state)).collect();
    let mut related = vec![vec![true; count]; count];
    loop {
        // Whether `t` can answer every step of `s`.
        let answers = |s: usize, t: usize| {
            lts.of(s as u32).iter().all(|&(action, next)| {
                let is_like_next = &related[next as usize];
                let is_reply = |&(same, reply): &(Action, u32)| same == action && is_like_next[reply as usize];
                let replies_from = |&via: &u32| related[s][via as usize] && lts.of(via).iter().any(is_reply);
                let can_stay = action == INTERNAL && is_like_next[t];
                can_stay || closures[t].iter().any(replies_from)
            })
        };
        let row = |s: usize| (0..count).map(|t| related[s][t] && answers(s, t) && answers(t, s)).collect();
        let fewer: Vec<Vec<bool>> = (0..count).map(row).collect();
        if fewer == related {
            return related;
        }
        related = fewer;
    }
}

/// A number of states, and edges by which all can be reached.
fn random_system(seed: u64) -> (u32, Vec<LabelledEdge>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let states = random.u32(1..24);
    let actions = random.u32(1..4);
    let internal_tenths = random.u8(1..8);
    let extra_edges = states * (seed as u32 % 5) / 2;
    let mut edges = Vec::new();
    for number in 1..states + extra_edges {
        // The first edges make every state reachable. Most others go forward, or all would be one cycle.
        let is_spanning = number < states;
        let from = if is_spanning { random.u32(number.saturating_sub(3)..number) } else { random.u32(..states) };
        let lowest = if random.u8(..4) == 0 { 0 } else { from };
        let to = if is_spanning { number } else { random.u32(lowest..states) };
        let action = if random.u8(..10) < internal_tenths { INTERNAL } else { random.u32(1..=actions) };
        edges.push((from, action, to));
    }
    (states, edges)
}

#[test]
fn the_quotient_is_bisimilar_and_minimal() {
    let mut partly_merged = 0;
    let seeds = 3000;
    for seed in 0..seeds {
        let (states, mut edges) = random_system(seed);
        let original = lts_of(states, &edges);
        let small = minimized(states, &edges);

        // Both side by side in one system, so that their states can be compared.
        edges.extend(small.edges().map(|(from, action, to)| (from + states, action, to + states)));
        let related = bisimilarity(&lts_of(states + small.states() as u32, &edges));
        let offset = states as usize;
        assert!(related[0][offset], "seed {seed}: the first states differ");

        let class = |state: u32| {
            let classes: Vec<_> = (0..small.states()).filter(|class| related[state as usize][offset + class]).collect();
            assert_eq!(classes.len(), 1, "seed {seed}: the classes of state {state}");
            classes[0] as u32
        };
        let mut expected: Vec<LabelledEdge> =
            original.edges().map(|(from, action, to)| (class(from), action, class(to))).collect();
        expected.retain(|&(from, action, to)| action != INTERNAL || from != to);
        expected.sort_unstable();
        expected.dedup();
        let mut found: Vec<LabelledEdge> = small.edges().collect();
        found.sort_unstable();
        assert_eq!(found, expected, "seed {seed}");
        partly_merged += u64::from((3..offset).contains(&small.states()));
    }
    assert!(partly_merged > seeds / 2, "only {partly_merged} cases are neither trivial nor already minimal");
}

#[test]
fn it_is_finer_than_weak_bisimulation() {
    // After action 1 come `i.2 + 3` and `i.2 + 3 + 2`, which only weak bisimulation takes for the same.
    let edges = [(0, 1, 1), (0, 1, 2), (1, 0, 3), (2, 0, 3), (1, 3, 4), (2, 3, 4), (3, 2, 4), (2, 2, 4)];
    assert_eq!(minimized(5, &edges).states(), 5);
}

#[test]
fn long_chains_need_no_deep_stack_and_no_pass_for_each_state() {
    const LENGTH: u32 = 300_000;
    let chain = |action: fn(u32) -> Action| (0..LENGTH).map(|at| (at, action(at), at + 1)).collect::<Vec<_>>();
    assert_eq!(minimized(LENGTH + 1, &chain(|_| 1)).states(), LENGTH as usize + 1);
    assert_eq!(minimized(LENGTH + 1, &chain(|at| at % 2)).states(), LENGTH as usize / 2 + 1);
    assert_eq!(minimized(LENGTH + 1, &chain(|_| INTERNAL)).states(), 1);
}

#[test]
fn a_name_covers_its_family_and_its_parts() {
    let covers = |wanted| is_covered("node[1, 2].link.put[3]", wanted);
    assert!(["node", "node[1,2]", "node.link", "node.link.put", "node[1, 2].link.put[3]"].into_iter().all(covers));
    assert!(!["nod", "node[1]", "link", "node.put", "node.link.put[4]", "node.link.put.x", ""].into_iter().any(covers));
}
