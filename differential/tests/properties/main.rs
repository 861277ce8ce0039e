//! Seeded random programs and claims, on which the verifier is held against a plain reference.
//!
//! For a long run, or to repeat one seed:
//! `RENDEZ_SEEDS=1000..5000 cargo test -p rendez-differential --test properties`

mod claims;
mod large;
mod long_runs;
mod lossy;
mod mazes;
mod mended;
mod model;
mod print;
mod programs;
mod reductions;
mod reference;
mod shortcuts;
mod small;
mod subject;
#[path = "../support/mod.rs"]
mod support;

use support::{Case, seeds};
