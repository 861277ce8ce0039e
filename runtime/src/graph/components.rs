//! Strongly connected components with acceptance and fairness, found on the fly (after Couvreur).
//!
//! Conditions are bits. A node *demands* some, and nodes and edges *supply* some; a cycle is fair if it
//! supplies all that it demands. A component that falls short only in strong fairness is searched again
//! without the nodes that made those demands.
//!
//! This covers generalised Büchi acceptance and weak fairness (every node demands the bit) as well as strong
//! fairness, which is a Streett condition (only the nodes in which the transition is enabled do).

use crate::budget::{Budget, Stop};
use crate::claims::BROKEN;
use crate::model::LabelId;
use std::ops::ControlFlow::{self, Continue};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edge {
    /// [`BROKEN`] if taking it breaks the claim; `marks` is then the fault.
    pub target: u32,
    pub label: LabelId,
    pub marks: u32,
}

/// All that the component search knows of a graph.
pub trait FairGraph {
    /// Which conditions only some nodes demand. Its length is that of every set of conditions.
    fn avoidable(&self) -> &[u64];

    /// Appends the node's edges, and writes what it demands and supplies.
    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop>;

    /// Adds what an edge supplies.
    fn credit(&mut self, edge: Edge, supply: &mut [u64]);
}

/// What a search tells its caller.
pub enum Found<'f> {
    /// A complete component. They come in reverse topological order.
    Component { nodes: &'f [u32], is_cyclic: bool, is_fair: bool },
    /// A fair cycle, in a component that may not be complete yet, or an edge that breaks the claim.
    Witness,
}

// A node's status is one of these or, while its component is unfinished, its position in `live` plus 1.
const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// The first node of an unfinished component.
struct SccRoot {
    /// Its position in `live`, plus 1.
    number: u32,
    /// The edge that led to it. It counts once the component is merged into the one before.
    entry: Edge,
    is_cyclic: bool,
}

/// A node on the depth-first path.
#[derive(Clone, Copy)]
struct DfsFrame {
    /// Its position in `live`, plus 1.
    number: u32,
    /// Where its edges start in `pending`.
    first_edge: usize,
}

#[derive(Default)]
struct SearchStacks {
    /// The nodes of unfinished components. With the way to each of them, they hold any witness.
    live: Vec<u32>,
    frames: Vec<DfsFrame>,
    /// The edges that the nodes on the path have yet to follow.
    pending: Vec<Edge>,
    roots: Vec<SccRoot>,
    /// For each root: its component's demand, then its supply.
    conditions: Vec<u64>,
}

pub struct Components<'b> {
    budget: &'b Budget,
    /// By node.
    status: Vec<u32>,
    stacks: SearchStacks,
    /// How many more nodes may be expanded.
    pub quota: usize,
}

/// Whether all that is demanded is supplied.
pub fn is_met(demand: &[u64], supply: &[u64]) -> bool {
    demand.iter().zip(supply).all(|(demand, supply)| demand & !supply == 0)
}

fn intersects(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a & b != 0)
}

/// Adds the conditions in `more` to a set.
#[inline(always)]
pub fn add_conditions(set: &mut [u64], more: &[u64]) {
    for (word, more) in set.iter_mut().zip(more) {
        *word |= more;
    }
}

/// For a cyclic component that is not fair: the conditions that no node of a fair cycle inside it may demand. They
/// are those that it lacks, and those that were `forbidden` already. `None` if it lacks one that every node demands.
#[inline(always)]
fn forbidden_inside(demand: &[u64], supply: &[u64], avoidable: &[u64], forbidden: &[u64]) -> Option<Vec<u64>> {
    let missing = || demand.iter().zip(supply).map(|(demand, supply)| demand & !supply);
    let can_be_avoided = missing().zip(avoidable).all(|(missing, avoidable)| missing & !avoidable == 0);
    if !can_be_avoided {
        return None;
    }
    let mut all_forbidden: Vec<u64> = missing().collect();
    add_conditions(&mut all_forbidden, forbidden);
    Some(all_forbidden)
}

/// Is told what is found, and says whether the search goes on.
type Listener<'l> = dyn FnMut(Found) -> ControlFlow<()> + 'l;

impl<'b> Components<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Components { budget, status: Vec::new(), stacks: SearchStacks::default(), quota: usize::MAX }
    }

    /// After a search that the listener broke off: nodes that connect its root with the witness.
    pub fn live(&self) -> &[u32] {
        &self.stacks.live
    }

    #[inline(always)]
    fn status(&self, node: u32) -> u32 {
        self.status.get(node as usize).copied().unwrap_or(UNSEEN)
    }

    /// Finishes an unseen node that is known to lead only to finished ones.
    pub fn finish(&mut self, node: u32) -> Result<(), Stop> {
        self.make_room(node as usize)?;
        self.status[node as usize] = DONE;
        Ok(())
    }

    #[inline]
    pub fn is_finished(&self, node: u32) -> bool {
        self.status(node) == DONE
    }

    #[inline(always)]
    fn make_room(&mut self, node: usize) -> Result<(), Stop> {
        const SPARE_NODES: usize = 4096;
        if node >= self.status.len() {
            let len = node + SPARE_NODES;
            let added = len - self.status.len();
            self.budget.admit(added * size_of::<u32>())?;
            self.status.try_reserve(added)?;
            self.status.resize(len, UNSEEN);
        }
        Ok(())
    }

    /// Searches all that `root` reaches and no earlier call has seen.
    #[inline]
    pub fn search(
        &mut self,
        graph: &mut impl FairGraph,
        root: u32,
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        if root == BROKEN {
            return Ok(listener(Found::Witness));
        }
        if self.status(root) == UNSEEN { self.search_avoiding(graph, root, &[], listener) } else { Ok(Continue(())) }
    }

    /// The depth-first search, in the graph without the nodes that demand a `forbidden` condition.
    fn search_avoiding(
        &mut self,
        graph: &mut impl FairGraph,
        root: u32,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        let mut edge = Edge { target: root, ..Edge::default() };
        loop {
            let flow = match self.status(edge.target) {
                UNSEEN => self.enter(graph, edge, forbidden, listener)?,
                DONE => Continue(()),
                number => self.merge(graph, edge, number, listener),
            };
            if flow.is_break() {
                return Ok(flow);
            }

            // Backtracks to the nearest node that has an edge left.
            edge = loop {
                let Some(&frame) = self.stacks.frames.last() else { return Ok(Continue(())) };
                if self.stacks.pending.len() > frame.first_edge {
                    break self.stacks.pending.pop().expect("an edge above the frame's start");
                }
                self.stacks.frames.pop();
                let is_root = self.stacks.roots.last().is_some_and(|root| root.number == frame.number);
                if is_root {
                    let flow = self.close(graph, forbidden, listener)?;
                    if flow.is_break() {
                        return Ok(flow);
                    }
                }
            };
        }
    }

    /// Expands the unseen target of `entry`, and pushes it as a component of its own.
    #[inline(always)]
    fn enter(
        &mut self,
        graph: &mut impl FairGraph,
        entry: Edge,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        self.budget.check()?;
        self.quota = self.quota.checked_sub(1).ok_or(Stop::Quota)?;
        self.make_room(entry.target as usize)?;

        let node = entry.target as usize;
        let width = graph.avoidable().len();
        let stacks = &mut self.stacks;
        let first_edge = stacks.pending.len();
        let start = stacks.conditions.len();
        for _ in 0..2 * width {
            stacks.conditions.push(0);
        }
        let (demand, supply) = stacks.conditions[start..].split_at_mut(width);
        graph.expand(entry.target, &mut stacks.pending, demand, supply)?;
        if intersects(demand, forbidden) {
            stacks.conditions.truncate(start);
            stacks.pending.truncate(first_edge);
            self.status[node] = DONE;
            return Ok(Continue(()));
        }

        stacks.live.push(entry.target);
        let number = stacks.live.len() as u32;
        self.status[node] = number;
        stacks.frames.push(DfsFrame { number, first_edge });
        stacks.roots.push(SccRoot { number, entry, is_cyclic: false });
        Ok(self.follow_edges_to_seen_nodes(graph, first_edge, listener))
    }

    /// Leaves pending only those of a new node's edges that lead to unseen nodes. With the others dealt with first,
    /// a cycle shows sooner, and the stack stays small.
    #[inline(always)]
    fn follow_edges_to_seen_nodes(
        &mut self,
        graph: &mut impl FairGraph,
        first_edge: usize,
        listener: &mut Listener,
    ) -> ControlFlow<()> {
        let mut kept = first_edge;
        for index in first_edge..self.stacks.pending.len() {
            let edge = self.stacks.pending[index];
            match self.status(edge.target) {
                UNSEEN if edge.target == BROKEN => listener(Found::Witness)?,
                UNSEEN => {
                    self.stacks.pending[kept] = edge;
                    kept += 1;
                }
                DONE => {}
                number => self.merge(graph, edge, number, listener)?,
            }
        }
        self.stacks.pending.truncate(kept);
        Continue(())
    }

    /// Joins all components from the one that holds `number` on, since `edge` closes a cycle through them.
    fn merge(
        &mut self,
        graph: &mut impl FairGraph,
        edge: Edge,
        number: u32,
        listener: &mut Listener,
    ) -> ControlFlow<()> {
        let SearchStacks { roots, conditions, .. } = &mut self.stacks;
        let width = graph.avoidable().len();
        while let Some(root) = roots.pop_if(|root| root.number > number) {
            let (below, popped) = conditions.split_at_mut(roots.len() * 2 * width);
            let joined = &mut below[(roots.len() - 1) * 2 * width..];
            add_conditions(joined, popped);
            let supply = &mut joined[width..];
            graph.credit(root.entry, supply);
            conditions.truncate(roots.len() * 2 * width);
        }

        let top = roots.len() - 1;
        let (demand, supply) = conditions[top * 2 * width..].split_at_mut(width);
        graph.credit(edge, supply);
        roots[top].is_cyclic = true;
        if is_met(demand, supply) { listener(Found::Witness) } else { Continue(()) }
    }

    /// Pops the top component, which is complete. Reports it, or searches it again if a part of it may be fair.
    #[inline(always)]
    fn close(
        &mut self,
        graph: &mut impl FairGraph,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        let stacks = &mut self.stacks;
        let width = graph.avoidable().len();
        let SccRoot { number, is_cyclic, .. } = stacks.roots.pop().expect("the root of the component that ends");
        let first = number as usize - 1;
        let start = stacks.roots.len() * 2 * width;
        let (demand, supply) = stacks.conditions[start..].split_at(width);
        let is_fair = is_cyclic && is_met(demand, supply);
        let retry_without =
            if is_cyclic && !is_fair { forbidden_inside(demand, supply, graph.avoidable(), forbidden) } else { None };
        stacks.conditions.truncate(start);

        let nodes = &stacks.live[first..];
        let status = if retry_without.is_some() { UNSEEN } else { DONE };
        for &node in nodes {
            self.status[node as usize] = status;
        }
        let flow = match retry_without {
            Some(forbidden) => self.refine(graph, first, &forbidden, listener)?,
            None => listener(Found::Component { nodes, is_cyclic, is_fair }),
        };
        if flow.is_continue() {
            self.stacks.live.truncate(first);
        }
        Ok(flow)
    }

    /// Searches the nodes of `live` from `first` on again, on stacks of their own.
    /// Recurses at most once for each strongly fair transition, since `forbidden` grows each time.
    #[cold]
    fn refine(
        &mut self,
        graph: &mut impl FairGraph,
        first: usize,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        let outer = std::mem::take(&mut self.stacks);
        let mut flow = Continue(());
        for &node in &outer.live[first..] {
            if self.status(node) == UNSEEN {
                flow = self.search_avoiding(graph, node, forbidden, listener)?;
                if flow.is_break() {
                    break;
                }
            }
        }
        self.stacks = outer;
        Ok(flow)
    }
}
