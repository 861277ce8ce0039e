//! Picks a small stubborn set for each state of a batch, and drops the steps outside it.

use super::Independence;
use super::dependencies::Dependencies;
use super::stubborn::{StateAtHand, StubbornSet};
use crate::model::{DeadVariables, LabelId, System, TICK, Timing};
use crate::reduce::filter::{Expanded, Filter};
use crate::space::{Halt, Successors};
use crate::store::{BATCH, Bits, Layout, grown_to};
use std::sync::Arc;

#[derive(Clone, Copy)]
struct StepKind {
    group: u32,
    /// Whether it holds up time whenever it is possible.
    is_urgent: bool,
}

/// For one group. Each field has a bit for each state of the batch.
#[derive(Clone, Copy, Default)]
pub struct Presence {
    /// Where it has a step, an urgent step, and more than one step.
    pub enabled: u64,
    urgent: u64,
    several: u64,
    /// Where it is in the chosen set.
    kept: u64,
}

pub struct Pruner<'s> {
    system: &'s System<'s>,
    independence: Arc<Independence>,
    /// By label.
    kinds: Vec<Option<StepKind>>,
    /// By group, and one more for the tick.
    presence: Vec<Presence>,
    /// The groups that are enabled in any state of the batch.
    present: Vec<u32>,
    candidate: StubbornSet<'s>,
    /// The enabled groups of the smallest set so far.
    best: Vec<u32>,
}

impl<'s> Pruner<'s> {
    pub fn new(system: &'s System<'s>, dead: &DeadVariables, independence: Arc<Independence>) -> Self {
        let groups = independence.groups.all.len();
        let dependencies = Dependencies::new(system, dead, Arc::clone(&independence));
        Pruner {
            system,
            independence,
            kinds: Vec::new(),
            presence: vec![Presence::default(); groups + 1],
            present: Vec::new(),
            candidate: StubbornSet::new(dependencies, groups),
            best: Vec::new(),
        }
    }

    #[inline]
    fn kind(&mut self, label: LabelId) -> StepKind {
        self.kinds.get(label as usize).copied().flatten().unwrap_or_else(|| self.classify(label))
    }

    #[cold]
    fn classify(&mut self, id: LabelId) -> StepKind {
        let groups = &self.independence.groups;
        let kind = if id == TICK {
            StepKind { group: groups.all.len() as u32, is_urgent: false }
        } else {
            let label = self.system.label(id);
            let is_urgent = Timing::of_step(self.system, &label).is_urgent_whenever_enabled();
            StepKind { group: groups.of_step(self.system.program, &label), is_urgent }
        };
        *grown_to(&mut self.kinds, id as usize) = Some(kind);
        kind
    }

    /// Fills in `presence` and `present`. Gives each state's number of enabled groups.
    #[inline]
    fn survey(&mut self, out: &Successors, first_step: usize) -> [u32; BATCH] {
        let mut enabled_groups = [0; BATCH];
        for step in first_step..out.len {
            let kind = self.kind(out.labels[step]);
            let source = out.sources[step];
            let state = 1 << source;
            let presence = &mut self.presence[kind.group as usize];
            if presence.enabled == 0 {
                self.present.push(kind.group);
            }
            enabled_groups[usize::from(source)] += u32::from(presence.enabled & state == 0);
            presence.several |= presence.enabled & state;
            presence.enabled |= state;
            presence.urgent |= u64::from(kind.is_urgent) << source;
        }
        self.present.sort_unstable();
        enabled_groups
    }

    /// The states in which some group could be the seed of a set.
    fn states_with_a_seed(&self) -> u64 {
        let groups = &self.independence.groups.all;
        let seeds =
            self.present.iter().filter(|&&group| groups.get(group as usize).is_some_and(|group| !group.is_unprunable));
        seeds.fold(0, |states, &group| states | self.presence[group as usize].urgent)
    }

    /// Leaves in `best` a stubborn set with fewer than all the enabled groups. Says whether there is one.
    fn choose(&mut self, layout: &Layout, key: &[u64], source: usize, enabled_groups: u32) -> bool {
        let state = StateAtHand { layout, key, source, presence: &self.presence };
        let takes_one_step = self.independence.takes_one_step;
        let mut limit = if takes_one_step { 2 } else { enabled_groups as usize };
        let mut is_found = false;

        for &seed in &self.present {
            let Presence { urgent, several, .. } = self.presence[seed as usize];
            let may_be_seed = if takes_one_step { urgent & !several } else { urgent };
            if may_be_seed >> source & 1 == 0 {
                continue;
            }

            let is_smaller = self.candidate.grow(&self.independence, seed, state, limit);
            if is_smaller {
                std::mem::swap(&mut self.best, &mut self.candidate.enabled);
                limit = self.best.len();
                is_found = true;
                if limit == 1 {
                    break;
                }
            }
        }
        is_found
    }
}

impl Filter for Pruner<'_> {
    fn apply(&mut self, expanded: Expanded, out: &mut Successors) -> Result<(), Halt> {
        let Expanded { layout, keys, in_full, first_step } = expanded;
        if in_full == u64::MAX {
            return Ok(());
        }
        let enabled_groups = self.survey(out, first_step);

        let mut pruned = 0u64;
        for source in Bits(self.states_with_a_seed() & !in_full) {
            let key = &keys[source * layout.words..][..layout.words];
            if enabled_groups[source] > 1 && self.choose(layout, key, source, enabled_groups[source]) {
                for &group in &self.best {
                    self.presence[group as usize].kept |= 1 << source;
                }
                pruned |= 1 << source;
            }
        }

        if pruned != 0 {
            let kept =
                |label: LabelId| self.kinds[label as usize].map_or(0, |kind| self.presence[kind.group as usize].kept);
            out.retain(first_step, layout.words, |label, source| (!pruned | kept(label)) >> source & 1 == 1);
        }

        for group in self.present.drain(..) {
            self.presence[group as usize] = Presence::default();
        }
        Ok(())
    }
}
