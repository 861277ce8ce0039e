//! Messages wait here, in the order of the network, until they are decided.

use crate::frames::{Accepted, Id, Message, SENDERS, slot};
use std::collections::VecDeque;

#[derive(Default)]
pub struct ReceiveQueue {
    messages: VecDeque<Message>,
    pub accepted: Accepted,
}

impl ReceiveQueue {
    pub fn holds(&self, message: Message) -> bool {
        self.messages.contains(&message)
    }

    fn is_accepted(&self, message: Message) -> bool {
        message.number <= self.accepted[slot(message.sender)]
    }

    /// The sender's first message that awaits its decision.
    pub fn undecided(&self, sender: Id) -> Option<Message> {
        let waiting = self.messages.iter().filter(|&&message| message.sender == sender && !self.is_accepted(message));
        waiting.copied().min_by_key(|message| message.number)
    }

    pub fn discard(&mut self, message: Message) {
        self.messages.retain(|&other| other != message);
    }

    /// A repeated message gives up its earlier place.
    pub fn enqueue(&mut self, message: Message) {
        self.discard(message);
        self.messages.push_back(message);
    }

    pub fn accept(&mut self, message: Message) {
        let latest = &mut self.accepted[slot(message.sender)];
        *latest = message.number.max(*latest);
    }

    /// What a monitor does not accept is rejected.
    pub fn settle(&mut self, decision: Accepted) {
        for sender in 1..=SENDERS {
            if let Some(message) = self.undecided(sender)
                && message.number > decision[slot(sender)]
            {
                self.discard(message);
            }
        }
        self.accepted = decision;
    }

    /// The head, if that is accepted.
    pub fn pop_accepted(&mut self) -> Option<Message> {
        let head = *self.messages.front()?;
        if self.is_accepted(head) { self.messages.pop_front() } else { None }
    }
}
