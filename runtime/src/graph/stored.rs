//! The whole state graph with its edges, for CTL and measures, and for many cycle claims to share.

use super::numbered::{Chunk, NumberedSearch};
use crate::budget::Stop;
use crate::claims::Position;
use crate::model::{LabelId, Path, START, System};
use crate::space::{StateSpace, Stepper, roomy_layout};
use crate::store::Layout;
use hashbrown::HashMap;
use std::collections::VecDeque;
use std::ops::Range;

/// The target of a step that is possible but not followed. It still counts for fairness.
pub const NOWHERE: u32 = u32::MAX;

/// An edge is a position of a run: its label and its target. Idle ticks are edges too.
pub struct StoredGraph {
    pub layout: Layout,
    keys: Vec<u64>,
    /// Where each node's edges start. The edges into the first states come before all others.
    starts: Vec<u32>,
    pub targets: Vec<u32>,
    pub labels: Vec<LabelId>,
    /// Whether one edge may stand for several ticks.
    pub has_leaps: bool,
}

impl StoredGraph {
    /// `expected` is a guess at the number of states.
    pub fn build(system: &System, space: &mut dyn StateSpace, expected: usize) -> Result<Self, Stop> {
        let has_leaps = space.has_leaps();
        let mut search = NumberedSearch::from_first_states(system, space)?;
        search.states.reserve(expected, system.budget)?;
        let mut targets = search.roots.clone();
        let mut labels = vec![START; targets.len()];
        let mut starts = vec![targets.len() as u32];

        let mut chunk = Chunk::default();
        while !search.is_complete() {
            search.expand_next(&mut chunk)?;
            u32::try_from(targets.len() + chunk.targets.len()).map_err(|_| Stop::Memory)?;
            starts.try_reserve(chunk.ends.len())?;
            targets.try_reserve(chunk.targets.len())?;
            labels.try_reserve(chunk.labels.len())?;

            starts.extend(chunk.ends.iter().map(|end| (targets.len() + end) as u32));
            targets.extend_from_slice(&chunk.targets);
            labels.extend_from_slice(&chunk.labels);
        }
        Ok(StoredGraph { layout: search.states.layout, keys: search.states.keys, starts, targets, labels, has_leaps })
    }

    /// The graph of one run, with a node for each position.
    pub fn of_path(system: &System, path: &Path) -> Result<Self, Stop> {
        let layout = roomy_layout(system);
        let mut stepper = Stepper::for_single_runs(system);
        let mut graph = StoredGraph {
            keys: Vec::new(),
            starts: vec![1],
            targets: vec![0],
            labels: vec![START],
            layout,
            has_leaps: false,
        };
        for (position, state) in path.states.iter().enumerate() {
            graph.keys.extend(graph.layout.key(state));
            if let Some(&label) = path.labels.get(position + 1) {
                graph.labels.push(label);
                graph.targets.push(path.cycle.filter(|_| position + 1 == path.length()).unwrap_or(position + 1) as u32);
            }
            if path.cycle.is_some_and(|start| position >= start) {
                graph.labels.extend(stepper.steps_from(state)?.0.iter().map(|step| step.0));
                graph.targets.resize(graph.labels.len(), NOWHERE);
            }
            graph.starts.push(graph.targets.len() as u32);
        }
        Ok(graph)
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn first_edges(&self) -> Range<usize> {
        0..self.starts[0] as usize
    }

    #[inline]
    pub fn edges(&self, node: u32) -> Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    /// `None` for an edge into a first state.
    pub fn source(&self, edge: usize) -> Option<u32> {
        (self.starts.partition_point(|&start| start as usize <= edge) as u32).checked_sub(1)
    }

    #[inline]
    pub fn key(&self, node: u32) -> &[u64] {
        &self.keys[node as usize * self.layout.words..][..self.layout.words]
    }

    #[inline]
    pub fn position(&self, edge: usize) -> Position<'_> {
        Position { label: self.labels[edge], key: self.key(self.targets[edge]), layout: &self.layout }
    }

    pub fn follow(&self, edges: impl IntoIterator<Item = usize>, path: &mut Path) {
        for edge in edges {
            path.push(self.labels[edge], self.layout.locals(self.key(self.targets[edge])));
        }
    }

    /// The fewest edges that start with one of `first`, go on while `keep` holds and end in a `goal`.
    pub fn shortest(
        &self,
        first: Range<usize>,
        keep: impl Fn(usize) -> bool,
        goal: impl Fn(usize) -> bool,
    ) -> Option<Vec<usize>> {
        // By node: the node before it, unless it was reached by one of `first`, and the edge from there.
        let mut reached_by = HashMap::<u32, (Option<u32>, usize)>::new();
        let mut queue = VecDeque::from([(None, first)]);
        while let Some((source, edges)) = queue.pop_front() {
            for edge in edges {
                if goal(edge) {
                    let back =
                        std::iter::successors(Some((source, edge)), |(node, _)| reached_by.get(&(*node)?).copied());
                    let mut way: Vec<usize> = back.map(|(_, edge)| edge).collect();
                    way.reverse();
                    return Some(way);
                }

                let target = self.targets[edge];
                if keep(edge) && !reached_by.contains_key(&target) {
                    reached_by.insert(target, (source, edge));
                    queue.push_back((Some(target), self.edges(target)));
                }
            }
        }
        None
    }
}
