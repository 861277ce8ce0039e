//! Expands up to 64 states at once, lane by lane, which keeps each lane's parameters in registers.

use super::{FIRST_LABEL, FlatTables, REFUSED, read};
use crate::model::TICK;
use crate::space::successors::Successors;
use crate::store::{BATCH, Layout, each_bit};

pub struct Served {
    /// A bit for each state that the tables could not expand. Nothing is remarkable about the others.
    pub left_over: u64,
    pub transitions: usize,
}

impl FlatTables {
    /// Appends the successors of those states that the tables can serve, in no particular order.
    pub fn expand_batch(
        &mut self,
        layout: &Layout,
        keys: &[u64],
        out: &mut Successors,
        with_idle_ticks: bool,
    ) -> Option<Served> {
        let batch = match layout.words {
            _ if layout.stamp != self.stamp => return None,
            1 => self.expand_lanes::<1>(layout, keys.as_chunks().0, out, with_idle_ticks),
            2 => self.expand_lanes::<2>(layout, keys.as_chunks().0, out, with_idle_ticks),
            3 => self.expand_lanes::<3>(layout, keys.as_chunks().0, out, with_idle_ticks),
            _ => self.expand_lanes::<4>(layout, keys.as_chunks().0, out, with_idle_ticks),
        };
        self.credit += (keys.len() / layout.words) as i64 - i64::from(batch.left_over.count_ones());
        Some(batch)
    }

    fn expand_lanes<const WORDS: usize>(
        &mut self,
        layout: &Layout,
        keys: &[[u64; WORDS]],
        out: &mut Successors,
        with_idle_ticks: bool,
    ) -> Served {
        let cells = &self.cells[..];
        let everyone = u64::MAX >> (BATCH - keys.len());
        // Each `u64` below is a set of the states at hand.
        let mut special = 0;
        let mut urgent = 0;
        let mut active = 0;
        let mut count = 0;
        self.taken.clear();
        for lane in &self.lanes {
            let field = lane.field;
            let entries = &lane.entries[..=lane.field.mask as usize];
            let look_up = |key: &[u64; WORDS]| {
                let entry = &entries[read(key, field.word, field.shift, field.mask)];
                (
                    cells[entry.column as usize + read(key, entry.word.into(), entry.shift.into(), entry.mask)].code,
                    entry.is_urgent,
                )
            };
            let gather = |test: &dyn Fn((u32, bool)) -> bool| {
                keys.iter().rfold(0u64, |set, key| set * 2 + u64::from(test(look_up(key))))
            };
            let mut taken = 0u64;
            let mut least = REFUSED;
            for key in keys.iter().rev() {
                let code = look_up(key).0;
                taken = taken * 2 + u64::from(code >= FIRST_LABEL);
                least = least.min(code);
            }
            if least < REFUSED {
                special |= gather(&|(code, _)| code < REFUSED);
            }
            urgent |= match lane.urgency {
                [true, true] => gather(&|(_, is_urgent)| is_urgent) & taken,
                [_, true] => taken,
                _ => 0,
            };
            active |= taken;
            count += taken.count_ones() as usize;
            self.taken.push(taken);
        }

        out.make_room(count + keys.len(), WORDS);
        let first = out.len;
        let mut len = out.len;
        let mut idle_ticks = 0;
        let successors = out.keys.as_chunks_mut::<WORDS>().0;
        let labels = &mut out.labels[..];
        let sources = &mut out.sources[..];
        each_bit(everyone & !urgent & !special, |source| {
            match self.tick(layout, &keys[source], active >> source & 1 == 1) {
                None => special |= 1 << source,
                Some(successor) if successor == keys[source] && !with_idle_ticks => {}
                Some(successor) => {
                    successors[len] = successor;
                    labels[len] = TICK;
                    sources[len] = source as u8;
                    len += 1;
                    idle_ticks += usize::from(successor == keys[source]);
                }
            }
        });
        for (lane, taken) in self.lanes.iter().zip(&self.taken) {
            each_bit(taken & !special, |source| {
                let (successor, code, _) = lane.follow(&keys[source], cells);
                successors[len] = successor;
                labels[len] = code - FIRST_LABEL;
                sources[len] = source as u8;
                len += 1;
            });
        }
        out.len = len;
        Served { left_over: special, transitions: len - first - idle_ticks }
    }
}
