//! Fairness as conditions for the component search: one bit for each fair transition of each instance,
//! after the bits of the claim's acceptance marks.
//!
//! | condition       | demanded by              | supplied by                                          |
//! |-----------------|--------------------------|------------------------------------------------------|
//! | acceptance mark | every state              | a step that earns it                                 |
//! | conditional one | the monitor's choice     | a step that earns it                                 |
//! | weak fairness   | every state              | a step that takes it, or a state that cannot take it |
//! | strong fairness | a state that can take it | a step that takes it                                 |

use crate::bytecode::Fairness;
use crate::claims::Monitor;
use crate::model::{LabelId, Participant, System};

pub struct FairnessConditions<'s> {
    system: &'s System<'s>,
    /// By instance and transition: the bit of its first variant, if it is fair.
    first_bits: Vec<Vec<Option<usize>>>,
    /// The marks, and the weakly fair transitions.
    always_demanded: Vec<u64>,
    weak: Vec<u64>,
    /// The strongly fair transitions, and the conditional marks.
    pub avoidable: Vec<u64>,
    pub has_conditional_marks: bool,
    has_fair_transitions: bool,
    /// By label, once it has been met: the bits of the fair transitions that take part.
    taken: Vec<Option<Box<[u32]>>>,
}

fn insert_bit(words: &mut [u64], bit: usize) {
    words[bit / 64] |= 1 << (bit % 64);
}

/// The bits of the fair transitions that take part in a step.
fn bits_taken(system: &System, first_bits: &[Vec<Option<usize>>], label: LabelId) -> Box<[u32]> {
    let bit_of = |participant: &Participant| {
        let first_bit = first_bits[participant.instance as usize][participant.variant.transition as usize]?;
        Some(first_bit as u32 + participant.variant.variant)
    };
    system.label(label).participants.iter().filter_map(bit_of).collect()
}

impl<'s> FairnessConditions<'s> {
    /// `marks` is the number of the claim's acceptance marks.
    pub fn new(system: &'s System<'s>, marks: usize) -> Self {
        let program = system.program;
        // One for each bit after the marks.
        let mut kinds = Vec::new();
        let mut first_bits = Vec::new();
        for instance in 0..program.instances.len() as u32 {
            let mut by_transition = Vec::new();
            for transition in &program.module_of(instance).transitions {
                if let Some(kind) = transition.fairness {
                    by_transition.push(Some(marks + kinds.len()));
                    kinds.extend(std::iter::repeat_n(kind, transition.variants as usize));
                } else {
                    by_transition.push(None);
                }
            }
            first_bits.push(by_transition);
        }

        let width = (marks + kinds.len()).div_ceil(64).max(1);
        let mut weak = vec![0; width];
        let mut strong = vec![0; width];
        for (bit, &kind) in (marks..).zip(&kinds) {
            let set = if kind == Fairness::Weak { &mut weak } else { &mut strong };
            insert_bit(set, bit);
        }
        let mut always_demanded = weak.clone();
        for mark in 0..marks {
            insert_bit(&mut always_demanded, mark);
        }

        let has_fair_transitions = !kinds.is_empty();
        FairnessConditions {
            system,
            first_bits,
            always_demanded,
            weak,
            avoidable: strong,
            has_conditional_marks: false,
            has_fair_transitions,
            taken: Vec::new(),
        }
    }

    pub fn for_monitor(system: &'s System<'s>, monitor: &dyn Monitor) -> Self {
        Self::new(system, monitor.mark_count()).with_conditional(&monitor.conditional_marks())
    }

    /// Leaves it to the claim's monitor to say which states demand these marks.
    pub fn with_conditional(mut self, marks: &[usize]) -> Self {
        for &mark in marks {
            self.always_demanded[mark / 64] &= !(1 << (mark % 64));
            insert_bit(&mut self.avoidable, mark);
        }
        FairnessConditions { has_conditional_marks: !marks.is_empty(), ..self }
    }

    /// Adds what the monitor demands in a state to what has been [assessed](Self::assess).
    #[inline]
    pub fn ask_monitor(&self, monitor: &dyn Monitor, state: u32, demand: &mut [u64]) {
        if self.has_conditional_marks {
            monitor.demand(state, demand);
        }
    }

    /// The same as if no transition were fair.
    pub fn without_fairness(system: &'s System<'s>, marks: usize) -> Self {
        let mut conditions = Self::new(system, marks);
        for (demanded, weak) in conditions.always_demanded.iter_mut().zip(&mut conditions.weak) {
            *demanded &= !std::mem::take(weak);
        }
        conditions.avoidable.fill(0);
        FairnessConditions { has_fair_transitions: false, ..conditions }
    }

    /// Adds the fair transitions that take part in a step.
    #[inline]
    pub fn credit(&mut self, label: LabelId, supply: &mut [u64]) {
        if !self.has_fair_transitions {
            return;
        }
        if label as usize >= self.taken.len() {
            self.taken.resize(label as usize + 1, None);
        }
        let bits = self.taken[label as usize].get_or_insert_with(|| bits_taken(self.system, &self.first_bits, label));
        for &bit in bits.iter() {
            insert_bit(supply, bit as usize);
        }
    }

    /// Writes what a state with these steps demands and supplies, into sets that are empty.
    #[inline]
    pub fn assess(&mut self, labels: impl Iterator<Item = LabelId>, demand: &mut [u64], supply: &mut [u64]) {
        // The enabled transitions are gathered in `demand` first.
        if self.has_fair_transitions {
            for label in labels {
                self.credit(label, demand);
            }
        }
        for (word, (demand, supply)) in demand.iter_mut().zip(supply).enumerate() {
            let enabled = *demand;
            *demand = self.always_demanded[word] | (enabled & self.avoidable[word]);
            *supply = self.weak[word] & !enabled;
        }
    }
}
