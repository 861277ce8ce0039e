//! engine/explicit/safety

mod breadth_first;
mod product;
mod worker;

pub use breadth_first::{BreadthFirst, FIRST_PAUSE};
pub use product::Bank;
pub use worker::Worker;
