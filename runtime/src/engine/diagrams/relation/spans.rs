//! Which levels the steps of an offer depend on. An offer is known by its label, which has no receivers yet.

use super::Relation;
use crate::bytecode::{Instr, Program, TICK_TOPIC, Trigger};
use crate::engine::diagrams::forest::Level;
use crate::engine::diagrams::order::{Order, WATCHER_LEVEL, neighbours};
use crate::engine::diagrams::watcher::Subject;
use crate::model::{LabelId, Offer, Participant, Receiver, START, Strength, Strengths, TICK};
use crate::store::grown_to;
use std::rc::Rc;

pub struct Span {
    /// `None` for the start and the tick, which concern every level.
    pub starter: Option<Participant>,
    pub receivers: Vec<Receiver>,
    /// The levels of the highest and the lowest participant.
    pub highest: Level,
    pub lowest: Level,
    /// Nothing above this level has a say in its steps. Priorities and cuts raise it above `highest`.
    pub top: Level,
    /// The participants whose modules have priorities.
    pub ranked: Vec<u32>,
    /// Whether its steps may change the watcher's value, or that of the cuts.
    pub is_heard: bool,
    pub meets_cuts: bool,
}

/// Of an instance whose module has priorities.
pub struct Ranking {
    /// All that its transitions have, but for that of `preempt`.
    pub strengths: Vec<Strength>,
    /// The highest level of any participant in any of its steps.
    rivals_reach: Level,
}

pub struct Spans {
    by_label: Vec<Option<Rc<Span>>>,
    pub has_multicasts: bool,
    /// By instance.
    pub rankings: Vec<Option<Rc<Ranking>>>,
}

impl Spans {
    pub fn new(program: &Program, order: &Order) -> Self {
        let neighbours = neighbours(program);
        let is_multicast = |instruction: &Instr| matches!(instruction, Instr::Multicast { .. });
        let multicasts: Vec<bool> =
            program.modules.iter().map(|module| module.code.instructions.iter().any(is_multicast)).collect();
        let strengths: Vec<_> = program.modules.iter().map(|module| Strengths::new(module).all()).collect();
        let module_of = |instance: u32| program.instances[instance as usize].module as usize;

        let reach_of_links = |instance: u32| {
            let levels = neighbours[instance as usize].iter().map(|&other| order.level_of(other));
            levels.fold(order.level_of(instance), Level::max)
        };
        let ranking = |instance: u32| {
            let strengths = strengths[module_of(instance)].clone();
            if strengths.len() < 2 {
                return None;
            }
            let senders = neighbours[instance as usize].iter().filter(|&&other| multicasts[module_of(other)]);
            let rivals_reach = senders.map(|&sender| reach_of_links(sender)).fold(reach_of_links(instance), Level::max);
            Some(Rc::new(Ranking { strengths, rivals_reach }))
        };
        Spans {
            by_label: Vec::new(),
            has_multicasts: false,
            rankings: (0..program.instances.len() as u32).map(ranking).collect(),
        }
    }

    pub fn has_priorities(&self) -> bool {
        self.rankings.iter().any(Option::is_some)
    }

    /// For a label that has been [met](Relation::meet).
    #[inline]
    pub fn of(&self, label: LabelId) -> &Rc<Span> {
        self.by_label[label as usize].as_ref().expect("its offer was met")
    }

    #[inline]
    fn knows(&self, label: LabelId) -> bool {
        self.by_label.get(label as usize).is_some_and(Option::is_some)
    }
}

impl Relation<'_> {
    /// Makes sure that an offer has its span.
    #[inline]
    pub(super) fn meet<When, Next>(&mut self, offer: &Offer<When, Next>) {
        if !self.spans.knows(offer.label) {
            let receivers = self.setting.memo.borrow().model.receivers()[offer.receivers.range()].to_vec();
            self.spans.has_multicasts |= receivers.len() > 1;
            let span = self.span_of_offer(offer.label, receivers);
            *grown_to(&mut self.spans.by_label, offer.label as usize) = Some(Rc::new(span));
        }
    }

    /// The same for [`START`] and [`TICK`].
    pub(super) fn meet_global(&mut self, label: LabelId) {
        if !matches!(label, START | TICK) || self.spans.knows(label) {
            return;
        }
        let is_heard = match label {
            START => !matches!(self.watcher.subject, Subject::Nothing),
            _ => {
                self.watcher.hears_every_step
                    || self.watcher.topics.contains(&TICK_TOPIC)
                    || self.watcher.views.instances().next().is_some()
            }
        };
        let root = self.order.root_level();
        let span = Span {
            starter: None,
            receivers: Vec::new(),
            highest: root,
            lowest: WATCHER_LEVEL + 1,
            top: root,
            ranked: Vec::new(),
            is_heard,
            meets_cuts: self.cuts.is_some(),
        };
        *grown_to(&mut self.spans.by_label, label as usize) = Some(Rc::new(span));
    }

    #[cold]
    fn span_of_offer(&self, label: LabelId, receivers: Vec<Receiver>) -> Span {
        let system = self.setting.system;
        let starter = system.label(label).participants[0];
        let participants = || std::iter::once(starter.instance).chain(receivers.iter().map(|one| one.instance));
        let level_of = |instance: u32| self.order.level_of(instance);
        let highest = participants().map(level_of).fold(0, Level::max);
        let lowest = participants().map(level_of).fold(highest, Level::min);

        let ranking = |instance: u32| self.spans.rankings[instance as usize].as_ref();
        let ranked = participants().filter(|&instance| ranking(instance).is_some()).collect();
        let mut top = participants().filter_map(ranking).map(|ranking| ranking.rivals_reach).fold(highest, Level::max);

        let is_heard = self.watcher.hears_every_step
            || system.events(label).iter().any(|event| self.watcher.topics.contains(&event.topic))
            || receivers.iter().any(|&receiver| self.may_be_heard(receiver))
            || participants().any(|instance| self.watcher.views.reads(instance));

        let cuts = self.cuts.as_ref().filter(|cuts| participants().any(|instance| cuts.views.reads(instance)));
        if let Some(cuts) = cuts {
            top = cuts.views.instances().map(level_of).fold(top, Level::max);
        }
        let meets_cuts = cuts.is_some();
        Span { starter: Some(starter), receivers, highest, lowest, top, ranked, is_heard, meets_cuts }
    }

    /// Whether the watcher waits for any transition that listens at the receiver's port.
    fn may_be_heard(&self, receiver: Receiver) -> bool {
        let transitions = &self.setting.system.program.module_of(receiver.instance).transitions;
        (0..).zip(transitions).any(|(number, transition)| {
            matches!(&transition.trigger, Trigger::Message { ports, .. } if ports.contains(&receiver.port))
                && self.is_awaited(receiver.instance, number)
        })
    }

    #[inline]
    pub(super) fn is_awaited(&self, instance: u32, transition: u32) -> bool {
        let first_topic = self.setting.system.program.instances[instance as usize].first_topic;
        self.watcher.topics.contains(&(first_topic + transition))
    }
}
