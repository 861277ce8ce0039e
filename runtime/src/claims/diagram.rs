//! An invariant as a decision diagram over local states, grown as the search meets them.
//!
//! An invariant that reads many instances sees nearly every state as new, so remembering its result gains
//! nothing. But its code needs little of what it has read so far. A node is that code paused before it reads
//! another instance, and pauses with equal registers are one node.

use crate::bytecode::{Atoms, Input, Pc};
use crate::model::{LocalId, System};
use crate::store::{BATCH, KeyField, Layout};
use crate::vm::{Exit, FUEL, StepEvents, Vm};
use indexmap::IndexSet;
use std::ops::Range;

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

/// The invariant's code, about to read an instance.
#[derive(PartialEq, Eq, Hash)]
struct Pause {
    instance: u32,
    pc: Pc,
    frame: Vec<i64>,
}

/// The invariant is not fit for a diagram: that would be too large or too slow, or one read spans several instances.
struct Unfit;

pub struct DecisionDiagram<'s> {
    system: &'s System<'s>,
    atoms: &'s Atoms,
    pub vm: Vm,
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
            system,
            atoms,
            vm: Vm::new(&atoms.code),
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
        self.root = self.resume(layout, self.atoms.entries[0].start, None)?;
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
                let Pause { instance, pc, ref frame } = self.pauses[(at - LEAVES) as usize];
                self.vm.write(0, frame);
                self.load_inputs(instance, local);
                self.edges[edge] = self.resume(layout, pc, Some(instance))?;
            }
            at = self.edges[edge];
        }
        Err(Unfit)
    }

    fn load_inputs(&mut self, instance: u32, local: LocalId) {
        let mut cells = Vec::new();
        self.system.locals_of(instance).read_cells(local, &mut cells);
        for input in self.atoms.code.inputs.iter().filter(|input| input.instance == instance) {
            self.vm.write_input(self.system.types(), input, &cells[input.source as usize..]);
        }
    }

    /// Runs until the code ends, or is about to read an instance other than the `loaded` one. Gives the node for that.
    fn resume(&mut self, layout: &Layout, mut pc: Pc, loaded: Option<u32>) -> Result<u32, Unfit> {
        let code = &self.atoms.code;
        self.vm.refuel();
        self.vm.pauses_from = code.frame;
        self.vm.may_read_once = loaded.is_some();

        loop {
            let exit = self.vm.run(code, self.system.types(), pc, StepEvents::default());
            // All hops together must stay within what one plain evaluation may take.
            if self.vm.fuel_used() as usize > FUEL as usize / (MOST_HOPS + 1) {
                return Err(Unfit);
            }
            let (at, registers) = match exit {
                Exit::Reads { at, registers } => (at, registers),
                Exit::Yield(_) => return Ok(HOLDS),
                _ => return Ok(DOUBTFUL),
            };

            pc = at;
            self.vm.may_read_once = true;
            if let Some(instance) = self.owner_of(registers)?
                && Some(instance) != loaded
            {
                let frame = self.vm.read(0, code.frame).to_vec();
                return self.node_for(layout, Pause { instance, pc, frame });
            }
        }
    }

    /// The instance whose inputs lie in these registers, if any do.
    fn owner_of(&self, registers: Range<usize>) -> Result<Option<u32>, Unfit> {
        let overlaps = |input: &&Input| {
            let first = input.register as usize;
            registers.start < first + self.system.types().cells(input.ty) && registers.end > first
        };
        let mut owners = self.atoms.code.inputs.iter().filter(overlaps).map(|input| input.instance);
        let owner = owners.next();
        if owners.all(|other| Some(other) == owner) { Ok(owner) } else { Err(Unfit) }
    }

    /// Adds the node if it is new.
    fn node_for(&mut self, layout: &Layout, pause: Pause) -> Result<u32, Unfit> {
        let field = layout.fields[pause.instance as usize];
        let (number, is_new) = self.pauses.insert_full(pause);
        if is_new {
            let end = self.edges.len() + field.mask as usize + 1;
            if end > MOST_EDGES || number * self.atoms.code.frame > MOST_CELLS {
                return Err(Unfit);
            }
            self.nodes.push(DecisionNode { field, first_edge: self.edges.len() as u32 });
            self.edges.resize(end, UNKNOWN);
        }
        Ok(LEAVES + number as u32)
    }
}
