//! The oracles: plain implementations that share no code with the compiler or the runtime.

pub mod data;
pub mod orbits;
pub mod systems;
