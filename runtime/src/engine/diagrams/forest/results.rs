//! The remembered results of operations.
//!
//! Looking them up is most of the engine's time, and that is spent waiting for memory. So they lie in one array on huge
//! pages, where a look-up reads one line of the cache.

use super::{EMPTY, Level, Node};
use crate::budget::{Budget, Stop};
use crate::store::Pages;

const FIRST_SLOTS: usize = 1 << 10;

/// The numbers in them mean nothing to the forest.
#[derive(Clone, Copy)]
pub enum Operation {
    Union,
    Intersection,
    Difference,
    Everywhere { test: u32 },
    Offers,
    Image { label: u32, mode: u32 },
    Preimage { label: u32, mode: u32 },
    Successors { top: Level },
    Predecessors { mode: u32 },
    Cut,
    ForwardClosure,
    BackwardClosure,
}

/// An operation with its operands. The first is never [`EMPTY`].
pub type Key = (Operation, Node, Node);

/// Two words for the operation, the operands, and the result.
type Slot = [u32; 5];

#[inline(always)]
fn slot_of((operation, a, b): Key, result: Node) -> Slot {
    // No more modes fit in memory than there is room for beside the kind.
    let with_mode = |kind: u32, mode: u32| mode << 4 | kind;
    let (kind, number) = match operation {
        Operation::Union => (0, 0),
        Operation::Intersection => (1, 0),
        Operation::Difference => (2, 0),
        Operation::Everywhere { test } => (3, test),
        Operation::Offers => (4, 0),
        Operation::Image { label, mode } => (with_mode(5, mode), label),
        Operation::Preimage { label, mode } => (with_mode(6, mode), label),
        Operation::Successors { top } => (7, top),
        Operation::Predecessors { mode } => (8, mode),
        Operation::Cut => (9, 0),
        Operation::ForwardClosure => (10, 0),
        Operation::BackwardClosure => (11, 0),
    };
    [kind, number, a.0, b.0, result.0]
}

#[inline(always)]
fn is_free(slot: &Slot) -> bool {
    slot[2] == EMPTY.0
}

/// Where the slot with the same key is, or the free one where it would go.
#[inline(always)]
fn place_of(slots: &[Slot], wanted: &Slot) -> usize {
    let word = |at: usize| u64::from(wanted[at]) << 32 | u64::from(wanted[at + 1]);
    let product = u128::from(word(0) ^ 0x9e37_79b9_7f4a_7c15) * u128::from(word(2) ^ 0xd1b5_4a32_d192_ed03);
    let hash = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x2545_f491_4f6c_dd1d);

    let mut place = (hash >> 24) as usize & (slots.len() - 1);
    while slots[place][..4] != wanted[..4] && !is_free(&slots[place]) {
        place = (place + 1) & (slots.len() - 1);
    }
    place
}

/// A table with linear probing.
#[derive(Default)]
pub struct Results {
    /// `None` until the first result comes.
    slots: Option<Pages<Slot>>,
    count: usize,
}

impl Results {
    fn slots(&self) -> &[Slot] {
        self.slots.as_deref().unwrap_or_default()
    }

    /// With the free slots that they need.
    pub fn bytes(&self) -> usize {
        2 * self.count * size_of::<Slot>()
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<Node> {
        let slots = self.slots.as_deref()?;
        let slot = &slots[place_of(slots, &slot_of(key, EMPTY))];
        (!is_free(slot)).then_some(Node(slot[4]))
    }

    #[inline(always)]
    pub fn put(&mut self, key: Key, result: Node, budget: &Budget) -> Result<(), Stop> {
        if 8 * self.count >= 5 * self.slots().len() {
            self.grow(budget)?;
        }
        self.add(slot_of(key, result));
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, slot: Slot) {
        let slots = self.slots.as_deref_mut().expect("it has room");
        let place = place_of(slots, &slot);
        self.count += usize::from(is_free(&slots[place]));
        slots[place] = slot;
    }

    #[cold]
    fn grow(&mut self, budget: &Budget) -> Result<(), Stop> {
        let length = FIRST_SLOTS.max(2 * self.slots().len());
        budget.admit(length * size_of::<Slot>())?;
        let smaller = std::mem::replace(self, Results { slots: Some(Pages::zeroed(length)?), count: 0 });
        for &slot in smaller.slots().iter().filter(|slot| !is_free(slot)) {
            self.add(slot);
        }
        Ok(())
    }

    /// Keeps those whose operands and result are all alive.
    pub fn retain(&mut self, is_alive: impl Fn(Node) -> bool) {
        let is_kept = |slot: &&Slot| !is_free(slot) && slot[2..].iter().all(|&node| is_alive(Node(node)));
        let kept: Vec<Slot> = self.slots().iter().filter(is_kept).copied().collect();
        if let Some(slots) = &mut self.slots {
            slots.fill(Slot::default());
        }
        self.count = 0;
        for slot in kept {
            self.add(slot);
        }
    }
}
