//! The ways in which a local state can take a message.

use super::Memo;
use crate::model::{Answer, LocalId, Receiver, Reply, Strength, Stretch, Variant};
use crate::store::WordMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// The high half of a packed answer. The message is refused, and the low half is empty.
const REFUSED: u64 = 0;
/// The low half is a position among the long answers.
const LONG: u64 = 1;
/// From here on: one transition takes the message, and the low half is the next local state.
const FIRST_TAKER: u64 = 2;

const REFUSAL: Answer = Answer { replies: Stretch::EMPTY, fault: None };

/// Most answers are a refusal or one reply. Those are packed into a word, so that a look-up reads nothing else.
#[derive(Default)]
pub struct Answers {
    packed: WordMap,
    long: Vec<Answer>,
    takers: IndexSet<(Variant, Strength), RandomState>,
    /// The instance, local state and port that were last found to refuse everything.
    last_closed: Option<(u32, LocalId, u32)>,
}

#[inline(always)]
fn question(receiver: Receiver, local: LocalId) -> u64 {
    (u64::from(receiver.signal) + 1) << 32 | u64::from(local)
}

impl Answers {
    #[inline]
    pub fn count(&self) -> usize {
        self.packed.len
    }

    #[inline]
    pub fn prefetch(&self, receiver: Receiver, local: LocalId) {
        self.packed.prefetch(question(receiver, local));
    }
}

impl Memo<'_> {
    #[inline(always)]
    pub fn answer(&mut self, receiver: Receiver, local: LocalId) -> Answer {
        if self.is_uncached[receiver.instance as usize] {
            let is_closed = self.answers.last_closed == Some((receiver.instance, local, receiver.port));
            return if is_closed { REFUSAL } else { self.answer_once(receiver, local) };
        }

        let Some(packed) = self.answers.packed.get(question(receiver, local)) else {
            return self.remember_answer(receiver, local);
        };
        match packed >> 32 {
            REFUSED => REFUSAL,
            LONG => self.answers.long[packed as u32 as usize],
            taker => {
                let (variant, strength) = self.answers.takers[(taker - FIRST_TAKER) as usize];
                self.replies.push(Reply { variant, strength, next: Ok(packed as u32) });
                Answer { replies: Stretch::new(self.replies.len() - 1..self.replies.len()), fault: None }
            }
        }
    }

    #[cold]
    fn remember_answer(&mut self, receiver: Receiver, local: LocalId) -> Answer {
        let answer = self.compute_answer(receiver, local);
        let (high, low) = match (answer.fault, &self.replies[answer.replies.range()]) {
            (None, []) => (REFUSED, 0),
            (None, &[Reply { variant, strength, next: Ok(next) }]) => {
                let (taker, _) = self.answers.takers.insert_full((variant, strength));
                (FIRST_TAKER + taker as u64, next)
            }
            _ => {
                self.kept_replies = self.replies.len();
                self.answers.long.push(answer);
                (LONG, self.answers.long.len() as u32 - 1)
            }
        };
        self.answers.packed.put(question(receiver, local), high << 32 | u64::from(low));
        answer
    }

    #[inline(never)]
    fn answer_once(&mut self, receiver: Receiver, local: LocalId) -> Answer {
        self.load(receiver.instance, local);
        if self.model.is_closed(receiver, self.loaded.location) {
            self.answers.last_closed = Some((receiver.instance, local, receiver.port));
            return REFUSAL;
        }
        self.compute_answer(receiver, local)
    }

    #[inline(always)]
    fn compute_answer(&mut self, receiver: Receiver, local: LocalId) -> Answer {
        self.load(receiver.instance, local);
        let mut found = std::mem::take(&mut self.found_replies);
        self.model.replies(receiver, self.loaded.location, self.reuse(receiver.instance), &mut found);

        let first = self.replies.len();
        for Reply { variant, strength, next } in found.replies.drain(..) {
            let next = self.next_of(receiver.instance, next);
            self.replies.push(Reply { variant, strength, next });
        }
        let answer = Answer { replies: Stretch::new(first..self.replies.len()), fault: found.fault };
        self.found_replies = found;
        answer
    }
}
