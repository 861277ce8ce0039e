//! The edges of some consecutive nodes. They are first listed by their keys, and then given numbers.

use crate::budget::{Budget, Stop};
use crate::model::{Diagnosis, LabelId};
use crate::space::{Halt, StateSpace, Successors};
use crate::store::{BATCH, Layout, Numbered};

/// How many states are expanded at a time, so that looking up their successors can hide the misses of the cache.
pub const CHUNK: usize = 256;

#[derive(Default)]
pub struct Chunk {
    pub first_node: u32,
    /// By node: where its edges end.
    pub ends: Vec<usize>,
    pub diagnoses: Vec<Diagnosis>,
    /// An idle tick is an edge too.
    steps: Successors,
    /// By edge.
    pub targets: Vec<u32>,
    /// The steps that an assumption has cut, each after its source.
    pub cut: Vec<(u32, LabelId)>,
}

pub struct ExpandedNode<'c> {
    pub node: u32,
    pub labels: &'c [LabelId],
    pub targets: &'c [u32],
    pub diagnosis: Diagnosis,
}

impl Chunk {
    /// By edge.
    pub fn labels(&self) -> &[LabelId] {
        &self.steps.labels[..self.steps.len]
    }

    pub fn nodes(&self) -> impl Iterator<Item = ExpandedNode<'_>> {
        (0..self.ends.len()).map(|position| {
            let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
            let edges = start..self.ends[position];
            ExpandedNode {
                node: self.first_node + position as u32,
                labels: &self.labels()[edges.clone()],
                targets: &self.targets[edges],
                diagnosis: self.diagnoses[position],
            }
        })
    }

    /// Replaces its content by the steps from the keys, which are those of the nodes from `first_node` on.
    pub(super) fn expand(
        &mut self,
        space: &mut dyn StateSpace,
        layout: &Layout,
        first_node: u32,
        keys: &[u64],
        budget: &Budget,
    ) -> Result<(), Halt> {
        self.first_node = first_node;
        self.steps.len = 0;
        self.ends.clear();
        self.diagnoses.clear();
        self.cut.clear();
        for batch in keys.chunks(BATCH * layout.words) {
            space.prefetch(layout, batch);
            for key in batch.chunks_exact(layout.words) {
                budget.check()?;
                let node = first_node + self.ends.len() as u32;
                self.diagnoses.push(space.expand(layout, key, &mut self.steps)?);
                self.ends.push(self.steps.len);
                self.cut.extend(self.steps.cut.iter().map(|&label| (node, label)));
            }
        }
        Ok(())
    }

    /// The states must have the layout in which it was expanded.
    pub(super) fn number_targets(&mut self, states: &mut Numbered, budget: &Budget) -> Result<(), Stop> {
        self.targets.clear();
        states.number_all(&self.steps.keys[..self.steps.len * states.layout.words], &mut self.targets, budget)
    }
}
