//! Splits the states into blocks until each is a class of branching bisimilarity.
//!
//! A state's *signature* is the actions, with the blocks that they lead to, that it can take after internal steps
//! inside its block. Signatures are built inductively, as Blom and van de Pol do. Only those that a split has
//! changed are built again, and the largest part of a block keeps its number, as Martens and Laveaux do; so a
//! long chain of ticks does not cost a pass over the whole graph for each of its states.
//!
//! A state is *marked* if its signature may have changed. A block is split into *parts*, one for each signature.

use super::{Action, AdjacencyLists, INTERNAL, Lts, StateClasses};
use crate::budget::{Budget, Stop};
use indexmap::IndexSet;
use std::collections::VecDeque;

/// In a signature: an internal step inside the block. It goes with the part that it leads to, not the block.
const INERT: Action = Action::MAX;
/// The part of a block's unmarked states.
const UNMARKED: u32 = 0;

/// The signatures met in one block, each sorted. Part `n` has the one at position `n - 1`.
type Signatures = IndexSet<Box<[(Action, u32)]>, foldhash::fast::RandomState>;

/// A stretch of [`Partition::members`], its marked states first.
///
/// The unmarked states have one signature. A marked state has another, since it alone leads to a newer block.
#[derive(Clone, Copy)]
struct Block {
    start: u32,
    marked_end: u32,
    end: u32,
}

struct Partition<'l> {
    lts: &'l Lts,
    internal_sources: AdjacencyLists<u32>,
    visible_sources: AdjacencyLists<u32>,
    blocks: Vec<Block>,
    /// All states, block after block.
    members: Vec<u32>,
    /// By state: its place in `members`.
    place: Vec<u32>,
    block_of: Vec<u32>,
    /// By state: its part, while its block is being split.
    part_of: Vec<u32>,
    /// The blocks that have marked states.
    waiting: VecDeque<u32>,
}

/// The classes of branching bisimilarity. Every internal step of `lts` must lead to a lower state.
pub fn coarsest(lts: &Lts, budget: &Budget) -> Result<StateClasses, Stop> {
    let states = lts.states();
    budget.admit(4 * states * size_of::<u32>())?;
    let mut partition = Partition {
        lts,
        internal_sources: lts.predecessors(budget, |action| action == INTERNAL)?,
        visible_sources: lts.predecessors(budget, |action| action != INTERNAL)?,
        blocks: vec![Block { start: 0, marked_end: states as u32, end: states as u32 }],
        members: (0..states as u32).collect(),
        place: (0..states as u32).collect(),
        block_of: vec![0; states],
        part_of: vec![UNMARKED; states],
        waiting: [0].into(),
    };

    while let Some(block) = partition.waiting.pop_front() {
        partition.mark_backwards(block);
        let sizes = partition.assign_parts(block, budget)?;
        let moved = partition.split(block, &sizes);
        partition.mark_sources(&moved);
    }
    Ok(StateClasses { class_of: partition.block_of, count: partition.blocks.len() })
}

/// The part of an internal successor to whose signature this one adds nothing, if there is one. A signature names only
/// earlier parts, so that can only be the latest, which is in the last entry.
fn inherited_part(signature: &[(Action, u32)], signatures: &Signatures) -> Option<u32> {
    let (&(action, part), rest) = signature.split_last()?;
    if action != INERT || part == UNMARKED {
        return None;
    }
    let successor_signature = &signatures[part as usize - 1];
    rest.iter().all(|entry| successor_signature.binary_search(entry).is_ok()).then_some(part)
}

/// The part for the states with this signature, which is a new one if the signature is.
fn part_for(signature: &[(Action, u32)], signatures: &mut Signatures) -> u32 {
    if let Some(part) = inherited_part(signature, signatures) {
        return part;
    }
    if let Some(position) = signatures.get_index_of(signature) {
        return position as u32 + 1;
    }
    signatures.insert(signature.into());
    signatures.len() as u32
}

impl Partition<'_> {
    /// Moves a state among the marked ones of its block, unless it is there already or alone in the block.
    fn mark(&mut self, state: u32) {
        let number = self.block_of[state as usize];
        let place = self.place[state as usize];
        let block = &mut self.blocks[number as usize];
        if place < block.marked_end || block.end - block.start == 1 {
            return;
        }
        if block.marked_end == block.start {
            self.waiting.push_back(number);
        }

        self.members.swap(place as usize, block.marked_end as usize);
        self.place[self.members[place as usize] as usize] = place;
        self.place[state as usize] = block.marked_end;
        block.marked_end += 1;
    }

    /// Marks what reaches a marked state by internal steps inside the block.
    fn mark_backwards(&mut self, block: u32) {
        let mut place = self.blocks[block as usize].start;
        while place < self.blocks[block as usize].marked_end {
            let state = self.members[place as usize];
            for at in 0..self.internal_sources.of(state).len() {
                let source = self.internal_sources.of(state)[at];
                if self.block_of[source as usize] == block {
                    self.mark(source);
                }
            }
            place += 1;
        }
    }

    /// Gives marked states with the same signature the same part, and returns the size of each part.
    fn assign_parts(&mut self, block: u32, budget: &Budget) -> Result<Vec<u32>, Stop> {
        let Block { start, marked_end, end } = self.blocks[block as usize];
        let marked = &mut self.members[start as usize..marked_end as usize];
        // Internal steps lead to lower states, whose parts are thus known in time.
        marked.sort_unstable();

        let mut signatures = Signatures::default();
        let mut sizes = vec![end - marked_end];
        let mut signature = Vec::new();
        for &state in &*marked {
            budget.check()?;
            signature.clear();
            for &(action, target) in self.lts.of(state) {
                let target_block = self.block_of[target as usize];
                let is_inert = action == INTERNAL && target_block == block;
                signature.push(if is_inert { (INERT, self.part_of[target as usize]) } else { (action, target_block) });
            }
            signature.sort_unstable();
            signature.dedup();

            let part = part_for(&signature, &mut signatures);
            sizes.resize(signatures.len() + 1, 0);
            sizes[part as usize] += 1;
            self.part_of[state as usize] = part;
        }
        Ok(sizes)
    }

    /// Makes a block of each part, and returns the states whose block is a new one.
    fn split(&mut self, block: u32, sizes: &[u32]) -> Vec<u32> {
        let Block { start, marked_end, end } = self.blocks[block as usize];
        let marked = &mut self.members[start as usize..marked_end as usize];
        marked.sort_unstable_by_key(|&state| self.part_of[state as usize]);
        for (place, &state) in (start..).zip(&*marked) {
            self.place[state as usize] = place;
            self.part_of[state as usize] = UNMARKED;
        }

        // The parts now lie in the order of their numbers, except that the unmarked states come last.
        let unmarked_part = (marked_end < end).then_some(UNMARKED as usize);
        let largest = (0..sizes.len()).max_by_key(|&part| sizes[part]);
        let mut moved = Vec::new();
        let mut next_start = start;
        for part in (1..sizes.len()).chain(unmarked_part) {
            let piece = Block { start: next_start, marked_end: next_start, end: next_start + sizes[part] };
            next_start = piece.end;
            if Some(part) == largest {
                self.blocks[block as usize] = piece;
                continue;
            }
            let members = &self.members[piece.start as usize..piece.end as usize];
            for &state in members {
                self.block_of[state as usize] = self.blocks.len() as u32;
            }
            moved.extend_from_slice(members);
            self.blocks.push(piece);
        }
        moved
    }

    /// Marks the states with a step into one that has moved to a new block, unless that step is inert.
    fn mark_sources(&mut self, moved: &[u32]) {
        let mut sources = Vec::new();
        for &state in moved {
            let is_outside = |source: &&u32| self.block_of[**source as usize] != self.block_of[state as usize];
            sources.extend(self.internal_sources.of(state).iter().filter(is_outside));
            sources.extend(self.visible_sources.of(state));
            for source in sources.drain(..) {
                self.mark(source);
            }
        }
    }
}
