//! Compiles a source for a test, and finds its claims.

pub use rendez_differential::compile::compile;

use rendez_runtime::bytecode::Program;

pub fn claim_named(program: &Program, name: &str) -> usize {
    program.claims.iter().position(|claim| claim.name == name).unwrap()
}
