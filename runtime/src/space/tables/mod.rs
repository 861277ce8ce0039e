//! Flat tables for the common state: plain rendezvous with at most one taker, and no priority or fault.
//!
//! Such a state is expanded by a fixed sequence of look-ups with no branch that depends on the data.
//! Anything else is left to the [`super::Stepper`], from whose memo the tables are filled.

mod batch;

pub use batch::Served;

use super::memo::{Memo, Row};
use super::successors::Successors;
use crate::bytecode::{Instr, Program, Trigger};
use crate::model::{LabelId, LocalId, Participant, TICK, Urgency};
use crate::store::{KeyField, Layout};
use hashbrown::HashMap;

/// An instance with more offers than this in one state is not worth padding the others for.
const MOST_LANES: usize = 12;
const MOST_WORDS: usize = 4;
/// Larger tables are mostly empty, and miss the cache more often than the memo does.
const MOST_BYTES: usize = 16 << 20;

/// What becomes of an offer, given its receiver's local state.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// The receiver's number before, xor after.
    change: u32,
    /// A label plus [`FIRST_LABEL`], or one of the three codes below it.
    code: u32,
}

const UNKNOWN: u32 = 0;
const SPECIAL: u32 = 1;
const REFUSED: u32 = 2;
const FIRST_LABEL: u32 = 3;

/// One offer of one local state. All zero while unknown; the first cells hold the three codes.
#[derive(Clone, Copy, Default)]
struct Entry {
    change: u32,
    /// Where its cells start, one for each local state of the receiver.
    column: u32,
    mask: u32,
    word: u8,
    shift: u8,
    is_urgent: bool,
}

/// The n-th offer of an instance, for each of its local states.
struct Lane {
    field: KeyField,
    entries: Vec<Entry>,
    /// For each entry, its position in `columns` plus 1, or 0 if it has no receiver.
    columns: Vec<u32>,
    /// Whether any offer that can be taken is not urgent, and whether any is.
    urgency: [bool; 2],
}

#[inline(always)]
fn read<const WORDS: usize>(key: &[u64; WORDS], word: u32, shift: u32, mask: u32) -> usize {
    ((key[if WORDS == 1 { 0 } else { word as usize }] >> shift) as u32 & mask) as usize
}

/// Flips bits of one word, without indexing by a number that is known only at run time.
#[inline(always)]
fn flip<const WORDS: usize>(key: [u64; WORDS], word: u32, bits: u64) -> [u64; WORDS] {
    std::array::from_fn(|at| if WORDS == 1 || at == word as usize { key[at] ^ bits } else { key[at] })
}

impl Lane {
    /// Where this lane's offer leads, the code of its cell, and whether it is urgent.
    #[inline(always)]
    fn follow<const WORDS: usize>(&self, key: &[u64; WORDS], cells: &[Cell]) -> ([u64; WORDS], u32, bool) {
        let entry = &self.entries[read(key, self.field.word, self.field.shift, self.field.mask)];
        let cell = cells[entry.column as usize + read(key, entry.word.into(), entry.shift.into(), entry.mask)];
        let moved = flip(*key, self.field.word, u64::from(entry.change) << self.field.shift);
        (flip(moved, entry.word.into(), u64::from(cell.change) << entry.shift), cell.code, entry.is_urgent)
    }
}

#[derive(Clone, Copy, Default)]
struct Tick {
    change: u32,
    is_plain: bool,
    is_final: bool,
}

pub struct FlatTables {
    stamp: u64,
    lanes: Vec<Lane>,
    /// By instance: how many lanes it has, and its ticks by local state.
    lane_counts: Vec<usize>,
    ticks: Vec<Vec<Tick>>,
    cells: Vec<Cell>,
    /// By the label of an offer: the receiver, and where the cells start.
    columns: indexmap::IndexMap<LabelId, (u32, std::ops::Range<usize>), foldhash::fast::RandomState>,
    /// The cell of each internal step.
    internal: HashMap<LabelId, u32>,
    bytes: usize,
    /// Falls with each state that the tables will never serve, and rises with each that they do.
    credit: i64,
    /// For the batch at hand, by lane: the states in which its offer is taken.
    taken: Vec<u64>,
}

fn coded(code: u32) -> Entry {
    Entry { column: code, ..Entry::default() }
}

impl FlatTables {
    pub fn new(program: &Program, bytes: usize) -> Self {
        let is_active = |instance| {
            let module = program.module_of(instance);
            let starts =
                module.transitions.iter().any(|transition| !matches!(transition.trigger, Trigger::Message { .. }));
            starts || module.code.instructions.contains(&Instr::Park)
        };
        FlatTables {
            stamp: 0,
            lanes: Vec::new(),
            lane_counts: (0..program.instances.len() as u32).map(|instance| is_active(instance).into()).collect(),
            ticks: vec![Vec::new(); program.instances.len()],
            cells: [UNKNOWN, SPECIAL, REFUSED].map(|code| Cell { change: 0, code }).into(),
            columns: Default::default(),
            internal: HashMap::new(),
            bytes: bytes.min(MOST_BYTES),
            credit: 20_000,
            taken: Vec::new(),
        }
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
        out.make_room(self.lanes.len() + 1, WORDS);
        let keys = &mut out.keys.as_chunks_mut::<WORDS>().0[out.len..][..self.lanes.len() + 1];
        let labels = &mut out.labels[out.len..][..self.lanes.len() + 1];
        let mut count = 0;
        let mut least_code = REFUSED;
        let mut is_urgent = false;
        for lane in &self.lanes {
            let (successor, code, urges) = lane.follow(&key, &self.cells);
            keys[count] = successor;
            labels[count] = code.wrapping_sub(FIRST_LABEL);
            count += usize::from(code >= FIRST_LABEL);
            is_urgent |= (code >= FIRST_LABEL) & urges;
            least_code = least_code.min(code);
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
    fn tick<const WORDS: usize>(&self, layout: &Layout, key: &[u64; WORDS], has_steps: bool) -> Option<[u64; WORDS]> {
        let mut successor = *key;
        let mut is_plain = true;
        let mut is_final = true;
        for (field, ticks) in layout.fields.iter().zip(&self.ticks) {
            let tick = ticks[read(key, field.word, field.shift, field.mask)];
            successor = flip(successor, field.word, u64::from(tick.change) << field.shift);
            is_plain &= tick.is_plain;
            is_final &= tick.is_final;
        }
        (is_plain && (has_steps || is_final || successor != *key)).then_some(successor)
    }

    /// Takes in what the memo knows of the state that was just expanded. Its steps are learnt only
    /// `if_taken`. Returns whether the tables are still worth keeping.
    pub fn learn(
        &mut self,
        layout: &Layout,
        memo: &mut Memo,
        (locals, rows): (&[LocalId], &[Row]),
        if_taken: bool,
    ) -> bool {
        if memo.has_uncached {
            self.credit -= 2;
            return self.credit > 0;
        }
        let needs = |row: &Row| Some(row.offers.range().len()).filter(|&count| count <= MOST_LANES).unwrap_or(1);
        if layout.stamp != self.stamp || rows.iter().zip(&self.lane_counts).any(|(row, &lanes)| needs(row) > lanes) {
            let lane_counts = rows.iter().zip(&self.lane_counts).map(|(row, &lanes)| needs(row).max(lanes)).collect();
            if !self.rearrange(layout, lane_counts) {
                return false;
            }
        }
        let mut first_lane = 0;
        let mut has_learnt = false;
        for (instance, (&local, row)) in locals.iter().zip(rows).enumerate() {
            let field = layout.fields[instance];
            let tick = &mut self.ticks[instance][local as usize];
            let is_plain = !tick.is_plain
                && row.after_tick <= field.mask
                && !memo.offers[row.offers.range()]
                    .iter()
                    .any(|offer| offer.when == Urgency::Due && !offer.receivers.is_empty());
            if is_plain {
                *tick = Tick { change: local ^ row.after_tick, is_plain, is_final: row.is_final() == Ok(true) };
                has_learnt = true;
            }
            for position in 0..self.lane_counts[instance] {
                let lane = first_lane + position;
                if self.lanes[lane].entries[local as usize].column == UNKNOWN {
                    let Some((entry, column)) = self.entry(layout, memo, (instance, local, row), position, if_taken)
                    else {
                        continue;
                    };
                    (self.lanes[lane].entries[local as usize], self.lanes[lane].columns[local as usize]) =
                        (entry, column);
                    self.lanes[lane].urgency[usize::from(entry.is_urgent)] |= entry.column >= FIRST_LABEL;
                    has_learnt = true;
                }
                if if_taken && self.lanes[lane].columns[local as usize] > 0 {
                    let entry = self.lanes[lane].entries[local as usize];
                    let offer = memo.offers[row.offers.range().start + position];
                    let target = memo.model.receivers()[offer.receivers.range().start];
                    let receiver = locals[target.instance as usize];
                    let field = layout.fields[target.instance as usize];
                    let cell = &mut self.cells[entry.column as usize + receiver as usize];
                    if cell.code == UNKNOWN {
                        let replies = memo.answer(target, receiver);
                        *cell = match (replies.fault, &memo.replies[replies.replies.range()]) {
                            (None, []) => Cell { change: 0, code: REFUSED },
                            (None, &[reply])
                                if !reply.strength.can_drop() && reply.next.is_ok_and(|next| next <= field.mask) =>
                            {
                                let label = memo.model.label_with(
                                    offer.label,
                                    Participant { instance: target.instance, variant: reply.variant },
                                );
                                Cell { change: receiver ^ reply.next.unwrap_or(0), code: label + FIRST_LABEL }
                            }
                            _ => Cell { change: 0, code: SPECIAL },
                        };
                        has_learnt = true;
                    }
                }
            }
            first_lane += self.lane_counts[instance];
        }
        self.credit = self.credit.min(1_000_000) - if has_learnt { 0 } else { 2 };
        self.credit > 0 && self.cells.len() * size_of::<Cell>() <= self.bytes
    }

    /// `None` if it cannot be settled yet.
    fn entry(
        &mut self,
        layout: &Layout,
        memo: &Memo,
        (instance, local, row): (usize, LocalId, &Row),
        position: usize,
        is_taken: bool,
    ) -> Option<(Entry, u32)> {
        let offers = &memo.offers[row.offers.range()];
        if row.fault().is_some() || offers.len() > self.lane_counts[instance] {
            return Some((coded(SPECIAL), 0));
        }
        let Some(offer) = offers.get(position) else { return Some((coded(REFUSED), 0)) };
        let (Ok(next), false, targets @ ([] | [_])) =
            (offer.next, offer.strength.can_drop(), &memo.model.receivers()[offer.receivers.range()])
        else {
            return Some((coded(SPECIAL), 0));
        };
        if next > layout.fields[instance].mask {
            return None;
        }
        let entry = Entry { change: local ^ next, is_urgent: offer.when.holds_up_time(), ..Entry::default() };
        let Some(target) = targets.first() else {
            if !is_taken {
                return None;
            }
            let column = *self.internal.entry(offer.label).or_insert_with(|| {
                self.cells.push(Cell { change: 0, code: offer.label + FIRST_LABEL });
                self.cells.len() as u32 - 1
            });
            return Some((Entry { column, ..entry }, 0));
        };
        let field = layout.fields[target.instance as usize];
        let column = self.columns.entry(offer.label);
        let number = column.index() as u32 + 1;
        let (_, cells) = column.or_insert_with(|| {
            let start = self.cells.len();
            self.cells.resize(start + field.mask as usize + 1, Cell::default());
            (target.instance, start..self.cells.len())
        });
        Some((aimed(entry, cells.start, field), number))
    }

    /// Moves to another layout or to more lanes, and keeps what is known. Returns whether the tables fit.
    fn rearrange(&mut self, layout: &Layout, lane_counts: Vec<usize>) -> bool {
        let size = |instance: usize| layout.fields[instance].mask as usize + 1;
        let entries: usize =
            lane_counts.iter().enumerate().map(|(instance, lanes)| size(instance) * (1 + lanes * 3)).sum();
        let cells: usize = self.columns.values().map(|column| size(column.0 as usize)).sum();
        if layout.words > MOST_WORDS || (entries + cells) * 8 > self.bytes {
            return false;
        }
        // Another search may bring a narrower layout, in which a known step need not fit.
        if self.ticks.iter().enumerate().any(|(instance, ticks)| ticks.len() > size(instance)) {
            self.lanes.clear();
            self.columns.clear();
            self.ticks.iter_mut().for_each(Vec::clear);
        }
        for (receiver, cells) in
            self.columns.values_mut().filter(|(receiver, cells)| cells.len() < size(*receiver as usize))
        {
            let start = self.cells.len();
            self.cells.extend_from_within(cells.clone());
            self.cells.resize(start + size(*receiver as usize), Cell::default());
            *cells = start..self.cells.len();
        }
        let mut old_lanes = std::mem::take(&mut self.lanes).into_iter();
        for (instance, (&before, &after)) in self.lane_counts.iter().zip(&lane_counts).enumerate() {
            self.ticks[instance].resize(size(instance), Tick::default());
            for position in 0..after {
                let field = layout.fields[instance];
                let old = if position < before { old_lanes.next() } else { None };
                let mut lane = Lane {
                    field,
                    ..old.unwrap_or(Lane { field, entries: Vec::new(), columns: Vec::new(), urgency: [false; 2] })
                };
                lane.entries.resize(size(instance), Entry::default());
                lane.columns.resize(size(instance), 0);
                for (entry, column) in lane.entries.iter_mut().zip(&lane.columns).filter(|(_, column)| **column > 0) {
                    let (receiver, cells) = &self.columns[*column as usize - 1];
                    *entry = aimed(*entry, cells.start, layout.fields[*receiver as usize]);
                }
                self.lanes.push(lane);
            }
        }
        self.lane_counts = lane_counts;
        self.stamp = layout.stamp;
        true
    }
}

fn aimed(entry: Entry, column: usize, receiver: KeyField) -> Entry {
    Entry {
        column: column as u32,
        mask: receiver.mask,
        word: receiver.word as u8,
        shift: receiver.shift as u8,
        ..entry
    }
}
