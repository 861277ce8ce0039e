//! The product of the system with one monitor, either generated as the search goes or laid over a stored graph.

mod seeds;

use super::components::{Edge, FairGraph};
use super::fairness::FairnessConditions;
use super::stored::{NOWHERE, StoredGraph};
use crate::budget::Stop;
use crate::claims::{BEFORE, BROKEN, Monitor, Position};
use crate::model::{LabelId, LocalId, START, System};
use crate::space::{Halt, Stepper, Successors};
use crate::store::{Layout, Numbered};

pub trait Product: FairGraph {
    /// The edges into the first states, for a monitor that is in `state` before them.
    fn first_edges(&mut self, state: u32) -> Result<Vec<Edge>, Stop>;

    fn locals(&self, node: u32) -> Vec<LocalId>;

    /// The system's state after a step from `source`, or at the start, that breaks the claim.
    fn breaking_state(&mut self, source: Option<u32>, edge: Edge) -> Result<Vec<LocalId>, Stop>;
}

/// Whether the monitor, in `state`, is broken at `position` in the way that `edge` says.
fn breaks(monitor: &mut dyn Monitor, state: u32, position: Position, edge: Edge) -> bool {
    position.label == edge.label
        && monitor.step(state, position).iter().any(|one| (one.state, one.marks) == (BROKEN, edge.marks))
}

/// Stores states but no edges.
pub struct OnTheFlyProduct<'p, 's> {
    system: &'s System<'s>,
    stepper: &'p mut Stepper<'s>,
    monitor: &'p mut dyn Monitor,
    fairness: FairnessConditions<'s>,
    pub states: Numbered,
    steps: Successors,
    keys: Vec<u64>,
    numbers: Vec<u32>,
    source: Vec<u64>,
    /// One more than the greatest state of the monitor that was seen.
    monitor_states: usize,
    /// Keys known to lead to no witness, which need no number.
    finished: Option<seeds::Finished>,
}

impl<'p, 's> OnTheFlyProduct<'p, 's> {
    pub fn new(
        system: &'s System<'s>,
        stepper: &'p mut Stepper<'s>,
        monitor: &'p mut dyn Monitor,
        like: &Layout,
    ) -> Result<Self, Stop> {
        let fairness = FairnessConditions::new(system, monitor.mark_count());
        let states = Numbered::new(system.widen(like, 2, false))?;
        Ok(OnTheFlyProduct {
            system,
            stepper,
            monitor,
            fairness,
            states,
            steps: Successors::default(),
            keys: Vec::new(),
            numbers: Vec::new(),
            source: Vec::new(),
            monitor_states: 2,
            finished: None,
        })
    }

    /// Repeats `job` in a wider layout until all fits.
    #[inline(always)]
    fn widening<T>(&mut self, mut job: impl FnMut(&mut Self) -> Result<T, Halt>) -> Result<T, Stop> {
        loop {
            match job(self) {
                Ok(result) => return Ok(result),
                Err(Halt::Stop(stop)) => return Err(stop),
                Err(Halt::Narrow) => {
                    let slack = if self.states.count() > 50_000 { 2 } else { 1 };
                    let layout = self.system.widen(&self.states.layout, self.monitor_states * slack, false);
                    self.states.repack(layout, self.system.budget)?;
                    self.finished = None;
                }
            }
        }
    }

    /// Appends an edge for each move of the monitor, from `state`, along each of `self.steps`.
    #[inline(always)]
    fn follow_steps(&mut self, state: u32, edges: &mut Vec<Edge>) -> Result<(), Halt> {
        let first = edges.len();
        self.list_moves(state, |_, edge| edges.push(edge)).inspect_err(|_| edges.truncate(first))?;
        self.states.number_all(&self.keys, &mut self.numbers, self.system.budget)?;
        let targets = edges[first..].iter_mut().filter(|edge| edge.target != BROKEN);
        for (edge, &number) in targets.zip(&self.numbers) {
            edge.target = number;
        }
        Ok(())
    }

    /// Hands out the edges along each of `self.steps`, with that step's position, and leaves their targets'
    /// keys in `self.keys`. Edges to keys that are known to be finished are left out.
    #[inline(always)]
    fn list_moves(&mut self, state: u32, mut take: impl FnMut(usize, Edge)) -> Result<(), Halt> {
        let layout = &self.states.layout;
        let field = layout.monitor();
        self.keys.clear();
        self.numbers.clear();
        for (step, (label, key)) in self.steps.iter(layout.words).enumerate() {
            for one in self.monitor.step(state, Position { label, key, layout }) {
                if one.state != BROKEN {
                    if one.state > field.mask {
                        self.monitor_states = self.monitor_states.max(one.state as usize + 1);
                        return Err(Halt::Narrow);
                    }
                    let change = u64::from(field.get(key) ^ one.state) << field.shift;
                    if self.finished.as_ref().is_some_and(|finished| finished.contains(key[0] ^ change)) {
                        continue;
                    }
                    for (at, &word) in (0..).zip(key) {
                        self.keys.push(if at == field.word { word ^ change } else { word });
                    }
                }
                take(step, Edge { target: one.state, label, marks: one.marks });
            }
        }
        Ok(())
    }

    /// Leaves the steps from `source`, or into the first states, in `self.steps`. Gives the monitor's state.
    #[inline(always)]
    fn list_steps(&mut self, source: Option<u32>) -> Result<u32, Halt> {
        self.steps.len = 0;
        let layout = &self.states.layout;
        let Some(node) = source else {
            let (own_layout, keys) = self.system.starts()?;
            for state in keys.chunks_exact(own_layout.words).map(|key| own_layout.locals(key)) {
                if state.iter().zip(&layout.fields).any(|(&local, field)| local > field.mask) {
                    return Err(Halt::Narrow);
                }
                self.steps.push(START, &layout.key(&state));
            }
            return Ok(BEFORE);
        };
        self.stepper.expand(layout, self.states.key(node), &mut self.steps)?;
        Ok(layout.monitor().get(self.states.key(node)))
    }
}

impl FairGraph for OnTheFlyProduct<'_, '_> {
    fn avoidable(&self) -> &[u64] {
        &self.fairness.strong
    }

    #[inline]
    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        self.widening(|this| {
            let state = this.list_steps(Some(node))?;
            this.follow_steps(state, edges)
        })?;
        self.fairness.assess(self.steps.labels[..self.steps.len].iter().copied(), demand, supply);
        if node.is_multiple_of(4096) {
            self.system.budget.states.store(self.states.count() as u64, std::sync::atomic::Ordering::Relaxed);
        }
        Ok(())
    }

    fn credit(&mut self, edge: Edge, supply: &mut [u64]) {
        self.monitor.earn(edge.marks, supply);
        self.fairness.credit(edge.label, supply);
    }
}

impl Product for OnTheFlyProduct<'_, '_> {
    fn first_edges(&mut self, state: u32) -> Result<Vec<Edge>, Stop> {
        let mut edges = Vec::new();
        self.widening(|this| this.list_steps(None).and_then(|_| this.follow_steps(state, &mut edges)))?;
        Ok(edges)
    }

    fn locals(&self, node: u32) -> Vec<LocalId> {
        self.states.layout.locals(self.states.key(node))
    }

    fn breaking_state(&mut self, source: Option<u32>, edge: Edge) -> Result<Vec<LocalId>, Stop> {
        let state = self.widening(|this| this.list_steps(source))?;
        let layout = &self.states.layout;
        let found = self
            .steps
            .iter(layout.words)
            .find(|&(label, key)| breaks(self.monitor, state, Position { label, key, layout }, edge));
        Ok(layout.locals(found.expect("the step that broke the claim").1))
    }
}

/// Node numbers are computed for the monitor's first few states, and handed out for the others.
pub struct StoredProduct<'p, 's> {
    graph: &'p StoredGraph,
    monitor: &'p mut dyn Monitor,
    fairness: FairnessConditions<'s>,
    layers: u32,
    others: indexmap::IndexSet<(u32, u32), foldhash::fast::RandomState>,
}

impl<'p, 's> StoredProduct<'p, 's> {
    pub fn new(system: &'s System<'s>, graph: &'p StoredGraph, monitor: &'p mut dyn Monitor) -> Self {
        let layers = ((1 << 31) / graph.nodes().max(1)).min(8) as u32;
        StoredProduct {
            graph,
            fairness: FairnessConditions::new(system, monitor.mark_count()),
            monitor,
            layers,
            others: Default::default(),
        }
    }

    fn split(&self, node: u32) -> (u32, u32) {
        let nodes = self.graph.nodes() as u32;
        if node < self.layers * nodes {
            (node % nodes, node / nodes)
        } else {
            self.others[(node - self.layers * nodes) as usize]
        }
    }

    /// Appends an edge for each move of the monitor, from `state`, along each of the graph's `steps`.
    #[inline]
    pub fn follow_steps(
        &mut self,
        steps: std::ops::Range<usize>,
        state: u32,
        edges: &mut Vec<Edge>,
    ) -> Result<(), Stop> {
        let nodes = self.graph.nodes() as u32;
        for step in steps.filter(|&step| self.graph.targets[step] != NOWHERE) {
            let label: LabelId = self.graph.labels[step];
            let node: u32 = self.graph.targets[step];
            for one in self.monitor.step(state, self.graph.position(step)) {
                let target = match one.state {
                    BROKEN => BROKEN,
                    layer if layer < self.layers => layer * nodes + node,
                    other => {
                        let number = (self.layers * nodes) as usize + self.others.insert_full((node, other)).0;
                        u32::try_from(number).ok().filter(|&number| number < BEFORE).ok_or(Stop::Memory)?
                    }
                };
                edges.push(Edge { target, label, marks: one.marks });
            }
        }
        Ok(())
    }
}

impl FairGraph for StoredProduct<'_, '_> {
    fn avoidable(&self) -> &[u64] {
        &self.fairness.strong
    }

    #[inline]
    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        let (node, state) = self.split(node);
        self.fairness.assess(self.graph.labels[self.graph.edges(node)].iter().copied(), demand, supply);
        self.follow_steps(self.graph.edges(node), state, edges)
    }

    fn credit(&mut self, edge: Edge, supply: &mut [u64]) {
        self.monitor.earn(edge.marks, supply);
        self.fairness.credit(edge.label, supply);
    }
}

impl Product for StoredProduct<'_, '_> {
    fn first_edges(&mut self, state: u32) -> Result<Vec<Edge>, Stop> {
        let mut edges = Vec::new();
        self.follow_steps(self.graph.first_edges(), state, &mut edges)?;
        Ok(edges)
    }

    fn locals(&self, node: u32) -> Vec<LocalId> {
        self.graph.layout.locals(self.graph.key(self.split(node).0))
    }

    fn breaking_state(&mut self, source: Option<u32>, edge: Edge) -> Result<Vec<LocalId>, Stop> {
        let (steps, state) = source
            .map(|node| self.split(node))
            .map_or((self.graph.first_edges(), BEFORE), |(node, state)| (self.graph.edges(node), state));
        let mut positions =
            steps.filter(|&step| self.graph.targets[step] != NOWHERE).map(|step| self.graph.position(step));
        let found = positions.find(|&position| breaks(self.monitor, state, position, edge));
        Ok(self.graph.layout.locals(found.expect("the step that broke the claim").key))
    }
}
