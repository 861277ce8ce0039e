//! The `rendez` command, used as people and scripts use it.

mod budgets;
mod charts;
mod conformance;
mod coverage;
mod input;
mod language;
mod page;
mod replay;
mod simulate;
mod support;
mod testing;
mod verify;
