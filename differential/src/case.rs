//! Which seeds are tried, and how a failing one is reported.

use std::ops::Range;

/// The seeds that `RENDEZ_SEEDS` asks for, or else the default.
pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("RENDEZ_SEEDS") else { return default };
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("RENDEZ_SEEDS is FROM..TO, with FROM less than TO")
}

/// Prints itself if anything panics while it is in scope, be it a comparison or the product.
pub struct Case {
    pub seed: u64,
    pub source: String,
}

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("// RENDEZ_SEEDS={}..{}\n{}", self.seed, self.seed + 1, self.source);
        }
    }
}
