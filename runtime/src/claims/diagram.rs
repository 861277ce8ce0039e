//! An invariant as a decision diagram over local states, grown as the search meets them.
//!
//! An invariant that reads many instances sees nearly every state as new, so remembering its result gains
//! nothing. Here a node is a pause of its code, and states share the nodes.

use super::pausing::{Hop, Pause, PausingCode};
use crate::bytecode::Atoms;
use crate::model::System;
use crate::store::{BATCH, KeyField, Layout};
use crate::vm::FUEL;
use indexmap::IndexSet;

/// Past these it is no longer small enough to be quick.
const MOST_EDGES: usize = 1 << 18;
const MOST_CELLS: usize = 1 << 20;
const MOST_HOPS: usize = 1024;

/// The first nodes are leaves, which lead only to themselves.
const UNKNOWN: u32 = 0;
const HOLDS: u32 = 1;
const DOUBTFUL: u32 = 2;
const LEAVES: u32 = 3;

#[derive(Clone, Copy)]
struct DecisionNode {
    /// That of the instance that it reads.
    field: KeyField,
    /// It has an edge for each local state of that instance.
    first_edge: u32,
}

/// The invariant is not fit for a diagram: that would be too large or too slow, or one read spans several instances.
struct Unfit;

pub struct DecisionDiagram<'s> {
    pub code: PausingCode<'s>,
    /// That of the layout for which the nodes were made.
    stamp: u64,
    root: u32,
    nodes: Vec<DecisionNode>,
    /// The node that each edge leads to.
    edges: Vec<u32>,
    /// For each node after the leaves.
    pauses: IndexSet<Pause, foldhash::fast::RandomState>,
}

impl<'s> DecisionDiagram<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        DecisionDiagram {
            code: PausingCode::new(system, atoms),
            stamp: 0,
            root: UNKNOWN,
            nodes: Vec::new(),
            edges: Vec::new(),
            pauses: IndexSet::default(),
        }
    }

    /// A bit for each key at which the invariant is not known to hold; `None` once the diagram is too large.
    pub fn doubts(&mut self, layout: &Layout, keys: &[u64]) -> Option<u64> {
        if layout.stamp != self.stamp {
            self.start_over(layout).ok()?;
        }
        let mut leaves = [self.root; BATCH];
        self.descend(layout, keys, &mut leaves).ok()?;

        let mut doubts = 0;
        for (position, key) in keys.chunks_exact(layout.words).enumerate() {
            if leaves[position] != HOLDS {
                let leaf = self.grow(layout, key).ok()?;
                doubts |= u64::from(leaf != HOLDS) << position;
            }
        }
        Some(doubts)
    }

    fn start_over(&mut self, layout: &Layout) -> Result<(), Unfit> {
        self.stamp = layout.stamp;
        self.nodes = (0..LEAVES).map(|leaf| DecisionNode { field: KeyField::default(), first_edge: leaf }).collect();
        self.edges = (0..LEAVES).collect();
        self.pauses.clear();
        let hop = self.code.start(0, &[]);
        self.root = self.node_after(layout, hop)?;
        Ok(())
    }

    /// Moves each key's node down to a leaf. All keys go side by side, so that no hop waits for the one before.
    #[inline(always)]
    fn descend(&self, layout: &Layout, keys: &[u64], reached: &mut [u32; BATCH]) -> Result<(), Unfit> {
        for _ in 0..MOST_HOPS {
            let mut greatest = UNKNOWN;
            for (at, key) in reached.iter_mut().zip(keys.chunks_exact(layout.words)) {
                let node = self.nodes[*at as usize];
                *at = self.edges[(node.first_edge + node.field.get(key)) as usize];
                greatest = greatest.max(*at);
            }
            if greatest < LEAVES {
                return Ok(());
            }
        }
        Err(Unfit)
    }

    /// Goes down to the leaf of one key, and adds the edges that are missing.
    #[cold]
    fn grow(&mut self, layout: &Layout, key: &[u64]) -> Result<u32, Unfit> {
        let mut at = self.root;
        for _ in 0..MOST_HOPS {
            if at < LEAVES {
                return Ok(at);
            }

            let node = self.nodes[at as usize];
            let local = node.field.get(key);
            let edge = (node.first_edge + local) as usize;
            if self.edges[edge] == UNKNOWN {
                let hop = self.code.resume(&self.pauses[(at - LEAVES) as usize], local, &[]);
                self.edges[edge] = self.node_after(layout, hop)?;
            }
            at = self.edges[edge];
        }
        Err(Unfit)
    }

    fn node_after(&mut self, layout: &Layout, hop: Hop) -> Result<u32, Unfit> {
        // All hops together must stay within what one plain evaluation may take.
        if self.code.vm.fuel_used() as usize > FUEL as usize / (MOST_HOPS + 1) {
            return Err(Unfit);
        }
        match hop {
            Hop::Pauses(pause) => self.node_for(layout, pause),
            Hop::Yields(_) => Ok(HOLDS),
            Hop::Faults => Ok(DOUBTFUL),
            Hop::Unfit => Err(Unfit),
        }
    }

    /// Adds the node if it is new.
    fn node_for(&mut self, layout: &Layout, pause: Pause) -> Result<u32, Unfit> {
        let field = layout.fields[pause.instance as usize];
        let cells = pause.frame.len();
        let (number, is_new) = self.pauses.insert_full(pause);
        if is_new {
            let end = self.edges.len() + field.mask as usize + 1;
            if end > MOST_EDGES || number * cells > MOST_CELLS {
                return Err(Unfit);
            }
            self.nodes.push(DecisionNode { field, first_edge: self.edges.len() as u32 });
            self.edges.resize(end, UNKNOWN);
        }
        Ok(LEAVES + number as u32)
    }
}
