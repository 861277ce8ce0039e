//! The numbers of one module's locations and local states.

use super::dispatch::Dispatch;
use super::machine::Effect;
use super::timers::Valuation;
use crate::bytecode::{Automaton, CONTROL, CellRange, Delay, Instr, Packer, Types, Unpacker};
use crate::store::Interner;
use parking_lot::Mutex;

/// The number of a location: the control state, the variables, which timers run, and any parked body.
pub type Location = u32;

/// The number of a [`LocalState`]. In a module without timers it is that of the location.
pub type LocalId = u32;

/// All the state of one instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocalState {
    pub location: Location,
    pub valuation: Valuation,
}

/// A packed local state begins with the number of its location.
const LOCATIONS: CellRange = CellRange { low: 0, high: Location::MAX as i64 };

#[derive(Default)]
pub struct LocalStates {
    cells: Vec<CellRange>,
    delays: Vec<Delay>,
    /// No number can need more.
    pub most_bits: u32,
    /// It is kept here so that all machines of the module share one.
    pub(super) dispatch: Dispatch,
    /// Each begins with the control state and the variables, packed.
    pub(super) locations: Mutex<Interner>,
    /// Stays empty in a module without timers.
    timed: Mutex<TimedStates>,
}

#[derive(Default)]
struct TimedStates {
    numbers: Interner,
    /// Room for packing one.
    words: Vec<u64>,
}

/// Local states of one module that wait for their numbers. Looking many up at once hides the misses of the cache.
#[derive(Clone, Default)]
pub struct PostponedStates {
    words: Vec<u64>,
    count: u32,
    /// Room for packing one.
    packing: Vec<u64>,
    /// By placeholder, once they have been numbered.
    pub numbers: Vec<LocalId>,
}

impl LocalStates {
    pub fn new(automaton: &Automaton, types: &Types) -> Self {
        let can_park = automaton.code.instructions.contains(&Instr::Park);
        LocalStates {
            most_bits: if can_park { LocalId::BITS } else { automaton.bits_at_rest() },
            cells: automaton.cells.clone(),
            delays: automaton.timers.clone(),
            dispatch: Dispatch::new(automaton, types),
            ..Self::default()
        }
    }

    #[inline]
    pub fn has_timers(&self) -> bool {
        !self.delays.is_empty()
    }

    /// How many local states have a number.
    pub fn count(&self) -> usize {
        if self.has_timers() { self.timed.lock().numbers.count() } else { self.locations.lock().count() }
    }

    pub fn bytes(&self) -> usize {
        self.locations.lock().bytes() + self.timed.lock().numbers.bytes()
    }

    pub(super) fn forget(&self) {
        *self.locations.lock() = Interner::default();
        *self.timed.lock() = TimedStates::default();
    }

    #[inline]
    pub fn get(&self, local: LocalId) -> LocalState {
        if self.has_timers() {
            self.unpack(self.timed.lock().numbers.get(local))
        } else {
            LocalState { location: local, valuation: Valuation::default() }
        }
    }

    #[inline]
    pub fn location(&self, local: LocalId) -> Location {
        if !self.has_timers() {
            return local;
        }
        Unpacker::new(self.timed.lock().numbers.get(local)).take(LOCATIONS) as Location
    }

    pub fn number(&self, state: &LocalState) -> LocalId {
        if !self.has_timers() {
            return state.location;
        }
        let TimedStates { numbers, words } = &mut *self.timed.lock();
        self.pack(state.location, state.valuation.readings(), words);
        numbers.intern(words)
    }

    /// Where a move from `state` leads.
    #[inline]
    pub fn after_move(&self, state: &LocalState, effect: &Effect) -> LocalId {
        if !self.has_timers() {
            return effect.location;
        }
        let TimedStates { numbers, words } = &mut *self.timed.lock();
        self.pack(effect.location, state.valuation.after_resets(&effect.resets), words);
        numbers.intern(words)
    }

    /// The same for a move whose effect holds a placeholder for its location. Gives a placeholder too.
    #[inline]
    pub fn postpone_move(&self, state: &LocalState, effect: &Effect, postponed: &mut PostponedStates) -> LocalId {
        if !self.has_timers() {
            return effect.location;
        }
        self.pack(effect.location, state.valuation.after_resets(&effect.resets), &mut postponed.packing);
        postponed.words.extend(postponed.packing.iter().copied());
        postponed.count += 1;
        postponed.count - 1
    }

    /// Numbers all the states that were postponed. `locations` are those that the effects' placeholders stand for.
    pub fn number_postponed(&self, postponed: &mut PostponedStates, locations: &[Location]) {
        let PostponedStates { words, count, numbers, .. } = postponed;
        numbers.clear();
        if *count == 0 {
            numbers.extend_from_slice(locations);
            return;
        }

        let interner = &mut self.timed.lock().numbers;
        let length = words.len() / *count as usize;
        for state in words.chunks_exact_mut(length) {
            // The location is the low half of the first word.
            let placeholder = state[0] as Location;
            state[0] ^= u64::from(placeholder ^ locations[placeholder as usize]);
            interner.prefetch(state);
        }
        for state in words.chunks_exact(length) {
            numbers.push(interner.intern(state));
        }
        words.clear();
        *count = 0;
    }

    #[inline]
    pub fn after_ticks(&self, state: &LocalState, ticks: u32) -> LocalId {
        if !self.has_timers() {
            return state.location;
        }
        let TimedStates { numbers, words } = &mut *self.timed.lock();
        self.pack(state.location, state.valuation.after_ticks(ticks, &self.delays), words);
        numbers.intern(words)
    }

    /// The position of the control state among those declared.
    pub fn control(&self, local: LocalId) -> usize {
        let location = self.location(local);
        Unpacker::new(self.locations.lock().get(location)).take(self.cells[CONTROL]) as usize
    }

    /// Replaces the content of `cells` by the control state and the variables.
    pub fn read_cells(&self, local: LocalId, cells: &mut Vec<i64>) {
        let location = self.location(local);
        cells.resize(self.cells.len(), 0);
        Unpacker::new(self.locations.lock().get(location)).take_all(&self.cells, cells);
    }

    /// Words that stand for the local state in any numbering of this module, made by this build.
    pub fn words(&self, local: LocalId) -> Vec<u64> {
        let state = self.get(local);
        let mut words = Vec::new();
        if self.has_timers() {
            self.pack(0, state.valuation.readings(), &mut words);
        }
        words.extend_from_slice(self.locations.lock().get(state.location));
        words
    }

    /// The inverse of [`Self::words`].
    pub fn number_words(&self, words: &[u64]) -> LocalId {
        let (valuation, location) = self.split_words(words);
        let location = self.locations.lock().intern(location);
        self.number(&LocalState { location, valuation })
    }

    /// The same, if it has a number already.
    pub fn find_words(&self, words: &[u64]) -> Option<LocalId> {
        let (valuation, location) = self.split_words(words);
        let location = self.locations.lock().find(location)?;
        if !self.has_timers() {
            return Some(location);
        }
        let TimedStates { numbers, words } = &mut *self.timed.lock();
        self.pack(location, valuation.readings(), words);
        numbers.find(words)
    }

    fn split_words<'w>(&self, words: &'w [u64]) -> (Valuation, &'w [u64]) {
        if !self.has_timers() {
            return (Valuation::default(), words);
        }
        let reading_bits: u32 = self.delays.iter().map(|delay| delay.packed_range().bits()).sum();
        let (timed, location) = words.split_at((LOCATIONS.bits() + reading_bits).div_ceil(64) as usize);
        (self.unpack(timed).valuation, location)
    }

    #[inline]
    fn pack(&self, location: Location, readings: impl Iterator<Item = Option<i64>>, words: &mut Vec<u64>) {
        let mut packer = Packer::new(words);
        packer.put(LOCATIONS, location.into());
        for (delay, reading) in self.delays.iter().zip(readings) {
            packer.put(delay.packed_range(), reading.map_or(0, |reading| reading + 1));
        }
        packer.finish();
    }

    fn unpack(&self, words: &[u64]) -> LocalState {
        let mut unpacker = Unpacker::new(words);
        let location = unpacker.take(LOCATIONS) as Location;
        let reading = |delay: &Delay| match unpacker.take(delay.packed_range()) {
            0 => None,
            packed => Some(packed - 1),
        };
        LocalState { location, valuation: Valuation(self.delays.iter().map(reading).collect()) }
    }
}
