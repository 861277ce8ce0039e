//! The zones that a search has met, by state. A zone is kept only if no other one covers it.
//!
//! Of a node that has been expanded only the signature stays, and equal signatures are kept once.

use crate::engine::zones::clocks::{Zone, covers};
use crate::store::{Interner, hash_words};
use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

/// Threads seldom meet in one of so many shards each. More would mean more copies of each signature.
const SHARDS_PER_THREAD: usize = 4;
const NO_NODE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct StateId {
    shard: u16,
    position: u32,
}

impl StateId {
    /// In a store for one thread, states are numbered from 0.
    pub fn number(self) -> u32 {
        self.position
    }
}

#[derive(Clone, Copy, Debug)]
pub struct NodeId {
    shard: u16,
    position: u32,
}

/// What a zone follows from.
#[derive(Clone, Copy, Debug)]
pub enum Parent {
    Start,
    /// By its position among those from which the search began.
    Seed(u32),
    Node(NodeId),
}

/// A zone in which a state is entered, and which waits to be expanded.
pub struct Entry {
    pub zone: Zone,
    signature: Vec<i64>,
    pub parent: Parent,
}

/// What is kept of a node.
pub struct NewNode<'n> {
    pub signature: &'n [i64],
    pub parent: Parent,
    pub fingerprint: u64,
}

struct Node {
    signature: u32,
    /// The next one of the same state that nothing covers.
    next: u32,
    parent: Parent,
    fingerprint: u64,
}

#[derive(Default)]
struct Shard {
    states: Interner,
    /// By state.
    first_nodes: Vec<u32>,
    /// By state: the zones that wait there.
    entries: HashMap<u32, SmallVec<[Entry; 1]>>,
    signatures: Interner,
    nodes: Vec<Node>,
    covered_nodes: usize,
}

impl Shard {
    #[inline]
    fn signature(&self, node: u32) -> &[i64] {
        bytemuck::cast_slice(self.signatures.get(self.nodes[node as usize].signature))
    }

    #[inline]
    fn nodes_of(&self, state: u32) -> impl Iterator<Item = u32> {
        let present = |node: u32| (node != NO_NODE).then_some(node);
        std::iter::successors(present(self.first_nodes[state as usize]), move |&node| {
            present(self.nodes[node as usize].next)
        })
    }

    #[inline]
    fn is_covered(&self, state: u32, signature: &[i64]) -> bool {
        self.nodes_of(state).any(|node| covers(self.signature(node), signature))
    }

    /// Takes the nodes that a signature covers off their state's list. They stay, as parents of other nodes.
    fn unlist_covered(&mut self, state: u32, signature: &[i64]) {
        let mut before = NO_NODE;
        let mut node = self.first_nodes[state as usize];
        while node != NO_NODE {
            let next = self.nodes[node as usize].next;
            if !covers(signature, self.signature(node)) {
                before = node;
            } else {
                self.covered_nodes += 1;
                match before {
                    NO_NODE => self.first_nodes[state as usize] = next,
                    _ => self.nodes[before as usize].next = next,
                }
            }
            node = next;
        }
    }
}

pub struct Store {
    shards: Vec<Mutex<Shard>>,
}

/// Most numbers in a state are small, and take one byte.
#[inline]
fn pack<'w>(state: &[u32], words: &'w mut Vec<u64>) -> &'w [u64] {
    words.clear();
    words.resize(state.len() + 1, 0);
    let bytes =
        postcard::to_slice(state, bytemuck::cast_slice_mut(words)).expect("a word has room for any number").len();
    &words[..bytes.div_ceil(8)]
}

impl Store {
    pub fn new(threads: usize) -> Self {
        let shards = if threads == 1 { 1 } else { threads * SHARDS_PER_THREAD };
        Store { shards: (0..shards).map(|_| Mutex::default()).collect() }
    }

    /// Lets a zone wait unless it is covered. Gives its state, and whether it is the first to wait there. `words` is room.
    #[inline]
    pub fn offer(
        &self,
        state: &[u32],
        zone: Zone,
        signature: &[i64],
        parent: Parent,
        words: &mut Vec<u64>,
    ) -> (StateId, bool) {
        let words = pack(state, words);
        let number = if self.shards.len() == 1 { 0 } else { (hash_words(words) >> 40) as usize % self.shards.len() };
        let shard = &mut *self.shards[number].lock();
        let position = shard.states.intern(words);
        if position as usize == shard.first_nodes.len() {
            shard.first_nodes.push(NO_NODE);
        }
        let id = StateId { shard: number as u16, position };
        if shard.is_covered(position, signature) {
            return (id, false);
        }

        let entries = shard.entries.entry(position).or_default();
        if entries.iter().any(|entry| covers(&entry.signature, signature)) {
            return (id, false);
        }
        let is_first = entries.is_empty();
        entries.retain(|entry| !covers(signature, &entry.signature));
        entries.push(Entry { zone: zone.compact(), signature: signature.to_vec(), parent });
        (id, is_first)
    }

    /// A state, and the zones that were waiting there.
    pub fn take(&self, state: StateId) -> (Vec<u32>, SmallVec<[Entry; 1]>) {
        let shard = &mut *self.shards[usize::from(state.shard)].lock();
        let bytes = bytemuck::cast_slice(shard.states.get(state.position));
        let (numbers, _) = postcard::take_from_bytes(bytes).expect("it was packed here");
        (numbers, shard.entries.remove(&state.position).unwrap_or_default())
    }

    /// Adds a node that is about to be expanded, unless one that has been covers it.
    pub fn add(&self, state: StateId, new: NewNode) -> Option<NodeId> {
        let shard = &mut *self.shards[usize::from(state.shard)].lock();
        if shard.is_covered(state.position, new.signature) {
            return None;
        }
        shard.unlist_covered(state.position, new.signature);

        let position = shard.nodes.len() as u32;
        let signature = shard.signatures.intern(bytemuck::cast_slice(new.signature));
        let next = std::mem::replace(&mut shard.first_nodes[state.position as usize], position);
        shard.nodes.push(Node { signature, next, parent: new.parent, fingerprint: new.fingerprint });
        Some(NodeId { shard: state.shard, position })
    }

    /// How many nodes nothing covers.
    pub fn zones(&self) -> usize {
        self.shards.iter().map(|shard| shard.lock()).map(|shard| shard.nodes.len() - shard.covered_nodes).sum()
    }

    /// How much the tables of one shard take when they next grow.
    pub fn next_growth(&self) -> usize {
        let shard = self.shards[0].lock();
        32 * shard.states.count().max(shard.signatures.count())
    }

    /// The start or the seed that a parent goes back to, and the fingerprints of the nodes from there on.
    pub fn way_to(&self, mut parent: Parent) -> (Parent, Vec<u64>) {
        let mut fingerprints = Vec::new();
        while let Parent::Node(NodeId { shard, position }) = parent {
            let node = &self.shards[usize::from(shard)].lock().nodes[position as usize];
            fingerprints.push(node.fingerprint);
            parent = node.parent;
        }
        fingerprints.reverse();
        (parent, fingerprints)
    }
}
