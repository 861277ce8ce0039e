//! When a move may be made, and when it keeps time from passing.

use crate::bytecode::{Automaton, Delay};
use crate::model::label::Label;
use crate::model::system::System;
use crate::model::timers::{Timer, Valuation, timer_of};
use crate::model::variants::Variant;

/// The clock bounds of a move that starts a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timing {
    /// That of a parked output, or of a transition without `delay`.
    Immediate,
    Delayed {
        timer: Timer,
        bounds: Delay,
    },
}

/// How a move that is enabled stands to the next tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    MayWait,
    Immediate,
    /// Its timer is at the upper bound.
    Due,
}

impl Timing {
    /// That with which a transition begins, as far as it is known without a location.
    #[inline]
    pub fn of(automaton: &Automaton, variant: Variant) -> Self {
        match timer_of(automaton, variant) {
            Some(timer) => Timing::Delayed { timer, bounds: automaton.timers[timer] },
            None => Timing::Immediate,
        }
    }

    /// That of the move which starts a step.
    pub fn of_step(system: &System, label: &Label) -> Self {
        let starter = label.participants[0];
        if label.resumed {
            Timing::Immediate
        } else {
            Timing::of(system.program.module_of(starter.instance), starter.variant)
        }
    }

    #[inline]
    pub fn is_enabled(self, valuation: &Valuation) -> bool {
        match self {
            Timing::Immediate => true,
            Timing::Delayed { timer, bounds } => {
                valuation.reading(timer).is_some_and(|reading| reading >= bounds.least)
            }
        }
    }

    #[inline]
    pub fn urgency(self, valuation: &Valuation) -> Urgency {
        match self {
            Timing::Immediate => Urgency::Immediate,
            Timing::Delayed { timer, bounds } => {
                valuation.reading(timer).map_or(Urgency::MayWait, |reading| urgency_at(bounds, reading))
            }
        }
    }

    /// The least reading of its timer at which it is enabled, and the least at which it holds up time.
    pub fn thresholds(self) -> (i64, Option<i64>) {
        match self {
            Timing::Immediate => (0, Some(0)),
            Timing::Delayed { bounds, .. } => (bounds.least, bounds.most),
        }
    }

    /// A move is least urgent at its lower bound.
    pub fn is_urgent_whenever_enabled(self) -> bool {
        match self {
            Timing::Immediate => true,
            Timing::Delayed { bounds, .. } => urgency_at(bounds, bounds.least).holds_up_time(),
        }
    }
}

fn urgency_at(bounds: Delay, reading: i64) -> Urgency {
    if bounds.most == Some(reading) { Urgency::Due } else { Urgency::MayWait }
}

impl Urgency {
    /// Whether it does so if the move's step is possible. Waiting for a partner lets time pass.
    #[inline]
    pub fn holds_up_time(self) -> bool {
        self != Urgency::MayWait
    }
}

/// A tick is possible exactly when no urgent step is. `possible` are the steps that priorities have left.
#[inline]
pub fn may_tick(mut possible: impl Iterator<Item = Urgency>) -> bool {
    !possible.any(Urgency::holds_up_time)
}
