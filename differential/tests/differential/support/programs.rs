//! Runs a check on generated sources, one for each seed.

use super::tally::Tally;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::try_compile;
use rendez_differential::harness::Program;

/// `sorts` must each be met, if as many seeds are tried as usual.
pub fn check_programs(usual: u64, sorts: &[&str], generate: impl Fn(u64) -> String, check: fn(Program, &mut Tally)) {
    let seeds = seeds(0..usual);
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let case = Case { seed, source: generate(seed) };
        // Only programs that would break their own symmetry are refused.
        let Ok(program) = try_compile(&case.source) else { continue };
        check(program, &mut tally);
    }

    println!("{tally:?}");
    if seeds.end - seeds.start >= usual {
        for sort in sorts {
            tally.require(sort, 3);
        }
    }
}
