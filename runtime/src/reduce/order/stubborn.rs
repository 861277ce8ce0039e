//! Grows a set of groups from a seed until it is stubborn.

use super::dependencies::Dependencies;
use super::groups::Member;
use super::pruner::Presence;
use super::{Independence, SEEN};
use crate::store::{Bits, Layout};

/// One state of a batch.
#[derive(Clone, Copy)]
pub struct StateAtHand<'k> {
    pub layout: &'k Layout,
    pub key: &'k [u64],
    /// Its bit in the sets of `presence`.
    pub source: usize,
    /// By group.
    pub presence: &'k [Presence],
}

impl StateAtHand<'_> {
    #[inline]
    fn is_enabled(self, group: u32) -> bool {
        self.presence[group as usize].enabled >> self.source & 1 == 1
    }
}

pub struct StubbornSet<'s> {
    dependencies: Dependencies<'s>,
    /// By group: the number of the last attempt that took it.
    taken_by: Vec<u64>,
    attempt: u64,
    waiting: Vec<u32>,
    /// Those of its groups that have a step in the state.
    pub enabled: Vec<u32>,
}

impl<'s> StubbornSet<'s> {
    pub fn new(dependencies: Dependencies<'s>, groups: usize) -> Self {
        StubbornSet { dependencies, taken_by: vec![0; groups], attempt: 0, waiting: Vec::new(), enabled: Vec::new() }
    }

    /// Says whether the result may be used, and has fewer than `limit` enabled groups.
    #[inline]
    pub fn grow(&mut self, independence: &Independence, seed: u32, state: StateAtHand, limit: usize) -> bool {
        self.attempt += 1;
        self.enabled.clear();
        self.waiting.clear();
        self.take(seed, state);

        while let Some(number) = self.waiting.pop() {
            let group = &independence.groups.all[number as usize];
            let is_enabled = state.is_enabled(number);
            let mut members = &group.members[..];
            if is_enabled {
                if group.is_unprunable || !self.makes_progress(independence, number, state) {
                    return false;
                }
            } else if let Some(position) = self.cheapest_blocker(independence, number, state) {
                members = &members[position..=position];
            } else if group.has_priorities {
                return false;
            }

            for member in members {
                let local = self.dependencies.of(member, state.layout, state.key);
                let needs = self.dependencies.needs(member, local);
                if is_enabled && needs & SEEN != 0 {
                    return false;
                }

                for own in Bits(needs & !SEEN) {
                    for &needed in &independence.groups.by_own_number[member.instance as usize][own] {
                        self.take(needed, state);
                    }
                }
                if self.enabled.len() >= limit {
                    return false;
                }
            }
        }
        true
    }

    #[inline]
    fn take(&mut self, group: u32, state: StateAtHand) {
        if self.taken_by[group as usize] == self.attempt {
            return;
        }
        self.taken_by[group as usize] = self.attempt;
        self.waiting.push(group);
        if state.is_enabled(group) {
            self.enabled.push(group);
        }
    }

    /// The cycle proviso: whether the group's steps from this state are on no cycle of pruned states.
    #[inline]
    fn makes_progress(&mut self, independence: &Independence, group: u32, state: StateAtHand) -> bool {
        let advances =
            |member: &Member| self.dependencies.of(member, state.layout, state.key).looping >> member.own & 1 == 0;
        independence.is_acyclic[group as usize]
            || independence.groups.all[group as usize].required_members().iter().any(advances)
    }

    /// One member that has nothing to offer keeps a group disabled by itself. Gives the position of the one whose
    /// needs add least to the set.
    #[inline]
    fn cheapest_blocker(&mut self, independence: &Independence, group: u32, state: StateAtHand) -> Option<usize> {
        let mut cheapest: Option<(u32, usize)> = None;
        for (position, member) in independence.groups.all[group as usize].required_members().iter().enumerate() {
            let local = self.dependencies.of(member, state.layout, state.key);
            if local.active >> member.own & 1 == 1 {
                continue;
            }

            let mut cost = 0;
            for own in Bits(self.dependencies.needs(member, local) & !SEEN) {
                for &needed in &independence.groups.by_own_number[member.instance as usize][own] {
                    if self.taken_by[needed as usize] != self.attempt {
                        cost += if state.is_enabled(needed) { 64 } else { 1 };
                    }
                }
            }
            if cheapest.is_none_or(|(least, _)| cost < least) {
                cheapest = Some((cost, position));
            }
        }
        cheapest.map(|(_, position)| position)
    }
}
