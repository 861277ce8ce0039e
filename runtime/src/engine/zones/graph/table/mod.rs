//! The rules of rendezvous, priority and urgency for one state, for all readings of its clocks at once.

mod filling;
mod horizon;

use super::instances::{Next, Window};
use super::waits::Waits;
use crate::engine::zones::clocks::{Guard, StateClocks, intersect, subtract};
use crate::model::{LabelId, Offer, Reply, Share, Steps};
use horizon::Horizon;

/// An instance's part in a step.
#[derive(Clone, Copy)]
pub struct Part {
    /// For a receiver: the position of its reply.
    reply: Option<u32>,
    pub next: Next,
}

/// A step that priorities leave wherever the guard holds.
pub struct TimedStep {
    pub label: LabelId,
    pub guard: Guard,
    /// Its position among those that were joined.
    joined: usize,
}

struct TimedOffer {
    instance: u32,
    guard: Guard,
    offer: Offer<Window, Next>,
}

/// It is filled again for each state, so that its lists keep their room.
pub struct Table {
    pub clocks: StateClocks,
    pub steps: Vec<TimedStep>,
    pub errors: Vec<Guard>,
    pub may_tick: Vec<Guard>,
    /// Outputs that are due but refused while time passes.
    pub refusals: Vec<(LabelId, Guard)>,
    /// Where the system can wait until it is in a deadlock.
    pub deadlock: Option<Guard>,
    pub waits: Waits,
    /// Whether a node that has the one wait has all its ticks with it.
    pub ticks_only_wait: bool,
    pub horizon: Horizon,

    offers: Vec<TimedOffer>,
    replies: Vec<(Guard, Reply<Next>)>,
    /// Each has the position of its offer.
    joined: Steps<usize, Part>,
    /// For each of them: where it is enabled, before priorities.
    enabled: Vec<Guard>,
}

impl Table {
    pub fn new(instances: usize) -> Self {
        Table {
            clocks: StateClocks::default(),
            steps: Vec::new(),
            errors: Vec::new(),
            may_tick: Vec::new(),
            refusals: Vec::new(),
            deadlock: None,
            waits: Waits::default(),
            ticks_only_wait: false,
            horizon: Horizon::default(),
            offers: Vec::new(),
            replies: Vec::new(),
            joined: Steps::new(instances),
            enabled: Vec::new(),
        }
    }

    fn clear(&mut self) {
        self.steps.clear();
        self.errors.clear();
        self.may_tick.clear();
        self.refusals.clear();
        self.deadlock = None;
        self.horizon = Horizon::default();
        self.offers.clear();
        self.replies.clear();
        self.joined.clear();
        self.enabled.clear();
    }

    #[inline]
    pub fn shares_in(&self, step: &TimedStep) -> &[Share<Part>] {
        self.joined.shares_in(&self.joined.all()[step.joined])
    }

    #[inline]
    pub fn faults(&self, step: &TimedStep) -> bool {
        self.shares_in(step).iter().any(|share| share.next.next.is_err())
    }

    fn apply_priorities(&mut self) {
        let all = self.joined.all();
        let can_drop = |share: &&Share<Part>| share.strength.can_drop();
        let stronger: Vec<usize> = (0..all.len())
            .filter(|&step| self.joined.shares_in(&all[step]).iter().any(|share| can_drop(&share)))
            .collect();

        let mut dropped = Vec::new();
        for (joined, (step, enabled)) in all.iter().zip(&self.enabled).enumerate() {
            let mut rivals = stronger.iter().filter(|&&rival| self.joined.outranks(&all[rival], step)).peekable();
            if rivals.peek().is_none() {
                self.steps.push(TimedStep { label: step.label, guard: enabled.clone(), joined });
                continue;
            }
            let mut left = vec![enabled.clone()];
            for &rival in rivals {
                subtract(&mut left, &self.enabled[rival]);
            }
            self.steps.extend(left.into_iter().map(|guard| TimedStep { label: step.label, guard, joined }));
            dropped.push(enabled);
        }

        // It is an error if priorities drop every step, which takes the priorities of two instances.
        let mut deciders = stronger.iter().flat_map(|&step| self.joined.shares_in(&all[step])).filter(can_drop);
        if deciders.next().is_some_and(|first| deciders.any(|other| other.instance != first.instance)) {
            let mut stalemates: Vec<Guard> = dropped.into_iter().cloned().collect();
            for step in &self.steps {
                subtract(&mut stalemates, &step.guard);
            }
            self.errors.extend(stalemates);
        }
    }

    /// Time passes unless there is an error or an urgent step.
    fn apply_urgency(&mut self) {
        self.may_tick.push(Guard::default());
        for step in &self.steps {
            if self.faults(step) {
                self.errors.push(step.guard.clone());
            }
            let TimedOffer { offer, .. } = &self.offers[self.joined.all()[step.joined].when];
            if !self.may_tick.is_empty()
                && let Some(urgent) = offer.when.urgent.and_then(|urgent| step.guard.clone().and(urgent))
            {
                subtract(&mut self.may_tick, &urgent);
            }
        }
        for error in &self.errors {
            subtract(&mut self.may_tick, error);
        }
    }

    /// Where an offer is due and has no step, while time passes.
    fn refusals_of(&self, position: usize) -> Vec<Guard> {
        let TimedOffer { guard, offer, .. } = &self.offers[position];
        let steps = self.joined.all();
        let own =
            steps.partition_point(|step| step.when < position)..steps.partition_point(|step| step.when <= position);
        if self.enabled[own.clone()].contains(guard) {
            return Vec::new();
        }

        let mut refused = Vec::from_iter(offer.when.urgent.and_then(|due| guard.clone().and(due)));
        for enabled in &self.enabled[own] {
            subtract(&mut refused, enabled);
        }
        intersect(&refused, &self.may_tick)
    }
}
