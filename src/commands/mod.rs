//! One file for each subcommand.

pub mod check;
pub mod disasm;
pub mod explore;
pub mod replay;
pub mod verify;
