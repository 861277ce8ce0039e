//! The groups of steps, who takes part in each, and which of them a claim or a priority may depend on.
//!
//! A group is an instance's internal steps, or the steps over one link in one direction. Each has a number in the
//! whole system and, for each instance that takes part, an *own* number in that instance's module. Own numbers fit in
//! a bit mask.

use crate::bytecode::{Automaton, Code, Instr, Program, Topic, WEAKEST, sent_from};
use crate::model::Label;
use hashbrown::HashSet;

/// The own number of an instance's internal steps.
pub const INTERNAL: u8 = 0;
/// An instance's further groups share this number, and so are taken together.
const LAST_OWN: u8 = 62;

/// A module's own numbers for its groups, and what claims see of any of its instances.
pub struct ModuleGroups {
    /// By port.
    pub sending: Vec<u8>,
    /// By port.
    pub receiving: Vec<u8>,
    /// How many own numbers are in use.
    pub count: usize,
    /// The cells that a claim reads, sorted.
    pub seen_cells: Vec<usize>,
    /// By transition: whether a claim sees that it is taken.
    pub is_seen: Vec<bool>,
}

impl ModuleGroups {
    fn of(module: &Automaton) -> Self {
        let mut last = INTERNAL;
        let mut next_number = || {
            last = LAST_OWN.min(last + 1);
            last
        };

        // A multicast joins links, so all that its module sends is one group.
        let shared = if multicasts(module) { Some(next_number()) } else { None };
        let mut sending = vec![INTERNAL; module.ports.len()];
        for (own, port) in sending.iter_mut().zip(&module.ports) {
            if port.sends.is_some() {
                *own = match shared {
                    Some(shared) => shared,
                    None => next_number(),
                };
            }
        }
        let mut receiving = vec![INTERNAL; module.ports.len()];
        for (own, port) in receiving.iter_mut().zip(&module.ports) {
            if port.receives.is_some() {
                *own = next_number();
            }
        }

        let is_seen = vec![false; module.transitions.len()];
        ModuleGroups { sending, receiving, count: usize::from(last) + 1, seen_cells: Vec::new(), is_seen }
    }
}

fn multicasts(module: &Automaton) -> bool {
    module.code.instructions.iter().any(|instruction| matches!(instruction, Instr::Multicast { .. }))
}

/// An instance that takes part in a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub instance: u32,
    pub module: u32,
    /// Its own number for the group.
    pub own: u8,
}

impl Member {
    fn new(program: &Program, instance: u32, own: u8) -> Self {
        Member { instance, module: program.instances[instance as usize].module, own }
    }
}

#[derive(Default)]
pub struct Group {
    /// The starter first.
    pub members: Vec<Member>,
    is_multicast: bool,
    /// A priority may drop its steps, so that having none proves nothing.
    pub has_priorities: bool,
    /// Its steps are never taken to the exclusion of others.
    pub is_unprunable: bool,
}

impl Group {
    fn started_by(starter: Member) -> Self {
        Group { members: vec![starter], ..Group::default() }
    }

    /// The members that take part in each of its steps.
    pub fn required_members(&self) -> &[Member] {
        if self.is_multicast { &self.members[..1] } else { &self.members }
    }
}

pub struct Groups {
    /// Each instance's internal group comes first, at its own number.
    pub all: Vec<Group>,
    /// By module.
    pub own: Vec<ModuleGroups>,
    /// By instance and own number: the groups that the number stands for.
    pub by_own_number: Vec<Vec<Vec<u32>>>,
    /// By sending endpoint: its group.
    of_endpoint: Vec<u32>,
}

impl Groups {
    pub fn of(program: &Program, claims: &[usize]) -> Self {
        let codes: Vec<&Code> = claims.iter().filter_map(|&claim| program.claims[claim].kind.code()).collect();
        let seen_topics: HashSet<Topic> =
            codes.iter().flat_map(|code| &code.subscriptions).map(|wanted| wanted.topic).collect();
        let mut own: Vec<ModuleGroups> = program.modules.iter().map(ModuleGroups::of).collect();
        note_seen_cells(program, &codes, &mut own);
        note_seen_transitions(program, &seen_topics, &mut own);

        let instances = 0..program.instances.len() as u32;
        let internal_group = |instance| Group::started_by(Member::new(program, instance, INTERNAL));
        let all = instances.clone().map(internal_group).collect();
        let mut groups = Groups { all, own, by_own_number: Vec::new(), of_endpoint: vec![0; program.endpoints.len()] };
        for sender in instances {
            groups.add_links_from(program, sender, &seen_topics);
        }
        groups.by_own_number = groups.list_by_own_number(program);
        mark_priorities_unprunable(program, &mut groups.all);
        groups
    }

    /// Adds a group for each link over which an instance sends, or one for all of them if it multicasts.
    fn add_links_from(&mut self, program: &Program, sender: u32, seen_topics: &HashSet<Topic>) {
        let instance = &program.instances[sender as usize];
        let module = program.module_of(sender);
        let is_multicast = multicasts(module);
        let first_group = self.all.len();
        for port in 0..module.ports.len() as u32 {
            if module.ports[port as usize].sends.is_none() {
                continue;
            }
            if !is_multicast || self.all.len() == first_group {
                let own = self.own[instance.module as usize].sending[port as usize];
                self.all.push(Group { is_multicast, ..Group::started_by(Member::new(program, sender, own)) });
            }

            let endpoint = instance.first_endpoint + port;
            let peer = program.endpoints[program.peer(sender, port) as usize];
            let peer_module = program.instances[peer.instance as usize].module;
            let peer_own = self.own[peer_module as usize].receiving[peer.port as usize];
            let number = self.all.len() - 1;
            let group = &mut self.all[number];
            group.members.push(Member::new(program, peer.instance, peer_own));
            group.is_unprunable |= seen_topics.contains(&sent_from(endpoint));
            self.of_endpoint[endpoint as usize] = number as u32;
        }
    }

    /// For each instance and own number, the groups that the number stands for.
    fn list_by_own_number(&self, program: &Program) -> Vec<Vec<Vec<u32>>> {
        let own_counts = program.instances.iter().map(|instance| self.own[instance.module as usize].count);
        let mut lists: Vec<_> = own_counts.map(|count| vec![Vec::new(); count]).collect();
        for (number, group) in (0..).zip(&self.all) {
            for member in &group.members {
                lists[member.instance as usize][usize::from(member.own)].push(number);
            }
        }
        lists
    }

    /// An unstudied module has no local graph to tell its steps apart. If a claim looks at it, they all count as seen.
    pub fn mark_seen_instances_unprunable(&mut self, program: &Program, is_unstudied: impl Fn(usize) -> bool) {
        let is_seen =
            |module: usize| !self.own[module].seen_cells.is_empty() || self.own[module].is_seen.contains(&true);
        let is_unprunable: Vec<bool> =
            (0..program.modules.len()).map(|module| is_unstudied(module) && is_seen(module)).collect();
        for group in &mut self.all {
            group.is_unprunable |= group.members.iter().any(|member| is_unprunable[member.module as usize]);
        }
    }

    /// The group of a step that is no tick.
    pub fn of_step(&self, program: &Program, label: &Label) -> u32 {
        let starter = label.participants[0].instance;
        let first_endpoint = program.instances[starter as usize].first_endpoint;
        match label.output.ports.first() {
            Some(port) => self.of_endpoint[(first_endpoint + port) as usize],
            None => starter,
        }
    }
}

fn note_seen_cells(program: &Program, claim_codes: &[&Code], by_module: &mut [ModuleGroups]) {
    for input in claim_codes.iter().flat_map(|code| &code.inputs) {
        let module = program.instances[input.instance as usize].module;
        let first = input.source as usize;
        by_module[module as usize].seen_cells.extend(first..first + program.types.cells(input.source_type));
    }
    for own in by_module {
        own.seen_cells.sort_unstable();
        own.seen_cells.dedup();
    }
}

fn note_seen_transitions(program: &Program, seen_topics: &HashSet<Topic>, by_module: &mut [ModuleGroups]) {
    for instance in &program.instances {
        let by_transition = &mut by_module[instance.module as usize].is_seen;
        for (topic, is_seen) in (instance.first_topic..).zip(by_transition) {
            *is_seen |= seen_topics.contains(&topic);
        }
    }
}

fn has_priorities(module: &Automaton) -> bool {
    let ordinary = module.transitions.iter().filter(|transition| !transition.preempt);
    ordinary.flat_map(|transition| &transition.priorities).any(|&priority| priority < WEAKEST)
}

/// What an instance with priorities may do depends on all its partners, so their steps keep their order.
fn mark_priorities_unprunable(program: &Program, all: &mut [Group]) {
    let module_has_priorities: Vec<bool> = program.modules.iter().map(has_priorities).collect();
    let mut meets_priorities = vec![false; program.instances.len()];
    for group in all.iter_mut() {
        group.has_priorities = group.members.iter().any(|member| module_has_priorities[member.module as usize]);
        for member in &group.members {
            meets_priorities[member.instance as usize] |= group.has_priorities;
        }
    }

    for group in all {
        group.is_unprunable |= group.members.iter().any(|member| meets_priorities[member.instance as usize]);
    }
}
