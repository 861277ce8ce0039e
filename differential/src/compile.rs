//! Source text to a program.

use crate::harness::Program;
use rendez_compiler::{Arena, Diagnostics, FileSystem, Specification};
use std::path::{Path, PathBuf};

pub struct CompileError {
    pub message: String,
    /// With the source lines that it is about.
    pub rendered: String,
}

/// The first run of the first scenario. Its claims are `no_error`, `no_deadlock` and then those declared.
pub fn try_compile(source: &str) -> Result<Program, Vec<CompileError>> {
    let arena = Arena::new();
    let mut diagnostics = Diagnostics::default();
    let specification = Specification::load(&arena, "generated.scn".as_ref(), &OneFile(source), &mut diagnostics);
    let runs = if diagnostics.has_errors() { Vec::new() } else { specification.runs(0, &mut diagnostics) };
    let compiled = runs.first().and_then(|run| specification.compile(run, &mut diagnostics));
    if let Some(compiled) = compiled
        && !diagnostics.has_errors()
    {
        return Ok(compiled.program);
    }
    let mut errors = Vec::new();
    for error in diagnostics.take().into_iter().filter(|one| one.is_error) {
        errors.push(CompileError { rendered: error.render(&specification.sources), message: error.message });
    }
    Err(errors)
}

/// For a source that is known to be correct.
pub fn compile(source: &str) -> Program {
    try_compile(source)
        .unwrap_or_else(|errors| panic!("{}", String::from_iter(errors.into_iter().map(|one| one.rendered))))
}

/// A file system whose every path is the same text.
pub struct OneFile<'t>(pub &'t str);

impl FileSystem for OneFile<'_> {
    fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
        Ok(self.0.into())
    }

    fn identify(&self, path: &Path) -> std::io::Result<PathBuf> {
        Ok(path.into())
    }
}
