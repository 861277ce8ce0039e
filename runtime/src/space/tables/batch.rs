//! Expands up to 64 states at once, lane by lane, which keeps each lane's parameters in registers.

use super::lookup::read;
use super::{CHOICE, FIRST_LABEL, FlatTables, REFUSED};
use crate::model::TICK;
use crate::space::Expansion;
use crate::space::successors::Successors;
use crate::store::{BATCH, Layout, each_bit};

pub struct Served {
    /// A bit for each state that the tables could not expand. Nothing is remarkable about the others.
    pub left_over: u64,
    pub transitions: usize,
}

/// What the lanes say of a batch. Each `u64` has a bit for each of its states.
#[derive(Default)]
struct Survey {
    /// Where some offer is unknown or special.
    left_over: u64,
    with_urgent_step: u64,
    with_step: u64,
    steps: usize,
}

/// A bit for each key that passes the test.
#[inline(always)]
fn states_where<const WORDS: usize>(keys: &[[u64; WORDS]], test: impl Fn(&[u64; WORDS]) -> bool) -> u64 {
    keys.iter().rfold(0, |states, key| states * 2 + u64::from(test(key)))
}

impl FlatTables {
    /// Appends the successors of those states that the tables can serve, in no particular order.
    pub fn expand_batch(
        &mut self,
        layout: &Layout,
        keys: &[u64],
        how: Expansion,
        out: &mut Successors,
    ) -> Option<Served> {
        if layout.stamp != self.stamp {
            return None;
        }

        let served = match layout.words {
            1 => self.expand_lanes::<1>(layout, keys.as_chunks().0, how, out),
            2 => self.expand_lanes::<2>(layout, keys.as_chunks().0, how, out),
            3 => self.expand_lanes::<3>(layout, keys.as_chunks().0, how, out),
            _ => self.expand_lanes::<4>(layout, keys.as_chunks().0, how, out),
        };
        self.credit += (keys.len() / layout.words) as i64 - i64::from(served.left_over.count_ones());
        Some(served)
    }

    /// Also fills in `taken`.
    #[inline(always)]
    fn survey<const WORDS: usize>(&mut self, keys: &[[u64; WORDS]]) -> Survey {
        let cells = &self.cells[..];
        let mut survey = Survey::default();
        self.taken.clear();
        for lane in &self.lanes {
            let field = lane.field;
            // With this length, the look-ups need no bounds check.
            let entries = &lane.entries[..=field.mask as usize];
            let entry_at = |key: &[u64; WORDS]| &entries[read(key, field)];
            let code_at = |key: &[u64; WORDS]| entry_at(key).cell(key, cells).code;

            let mut taken = 0u64;
            let mut least_code = REFUSED;
            for key in keys.iter().rev() {
                let code = code_at(key);
                taken = taken * 2 + u64::from(code >= CHOICE);
                least_code = least_code.min(code);
            }

            if least_code < REFUSED {
                survey.left_over |= states_where(keys, |key| code_at(key) < REFUSED);
            }
            survey.with_urgent_step |= match (lane.has_urgent_offers, lane.has_offers_that_may_wait) {
                (true, true) => states_where(keys, |key| entry_at(key).is_urgent) & taken,
                (true, false) => taken,
                (false, _) => 0,
            };
            survey.with_step |= taken;
            survey.steps += taken.count_ones() as usize;
            self.taken.push(taken);
        }
        survey
    }

    fn expand_lanes<const WORDS: usize>(
        &mut self,
        layout: &Layout,
        keys: &[[u64; WORDS]],
        how: Expansion,
        out: &mut Successors,
    ) -> Served {
        let Survey { mut left_over, with_urgent_step, with_step, steps } = self.survey(keys);

        out.make_room(steps * self.widest_choice + keys.len(), WORDS);
        let first = out.len;
        let mut len = out.len;
        let successors = out.keys.as_chunks_mut::<WORDS>().0;
        let labels = &mut out.labels[..];
        let sources = &mut out.sources[..];

        // Ticks come first, since a state whose tick is unknown must get no steps either.
        let all_states = u64::MAX >> (BATCH - keys.len());
        let mut idle_ticks = 0;
        each_bit(all_states & !with_urgent_step & !left_over, |source| {
            let has_steps = with_step >> source & 1 == 1;
            match self.tick(layout, &keys[source], has_steps) {
                None => left_over |= 1 << source,
                Some(successor) if successor == keys[source] && !how.with_idle_ticks => {}
                Some(successor) => {
                    successors[len] = successor;
                    labels[len] = TICK;
                    sources[len] = source as u8;
                    len += 1;
                    idle_ticks += usize::from(successor == keys[source]);
                }
            }
        });

        let cells = &self.cells[..];
        for (lane, taken) in self.lanes.iter().zip(&self.taken) {
            each_bit(taken & !left_over, |source| {
                let step = lane.follow(&keys[source], cells);
                let mut add = |label, successor| {
                    successors[len] = successor;
                    labels[len] = label;
                    sources[len] = source as u8;
                    len += 1;
                };
                if step.code == CHOICE {
                    for (label, successor) in self.chosen_steps(lane, &keys[source]) {
                        add(label, successor);
                    }
                } else {
                    add(step.code - FIRST_LABEL, step.successor);
                }
            });
        }

        out.len = len;
        Served { left_over, transitions: len - first - idle_ticks }
    }
}
