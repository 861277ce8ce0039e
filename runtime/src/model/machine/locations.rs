//! From a location's number to the registers, and back.
//!
//! A location is packed as the control state and the variables, each timer's register, and the situation. A parked
//! body adds its variant, its place in the code, and the local names in scope there and in its callers. A listed
//! variant is packed by value, since its number means nothing to another system.

use super::time::{RUNNING, STOPPED};
use super::{Machine, Situation};
use crate::bytecode::{CellRange, Code, Outer, Packer, Pc, Unpacker};
use crate::model::local_states::{LocalId, LocalState, Location};
use crate::model::timers::Valuation;
use crate::model::variants::Variant;
use std::ops::Range;

const RESTING: i64 = 0;
const PARKED: i64 = 1;
const FAILED_START: i64 = 2;
const SITUATIONS: CellRange = CellRange { low: RESTING, high: FAILED_START };

/// Packed locations that wait for their numbers. Looking many up at once hides the misses of the cache.
#[derive(Default)]
pub struct Postponed {
    is_collecting: bool,
    words: Vec<u64>,
    /// Where each lies among the words.
    ranges: Vec<Range<usize>>,
}

/// Walks the registers that a body parked at `output` keeps. `visit` may write one before the walk reads it.
pub fn each_parked_cell(code: &Code, output: Pc, registers: &mut [i64], mut visit: impl FnMut(CellRange, &mut i64)) {
    let mut scope = code.origins[output as usize].scope;
    loop {
        match scope {
            Outer::None => return,
            Outer::Name(index) => {
                let name = &code.names[index as usize];
                for (range, cell) in name.cells.iter().zip(&mut registers[name.register as usize..]) {
                    visit(*range, cell);
                }
                scope = name.outer;
            }
            Outer::Caller(link) => {
                let call = &mut registers[link as usize];
                visit(CellRange::up_to(code.instructions.len() as i64), call);
                scope = code.origins[*call as usize].scope;
            }
        }
    }
}

impl Machine<'_> {
    pub fn load(&mut self, location: Location) {
        let mut words = std::mem::take(&mut self.words);
        self.read_packed(location, &mut words);
        let mut unpacker = Unpacker::new(&words);
        let (cells, flags) = self.cells.split_at_mut(self.widths.len());
        for ((range, &bits), cell) in self.automaton.cells.iter().zip(&self.widths).zip(cells) {
            *cell = unpacker.take_bits(*range, bits);
        }
        for (flag, &range) in flags.iter_mut().zip(&self.timer_ranges) {
            *flag = unpacker.take(range);
        }
        if self.is_symbolic {
            self.load_handles();
        }
        self.situation = match unpacker.take(SITUATIONS) {
            RESTING => Situation::Resting,
            PARKED => {
                let [transition, variant, output] = self.place_ranges().map(|range| unpacker.take(range) as u32);
                let mut variant = Variant { transition, variant };
                if self.transition(variant).listing.is_some() {
                    let cells = self.listed_ranges[transition as usize].iter().map(|&range| unpacker.take(range));
                    variant = self.listed_variant(transition, cells.collect());
                }
                let registers = &mut self.vm.registers[..];
                each_parked_cell(&self.automaton.code, output, registers, |range, cell| *cell = unpacker.take(range));
                Situation::Parked(variant, output)
            }
            _ => Situation::FailedStart,
        };
        self.words = words;
        self.vm.write(0, &self.cells);
    }

    /// Replaces the content of `words`.
    #[inline]
    pub fn read_packed(&self, location: Location, words: &mut Vec<u64>) {
        words.clear();
        words.extend_from_slice(self.states.locations.lock().get(location));
    }

    /// Loads the location of a local state.
    pub fn load_state(&mut self, local: LocalId) -> LocalState {
        let state = self.states.get(local);
        self.load(state.location);
        state
    }

    /// The number of the local state whose variables and parked names are in the registers, with what is dead erased.
    /// Computed bounds are taken from the registers too.
    pub fn number_state(&mut self, situation: Situation, valuation: Valuation) -> LocalId {
        for (timer, reading) in valuation.readings().enumerate() {
            let register = self.automaton.cells.len() + timer;
            if reading.is_none() {
                self.vm.registers[register] = STOPPED;
            } else if !self.has_computed_bounds(timer) {
                self.vm.registers[register] = RUNNING;
            }
        }
        let location = self.number(situation);
        self.states.number(&LocalState { location, valuation })
    }

    /// A local state with what is dead in it erased.
    pub fn erased(&mut self, local: LocalId) -> LocalId {
        let state = self.load_state(local);
        self.number_state(self.situation, state.valuation)
    }

    pub(super) fn number(&mut self, situation: Situation) -> Location {
        self.erase_dead(situation);
        self.set_parked_body_aside(situation);
        self.number_registers()
    }

    pub(super) fn erase_dead(&mut self, situation: Situation) {
        if let Some(eraser) = &mut self.eraser
            && situation != Situation::FailedStart
        {
            // A symbolic search finds its dead clocks by itself, and must not take an erasure for a setting.
            let kept = if self.is_symbolic { &self.automaton.clocks[..] } else { &[] };
            let registers = &mut self.vm.registers[..];
            let readings: Vec<i64> = kept.iter().map(|clock| registers[clock.register as usize]).collect();
            let erasures = eraser.erase(self.automaton, self.types, situation, registers);
            if let Some(footprint) = &mut self.vm.footprint {
                for &(register, _) in erasures {
                    footprint.write(register, 1);
                }
            }
            for (clock, reading) in kept.iter().zip(readings) {
                registers[clock.register as usize] = reading;
            }
        }
    }

    /// Those of a parked body's transition, its variant and its place in the code.
    fn place_ranges(&self) -> [CellRange; 3] {
        let transitions = &self.automaton.transitions;
        let variants = transitions.iter().map(|transition| transition.variants as usize).max().unwrap_or(0);
        [transitions.len(), variants, self.automaton.code.instructions.len()]
            .map(|count| CellRange::up_to(count as i64))
    }

    /// Copies the situation and what a parked body keeps, since guards may be about to use its registers.
    pub(super) fn set_parked_body_aside(&mut self, situation: Situation) {
        self.parked_cells.clear();
        match situation {
            Situation::Resting => self.parked_cells.push((SITUATIONS, RESTING)),
            Situation::FailedStart => self.parked_cells.push((SITUATIONS, FAILED_START)),
            Situation::Parked(Variant { transition, variant }, output) => {
                let is_listed = self.automaton.transitions[transition as usize].listing.is_some();
                let ordinal = if is_listed { 0 } else { variant };
                let place = self.place_ranges().into_iter().zip([transition, ordinal, output].map(i64::from));
                self.parked_cells.push((SITUATIONS, PARKED));
                self.parked_cells.extend(place);
                if is_listed {
                    let ranges = self.listed_ranges[transition as usize].iter().copied();
                    self.parked_cells.extend(ranges.zip(self.system.listed_values.get(variant).iter().copied()));
                }
                let keep = |range, cell: &mut i64| self.parked_cells.push((range, *cell));
                each_parked_cell(&self.automaton.code, output, &mut self.vm.registers[..], keep);
            }
        }
    }

    /// Numbers the location in the registers, whose parked body has been set aside.
    pub(super) fn number_registers(&mut self) -> Location {
        let mut packer = Packer::new(&mut self.words);
        let (cells, flags) = self.vm.registers[..self.cells.len()].split_at(self.widths.len());
        for ((range, &bits), &cell) in self.automaton.cells.iter().zip(&self.widths).zip(cells) {
            packer.put_bits(*range, bits, cell);
        }
        for (&flag, &range) in flags.iter().zip(&self.timer_ranges) {
            packer.put(range, flag);
        }
        for &(range, value) in &self.parked_cells {
            packer.put(range, value);
        }
        packer.finish();
        if self.vm.footprint.is_some() {
            return self.record_patch();
        }
        self.number_words()
    }

    /// Numbers the location that has been packed into `words`.
    #[inline(always)]
    pub(super) fn number_words(&mut self) -> Location {
        if !self.postponed.is_collecting {
            return self.states.locations.lock().intern(&self.words);
        }
        let Postponed { words, ranges, .. } = &mut self.postponed;
        let start = words.len();
        // There are few, and a call to `memcpy` would cost more than they do.
        for &word in &self.words {
            words.push(word);
        }
        ranges.push(start..words.len());
        ranges.len() as Location - 1
    }

    /// Runs a job whose moves get, in place of a location, a position in the list that
    /// [`Self::number_postponed`] will give.
    #[inline(always)]
    pub fn postponing(&mut self, job: impl FnOnce(&mut Self)) {
        self.postponed.is_collecting = true;
        job(self);
        self.postponed.is_collecting = false;
    }

    /// Replaces the content of `numbers` by the locations that were postponed since the last call.
    pub fn number_postponed(&mut self, numbers: &mut Vec<Location>) {
        let Postponed { words, ranges, .. } = &mut self.postponed;
        numbers.clear();
        if ranges.is_empty() {
            return;
        }
        let mut locations = self.states.locations.lock();
        for range in ranges.iter() {
            locations.prefetch(&words[range.clone()]);
        }
        for range in ranges.drain(..) {
            numbers.push(locations.intern(&words[range]));
        }
        words.clear();
    }
}
