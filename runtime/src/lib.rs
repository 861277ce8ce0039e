//! Bytecode to verdicts. Does no I/O.
//!
//! The modules are layers, and each imports only from lower ones. From the top:
//! `api`; `lts`, `simulation`, `testing`; `verify`; `checkpoint`; `engine`; `ledger`; `graph`; `reduce`; `space`;
//! `claims`; `model`; `store`, `vm`; `bytecode`, `budget`.
//!
//! The public interface is [`api`]. All else serves the `rendez` command, and may change.

#[warn(missing_docs)]
pub mod api;

#[doc(hidden)]
pub mod budget;
#[doc(hidden)]
pub mod bytecode;
#[doc(hidden)]
pub mod checkpoint;
#[doc(hidden)]
pub mod claims;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod graph;
#[doc(hidden)]
pub mod ledger;
#[doc(hidden)]
pub mod lts;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod reduce;
#[doc(hidden)]
pub mod simulation;
#[doc(hidden)]
pub mod space;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod testing;
#[doc(hidden)]
pub mod verify;
#[doc(hidden)]
pub mod vm;
