//! A state space whose successors are those of another, changed by a filter.

use crate::budget::Stop;
use crate::model::{DeadVariables, Diagnosis, System};
use crate::space::{Batch, BoxedSpace, CoverageBits, Expansion, Halt, StateSpace, Successors};
use crate::store::Layout;
use std::sync::Arc;

/// The states whose successors a filter is given.
#[derive(Clone, Copy)]
pub struct Expanded<'k> {
    pub layout: &'k Layout,
    pub keys: &'k [u64],
    /// A bit for each state that must keep all its steps.
    pub in_full: u64,
    /// The position of the first of their successors.
    pub first_step: usize,
}

/// One thread's share of a reduction.
pub trait Filter: Send {
    /// Changes or drops successors, but no tick that changes nothing.
    fn apply(&mut self, expanded: Expanded, out: &mut Successors) -> Result<(), Halt>;

    fn apply_to_first_states(&mut self, _layout: &Layout, _keys: &mut Vec<u64>) {}

    fn makes_leaps(&self) -> bool {
        false
    }
}

/// What a reduction has learnt about a program, from which each thread makes its filter.
pub trait ReducedView: Send + Sync {
    fn wrap<'s>(self: Arc<Self>, system: &'s System<'s>, dead: &DeadVariables, inner: BoxedSpace<'s>)
    -> BoxedSpace<'s>;
}

pub struct Filtered<'s, F> {
    pub inner: BoxedSpace<'s>,
    pub filter: F,
}

impl<F: Filter> StateSpace for Filtered<'_, F> {
    fn first_states(&mut self) -> Result<(Layout, Vec<u64>), Stop> {
        let (layout, mut keys) = self.inner.first_states()?;
        self.filter.apply_to_first_states(&layout, &mut keys);
        Ok((layout, keys))
    }

    fn expand(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        let first_step = out.len;
        let diagnosis = self.inner.expand(layout, key, out)?;
        out.sources[first_step..out.len].fill(0);

        let in_full = diagnosis.blame.is_some().into();
        self.filter.apply(Expanded { layout, keys: key, in_full, first_step }, out)?;
        Ok(diagnosis)
    }

    fn expand_batch(
        &mut self,
        layout: &Layout,
        keys: &[u64],
        how: Expansion,
        out: &mut Successors,
    ) -> Result<Batch, Halt> {
        let first_step = out.len;
        let batch = self.inner.expand_batch(layout, keys, how, out)?;
        let unfiltered = out.len;

        let in_full = if how.may_prune { batch.errors } else { u64::MAX };
        self.filter.apply(Expanded { layout, keys, in_full, first_step }, out)?;
        let dropped = unfiltered - out.len;
        Ok(Batch { transitions: batch.transitions - dropped, pruned: batch.pruned + dropped, ..batch })
    }

    fn prefetch(&self, layout: &Layout, keys: &[u64]) {
        self.inner.prefetch(layout, keys);
    }

    fn coverage_bits(&self) -> CoverageBits {
        self.inner.coverage_bits()
    }

    fn has_leaps(&self) -> bool {
        self.filter.makes_leaps() || self.inner.has_leaps()
    }
}
