//! Flat tables for the common state: plain rendezvous with one receiver, and no priority or fault.
//!
//! Such a state is expanded by a fixed sequence of look-ups, with hardly a branch that depends on the data.
//! Anything else is left to the [`super::Stepper`], from whose memo the tables are filled.
//!
//! A step takes two look-ups. The starter's local state picks an [`Entry`] of a [`Lane`], and the receiver's picks a
//! [`Cell`] of that entry's [`Column`]. Each says which bits of the key to flip.

mod batch;
mod learning;
mod lookup;
mod resizing;

pub use batch::Served;
pub use learning::Lesson;

use crate::bytecode::{Automaton, Instr, Program, Trigger};
use crate::model::LabelId;
use crate::store::KeyField;
use hashbrown::HashMap;
use indexmap::IndexMap;
use std::ops::Range;

/// Larger tables are mostly empty, and miss the cache more often than the memo does.
const MOST_BYTES: usize = 16 << 20;
const FIRST_CREDIT: i64 = 20_000;

/// What becomes of an offer, given its receiver's local state.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// The receiver's number before, xor after. For a [`CHOICE`], a position in the list of those.
    change: u32,
    /// A label plus [`FIRST_LABEL`], or one of the codes below it.
    code: u32,
}

/// Not learnt yet.
const UNKNOWN: u32 = 0;
/// More than the tables can express, so the state is left to the rules.
const SPECIAL: u32 = 1;
/// There is no step.
const REFUSED: u32 = 2;
/// The receiver can take the message in several ways, as a lossy medium can. From here on, a code stands for steps.
const CHOICE: u32 = 3;
const FIRST_LABEL: u32 = 4;

/// Room is made for so many steps for each offer.
const MOST_CHOICES: usize = 8;

impl Cell {
    fn without_step(code: u32) -> Self {
        Cell { change: 0, code }
    }
}

/// The cells of one offer: one for each local state of its receiver.
struct Column {
    receiver: usize,
    cells: Range<usize>,
}

/// One offer of one local state. All zero while unknown, which leads to the cell that says so.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// The starter's number before, xor after.
    change: u32,
    first_cell: u32,
    /// With `word` and `shift`, the receiver's field. Without a receiver it is empty, and so always reads as 0.
    mask: u32,
    word: u8,
    shift: u8,
    is_urgent: bool,
}

impl Entry {
    /// Leads to one of the first three cells, each of which holds its own position as its code.
    fn without_step(code: u32) -> Self {
        Entry { first_cell: code, ..Entry::default() }
    }

    fn with_column(self, column: &Column, receiver: KeyField) -> Self {
        Entry {
            first_cell: column.cells.start as u32,
            mask: receiver.mask,
            word: receiver.word as u8,
            shift: receiver.shift as u8,
            ..self
        }
    }
}

/// The n-th offer of an instance, for each of its local states.
#[derive(Default)]
struct Lane {
    field: KeyField,
    entries: Vec<Entry>,
    /// For each entry: the position of its column plus 1, or [`NO_COLUMN`].
    column_numbers: Vec<u32>,
    /// These two speak of the offers that can be taken.
    has_urgent_offers: bool,
    has_offers_that_may_wait: bool,
}

/// For an entry without a receiver.
const NO_COLUMN: u32 = 0;

/// What a tick does to one local state.
#[derive(Clone, Copy, Default)]
struct Tick {
    /// The number before, xor after.
    change: u32,
    /// Whether it is learnt, and no output is due whose refusal would have to be reported.
    is_plain: bool,
    is_final: bool,
}

pub struct FlatTables {
    /// That of the layout for which the tables are arranged.
    stamp: u64,
    /// Those of the first instance, then those of the second, and so on.
    lanes: Vec<Lane>,
    /// By instance.
    lane_counts: Vec<usize>,
    /// By instance and local state.
    ticks: Vec<Vec<Tick>>,
    cells: Vec<Cell>,
    /// For each [`CHOICE`], a cell for each of its steps.
    choices: Vec<Range<u32>>,
    chosen_cells: Vec<Cell>,
    /// The most steps that any cell stands for.
    widest_choice: usize,
    /// By the label of an offer.
    columns: IndexMap<LabelId, Column, foldhash::fast::RandomState>,
    /// By the label of an internal step: the position of its one cell.
    internal_cells: HashMap<LabelId, u32>,
    most_bytes: usize,
    /// Falls with each state that the tables will never serve, and rises with each that they do.
    credit: i64,
    /// For the batch at hand, by lane: the states in which its offer is taken.
    taken: Vec<u64>,
}

impl FlatTables {
    pub fn new(program: &Program, bytes: usize) -> Self {
        let instances = 0..program.instances.len() as u32;
        let lane_counts = instances.map(|instance| usize::from(can_start_steps(program.module_of(instance)))).collect();
        FlatTables {
            stamp: 0,
            lanes: Vec::new(),
            lane_counts,
            ticks: vec![Vec::new(); program.instances.len()],
            cells: [UNKNOWN, SPECIAL, REFUSED].map(Cell::without_step).into(),
            choices: Vec::new(),
            chosen_cells: Vec::new(),
            widest_choice: 1,
            columns: IndexMap::default(),
            internal_cells: HashMap::new(),
            most_bytes: bytes.min(MOST_BYTES),
            credit: FIRST_CREDIT,
            taken: Vec::new(),
        }
    }
}

fn can_start_steps(module: &Automaton) -> bool {
    let only_listens =
        module.transitions.iter().all(|transition| matches!(transition.trigger, Trigger::Message { .. }));
    !only_listens || module.code.instructions.contains(&Instr::Park)
}
