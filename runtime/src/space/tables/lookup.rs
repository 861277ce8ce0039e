//! Reads the tables for one state.

use super::{CHOICE, Cell, Entry, FIRST_LABEL, FlatTables, Lane, REFUSED};
use crate::model::{LabelId, TICK};
use crate::space::successors::Successors;
use crate::store::{KeyField, Layout};

#[inline(always)]
pub(super) fn read<const WORDS: usize>(key: &[u64; WORDS], field: KeyField) -> usize {
    let word = if WORDS == 1 { 0 } else { field.word as usize };
    ((key[word] >> field.shift) as u32 & field.mask) as usize
}

/// Flips bits of one field, without indexing by a number that is known only at run time.
#[inline(always)]
fn flip<const WORDS: usize>(key: [u64; WORDS], field: KeyField, change: u32) -> [u64; WORDS] {
    let bits = u64::from(change) << field.shift;
    std::array::from_fn(|word| if WORDS == 1 || word == field.word as usize { key[word] ^ bits } else { key[word] })
}

impl Entry {
    #[inline(always)]
    fn receiver_field(&self) -> KeyField {
        KeyField { word: self.word.into(), shift: self.shift.into(), mask: self.mask }
    }

    #[inline(always)]
    pub(super) fn cell<const WORDS: usize>(&self, key: &[u64; WORDS], cells: &[Cell]) -> Cell {
        cells[self.first_cell as usize + read(key, self.receiver_field())]
    }
}

/// What becomes of a lane's offer in one state.
pub(super) struct LaneStep<const WORDS: usize> {
    /// That of its cell. The other fields mean something only if this stands for a label.
    pub code: u32,
    pub successor: [u64; WORDS],
    pub is_urgent: bool,
}

impl Lane {
    #[inline(always)]
    pub(super) fn follow<const WORDS: usize>(&self, key: &[u64; WORDS], cells: &[Cell]) -> LaneStep<WORDS> {
        let entry = &self.entries[read(key, self.field)];
        let cell = entry.cell(key, cells);
        let after_starter = flip(*key, self.field, entry.change);
        let successor = flip(after_starter, entry.receiver_field(), cell.change);
        LaneStep { code: cell.code, successor, is_urgent: entry.is_urgent }
    }
}

impl FlatTables {
    /// Each step of a lane's offer, whose cell is a [`CHOICE`], as its label and its successor.
    #[inline(always)]
    pub(super) fn chosen_steps<const WORDS: usize>(
        &self,
        lane: &Lane,
        key: &[u64; WORDS],
    ) -> impl Iterator<Item = (LabelId, [u64; WORDS])> {
        let entry = lane.entries[read(key, lane.field)];
        let after_starter = flip(*key, lane.field, entry.change);
        let choice = &self.choices[entry.cell(key, &self.cells).change as usize];
        let cells = &self.chosen_cells[choice.start as usize..choice.end as usize];
        cells
            .iter()
            .map(move |cell| (cell.code - FIRST_LABEL, flip(after_starter, entry.receiver_field(), cell.change)))
    }

    /// Says whether the last successor is an idle tick; `None` if this is no state for the tables.
    #[inline(always)]
    pub fn expand(&mut self, layout: &Layout, key: &[u64], out: &mut Successors) -> Option<bool> {
        if layout.stamp != self.stamp {
            return None;
        }

        let is_idle = match *key {
            [a] => self.expand_words(layout, [a], out),
            [a, b] => self.expand_words(layout, [a, b], out),
            [a, b, c] => self.expand_words(layout, [a, b, c], out),
            [a, b, c, d] => self.expand_words(layout, [a, b, c, d], out),
            _ => None,
        }?;
        self.credit += 1;
        Some(is_idle)
    }

    #[inline(always)]
    fn expand_words<const WORDS: usize>(
        &self,
        layout: &Layout,
        key: [u64; WORDS],
        out: &mut Successors,
    ) -> Option<bool> {
        let most_steps = self.lanes.len() * self.widest_choice + 1;
        out.make_room(most_steps, WORDS);
        let keys = &mut out.keys.as_chunks_mut::<WORDS>().0[out.len..][..most_steps];
        let labels = &mut out.labels[out.len..][..most_steps];

        // To save a branch, each lane writes a step, which the next one overwrites unless it counts.
        let mut count = 0;
        let mut least_code = REFUSED;
        let mut is_urgent = false;
        for lane in &self.lanes {
            let step = lane.follow(&key, &self.cells);
            let is_taken = step.code >= FIRST_LABEL;
            keys[count] = step.successor;
            labels[count] = step.code.wrapping_sub(FIRST_LABEL);
            count += usize::from(is_taken);
            if step.code == CHOICE {
                for (label, successor) in self.chosen_steps(lane, &key) {
                    keys[count] = successor;
                    labels[count] = label;
                    count += 1;
                }
            }
            is_urgent |= (step.code >= CHOICE) & step.is_urgent;
            least_code = least_code.min(step.code);
        }
        if least_code < REFUSED {
            return None;
        }

        let after_tick = if is_urgent { None } else { Some(self.tick(layout, &key, count > 0)?) };
        if let Some(successor) = after_tick {
            keys[count] = successor;
            labels[count] = TICK;
            count += 1;
        }
        out.len += count;
        Some(after_tick == Some(key))
    }

    /// The state after a tick; `None` if the tables do not know it, or the state may be a deadlock.
    #[inline(always)]
    pub(super) fn tick<const WORDS: usize>(
        &self,
        layout: &Layout,
        key: &[u64; WORDS],
        has_steps: bool,
    ) -> Option<[u64; WORDS]> {
        let mut successor = *key;
        let mut is_plain = true;
        let mut is_final = true;
        for (&field, ticks) in layout.fields.iter().zip(&self.ticks) {
            let tick = ticks[read(key, field)];
            successor = flip(successor, field, tick.change);
            is_plain &= tick.is_plain;
            is_final &= tick.is_final;
        }
        (is_plain && (has_steps || is_final || successor != *key)).then_some(successor)
    }
}
