//! Programs that compute with every kind of type, expression and statement.

mod expressions;
mod statements;
mod types;

pub use statements::program;
