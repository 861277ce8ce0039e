//! Bytecode to verdicts. Does no I/O.
//!
//! This crate is a part of the `rendez` command; its Rust interface is internal and may change.
#![doc(hidden)]

pub mod budget;
pub mod bytecode;
pub mod search;
pub mod store;
pub mod system;
pub mod vm;
pub mod watch;
