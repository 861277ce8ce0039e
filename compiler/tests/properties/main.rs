//! Seeded random programs and claims, on which the verifier is held against a plain reference.
//!
//! For a long run, or to repeat one seed:
//! `RENDEZ_SEEDS=1000..5000 cargo test -p rendez-compiler --test properties`

mod claims;
mod large;
mod mazes;
mod mended;
mod model;
mod print;
mod programs;
mod reference;
mod small;
mod subject;

use std::ops::Range;

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("RENDEZ_SEEDS") else { return default };
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("RENDEZ_SEEDS is FROM..TO, with FROM less than TO")
}

/// Prints itself if anything panics while it is in scope, be it a comparison or the verifier.
struct Case {
    seed: u64,
    source: String,
}

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("// RENDEZ_SEEDS={}..{}\n{}", self.seed, self.seed + 1, self.source);
        }
    }
}
