//! Testing an implementation against one instance of a model: making tests, and judging logs.

mod conformance;
mod tour;

pub use conformance::{ConformanceCheck, Observation};
pub use tour::tour;
