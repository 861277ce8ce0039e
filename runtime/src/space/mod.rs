//! The explicit state space. A state is a *key*: the numbers of the instances' local states, packed into a few words.
//!
//! Searches see it through [`StateSpace`]. The [`Stepper`] gives the graph that the language defines, and each
//! reduction wraps another state space.

mod coverage;
mod first_states;
mod memo;
mod stepper;
mod successors;
mod tables;
mod waiting;
mod widening;

pub use coverage::{Coverage, CoverageBits};
pub use memo::Memo;
pub use stepper::{Arrival, Caches, Stepper};
pub use successors::Successors;
pub use waiting::Waiter;
pub use widening::{HoldsKeys, Repacking, narrowest_layout, roomy_layout, widening, wider_layout};

use crate::budget::Stop;
use crate::bytecode::ClaimKind;
use crate::model::Diagnosis;
use crate::store::Layout;

/// Why a state was not expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A number does not fit its field of the key. [`widening`] deals with that.
    Narrow,
    Stop(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Halt::Stop(stop)
    }
}

/// Which steps a search wants of a batch of states.
#[derive(Clone, Copy, Debug)]
pub struct Expansion {
    /// Whether a tick that changes nothing is listed. It is never counted as a transition.
    pub with_idle_ticks: bool,
    /// Whether steps may be left out. A search for safety may ask for all the steps of any state.
    pub may_prune: bool,
}

/// What is known of a batch of states, besides their successors. Each `u64` has a bit for each state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Batch {
    pub transitions: usize,
    /// How many more there would be without pruning.
    pub pruned: usize,
    pub errors: u64,
    pub deadlocks: u64,
    pub refusals: u64,
}

impl Batch {
    /// The states that break a built-in claim.
    #[inline]
    pub fn breaking(&self, claim: &ClaimKind) -> u64 {
        match claim {
            ClaimKind::NoError => self.errors,
            ClaimKind::NoDeadlock => self.deadlocks,
            ClaimKind::NoRefusal => self.refusals,
            _ => 0,
        }
    }
}

/// One thread's handle on a graph of states. All handles that one plan makes show the same graph.
pub trait StateSpace: Send {
    /// With a layout that fits the local states numbered so far.
    fn first_states(&mut self) -> Result<(Layout, Vec<u64>), Stop>;

    /// Appends the successors of a state, in an order that depends only on its values. The tick comes last.
    /// The last field of the key, which belongs to the claims, is copied.
    fn expand(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt>;

    /// Appends the successors of up to [`BATCH`] states, each with its source, in no particular order.
    fn expand_batch(
        &mut self,
        layout: &Layout,
        keys: &[u64],
        how: Expansion,
        out: &mut Successors,
    ) -> Result<Batch, Halt>;

    /// A hint that up to [`BATCH`] states are about to be expanded one by one.
    fn prefetch(&self, layout: &Layout, keys: &[u64]);

    /// What this handle has seen happen.
    fn coverage_bits(&self) -> CoverageBits;

    /// Whether one step may stand for several ticks.
    fn has_leaps(&self) -> bool;
}

pub type BoxedSpace<'s> = Box<dyn StateSpace + 's>;
