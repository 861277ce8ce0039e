//! space

mod coverage;
mod memo;
mod stepper;
mod successors;
mod tables;
mod widths;

pub use coverage::Coverage;
pub use stepper::{BATCH, CoverageBits, Diagnosis, Halt, Stepper};
pub use successors::Successors;
