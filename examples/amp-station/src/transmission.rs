//! Sending and receiving messages: rounds of `data`, and then a decision.

use crate::frames::{Body, Id, Ids, Message, Notice, slot};
use crate::station::{K, ME, Station, Traffic};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Ready,
    Disseminating,
    Rejecting,
}

/// The one transmission that a station may have under way.
pub struct Emission {
    phase: Phase,
    message: Message,
    /// Past `K`, it has given up and waits for a monitor.
    round: u8,
    missing: Ids,
    is_refused: bool,
}

impl Emission {
    pub fn of(message: Message) -> Self {
        Emission { phase: Phase::Ready, message, round: 0, missing: Ids::new(), is_refused: false }
    }

    pub fn awaits_answers(&self) -> bool {
        !self.missing.is_empty() && self.round <= K
    }
}

impl Station {
    /// Says whether there was anything to do.
    pub fn advance_emission(&mut self) -> bool {
        let Some(emission) = &self.emission else { return false };
        let message = emission.message;
        match emission.phase {
            Phase::Ready if self.traffic == Traffic::Flowing => self.send_data(),
            Phase::Ready => return false,
            _ if !emission.missing.is_empty() => return false,
            Phase::Disseminating if emission.is_refused => self.reject(message),
            Phase::Disseminating => self.accept(message),
            Phase::Rejecting => self.confirm(false),
        }
        true
    }

    /// Every round starts from nothing: only one that reaches everybody fixes the message's place.
    fn send_data(&mut self) {
        let Some(emission) = &mut self.emission else { return };
        emission.phase = Phase::Disseminating;
        emission.missing = self.view.members.clone();
        emission.is_refused = false;
        let data = Body::Data { message: emission.message, round: emission.round };
        self.broadcast(data);
    }

    fn accept(&mut self, message: Message) {
        self.broadcast(Body::Accept { message });
        self.queue.accept(message);
        self.confirm(true);
        self.deliver();
    }

    fn reject(&mut self, message: Message) {
        self.broadcast(Body::Reject { message });
        let mut missing = self.view.members.clone();
        missing.remove(&ME);
        self.emission = Some(Emission { phase: Phase::Rejecting, missing, ..Emission::of(message) });
        self.queue.discard(message);
        self.deliver();
    }

    fn confirm(&mut self, accepted: bool) {
        if let Some(emission) = self.emission.take() {
            self.tell(Notice::Confirm { m: emission.message, accepted });
        }
    }

    pub fn deliver(&mut self) {
        while let Some(m) = self.queue.pop_accepted() {
            self.tell(Notice::Indication { m });
        }
    }

    pub fn retransmit(&mut self) {
        let Some(emission) = &mut self.emission else { return };
        emission.round += 1;
        let message = emission.message;
        if emission.round > K {
            self.is_alarmed = true;
        } else if emission.phase == Phase::Disseminating {
            self.send_data();
        } else {
            self.broadcast(Body::Reject { message });
        }
    }

    /// A monitor will reject an undecided message, so that is sent again in the new view.
    pub fn interrupt_emission(&mut self) {
        let Some(emission) = &mut self.emission else { return };
        match emission.phase {
            Phase::Ready => {}
            Phase::Disseminating => *emission = Emission::of(emission.message),
            Phase::Rejecting => self.confirm(false),
        }
    }

    pub fn count_response(&mut self, source: Id, message: Message, round: u8, is_willing: bool) {
        let Some(emission) = &mut self.emission else { return };
        if emission.phase == Phase::Disseminating && emission.message == message && emission.round == round {
            emission.missing.remove(&source);
            emission.is_refused |= !is_willing;
        }
    }

    pub fn hear_reject_ack(&mut self, source: Id, message: Message) {
        let Some(emission) = &mut self.emission else { return };
        if emission.phase == Phase::Rejecting && emission.message == message {
            emission.missing.remove(&source);
        }
    }

    pub fn hear_ask(&mut self, source: Id, message: Message) {
        if self.listens_to(source) && message.sender == ME && message.number == self.queue.accepted[slot(ME)] {
            self.broadcast(Body::Accept { message });
        }
    }

    fn listens_to(&self, source: Id) -> bool {
        self.is_member() && self.traffic != Traffic::Frozen && self.view.members.contains(&source)
    }

    pub fn hear_data(&mut self, source: Id, message: Message, round: u8) {
        if !self.listens_to(source) {
            return;
        }
        // A sender goes on only once everybody has acknowledged a reject, so its last message was accepted.
        if let Some(earlier) = self.queue.undecided(message.sender)
            && earlier.number < message.number
        {
            self.queue.accept(earlier);
        }

        let willing = !self.is_inaccessible || self.queue.holds(message);
        if willing {
            self.queue.enqueue(message);
        }
        self.asks[slot(message.sender)] = 0;
        self.timers.decisions[slot(message.sender)].restart();
        if source == ME {
            self.count_response(ME, message, round, willing);
        } else {
            self.broadcast(Body::Response { message, round, willing });
        }
        self.deliver();
    }

    pub fn hear_accept(&mut self, source: Id, message: Message) {
        let is_awaited = self.queue.undecided(source).is_some_and(|waiting| waiting.number == message.number);
        if self.listens_to(source) && is_awaited {
            self.queue.accept(message);
            self.asks[slot(source)] = 0;
            self.deliver();
        }
    }

    pub fn hear_reject(&mut self, source: Id, message: Message) {
        if self.listens_to(source) && source != ME {
            self.queue.discard(message);
            self.asks[slot(source)] = 0;
            self.broadcast(Body::RejectAck { message });
            self.deliver();
        }
    }

    /// The message of another sender for whose decision it still asks.
    pub fn awaited_decision(&self, sender: Id) -> Option<Message> {
        let may_ask = sender != ME && self.listens_to(sender) && self.asks[slot(sender)] <= K + 1;
        self.queue.undecided(sender).filter(|_| may_ask)
    }

    pub fn ask_for_decision(&mut self, sender: Id) {
        let Some(message) = self.awaited_decision(sender) else { return };
        self.asks[slot(sender)] += 1;
        if self.asks[slot(sender)] > K + 1 {
            self.is_alarmed = true;
        } else {
            self.broadcast(Body::Ask { message });
        }
    }
}
