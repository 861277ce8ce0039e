//! A product that is generated as the search goes.

mod seeds;

use super::{Product, breaks};
use crate::budget::Stop;
use crate::claims::{BEFORE, BROKEN, Monitor, Position};
use crate::graph::components::{Edge, FairGraph};
use crate::graph::fairness::FairnessConditions;
use crate::model::{LocalId, START, System};
use crate::space::{Halt, HoldsKeys, Repacking, StateSpace, Successors, widening, wider_layout};
use crate::store::{Layout, Numbered};

/// Stores states but no edges.
pub struct OnTheFlyProduct<'p, 's> {
    system: &'s System<'s>,
    space: &'p mut dyn StateSpace,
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
        space: &'p mut dyn StateSpace,
        monitor: &'p mut dyn Monitor,
        like: &Layout,
    ) -> Result<Self, Stop> {
        let fairness = FairnessConditions::new(system, monitor.mark_count());
        let states = Numbered::new(wider_layout(system, like, 2, Repacking::Cheap))?;
        Ok(OnTheFlyProduct {
            system,
            space,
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
            let (own_layout, keys) = self.space.first_states()?;
            for state in keys.chunks_exact(own_layout.words).map(|key| own_layout.locals(key)) {
                if state.iter().zip(&layout.fields).any(|(&local, field)| local > field.mask) {
                    return Err(Halt::Narrow);
                }
                self.steps.push(START, &layout.key(&state));
            }
            return Ok(BEFORE);
        };
        self.space.expand(layout, self.states.key(node), &mut self.steps)?;
        Ok(layout.monitor().get(self.states.key(node)))
    }
}

impl FairGraph for OnTheFlyProduct<'_, '_> {
    fn avoidable(&self) -> &[u64] {
        &self.fairness.strong
    }

    #[inline]
    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        widening(self, |this| {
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
        widening(self, |this| this.list_steps(None).and_then(|_| this.follow_steps(state, &mut edges)))?;
        Ok(edges)
    }

    fn locals(&self, node: u32) -> Vec<LocalId> {
        self.states.layout.locals(self.states.key(node))
    }

    fn breaking_state(&mut self, source: Option<u32>, edge: Edge) -> Result<Vec<LocalId>, Stop> {
        let state = widening(self, |this| this.list_steps(source))?;
        let layout = &self.states.layout;
        let found = self
            .steps
            .iter(layout.words)
            .find(|&(label, key)| breaks(self.monitor, state, Position { label, key, layout }, edge));
        Ok(layout.locals(found.expect("the step that broke the claim").1))
    }
}

impl HoldsKeys for OnTheFlyProduct<'_, '_> {
    fn widen(&mut self) -> Result<(), Stop> {
        // Only the monitor's field gets a bit to spare: the others come from a search that has seen most states.
        let slack = if Repacking::of(self.states.count()) == Repacking::Costly { 2 } else { 1 };
        let layout = wider_layout(self.system, &self.states.layout, self.monitor_states * slack, Repacking::Cheap);
        self.finished = None;
        self.states.repack(layout, self.system.budget)
    }
}
