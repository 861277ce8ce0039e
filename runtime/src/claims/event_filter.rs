//! Knows the steps that cannot move any of a set of safety claims, so that nobody need ask them.

use crate::bytecode::{ClaimKind, Topic, Trigger};
use crate::model::{LabelId, System};
use hashbrown::HashSet;

pub struct EventFilter<'s> {
    system: &'s System<'s>,
    /// What the claims wait for; `None` if one of them may move without an event.
    topics: Option<HashSet<Topic>>,
    /// By label.
    is_silent: Vec<bool>,
}

impl<'s> EventFilter<'s> {
    pub fn new(system: &'s System<'s>, claims: &[usize]) -> Self {
        let awaited = |claim: usize| match &system.program.claims[claim].kind {
            ClaimKind::Observer(observer) => {
                let waits = observer.transitions.iter().all(|one| !matches!(one.trigger, Trigger::Spontaneous));
                waits.then_some(&observer.code.subscriptions)
            }
            _ => None,
        };
        let all = claims.iter().copied().map(awaited).collect::<Option<Vec<_>>>();
        let topics = all.map(|all| all.into_iter().flatten().map(|wanted| wanted.topic).collect());
        EventFilter { system, topics, is_silent: Vec::new() }
    }

    /// A bit for each of up to 64 labels that may move a claim.
    #[inline]
    pub fn heard(&mut self, labels: &[LabelId]) -> u64 {
        let Some(topics) = &self.topics else { return u64::MAX >> (64 - labels.len()) };
        let greatest = labels.iter().copied().max().unwrap_or(0);
        for label in self.is_silent.len() as LabelId..=greatest {
            self.is_silent.push(self.system.events(label).iter().all(|event| !topics.contains(&event.topic)));
        }
        labels.iter().rfold(0, |heard, &label| heard * 2 + u64::from(!self.is_silent[label as usize]))
    }
}
