//! When the reduction is sound, and why not where it is not.

use super::Symmetry;
use super::renaming::Id;
use crate::bytecode::{Automaton, Claim, ClaimKind, Program, Topic, Trigger, sent_from};
use crate::claims::needs_cycles;
use crate::model::{System, correspond};
use crate::vm::StepEvents;
use hashbrown::HashSet;

impl Symmetry {
    /// Whether one reduction serves this claim and all others of which that is said.
    pub fn suits(system: &System, claim: usize) -> bool {
        let names_some = |&one: &usize| !system.program.named_by(one).is_empty();
        let claims: Vec<usize> = if names_some(&claim) {
            (0..system.program.claims.len()).filter(names_some).collect()
        } else {
            vec![claim]
        };
        Self::of(system, &claims).is_ok()
    }

    /// Why a model that has symmetric types is not reduced by them, if it is not.
    pub fn obstacle(system: &System) -> Option<String> {
        let claims: Vec<usize> = (0..system.program.claims.len()).collect();
        system.program.symmetries.types.iter().find(|&&ty| system.types().count(ty) > 1)?;
        Self::of(system, &claims).err()
    }

    /// The renamings that none of the claims can see, if there are any.
    pub fn of(system: &System, claims: &[usize]) -> Result<Self, String> {
        let program = system.program;
        if program.symmetries.types.is_empty() {
            return Err("the model has no symmetric type".into());
        }
        let symmetry = Symmetry::unchecked(program, claims).ok_or("there are too many identities")?;
        let generators = symmetry.generators();
        if generators.is_empty() {
            return Err(match claims.iter().find(|&&claim| !program.named_by(claim).is_empty()) {
                Some(&claim) => format!("claims such as `{}` single out the identities", program.claims[claim].name),
                None => "no type has two identities".into(),
            });
        }
        for images in generators.iter() {
            symmetry.fits(program, images)?;
        }
        let unfair = generators.iter().find_map(|images| symmetry.moved_fairness(program, images));
        for &claim in claims {
            let Claim { name, kind, .. } = &program.claims[claim];
            if let ClaimKind::Observer(observer) = kind
                && let Some(sender) = multicast_in_sight(program, observer)
            {
                return Err(format!("`{name}` can see the order of a multicast by `{sender}`"));
            } else if needs_cycles(kind) && symmetry.observers.contains(&claim) {
                return Err(format!("`{name}` keeps identities and has `pending` or `accepting` states"));
            } else if let Some(instance) =
                unfair.filter(|_| needs_cycles(kind) || matches!(kind, ClaimKind::Branching(_)))
            {
                return Err(format!("`{name}` depends on fairness to each identity, as in `{instance}`"));
            }
        }
        let mut modules = HashSet::new();
        let mut firsts = (0..).zip(&program.instances).filter(|(_, instance)| modules.insert(instance.module));
        // An instance that fails to start keeps its defaults, which need not be symmetric.
        match firsts.find(|(at, _)| system.machine(*at).starts(StepEvents::default()).iter().any(Result::is_err)) {
            Some((_, instance)) => Err(format!("`{}` has an error in its `initialize`", instance.name)),
            None => Ok(symmetry),
        }
    }

    /// Whether the renaming maps instances, their code and their links onto each other.
    fn fits(&self, program: &Program, images: &[Id]) -> Result<(), String> {
        let mut compared = HashSet::new();
        for (at, instance) in (0..).zip(&program.instances) {
            let unlike = || format!("`{}` has no exact counterpart", instance.name);
            let image = self.find_instance(program, at, images).ok_or_else(unlike)?;
            let modules = [at, image].map(|one| program.instances[one as usize].module as usize);
            let [here, there] = modules.map(|module| (&program.modules[module], &self.sites[module]));
            if compared.insert(modules) && !(here.0.ports.len() == there.0.ports.len() && correspond(here, there)) {
                return Err(unlike());
            }
            for port in 0..here.0.ports.len() as u32 {
                let peer = program.endpoints[program.peer(at, port) as usize];
                let found = program.endpoints[program.peer(image, self.port(program, (at, port), images)) as usize];
                let wanted = (
                    self.find_instance(program, peer.instance, images),
                    self.port(program, (peer.instance, peer.port), images),
                );
                if (Some(found.instance), found.port) != wanted {
                    return Err(unlike());
                }
            }
        }
        Ok(())
    }

    /// A cycle of orbits cannot show whether each one of several interchangeable transitions gets its turn.
    fn moved_fairness<'p>(&self, program: &'p Program, images: &[Id]) -> Option<&'p str> {
        for (at, instance) in (0..).zip(&program.instances) {
            let moves = self.instance(program, at, images) != at;
            let mut fair = program.module_of(at).transitions.iter().filter(|one| one.fairness.is_some());
            if fair.any(|one| moves || program.types.has_identities(one.any)) {
                return Some(&instance.name);
            }
        }
        None
    }
}

/// An observer meets the messages of a multicast, and then its receivers' named transitions, in index order.
fn multicast_in_sight<'p>(program: &'p Program, observer: &Automaton) -> Option<&'p str> {
    let topics: HashSet<Topic> = observer.code.subscriptions.iter().map(|subscription| subscription.topic).collect();
    for instance in &program.instances {
        for array in program.symmetries.port_arrays[instance.module as usize].iter().filter(|array| array.is_multicast)
        {
            let first = instance.first_endpoint + array.first;
            let endpoints = first..first + program.types.count(array.index) as u32;
            let sees_receiver = |&endpoint: &u32| {
                let peer = program.endpoints[program.endpoints[endpoint as usize].peer as usize];
                let first_topic = program.instances[peer.instance as usize].first_topic;
                (first_topic..).zip(&program.module_of(peer.instance).transitions).any(|(topic, transition)| {
                    matches!(&transition.trigger, Trigger::Message { ports, .. } if ports.contains(&peer.port))
                        && topics.contains(&topic)
                })
            };
            let messages = endpoints.clone().filter(|&endpoint| topics.contains(&sent_from(endpoint))).count();
            if messages > 1 || endpoints.filter(sees_receiver).count() > 1 {
                return Some(&instance.name);
            }
        }
    }
    None
}
