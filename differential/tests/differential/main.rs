//! The compiler and the engines on seeded random programs, held against plain references and against each other.
//!
//! For a long run, or to repeat one seed:
//! `RENDEZ_SEEDS=1000..5000 cargo test -p rendez-differential verdicts::`

mod support;

mod assumptions;
mod budgets;
mod checkpoints;
mod data;
mod diagrams;
mod driving;
mod expectations;
mod lossy;
mod members;
mod memo;
mod partitioned;
mod recurrence;
mod reductions;
mod simulation;
mod strategies;
mod symmetry;
mod temporal;
mod timed;
mod tours;
mod verdicts;
mod waits;
mod zones;
