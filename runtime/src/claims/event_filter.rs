//! Knows the steps that cannot move any of a set of safety claims, so that nobody need ask them.

use crate::bytecode::{ClaimKind, Topic, Trigger};
use crate::model::{LabelId, System};
use hashbrown::HashSet;

pub struct EventFilter<'s> {
    system: &'s System<'s>,
    /// What the claims wait for; `None` if one of them may move without an event.
    topics: Option<HashSet<Topic>>,
    /// By label: whether its step has none of those events.
    is_ignored: Vec<bool>,
}

impl<'s> EventFilter<'s> {
    pub fn new(system: &'s System<'s>, claims: &[usize]) -> Self {
        EventFilter { system, topics: awaited_topics(system, claims), is_ignored: Vec::new() }
    }

    /// A bit for each of up to 64 labels that may move a claim.
    #[inline]
    pub fn heard(&mut self, labels: &[LabelId]) -> u64 {
        let Some(topics) = &self.topics else { return u64::MAX >> (64 - labels.len()) };

        let greatest = labels.iter().copied().max().unwrap_or(0);
        for label in self.is_ignored.len() as LabelId..=greatest {
            let is_awaited = self.system.events(label).iter().any(|event| topics.contains(&event.topic));
            self.is_ignored.push(!is_awaited);
        }

        labels.iter().rfold(0, |heard, &label| heard * 2 + u64::from(!self.is_ignored[label as usize]))
    }
}

/// `None` if one of the claims may move without an event.
pub fn awaited_topics(system: &System, claims: &[usize]) -> Option<HashSet<Topic>> {
    let mut topics = HashSet::new();
    for &claim in claims {
        let ClaimKind::Observer(observer) = &system.program.claims[claim].kind else { return None };
        if observer.transitions.iter().any(|transition| matches!(transition.trigger, Trigger::Spontaneous)) {
            return None;
        }
        topics.extend(observer.code.subscriptions.iter().map(|subscription| subscription.topic));
    }
    Some(topics)
}
