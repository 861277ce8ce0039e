//! The part of a stored graph in which a condition keeps holding: its cycles, and how long a run can stay.

use crate::budget::{Budget, Stop};
use crate::claims::Letters;
use crate::graph::{Components, Edge, FairGraph, FairnessConditions, Found, StoredGraph, lasso};
use crate::model::{Path, System, ticks_in};
use fixedbitset::FixedBitSet;
use std::ops::ControlFlow::Continue;

pub struct Region<'r, 's> {
    graph: &'r StoredGraph,
    budget: &'r Budget,
    /// The edges that stay inside.
    keep: &'r FixedBitSet,
    /// Without it, the cycles of interest are those with a tick.
    fairness: Option<FairnessConditions<'s>>,
}

/// The most ticks that a run can count from a node on: none at all, a number, or ever more.
pub type Longest = i64;
pub const NO_RUN: Longest = i64::MIN;
pub const ENDLESS: Longest = i64::MAX;

impl FairGraph for Region<'_, '_> {
    fn avoidable(&self) -> &[u64] {
        self.fairness.as_ref().map_or(&[0], |fairness| &fairness.strong)
    }

    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        let graph = self.graph;
        let all = self.graph.edges(node);
        match &mut self.fairness {
            Some(fairness) => fairness.assess(graph.labels[all.clone()].iter().copied(), demand, supply),
            None => demand[0] = 1,
        }
        edges.extend(all.filter(|&edge| self.keep[edge]).map(|edge| Edge {
            target: graph.targets[edge],
            label: graph.labels[edge],
            marks: 0,
        }));
        Ok(())
    }

    fn credit(&mut self, edge: Edge, supply: &mut [u64]) {
        match &mut self.fairness {
            Some(fairness) => fairness.credit(edge.label, supply),
            None => supply[0] |= u64::from(ticks_in(edge.label) > 0),
        }
    }
}

impl<'r, 's: 'r> Region<'r, 's> {
    pub fn fair(system: &'s System<'s>, graph: &'r StoredGraph, keep: &'r FixedBitSet) -> Self {
        Region { fairness: Some(FairnessConditions::new(system, 0)), ..Self::timed(system, graph, keep) }
    }

    pub fn timed(system: &'s System<'s>, graph: &'r StoredGraph, keep: &'r FixedBitSet) -> Self {
        Region { graph, budget: system.budget, keep, fairness: None }
    }

    /// Calls `visit` with each component that the roots reach, whether it has a cycle, and whether one of interest.
    pub fn components(
        &mut self,
        roots: impl IntoIterator<Item = u32>,
        mut visit: impl FnMut(&[u32], bool, bool),
    ) -> Result<(), Stop> {
        let mut components = Components::new(self.budget);
        for root in roots {
            let _ = components.search(self, root, &mut |found| {
                if let Found::Component { nodes, is_cyclic, is_fair } = found {
                    visit(nodes, is_cyclic, is_fair);
                }
                Continue(())
            })?;
        }
        Ok(())
    }

    /// For each node that the roots reach: the most ticks on a run that stays inside and then takes an
    /// edge that `ends` it. Also says whether there is any cycle.
    pub fn longest(
        &mut self,
        roots: impl IntoIterator<Item = u32>,
        ends: impl Fn(usize) -> bool,
    ) -> Result<(Vec<Longest>, bool), Stop> {
        let graph = self.graph;
        let keep = self.keep;
        let mut longest = self.budget.filled(NO_RUN, graph.nodes())?;
        let mut has_cycle = false;
        self.components(roots, |nodes, is_cyclic, has_tick| {
            // The component's own nodes are still `NO_RUN` here, and its inner edges count no tick.
            let edges = nodes.iter().flat_map(|&node| graph.edges(node));
            let most = if has_tick {
                ENDLESS
            } else {
                edges.map(|edge| through(graph, edge, keep[edge], ends(edge), &longest)).max().unwrap_or(NO_RUN)
            };
            for &node in nodes.iter() {
                longest[node as usize] = most;
            }
            has_cycle |= is_cyclic;
        })?;
        Ok((longest, has_cycle))
    }

    /// Extends a path that ends in `node` by a run that counts as many ticks as `longest` says.
    pub fn follow_longest(
        &mut self,
        mut node: u32,
        longest: &[Longest],
        ends: impl Fn(usize) -> bool,
        path: &mut Path,
    ) -> Result<(), Stop> {
        let graph = self.graph;
        if longest[node as usize] == ENDLESS {
            return self.follow_cycle(node, path);
        }
        // One stretch for each tick, so that every search is among nodes of one value.
        loop {
            let most = longest[node as usize];
            let is_last = |edge| through(graph, edge, false, ends(edge), longest) == most;
            let is_tight = |edge| through(graph, edge, self.keep[edge], false, longest) == most;
            let stretch = graph.shortest(graph.edges(node), is_tight, |edge| {
                is_last(edge) || is_tight(edge) && ticks_in(graph.labels[edge]) > 0
            });
            let stretch = stretch.expect("a run as long as was computed");
            let last = stretch[stretch.len() - 1];
            graph.follow(stretch, path);
            if is_last(last) {
                return Ok(());
            }
            node = graph.targets[last];
        }
    }

    /// Extends a path that ends in `node` by a stem and a cycle of interest, which must exist.
    pub fn follow_cycle(&mut self, node: u32, path: &mut Path) -> Result<(), Stop> {
        let budget = self.budget;
        let first = [Edge { target: node, ..Edge::default() }];
        let lasso = lasso::find(self, &first, usize::MAX, &[], budget)?.expect("a cycle that the components showed");
        path.cycle = Some(path.length() + lasso.stem.len() - 1);
        for edge in lasso.stem[1..].iter().chain(&lasso.cycle) {
            path.push(edge.label, self.graph.layout.locals(self.graph.key(edge.target)));
        }
        Ok(())
    }
}

/// The most ticks on a run that starts with `edge`.
fn through(graph: &StoredGraph, edge: usize, goes_on: bool, may_end: bool, longest: &[Longest]) -> Longest {
    let ticks = ticks_in(graph.labels[edge]);
    let later = longest[graph.targets[edge] as usize];
    let onward = if goes_on && later != NO_RUN { later.saturating_add(ticks.into()) } else { NO_RUN };
    // What ends in a leap ends at its first tick.
    onward.max(if may_end { ticks.min(1).into() } else { NO_RUN })
}

/// The letter at each edge of the graph.
pub fn spell(graph: &StoredGraph, letters: &mut Letters, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let mut spelling = budget.filled(0, graph.targets.len())?;
    for (edge, letter) in spelling.iter_mut().enumerate() {
        budget.check()?;
        *letter = letters.at(graph.position(edge));
    }
    Ok(spelling)
}

/// The numbers below `count` that pass the test.
pub fn select(count: usize, test: impl Fn(usize) -> bool) -> FixedBitSet {
    let bits = usize::BITS as usize;
    let block = |first: usize| {
        (first..count.min(first + bits)).fold(0, |block, at| block | usize::from(test(at)) << (at - first))
    };
    FixedBitSet::with_capacity_and_blocks(count, (0..count).step_by(bits).map(block))
}
