//! The search for errors, deadlocks, refusals, broken invariants and observers' error states.
//!
//! A [`SafetyProduct`] expands states and checks the claims on the way. A [`BreadthFirst`] search stores them, in
//! rounds. A [`SafetySearch`] drives the rounds, and tells the ledger what they find.

mod breadth_first;
mod driver;
mod key_values;
mod product;
mod shorten;
mod tally;

pub use breadth_first::{BreadthFirst, Past, SavedSearch};
pub use driver::{Rounds, SafetySearch, SearchEvent, SearchGoal};
pub use key_values::KeyValues;
pub use product::{SafetyProduct, SingleExpansion};
pub use shorten::shorten_counterexamples;
pub use tally::Violation;
