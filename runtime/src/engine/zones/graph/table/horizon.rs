//! Code that reads a clock as a number is run only for the readings of one zone. Time must not pass beyond those.

use crate::engine::zones::clocks::{Guard, Interval, Learner, StateClocks, Zone};
use crate::engine::zones::graph::cases::Cases;

#[derive(Default)]
pub struct Horizon {
    /// Time may pass up to here from the zone for which the table was made.
    pub guard: Guard,
    /// Whether the table holds only for that zone.
    pub is_near: bool,
}

impl Horizon {
    /// Takes in the cases of an instance whose clocks begin at `first`.
    #[inline]
    pub fn include<T>(&mut self, cases: &Cases<T>, first: usize, (zone, clocks, learner): Surroundings) {
        if cases.suit_any_zone() {
            return;
        }
        self.is_near = true;
        cases.learn_from_numbers(learner, clocks, |clock| first + clock);
        for untried in &cases.untried {
            let intervals = untried.intervals().iter().map(|interval| interval.behind(first));
            let is_past = intervals.clone().any(|one| one.high < zone.interval(one.clock).low);
            let ahead = intervals.clone().find(|one| one.low > zone.interval(one.clock).high);
            if let Some(before) = ahead.filter(|_| !is_past).and_then(Interval::below) {
                self.guard = std::mem::take(&mut self.guard).and(before).expect("upper bounds alone can hold");
            }
        }
        learner.learn(clocks, &self.guard);
    }
}

/// The zone for which a table is filled, its clocks, and where to report their guards.
pub type Surroundings<'a> = (&'a Zone, &'a StateClocks, &'a Learner);
