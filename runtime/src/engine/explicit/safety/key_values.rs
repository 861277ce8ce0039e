//! The values behind the numbers in a product's keys. Unlike the numbers, they mean the same in another process,
//! and after the numberings were dropped.

use crate::claims::MonitorTuples;
use crate::model::{LocalStates, System};

/// There is a *numbering* for each module, and a last one for the monitors' tuples.
#[derive(Clone)]
pub struct KeyValues<'s> {
    pub system: &'s System<'s>,
    pub tuples: MonitorTuples<'s>,
}

impl<'s> KeyValues<'s> {
    pub fn numberings(&self) -> usize {
        self.system.program.modules.len() + 1
    }

    pub fn numbering_of(&self, field: usize) -> usize {
        let program = self.system.program;
        program.instances.get(field).map_or(program.modules.len(), |instance| instance.module as usize)
    }

    fn of_module(&self, numbering: usize) -> Option<&'s LocalStates> {
        self.system.all_local_states()[..self.system.program.modules.len()].get(numbering)
    }

    pub fn count(&self, numbering: usize) -> usize {
        self.of_module(numbering).map_or_else(|| self.tuples.count(), LocalStates::count)
    }

    pub fn value(&self, numbering: usize, number: u32) -> Vec<u64> {
        match self.of_module(numbering) {
            Some(states) => states.words(number),
            None => self.tuples.words(number),
        }
    }

    pub fn number(&self, numbering: usize, value: &[u64]) -> u32 {
        match self.of_module(numbering) {
            Some(states) => states.number_words(value),
            None => self.tuples.number_words(value),
        }
    }
}
