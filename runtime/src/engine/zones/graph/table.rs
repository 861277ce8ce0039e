//! The rules of rendezvous, priority and urgency for one state, for all readings of its clocks at once.

use super::Refusals;
use super::cases::Cases;
use super::instances::{Instances, Next, Opening, Window};
use super::waits::Waits;
use super::{Finding, ZoneGraph};
use crate::budget::Stop;
use crate::engine::zones::clocks::{Guard, Interval, Learner, StateClocks, Zone, intersect, subtract};
use crate::model::{Answer, LabelId, LocalModel, Offer, Partners, Receiver, Reply, Share, Steps, Stretch};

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

/// What is known of the readings for which some code was not run.
#[derive(Default)]
pub struct Horizon {
    /// Time may pass up to here from the zone for which the table was made.
    pub guard: Guard,
    /// Whether the table holds only for that zone.
    pub is_near: bool,
}

impl Horizon {
    /// Takes in the cases of an instance whose clocks begin at `first`.
    #[inline]
    fn include<T>(&mut self, cases: &Cases<T>, first: usize, (zone, clocks, learner): Surroundings) {
        if cases.suit_any_zone() {
            return;
        }
        self.is_near = true;
        cases.learn_from_numbers(learner, clocks, |clock| first + clock);
        for untried in &cases.untried {
            let intervals = untried.intervals().iter().map(|interval| interval.behind(first));
            let is_past = intervals.clone().any(|one| one.high < zone.interval(one.clock).low);
            let ahead = intervals.clone().find(|one| one.low > zone.interval(one.clock).high);
            if let Some(before) = ahead.filter(|_| !is_past).and_then(Interval::below) {
                self.guard = std::mem::take(&mut self.guard).and(before).expect("upper bounds alone can hold");
            }
        }
        learner.learn(clocks, &self.guard);
    }
}

type Surroundings<'a> = (&'a Zone, &'a StateClocks, &'a Learner);

/// It is filled again for each state, so that its lists keep their room.
pub struct Table {
    pub clocks: StateClocks,
    pub steps: Vec<TimedStep>,
    pub errors: Vec<Guard>,
    pub may_tick: Vec<Guard>,
    /// Outputs that are due but refused while time passes.
    pub refusals: Vec<(LabelId, Guard)>,
    /// Where the system can only wait until it has stopped for good, if that is a deadlock or an error.
    pub dead_end: Option<(Finding, Guard)>,
    pub waits: Waits,
    /// Whether a tick can do nothing that the one wait does not.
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
            dead_end: None,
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
        self.dead_end = None;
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

/// The receivers in one state.
struct Receivers<'r, 's> {
    instances: &'r mut Instances<'s>,
    state: &'r [u32],
    surroundings: Surroundings<'r>,
    horizon: &'r mut Horizon,
    replies: &'r mut Vec<(Guard, Reply<Next>)>,
    /// Where a guard faults in a receiver of the offer at hand.
    faults: Vec<Guard>,
    stop: Option<Stop>,
}

impl<'s> Partners<'s> for Receivers<'_, 's> {
    type Next = Part;

    fn model(&mut self) -> &mut LocalModel<'s> {
        self.instances.model()
    }

    fn answer(&mut self, receiver: Receiver) -> Answer {
        let (zone, clocks, _) = self.surroundings;
        let first = clocks.of(receiver.instance as usize).start;
        let start = self.replies.len();
        let local = self.state[receiver.instance as usize];
        match self.instances.responses(receiver, local, |clock| zone.interval(first + clock)) {
            Err(stop) => self.stop = Some(stop),
            Ok(responses) => {
                self.horizon.include(responses, first, self.surroundings);
                for (guard, response) in &responses.cases {
                    let guard = guard.on_clocks(|clock| first + clock);
                    match response {
                        Some(reply) => self.replies.push((guard, *reply)),
                        None => self.faults.push(guard),
                    }
                }
            }
        }
        Answer { replies: Stretch::new(start..self.replies.len()), fault: None }
    }

    fn reply(&self, position: usize) -> Reply<Part> {
        let (_, Reply { variant, strength, next }) = self.replies[position];
        Reply { variant, strength, next: Part { reply: Some(position as u32), next } }
    }
}

impl ZoneGraph<'_> {
    /// Fills the table for a state, and learns from every guard in it. Unless its horizon is near, it suits any zone.
    pub fn fill(&mut self, table: &mut Table, state: &[u32], zone: &Zone) -> Result<(), Stop> {
        table.clear();
        self.list_clocks(state, &mut table.clocks);
        self.list_offers(table, state, zone)?;
        self.join_offers(table, state, zone)?;
        table.apply_priorities();
        table.apply_urgency();

        let guards = table.steps.iter().map(|step| &step.guard).chain(&table.errors).chain(&table.may_tick);
        for guard in guards {
            self.learner.learn(&table.clocks, guard);
        }
        self.list_refusals(table);
        self.list_waits(table, state, zone)
    }

    fn list_offers(&mut self, table: &mut Table, state: &[u32], zone: &Zone) -> Result<(), Stop> {
        for (instance, &local) in (0..).zip(self.locals(state)) {
            let first = table.clocks.of(instance as usize).start;
            let openings = self.instances.openings(instance, local, |clock| zone.interval(first + clock))?;
            table.horizon.include(openings, first, (zone, &table.clocks, &self.learner));
            for (guard, opening) in &openings.cases {
                let (Opening::Fault(window) | Opening::Offer(Offer { when: window, .. })) = opening;
                let guard = guard.clone().and(window.enabled).expect("code never tests a timer");
                let guard = guard.on_clocks(|clock| first + clock);
                match *opening {
                    Opening::Fault(_) => table.errors.push(guard),
                    Opening::Offer(mut offer) => {
                        offer.when.urgent = window.urgent.map(|urgent| urgent.behind(first));
                        table.offers.push(TimedOffer { instance, guard, offer });
                    }
                }
            }
        }
        Ok(())
    }

    fn join_offers(&mut self, table: &mut Table, state: &[u32], zone: &Zone) -> Result<(), Stop> {
        let mut receivers = Receivers {
            instances: &mut self.instances,
            state,
            surroundings: (zone, &table.clocks, &self.learner),
            horizon: &mut table.horizon,
            replies: &mut table.replies,
            faults: Vec::new(),
            stop: None,
        };
        for (position, TimedOffer { instance, guard, offer }) in table.offers.iter().enumerate() {
            let Offer { label, strength, next, .. } = *offer;
            let next = Part { reply: None, next };
            let offer = Offer { label, receivers: offer.receivers, strength, when: position, next };
            table.joined.join(&mut receivers, *instance, offer)?;
            table.errors.extend(receivers.faults.drain(..).filter_map(|fault| fault.and_all(guard)));

            for step in &table.joined.all()[table.enabled.len()..] {
                let mut replies = table.joined.shares_in(step).iter().filter_map(|share| share.next.reply);
                let enabled =
                    replies.try_fold(guard.clone(), |all, reply| all.and_all(&receivers.replies[reply as usize].0));
                table.enabled.push(enabled.expect("each instance tests its own clocks"));
            }
        }
        receivers.stop.map_or(Ok(()), Err)
    }

    fn list_refusals(&mut self, table: &mut Table) {
        let effort = self.blueprint.refusals;
        if effort == Refusals::Ignored || table.may_tick.is_empty() {
            return;
        }
        for (position, TimedOffer { offer, .. }) in table.offers.iter().enumerate() {
            let is_known = effort != Refusals::Reported && self.coverage.refused.contains(offer.label as usize);
            if is_known || !offer.when.is_delayed || offer.when.urgent.is_none() {
                continue;
            }
            for guard in table.refusals_of(position) {
                if effort != Refusals::Noted {
                    self.learner.learn(&table.clocks, &guard);
                } else if !self.learner.bounds.respect(&table.clocks, &guard) {
                    self.doubtful_refusals.grow_and_insert(offer.label as usize);
                }
                table.refusals.push((offer.label, guard));
            }
        }
    }
}
