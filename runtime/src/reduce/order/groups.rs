//! The groups of steps, who takes part in each, and which of them a claim or a priority may depend on.

use crate::bytecode::{Automaton, Instr, Program, Topic, WEAKEST, sent_from};
use crate::model::Label;
use hashbrown::HashSet;

pub const INTERNAL: u8 = 0;
/// An instance's further groups share this number, and so are taken together.
const LAST: u8 = 62;

/// A module's own numbers for its groups, and what claims see of any of its instances.
pub struct Own {
    /// By port.
    pub sending: Vec<u8>,
    pub receiving: Vec<u8>,
    pub count: usize,
    pub seen_cells: Vec<usize>,
    /// By transition.
    pub is_seen: Vec<bool>,
}

impl Own {
    fn of(module: &Automaton) -> Self {
        let mut last = INTERNAL;
        let mut fresh = || {
            last = LAST.min(last + 1);
            last
        };
        // A multicast joins links, so all that its module sends is one group.
        let shared = multicasts(module).then(&mut fresh);
        let sending =
            module.ports.iter().map(|port| port.sends.map_or(INTERNAL, |_| shared.unwrap_or_else(&mut fresh)));
        let sending = sending.collect();
        let receiving = module.ports.iter().map(|port| port.receives.map_or(INTERNAL, |_| fresh())).collect();
        let is_seen = vec![false; module.transitions.len()];
        Own { sending, receiving, count: usize::from(last) + 1, seen_cells: Vec::new(), is_seen }
    }
}

fn multicasts(module: &Automaton) -> bool {
    module.code.instructions.iter().any(|instruction| matches!(instruction, Instr::Multicast { .. }))
}

#[derive(Clone, Copy)]
pub struct Member {
    pub instance: u32,
    pub module: u32,
    pub own: u8,
}

#[derive(Default)]
pub struct Group {
    /// The starter first.
    pub members: Vec<Member>,
    is_multicast: bool,
    /// A priority may drop its steps, so that having none proves nothing.
    pub is_ranked: bool,
    /// Its steps are never taken to the exclusion of others.
    pub is_barred: bool,
}

impl Group {
    /// The members that take part in each of its steps.
    pub fn always_there(&self) -> &[Member] {
        if self.is_multicast { &self.members[..1] } else { &self.members }
    }
}

pub struct Groups {
    /// Each instance's internal group comes first, at its own number.
    pub all: Vec<Group>,
    /// By module.
    pub own: Vec<Own>,
    /// By instance and own number.
    pub behind: Vec<Vec<Vec<u32>>>,
    /// By sending endpoint.
    of_endpoint: Vec<u32>,
}

impl Groups {
    pub fn of(program: &Program, claims: &[usize]) -> Self {
        let mut own: Vec<Own> = program.modules.iter().map(Own::of).collect();
        let codes = || claims.iter().filter_map(|&claim| program.claims[claim].kind.code());
        let topics: HashSet<Topic> = codes().flat_map(|code| &code.subscriptions).map(|wanted| wanted.topic).collect();
        for input in codes().flat_map(|code| &code.inputs) {
            let cells = input.source as usize..input.source as usize + program.types.cells(input.source_type);
            own[program.instances[input.instance as usize].module as usize].seen_cells.extend(cells);
        }
        for instance in &program.instances {
            let is_seen = (instance.first_topic..).zip(&mut own[instance.module as usize].is_seen);
            for (topic, is_seen) in is_seen {
                *is_seen |= topics.contains(&topic);
            }
        }
        for own in &mut own {
            own.seen_cells.sort_unstable();
            own.seen_cells.dedup();
        }

        let member = |instance: u32, own| Member { instance, module: program.instances[instance as usize].module, own };
        let started_by = |member| Group { members: vec![member], ..Group::default() };
        let mut all: Vec<Group> =
            (0..program.instances.len() as u32).map(|at| started_by(member(at, INTERNAL))).collect();
        let mut of_endpoint = vec![0; program.endpoints.len()];
        for (sender, instance) in (0..).zip(&program.instances) {
            let module = program.module_of(sender);
            let first = all.len();
            let is_multicast = multicasts(module);
            for (port, _) in (0..).zip(&module.ports).filter(|port| port.1.sends.is_some()) {
                if !is_multicast || all.len() == first {
                    let starter = member(sender, own[instance.module as usize].sending[port as usize]);
                    all.push(Group { is_multicast, ..started_by(starter) });
                }
                let peer = program.endpoints[program.peer(sender, port) as usize];
                let last = all.len() - 1;
                let receiver = member(peer.instance, INTERNAL);
                all[last]
                    .members
                    .push(Member { own: own[receiver.module as usize].receiving[peer.port as usize], ..receiver });
                all[last].is_barred |= topics.contains(&sent_from(instance.first_endpoint + port));
                of_endpoint[(instance.first_endpoint + port) as usize] = last as u32;
            }
        }

        let mut behind: Vec<_> =
            program.instances.iter().map(|instance| vec![Vec::new(); own[instance.module as usize].count]).collect();
        for (number, group) in (0..).zip(&all) {
            for one in &group.members {
                behind[one.instance as usize][usize::from(one.own)].push(number);
            }
        }
        bar_priorities(program, &mut all);
        Groups { all, own, behind, of_endpoint }
    }

    /// Without an local_graph, every step of an instance that a claim looks at counts as seen.
    pub fn bar_seen_instances(&mut self, program: &Program, is_opaque: impl Fn(usize) -> bool) {
        let is_seen =
            |module: usize| !self.own[module].seen_cells.is_empty() || self.own[module].is_seen.contains(&true);
        let barred: Vec<bool> = (0..program.modules.len()).map(|module| is_opaque(module) && is_seen(module)).collect();
        for group in &mut self.all {
            group.is_barred |= group.members.iter().any(|member| barred[member.module as usize]);
        }
    }

    /// The group of a step that is no tick.
    pub fn of_step(&self, program: &Program, label: &Label) -> u32 {
        let starter = label.participants[0].instance;
        let first_endpoint = program.instances[starter as usize].first_endpoint;
        label.output.ports.first().map_or(starter, |port| self.of_endpoint[(first_endpoint + port) as usize])
    }
}

/// What an instance with priorities may do depends on all its partners, so their steps keep their order.
fn bar_priorities(program: &Program, all: &mut [Group]) {
    let ranks = |module: &Automaton| {
        module.transitions.iter().filter(|one| !one.preempt).flat_map(|one| &one.priorities).any(|&rank| rank < WEAKEST)
    };
    let is_ranked: Vec<bool> = program.modules.iter().map(ranks).collect();
    let mut is_near = vec![false; program.instances.len()];
    for group in all.iter_mut() {
        group.is_ranked = group.members.iter().any(|member| is_ranked[member.module as usize]);
        for member in &group.members {
            is_near[member.instance as usize] |= group.is_ranked;
        }
    }
    for group in all {
        group.is_barred |= group.members.iter().any(|member| is_near[member.instance as usize]);
    }
}
