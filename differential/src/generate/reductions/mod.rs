//! Systems and claims, as source text, that give the reductions much to act on.

pub mod claims;
pub mod systems;
