//! Partial-order reduction with stubborn sets.
//!
//! Steps fall into *groups*: those over one link in one direction, and an instance's internal ones. A set of
//! groups is stubborn in a state if no sequence of other steps can enable, disable or fail to commute with one
//! of its steps. Instances share no memory, so that is settled for each instance on its own [`local_graph`].
//! Only a stubborn set's steps are taken, provided that
//!
//! - no claim sees any of them, and no priority depends on them;
//! - one of them is urgent, so that no tick can come first;
//! - they cannot form a cycle with other such steps ([`proviso`]), so that no step is put off for ever.
//!
//! The choice depends on the state's values alone, so every search and every thread sees the same graph.

mod groups;
mod local_graph;
mod needs;
mod proviso;
mod pruner;

pub use pruner::Pruner;

use super::dead::Liveness;
use crate::bytecode::ClaimKind;
use crate::model::System;
use groups::Groups;
use local_graph::LocalGraph;
use needs::Needs;

/// A set of an instance's own groups, which are numbered from 0.
type Mask = u64;
/// In a set of needs: a claim may see the step.
const SEEN: Mask = 1 << 63;

pub struct Independence {
    pub effort: usize,
    groups: Groups,
    /// By module; `None` for an *opaque* one, which is too large to local_graph.
    studies: Vec<Option<(LocalGraph, Needs)>>,
    /// By group: whether no cycle of pruned states takes one of its steps.
    is_acyclic: Vec<bool>,
    /// CTL can tell a choice that is made early from one that is made late.
    takes_one_step: bool,
}

impl Independence {
    pub fn of(system: &System, liveness: &[Option<Liveness>], claims: &[usize], effort: usize) -> Self {
        let program = system.program;
        let mut groups = Groups::of(program, claims);
        let is_hopeless = groups.all.iter().all(|group| group.is_barred);
        let local_graphs = local_graph::of_all(system, liveness, &groups, if is_hopeless { 0 } else { effort });
        groups.bar_seen_instances(program, |module| local_graphs[module].is_none());
        let is_acyclic = proviso::acyclic_groups(program, &groups, &local_graphs);
        let study = |local_graph: Option<LocalGraph>| {
            local_graph.map(|local_graph| (Needs::of(&local_graph), local_graph)).map(|(a, b)| (b, a))
        };
        Independence {
            effort,
            groups,
            studies: local_graphs.into_iter().map(study).collect(),
            is_acyclic,
            takes_one_step: claims.iter().any(|&claim| matches!(program.claims[claim].kind, ClaimKind::Branching(_))),
        }
    }

    /// By module: whether it has an local_graph.
    pub fn studied(&self) -> Vec<bool> {
        self.studies.iter().map(Option::is_some).collect()
    }

    pub fn opaque_modules(&self) -> usize {
        self.studies.iter().filter(|study| study.is_none()).count()
    }

    pub fn can_prune(&self) -> bool {
        let is_studied = |member: &groups::Member| self.studies[member.module as usize].is_some();
        self.groups.all.iter().any(|group| !group.is_barred && group.always_there().iter().any(is_studied))
    }
}
