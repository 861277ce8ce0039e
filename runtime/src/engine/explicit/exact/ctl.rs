//! CTL on the stored graph. A position is an edge; what an operator says of the future depends only on its target.

use super::region::{MostTicks, Region, letters_by_edge, select};
use super::reversed::{IncomingEdge, ReversedGraph};
use crate::budget::Stop;
use crate::claims::Letters;
use crate::engine::ctl::{AtomValue, Positions};
use crate::graph::StoredGraph;
use crate::model::{Path, System, TICK};
use fixedbitset::FixedBitSet;
use std::collections::VecDeque;

type EdgeSet = FixedBitSet;
type NodeSet = FixedBitSet;

/// The number of ticks to a goal that cannot be reached.
const UNREACHABLE: u32 = u32::MAX;

const PROMISED: &str = "a run that the labelling promises";

pub struct StoredPositions<'g, 's> {
    system: &'s System<'s>,
    graph: &'g StoredGraph,
    reversed: &'g ReversedGraph,
    letters: &'g Letters<'s>,
    /// By edge.
    letter_at: Vec<u32>,
}

pub struct Run {
    path: Path,
    /// The edge of its last position, as long as it may still be extended.
    last: usize,
}

impl<'g, 's> StoredPositions<'g, 's> {
    pub fn new(
        system: &'s System<'s>,
        graph: &'g StoredGraph,
        reversed: &'g ReversedGraph,
        letters: &'g mut Letters<'s>,
    ) -> Result<Self, Stop> {
        let letter_at = letters_by_edge(graph, letters, system.budget)?;
        Ok(StoredPositions { system, graph, reversed, letters, letter_at })
    }

    fn edges_entering(&self, nodes: &NodeSet) -> EdgeSet {
        select(self.graph.targets.len(), |edge| nodes[self.graph.targets[edge] as usize])
    }

    fn sources_of(&self, edges: &EdgeSet) -> NodeSet {
        select(self.graph.nodes(), |node| self.graph.edges(node as u32).any(|edge| edges[edge]))
    }

    /// Adds the nodes from which edges in `allowed` lead to one of `nodes`.
    fn backward_closure(&self, mut nodes: NodeSet, allowed: &EdgeSet) -> NodeSet {
        let mut waiting: Vec<u32> = nodes.ones().map(|node| node as u32).collect();
        while let Some(node) = waiting.pop() {
            for &IncomingEdge { source, edge } in self.reversed.edges_into(node) {
                if !allowed[edge as usize] {
                    continue;
                }
                let was_reached = nodes.put(source as usize);
                if !was_reached {
                    waiting.push(source);
                }
            }
        }
        nodes
    }

    /// For each node, the fewest ticks up to and including an edge of `goal`. This is a 0-1 breadth-first search.
    fn fewest_ticks_to(&self, goal: &EdgeSet) -> Result<Vec<u32>, Stop> {
        let graph = self.graph;
        let mut ticks = self.system.budget.filled(UNREACHABLE, graph.nodes())?;
        let mut queue = VecDeque::new();
        let enqueue = |queue: &mut VecDeque<_>, source, edge: usize, ticks_after: u32| match graph.labels[edge] {
            TICK => queue.push_back((source, ticks_after + 1)),
            _ => queue.push_front((source, ticks_after)),
        };
        for node in 0..graph.nodes() as u32 {
            for edge in graph.edges(node).filter(|&edge| goal[edge]) {
                enqueue(&mut queue, node, edge, 0);
            }
        }
        while let Some((node, distance)) = queue.pop_front() {
            if ticks[node as usize] == UNREACHABLE {
                ticks[node as usize] = distance;
                for &IncomingEdge { source, edge } in self.reversed.edges_into(node) {
                    enqueue(&mut queue, source, edge as usize, distance);
                }
            }
        }
        Ok(ticks)
    }

    /// For each node, the most ticks on a run that stays in `kept` up to its last edge.
    fn most_ticks_inside(&self, kept: &EdgeSet) -> Result<Vec<MostTicks>, Stop> {
        let mut region = Region::timed(self.system, self.graph, kept);
        let longest = region.longest_runs(0..self.graph.nodes() as u32, |_| true)?;
        Ok(longest.ticks)
    }

    fn extend(&self, run: &mut Run, edges: &[usize]) {
        self.graph.follow(edges.iter().copied(), &mut run.path);
        run.last = edges.last().copied().unwrap_or(run.last);
    }
}

impl Positions for StoredPositions<'_, '_> {
    type Set = EdgeSet;
    type Run = Run;

    fn first(&self) -> EdgeSet {
        let mut first = self.nowhere();
        first.insert_range(self.graph.first_edges());
        first
    }

    fn everywhere(&self) -> EdgeSet {
        let mut all = self.nowhere();
        all.insert_range(..);
        all
    }

    fn nowhere(&self) -> EdgeSet {
        EdgeSet::with_capacity(self.graph.targets.len())
    }

    fn is_empty(set: &EdgeSet) -> bool {
        set.is_clear()
    }

    fn both(&mut self, a: &EdgeSet, b: &EdgeSet) -> Result<EdgeSet, Stop> {
        Ok(a & b)
    }

    fn either(&mut self, a: &EdgeSet, b: &EdgeSet) -> Result<EdgeSet, Stop> {
        Ok(a | b)
    }

    fn not(&mut self, set: &EdgeSet) -> Result<EdgeSet, Stop> {
        let mut complement = set.clone();
        complement.toggle_range(..);
        Ok(complement)
    }

    fn atom(&mut self, atom: usize) -> Result<AtomValue<EdgeSet>, Stop> {
        self.system.budget.check()?;
        let truth = |edge: usize| self.letters.truths(self.letter_at[edge])[atom];
        let may_fault = (0..self.letters.count()).any(|letter| self.letters.truths(letter)[atom].is_err());
        Ok(AtomValue {
            holds: select(self.letter_at.len(), |edge| truth(edge) == Ok(true)),
            faults: may_fault.then(|| select(self.letter_at.len(), |edge| truth(edge).is_err())),
        })
    }

    fn exists_next(&mut self, operand: &EdgeSet) -> Result<EdgeSet, Stop> {
        self.system.budget.check()?;
        Ok(self.edges_entering(&self.sources_of(operand)))
    }

    fn exists_until(&mut self, meanwhile: &EdgeSet, goal: &EdgeSet) -> Result<EdgeSet, Stop> {
        self.system.budget.check()?;
        let reaches_goal = self.backward_closure(self.sources_of(goal), meanwhile);
        Ok(goal | &(meanwhile & &self.edges_entering(&reaches_goal)))
    }

    /// A run stays in `kept` up to a fair SCC, and then inside that.
    fn exists_always(&mut self, kept: &EdgeSet) -> Result<EdgeSet, Stop> {
        let mut on_fair_cycle = NodeSet::with_capacity(self.graph.nodes());
        Region::fair(self.system, self.graph, kept).for_each_scc(0..self.graph.nodes() as u32, |scc| {
            if scc.is_accepting {
                for &node in scc.nodes {
                    on_fair_cycle.insert(node as usize);
                }
            }
        })?;
        let reaches_fair_cycle = self.backward_closure(on_fair_cycle, kept);
        Ok(kept & &self.edges_entering(&reaches_fair_cycle))
    }

    fn exists_within(&mut self, bound: u32, goal: &EdgeSet) -> Result<EdgeSet, Stop> {
        self.system.budget.check()?;
        let ticks = self.fewest_ticks_to(goal)?;
        let near = select(self.graph.nodes(), |node| ticks[node] <= bound);
        Ok(goal | &self.edges_entering(&near))
    }

    fn outlasts(&mut self, bound: u32, kept: &EdgeSet) -> Result<EdgeSet, Stop> {
        let ticks = self.most_ticks_inside(kept)?;
        let far = select(self.graph.nodes(), |node| ticks[node] > i64::from(bound));
        Ok(kept & &self.edges_entering(&far))
    }

    fn successors(&mut self, from: &EdgeSet) -> Result<EdgeSet, Stop> {
        let targets: NodeSet = from.ones().map(|edge| self.graph.targets[edge] as usize).collect();
        let mut successors = self.nowhere();
        for node in targets.ones() {
            successors.insert_range(self.graph.edges(node as u32));
        }
        Ok(successors)
    }

    fn reached(&mut self, from: &EdgeSet, through: &EdgeSet) -> Result<EdgeSet, Stop> {
        let mut found = from.clone();
        let mut expanded = NodeSet::with_capacity(self.graph.nodes());
        let mut waiting: Vec<usize> = from.ones().collect();
        while let Some(edge) = waiting.pop() {
            let node = self.graph.targets[edge];
            if through[edge] && !expanded.put(node as usize) {
                found.insert_range(self.graph.edges(node));
                waiting.extend(self.graph.edges(node));
            }
        }
        Ok(found)
    }

    fn run_to(&mut self, goal: &EdgeSet) -> Result<Option<Run>, Stop> {
        if goal.is_clear() {
            return Ok(None);
        }
        let edges = self.graph.shortest(self.graph.first_edges(), |_| true, |edge| goal[edge]).expect(PROMISED);
        let mut run = Run { path: Path::default(), last: 0 };
        self.extend(&mut run, &edges);
        Ok(Some(run))
    }

    fn ends_in(&self, run: &Run, set: &EdgeSet) -> bool {
        set[run.last]
    }

    fn follow_next(&mut self, run: &mut Run, goal: &EdgeSet) -> Result<(), Stop> {
        let next = self.graph.edges(self.graph.targets[run.last]).find(|&next| goal[next]).expect(PROMISED);
        self.extend(run, &[next]);
        Ok(())
    }

    fn follow_until(&mut self, run: &mut Run, meanwhile: &EdgeSet, goal: &EdgeSet) -> Result<bool, Stop> {
        let Some(edges) = self.graph.shortest(run.last..run.last + 1, |edge| meanwhile[edge], |edge| goal[edge]) else {
            return Ok(false);
        };
        self.extend(run, &edges[1..]);
        Ok(true)
    }

    fn follow_fair_lasso(&mut self, run: &mut Run, kept: &EdgeSet) -> Result<(), Stop> {
        Region::fair(self.system, self.graph, kept).follow_cycle(self.graph.targets[run.last], &mut run.path)
    }

    fn follow_fastest(&mut self, run: &mut Run, _: u32, goal: &EdgeSet) -> Result<(), Stop> {
        let graph = self.graph;
        let fewest_ticks = self.fewest_ticks_to(goal)?;
        let is_tick = |next: usize| graph.labels[next] == TICK;
        let ticks_through = |next: usize| {
            let after = if goal[next] { 0 } else { fewest_ticks[graph.targets[next] as usize] };
            after.saturating_add(is_tick(next).into())
        };

        // One stretch for each tick, so that every search is among nodes that are equally far from the goal.
        while !goal[run.last] {
            let node = graph.targets[run.last];
            let is_optimal = |next: usize| ticks_through(next) == fewest_ticks[node as usize];
            let ends_stretch = |next: usize| is_optimal(next) && (goal[next] || is_tick(next));
            self.extend(run, &graph.shortest(graph.edges(node), is_optimal, ends_stretch).expect(PROMISED));
        }
        Ok(())
    }

    fn follow_past_deadline(&mut self, run: &mut Run, bound: u32, kept: &EdgeSet) -> Result<(), Stop> {
        let most_ticks = self.most_ticks_inside(kept)?;
        let path = &mut run.path;
        let start = path.labels.len();
        let node = self.graph.targets[run.last];
        Region::timed(self.system, self.graph, kept).follow_longest(node, &most_ticks, |_| true, path)?;

        // What follows the first tick too many shows nothing more.
        let mut ticks = (start..path.labels.len()).filter(|&at| path.labels[at] == TICK);
        if let Some(too_late) = ticks.nth(bound as usize) {
            path.end_at(too_late);
        }
        Ok(())
    }

    fn path_of(run: Run) -> Path {
        run.path
    }
}
