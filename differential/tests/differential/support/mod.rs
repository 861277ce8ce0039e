//! What the tests of several features share.

pub mod agreement;
pub mod alone;
pub mod cases;
pub mod checks;
pub mod programs;
pub mod tally;
