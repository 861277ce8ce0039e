//! Testing an implementation against a part of a model: making tests, judging logs, and driving it.

mod acting;
mod conformance;
mod coverage;
mod driving;
mod moves;
mod open_system;
mod subject;
mod tour;
mod tracker;

pub use acting::Actor;
pub use conformance::{Event, LogDeparture, LogEntry, check_log};
pub use coverage::{Goal, GoalCoverage, Reached};
pub use driving::{Departure, Driver, Ending, Exchange, Implementation, Mistake, Sent, Trouble, usual_steps};
pub use open_system::Pace;
pub use subject::{Observation, Subject, join_ticks};
pub use tour::{Tour, tour};
