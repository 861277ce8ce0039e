//! Looks for a fair run that breaks an LTL claim or an observer's marks.
//!
//! To know that a loop is closed and fair, a search must know its states, so these are stored exactly. It covers as
//! many as fit, and each member of the swarm goes its own way.

use super::order::Chooser;
use super::{Assignment, LossyEngine};
use crate::budget::Stop;
use crate::claims::{BEFORE, monitor};
use crate::graph::{Components, Edge, FairGraph, Found, OnTheFlyProduct, Product, evidence, lasso};
use crate::model::{Path, System};
use crate::space::Stepper;
use crate::store::Layout;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// About what a state takes, in the table and on the stacks, without its edges.
const BYTES_PER_STATE: usize = 160;
const BYTES_PER_TARGET: usize = 48;
/// How many states around the first ones are searched for a shorter run.
const BALL: usize = 50_000;

/// A product whose edges come in a member's order.
struct Reordered<'r, 's, S> {
    space: &'r mut S,
    system: &'s System<'s>,
    chooser: Chooser,
    has_ended: &'r AtomicBool,
    /// How many more bytes the search may take.
    room: usize,
}

impl<S> Reordered<'_, '_, S> {
    /// The search takes the last edge first.
    fn sort(&mut self, edges: &mut [Edge]) {
        let mut positions = 0..;
        edges.sort_by_cached_key(|edge| self.chooser.rank(self.system, positions.next().unwrap_or(0), edge.label));
    }
}

impl<S: FairGraph> FairGraph for Reordered<'_, '_, S> {
    fn avoidable(&self) -> &[u64] {
        self.space.avoidable()
    }

    fn expand(&mut self, node: u32, edges: &mut Vec<Edge>, demand: &mut [u64], supply: &mut [u64]) -> Result<(), Stop> {
        let first = edges.len();
        self.space.expand(node, edges, demand, supply)?;
        self.sort(&mut edges[first..]);
        // Each edge may lead to a state that gets a number, though it is never expanded.
        let bytes = BYTES_PER_STATE + (edges.len() - first) * (size_of::<Edge>() + BYTES_PER_TARGET);
        self.room = self.room.checked_sub(bytes).ok_or(Stop::Quota)?;
        if self.has_ended.load(Relaxed) { Err(Stop::Quota) } else { Ok(()) }
    }

    fn credit(&mut self, edge: Edge, supply: &mut [u64]) {
        self.space.credit(edge, supply);
    }
}

impl LossyEngine<'_> {
    pub fn look_for_loop(&self, claim: usize, plan: Assignment) -> Result<(), Stop> {
        if !self.is_open(claim) || self.exhausted.lock().contains(&claim) {
            return Ok(());
        }
        let own = System::new(self.system.program, self.system.budget);
        match self.find_loop(&own, claim, plan) {
            Ok(Some(path)) => self.refute(claim, &own, path),
            Ok(None) => self.exhausted.lock().push(claim),
            // It has covered as many states as fit, which is all that it set out to do.
            Err(Stop::Memory) => {}
            Err(stop) => return Err(stop),
        }
        Ok(())
    }

    fn find_loop<'o>(&self, own: &'o System<'o>, claim: usize, plan: Assignment) -> Result<Option<Path>, Stop> {
        let mut stepper = Stepper::new(own, (plan.room / 8).min(1 << 30));
        let mut monitor = monitor(own, claim, false).expect("a claim about cycles has a monitor");
        let narrowest = Layout::new(&vec![0; own.program.instances.len() + 1]);
        let mut product = OnTheFlyProduct::new(own, &mut stepper, &mut *monitor, &narrowest)?;
        let mut first = product.first_edges(BEFORE)?;
        let mut components = Components::new(own.budget);
        components.quota = plan.round.states;
        let chooser = Chooser::new(plan.order, plan.seed);
        let mut space = Reordered {
            space: &mut product,
            system: own,
            chooser,
            has_ended: &self.has_ended,
            room: plan.room / 4 * 3,
        };
        space.sort(&mut first);
        let mut listener = |found: Found| if let Found::Witness = found { Break(()) } else { Continue(()) };
        for root in first.iter().rev() {
            if components.search(&mut space, root.target, &mut listener)?.is_break() {
                let trail = components.live().to_vec();
                drop(components);
                let short = lasso::find(&mut product, &first, BALL, &trail, own.budget);
                return own.budget.waived(|| {
                    let lasso = short.or_else(|_| lasso::find(&mut product, &first, 0, &trail, own.budget))?;
                    lasso.map(|lasso| evidence(&mut product, lasso).map(|found| found.path)).transpose()
                });
            }
        }
        Ok(None)
    }
}
