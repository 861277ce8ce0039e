//! What the tests of several features share.

pub mod cases;
pub mod checks;
pub mod tally;
