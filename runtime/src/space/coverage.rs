//! What a search saw happen, so that a claim does not pass for the wrong reason.

use crate::bytecode::CONTROL;
use crate::model::{LabelId, LocalId, System};
use crate::store::{grown_to, hash_words};
use fixedbitset::FixedBitSet;
use hashbrown::HashSet;

#[derive(Clone, Default)]
pub struct CoverageBits {
    /// By label: the steps that were taken, and the outputs that were due but refused while time passed.
    pub fired: FixedBitSet,
    pub refused: FixedBitSet,
    /// By instance and local state.
    pub reached: Vec<FixedBitSet>,
}

impl CoverageBits {
    pub fn add(&mut self, other: &CoverageBits) {
        self.fired.union_with(&other.fired);
        self.refused.union_with(&other.refused);
        for (instance, reached) in other.reached.iter().enumerate() {
            grown_to(&mut self.reached, instance).union_with(reached);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct InstanceCoverage {
    /// By transition.
    pub fired: Vec<bool>,
    /// By control state.
    pub entered: Vec<bool>,
    pub local_states: usize,
}

/// The bits, summed up in the model's terms.
#[derive(Clone)]
pub struct Coverage {
    pub bits: CoverageBits,
    pub instances: Vec<InstanceCoverage>,
    /// The delayed outputs that were due but refused while time passed, without their receivers.
    pub refused: Vec<LabelId>,
}

impl Coverage {
    pub fn of(system: &System, mut bits: CoverageBits) -> Self {
        bits.reached.resize(system.program.instances.len(), FixedBitSet::new());

        let mut instances = Vec::new();
        for (instance, reached) in (0..).zip(&bits.reached) {
            let module = system.program.module_of(instance);
            let mut entered = vec![false; module.states.len()];
            for local in reached.ones() {
                entered[system.locals_of(instance).control(local as LocalId)] = true;
            }
            instances.push(InstanceCoverage {
                fired: vec![false; module.transitions.len()],
                entered,
                local_states: reached.count_ones(..),
            });
        }

        for label in bits.fired.ones() {
            for participant in &system.label(label as LabelId).participants {
                instances[participant.instance as usize].fired[participant.variant.transition as usize] = true;
            }
        }

        let refused = bits.refused.ones().map(|label| label as LabelId).collect();
        Coverage { bits, instances, refused }
    }

    /// How many different values each variable of an instance took, most first; its timers count as one.
    /// It looks at no more than `sample` local states, evenly spaced.
    pub fn spread(&self, system: &System, instance: u32, sample: usize) -> Vec<(String, usize)> {
        let module = system.program.module_of(instance);
        let states = system.locals_of(instance);
        let mut parts: Vec<_> =
            module.variables.iter().map(|variable| (variable.name.as_str(), variable.cells(system.types()))).collect();
        parts.push(("state", CONTROL..CONTROL + 1));
        parts.push(("timers", module.cells.len()..module.cells.len() + module.timers.len()));

        // Hashes, since this is also asked for when memory has run out.
        let mut values = vec![HashSet::<u64>::new(); parts.len()];
        let mut cells = Vec::new();
        let spacing = self.instances[instance as usize].local_states.div_ceil(sample).max(1);
        for local in self.bits.reached[instance as usize].ones().step_by(spacing) {
            states.read_cells(local as LocalId, &mut cells);
            cells.extend(states.get(local as LocalId).valuation.0.iter().map(|reading| reading.unwrap_or(-1)));
            for ((_, range), seen) in parts.iter().zip(&mut values) {
                seen.insert(hash_words(bytemuck::cast_slice(&cells[range.clone()])));
            }
        }

        let counts = parts.iter().zip(values).map(|((name, _), seen)| (name.to_string(), seen.len()));
        let mut varying: Vec<_> = counts.filter(|&(_, count)| count > 1).collect();
        varying.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        varying
    }
}
