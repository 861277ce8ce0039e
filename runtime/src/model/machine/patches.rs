//! Moves as changes to a few bits of a packed location, so that they can be made in other locations too.

use super::{Machine, Situation};
use crate::bytecode::{CONTROL, Packer};
use crate::model::local_states::Location;
use crate::vm::Footprint;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PatchWord {
    /// The bits that stay as they are.
    kept: u64,
    /// The values of the others.
    set: u64,
}

/// It has a word for each word of the location that it leads to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Patch(Box<[PatchWord]>);

/// What a job has done in the loaded location. It does the same in any that agrees with that one on some bits.
pub struct Recording {
    pub read_bits: Vec<u64>,
    /// Each of its moves has a position in this list in place of a location.
    pub patches: Vec<Patch>,
}

impl Machine<'_> {
    /// A mask over a packed location. The situation and all behind it are never included.
    fn bits_of(&self, is_included: impl Fn(usize) -> bool) -> Vec<u64> {
        let widths = self.widths.iter().copied().chain(self.timer_ranges.iter().map(|range| range.bits()));
        let mut words = Vec::new();
        let mut packer = Packer::new(&mut words);
        for (cell, bits) in widths.enumerate() {
            let ones = if is_included(cell) { !u64::MAX.unbounded_shl(bits) } else { 0 };
            packer.put_raw(bits, ones);
        }
        packer.finish();
        words
    }

    /// Runs a job that finds moves of the loaded location, which must be at rest. It numbers no location.
    pub fn recording(&mut self, job: impl FnOnce(&mut Self)) -> Recording {
        assert!(self.situation == Situation::Resting && !self.is_symbolic, "a footprint has only variables");

        // The machine itself reads and writes these.
        let mut footprint = Footprint::new(self.cells.len());
        footprint.read(CONTROL, 1);
        footprint.read(self.automaton.cells.len(), self.automaton.timers.len());
        for &transition in &self.delayed {
            if let Some(owners) = self.automaton.transitions[transition as usize].timer_owners {
                footprint.read(owners.register, self.types.cells(owners.ty));
            }
        }

        self.vm.footprint = Some(footprint);
        job(self);
        let footprint = self.vm.footprint.take().expect("it was set for the job");
        Recording { read_bits: self.bits_of(|cell| footprint.read[cell]), patches: std::mem::take(&mut self.patches) }
    }

    /// For the location that has been packed into `words`. Gives the patch's position.
    #[cold]
    pub(super) fn record_patch(&mut self) -> Location {
        let footprint = self.vm.footprint.as_ref().expect("a recording is being made");
        let mut kept = self.bits_of(|cell| !footprint.read[cell] && !footprint.written[cell]);
        kept.resize(self.words.len(), 0);
        let words = kept.into_iter().zip(&self.words).map(|(kept, word)| PatchWord { kept, set: word & !kept });
        self.patches.push(Patch(words.collect()));
        self.patches.len() as Location - 1
    }

    /// Numbers what a patch makes of a packed location.
    #[inline(always)]
    pub fn apply(&mut self, Patch(patch): &Patch, before: &[u64]) -> Location {
        self.words.clear();
        for (position, PatchWord { kept, set }) in patch.iter().enumerate() {
            self.words.push(before.get(position).map_or(0, |word| word & kept) | set);
        }
        self.number_words()
    }
}
