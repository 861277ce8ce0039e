//! Starting a product from the states that the safety search found.
//!
//! Where a claim holds, most of them lead only to nodes that are finished. That is much quicker to see for
//! a batch than by a search from each, and where keys are short it takes only a bit for each.

use super::OnTheFlyProduct;
use crate::budget::Stop;
use crate::claims::BROKEN;
use crate::graph::components::Components;
use crate::space::{Expansion, Halt, widening};
use crate::store::{BATCH, Layout, Pages, each_bit};

/// A set of one-word keys, with a bit for each possible key.
pub struct Finished(Pages<u64>);

impl Finished {
    #[inline(always)]
    pub fn contains(&self, key: u64) -> bool {
        self.0[key as usize / 64] >> (key % 64) & 1 == 1
    }

    fn insert(&mut self, key: u64) {
        self.0[key as usize / 64] |= 1 << (key % 64);
    }
}

impl OnTheFlyProduct<'_, '_> {
    /// Prepares for so many seeds, with the monitor in each of `states`.
    pub fn expect_seeds(&mut self, count: usize, states: &[u32]) -> Result<(), Stop> {
        let greatest = states.iter().copied().max().unwrap_or(0);
        widening(self, |this| this.require_room(greatest))?;
        let bits = self.states.layout.bits;
        let budget = self.system.budget;
        if bits >= 48 || 1 << bits > 64 * count {
            return self.states.reserve(count, budget);
        }
        budget.admit((1 << bits) / 8)?;
        self.finished = Some(Finished(Pages::zeroed((1usize << bits).div_ceil(64))?));
        Ok(())
    }

    fn require_room(&mut self, state: u32) -> Result<(), Halt> {
        self.monitor_states = self.monitor_states.max(state as usize + 1);
        if state > self.states.layout.monitor().mask { Err(Halt::Narrow) } else { Ok(()) }
    }

    /// Leaves the keys in `self.source`, in this search's layout and with the monitor in `state`, and their
    /// steps in `self.steps`.
    fn expand_seeds(&mut self, (keys, their_layout): (&[u64], &Layout), state: u32) -> Result<(), Halt> {
        self.require_room(state)?;
        let layout = &self.states.layout;
        self.source.clear();
        layout.repack(their_layout, keys, &mut self.source);
        for key in self.source.chunks_exact_mut(layout.words) {
            layout.monitor().set(key, state);
        }
        self.steps.len = 0;
        let how = Expansion { with_idle_ticks: true, may_prune: true };
        self.space.expand_batch(layout, &self.source, how, &mut self.steps)?;
        Ok(())
    }

    /// The nodes that follow a batch of seeds which are not worth storing themselves.
    pub fn after_seeds(&mut self, seeds: (&[u64], &Layout), state: u32, nodes: &mut Vec<u32>) -> Result<(), Stop> {
        let mut edges = Vec::new();
        widening(self, |this| this.expand_seeds(seeds, state).and_then(|()| this.follow_steps(state, &mut edges)))?;
        nodes.clear();
        nodes.extend(edges.iter().map(|edge| edge.target));
        Ok(())
    }

    /// Finishes the seeds of a batch that lead only to finished nodes, and gives the nodes of the others.
    pub fn open_seeds(
        &mut self,
        seeds: (&[u64], &Layout),
        state: u32,
        components: &mut Components,
        nodes: &mut Vec<u32>,
    ) -> Result<(), Stop> {
        let mut moves = Vec::new();
        widening(self, |this| {
            moves.clear();
            this.expand_seeds(seeds, state)?;
            this.list_moves(state, |step, edge| moves.push((step, edge.target == BROKEN)))
        })?;
        let budget = self.system.budget;
        let words = self.states.layout.words;
        self.states.number_all(&self.keys, &mut self.numbers, budget)?;
        let mut targets = self.numbers.iter();
        let mut open = 0u64;
        for (step, is_broken) in moves {
            let is_finished = !is_broken && targets.next().is_some_and(|&target| components.is_finished(target));
            open |= u64::from(!is_finished) << self.steps.sources[step];
        }
        let closed = u64::MAX >> (BATCH - self.source.len() / words) & !open;
        nodes.clear();
        if let Some(finished) = &mut self.finished {
            each_bit(closed, |seed| finished.insert(self.source[seed]));
            self.keys.clear();
            each_bit(open, |seed| self.keys.push(self.source[seed]));
            return self.states.number_all(&self.keys, nodes, budget);
        }
        self.states.number_all(&self.source, nodes, budget)?;
        nodes
            .iter()
            .enumerate()
            .filter(|(seed, _)| closed >> seed & 1 == 1)
            .try_for_each(|(_, &node)| components.finish(node))
    }

    /// To be called for nodes from which a search has found nothing.
    pub fn mark_finished(&mut self, nodes: &[u32]) {
        if let Some(finished) = &mut self.finished {
            for &node in nodes.iter() {
                finished.insert(self.states.key(node)[0]);
            }
        }
    }
}
