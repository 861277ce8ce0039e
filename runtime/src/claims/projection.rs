//! What a claim can see of a position. Positions that look alike get the same result, which is remembered.

use super::Position;
use super::cache::Cache;
use crate::bytecode::{Code, Input, Topic};
use crate::model::{LabelId, LocalId, System, ticks_in};
use crate::store::{Interner, KeyField, Layout, grown_to};
use crate::vm::{Event, Vm};
use indexmap::IndexSet;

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

pub struct Projection<'s> {
    system: &'s System<'s>,
    windows: Vec<Window>,
    topics: hashbrown::HashSet<Topic>,
    /// By label: the number of its events of interest, plus 1.
    by_label: Vec<u32>,
    /// With how many times in a row the step is taken, which is more than once in a leap.
    events: IndexSet<(Vec<Event>, u32)>,
    cache: Cache,
    /// The monitor's state and the events, then the windows.
    key: Vec<u64>,
    cells: Vec<i64>,
}

impl<'s> Projection<'s> {
    /// Sees all that any of the pieces of code reads.
    pub fn new<'c>(system: &'s System<'s>, codes: impl IntoIterator<Item = &'c Code>) -> Self {
        let mut inputs = std::collections::BTreeMap::<u32, Vec<Input>>::new();
        let mut topics = hashbrown::HashSet::new();
        for code in codes {
            for input in &code.inputs {
                inputs.entry(input.instance).or_default().push(*input);
            }
            topics.extend(code.subscriptions.iter().map(|subscription| subscription.topic));
        }
        let bits =
            |input: &Input| system.types().cell_ranges(input.source_type).iter().map(|cell| cell.bits()).sum::<u32>();
        let widths: Vec<u32> = inputs.values().map(|inputs| inputs.iter().map(bits).sum::<u32>().min(32)).collect();
        let layout = Layout::new(&widths);
        let window = |((instance, inputs), field): (_, &KeyField)| Window {
            instance,
            inputs,
            by_local: Vec::new(),
            seen: Interner::default(),
            field: KeyField { word: field.word + 1, ..*field },
        };
        let windows: Vec<Window> = inputs.into_iter().zip(&layout.fields).map(window).collect();
        let words = if windows.is_empty() { 1 } else { 1 + layout.words };
        let events = IndexSet::from([(Vec::new(), 1)]);
        Projection {
            system,
            windows,
            topics,
            by_label: Vec::new(),
            events,
            cache: Cache::new(words),
            key: vec![0; words],
            cells: Vec::new(),
        }
    }

    pub fn reads_state(&self) -> bool {
        !self.windows.is_empty()
    }

    pub fn forget(&mut self) {
        for window in &mut self.windows {
            (window.by_local, window.seen) = Default::default();
        }
        self.by_label = Vec::new();
        self.cache = Cache::new(self.key.len());
        self.events.truncate(1);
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
        let class = self.events.insert_full((events, ticks_in(label).max(1))).0 as u32;
        self.by_label.resize(self.by_label.len().max(label as usize + 1), 0);
        self.by_label[label as usize] = class + 1;
        class
    }

    /// The result remembered for a position that looks like this one, with the monitor in `state`.
    #[inline(always)]
    pub fn recall(&mut self, state: u32, position: Position) -> Option<u32> {
        let head = u64::from(state) << 32 | u64::from(self.class(position.label));
        self.key[0] = head;
        if self.windows.is_empty() {
            return self.cache.get(&[head]);
        }
        let mut first = 0;
        let is_short = self.key.len() == 2;
        if !is_short {
            self.key[1..].fill(0);
        }
        for window in &mut self.windows {
            let local = position.layout.fields[window.instance as usize].get(position.key);
            let seen = match window.by_local.get(local as usize) {
                Some(&seen) if seen > 0 => seen - 1,
                _ => window.look(self.system, local, &mut self.cells),
            };
            *if is_short { &mut first } else { &mut self.key[window.field.word as usize] } |=
                u64::from(seen) << window.field.shift;
        }
        if is_short {
            self.key[1] = first;
            return self.cache.get(&[head, first]);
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
                vm.show(types, input, cells);
                cells = &cells[types.cells(input.source_type)..];
            }
        }
        &self.events[self.key[0] as u32 as usize].0
    }

    /// How many steps that look alike led to the position last recalled.
    pub fn repeats(&self) -> u32 {
        self.events[self.key[0] as u32 as usize].1
    }
}

impl Window {
    #[cold]
    fn look(&mut self, system: &System, local: LocalId, cells: &mut Vec<i64>) -> u32 {
        system.locals_of(self.instance).read_cells(local, cells);
        let all = cells.len();
        for input in &self.inputs {
            let first = input.source as usize;
            cells.extend_from_within(first..first + system.types().cells(input.source_type));
        }

        let seen = self.seen.intern(bytemuck::cast_slice(&cells[all..]));
        *grown_to(&mut self.by_local, local as usize) = seen + 1;
        seen
    }
}
