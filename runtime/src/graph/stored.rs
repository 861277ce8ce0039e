//! The whole state graph with its edges, for CTL and measures, and for many cycle claims to share.

use crate::budget::Stop;
use crate::claims::Position;
use crate::model::{LabelId, Path, START, System};
use crate::space::{Halt, Stepper, Successors};
use crate::store::{Layout, Numbered};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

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
}

impl StoredGraph {
    /// `expected` is a guess at the number of states.
    pub fn build(system: &System, stepper: &mut Stepper, expected: usize) -> Result<Self, Stop> {
        let budget = system.budget;
        let (layout, first_keys) = system.starts()?;
        let mut states = Numbered::new(layout)?;
        let mut targets = Vec::new();
        let mut out = Successors::default();
        states.reserve(expected, budget)?;
        states.number_all(&first_keys, &mut targets, budget)?;
        let mut labels = vec![START; targets.len()];
        let mut starts = vec![targets.len() as u32];
        let mut ends = Vec::new();
        while starts.len() <= states.count() {
            budget.check()?;
            let mut nodes = starts.len() - 1..states.count().min(starts.len() + 255);
            out.len = 0;
            ends.clear();
            let expanded = nodes.try_for_each(|node| {
                stepper.expand(&states.layout, states.key(node as u32), &mut out)?;
                ends.push(u32::try_from(targets.len() + out.len).map_err(|_| Stop::Memory)?);
                Ok(())
            });
            match expanded {
                Err(Halt::Narrow) => states.repack(system.widen(&states.layout, 1, true), budget)?,
                Err(Halt::Stop(stop)) => return Err(stop),
                Ok(()) => {
                    targets.try_reserve(out.len)?;
                    labels.try_reserve(out.len)?;
                    starts.try_reserve(ends.len())?;
                    states.number_all(&out.keys[..out.len * states.layout.words], &mut targets, budget)?;
                    labels.extend_from_slice(&out.labels[..out.len]);
                    starts.extend(&ends);
                }
            }
            budget.states.store(states.count() as u64, Relaxed);
        }
        Ok(StoredGraph { layout: states.layout, keys: states.keys, starts, targets, labels })
    }

    /// The graph of one run, with a node for each position.
    pub fn of_path(system: &System, path: &Path) -> Result<Self, Stop> {
        let layout = system.roomy_layout();
        let mut stepper = Stepper::plain(system, 64 << 20);
        let mut graph =
            StoredGraph { keys: Vec::new(), starts: vec![1], targets: vec![0], labels: vec![START], layout };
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
        let mut reached_by = hashbrown::HashMap::<u32, (Option<u32>, usize)>::new();
        let mut queue = std::collections::VecDeque::from([(None, first)]);
        while let Some((source, edges)) = queue.pop_front() {
            for edge in edges {
                if goal(edge) {
                    let back =
                        std::iter::successors(Some((source, edge)), |(node, _)| reached_by.get(&(*node)?).copied());
                    return Some(back.map(|step| step.1).collect::<Vec<_>>().into_iter().rev().collect());
                }
                let target = self.targets[edge];
                if keep(edge) && reached_by.try_insert(target, (source, edge)).is_ok() {
                    queue.push_back((Some(target), self.edges(target)));
                }
            }
        }
        None
    }
}
