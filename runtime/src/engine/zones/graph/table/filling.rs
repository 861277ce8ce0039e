//! Fills a table from the instances' moves.

use super::horizon::{Horizon, Surroundings};
use super::{Part, Table, TimedOffer};
use crate::budget::Stop;
use crate::engine::zones::clocks::{Guard, Zone};
use crate::engine::zones::graph::instances::{Initiative, Instances, Next};
use crate::engine::zones::graph::{Refusals, ZoneGraph};
use crate::model::{Answer, LocalModel, Offer, Partners, Receiver, Reply, Stretch};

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
        self.list_waits(table, state, zone)?;
        self.list_refusals(table);
        Ok(())
    }

    fn list_offers(&mut self, table: &mut Table, state: &[u32], zone: &Zone) -> Result<(), Stop> {
        for (instance, &local) in (0..).zip(self.locals(state)) {
            let first = table.clocks.of(instance as usize).start;
            let initiatives = self.instances.initiatives(instance, local, |clock| zone.interval(first + clock))?;
            table.horizon.include(initiatives, first, (zone, &table.clocks, &self.learner));
            for (guard, initiative) in &initiatives.cases {
                let (Initiative::Fault(window) | Initiative::Offer(Offer { when: window, .. })) = initiative;
                let when = window.behind(first);
                let guard = guard.on_clocks(|clock| first + clock).and(when.enabled).expect("code never tests a timer");
                match *initiative {
                    Initiative::Fault(_) => table.errors.push(guard),
                    Initiative::Offer(offer) => {
                        table.offers.push(TimedOffer { instance, guard, offer: Offer { when, ..offer } })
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
                if matches!(effort, Refusals::Listed | Refusals::Reported) {
                    self.learner.learn(&table.clocks, &guard);
                } else if effort == Refusals::Sought || !self.learner.bounds.respect(&table.clocks, &guard) {
                    self.doubtful_refusals.grow_and_insert(offer.label as usize);
                }
                table.refusals.push((offer.label, guard));
            }
        }
    }
}
