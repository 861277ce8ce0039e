//! Builds the stored graph breadth first, on all threads.
//!
//! One thread numbers the states, in the order in which a single search would. Meanwhile the others expand the nodes of
//! the next round, and it joins them when it is done. So the graph is the same on any number of threads.

use super::StoredGraph;
use crate::budget::{Budget, Stop};
use crate::graph::chunk::{CHUNK, Chunk};
use crate::model::{LabelId, START, System};
use crate::space::{BoxedSpace, Halt, Repacking, wider_layout};
use crate::store::{Layout, Numbered};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// So many for each thread make a round.
const CHUNKS_EACH: usize = 16;

/// The states that have a number, and the edges whose targets have one.
struct GrowingGraph {
    states: Numbered,
    starts: Vec<u32>,
    targets: Vec<u32>,
    labels: Vec<LabelId>,
    cut: Vec<(u32, LabelId)>,
}

impl GrowingGraph {
    fn of_first_states(layout: Layout, keys: &[u64], budget: &Budget) -> Result<Self, Stop> {
        let mut states = Numbered::new(layout)?;
        let mut targets = Vec::new();
        states.number_all(keys, &mut targets, budget)?;
        let labels = vec![START; targets.len()];
        Ok(GrowingGraph { states, starts: vec![targets.len() as u32], targets, labels, cut: Vec::new() })
    }

    fn append(&mut self, chunks: &mut [Chunk], budget: &Budget) -> Result<(), Stop> {
        for chunk in chunks {
            chunk.number_targets(&mut self.states, budget)?;
            let earlier_edges = self.targets.len();
            if earlier_edges + chunk.targets.len() > u32::MAX as usize {
                return Err(Stop::Memory);
            }
            self.starts.try_reserve(chunk.ends.len())?;
            self.targets.try_reserve(chunk.targets.len())?;
            self.labels.try_reserve(chunk.targets.len())?;

            self.starts.extend(chunk.ends.iter().map(|end| (earlier_edges + end) as u32));
            self.targets.extend_from_slice(&chunk.targets);
            self.labels.extend_from_slice(chunk.labels());
            self.cut.extend_from_slice(&chunk.cut);
        }
        budget.states.store(self.states.count() as u64, Relaxed);
        Ok(())
    }
}

/// The nodes that are to be expanded next. It has a copy of their keys, since the graph grows meanwhile.
struct Round {
    layout: Layout,
    first_node: usize,
    keys: Vec<u64>,
}

impl Round {
    fn of(states: &Numbered, first_node: usize, most_nodes: usize) -> Self {
        let words = states.layout.words;
        let end = states.count().min(first_node + most_nodes);
        Round { layout: states.layout.clone(), first_node, keys: states.keys[first_node * words..end * words].to_vec() }
    }

    fn nodes(&self) -> usize {
        self.keys.len() / self.layout.words
    }

    /// Fills the chunks. Before the first thread takes any, it does another job.
    fn expand(
        &self,
        spaces: &mut [BoxedSpace],
        chunks: &mut [Chunk],
        other_job: impl FnOnce() -> Result<(), Stop> + Send,
        budget: &Budget,
    ) -> Result<(), Halt> {
        let is_worth_sharing = chunks.len() > 1 && spaces.len() > 1;
        let first_nodes = (self.first_node as u32..).step_by(CHUNK);
        let waiting = Mutex::new(chunks.iter_mut().zip(first_nodes).zip(self.keys.chunks(CHUNK * self.layout.words)));
        let work = |space: &mut BoxedSpace| loop {
            let Some(((chunk, first_node), keys)) = waiting.lock().next() else { return Ok(()) };
            chunk.expand(&mut **space, &self.layout, first_node, keys, budget)?;
        };

        let (own, others) = spaces.split_first_mut().expect("a space for each thread");
        let own_work = || other_job().map(|()| work(own));
        if !is_worth_sharing {
            return own_work()?;
        }
        let (own, others) = rayon::join(own_work, || others.par_iter_mut().try_for_each(work));
        own?.and(others)
    }
}

impl StoredGraph {
    /// There is a space for each thread. `expected` is a guess at the number of states.
    pub fn build(system: &System, spaces: &mut [BoxedSpace], expected: usize) -> Result<Self, Stop> {
        let budget = system.budget;
        let (layout, keys) = spaces[0].first_states()?;
        let mut graph = GrowingGraph::of_first_states(layout, &keys, budget)?;
        graph.states.reserve(expected, budget)?;

        let most_chunks = if spaces.len() == 1 { 1 } else { CHUNKS_EACH * spaces.len() };
        let mut chunks: Vec<Chunk> = std::iter::repeat_with(Chunk::default).take(2 * most_chunks).collect();
        let (mut earlier, mut current) = chunks.split_at_mut(most_chunks);
        let mut unnumbered = 0;
        let mut expanded = 0;
        while expanded < graph.states.count() || unnumbered > 0 {
            let round = Round::of(&graph.states, expanded, most_chunks * CHUNK);
            let used = round.nodes().div_ceil(CHUNK);
            let number_earlier = || graph.append(&mut earlier[..unnumbered], budget);
            match round.expand(spaces, &mut current[..used], number_earlier, budget) {
                Ok(()) => {
                    expanded += round.nodes();
                    unnumbered = used;
                    std::mem::swap(&mut earlier, &mut current);
                }
                Err(Halt::Narrow) => {
                    unnumbered = 0;
                    graph.states.repack(wider_layout(system, &round.layout, 1, Repacking::Costly), budget)?;
                }
                Err(Halt::Stop(stop)) => return Err(stop),
            }
        }

        let GrowingGraph { states, starts, targets, labels, cut } = graph;
        let has_leaps = spaces[0].has_leaps();
        Ok(StoredGraph { layout: states.layout, keys: states.keys, starts, targets, labels, cut, has_leaps })
    }
}
