//! What the differential tests are made of. The tests themselves are in `tests/differential`, a file for each feature.
//!
//! A test takes a program from [`generate`], asks [`reference`](mod@reference) what is true of it, runs the
//! [`engines`] on it through the [`harness`], and compares.

pub mod case;
pub mod compile;
pub mod engines;
pub mod generate;
pub mod harness;
mod network;
pub mod outcome;
pub mod reference;
pub mod syntax;
