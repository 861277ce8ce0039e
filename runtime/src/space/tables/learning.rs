//! Fills the tables from the memo, after each state that was expanded by the rules.

use super::{
    CHOICE, Cell, Column, Entry, FIRST_LABEL, FlatTables, Lane, MOST_CHOICES, NO_COLUMN, REFUSED, SPECIAL, Tick,
    UNKNOWN,
};
use crate::model::{LabelId, LocalId, Participant, Receiver, Urgency};
use crate::space::memo::{Memo, Row};
use crate::store::{KeyField, Layout};

/// An instance with more offers than this in one state is not worth padding the others for.
const MOST_LANES: usize = 12;
const MOST_CREDIT: i64 = 1_000_000;
/// The credit that is lost with a state that teaches the tables nothing.
const PENALTY: i64 = 2;

/// A state that was just expanded by the rules.
#[derive(Clone, Copy)]
pub struct Lesson<'l> {
    pub layout: &'l Layout,
    /// By instance.
    pub locals: &'l [LocalId],
    /// By instance.
    pub rows: &'l [Row],
    /// If so, none of its steps is learnt: the tables record no coverage, so they may hold only steps that were taken.
    pub has_lost_a_step: bool,
}

/// An entry, with what its lane keeps beside it.
struct NewEntry {
    entry: Entry,
    column_number: u32,
}

impl NewEntry {
    fn without_step(code: u32) -> Self {
        NewEntry { entry: Entry::without_step(code), column_number: NO_COLUMN }
    }
}

impl Lane {
    fn store(&mut self, local: usize, NewEntry { entry, column_number }: NewEntry) {
        self.entries[local] = entry;
        self.column_numbers[local] = column_number;

        let can_be_taken = entry.first_cell > REFUSED;
        if entry.is_urgent {
            self.has_urgent_offers |= can_be_taken;
        } else {
            self.has_offers_that_may_wait |= can_be_taken;
        }
    }
}

impl FlatTables {
    /// Takes in what the memo knows of a state. Returns whether the tables are still worth keeping.
    pub fn learn(&mut self, lesson: Lesson, memo: &mut Memo) -> bool {
        if memo.has_uncached {
            self.credit -= PENALTY;
            return self.credit > 0;
        }
        let fits = self.make_room_for(lesson);
        if !fits {
            return false;
        }

        let mut has_learnt = false;
        let mut lane = 0;
        for instance in 0..lesson.locals.len() {
            let local = lesson.locals[instance] as usize;
            has_learnt |= self.learn_tick(lesson, memo, instance);
            for position in 0..self.lane_counts[instance] {
                if self.lanes[lane].entries[local].first_cell == UNKNOWN
                    && let Some(entry) = self.new_entry(lesson, memo, instance, position)
                {
                    self.lanes[lane].store(local, entry);
                    has_learnt = true;
                }
                if !lesson.has_lost_a_step && self.lanes[lane].column_numbers[local] != NO_COLUMN {
                    let entry = self.lanes[lane].entries[local];
                    let offer = lesson.rows[instance].offers.range().start + position;
                    has_learnt |= self.learn_cell(lesson, memo, entry, offer);
                }
                lane += 1;
            }
        }

        self.credit = self.credit.min(MOST_CREDIT);
        if !has_learnt {
            self.credit -= PENALTY;
        }
        self.credit > 0 && (self.cells.len() + self.chosen_cells.len()) * size_of::<Cell>() <= self.most_bytes
    }

    /// Adapts the tables to the state's layout and to its numbers of offers. Says whether they still fit.
    fn make_room_for(&mut self, lesson: Lesson) -> bool {
        let rows_and_lanes = || lesson.rows.iter().zip(&self.lane_counts);
        let has_enough_lanes = rows_and_lanes().all(|(row, &lanes)| lanes_needed(row) <= lanes);
        if lesson.layout.stamp == self.stamp && has_enough_lanes {
            return true;
        }

        let lane_counts = rows_and_lanes().map(|(row, &lanes)| lanes_needed(row).max(lanes)).collect();
        self.resize(lesson.layout, lane_counts)
    }

    /// Says whether it has learnt anything.
    fn learn_tick(&mut self, lesson: Lesson, memo: &Memo, instance: usize) -> bool {
        let local = lesson.locals[instance];
        let row = lesson.rows[instance];
        let tick = &mut self.ticks[instance][local as usize];
        if tick.is_plain || row.after_tick > lesson.layout.fields[instance].mask {
            return false;
        }

        let offers = &memo.offers[row.offers.range()];
        let has_due_output = offers.iter().any(|offer| offer.when == Urgency::Due && !offer.receivers.is_empty());
        if has_due_output {
            return false;
        }

        *tick = Tick { change: local ^ row.after_tick, is_plain: true, is_final: row.is_final() == Ok(true) };
        true
    }

    /// The entry for the offer at a position of an instance's row; `None` if it cannot be settled yet.
    fn new_entry(&mut self, lesson: Lesson, memo: &Memo, instance: usize, position: usize) -> Option<NewEntry> {
        let row = lesson.rows[instance];
        let offers = &memo.offers[row.offers.range()];
        if row.fault().is_some() || offers.len() > self.lane_counts[instance] {
            return Some(NewEntry::without_step(SPECIAL));
        }
        let Some(offer) = offers.get(position) else { return Some(NewEntry::without_step(REFUSED)) };
        let Ok(next) = offer.next else { return Some(NewEntry::without_step(SPECIAL)) };
        let receivers = &memo.model.receivers()[offer.receivers.range()];
        if offer.strength.can_drop() || receivers.len() > 1 {
            return Some(NewEntry::without_step(SPECIAL));
        }
        if next > lesson.layout.fields[instance].mask {
            return None;
        }

        let change = lesson.locals[instance] ^ next;
        let entry = Entry { change, is_urgent: offer.when.holds_up_time(), ..Entry::default() };
        match receivers.first() {
            None if lesson.has_lost_a_step => None,
            None => {
                let first_cell = self.internal_cell(offer.label);
                Some(NewEntry { entry: Entry { first_cell, ..entry }, column_number: NO_COLUMN })
            }
            Some(receiver) => {
                let receiver = receiver.instance as usize;
                let field = lesson.layout.fields[receiver];
                let column = self.column_of(offer.label, receiver, field);
                let entry = entry.with_column(&self.columns[column], field);
                Some(NewEntry { entry, column_number: column as u32 + 1 })
            }
        }
    }

    /// The position of an internal step's cell, which is added if it is new.
    fn internal_cell(&mut self, label: LabelId) -> u32 {
        if let Some(&position) = self.internal_cells.get(&label) {
            return position;
        }

        let position = self.cells.len() as u32;
        self.cells.push(Cell { change: 0, code: label + FIRST_LABEL });
        self.internal_cells.insert(label, position);
        position
    }

    /// The position of an offer's column, which is added if it is new.
    fn column_of(&mut self, offer: LabelId, receiver: usize, field: KeyField) -> usize {
        if let Some(position) = self.columns.get_index_of(&offer) {
            return position;
        }

        let start = self.cells.len();
        let end = start + field.mask as usize + 1;
        self.cells.resize(end, Cell::default());
        self.columns.insert(offer, Column { receiver, cells: start..end });
        self.columns.len() - 1
    }

    /// Learns the answer to the `offer` at this position of the memo. Says whether it was unknown.
    fn learn_cell(&mut self, lesson: Lesson, memo: &mut Memo, entry: Entry, offer: usize) -> bool {
        let offer = memo.offers[offer];
        let receiver = memo.model.receivers()[offer.receivers.range().start];
        let local = lesson.locals[receiver.instance as usize];
        let position = entry.first_cell as usize + local as usize;
        if self.cells[position].code != UNKNOWN {
            return false;
        }

        let field = lesson.layout.fields[receiver.instance as usize];
        self.cells[position] = self.new_cell(memo, offer.label, receiver, local, field);
        true
    }

    /// `local` and `field` are the receiver's.
    fn new_cell(
        &mut self,
        memo: &mut Memo,
        offer: LabelId,
        receiver: Receiver,
        local: LocalId,
        field: KeyField,
    ) -> Cell {
        let answer = memo.answer(receiver, local);
        if answer.fault.is_some() || answer.replies.range().len() > MOST_CHOICES {
            return Cell::without_step(SPECIAL);
        }

        let first = self.chosen_cells.len();
        for reply in &memo.replies[answer.replies.range()] {
            let Some(next) = reply.next.ok().filter(|&next| !reply.strength.can_drop() && next <= field.mask) else {
                self.chosen_cells.truncate(first);
                return Cell::without_step(SPECIAL);
            };
            let label =
                memo.model.label_with(offer, Participant { instance: receiver.instance, variant: reply.variant });
            self.chosen_cells.push(Cell { change: local ^ next, code: label + FIRST_LABEL });
        }

        match self.chosen_cells.len() - first {
            0 => Cell::without_step(REFUSED),
            1 => self.chosen_cells.swap_remove(first),
            count => {
                self.widest_choice = self.widest_choice.max(count);
                self.choices.push(first as u32..self.chosen_cells.len() as u32);
                Cell { change: self.choices.len() as u32 - 1, code: CHOICE }
            }
        }
    }
}

/// A row with too many offers needs just one lane, to say that it is special.
fn lanes_needed(row: &Row) -> usize {
    let offers = row.offers.range().len();
    if offers <= MOST_LANES { offers } else { 1 }
}
