//! One file or folder for each subcommand.

pub mod act;
pub mod check;
pub mod completions;
pub mod conform;
pub mod diagram;
pub mod disasm;
#[cfg(unix)]
pub mod drive;
pub mod explore;
pub mod find;
pub mod fmt;
pub mod import;
pub mod interactive;
pub mod lsp;
pub mod new;
pub mod replay;
mod side_by_side;
pub mod simulate;
pub mod tests;
pub mod verify;
