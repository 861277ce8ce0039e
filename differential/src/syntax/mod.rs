//! Programs as trees. The generators make them, the references interpret them, and the compiler gets their text.

pub mod data;
pub mod systems;
