//! A run as a claim's atoms see it.

use crate::claims::{Letters, Position};
use crate::model::{Path, System, TICK};
use crate::space::{Waiter, roomy_layout};

/// A step, or ticks in a row that have one letter.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    /// The position of the run that it is, or is a part of.
    pub position: usize,
    pub letter: u32,
    pub ticks: u32,
    /// How many more ticks the position has.
    pub ticks_after: u32,
}

/// Cuts each wait of a run wherever an atom that reads a clock may change.
pub fn stretches<'s>(system: &'s System<'s>, path: &Path, letters: &mut Letters) -> Vec<Stretch> {
    let layout = roomy_layout(system);
    let mut waiter = Waiter::new(system);
    let mut stretches: Vec<Stretch> = Vec::new();
    for (position, (&label, state)) in path.labels.iter().zip(&path.states).enumerate() {
        let all_ticks = system.ticks_of(label);
        if all_ticks <= 1 {
            let letter = letters.at(Position { label, key: &layout.key(state), layout: &layout });
            stretches.push(Stretch { position, letter, ticks: all_ticks, ticks_after: 0 });
            continue;
        }

        let mut passed = 0;
        while passed < all_ticks {
            let key = layout.key(&waiter.after(&path.states[position - 1], passed + 1));
            let (letter, steady) = letters.steady_at(Position { label: TICK, key: &key, layout: &layout });
            let ticks = steady.min((all_ticks - passed).into()) as u32;
            passed += ticks;

            let ticks_after = all_ticks - passed;
            match stretches.last_mut() {
                Some(last) if last.position == position && last.letter == letter => {
                    last.ticks += ticks;
                    last.ticks_after = ticks_after;
                }
                _ => stretches.push(Stretch { position, letter, ticks, ticks_after }),
            }
        }
    }
    stretches
}
