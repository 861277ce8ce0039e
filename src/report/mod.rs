//! Results, for people and for scripts.

pub mod assumptions;
pub mod boundary;
pub mod coverage;
pub mod ending;
pub mod findings;
pub mod goals;
pub mod graph;
mod history;
pub mod json;
pub mod junit;
pub mod large_numbers;
pub mod lossy;
pub mod partition;
pub mod runs;
pub mod sizes;
pub mod summary;
mod sweep_table;
pub mod text;
pub mod wording;
