//! From a local state's number to the registers, and back.

use super::{LocalId, Machine, Situation, Variant};
use crate::bytecode::{CellRange, Outer, Packer, Pc, Unpacker};
use crate::reduce::{Liveness, Sweeper};

const SITUATIONS: CellRange = CellRange { low: 0, high: 2 };

impl<'s> Machine<'s> {
    /// Clears what is dead in each state that it comes to.
    pub fn sweeping(self, liveness: Option<&'s Liveness>) -> Self {
        Machine { sweeper: liveness.map(Sweeper::new), ..self }
    }

    pub fn sweep(&mut self, situation: Situation) {
        if let Some(sweeper) = self.sweeper.as_mut().filter(|_| situation != Situation::FailedStart) {
            sweeper.sweep(self.automaton, self.types, situation, &mut self.vm.registers[..]);
        }
        self.keep_parked(situation);
    }

    /// A state with what is dead in it cleared.
    pub fn swept(&mut self, local: LocalId) -> LocalId {
        self.load(local);
        self.number(self.situation)
    }

    /// The number of the state in the registers.
    pub fn number(&mut self, situation: Situation) -> LocalId {
        self.sweep(situation);
        self.intern()
    }

    fn place_ranges(&self) -> [CellRange; 3] {
        let variants = self.automaton.transitions.iter().map(|transition| transition.variants as usize).max();
        [self.automaton.transitions.len(), variants.unwrap_or(0), self.automaton.code.instructions.len()]
            .map(|count| CellRange::up_to(count as i64))
    }

    /// Walks the registers that a body parked at `pc` keeps. `visit` may write one before the walk reads it.
    fn each_parked_cell(&mut self, pc: Pc, mut visit: impl FnMut(CellRange, &mut i64)) {
        let code = &self.automaton.code;
        let mut scope = code.origins[pc as usize].scope;
        loop {
            scope = match scope {
                Outer::None => return,
                Outer::Name(index) => {
                    let name = &code.names[index as usize];
                    let registers = &mut self.vm.registers[name.register as usize..];
                    for (range, cell) in name.cells.iter().zip(registers) {
                        visit(*range, cell);
                    }
                    name.outer
                }
                Outer::Caller(link) => {
                    let call = &mut self.vm.registers[link as usize];
                    visit(CellRange::up_to(code.instructions.len() as i64), call);
                    code.origins[*call as usize].scope
                }
            };
        }
    }

    pub fn load(&mut self, id: LocalId) {
        let mut words = std::mem::take(&mut self.words);
        words.clear();
        words.extend_from_slice(self.locals.lock().get(id));
        let mut unpacker = Unpacker::new(&words);
        for ((range, &bits), cell) in self.automaton.cells.iter().zip(&self.widths).zip(&mut self.cells) {
            *cell = unpacker.take_bits(*range, bits);
        }
        self.situation = match unpacker.take(SITUATIONS) {
            0 => Situation::Resting,
            1 => {
                let [transition, variant, pc] = self.place_ranges().map(|range| unpacker.take(range) as u32);
                self.each_parked_cell(pc, |range, cell| *cell = unpacker.take(range));
                Situation::Parked(Variant { transition, variant }, pc)
            }
            _ => Situation::FailedStart,
        };
        self.words = words;
        self.vm.write(0, &self.cells);
    }

    /// Sets aside what a parked body keeps, since guards are about to use its registers.
    pub fn keep_parked(&mut self, situation: Situation) {
        let mut kept = std::mem::take(&mut self.parked_cells);
        kept.clear();
        if let Situation::Parked(Variant { transition, variant }, pc) = situation {
            kept.push((SITUATIONS, 1));
            kept.extend(self.place_ranges().into_iter().zip([transition, variant, pc].map(i64::from)));
            self.each_parked_cell(pc, |range, cell| kept.push((range, *cell)));
        } else {
            kept.push((SITUATIONS, if situation == Situation::Resting { 0 } else { 2 }));
        }
        self.parked_cells = kept;
    }

    pub fn intern(&mut self) -> LocalId {
        let mut packer = Packer::new(&mut self.words);
        for ((range, &bits), &cell) in self.automaton.cells.iter().zip(&self.widths).zip(&self.vm.registers[..]) {
            packer.put_bits(*range, bits, cell);
        }
        for &(range, value) in &self.parked_cells {
            packer.put(range, value);
        }
        packer.finish();
        if !self.defers {
            return self.locals.lock().intern(&self.words);
        }
        for &word in &self.words {
            self.deferred.0.push(word);
        }
        self.deferred.1.push(self.deferred.0.len());
        self.deferred.1.len() as LocalId - 1
    }

    pub fn number_deferred(&mut self) {
        let (words, ends) = &mut self.deferred;
        let mut start = 0;
        self.deferred_numbers.clear();
        if !ends.is_empty() {
            let mut locals = self.locals.lock();
            for (&start, &end) in std::iter::once(&0).chain(&*ends).zip(&*ends) {
                locals.prefetch(&words[start..end]);
            }
            let number = |end: usize| locals.intern(&words[std::mem::replace(&mut start, end)..end]);
            self.deferred_numbers.extend(ends.drain(..).map(number));
            words.clear();
        }
    }
}
