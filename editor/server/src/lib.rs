//! The Rendez language server.
//!
//! This crate is a part of the `rendez` command; its Rust interface is internal and may change.
#![doc(hidden)]

mod analysis;
mod capabilities;
mod completion;
mod hover;
mod mend;
mod navigation;
mod outline;
mod paths;
mod problems;
mod server;
mod text;
mod transport;
mod workspace;

pub use server::serve;
