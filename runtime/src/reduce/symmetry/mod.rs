//! Symmetry: of the states that differ only by a renaming of identities, one stands for all.
//!
//! The compiler has shown that a renaming turns runs into runs. A step's target is renamed, with its label, to a
//! member of its orbit that is picked by values alone. [`soundness`] says which claims cannot tell, and
//! [`unwind`] undoes the renamings along a path.

mod clocks;
mod facts;
mod joint;
mod labels;
mod locals;
mod memory;
mod orbits;
mod renamer;
mod renaming;
mod representatives;
mod sorter;
mod soundness;
mod timers;
mod unwind;

pub use clocks::{ClockImages, ClockRenamer, RealIdentities};
pub use joint::JointRenamer;
pub use renaming::Images;
pub use unwind::Unwinder;

use super::Reduction;
use super::filter::{Filtered, ReducedView};
use super::plan::Plan;
use crate::bytecode::{Address, CUTS, ClaimKind, Program};
use crate::model::{DeadVariables, Sites, System};
use crate::space::BoxedSpace;
use facts::IdentityFacts;
use hashbrown::HashMap;
use renamer::Renamer;
use renaming::{Id, Identities, Renaming};
use std::sync::Arc;

pub const SYMMETRY: Reduction = Reduction {
    name: "symmetry",
    help: "Store one of the states that differ only in the identities of a symmetric type",
    lengthens_runs: false,
    is_sound_for: |system, claims| Symmetry::of(system, claims).is_ok(),
    add_to,
};

fn add_to(plan: &mut Plan, system: &System) -> bool {
    plan.symmetry = Symmetry::of(system, &plan.claims).ok().map(Arc::new);
    plan.symmetry.is_some()
}

impl ReducedView for Symmetry {
    fn wrap<'s>(
        self: Arc<Self>,
        system: &'s System<'s>,
        dead: &DeadVariables,
        inner: BoxedSpace<'s>,
    ) -> BoxedSpace<'s> {
        Box::new(Filtered { inner, filter: Renamer::new(system, &self, dead) })
    }
}

/// The renamings that some claims cannot see.
pub struct Symmetry {
    identities: Identities,
    /// Identities may be swapped within a class. One that a claim names is alone in its class.
    classes: Vec<Vec<Id>>,
    instances: HashMap<Address, u32>,
    /// By instance: the first one that the same `modvar`s declare.
    families: Vec<u32>,
    /// By module, then by observer.
    sites: Vec<Sites>,
    /// The claims that are observers with identities in their states, which must be renamed with the system's.
    pub observers: Vec<usize>,
    /// Whether any claim does, so that labels must be renamed too.
    sees_events: bool,
}

impl Symmetry {
    /// Before it is known to be sound.
    fn unchecked(program: &Program, claims: &[usize]) -> Option<Self> {
        let identities = Identities::of(&program.types, &program.symmetries.types)?;
        let classes = classes(program, claims, &identities);

        let mut sites: Vec<Sites> = program.modules.iter().map(|module| Sites::of(&module.code)).collect();
        let mut observers = Vec::new();
        for &claim in claims {
            if let ClaimKind::Observer(observer) = &program.claims[claim].kind
                && observer.variables.iter().any(|variable| program.types.has_identities(variable.ty))
            {
                observers.push(claim);
                sites.push(Sites::of(&observer.code));
            }
        }

        let mut codes = claims.iter().filter_map(|&claim| program.claims[claim].kind.code());
        let sees_events = codes.any(|code| !code.subscriptions.is_empty());
        let instances = program.symmetries.addresses.iter().cloned().zip(0..).collect();
        Some(Symmetry { identities, classes, instances, families: families(program), sites, observers, sees_events })
    }

    /// The renaming that moves no identity.
    fn unchanged(&self) -> Images {
        (0..self.identities.count).collect()
    }

    fn renaming<'r>(&'r self, program: &'r Program, images: &'r [Id]) -> Renaming<'r> {
        Renaming { types: &program.types, identities: &self.identities, images }
    }
}

/// For each symmetric type, the identities that no claim names. Then each named one by itself.
fn classes(program: &Program, claims: &[usize], identities: &Identities) -> Vec<Vec<Id>> {
    let mut facts = IdentityFacts::new(&program.types, identities);
    let by_cuts = program.symmetries.named.get(CUTS).into_iter().flatten();
    for (ty, cells) in claims.iter().flat_map(|&claim| program.named_by(claim)).chain(by_cuts) {
        facts.mention(*ty, cells);
    }
    let named = facts.mentioned();

    let mut classes = Vec::new();
    for &ty in &program.symmetries.types {
        let of_type = (1..=program.types.count(ty) as i64).map(|value| identities.id(ty, value));
        classes.push(of_type.filter(|id| !named.contains(id)).collect());
    }
    for id in named {
        classes.push(vec![id]);
    }
    classes
}

fn families(program: &Program) -> Vec<u32> {
    let mut first_by_path = HashMap::new();
    let mut families = Vec::new();
    for (instance, address) in (0..).zip(&program.symmetries.addresses) {
        let first = *first_by_path.entry(&address.path).or_insert(instance);
        families.push(first);
    }
    families
}
