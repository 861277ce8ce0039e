//! What a claim can see of a position. Positions that look alike get the same result, which is remembered.

use super::Position;

use crate::bytecode::{Code, Input, Topic};
use crate::model::{LabelId, LocalId, System, ticks_in};
use crate::store::{Cache, Interner, KeyField, Layout, grown_to};
use crate::vm::{Event, Vm};
use hashbrown::HashSet;
use indexmap::IndexSet;
use std::collections::BTreeMap;

/// The part of one instance that is read.
struct Window {
    instance: u32,
    inputs: Vec<Input>,
    /// By local state: the number of what is seen there, plus 1.
    by_local: Vec<u32>,
    seen: Interner,
    /// Where that number goes in a key of the cache.
    field: KeyField,
}

/// What is seen of a step.
#[derive(PartialEq, Eq, Hash)]
struct StepClass {
    events: Vec<Event>,
    /// How many times in a row the step is taken, which is more than once in a leap.
    repeats: u32,
}

pub struct Projection<'s> {
    system: &'s System<'s>,
    windows: Vec<Window>,
    topics: HashSet<Topic>,
    /// By label: the number of its class, plus 1.
    by_label: Vec<u32>,
    classes: IndexSet<StepClass>,
    cache: Cache,
    /// For the position last recalled: a word for the monitor's state and the step's class, then the windows.
    key: Vec<u64>,
    /// Scratch space.
    cells: Vec<i64>,
}

/// Enough bits to number all that can be seen through these inputs.
fn window_width(system: &System, inputs: &[Input]) -> u32 {
    let mut bits = 0;
    for input in inputs {
        bits += system.types().cell_ranges(input.source_type).iter().map(|cell| cell.bits()).sum::<u32>();
    }
    bits.min(32)
}

impl<'s> Projection<'s> {
    /// Sees all that any of the pieces of code reads.
    pub fn new<'c>(system: &'s System<'s>, codes: impl IntoIterator<Item = &'c Code>) -> Self {
        // There may be thousands of claims, each with a projection for each thread.
        system.budget.abandon_if_overdue();
        let mut inputs_by_instance = BTreeMap::<u32, Vec<Input>>::new();
        let mut topics = HashSet::new();
        for code in codes {
            for input in &code.inputs {
                inputs_by_instance.entry(input.instance).or_default().push(*input);
            }
            topics.extend(code.subscriptions.iter().map(|subscription| subscription.topic));
        }

        let widths: Vec<u32> = inputs_by_instance.values().map(|inputs| window_width(system, inputs)).collect();
        let layout = Layout::new(&widths);
        let mut windows = Vec::new();
        for ((instance, inputs), &field) in inputs_by_instance.into_iter().zip(&layout.fields) {
            let field = KeyField { word: field.word + 1, ..field };
            windows.push(Window { instance, inputs, by_local: Vec::new(), seen: Interner::default(), field });
        }

        let words = if windows.is_empty() { 1 } else { 1 + layout.words };
        Projection {
            system,
            windows,
            topics,
            by_label: Vec::new(),
            classes: IndexSet::from([StepClass { events: Vec::new(), repeats: 1 }]),
            cache: Cache::new(words),
            key: vec![0; words],
            cells: Vec::new(),
        }
    }

    pub fn reads_state(&self) -> bool {
        !self.windows.is_empty()
    }

    pub fn reads_clocks(&self) -> bool {
        let reads_a_clock = |input: &Input| {
            let first = usize::from(input.source);
            let registers = first..first + self.system.types().cells(input.source_type);
            let clocks = &self.system.program.module_of(input.instance).clocks;
            clocks.iter().any(|clock| registers.contains(&clock.register.into()))
        };
        self.windows.iter().flat_map(|window| &window.inputs).any(reads_a_clock)
    }

    pub fn forget(&mut self) {
        for window in &mut self.windows {
            window.by_local = Vec::new();
            window.seen = Interner::default();
        }
        self.by_label = Vec::new();
        self.cache = Cache::new(self.key.len());
        self.classes.truncate(1);
    }

    #[inline(always)]
    fn class(&mut self, label: LabelId) -> u32 {
        match self.by_label.get(label as usize) {
            Some(&class) if class > 0 => class - 1,
            _ => self.classify(label),
        }
    }

    #[cold]
    fn classify(&mut self, label: LabelId) -> u32 {
        let mut events = self.system.events(label);
        events.retain(|event| self.topics.contains(&event.topic));
        let (class, _) = self.classes.insert_full(StepClass { events, repeats: ticks_in(label).max(1) });
        *grown_to(&mut self.by_label, label as usize) = class as u32 + 1;
        class as u32
    }

    /// The result remembered for a position that looks like this one, with the monitor in `state`.
    #[inline(always)]
    pub fn recall(&mut self, state: u32, position: Position) -> Option<u32> {
        let head = u64::from(state) << 32 | u64::from(self.class(position.label));
        self.key[0] = head;
        if self.windows.is_empty() {
            return self.cache.get(&[head]);
        }

        // The usual key has two words, and is put together in registers.
        if self.key.len() == 2 {
            let mut seen = 0;
            for window in &mut self.windows {
                seen |= window.key_bits(self.system, position, &mut self.cells);
            }
            self.key[1] = seen;
            return self.cache.get(&[head, seen]);
        }

        self.key[1..].fill(0);
        for window in &mut self.windows {
            let bits = window.key_bits(self.system, position, &mut self.cells);
            self.key[window.field.word as usize] |= bits;
        }
        self.cache.get(&self.key)
    }

    /// Keeps the result for the position last recalled.
    pub fn remember(&mut self, result: u32) -> u32 {
        self.cache.put(&self.key, result);
        result
    }

    /// Puts what is seen of the position last recalled into the registers, and gives its events.
    /// Only for a projection of one piece of code.
    pub fn load(&self, vm: &mut Vm) -> &[Event] {
        let types = self.system.types();
        for window in &self.windows {
            let mut cells: &[i64] = bytemuck::cast_slice(window.seen.get(window.field.get(&self.key)));
            for input in &window.inputs {
                vm.write_input(types, input, cells);
                cells = &cells[types.cells(input.source_type)..];
            }
        }
        &self.recalled_class().events
    }

    /// How many steps that look alike led to the position last recalled.
    pub fn repeats(&self) -> u32 {
        self.recalled_class().repeats
    }

    fn recalled_class(&self) -> &StepClass {
        &self.classes[self.key[0] as u32 as usize]
    }
}

impl Window {
    /// The number of what is seen of the position, shifted to its place in a word of the cache's key.
    #[inline(always)]
    fn key_bits(&mut self, system: &System, position: Position, cells: &mut Vec<i64>) -> u64 {
        let local = position.layout.fields[self.instance as usize].get(position.key);
        let seen = match self.by_local.get(local as usize) {
            Some(&seen) if seen > 0 => seen - 1,
            _ => self.look(system, local, cells),
        };
        u64::from(seen) << self.field.shift
    }

    /// Numbers what is seen of a local state.
    #[cold]
    fn look(&mut self, system: &System, local: LocalId, cells: &mut Vec<i64>) -> u32 {
        system.locals_of(self.instance).read_cells(local, cells);
        let first_seen = cells.len();
        for input in &self.inputs {
            let first = input.source as usize;
            cells.extend_from_within(first..first + system.types().cells(input.source_type));
        }

        let seen = self.seen.intern(bytemuck::cast_slice(&cells[first_seen..]));
        *grown_to(&mut self.by_local, local as usize) = seen + 1;
        seen
    }
}
