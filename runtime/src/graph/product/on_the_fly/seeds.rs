//! Starting a product from the states that the safety search found.
//!
//! Where a claim holds, most of them lead only to nodes that are finished. That is much quicker to see for
//! a batch than by a search from each, and where keys are short it takes only a bit for each.

use super::OnTheFlyProduct;
use crate::budget::Stop;
use crate::claims::BROKEN;
use crate::graph::components::Components;
use crate::space::{Expansion, Halt, widening};
use crate::store::{BATCH, Bits, Layout, Pages, each_bit};

/// Keys with this many bits or more never get a bit each.
const TOO_MANY_KEY_BITS: u32 = 48;
/// Nor do they if there are more possible keys than this for each seed.
const MOST_KEYS_PER_SEED: usize = 64;

/// States of the system to start from, in the layout of the search that found them.
#[derive(Clone, Copy)]
pub struct Seeds<'k> {
    pub keys: &'k [u64],
    pub layout: &'k Layout,
}

impl Seeds<'_> {
    pub fn count(self) -> usize {
        self.keys.len() / self.layout.words
    }
}

/// A set of one-word keys, with a bit for each possible key.
pub struct Finished {
    bits: Pages<u64>,
}

impl Finished {
    #[inline(always)]
    pub fn contains(&self, key: u64) -> bool {
        self.bits[key as usize / 64] >> (key % 64) & 1 == 1
    }

    fn insert(&mut self, key: u64) {
        self.bits[key as usize / 64] |= 1 << (key % 64);
    }
}

impl OnTheFlyProduct<'_, '_> {
    /// Prepares for so many seeds, with the monitor in each of `states`.
    pub fn expect_seeds(&mut self, count: usize, states: &[u32]) -> Result<(), Stop> {
        let greatest = states.iter().copied().max().unwrap_or(0);
        widening(self, |this| this.require_room(greatest))?;

        let key_bits = self.states.layout.bits;
        let budget = self.system.budget;
        if key_bits >= TOO_MANY_KEY_BITS || 1 << key_bits > MOST_KEYS_PER_SEED * count {
            return self.states.reserve(count, budget);
        }

        let possible_keys = 1usize << key_bits;
        budget.admit(possible_keys / 8)?;
        self.finished = Some(Finished { bits: Pages::zeroed(possible_keys.div_ceil(64))? });
        Ok(())
    }

    /// Asks for wider keys unless this state of the monitor fits.
    fn require_room(&mut self, state: u32) -> Result<(), Halt> {
        self.monitor_states = self.monitor_states.max(state as usize + 1);
        if state > self.states.layout.monitor().mask { Err(Halt::Narrow) } else { Ok(()) }
    }

    /// Leaves the keys in `self.seed_keys`, in this search's layout and with the monitor in `state`, and their
    /// steps in `self.steps`.
    fn expand_seeds(&mut self, seeds: Seeds, state: u32) -> Result<(), Halt> {
        self.require_room(state)?;
        let layout = &self.states.layout;
        self.seed_keys.clear();
        layout.repack(seeds.layout, seeds.keys, &mut self.seed_keys);
        for key in self.seed_keys.chunks_exact_mut(layout.words) {
            layout.monitor().set(key, state);
        }

        self.steps.len = 0;
        let how = Expansion { with_idle_ticks: true, may_prune: true };
        self.space.expand_batch(layout, &self.seed_keys, how, &mut self.steps)?;
        Ok(())
    }

    /// The nodes that follow a batch of seeds which are not worth storing themselves.
    pub fn after_seeds(&mut self, seeds: Seeds, state: u32, nodes: &mut Vec<u32>) -> Result<(), Stop> {
        let mut edges = Vec::new();
        widening(self, |this| {
            this.expand_seeds(seeds, state)?;
            this.follow_steps(state, &mut edges)
        })?;

        nodes.clear();
        nodes.extend(edges.iter().map(|edge| edge.target));
        Ok(())
    }

    /// Finishes the seeds of a batch that lead only to finished nodes, and gives the nodes of the others.
    pub fn open_seeds(
        &mut self,
        seeds: Seeds,
        state: u32,
        components: &mut Components,
        nodes: &mut Vec<u32>,
    ) -> Result<(), Stop> {
        let open = self.find_open_seeds(seeds, state, components)?;
        let all = u64::MAX >> (BATCH - seeds.count());
        let closed = all & !open;
        let budget = self.system.budget;
        nodes.clear();

        // The open seeds are counted when they are expanded as nodes.
        let sources = &self.steps.sources[..self.steps.len];
        self.transitions += sources.iter().filter(|&&seed| closed >> seed & 1 == 1).count();

        // Where a key has a bit, a finished seed needs no number.
        if let Some(finished) = &mut self.finished {
            each_bit(closed, |seed| finished.insert(self.seed_keys[seed]));
            self.target_keys.clear();
            each_bit(open, |seed| self.target_keys.push(self.seed_keys[seed]));
            return self.states.number_all(&self.target_keys, nodes, budget);
        }

        self.states.number_all(&self.seed_keys, nodes, budget)?;
        for seed in Bits(closed) {
            components.finish(nodes[seed])?;
        }
        Ok(())
    }

    /// A bit for each seed of a batch with an edge that breaks the claim, or leads to a node that is not finished.
    fn find_open_seeds(&mut self, seeds: Seeds, state: u32, components: &Components) -> Result<u64, Stop> {
        let mut edges = Vec::new();
        widening(self, |this| {
            edges.clear();
            this.expand_seeds(seeds, state)?;
            this.list_edges(state, |step, edge| edges.push((step, edge.target == BROKEN)))
        })?;
        self.states.number_all(&self.target_keys, &mut self.target_numbers, self.system.budget)?;

        // An edge that breaks the claim has no target.
        let mut targets = self.target_numbers.iter();
        let mut open = 0;
        for (step, is_broken) in edges {
            let target = if is_broken { None } else { targets.next() };
            let is_finished = target.is_some_and(|&target| components.is_finished(target));
            open |= u64::from(!is_finished) << self.steps.sources[step];
        }
        Ok(open)
    }

    /// To be called for nodes from which a search has found nothing.
    pub fn mark_finished(&mut self, nodes: &[u32]) {
        if let Some(finished) = &mut self.finished {
            for &node in nodes {
                finished.insert(self.states.key(node)[0]);
            }
        }
    }
}
