//! The ways in which a local state can take a message.

use super::{Memo, Replies, Reply, Slice, Target};
use crate::model::{LocalId, Participant, Prefilter};
use crate::vm::Fault;

/// The high half of an answer. The low half is the position of a long one, or else the next local state.
const REFUSED: u64 = 0;
const LONG: u64 = 1;
const FIRST_TAKER: u64 = 2;

const NONE: Replies = Replies { list: Slice { start: 0, end: 0 }, fault: None };

impl Memo<'_> {
    #[inline(always)]
    pub fn replies(&mut self, target: Target, local: LocalId) -> Replies {
        if self.is_fleeting[target.instance as usize] {
            let is_closed = self.last_closed == Some((target.instance, local, target.port));
            return if is_closed { NONE } else { self.screened_replies(target, local) };
        }
        let Some(answer) = self.answers.get(target.question(local)) else {
            return self.remember_replies(target, local);
        };
        match answer >> 32 {
            REFUSED => NONE,
            LONG => self.long_answers[answer as u32 as usize],
            taker => {
                let (variant, strength) = self.takers[(taker - FIRST_TAKER) as usize];
                self.replies.push(Reply { variant, next: Ok(answer as u32), strength });
                Replies { list: Slice::new(self.replies.len() - 1, self.replies.len()), fault: None }
            }
        }
    }

    #[cold]
    fn remember_replies(&mut self, target: Target, local: LocalId) -> Replies {
        let desk = Self::desk(&mut self.desks, self.system, target.instance);
        let (_, port, message) = &self.signals[target.signal as usize];
        desk.load_once(local);
        desk.machine.receive(*port, message, &mut self.found);
        let replies = self.list_found(target.instance);
        let (kind, rest) = match (replies.fault, &self.replies[replies.list.range()]) {
            (None, []) => (REFUSED, 0),
            (None, &[Reply { variant, next: Ok(next), strength }]) => {
                (FIRST_TAKER + self.takers.insert_full((variant, strength)).0 as u64, next)
            }
            _ => {
                self.kept.1 = self.replies.len();
                self.long_answers.push(replies);
                (LONG, self.long_answers.len() as u32 - 1)
            }
        };
        self.answers.put(target.question(local), kind << 32 | u64::from(rest));
        replies
    }

    /// For a fleeting instance, of which nothing is remembered.
    #[inline(never)]
    fn screened_replies(&mut self, target: Target, local: LocalId) -> Replies {
        let desk = Self::desk(&mut self.desks, self.system, target.instance);
        let types = self.system.types();
        desk.load_once(local);
        let screen = desk.screen.get_or_insert_with(|| Prefilter::new(desk.machine.automaton, types));
        let (_, port, message) = &self.signals[target.signal as usize];
        let takers = screen.takers(&mut desk.machine, types, *port);
        if takers.is_empty() {
            self.last_closed = Some((target.instance, local, *port));
            return NONE;
        }
        desk.machine.defers = true;
        desk.machine.receive_by(takers.iter().copied(), *port, message, &mut self.found);
        desk.machine.defers = false;
        self.list_found(target.instance)
    }

    fn list_found(&mut self, instance: u32) -> Replies {
        let system = self.system;
        let mut found = std::mem::take(&mut self.found);
        let first = self.replies.len();
        let number = |fault: Box<Fault>| system.number_fault(*fault);
        for one in found.moves.drain(..) {
            let strength = self.strength(Participant { instance, variant: one.variant });
            self.replies.push(Reply { variant: one.variant, next: one.next.map_err(number), strength });
        }
        let replies = Replies { list: Slice::new(first, self.replies.len()), fault: found.fault.take().map(number) };
        self.found = found;
        replies
    }
}
