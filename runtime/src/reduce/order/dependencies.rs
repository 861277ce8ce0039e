//! One thread's memory of what each local state means for the groups of its instance.

use super::groups::{INTERNAL, Member};
use super::{Independence, Mask, Study};
use crate::bytecode::Trigger;
use crate::model::{DeadVariables, LocalId, Machine, System};
use crate::store::{Layout, grown_to};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct LocalDependencies {
    /// The groups in which it can take part, and those with a step on a cycle of its local graph.
    pub active: Mask,
    pub looping: Mask,
    /// Where the needs of its groups start.
    first_need: usize,
}

pub struct Dependencies<'s> {
    system: &'s System<'s>,
    dead: DeadVariables,
    independence: Arc<Independence>,
    /// By module and local state: a position in `known`, plus 1.
    positions: Vec<Vec<u32>>,
    /// By the module, the active groups and, if the module was studied, the state of its local graph.
    known: IndexMap<(u32, Mask, Option<LocalId>), LocalDependencies, RandomState>,
    needs: Vec<Mask>,
    /// By module.
    machines: Vec<Option<Machine<'s>>>,
}

impl<'s> Dependencies<'s> {
    pub fn new(system: &'s System<'s>, dead: &DeadVariables, independence: Arc<Independence>) -> Self {
        let modules = &system.program.modules;
        Dependencies {
            system,
            dead: dead.clone(),
            independence,
            positions: vec![Vec::new(); modules.len()],
            known: IndexMap::default(),
            needs: Vec::new(),
            machines: modules.iter().map(|_| None).collect(),
        }
    }

    #[inline]
    pub fn of(&mut self, member: &Member, layout: &Layout, key: &[u64]) -> LocalDependencies {
        let local = layout.fields[member.instance as usize].get(key);
        match self.positions[member.module as usize].get(local as usize) {
            Some(&position) if position > 0 => self.known[position as usize - 1],
            _ => self.learn(member, local),
        }
    }

    /// The groups of its instance that a stubborn set with the member's group also needs.
    #[inline]
    pub fn needs(&self, member: &Member, local: LocalDependencies) -> Mask {
        self.needs[local.first_need + usize::from(member.own)]
    }

    #[cold]
    fn learn(&mut self, member: &Member, local: LocalId) -> LocalDependencies {
        let independence = Arc::clone(&self.independence);
        let module = member.module as usize;
        let (state, active, looping, needs) = match &independence.studies[module] {
            Some(Study { graph, needs }) => {
                let state = graph.states.find_words(&self.system.locals_of(member.instance).words(local));
                let node = state.expect("a local graph has every state that its module can reach") as usize;
                (state, needs.active[node], needs.looping[node], needs.at(node).to_vec())
            }
            // Without a study, any step may be on a cycle and may depend on any other.
            None => {
                let active = self.active_groups(member, local);
                (None, active, Mask::MAX, vec![active; independence.groups.own[module].count])
            }
        };

        let entry = self.known.entry((member.module, active, state));
        *grown_to(&mut self.positions[module], local as usize) = entry.index() as u32 + 1;
        *entry.or_insert_with(|| {
            let first_need = self.needs.len();
            self.needs.extend(needs);
            LocalDependencies { active, looping, first_need }
        })
    }

    /// The groups in which an instance offers something, or listens.
    fn active_groups(&mut self, member: &Member, local: LocalId) -> Mask {
        let own = &self.independence.groups.own[member.module as usize];
        let machine = self.machines[member.module as usize]
            .get_or_insert_with(|| self.system.erasing_machine(member.instance, &self.dead));
        let mut active = 0;

        let state = machine.states.get(local);
        for offer in machine.enabled_offers(&state).moves {
            let port = offer.output.and_then(|output| output.ports.first().copied());
            active |= 1 << port.map_or(INTERNAL, |port| own.sending[port as usize]);
        }

        for variant in machine.candidates(|_| true).filter(|variant| variant.variant == 0) {
            if let Trigger::Message { ports, .. } = &machine.transition(variant).trigger {
                for port in ports.clone() {
                    active |= 1 << own.receiving[port as usize];
                }
            }
        }
        active
    }
}
