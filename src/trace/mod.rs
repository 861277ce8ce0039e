//! Runs outside the searches: told in the model's own words, saved, and found again.

pub mod explain;
pub mod folder;
pub mod itf;
pub mod log;
pub mod matching;
pub mod steps;
pub mod story;
pub mod why;
