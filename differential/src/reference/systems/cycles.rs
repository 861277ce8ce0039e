//! Fair cycles, in the graph or in its product with something.

use super::Graph;

/// The strongly connected components that have a cycle, among the nodes `inside` (Kosaraju).
pub fn cyclic_components(successors: &[Vec<usize>], inside: &[usize]) -> Vec<Vec<usize>> {
    let mut is_open = vec![false; successors.len()];
    let mut predecessors = vec![Vec::new(); successors.len()];
    for &node in inside {
        is_open[node] = true;
        for &next in successors[node].iter() {
            predecessors[next].push(node);
        }
    }
    let mut finished = Vec::new();
    let mut stack = Vec::from_iter(inside.iter().map(|&node| (node, false)));
    while let Some((node, is_finished)) = stack.pop() {
        if is_finished {
            finished.push(node);
        } else if std::mem::take(&mut is_open[node]) {
            stack.push((node, true));
            stack.extend(successors[node].iter().map(|&next| (next, false)));
        }
    }
    let mut is_placed = vec![false; successors.len()];
    let mut components = Vec::new();
    for root in finished.into_iter().rev() {
        let mut component = Vec::new();
        let mut stack = vec![root];
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut is_placed[node], true) {
                component.push(node);
                stack.extend(&predecessors[node]);
            }
        }
        if component.len() > 1 || component.len() == 1 && successors[root].contains(&root) {
            components.push(component);
        }
    }
    components
}

/// The largest sets of nodes `inside` that a fair run can go round for ever, visiting all of them.
pub fn fair_components(
    graph: &Graph,
    successors: &[Vec<usize>],
    position_of: impl Fn(usize) -> usize,
    inside: impl Fn(usize) -> bool,
) -> Vec<Vec<usize>> {
    let inside = Vec::from_iter((0..successors.len()).filter(|&node| inside(node)));
    let mut waiting = cyclic_components(successors, &inside);
    let mut fair = Vec::new();
    while let Some(mut nodes) = waiting.pop() {
        let mut taken = 0;
        let mut sometimes = 0;
        let mut always = u128::MAX;
        for at in nodes.iter().map(|&node| position_of(node)) {
            taken |= graph.taken[at];
            sometimes |= graph.enabled[at];
            always &= graph.enabled[at];
        }
        let wronged = (graph.weak & always | graph.strong & sometimes) & !taken;
        if wronged == 0 {
            fair.push(nodes);
        } else {
            // A fair run that stays in here must in the end avoid every place where those are enabled.
            nodes.retain(|&node| graph.enabled[position_of(node)] & wronged == 0);
            waiting.extend(cyclic_components(successors, &nodes));
        }
    }
    fair
}
