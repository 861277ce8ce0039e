//! Collects garbage. Nodes keep their numbers, and only their edges move.

use super::{CONSTANTS, EMPTY, Edge, Forest, Header, Node};
use crate::budget::Budget;
use fixedbitset::FixedBitSet;
use std::rc::{Rc, Weak};

/// A collection loses remembered results, so a small forest has none.
const BYTES_BEFORE_A_COLLECTION: usize = 128 << 20;

/// A node that outlives collections.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Set(Rc<Node>);

impl Set {
    pub fn empty() -> Self {
        Set(Rc::new(EMPTY))
    }

    pub fn node(&self) -> Node {
        *self.0
    }

    pub fn is_empty(&self) -> bool {
        self.node() == EMPTY
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collecting {
    Seldom,
    /// For tests, in which a node that nothing holds should soon be gone.
    Often,
}

pub(super) struct Collector {
    collecting: Collecting,
    held: Vec<Weak<Node>>,
    /// The numbers of dead nodes.
    pub free: Vec<Node>,
    /// How many bytes the forest may have before the next collection.
    threshold: usize,
}

impl Collector {
    pub fn new(budget: &Budget, collecting: Collecting) -> Self {
        Collector { collecting, held: Vec::new(), free: Vec::new(), threshold: threshold(budget, collecting, 0) }
    }
}

/// It grows with what is alive, so that collections take a bounded share of the time.
fn threshold(budget: &Budget, collecting: Collecting, alive: usize) -> usize {
    let least = alive + alive / 4;
    match collecting {
        Collecting::Often => least,
        Collecting::Seldom => (3 * alive).max(BYTES_BEFORE_A_COLLECTION).min(budget.memory / 4).max(least),
    }
}

impl Forest<'_> {
    pub fn hold(&mut self, node: Node) -> Set {
        let set = Rc::new(node);
        let held = &mut self.collector.held;
        if held.len() == held.capacity() {
            held.retain(|set| set.strong_count() > 0);
            held.reserve(held.len());
        }
        held.push(Rc::downgrade(&set));
        Set(set)
    }

    /// The same, at the end of an operation. Any node that no set holds may be collected.
    pub fn finish(&mut self, node: Node) -> Set {
        let set = self.hold(node);
        if self.is_due_for_collection() {
            self.collect([]);
        }
        set
    }

    /// Without the slack of its tables.
    fn bytes(&self) -> usize {
        self.unique.len() * (size_of::<Header>() + size_of::<(Node, u32)>())
            + self.edges.len() * size_of::<Edge>()
            + self.results.bytes()
    }

    #[inline]
    pub fn is_due_for_collection(&self) -> bool {
        self.bytes() > self.collector.threshold
    }

    /// Keeps these nodes too.
    pub fn collect(&mut self, roots: impl IntoIterator<Item = Node>) {
        let alive = self.mark(roots);
        let is_alive = |node: Node| alive[node.0 as usize];
        self.unique.retain(|&mut (node, _)| is_alive(node));
        self.results.retain(is_alive);
        self.collector.free = alive.zeroes().map(|number| Node(number as u32)).collect();

        let mut by_start: Vec<u32> = alive.ones().map(|number| number as u32).collect();
        by_start.sort_unstable_by_key(|&number| self.headers[number as usize].start);
        let mut end = 0;
        for number in by_start {
            let header = &mut self.headers[number as usize];
            self.edges.copy_within(header.range(), end as usize);
            *header = Header { start: end, end: end + (header.end - header.start), ..*header };
            end = header.end;
        }
        self.edges.truncate(end as usize);

        self.collector.threshold = threshold(self.budget, self.collector.collecting, self.bytes());
    }

    fn mark(&self, roots: impl IntoIterator<Item = Node>) -> FixedBitSet {
        let mut alive = FixedBitSet::with_capacity(self.headers.len());
        alive.insert_range(..CONSTANTS);

        let held = self.collector.held.iter().filter_map(Weak::upgrade).map(|node| *node);
        let mut waiting: Vec<Node> = held.chain(roots).collect();
        while let Some(node) = waiting.pop() {
            let was_marked = alive.put(node.0 as usize);
            if !was_marked {
                waiting.extend(self.edges(node).iter().map(|edge| edge.child));
            }
        }
        alive
    }
}
