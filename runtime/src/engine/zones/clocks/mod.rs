//! Sets of clock valuations. Here a running timer is a clock too, and no clock ever stops counting.

mod bounds;
mod guard;
mod history;

#[cfg(test)]
mod twin;
mod zone;

pub use bounds::{Bound, Bounds, ClockKind, Learner, Lessons, Owner, StateClocks};
pub use guard::{Guard, Interval, UNBOUNDED, intersect, subtract};
pub use history::{Operation, TracedZone};
pub use zone::{TestedClocks, Zone, covers};
