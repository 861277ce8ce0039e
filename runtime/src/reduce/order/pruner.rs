//! Finds a small stubborn set for each state, and drops the steps outside it.

use super::groups::{INTERNAL, Member};
use super::{Independence, Mask, SEEN};
use crate::bytecode::Trigger;
use crate::model::{LabelId, LocalId, Machine, Moves, System, TICK};
use crate::space::{BATCH, Successors};
use crate::store::{Layout, each_bit};

/// What a local state means for the groups of its instance.
#[derive(Clone, Copy)]
struct LocalDependencies<'s> {
    active: Mask,
    looping: Mask,
    /// By group. Empty in an opaque module, where each needs all that are active.
    needs: &'s [Mask],
}

impl LocalDependencies<'_> {
    fn needs(&self, own: u8) -> Mask {
        self.needs.get(usize::from(own)).copied().unwrap_or(self.active)
    }
}

#[derive(Clone, Copy)]
struct Kind {
    group: u32,
    /// Whether it holds up time whenever it is possible.
    is_urgent: bool,
}

/// For one group: sets of the states at hand.
#[derive(Clone, Copy, Default)]
struct Presence {
    enabled: u64,
    urgent: u64,
    several: u64,
    kept: u64,
}

struct Dependencies<'s> {
    system: &'s System<'s>,
    independence: &'s Independence,
    /// By module and local state: a position in `known`, plus 1.
    numbers: Vec<Vec<u32>>,
    known: indexmap::IndexMap<(u32, Mask, Option<u32>), LocalDependencies<'s>, foldhash::fast::RandomState>,
    machines: Vec<Option<Machine<'s>>>,
}

impl<'s> Dependencies<'s> {
    #[inline]
    fn of(&mut self, member: &Member, layout: &Layout, key: &[u64]) -> LocalDependencies<'s> {
        let local = layout.fields[member.instance as usize].get(key);
        match self.numbers[member.module as usize].get(local as usize) {
            Some(&number) if number > 0 => self.known[number as usize - 1],
            _ => self.learn(member, local),
        }
    }

    #[cold]
    fn learn(&mut self, member: &Member, local: LocalId) -> LocalDependencies<'s> {
        let (found, state) = match &self.independence.studies[member.module as usize] {
            Some((local_graph, needs)) => {
                let state = local_graph.states.find(self.system.locals_of(member.instance).lock().get(local));
                let at = state.expect("an local_graph has every state that its module can reach") as usize;
                (LocalDependencies { active: needs.active[at], looping: needs.looping[at], needs: needs.at(at) }, state)
            }
            None => (LocalDependencies { active: self.active(member, local), looping: Mask::MAX, needs: &[] }, None),
        };
        let number = self.known.insert_full((member.module, found.active, state), found).0;
        let numbers = &mut self.numbers[member.module as usize];
        numbers.resize(numbers.len().max(local as usize + 1), 0);
        numbers[local as usize] = number as u32 + 1;
        found
    }

    /// The groups in which an opaque instance offers something, or listens.
    fn active(&mut self, member: &Member, local: LocalId) -> Mask {
        let machine = self.machines[member.module as usize].get_or_insert_with(|| self.system.machine(member.instance));
        let own = &self.independence.groups.own[member.module as usize];
        let mut found = Moves::default();
        let mut active = 0;
        machine.load(local);
        for variant in machine.candidates(|_| true).filter(|variant| variant.variant == 0) {
            if let Trigger::Message { ports, .. } = &machine.automaton.transitions[variant.transition as usize].trigger
            {
                for port in ports.clone() {
                    active |= 1 << own.receiving[port as usize];
                }
            }
        }
        machine.offers(&mut found);
        let ports = found.moves.iter().map(|one| one.output.as_ref().and_then(|output| output.ports.first()));
        ports.fold(active, |active, port| active | 1 << port.map_or(INTERNAL, |&port| own.sending[port as usize]))
    }
}

pub struct Pruner<'s> {
    dependencies: Dependencies<'s>,
    /// By label.
    kinds: Vec<Option<Kind>>,
    /// By group, and one more for the tick.
    presence: Vec<Presence>,
    /// The groups that are enabled in any of the states at hand.
    present: Vec<u32>,
    /// By group: the number of the last attempt at a set that took it.
    taken_by: Vec<u64>,
    attempt: u64,
    waiting: Vec<u32>,
    /// The enabled groups of the set at hand, and of the best so far.
    chosen: Vec<u32>,
    best: Vec<u32>,
}

impl<'s> Pruner<'s> {
    pub fn new(system: &'s System<'s>, independence: &'s Independence) -> Self {
        let modules = &system.program.modules;
        let groups = independence.groups.all.len();
        let (numbers, machines) = modules.iter().map(|_| (Vec::new(), None)).unzip();
        Pruner {
            dependencies: Dependencies { system, independence, numbers, known: Default::default(), machines },
            kinds: Vec::new(),
            presence: vec![Presence::default(); groups + 1],
            present: Vec::new(),
            taken_by: vec![0; groups],
            attempt: 0,
            waiting: Vec::new(),
            chosen: Vec::new(),
            best: Vec::new(),
        }
    }

    #[inline]
    fn kind(&mut self, label: LabelId) -> Kind {
        self.kinds.get(label as usize).copied().flatten().unwrap_or_else(|| self.classify(label))
    }

    #[cold]
    fn classify(&mut self, id: LabelId) -> Kind {
        let system = self.dependencies.system;
        let groups = &self.dependencies.independence.groups;
        let label = system.label(id);
        let mut kind = Kind { group: groups.all.len() as u32, is_urgent: false };
        if id != TICK {
            let starter = label.participants[0];
            let delay = system.transition(starter).delays.get(starter.variant.variant as usize);
            let is_urgent = label.resumed || delay.is_none_or(|delay| delay.most == Some(delay.least));
            kind = Kind { group: groups.of_step(system.program, &label), is_urgent };
        }
        self.kinds.resize(self.kinds.len().max(id as usize + 1), None);
        self.kinds[id as usize] = Some(kind);
        kind
    }

    /// Drops steps from `first` on. They come from `keys`, as their sources say.
    pub fn prune(&mut self, layout: &Layout, keys: &[u64], out: &mut Successors, first: usize) {
        let groups = &self.dependencies.independence.groups.all;
        let mut counts = [0u32; BATCH];
        for step in first..out.len {
            let kind = self.kind(out.labels[step]);
            let source = out.sources[step];
            let presence = &mut self.presence[kind.group as usize];
            let state = 1 << source;
            if presence.enabled == 0 {
                self.present.push(kind.group);
            }
            counts[usize::from(source)] += u32::from(presence.enabled & state == 0);
            presence.several |= presence.enabled & state;
            presence.enabled |= state;
            presence.urgent |= u64::from(kind.is_urgent) << source;
        }
        self.present.sort_unstable();
        let seeds =
            || self.present.iter().filter(|&&group| groups.get(group as usize).is_some_and(|one| !one.is_barred));
        let hopeful = seeds().fold(0, |all, &group| all | self.presence[group as usize].urgent);
        let mut pruned = 0u64;
        each_bit(hopeful, |source| {
            if counts[source] > 1
                && self.choose(layout, &keys[source * layout.words..][..layout.words], source, counts[source])
            {
                for &group in &self.best {
                    self.presence[group as usize].kept |= 1 << source;
                }
                pruned |= 1 << source;
            }
        });
        if pruned != 0 {
            let kinds = &self.kinds;
            let presence = &self.presence;
            let kept = |label: LabelId| kinds[label as usize].map_or(0, |kind| presence[kind.group as usize].kept);
            out.retain(first, layout.words, |label, source| (!pruned | kept(label)) >> source & 1 == 1);
        }
        for group in self.present.drain(..) {
            self.presence[group as usize] = Presence::default();
        }
    }

    /// Leaves in `best` the enabled groups of a stubborn set with fewer than all `enabled`, if there is one.
    fn choose(&mut self, layout: &Layout, key: &[u64], source: usize, enabled: u32) -> bool {
        let takes_one_step = self.dependencies.independence.takes_one_step;
        let mut limit = if takes_one_step { 2 } else { enabled as usize };
        let mut is_found = false;
        for position in 0..self.present.len() {
            let seed = self.present[position];
            let presence = self.presence[self.present[position] as usize];
            let candidates = presence.urgent & !if takes_one_step { presence.several } else { 0 };
            if candidates >> source & 1 == 1 && self.close(seed, (layout, key), source, limit).is_some() {
                std::mem::swap(&mut self.best, &mut self.chosen);
                limit = self.best.len();
                is_found = true;
                if limit == 1 {
                    break;
                }
            }
        }
        is_found
    }

    /// Grows a set from `seed` until it is stubborn. `None` if it may not be used, or reaches `limit`.
    fn close(&mut self, seed: u32, (layout, key): (&Layout, &[u64]), source: usize, limit: usize) -> Option<()> {
        let independence = self.dependencies.independence;
        let groups = &self.dependencies.independence.groups;
        self.attempt += 1;
        self.taken_by[seed as usize] = self.attempt;
        self.chosen.clear();
        self.chosen.push(seed);
        self.waiting.clear();
        self.waiting.push(seed);
        let is_enabled = |group: u32| self.presence[group as usize].enabled >> source & 1 == 1;
        while let Some(number) = self.waiting.pop() {
            let group = &groups.all[number as usize];
            let mut local = |one: &Member| self.dependencies.of(one, layout, key);
            let mut members = &group.members[..];
            if is_enabled(number) {
                let advances = |one: &Member| local(one).looping >> one.own & 1 == 0;
                let is_progress = independence.is_acyclic[number as usize] || group.always_there().iter().any(advances);
                if !is_progress || group.is_barred {
                    return None;
                }
            } else {
                // One member that has nothing to offer keeps the group disabled by itself.
                let blocker = |(position, one): (usize, &Member)| {
                    let local = local(one);
                    let mut cost = 0;
                    (local.active >> one.own & 1 == 0).then(|| {
                        each_bit(local.needs(one.own) & !SEEN, |own| {
                            let new = groups.behind[one.instance as usize][own].iter();
                            let new = new.filter(|&&group| self.taken_by[group as usize] != self.attempt);
                            cost += new.map(|&group| if is_enabled(group) { 64 } else { 1 }).sum::<u32>();
                        });
                        (cost, position)
                    })
                };
                match group.always_there().iter().enumerate().filter_map(blocker).min() {
                    Some((_, position)) => members = &members[position..=position],
                    None => (!group.is_ranked).then_some(())?,
                }
            }
            for member in members {
                let needs = local(member).needs(member.own);
                if needs & SEEN != 0 && is_enabled(number) {
                    return None;
                }
                each_bit(needs & !SEEN, |own| {
                    for &other in &groups.behind[member.instance as usize][own] {
                        if std::mem::replace(&mut self.taken_by[other as usize], self.attempt) != self.attempt {
                            self.waiting.push(other);
                            if is_enabled(other) {
                                self.chosen.push(other);
                            }
                        }
                    }
                });
                if self.chosen.len() >= limit {
                    return None;
                }
            }
        }
        Some(())
    }
}
