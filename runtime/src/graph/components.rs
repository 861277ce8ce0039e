//! Strongly connected components with acceptance and fairness, found on the fly (after Couvreur).
//!
//! Conditions are bits. A node *demands* some, and nodes and edges *supply* some; a cycle is fair if it
//! supplies all that it demands. A component that falls short only in strong fairness is searched again
//! without the nodes that made those demands.

use crate::budget::{Budget, Stop};
use crate::claims::BROKEN;
use crate::model::LabelId;
use std::ops::ControlFlow::{self, Break, Continue};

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

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

struct Root {
    /// The position in `live` of the component's first node, plus 1.
    number: u32,
    entry: Edge,
    is_cyclic: bool,
}

#[derive(Default)]
struct Stacks {
    /// The nodes of unfinished components. With the way to each of them, they hold any witness.
    live: Vec<u32>,
    /// The depth-first path: each node's number, and where its edges start in `pending`.
    frames: Vec<(u32, usize)>,
    pending: Vec<Edge>,
    roots: Vec<Root>,
    /// For each root: its demand, then its supply.
    conditions: Vec<u64>,
}

pub struct Components<'b> {
    budget: &'b Budget,
    status: Vec<u32>,
    stacks: Stacks,
    /// How many more nodes may be expanded.
    pub quota: usize,
}

pub fn is_met(demand: &[u64], supply: &[u64]) -> bool {
    demand.iter().zip(supply).all(|(demand, supply)| demand & !supply == 0)
}

type Listener<'l> = dyn FnMut(Found) -> ControlFlow<()> + 'l;

impl<'b> Components<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Components { budget, status: Vec::new(), stacks: Stacks::default(), quota: usize::MAX }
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
        if node >= self.status.len() {
            self.budget.admit((node + 4096 - self.status.len()) * 4)?;
            self.status.try_reserve(node + 4096 - self.status.len())?;
            self.status.resize(node + 4096, UNSEEN);
        }
        Ok(())
    }

    /// Searches all that `root` reaches and no earlier call has seen.
    #[inline]
    pub fn search(
        &mut self,
        space: &mut impl FairGraph,
        root: u32,
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        if root == BROKEN {
            return Ok(listener(Found::Witness));
        }
        if self.status(root) == UNSEEN { self.search_avoiding(space, root, &[], listener) } else { Ok(Continue(())) }
    }

    fn search_avoiding(
        &mut self,
        space: &mut impl FairGraph,
        root: u32,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        let mut edge = Edge { target: root, ..Edge::default() };
        loop {
            let flow = match self.status(edge.target) {
                UNSEEN => self.enter(space, edge, forbidden, listener)?,
                DONE => Continue(()),
                number => self.merge(space, edge, number, listener),
            };
            if flow.is_break() {
                return Ok(flow);
            }
            edge = loop {
                let Some(&(number, first_edge)) = self.stacks.frames.last() else { return Ok(Continue(())) };
                if self.stacks.pending.len() > first_edge {
                    break self.stacks.pending.pop().expect("an edge above the frame's start");
                }
                self.stacks.frames.pop();
                if self.stacks.roots.last().is_some_and(|root| root.number == number)
                    && self.close(space, forbidden, listener)?.is_break()
                {
                    return Ok(Break(()));
                }
            };
        }
    }

    #[inline(always)]
    fn enter(
        &mut self,
        space: &mut impl FairGraph,
        entry: Edge,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        self.budget.check()?;
        self.quota = self.quota.checked_sub(1).ok_or(Stop::Quota)?;
        self.make_room(entry.target as usize)?;
        let node = entry.target as usize;
        let width = space.avoidable().len();
        let stacks = &mut self.stacks;
        let first_edge = stacks.pending.len();
        let start = stacks.conditions.len();
        for _ in 0..2 * width {
            stacks.conditions.push(0);
        }
        let (demand, supply) = stacks.conditions[start..].split_at_mut(width);
        space.expand(entry.target, &mut stacks.pending, demand, supply)?;
        if demand.iter().zip(forbidden).any(|(demand, forbidden)| demand & forbidden != 0) {
            stacks.conditions.truncate(start);
            stacks.pending.truncate(first_edge);
            self.status[node] = DONE;
            return Ok(Continue(()));
        }
        stacks.live.push(entry.target);
        let number = stacks.live.len() as u32;
        self.status[node] = number;
        stacks.frames.push((number, first_edge));
        stacks.roots.push(Root { number, entry, is_cyclic: false });
        // Edges to nodes already seen are dealt with first: a cycle shows sooner, and the stack stays small.
        let mut kept = first_edge;
        for index in first_edge..self.stacks.pending.len() {
            let edge = self.stacks.pending[index];
            let flow = match self.status(edge.target) {
                UNSEEN if edge.target == BROKEN => listener(Found::Witness),
                UNSEEN => {
                    self.stacks.pending[kept] = edge;
                    kept += 1;
                    continue;
                }
                DONE => continue,
                number => self.merge(space, edge, number, listener),
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
        self.stacks.pending.truncate(kept);
        Ok(Continue(()))
    }

    /// Joins all components from the one that holds `number` on, since `edge` closes a cycle through them.
    fn merge(
        &mut self,
        space: &mut impl FairGraph,
        edge: Edge,
        number: u32,
        listener: &mut Listener,
    ) -> ControlFlow<()> {
        let Stacks { roots, conditions, .. } = &mut self.stacks;
        let width = space.avoidable().len();
        while let Some(root) = roots.pop_if(|root| root.number > number) {
            let (below, top) = conditions.split_at_mut(roots.len() * 2 * width);
            let into = &mut below[(roots.len() - 1) * 2 * width..];
            for (into, from) in into.iter_mut().zip(top) {
                *into |= *from;
            }
            space.credit(root.entry, &mut into[width..]);
            conditions.truncate(roots.len() * 2 * width);
        }
        let top = roots.len() - 1;
        let (demand, supply) = conditions[top * 2 * width..].split_at_mut(width);
        space.credit(edge, supply);
        roots[top].is_cyclic = true;
        if is_met(demand, supply) { listener(Found::Witness) } else { Continue(()) }
    }

    #[inline(always)]
    fn close(
        &mut self,
        space: &mut impl FairGraph,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        let stacks = &mut self.stacks;
        let width = space.avoidable().len();
        let Root { number, is_cyclic, .. } = stacks.roots.pop().expect("the root of the component that ends");
        let first = number as usize - 1;
        let start = stacks.roots.len() * 2 * width;
        let (demand, supply) = stacks.conditions[start..].split_at(width);
        let is_fair = is_cyclic && is_met(demand, supply);
        let missing = || demand.iter().zip(supply).map(|(demand, supply)| demand & !supply);
        let may_hold_fair_cycle = is_cyclic
            && !is_fair
            && missing().zip(space.avoidable()).all(|(missing, avoidable)| missing & !avoidable == 0);
        let forbidden: Option<Vec<u64>> = may_hold_fair_cycle
            .then(|| missing().enumerate().map(|(at, bits)| bits | forbidden.get(at).unwrap_or(&0)).collect());
        stacks.conditions.truncate(start);
        for &node in stacks.live[first..].iter() {
            self.status[node as usize] = if forbidden.is_some() { UNSEEN } else { DONE };
        }
        let flow = match forbidden {
            Some(forbidden) => self.refine(space, first, &forbidden, listener)?,
            None => listener(Found::Component { nodes: &stacks.live[first..], is_cyclic, is_fair }),
        };
        if flow.is_continue() {
            self.stacks.live.truncate(first);
        }
        Ok(flow)
    }

    /// Recurses at most once for each strongly fair transition, since `forbidden` grows each time.
    #[cold]
    fn refine(
        &mut self,
        space: &mut impl FairGraph,
        first: usize,
        forbidden: &[u64],
        listener: &mut Listener,
    ) -> Result<ControlFlow<()>, Stop> {
        let outer = std::mem::take(&mut self.stacks);
        let mut flow = Continue(());
        for &node in &outer.live[first..] {
            if flow.is_continue() && self.status(node) == UNSEEN {
                flow = self.search_avoiding(space, node, forbidden, listener)?;
            }
        }
        self.stacks = outer;
        Ok(flow)
    }
}
