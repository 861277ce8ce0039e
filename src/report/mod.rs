//! Results, for people and for scripts.

pub mod coverage;
pub mod findings;
pub mod graph;
pub mod json;
pub mod junit;
pub mod long_runs;
pub mod lossy;
pub mod runs;
pub mod sizes;
pub mod summary;
pub mod text;
mod wording;
