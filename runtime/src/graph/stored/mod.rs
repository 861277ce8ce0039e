//! The whole state graph with its edges, for CTL and measures, and for many cycle claims to share.

mod build;
mod recurrent;

pub use recurrent::RecurrentPart;

use crate::claims::Position;
use crate::model::{LabelId, Path};
use crate::store::Layout;
use hashbrown::HashMap;
use std::collections::VecDeque;
use std::ops::Range;

/// An edge is a position of a run: its label and its target. Idle ticks are edges too.
pub struct StoredGraph {
    pub layout: Layout,
    keys: Vec<u64>,
    /// Where each node's edges start. The edges into the first states come before all others.
    starts: Vec<u32>,
    /// By edge.
    pub targets: Vec<u32>,
    /// By edge.
    pub labels: Vec<LabelId>,
    /// The steps that an assumption has cut, each after its source, in the order of those.
    cut: Vec<(u32, LabelId)>,
    /// Whether one edge may stand for several ticks.
    pub has_leaps: bool,
}

impl StoredGraph {
    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    /// The edges into the first states.
    pub fn first_edges(&self) -> Range<usize> {
        0..self.starts[0] as usize
    }

    #[inline]
    pub fn edges(&self, node: u32) -> Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    /// The labels of a node's steps, cut or not.
    #[inline]
    pub fn possible(&self, node: u32) -> impl Iterator<Item = LabelId> {
        self.labels[self.edges(node)].iter().copied().chain(self.cut_from(node))
    }

    #[inline]
    fn cut_from(&self, node: u32) -> impl Iterator<Item = LabelId> {
        let from_here = &self.cut[self.cut.partition_point(|&(source, _)| source < node)..];
        from_here.iter().take_while(move |&&(source, _)| source == node).map(|&(_, label)| label)
    }

    /// `None` for an edge into a first state.
    pub fn source(&self, edge: usize) -> Option<u32> {
        let nodes_begun = self.starts.partition_point(|&start| start as usize <= edge) as u32;
        nodes_begun.checked_sub(1)
    }

    #[inline]
    pub fn key(&self, node: u32) -> &[u64] {
        &self.keys[node as usize * self.layout.words..][..self.layout.words]
    }

    #[inline]
    pub fn position(&self, edge: usize) -> Position<'_> {
        Position { label: self.labels[edge], key: self.key(self.targets[edge]), layout: &self.layout }
    }

    /// Appends the edges' positions to a path.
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
        let mut reached_by = HashMap::new();
        let mut queue = VecDeque::from([(None, first)]);
        while let Some((source, edges)) = queue.pop_front() {
            for edge in edges {
                let hop = Hop { source, edge };
                if goal(edge) {
                    return Some(edges_up_to(hop, &reached_by));
                }

                let target = self.targets[edge];
                if keep(edge) && !reached_by.contains_key(&target) {
                    reached_by.insert(target, hop);
                    queue.push_back((Some(target), self.edges(target)));
                }
            }
        }
        None
    }
}

/// An edge that a breadth-first search has taken.
#[derive(Clone, Copy)]
struct Hop {
    /// `None` for one of the edges that the search began with.
    source: Option<u32>,
    edge: usize,
}

fn edges_up_to(last: Hop, reached_by: &HashMap<u32, Hop>) -> Vec<usize> {
    let mut edges = vec![last.edge];
    let mut hop = last;
    while let Some(source) = hop.source {
        hop = reached_by[&source];
        edges.push(hop.edge);
    }
    edges.reverse();
    edges
}
