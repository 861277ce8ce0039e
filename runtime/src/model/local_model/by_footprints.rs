//! Moves that are remembered by their footprints, for a module whose whole locations seldom come back.
//!
//! A transition reads only a few variables and changes only a few, however many the module has. A fault is never
//! remembered, since its message shows more than was read.

use super::footprint_memo::{FootprintMemo, Learning};
use super::{LocalModel, ModuleRunner, Offers, Replies, Reuse, Signal, run};
use crate::model::local_states::Location;
use crate::model::machine::{Effect, Machine, Moves, Patch, Recording};
use crate::model::rules::{Offer, Receiver, Reply, Timing};
use crate::model::timers::Reset;

/// What a move does to any location that it is remembered for.
#[derive(PartialEq, Eq, Hash)]
struct Change {
    patch: Patch,
    resets: Vec<Reset>,
}

impl Change {
    fn of(effect: Effect, recording: &Recording) -> Self {
        Change { patch: recording.patches[effect.location as usize].clone(), resets: effect.resets }
    }

    #[inline(always)]
    fn effect(&self, machine: &mut Machine, before: &[u64]) -> Effect {
        Effect { location: machine.apply(&self.patch, before), resets: self.resets.clone(), settings: Vec::new() }
    }
}

pub struct Footprints {
    /// The last location that was asked about, and its words.
    location: Location,
    packed: Vec<u64>,
    /// A question is a transition of an instance.
    offers: FootprintMemo<Box<[Offer<Timing, Change>]>>,
    /// A question is a signal.
    replies: FootprintMemo<Box<[Reply<Change>]>>,
}

impl<'s> ModuleRunner<'s> {
    /// With the loaded location, which is at rest.
    #[inline(always)]
    fn footprints(&mut self, learning: Learning) -> (&mut Footprints, &mut Machine<'s>) {
        let location = self.loaded.expect("the caller has loaded one");
        let footprints = self.footprints.get_or_insert_with(|| {
            let mut packed = Vec::new();
            self.machine.read_packed(location, &mut packed);
            let offers = FootprintMemo::new(packed.len(), learning);
            let replies = FootprintMemo::new(packed.len(), learning);
            Box::new(Footprints { location, packed, offers, replies })
        });
        if footprints.location != location {
            footprints.location = location;
            self.machine.read_packed(location, &mut footprints.packed);
        }
        (footprints, &mut self.machine)
    }

    #[cold]
    fn learn_replies(&mut self, signal: u32, port: u32, message: &[i64], learning: Learning) -> Option<u32> {
        let mut found = Moves::default();
        let recording = self.machine.recording(|machine| machine.receive(port, message, &mut found));
        if found.fault.is_some() {
            return None;
        }

        let mut replies = Vec::new();
        for one in found.moves {
            let next = Change::of(one.effect.ok()?, &recording);
            replies.push(Reply { variant: one.variant, strength: self.strengths.of(one.variant), next });
        }
        let (footprints, _) = self.footprints(learning);
        Some(footprints.replies.learn(signal, &footprints.packed, recording.read_bits, replies.into()))
    }
}

impl LocalModel<'_> {
    /// Adds the offers of one transition in the loaded location, which is at rest. Says whether it could.
    #[inline(always)]
    pub(super) fn recall_offers(
        &mut self,
        instance: u32,
        transition: u32,
        is_wanted: impl Fn(Timing) -> bool,
        reuse: Reuse,
        out: &mut Offers,
    ) -> bool {
        let learning = self.learning;
        let question = self.system.program.instances[instance as usize].first_topic + transition;
        let (footprints, _) = self.runner(instance).footprints(learning);
        let number = match footprints.offers.recall(question, &footprints.packed) {
            None if footprints.offers.wants_to_learn(question) => self.learn_offers(instance, transition, question),
            known => known,
        };
        let Some(number) = number else { return false };

        let (Footprints { offers, packed, .. }, machine) = self.runner(instance).footprints(learning);
        run(machine, reuse, |machine| {
            for &Offer { label, receivers, strength, when, ref next } in offers.answer(number) {
                if is_wanted(when) {
                    out.offers.push(Offer { label, receivers, strength, when, next: Ok(next.effect(machine, packed)) });
                }
            }
        });
        true
    }

    /// Whatever their timing, since the answer is to serve all readings of the timers.
    #[cold]
    fn learn_offers(&mut self, instance: u32, transition: u32, question: u32) -> Option<u32> {
        let learning = self.learning;
        let mut found = std::mem::take(&mut self.found);
        let recording =
            self.runner(instance).machine.recording(|machine| machine.offers_of(transition, |_| true, &mut found));
        let mut addressed = Offers::default();
        self.address_all(instance, found, &mut addressed);
        if !addressed.faults.is_empty() {
            return None;
        }

        let mut offers = Vec::new();
        for Offer { label, receivers, strength, when, next } in addressed.offers {
            offers.push(Offer { label, receivers, strength, when, next: Change::of(next.ok()?, &recording) });
        }
        let (footprints, _) = self.runner(instance).footprints(learning);
        Some(footprints.offers.learn(question, &footprints.packed, recording.read_bits, offers.into()))
    }

    /// The same for the replies to a message.
    #[inline(always)]
    pub(super) fn recall_replies(&mut self, receiver: Receiver, reuse: Reuse, out: &mut Replies) -> bool {
        let Signal { module, port, ref message } = self.signals[receiver.signal as usize];
        let runner = self.runners[module as usize].as_mut().expect("it was prepared");
        let (footprints, _) = runner.footprints(self.learning);
        let number = match footprints.replies.recall(receiver.signal, &footprints.packed) {
            None if footprints.replies.wants_to_learn(receiver.signal) => {
                runner.learn_replies(receiver.signal, port, message, self.learning)
            }
            known => known,
        };
        let Some(number) = number else { return false };

        let (Footprints { replies, packed, .. }, machine) = runner.footprints(self.learning);
        run(machine, reuse, |machine| {
            for &Reply { variant, strength, ref next } in replies.answer(number) {
                out.replies.push(Reply { variant, strength, next: Ok(next.effect(machine, packed)) });
            }
        });
        true
    }
}
