//! Symmetry: of the states that differ only by a renaming of identities, one stands for all.
//!
//! The compiler has shown that a renaming turns runs into runs. A step's target is renamed, with its label, to a
//! member of its orbit that is picked by values alone. [`soundness`] says which claims cannot tell, and
//! [`unwind`] undoes the renamings along a path.

mod facts;
mod joint;
mod locals;
mod renamer;
mod renaming;
mod sorter;
mod soundness;
mod unwind;

pub use joint::JointRenamer;
pub use unwind::Unwinder;

use super::Reduction;
use super::filter::{Filtered, View};
use super::plan::Plan;
use crate::bytecode::{Address, ClaimKind, PortArray, Program};
use crate::model::{DeadVariables, Label, LabelId, Participant, Sites, System, Variant};
use crate::space::{BoxedSpace, Coverage};
use facts::Facts;
use hashbrown::HashMap;
use renamer::Renamer;
use renaming::{Id, Identities, Images, Renaming};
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

impl View for Symmetry {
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
    sees_events: bool,
}

impl Symmetry {
    /// Before it is known to be sound.
    fn unchecked(program: &Program, claims: &[usize]) -> Option<Self> {
        let types = &program.types;
        let symmetries = &program.symmetries;
        let identities = Identities::of(types, &symmetries.types)?;
        let mut named = Facts::new(types, &identities);
        for (ty, cells) in claims.iter().flat_map(|&claim| program.named_by(claim)) {
            named.mention(*ty, cells);
        }
        let named = named.mentioned();
        let free = |&ty| {
            (1..=types.count(ty) as i64)
                .map(|value| identities.id(ty, value))
                .filter(|id| !named.contains(id))
                .collect()
        };
        let classes = symmetries.types.iter().map(free).chain(named.iter().map(|&id| vec![id])).collect();
        let observer = |&claim: &usize| match &program.claims[claim].kind {
            ClaimKind::Observer(one) if one.variables.iter().any(|variable| types.has_identities(variable.ty)) => {
                Some((claim, one))
            }
            _ => None,
        };
        let (observers, automata): (Vec<_>, Vec<_>) = claims.iter().filter_map(observer).unzip();
        let mut firsts = HashMap::new();
        Some(Symmetry {
            identities,
            classes,
            instances: symmetries.addresses.iter().cloned().zip(0..).collect(),
            families: (0..)
                .zip(&symmetries.addresses)
                .map(|(at, one)| *firsts.entry(&one.path).or_insert(at))
                .collect(),
            sites: program.modules.iter().chain(automata).map(|automaton| Sites::of(&automaton.code)).collect(),
            observers,
            sees_events: claims
                .iter()
                .filter_map(|&claim| program.claims[claim].kind.code())
                .any(|code| !code.subscriptions.is_empty()),
        })
    }

    /// Renamings from which all others can be composed: for each class, a swap and a rotation.
    fn generators(&self) -> Vec<Images> {
        let rotation = |ids: &[Id]| {
            let mut images: Images = (0..self.identities.count).collect();
            for (&id, &next) in ids.iter().zip(ids.iter().cycle().skip(1)) {
                images[usize::from(id)] = next;
            }
            images
        };
        self.classes
            .iter()
            .filter(|class| class.len() > 1)
            .flat_map(|class| [rotation(&class[..2]), rotation(class)])
            .collect()
    }

    fn renaming<'r>(&'r self, program: &'r Program, images: &'r [Id]) -> Renaming<'r> {
        Renaming { types: &program.types, identities: &self.identities, images }
    }

    fn find_instance(&self, program: &Program, instance: u32, images: &[Id]) -> Option<u32> {
        let mut address = program.symmetries.addresses[instance as usize].clone();
        for (ty, cells) in &mut address.indices {
            *cells = self.renaming(program, images).value(*ty, cells);
        }
        self.instances.get(&address).copied()
    }

    fn instance(&self, program: &Program, instance: u32, images: &[Id]) -> u32 {
        self.find_instance(program, instance, images).expect("the instances were found to be symmetric")
    }

    fn port(&self, program: &Program, (instance, port): (u32, u32), images: &[Id]) -> u32 {
        let renamed = |array: PortArray| {
            array.first + self.renaming(program, images).ordinal(array.index, (port - array.first).into()) as u32
        };
        array_of(program, instance, port).map_or(port, renamed)
    }

    fn label(&self, system: &System, id: LabelId, images: &[Id]) -> LabelId {
        let program = system.program;
        let label = system.label(id);
        let Some(&starter) = label.participants.first() else { return id };
        let part = |part: Participant| {
            let variant =
                self.renaming(program, images).ordinal(system.transition(part).any, part.variant.variant.into()) as u32;
            Participant {
                instance: self.instance(program, part.instance, images),
                variant: Variant { variant, ..part.variant },
            }
        };
        let ports = label.output.ports.iter().map(|&port| self.port(program, (starter.instance, port), images));
        let mut receivers: Vec<_> = ports.zip(label.participants[1..].iter().copied().map(part)).collect();
        receivers.sort_by_key(|receiver| receiver.0);
        let mut renamed = Label { participants: vec![part(starter)], ..Label::clone(&label) };
        renamed.participants.extend(receivers.iter().map(|receiver| receiver.1));
        renamed.output.ports = receivers.iter().map(|receiver| receiver.0).collect();
        if let Some(ty) =
            label.output.ports.first().and_then(|&port| program.module_of(starter.instance).ports[port as usize].sends)
        {
            renamed.output.message = self.renaming(program, images).value(ty, &label.output.message);
        }
        system.number_label(renamed)
    }

    /// The identities whose images decide what becomes of a label.
    fn in_label(&self, system: &System, id: LabelId) -> Vec<Id> {
        let program = system.program;
        let types = system.types();
        let label = system.label(id);
        let mut facts = Facts::new(types, &self.identities);
        for &part in &label.participants {
            let any = system.transition(part).any;
            facts.mention(any, &types.nth(any, part.variant.variant.into()));
            for (ty, cells) in &program.symmetries.addresses[part.instance as usize].indices {
                facts.mention(*ty, cells);
            }
        }
        for &port in &label.output.ports {
            let sender = label.participants[0].instance;
            if let Some(array) = array_of(program, sender, port) {
                facts.mention(array.index, &types.nth(array.index, (port - array.first).into()));
            }
            if let Some(ty) = program.module_of(sender).ports[port as usize].sends {
                facts.mention(ty, &label.output.message);
            }
        }
        facts.mentioned()
    }

    /// What one instance was seen to do, the others of its orbit do in the renamed runs.
    pub fn share(&self, program: &Program, coverage: &mut Coverage) {
        for orbit in self.orbits(program) {
            let gather = orbit.iter().map(|&one| (one, orbit[0]));
            for (from, to) in gather.chain(orbit.iter().map(|&one| (orbit[0], one))) {
                let from = coverage.instances[from as usize].clone();
                let to = &mut coverage.instances[to as usize];
                let flags = to.fired.iter_mut().zip(from.fired).chain(to.entered.iter_mut().zip(from.entered));
                for (to, from) in flags {
                    *to |= from;
                }
            }
        }
    }

    /// The sets of instances that renamings turn into each other.
    fn orbits(&self, program: &Program) -> Vec<Vec<u32>> {
        let generators = self.generators();
        let mut is_seen = vec![false; program.instances.len()];
        let orbit = |first: u32| {
            let mut orbit = Vec::new();
            let mut waiting = vec![first];
            while let Some(next) = waiting.pop() {
                if !std::mem::replace(&mut is_seen[next as usize], true) {
                    orbit.push(next);
                    waiting.extend(generators.iter().map(|images| self.instance(program, next, images)));
                }
            }
            orbit
        };
        (0..program.instances.len() as u32).map(orbit).filter(|orbit| !orbit.is_empty()).collect()
    }
}

/// The array over identities that a port is in.
fn array_of(program: &Program, instance: u32, port: u32) -> Option<PortArray> {
    let arrays = &program.symmetries.port_arrays[program.instances[instance as usize].module as usize];
    arrays
        .iter()
        .rfind(|array| array.first <= port)
        .copied()
        .filter(|array| u64::from(port - array.first) < program.types.count(array.index))
}
