//! Joins the instances' moves into steps, and applies priority and time.

use super::{Blame, Diagnosis, Halt, Possible, Share, Stepper};
use crate::budget::Stop;
use crate::model::Participant;
use crate::model::TICK;
use crate::space::memo::{ALOOF, Offer, UNRANKED, can_drop};
use crate::space::successors::Successors;
use crate::store::Layout;
use crate::vm::Fault;
use fixedbitset::FixedBitSet;

#[inline]
fn mark(set: &mut FixedBitSet, index: u32) {
    if !set.contains(index as usize) {
        set.grow_and_insert(index as usize);
    }
}

impl Stepper<'_> {
    pub fn expand_fully(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Result<Diagnosis, Halt> {
        let mut diagnosis = Diagnosis::default();
        self.locals.clear();
        self.rows.clear();
        self.steps.clear();
        self.shares.clear();
        self.refused.clear();
        for (instance, field) in (0..self.strongest.len() as u32).zip(&layout.fields) {
            let local = field.get(key);
            let row = self.memo.row(instance, local);
            self.locals.push(local);
            self.rows.push(row);
            if let Some(fault) = row.fault() {
                diagnosis.blame.get_or_insert(Blame { instance, fault, label: None });
            }
        }
        for instance in 0..self.rows.len() {
            for offer in self.rows[instance].offers.range() {
                if self.memo.offers[offer].targets.range().len() == 1 {
                    self.list_rendezvous(instance as u32, offer, &mut diagnosis);
                } else {
                    self.list_steps(instance as u32, self.memo.offers[offer], &mut diagnosis)?;
                }
            }
        }
        if self.memo.has_fleeting {
            self.memo.settle(self.shares.iter_mut().map(|share| (share.instance, &mut share.next)));
        }
        let competes = self.shares.iter().any(|share| can_drop(share.strength));
        if competes {
            self.strongest.fill(UNRANKED);
            for share in &self.shares {
                let strongest = &mut self.strongest[share.instance as usize];
                *strongest = share.strength.min(*strongest);
            }
        }
        let first = out.len;
        let mut start = 0;
        let mut kept = 0;
        let mut is_urgent = false;
        for step in &self.steps {
            let shares = &self.shares[std::mem::replace(&mut start, step.end)..step.end];
            let is_weaker =
                |share: &Share| share.strength != ALOOF && share.strength > self.strongest[share.instance as usize];
            if competes && shares.iter().any(is_weaker) {
                continue;
            }
            kept += 1;
            is_urgent |= step.is_urgent;
            mark(&mut self.fired, step.label);
            let successor = out.push(step.label, key);
            for &Share { instance, next, .. } in shares {
                let field = layout.fields[instance as usize];
                match next {
                    Ok(next) if next > field.mask => return Err(Halt::Narrow),
                    Ok(next) => field.set(successor, next),
                    Err(fault) => {
                        diagnosis.blame.get_or_insert(Blame { instance, fault, label: Some(step.label) });
                        out.len -= 1;
                        break;
                    }
                }
            }
        }
        self.lost_a_step = out.len - first < self.steps.len();
        // The flat tables never look at an instance that only listens.
        if self.tables.is_some() && !self.lost_a_step {
            for share in &self.shares {
                mark(&mut self.memo.reached[share.instance as usize], share.next.unwrap_or(0));
            }
        }
        if kept == 0 && !self.steps.is_empty() {
            diagnosis.blame = diagnosis.blame.or_else(|| Some(self.stalemate()));
        }
        if !is_urgent && diagnosis.blame.is_none() {
            self.tick(layout, key, out, &mut diagnosis)?;
        }
        Ok(diagnosis)
    }

    /// [`Self::list_steps`] for the usual offer, which has one receiver.
    #[inline(always)]
    fn list_rendezvous(&mut self, instance: u32, position: usize, diagnosis: &mut Diagnosis) {
        let target = self.memo.targets[self.memo.offers[position].targets.range().start];
        let replies = self.memo.replies(target, self.locals[target.instance as usize]);
        let &Offer { label, next, strength, is_urgent, is_due, .. } = &self.memo.offers[position];
        if let Some(fault) = replies.fault {
            diagnosis.blame.get_or_insert(Blame { instance: target.instance, fault, label: Some(label) });
        }
        if is_due && replies.list.range().is_empty() {
            self.refused.push(label);
        }
        for reply in replies.list.range() {
            let reply = self.memo.replies[reply];
            let label = self.memo.taken(position, Participant { instance: target.instance, variant: reply.variant });
            self.shares.push(Share { instance, next, strength });
            self.shares.push(Share { instance: target.instance, next: reply.next, strength: reply.strength });
            self.steps.push(Possible { label, is_urgent, end: self.shares.len() });
        }
    }

    /// Lists a step for each way in which the receivers of an offer can all take it.
    #[inline(always)]
    fn list_steps(&mut self, instance: u32, offer: Offer, diagnosis: &mut Diagnosis) -> Result<(), Stop> {
        self.choices.clear();
        let mut is_possible = true;
        for target in offer.targets.range() {
            let target = self.memo.targets[target];
            let replies = self.memo.replies(target, self.locals[target.instance as usize]);
            if let Some(fault) = replies.fault {
                diagnosis.blame.get_or_insert(Blame { instance: target.instance, fault, label: Some(offer.label) });
            }
            is_possible &= !replies.list.range().is_empty();
            self.choices.push((replies.list, replies.list.range().start));
        }
        if !is_possible {
            if offer.is_due {
                self.refused.push(offer.label);
            }
            return Ok(());
        }
        loop {
            let mut label = offer.label;
            self.shares.push(Share { instance, next: offer.next, strength: offer.strength });
            for (target, &(_, reply)) in offer.targets.range().zip(&self.choices) {
                let instance = self.memo.targets[target].instance;
                let reply = self.memo.replies[reply];
                label = self.memo.extend(label, Participant { instance, variant: reply.variant });
                self.shares.push(Share { instance, next: reply.next, strength: reply.strength });
            }
            self.steps.push(Possible { label, is_urgent: offer.is_urgent, end: self.shares.len() });
            let Some(turning) = self.choices.iter().rposition(|(list, reply)| reply + 1 < list.range().end) else {
                return Ok(());
            };
            self.choices[turning].1 += 1;
            for (list, reply) in self.choices[turning + 1..].iter_mut() {
                *reply = list.range().start;
            }
            // The receivers' choices multiply, so one state alone can outgrow the budget.
            self.memo.system.budget.check()?;
        }
    }

    #[cold]
    fn stalemate(&self) -> Blame {
        let system = self.memo.system;
        let label = self.steps[0].label;
        let starter = system.label(label).participants[0];
        let message = "priorities drop every possible step: in each, some instance would rather take another";
        Blame {
            instance: starter.instance,
            fault: system.number_fault(Fault::new(message, system.transition(starter).span)),
            label: Some(label),
        }
    }

    fn tick(
        &mut self,
        layout: &Layout,
        key: &[u64],
        out: &mut Successors,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Halt> {
        diagnosis.is_idle = self.rows.iter().zip(&self.locals).all(|(row, &local)| row.after_tick == local);
        if diagnosis.is_idle && self.steps.is_empty() {
            for (instance, row) in (0..).zip(&self.rows) {
                match row.is_final() {
                    Ok(is_final) => diagnosis.is_deadlock |= !is_final,
                    Err(fault) => {
                        *diagnosis =
                            Diagnosis { blame: Some(Blame { instance, fault, label: None }), ..Diagnosis::default() };
                        return Ok(());
                    }
                }
            }
        }
        let successor = out.push(TICK, key);
        for (field, row) in layout.fields.iter().zip(&self.rows) {
            if row.after_tick > field.mask {
                return Err(Halt::Narrow);
            }
            field.set(successor, row.after_tick);
        }
        diagnosis.refused = self.refused.first().copied();
        for &label in &self.refused {
            mark(&mut self.ever_refused, label);
        }
        Ok(())
    }
}
