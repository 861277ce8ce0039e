//! Prints the random timed program of a seed, at the scale that the tests give it or at another.

use fastrand::Rng;
use rendez_differential::generate::timed;

const USAGE: &str = "usage: timed SEED [SCALE]";

fn main() {
    let mut arguments = std::env::args().skip(1);
    let seed = arguments.next().and_then(|seed| seed.parse().ok()).expect(USAGE);
    let source = match arguments.next() {
        Some(scale) => {
            let scale = scale.parse().ok().filter(|&scale| scale > 0).expect(USAGE);
            timed::program(&mut Rng::with_seed(seed), scale).0.to_string()
        }
        None => timed::source(seed),
    };
    print!("{source}");
}
