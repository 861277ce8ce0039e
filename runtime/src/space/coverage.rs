//! What a complete search saw happen, so that a claim does not pass for the wrong reason.

use super::stepper::CoverageBits;
use crate::bytecode::{CONTROL, Unpacker};
use crate::model::{LabelId, System};
use crate::store::hash_words;
use hashbrown::HashSet;

#[derive(Clone, Debug, Default)]
pub struct InstanceCoverage {
    /// By transition.
    pub fired: Vec<bool>,
    /// By control state.
    pub entered: Vec<bool>,
    pub local_states: usize,
}

pub struct Coverage {
    pub marks: CoverageBits,
    pub instances: Vec<InstanceCoverage>,
    /// The delayed outputs that were due but refused while time passed, without their receivers.
    pub refused: Vec<LabelId>,
}

impl Coverage {
    pub fn gather(system: &System, all: impl Iterator<Item = CoverageBits>) -> Self {
        let mut marks = CoverageBits {
            reached: vec![Default::default(); system.program.instances.len()],
            ..CoverageBits::default()
        };
        for one in all {
            marks.fired.union_with(&one.fired);
            marks.refused.union_with(&one.refused);
            for (all, one) in marks.reached.iter_mut().zip(&one.reached) {
                all.union_with(one);
            }
        }
        let of_instance = |(instance, reached): (u32, &fixedbitset::FixedBitSet)| {
            let module = system.program.module_of(instance);
            let locals = system.locals_of(instance).lock();
            let mut entered = vec![false; module.states.len()];
            for local in reached.ones() {
                entered[Unpacker::new(locals.get(local as u32)).take(module.cells[CONTROL]) as usize] = true;
            }
            InstanceCoverage {
                fired: vec![false; module.transitions.len()],
                entered,
                local_states: reached.count_ones(..),
            }
        };
        let mut instances: Vec<_> = (0..).zip(&marks.reached).map(of_instance).collect();
        for label in marks.fired.ones() {
            for part in &system.label(label as LabelId).participants {
                instances[part.instance as usize].fired[part.variant.transition as usize] = true;
            }
        }
        Coverage { refused: marks.refused.ones().map(|label| label as LabelId).collect(), marks, instances }
    }

    /// How many different values each variable of an instance took, most first; its timers count as one.
    pub fn spread(&self, system: &System, instance: u32) -> Vec<(String, usize)> {
        let module = system.program.module_of(instance);
        let locals = system.locals_of(instance).lock();
        let mut parts: Vec<_> =
            module.variables.iter().map(|variable| (variable.name.as_str(), variable.cells(system.types()))).collect();
        let timers = parts.last().map_or(CONTROL + 1, |last| last.1.end)..module.cells.len();
        parts.extend([("state", CONTROL..CONTROL + 1), ("timers", timers)]);
        // Hashes, since this is also asked for when memory has run out.
        let mut values = vec![HashSet::<u64>::new(); parts.len()];
        let mut cells = vec![0; module.cells.len()];
        for local in self.marks.reached[instance as usize].ones() {
            Unpacker::new(locals.get(local as u32)).take_all(&module.cells, &mut cells);
            for (part, seen) in parts.iter().zip(&mut values) {
                seen.insert(hash_words(bytemuck::cast_slice(&cells[part.1.clone()])));
            }
        }
        let mut counts: Vec<_> = parts
            .iter()
            .zip(values)
            .map(|(part, seen)| (part.0.to_string(), seen.len()))
            .filter(|count| count.1 > 1)
            .collect();
        counts.sort_by_key(|count| std::cmp::Reverse(count.1));
        counts
    }
}
