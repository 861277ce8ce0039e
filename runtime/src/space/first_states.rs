//! The first states of a system: every combination of the ways in which its instances can start.

use super::widening::{Repacking, narrowest_layout, wider_layout};
use crate::budget::Stop;
use crate::model::{LocalId, System};
use crate::store::Layout;

/// `starts` are by instance. The last instance's choice changes fastest.
pub fn combine_starts(system: &System, starts: &[Vec<LocalId>]) -> Result<(Layout, Vec<u64>), Stop> {
    let layout = wider_layout(system, &narrowest_layout(system), 1, Repacking::Cheap);
    let count = starts.iter().fold(1usize, |count, choices| count.saturating_mul(choices.len()));
    let mut keys = system.budget.filled(0, count.saturating_mul(layout.words))?;

    for (mut number, key) in keys.chunks_exact_mut(layout.words).enumerate() {
        for (field, choices) in layout.fields.iter().zip(starts).rev() {
            field.set(key, choices[number % choices.len()]);
            number /= choices.len();
        }
    }
    Ok((layout, keys))
}
