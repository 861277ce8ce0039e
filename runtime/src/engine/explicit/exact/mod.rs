//! engine/explicit/exact

mod ctl;
mod ctl_witness;
mod measure;
mod region;

pub use ctl::{Reverse, check_ctl};
pub use measure::{Readings, Stopwatch, measure};
