//! FairnessConditions as conditions for the component search: one bit for each fair transition of each instance,
//! after the bits of the claim's acceptance marks.

use crate::bytecode::{Fairness, Transition};
use crate::model::{LabelId, Participant, System};

pub struct FairnessConditions<'s> {
    system: &'s System<'s>,
    /// By instance and transition: the bit of its first variant.
    first_bits: Vec<Vec<Option<usize>>>,
    /// What every cycle must supply: the marks, and the weakly fair transitions.
    always: Vec<u64>,
    weak: Vec<u64>,
    pub strong: Vec<u64>,
    is_needed: bool,
    /// By label: the bits of the fair transitions that take part.
    taken: Vec<Option<Box<[u32]>>>,
}

fn set(words: &mut [u64], bit: usize) {
    words[bit / 64] |= 1 << (bit % 64);
}

impl<'s> FairnessConditions<'s> {
    pub fn new(system: &'s System<'s>, marks: usize) -> Self {
        let mut kinds = Vec::new();
        let of_instance = |instance| {
            let of_transition = |transition: &Transition| {
                let first = marks + kinds.len();
                kinds.extend(std::iter::repeat_n(transition.fairness?, transition.variants as usize));
                Some(first)
            };
            system.program.module_of(instance).transitions.iter().map(of_transition).collect()
        };
        let first_bits = (0..system.program.instances.len() as u32).map(of_instance).collect();
        let [mut weak, mut strong] = [(); 2].map(|()| vec![0; (marks + kinds.len()).div_ceil(64).max(1)]);
        for (bit, kind) in (marks..).zip(&kinds) {
            set(if *kind == Fairness::Weak { &mut weak } else { &mut strong }, bit);
        }
        let mut always = weak.clone();
        for bit in 0..marks {
            set(&mut always, bit);
        }
        FairnessConditions { system, first_bits, always, weak, strong, is_needed: !kinds.is_empty(), taken: Vec::new() }
    }

    /// Adds the fair transitions that take part in a step.
    #[inline]
    pub fn credit(&mut self, label: LabelId, supply: &mut [u64]) {
        if !self.is_needed {
            return;
        }
        self.taken.resize(self.taken.len().max(label as usize + 1), None);
        let bits = self.taken[label as usize].get_or_insert_with(|| {
            let bit = |part: &Participant| {
                Some(
                    self.first_bits[part.instance as usize][part.variant.transition as usize]? as u32
                        + part.variant.variant,
                )
            };
            self.system.label(label).participants.iter().filter_map(bit).collect()
        });
        for &bit in bits.iter() {
            set(supply, bit as usize);
        }
    }

    /// Writes what a state with these steps demands and supplies, into sets that are empty.
    #[inline]
    pub fn assess(&mut self, labels: impl Iterator<Item = LabelId>, demand: &mut [u64], supply: &mut [u64]) {
        if self.is_needed {
            for label in labels {
                self.credit(label, demand);
            }
        }
        for (at, (demand, supply)) in demand.iter_mut().zip(supply).enumerate() {
            let enabled = *demand;
            *demand = self.always[at] | enabled & self.strong[at];
            *supply = self.weak[at] & !enabled;
        }
    }
}
