//! A breadth-first search that numbers the states as it finds them, and lists the edges of each in that order.

use super::chunk::{CHUNK, Chunk};
use crate::budget::Stop;
use crate::model::{LocalId, System};
use crate::space::{HoldsKeys, Repacking, StateSpace, narrowest_layout, widening, wider_layout};
use crate::store::{Layout, Numbered};
use std::sync::atomic::Ordering::Relaxed;

pub struct NumberedSearch<'n> {
    system: &'n System<'n>,
    space: &'n mut dyn StateSpace,
    pub states: Numbered,
    /// The nodes of the keys from which it started.
    pub roots: Vec<u32>,
    expanded: usize,
}

impl HoldsKeys for NumberedSearch<'_> {
    fn widen(&mut self) -> Result<(), Stop> {
        self.states.repack(wider_layout(self.system, &self.states.layout, 1, Repacking::Costly), self.system.budget)
    }
}

impl<'n> NumberedSearch<'n> {
    pub fn from_first_states(system: &'n System<'n>, space: &'n mut dyn StateSpace) -> Result<Self, Stop> {
        let (layout, keys) = space.first_states()?;
        Self::from_keys(system, space, layout, &keys)
    }

    /// From one state, whose local states have their numbers.
    pub fn from_state(system: &'n System<'n>, space: &'n mut dyn StateSpace, state: &[LocalId]) -> Result<Self, Stop> {
        let layout = wider_layout(system, &narrowest_layout(system), 1, Repacking::Cheap);
        let key = layout.key(state);
        Self::from_keys(system, space, layout, &key)
    }

    fn from_keys(
        system: &'n System<'n>,
        space: &'n mut dyn StateSpace,
        layout: Layout,
        keys: &[u64],
    ) -> Result<Self, Stop> {
        let mut states = Numbered::new(layout)?;
        let mut roots = Vec::new();
        states.number_all(keys, &mut roots, system.budget)?;
        Ok(NumberedSearch { system, space, states, roots, expanded: 0 })
    }

    pub fn is_complete(&self) -> bool {
        self.expanded == self.states.count()
    }

    pub fn state(&self, node: u32) -> Vec<LocalId> {
        self.states.layout.locals(self.states.key(node))
    }

    /// Expands the next nodes, and replaces the content of `chunk` by their edges.
    pub fn expand_next(&mut self, chunk: &mut Chunk) -> Result<(), Stop> {
        let budget = self.system.budget;
        let nodes = self.expanded..self.states.count().min(self.expanded + CHUNK);
        widening(self, |search| {
            let Numbered { layout, keys, .. } = &search.states;
            let keys = &keys[nodes.start * layout.words..nodes.end * layout.words];
            chunk.expand(search.space, layout, nodes.start as u32, keys, budget)
        })?;
        chunk.number_targets(&mut self.states, budget)?;

        self.expanded = nodes.end;
        budget.states.store(self.states.count() as u64, Relaxed);
        Ok(())
    }
}
