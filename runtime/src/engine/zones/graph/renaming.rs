//! Symmetry in the zone graph: a state is renamed together with its zone.

use super::runner::position_of;
use super::{Arrival, Expansion, ZoneGraph};
use crate::engine::zones::clocks::{ClockKind, Operation, StateClocks};
use crate::model::ClockSource;

impl ZoneGraph<'_> {
    /// Replaces each successor by the one that stands for its orbit.
    pub(super) fn rename_all(&mut self, out: &mut Expansion) {
        if self.renamer.is_none() {
            return;
        }
        let mut before = StateClocks::default();
        let mut after = StateClocks::default();
        for arrival in &mut out.arrivals {
            self.rename(arrival, &mut before, &mut after);
        }
    }

    /// `before` and `after` are room for the clocks.
    fn rename(&mut self, Arrival { state, zone, .. }: &mut Arrival, before: &mut StateClocks, after: &mut StateClocks) {
        self.list_clocks(state, before);
        let Some(renamer) = &mut self.renamer else { return };
        // Instances in the same local state differ in the order in which their clocks were set.
        let ranks =
            |instance| before.of(instance).fold(0, |all: u64, clock| all.rotate_left(8) ^ zone.rank(clock) as u64);
        let Some(all_images) = renamer.canonise(state, ranks) else { return };
        zone.record(|| Operation::Rename(renamer.images()));
        self.list_clocks(state, after);

        let mut sources = vec![ClockSource::Set(0); zone.clocks()];
        for (holder, images) in all_images.iter().enumerate() {
            let new = after.of(images.holder);
            for (position, clock) in before.of(holder).enumerate() {
                let new_position = match before.kinds[clock] {
                    ClockKind::Variable { .. } => images.clocks.get(position).copied().unwrap_or(position),
                    ClockKind::Timer { timer, .. } => {
                        position_of(&after.kinds[new.clone()], images.timers[timer]).expect("its image runs too")
                    }
                };
                sources[new.start + new_position] = ClockSource::Kept(clock);
            }
        }
        *zone = std::mem::take(zone).carried(&sources);
    }
}
