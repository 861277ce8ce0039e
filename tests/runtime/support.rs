//! Compiles a source for a test.

use rendez_compiler::{Arena, Diagnostics, FileSystem, Specification};
use rendez_runtime::bytecode::Program;
use std::path::{Path, PathBuf};

/// A file system whose every path is the same text.
struct OneFile<'t>(&'t str);

impl FileSystem for OneFile<'_> {
    fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
        Ok(self.0.into())
    }

    fn identify(&self, path: &Path) -> std::io::Result<PathBuf> {
        Ok(path.into())
    }
}

/// The first run of the first scenario.
pub fn compile(source: &str) -> Program {
    let arena = Arena::new();
    let mut diagnostics = Diagnostics::default();
    let specification = Specification::load(&arena, "model.scn".as_ref(), &OneFile(source), &mut diagnostics);
    let runs = if diagnostics.has_errors() { Vec::new() } else { specification.runs(0, &mut diagnostics) };
    let compiled = runs.first().and_then(|run| specification.compile(run, &mut diagnostics));

    let errors: Vec<String> =
        diagnostics.take().into_iter().filter(|one| one.is_error).map(|one| one.message).collect();
    assert_eq!(errors, [""; 0]);
    compiled.unwrap().program
}

pub fn claim_named(program: &Program, name: &str) -> usize {
    program.claims.iter().position(|claim| claim.name == name).unwrap()
}
