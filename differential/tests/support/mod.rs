//! What the tests on generated programs share.

mod one_file;

pub use one_file::OneFile;
use rendez_compiler::{Arena, Diagnostics, Specification};
use rendez_runtime::bytecode::Program;
use std::ops::Range;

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

/// The first run of the first scenario. Its claims are `no_error`, `no_deadlock` and then those declared.
pub fn compile(source: &str) -> Program {
    let (arena, mut diagnostics) = (Arena::new(), Diagnostics::default());
    let specification = Specification::load(&arena, "generated.scn".as_ref(), &OneFile(source), &mut diagnostics);
    let runs = if diagnostics.has_errors() { Vec::new() } else { specification.runs(0, &mut diagnostics) };
    let Some(compiled) = runs.first().and_then(|run| specification.compile(run, &mut diagnostics)) else {
        let errors = diagnostics.take().into_iter().filter(|one| one.is_error);
        panic!("{}", errors.map(|error| error.render(&specification.sources)).collect::<String>());
    };
    compiled.program
}
