//! An invariant as a decision diagram over local states, grown as the search meets them.
//!
//! An invariant that reads many instances sees nearly every state as new, so remembering its result gains
//! nothing. But its code needs little of what it has read so far. A node is that code paused before it reads
//! another instance, and pauses with equal registers are one node.

use crate::bytecode::{Atoms, Input, Pc};
use crate::model::System;
use crate::store::{BATCH, KeyField, Layout};
use crate::vm::{Exit, FUEL, StepEvents, Vm};
use indexmap::IndexSet;

/// Past these it is no longer small enough to be quick.
const MOST_EDGES: usize = 1 << 18;
const MOST_CELLS: usize = 1 << 20;
const MOST_HOPS: usize = 1024;

/// The first nodes lead only to themselves.
const UNKNOWN: u32 = 0;
const HOLDS: u32 = 1;
const DOUBTFUL: u32 = 2;
const LEAVES: u32 = 3;

#[derive(Clone, Copy)]
struct Node {
    /// The instance that it reads, and where its edges start: one for each local state.
    field: KeyField,
    edges: u32,
}

pub struct Diagram<'s> {
    system: &'s System<'s>,
    atoms: &'s Atoms,
    pub vm: Vm,
    stamp: u64,
    root: u32,
    nodes: Vec<Node>,
    edges: Vec<u32>,
    /// For each node after the leaves: its instance, and the paused code.
    pauses: IndexSet<(u32, Pc, Vec<i64>), foldhash::fast::RandomState>,
}

impl<'s> Diagram<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        let (nodes, edges, pauses) = Default::default();
        Diagram { system, atoms, vm: Vm::new(&atoms.code), stamp: 0, root: UNKNOWN, nodes, edges, pauses }
    }

    /// A bit for each key at which the invariant is not known to hold; `None` once the diagram is too large.
    pub fn doubts(&mut self, layout: &Layout, keys: &[u64]) -> Option<u64> {
        if layout.stamp != self.stamp {
            self.nodes = (0..LEAVES).map(|edges| Node { field: KeyField::default(), edges }).collect();
            self.stamp = layout.stamp;
            self.edges = (0..LEAVES).collect();
            self.pauses.clear();
            self.root = self.resume(layout, self.atoms.entries[0].start, None)?;
        }
        let mut reached = [self.root; BATCH];
        // All keys go down side by side, so that no hop waits for the one before.
        for _ in 0..MOST_HOPS {
            let mut deepest = UNKNOWN;
            for (at, key) in reached.iter_mut().zip(keys.chunks_exact(layout.words)) {
                let node = self.nodes[*at as usize];
                *at = self.edges[(node.edges + node.field.get(key)) as usize];
                deepest = deepest.max(*at);
            }
            if deepest < LEAVES {
                let mut doubts = 0;
                for (position, key) in keys.chunks_exact(layout.words).enumerate() {
                    doubts |= u64::from(reached[position] != HOLDS && self.grow(layout, key)? != HOLDS) << position;
                }
                return Some(doubts);
            }
        }
        None
    }

    /// Goes down for one key, and adds the edges that are missing.
    #[cold]
    fn grow(&mut self, layout: &Layout, key: &[u64]) -> Option<u32> {
        let mut at = self.root;
        for _ in 0..MOST_HOPS {
            let Some(pause) = at.checked_sub(LEAVES) else { return Some(at) };
            let node = self.nodes[at as usize];
            let (instance, pc, frame) = &self.pauses[pause as usize];
            let instance = *instance;
            let pc = *pc;
            let local = node.field.get(key);
            if self.edges[(node.edges + local) as usize] == UNKNOWN {
                self.vm.write(0, frame);
                self.show(instance, local);
                self.edges[(node.edges + local) as usize] = self.resume(layout, pc, Some(instance))?;
            }
            at = self.edges[(node.edges + local) as usize];
        }
        None
    }

    fn show(&mut self, instance: u32, local: u32) {
        let mut cells = Vec::new();
        self.system.locals_of(instance).read_cells(local, &mut cells);
        for input in self.atoms.code.inputs.iter().filter(|input| input.instance == instance) {
            self.vm.show(self.system.types(), input, &cells[input.source as usize..]);
        }
    }

    /// Runs until the code ends, or is about to read an instance other than the one that it was `shown`.
    fn resume(&mut self, layout: &Layout, mut pc: Pc, shown: Option<u32>) -> Option<u32> {
        let code = &self.atoms.code;
        let types = self.system.types();
        self.vm.refuel();
        self.vm.pauses_from = code.frame;
        self.vm.is_cleared = shown.is_some();
        let instance = loop {
            let exit = self.vm.run(code, types, pc, StepEvents::default());
            // All hops together must stay within what one plain evaluation may take.
            if self.vm.fuel_used() as usize > FUEL as usize / (MOST_HOPS + 1) {
                return None;
            }
            let (at, registers) = match exit {
                Exit::Reads { at, registers } => (at, registers),
                Exit::Yield(_) => return Some(HOLDS),
                _ => return Some(DOUBTFUL),
            };
            let overlaps = |input: &&Input| {
                registers.start < input.register as usize + types.cells(input.ty)
                    && registers.end > input.register as usize
            };
            let mut owners = code.inputs.iter().filter(overlaps).map(|input| input.instance);
            let owner = owners.next();
            pc = at;
            self.vm.is_cleared = true;
            if !owners.all(|other| Some(other) == owner) {
                return None;
            }
            if let Some(owner) = owner.filter(|&owner| Some(owner) != shown) {
                break owner;
            }
        };
        let (number, is_new) = self.pauses.insert_full((instance, pc, self.vm.read(0, code.frame).to_vec()));
        if is_new {
            let field = layout.fields[instance as usize];
            let end = self.edges.len() + field.mask as usize + 1;
            if end > MOST_EDGES || number * code.frame > MOST_CELLS {
                return None;
            }
            self.nodes.push(Node { field, edges: self.edges.len() as u32 });
            self.edges.resize(end, UNKNOWN);
        }
        Some(LEAVES + number as u32)
    }
}
