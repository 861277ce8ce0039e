//! Turns the knowledge that a claim fails into a short run: a short stem, and a short loop.
//!
//! A depth-first search wanders, so its own witness is long. Instead a ball around the first states is
//! grown until it holds a fair cycle; only if that gets too large is the search's *trail* used: the
//! nodes that it had open when it found the witness.

use super::components::{Components, Edge, FairGraph, Found, add_conditions, is_met};
use crate::budget::{Budget, Stop};
use crate::claims::BROKEN;
use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use std::collections::VecDeque;
use std::ops::ControlFlow::Continue;

/// A run as edges. If the last one breaks the claim, there is no cycle.
pub struct Lasso {
    pub stem: Vec<Edge>,
    pub cycle: Vec<Edge>,
}

/// The ball is searched for a fair cycle when so many of its nodes are expanded, and each time that has tripled.
const FIRST_SEARCH_SIZE: usize = 256;

/// How the breadth-first search came to a node.
#[derive(Clone, Copy)]
struct ReachedBy {
    /// The position in the ball of the edge's source; `None` for an edge into a first state.
    parent: Option<usize>,
    edge: Edge,
}

/// The nodes reached, in breadth-first order.
type Ball = IndexMap<u32, ReachedBy, foldhash::fast::RandomState>;

fn node_at(ball: &Ball, position: usize) -> u32 {
    ball[position].edge.target
}

/// The edges from a first state up to and including that of `last`.
fn stem_to(ball: &Ball, last: ReachedBy) -> Vec<Edge> {
    let mut stem = vec![last.edge];
    let mut arrival = last;
    while let Some(parent) = arrival.parent {
        arrival = ball[parent];
        stem.push(arrival.edge);
    }
    stem.reverse();
    stem
}

/// The subgraph on the first `size` nodes of a ball, renumbered by their positions in it.
struct BallSubgraph<'b, G> {
    graph: &'b mut G,
    ball: &'b Ball,
    size: usize,
}

impl<G: FairGraph> FairGraph for BallSubgraph<'_, G> {
    fn avoidable(&self) -> &[u64] {
        self.graph.avoidable()
    }

    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        let mut all = Vec::new();
        self.graph.expand(node_at(self.ball, node as usize), &mut all, demand, supply)?;
        for edge in all {
            if let Some(position) = self.ball.get_index_of(&edge.target)
                && position < self.size
            {
                edges.push(Edge { target: position as u32, ..edge });
            }
        }
        Ok(())
    }

    fn credit(&mut self, edge: Edge, supply: &mut [u64]) {
        self.graph.credit(edge, supply);
    }
}

/// A short run that starts with one of the `first` edges, and breaks the claim or ends in a fair cycle.
/// Past `limit` nodes, the ball grows only into the `trail`. `None` if no witness lies in there.
pub fn find(
    graph: &mut impl FairGraph,
    first: &[Edge],
    limit: usize,
    trail: &[u32],
    budget: &Budget,
) -> Result<Option<Lasso>, Stop> {
    let trail: HashSet<u32> = trail.iter().copied().collect();
    let width = graph.avoidable().len();
    let mut ball = Ball::default();
    let mut next_search_size = FIRST_SEARCH_SIZE;
    // The node that was expanded last, and its edges.
    let mut parent = None;
    let mut edges = first.to_vec();
    loop {
        for edge in edges.drain(..) {
            let arrival = ReachedBy { parent, edge };
            if edge.target == BROKEN {
                return Ok(Some(Lasso { stem: stem_to(&ball, arrival), cycle: Vec::new() }));
            }
            if ball.len() < limit || trail.contains(&edge.target) {
                ball.entry(edge.target).or_insert(arrival);
            }
        }

        let expanded = parent.map_or(0, |position| position + 1);
        let is_complete = expanded == ball.len();
        if expanded == next_search_size || is_complete {
            next_search_size *= 3;
            let lasso = fair_lasso(&mut BallSubgraph { graph, ball: &ball, size: expanded }, budget)?;
            if lasso.is_some() || is_complete {
                return Ok(lasso);
            }
        }

        budget.check()?;
        graph.expand(node_at(&ball, expanded), &mut edges, &mut vec![0; width], &mut vec![0; width])?;
        parent = Some(expanded);
    }
}

/// A run into the nearest fair component and round it, with the nodes of the whole graph.
fn fair_lasso<G: FairGraph>(subgraph: &mut BallSubgraph<G>, budget: &Budget) -> Result<Option<Lasso>, Stop> {
    let Some(component) = nearest_fair_component(subgraph, budget)? else { return Ok(None) };
    let mut cycle = fair_cycle(subgraph, &component)?;
    let ball = subgraph.ball;
    for edge in &mut cycle {
        edge.target = node_at(ball, edge.target as usize);
    }
    Ok(Some(Lasso { stem: stem_to(ball, ball[component.entry as usize]), cycle }))
}

struct FairComponent {
    /// The member that is nearest to the first states.
    entry: u32,
    members: HashSet<u32>,
}

fn nearest_fair_component<G: FairGraph>(
    subgraph: &mut BallSubgraph<G>,
    budget: &Budget,
) -> Result<Option<FairComponent>, Stop> {
    let mut components = Components::new(budget);
    let mut nearest: Option<FairComponent> = None;
    for root in 0..subgraph.size as u32 {
        let _ = components.search(subgraph, root, &mut |found| {
            if let Found::Component { nodes, is_fair: true, .. } = found
                && let Some(&entry) = nodes.iter().min()
                && nearest.as_ref().is_none_or(|nearest| entry < nearest.entry)
            {
                nearest = Some(FairComponent { entry, members: nodes.iter().copied().collect() });
            }
            Continue(())
        })?;
    }
    Ok(nearest)
}

/// A node of a fair component.
struct ComponentNode {
    /// Those that stay inside the component.
    edges: Vec<Edge>,
    demand: Vec<u64>,
    supply: Vec<u64>,
}

fn expand_members(graph: &mut impl FairGraph, members: &HashSet<u32>) -> Result<HashMap<u32, ComponentNode>, Stop> {
    let width = graph.avoidable().len();
    let mut nodes = HashMap::new();
    for &node in members {
        let mut edges = Vec::new();
        let mut demand = vec![0; width];
        let mut supply = vec![0; width];
        graph.expand(node, &mut edges, &mut demand, &mut supply)?;
        edges.retain(|edge| members.contains(&edge.target));
        nodes.insert(node, ComponentNode { edges, demand, supply });
    }
    Ok(nodes)
}

/// Goes from the entry to the nearest place that supplies something still demanded, and so on, and back.
fn fair_cycle(graph: &mut impl FairGraph, component: &FairComponent) -> Result<Vec<Edge>, Stop> {
    let nodes = expand_members(graph, &component.members)?;
    let entry = component.entry;
    let mut cycle = Vec::new();
    let mut here = entry;
    let mut demand = nodes[&entry].demand.clone();
    let mut supply = nodes[&entry].supply.clone();
    while cycle.is_empty() || here != entry || !is_met(&demand, &supply) {
        let stretch = if is_met(&demand, &supply) {
            shortest_stretch(&nodes, here, |edge| edge.target == entry)
        } else {
            shortest_stretch(&nodes, here, |edge| {
                let mut offered = nodes[&edge.target].supply.clone();
                graph.credit(edge, &mut offered);
                (0..offered.len()).any(|word| offered[word] & demand[word] & !supply[word] != 0)
            })
        };

        for edge in stretch {
            add_conditions(&mut demand, &nodes[&edge.target].demand);
            add_conditions(&mut supply, &nodes[&edge.target].supply);
            graph.credit(edge, &mut supply);
            cycle.push(edge);
            here = edge.target;
        }
    }
    Ok(cycle)
}

/// The fewest edges that lead from `start` up to and including a goal, which the component must have.
fn shortest_stretch(
    nodes: &HashMap<u32, ComponentNode>,
    start: u32,
    mut is_goal: impl FnMut(Edge) -> bool,
) -> Vec<Edge> {
    // By node other than the start: the node before it, and the edge from there.
    let mut reached_by = HashMap::new();
    let mut queue = VecDeque::from([start]);
    let (mut node, goal) = loop {
        let node = queue.pop_front().expect("a fair component supplies all that it demands");
        let edges = &nodes[&node].edges;
        if let Some(&goal) = edges.iter().find(|&&edge| is_goal(edge)) {
            break (node, goal);
        }
        for &edge in edges {
            if edge.target != start
                && let Entry::Vacant(unseen) = reached_by.entry(edge.target)
            {
                unseen.insert((node, edge));
                queue.push_back(edge.target);
            }
        }
    };

    let mut stretch = vec![goal];
    while let Some(&(before, edge)) = reached_by.get(&node) {
        stretch.push(edge);
        node = before;
    }
    stretch.reverse();
    stretch
}
