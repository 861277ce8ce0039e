//! testing

mod conformance;
mod tour;

pub use conformance::{ConformanceCheck, Observation};
pub use tour::tour;
