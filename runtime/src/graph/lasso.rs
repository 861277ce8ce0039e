//! Turns the knowledge that a claim fails into a short run: a short stem, and a short loop.
//!
//! A depth-first search wanders, so its own witness is long. Instead a ball around the first states is
//! grown until it holds a fair cycle; only if that gets too large is the search's trail used.

use super::components::{Components, Edge, FairGraph, Found, is_met};
use crate::budget::{Budget, Stop};
use crate::claims::BROKEN;
use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use std::collections::VecDeque;
use std::ops::ControlFlow::Continue;

/// A run as edges. If the last one breaks the claim, there is no cycle.
pub struct Lasso {
    pub stem: Vec<Edge>,
    pub cycle: Vec<Edge>,
}

/// The nodes reached breadth first, each with the position of its parent and the edge from there.
type Ball = IndexMap<u32, (Option<usize>, Edge), foldhash::fast::RandomState>;

/// The first nodes of a ball, renumbered by their positions in it.
struct Inside<'i, S> {
    space: &'i mut S,
    ball: &'i Ball,
    size: usize,
}

impl<S: FairGraph> FairGraph for Inside<'_, S> {
    fn avoidable(&self) -> &[u64] {
        self.space.avoidable()
    }

    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        let mut all = Vec::new();
        self.space.expand(self.ball[node as usize].1.target, &mut all, demand, supply)?;
        let inside = |edge: Edge| {
            Some(Edge { target: self.ball.get_index_of(&edge.target).filter(|&at| at < self.size)? as u32, ..edge })
        };
        edges.extend(all.into_iter().filter_map(inside));
        Ok(())
    }

    fn credit(&mut self, edge: Edge, supply: &mut [u64]) {
        self.space.credit(edge, supply);
    }
}

/// Past `limit` nodes, the ball grows only into the `trail`. `None` if no witness lies in there.
pub fn find(
    space: &mut impl FairGraph,
    first: &[Edge],
    limit: usize,
    trail: &[u32],
    budget: &Budget,
) -> Result<Option<Lasso>, Stop> {
    let trail: HashSet<u32> = trail.iter().copied().collect();
    let width = space.avoidable().len();
    let stem_to = |ball: &Ball, parent: Option<usize>, last: Edge| {
        let back = std::iter::successors(Some((parent, last)), |(parent, _)| Some(ball[(*parent)?]));
        back.map(|step| step.1).collect::<Vec<_>>().into_iter().rev().collect()
    };
    let mut ball = Ball::default();
    let mut edges = first.to_vec();
    let mut parent = None;
    let mut checkpoint = 256;
    loop {
        for edge in edges.drain(..) {
            if edge.target == BROKEN {
                return Ok(Some(Lasso { stem: stem_to(&ball, parent, edge), cycle: Vec::new() }));
            } else if ball.len() < limit || trail.contains(&edge.target) {
                ball.entry(edge.target).or_insert((parent, edge));
            }
        }
        let size = parent.map_or(0, |at| at + 1);
        if size == checkpoint || size == ball.len() {
            checkpoint *= 3;
            let mut inside = Inside { space, ball: &ball, size };
            if let Some((entry, members)) = nearest_fair_component(&mut inside, budget)? {
                let cycle = fair_cycle(&mut inside, entry, &members)?;
                let cycle = cycle
                    .into_iter()
                    .map(|edge| Edge { target: ball[edge.target as usize].1.target, ..edge })
                    .collect();
                return Ok(Some(Lasso { stem: stem_to(&ball, ball[entry as usize].0, ball[entry as usize].1), cycle }));
            } else if size == ball.len() {
                return Ok(None);
            }
        }
        budget.check()?;
        space.expand(ball[size].1.target, &mut edges, &mut vec![0; width], &mut vec![0; width])?;
        parent = Some(size);
    }
}

fn nearest_fair_component<S: FairGraph>(
    inside: &mut Inside<S>,
    budget: &Budget,
) -> Result<Option<(u32, HashSet<u32>)>, Stop> {
    let mut components = Components::new(budget);
    let mut best = None::<(u32, HashSet<u32>)>;
    for root in 0..inside.size as u32 {
        let _ = components.search(inside, root, &mut |found| {
            if let Found::Component { nodes, is_fair: true, .. } = found
                && let Some(&entry) =
                    nodes.iter().min().filter(|&&entry| best.as_ref().is_none_or(|best| entry < best.0))
            {
                best = Some((entry, nodes.iter().copied().collect()));
            }
            Continue(())
        })?;
    }
    Ok(best)
}

/// Goes from `entry` to the nearest place that supplies something still demanded, and so on, and back.
fn fair_cycle(space: &mut impl FairGraph, entry: u32, members: &HashSet<u32>) -> Result<Vec<Edge>, Stop> {
    let width = space.avoidable().len();
    // For each node: its edges inside the component, its demand and its supply.
    let mut nodes = HashMap::new();
    for &node in members {
        let mut edges = Vec::new();
        let mut demand = vec![0; width];
        let mut supply = vec![0; width];
        space.expand(node, &mut edges, &mut demand, &mut supply)?;
        edges.retain(|edge| members.contains(&edge.target));
        nodes.insert(node, (edges, demand, supply));
    }
    let mut cycle = Vec::new();
    let mut here = entry;
    let mut demand = nodes[&entry].1.clone();
    let mut supply = nodes[&entry].2.clone();
    let add = |into: &mut [u64], bits: &[u64]| into.iter_mut().zip(bits).for_each(|(into, bits)| *into |= bits);
    while cycle.is_empty() || here != entry || !is_met(&demand, &supply) {
        let is_complete = is_met(&demand, &supply);
        let mut is_goal = |edge: Edge| {
            let mut offered = nodes[&edge.target].2.clone();
            space.credit(edge, &mut offered);
            if is_complete {
                edge.target == entry
            } else {
                (0..width).any(|at| offered[at] & demand[at] & !supply[at] != 0)
            }
        };
        let mut reached_by = HashMap::new();
        let mut queue = VecDeque::from([here]);
        let last = loop {
            let node = queue.pop_front().expect("a fair component supplies all that it demands");
            if let Some(&edge) = nodes[&node].0.iter().find(|&&edge| is_goal(edge)) {
                break (node, edge);
            }
            let unseen = nodes[&node]
                .0
                .iter()
                .filter(|edge| edge.target != here && reached_by.try_insert(edge.target, (node, **edge)).is_ok());
            queue.extend(unseen.map(|edge| edge.target));
        };
        let back: Vec<_> = std::iter::successors(Some(last), |(node, _)| reached_by.get(node).copied()).collect();
        for (_, edge) in back.into_iter().rev() {
            add(&mut demand, &nodes[&edge.target].1);
            add(&mut supply, &nodes[&edge.target].2);
            space.credit(edge, &mut supply);
            cycle.push(edge);
            here = edge.target;
        }
    }
    Ok(cycle)
}
