//! `rendez check`

use crate::console::counted;
use crate::inputs::{Input, Purpose, SOURCE_EXTENSIONS, find_files, prepare};
use crate::{Outcome, Status, args};
use rendez_compiler::Arena;

pub fn run(args: &args::Check) -> Outcome {
    let arena = Arena::new();
    let files = find_files(&args.paths, SOURCE_EXTENSIONS)?;
    let inputs = prepare(&arena, &files, &args.selection, &[], Purpose::Check)?;
    let runs: usize = inputs.iter().map(Input::run_count).sum();
    say!("No errors in {} with {}.", counted(files.len(), "file"), counted(runs, "run"));
    Ok(Status::AsExpected)
}
