//! Makes a plan again in another process. The claims, the wanted reductions and the effort determine it.

use super::{Plan, Reductions};
use crate::model::System;

impl Plan {
    /// How closely the modules were studied; 0 without the partial-order reduction.
    pub fn effort(&self) -> usize {
        self.independence.as_ref().map_or(0, |independence| independence.effort)
    }

    /// By module: whether its study was finished. A budget that ends meanwhile leaves fewer, and another graph.
    pub fn studied(&self) -> Vec<bool> {
        self.independence.as_ref().map_or_else(Vec::new, |independence| independence.studied())
    }

    pub fn again(system: &System, claims: &[usize], wanted: Reductions, effort: usize) -> Self {
        let first = Plan::new(system, claims, wanted);
        if first.effort() == effort { first } else { first.at_effort(system, effort) }
    }

    pub fn at_effort(&self, system: &System, effort: usize) -> Self {
        Self::with_effort(system, &self.claims, self.allowed, effort)
    }
}
