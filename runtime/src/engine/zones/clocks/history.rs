//! Zones that can remember how they came about, so that a path of zones can be turned into a run.

use super::guard::Guard;
use super::zone::Zone;
use crate::model::{ClockSource, LabelId, LocalId};
use crate::reduce::Images;

/// One thing that happens to the clocks, or to the rest of the state.
#[derive(Clone, Debug)]
pub enum Operation {
    Require(Guard),
    Tick,
    /// Any number of ticks.
    Wait,
    Carry {
        sources: Vec<ClockSource>,
        clocks_before: usize,
    },
    /// A step, or the start, has led to these local states.
    Arrive {
        label: LabelId,
        locals: Vec<LocalId>,
    },
    Rename(Images),
}

#[derive(Clone, Debug, Default)]
pub struct TracedZone {
    zone: Zone,
    /// A search keeps none. It finds the way to a zone again when it needs a run.
    history: Option<Vec<Operation>>,
}

impl std::ops::Deref for TracedZone {
    type Target = Zone;

    fn deref(&self) -> &Zone {
        &self.zone
    }
}

impl From<Zone> for TracedZone {
    fn from(zone: Zone) -> Self {
        TracedZone { zone, history: None }
    }
}

impl TracedZone {
    pub fn with_history(zone: Zone) -> Self {
        TracedZone { zone, history: Some(Vec::new()) }
    }

    pub fn into_zone(self) -> Zone {
        self.zone
    }

    /// What has happened since the last call.
    pub fn take_history(&mut self) -> Vec<Operation> {
        self.history.as_mut().map(std::mem::take).unwrap_or_default()
    }

    #[inline]
    pub fn record(&mut self, operation: impl FnOnce() -> Operation) {
        if let Some(history) = &mut self.history {
            history.push(operation());
        }
    }

    /// The part that satisfies a guard, if there is one.
    #[inline]
    pub fn within(&self, guard: &Guard) -> Option<Self> {
        self.meets(guard).then(|| self.clone().requiring(guard))
    }

    /// The same as [`Self::within`] and then [`Self::carried`], for a guard that the zone meets. It saves a copy.
    #[inline]
    pub fn after_move(&self, guard: &Guard, sources: &[ClockSource]) -> Self {
        if self.history.is_none() && self.is_within(guard) {
            return self.zone.carried(sources).into();
        }
        self.clone().requiring(guard).carried(sources)
    }

    /// The zone must meet the guard.
    #[inline]
    pub fn requiring(mut self, guard: &Guard) -> Self {
        self.zone.constrain(guard);
        self.record(|| Operation::Require(guard.clone()));
        self
    }

    /// A part that is of interest to the search. A run need not keep to it, since the model does not.
    pub fn part(&self, guard: &Guard) -> Option<Self> {
        let mut part = self.meets(guard).then(|| self.clone())?;
        part.zone.constrain(guard);
        Some(part)
    }

    pub fn after_tick(mut self) -> Self {
        self.zone.tick();
        self.record(|| Operation::Tick);
        self
    }

    /// Lets time pass for as long as the guard holds. The zone must meet it.
    pub fn after_waiting(self, guard: &Guard) -> Self {
        let mut later = self.requiring(guard);
        later.zone.wait();
        later.record(|| Operation::Wait);
        later.requiring(guard)
    }

    #[inline]
    pub fn carried(mut self, sources: &[ClockSource]) -> Self {
        let clocks_before = self.zone.clocks();
        if !ClockSource::keep_all(sources, clocks_before) {
            self.zone = self.zone.carried(sources);
            self.record(|| Operation::Carry { sources: sources.to_vec(), clocks_before });
        }
        self
    }
}
