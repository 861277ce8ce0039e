//! Judges from the stored states whether the observers should share one search.

use super::BreadthFirst;
use crate::claims::is_observer;
use crate::store::hash_words;
use hashbrown::HashSet;

/// About how many of the system's states are looked at.
const SAMPLE: usize = 1 << 16;

impl BreadthFirst<'_> {
    /// Whether the observers multiply each other's states so much that a search for each would be cheaper.
    pub fn do_observers_multiply(&self) -> bool {
        let members = self.tuples.members();
        let observers: Vec<usize> = (0..members.len())
            .filter(|&position| is_observer(&self.system.program.claims[members[position]].kind))
            .collect();
        if observers.len() < 2 {
            return false;
        }

        let field = self.layout.monitor();
        let rarity = (self.levels.count() / SAMPLE).next_power_of_two() as u64;
        let mut system_state = vec![0; self.layout.words];
        let mut states_together = 0;
        let mut states_apart = HashSet::new();
        for key in self.levels.all().chunks_exact(self.layout.words) {
            system_state.copy_from_slice(key);
            field.set(&mut system_state, 0);
            // Sampling by the system's state keeps all the tuples that go with one, or none.
            let hash = hash_words(&system_state);
            if (hash >> 32).is_multiple_of(rarity) {
                let tuple = self.tuples.get(field.get(key));
                states_together += 1;
                states_apart.extend(observers.iter().map(|&position| (hash, position, tuple[position])));
            }
        }
        states_together > states_apart.len()
    }
}
