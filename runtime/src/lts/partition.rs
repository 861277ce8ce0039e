//! Splits the states into blocks until each is a class of branching bisimilarity.
//!
//! A state's *signature* is the actions, with the blocks that they lead to, that it can take after internal steps
//! inside its block. Signatures are built inductively, as Blom and van de Pol do. Only those that a split has
//! changed are built again, and the largest part of a block keeps its number, as Martens and Laveaux do; so a
//! long chain of ticks does not cost a pass over the whole graph for each of its states.

use super::{Action, INTERNAL, Lists, Lts};
use crate::budget::{Budget, Stop};
use indexmap::IndexSet;
use std::collections::VecDeque;

/// In a signature: an internal step inside the block, with the part that it leads to.
const INSIDE: Action = Action::MAX;
/// The part of a block's unmarked states.
const UNMARKED: u32 = 0;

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
    internal_sources: Lists<u32>,
    visible_sources: Lists<u32>,
    blocks: Vec<Block>,
    members: Vec<u32>,
    /// By state: its place in `members`, its block, and its part while that block is being split.
    place: Vec<u32>,
    block: Vec<u32>,
    part: Vec<u32>,
    /// The blocks that have marked states.
    waiting: VecDeque<u32>,
}

/// Each state's class, and how many there are. Every internal step of `lts` must lead to a lower state.
pub fn coarsest(lts: &Lts, budget: &Budget) -> Result<(Vec<u32>, usize), Stop> {
    let states = lts.states();
    let sources = |internal: bool| {
        let edges = || lts.edges().filter(move |edge| (edge.1 == INTERNAL) == internal);
        Lists::group(states, budget, || edges().map(|(from, _, to)| (to, from)))
    };
    budget.admit(4 * states * size_of::<u32>())?;
    let mut partition = Partition {
        lts,
        internal_sources: sources(true)?,
        visible_sources: sources(false)?,
        blocks: vec![Block { start: 0, marked_end: states as u32, end: states as u32 }],
        members: (0..states as u32).collect(),
        place: (0..states as u32).collect(),
        block: vec![0; states],
        part: vec![UNMARKED; states],
        waiting: [0].into(),
    };
    while let Some(block) = partition.waiting.pop_front() {
        partition.mark_backwards(block);
        let sizes = partition.assign_parts(block, budget)?;
        let moved = partition.split(block, &sizes);
        partition.mark_sources(&moved);
    }
    Ok((partition.block, partition.blocks.len()))
}

impl Partition<'_> {
    fn mark(&mut self, state: u32) {
        let number = self.block[state as usize];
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

    /// CoverageBits what reaches a marked state by internal steps inside the block.
    fn mark_backwards(&mut self, block: u32) {
        let mut place = self.blocks[block as usize].start;
        while place < self.blocks[block as usize].marked_end {
            let state = self.members[place as usize];
            for at in 0..self.internal_sources.of(state).len() {
                let source = self.internal_sources.of(state)[at];
                if self.block[source as usize] == block {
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
        marked.sort_unstable();
        // Participant n has signature n - 1.
        let mut signatures = IndexSet::<Box<[(Action, u32)]>, foldhash::fast::RandomState>::default();
        let mut sizes = vec![end - marked_end];
        let mut own = Vec::new();
        for &state in &*marked {
            budget.check()?;
            own.clear();
            own.extend(self.lts.of(state).iter().map(|&(action, target)| match self.block[target as usize] {
                same if same == block && action == INTERNAL => (INSIDE, self.part[target as usize]),
                other => (action, other),
            }));
            own.sort_unstable();
            own.dedup();
            // A state that adds nothing to an internal successor is in its part. A signature names only earlier
            // parts, so that can only be the latest.
            let inherited = own.split_last().and_then(|(&(action, part), rest)| {
                let theirs = (action == INSIDE && part != UNMARKED).then(|| &signatures[part as usize - 1])?;
                rest.iter().all(|entry| theirs.binary_search(entry).is_ok()).then_some(part)
            });
            let part = inherited.unwrap_or_else(|| {
                signatures.get_index_of(&own[..]).unwrap_or_else(|| signatures.insert_full(own[..].into()).0) as u32 + 1
            });
            sizes.resize(signatures.len() + 1, 0);
            sizes[part as usize] += 1;
            self.part[state as usize] = part;
        }
        Ok(sizes)
    }

    /// Makes a block of each part, and returns the states whose block is a new one.
    fn split(&mut self, block: u32, sizes: &[u32]) -> Vec<u32> {
        let Block { start, marked_end, end } = self.blocks[block as usize];
        let marked = &mut self.members[start as usize..marked_end as usize];
        marked.sort_unstable_by_key(|&state| self.part[state as usize]);
        for (place, &state) in (start..).zip(&*marked) {
            self.place[state as usize] = place;
            self.part[state as usize] = UNMARKED;
        }
        let largest = (0..sizes.len()).max_by_key(|&part| sizes[part]);
        let mut moved = Vec::new();
        let mut start = start;
        for part in (1..sizes.len()).chain((marked_end < end).then_some(UNMARKED as usize)) {
            let piece = Block { start, marked_end: start, end: start + sizes[part] };
            start = piece.end;
            if Some(part) == largest {
                self.blocks[block as usize] = piece;
                continue;
            }
            let members = &self.members[piece.start as usize..piece.end as usize];
            for &state in members.iter() {
                self.block[state as usize] = self.blocks.len() as u32;
            }
            moved.extend_from_slice(members);
            self.blocks.push(piece);
        }
        moved
    }

    fn mark_sources(&mut self, moved: &[u32]) {
        let mut sources = Vec::new();
        for &state in moved {
            let is_outside = |source: &&u32| self.block[**source as usize] != self.block[state as usize];
            sources.extend(self.internal_sources.of(state).iter().filter(is_outside));
            sources.extend(self.visible_sources.of(state));
            for source in sources.drain(..) {
                self.mark(source);
            }
        }
    }
}
