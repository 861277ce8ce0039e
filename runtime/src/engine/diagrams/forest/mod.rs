//! Sets of states as multi-valued decision diagrams.
//!
//! A node at some level stands for a set of tuples, with one number for that level and one for each below. No level is
//! skipped, and equal sets are one node.

mod collection;
mod operations;
mod queries;
mod results;

pub use collection::{Collecting, Set};
pub use results::{Key, Operation};

use crate::budget::{Budget, Stop};
use collection::Collector;
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use results::Results;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

pub type Level = u32;

/// It is valid until the next collection of garbage, unless a [`Set`] holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);

/// The empty set, at any level.
pub const EMPTY: Node = Node(0);
/// The set of the empty tuple, at level 0.
pub const UNIT: Node = Node(1);
/// All tuples, at any level. It has no edges, and serves only as a bound on another set.
pub const ANY: Node = Node(2);
const CONSTANTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub value: u32,
    pub child: Node,
}

pub type Edges = SmallVec<[Edge; 8]>;

#[derive(Clone, Copy, Default)]
struct Header {
    level: Level,
    /// Where its edges lie. They are sorted by value, and none leads to [`EMPTY`].
    start: u32,
    end: u32,
}

impl Header {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub struct Forest<'s> {
    budget: &'s Budget,
    headers: Vec<Header>,
    edges: Vec<Edge>,
    /// Each node with its hash, so that the table can grow without reading any edges.
    unique: HashTable<(Node, u32)>,
    results: Results,
    collector: Collector,
    /// About how many edges its operations have gone through. Unlike time, that is the same in every run.
    pub work: u64,
    /// An operation that goes past it ends with [`Stop::Quota`]. What it has found so far stays remembered.
    pub work_limit: u64,
}

/// A hash table looks at both ends of a word.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn hash_of(level: Level, edges: &[Edge]) -> u32 {
    let mut hasher = FixedState::with_seed(level.into()).build_hasher();
    for edge in edges {
        hasher.write_u64(u64::from(edge.value) << 32 | u64::from(edge.child.0));
    }
    hasher.finish() as u32
}

impl<'s> Forest<'s> {
    pub fn new(budget: &'s Budget, collecting: Collecting) -> Self {
        Forest {
            budget,
            headers: vec![Header::default(); CONSTANTS],
            edges: Vec::new(),
            unique: HashTable::new(),
            results: Results::default(),
            collector: Collector::new(budget, collecting),
            work: 0,
            work_limit: u64::MAX,
        }
    }

    #[inline]
    pub fn level(&self, node: Node) -> Level {
        self.headers[node.0 as usize].level
    }

    #[inline]
    pub fn edges(&self, node: Node) -> &[Edge] {
        &self.edges[self.places(node)]
    }

    /// Where a node's edges lie, for going through them while nodes are added.
    #[inline]
    pub fn places(&self, node: Node) -> Range<usize> {
        self.headers[node.0 as usize].range()
    }

    #[inline]
    pub fn edge_at(&self, place: usize) -> Edge {
        self.edges[place]
    }

    #[inline]
    pub fn child(&self, node: Node, value: u32) -> Node {
        if node == ANY {
            return ANY;
        }
        let edges = self.edges(node);
        edges.binary_search_by_key(&value, |edge| edge.value).map_or(EMPTY, |place| edges[place].child)
    }

    /// The edges must be sorted by value, and none may lead to [`EMPTY`].
    pub fn node(&mut self, level: Level, edges: &[Edge]) -> Result<Node, Stop> {
        if edges.is_empty() {
            return Ok(EMPTY);
        }
        let hash = hash_of(level, edges);
        let is_same =
            |&(node, other): &(Node, u32)| other == hash && self.level(node) == level && self.edges(node) == edges;
        if let Some(&(known, _)) = self.unique.find(spread(hash), is_same) {
            return Ok(known);
        }

        let start = self.edges.len() as u32;
        let end = u32::try_from(self.edges.len() + edges.len()).map_err(|_| Stop::Memory)?;
        self.edges.try_reserve(edges.len())?;
        self.edges.extend_from_slice(edges);

        let node = self.collector.free.pop().unwrap_or(Node(self.headers.len() as u32));
        if node.0 as usize == self.headers.len() {
            self.headers.try_reserve(1)?;
            self.headers.push(Header::default());
        }
        self.headers[node.0 as usize] = Header { level, start, end };

        if self.unique.len() == self.unique.capacity() {
            self.budget.admit(2 * self.unique.allocation_size())?;
        }
        self.unique.insert_unique(spread(hash), (node, hash), |&(_, hash)| spread(hash));
        Ok(node)
    }

    /// The same for any edges. Those with one value are united.
    pub fn gather(&mut self, level: Level, mut edges: Edges) -> Result<Node, Stop> {
        edges.sort_unstable_by_key(|edge| edge.value);
        let mut united = Edges::new();
        for edge in edges {
            match united.last_mut() {
                Some(last) if last.value == edge.value => last.child = self.union(last.child, edge.child)?,
                _ if edge.child == EMPTY => {}
                _ => united.push(edge),
            }
        }
        self.node(level, &united)
    }

    /// All tuples whose numbers are among these. They are by level, from level 1.
    pub fn product<'v>(&mut self, values: impl IntoIterator<Item = &'v [u32]>) -> Result<Node, Stop> {
        let mut child = UNIT;
        for (level, values) in (1..).zip(values) {
            child = self.gather(level, values.iter().map(|&value| Edge { value, child }).collect())?;
        }
        Ok(child)
    }

    /// Counts work, and fails if the search should stop.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.work += work as u64;
        if self.work > self.work_limit { Err(Stop::Quota) } else { self.budget.check() }
    }

    /// If the result is not known, the work of finding it is counted.
    #[inline(always)]
    pub fn recall(&mut self, key: Key) -> Result<Option<Node>, Stop> {
        let known = self.results.get(key);
        if known.is_none() {
            self.spend(1 + self.places(key.1).len())?;
        }
        Ok(known)
    }

    #[inline(always)]
    pub fn remember(&mut self, key: Key, result: Node) -> Result<Node, Stop> {
        self.results.put(key, result, self.budget)?;
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    type Tuples = BTreeSet<[u32; 4]>;

    fn build(forest: &mut Forest, tuples: &Tuples) -> Node {
        let mut all = EMPTY;
        for tuple in tuples {
            let one = forest.product(tuple.iter().map(std::slice::from_ref)).unwrap();
            all = forest.union(all, one).unwrap();
        }
        all
    }

    #[test]
    fn diagrams_agree_with_plain_sets_across_collections() {
        let budget = Budget::unlimited();
        let mut forest = Forest::new(&budget, Collecting::Often);
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || -> Tuples { (0..random.usize(..60)).map(|_| [0; 4].map(|_| random.u32(..3))).collect() };

        for _ in 0..200 {
            let (left, right) = (draw(), draw());
            let a = build(&mut forest, &left);
            let _held = forest.hold(a);
            let b = build(&mut forest, &right);
            forest.collect([b]);

            let filtered = left.iter().filter(|tuple| tuple[1] != 1).copied().collect();
            let halve = |_, value: u32| value / 2;
            let halved =
                |tuples: &Tuples| -> Tuples { tuples.iter().map(|tuple| tuple.map(|value| value / 2)).collect() };
            let images = build(&mut forest, &halved(&right));
            let selected =
                left.iter().filter(|tuple| halved(&right).contains(&tuple.map(|value| value / 2))).copied().collect();
            let results = [
                (forest.rename(a, halve), halved(&left)),
                (forest.select(a, images, halve), selected),
                (forest.union(a, b), &left | &right),
                (forest.intersection(a, b), &left & &right),
                (forest.difference(a, b), &left - &right),
                (forest.filter(a, 2, |value| value != 1), filtered),
            ];
            for (found, expected) in results {
                let found = found.unwrap();
                assert_eq!(found, build(&mut forest, &expected));
                assert_eq!(forest.count(found), expected.len().into());
            }
            for tuple in &right {
                assert_eq!(forest.contains(a, |level| tuple[level as usize - 1]), left.contains(tuple));
            }
        }
        assert!(forest.headers.len() < 2000, "the numbers of dead nodes are used again");
    }

    #[test]
    fn nodes_with_the_same_hash_stay_apart() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut by_hash = hashbrown::HashMap::new();
        let collision = (0..1_000_000).find_map(|_| {
            let edges = [random.u32(..1 << 31), random.u32(1 << 31..)].map(|value| Edge { value, child: UNIT });
            Some([by_hash.insert(hash_of(1, &edges), edges)?, edges])
        });

        let budget = Budget::unlimited();
        let mut forest = Forest::new(&budget, Collecting::Seldom);
        let [a, b] = collision.expect("a hash has 32 bits").map(|edges| forest.node(1, &edges).unwrap());
        assert_ne!(a, b);
    }
}
