//! From the paths and flags of a command to compiled runs. All input is checked before any search starts.

mod diagnostics;
mod files;
mod input;
mod job;
mod names;
mod not_started;
mod sweep;

pub use files::{SOURCE_EXTENSIONS, find_files, has_extension, identity, without_byte_order_mark};
pub use input::Input;
pub use job::{Job, settings_text};
pub use names::{family_name, is_named, parts_named, require_known, unknown_name};
pub use not_started::{NotStarted, ends_the_command};

use crate::args::Selection;
use crate::console::refuse_with;
use crate::{Outcome, Refused};
use diagnostics::{ShownDiagnostics, blame_definitions, other_kind_of_file};
use input::selects_scenario;
use names::KnownNames;
use rendez_compiler::api::Disk;
use rendez_compiler::{Arena, Diagnostics, Specification};
use rendez_runtime::budget::Budget;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MOST_FILES_LISTED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A file need not have a scenario.
    Check,
    Run,
    /// The same files with another value of a constant. Their warnings have been shown.
    RunAgain,
}

/// Compiles every selected run, and shows the diagnostics of all files before it refuses any.
pub fn prepare<'a>(
    arena: &'a Arena,
    files: &[PathBuf],
    selection: &Selection,
    claims: &[String],
    purpose: Purpose,
) -> Outcome<Vec<Input<'a>>> {
    prepare_within(arena, files, selection, claims, purpose, &Arc::new(Budget::unlimited()))
}

/// The same, but once time is up or the user has interrupted, a run that is slow to compile, the rest of a long sweep,
/// and all runs after those are only counted.
pub fn prepare_within<'a>(
    arena: &'a Arena,
    files: &[PathBuf],
    selection: &Selection,
    claims: &[String],
    purpose: Purpose,
    budget: &Arc<Budget>,
) -> Outcome<Vec<Input<'a>>> {
    let mut inputs = Vec::new();
    let mut known = KnownNames::default();
    let mut has_errors = false;
    let mut shown = ShownDiagnostics::default();
    for path in files {
        let mut diagnostics = Diagnostics::default();
        let mut input = Input::load(arena, path, selection, claims, &mut diagnostics);
        let is_loaded = !diagnostics.has_errors();
        if is_loaded {
            input.check(selection, purpose, budget, &mut known, &mut diagnostics);
        }

        let mut found = diagnostics.take();
        if !is_loaded && let Some(mistake) = other_kind_of_file(path) {
            found = vec![mistake];
        } else if is_loaded && diagnostics.has_errors() {
            blame_definitions(&mut found, selection, |fewer| compiles(path, fewer, purpose, budget));
        }
        if purpose != Purpose::RunAgain || diagnostics.has_errors() {
            shown.show_new(&found, &input.specification.sources);
        }
        has_errors |= diagnostics.has_errors();
        inputs.push(input);
    }

    if has_errors {
        return Err(Refused);
    }
    if purpose != Purpose::Check && known.scenarios.is_empty() {
        return Err(refuse_for_lack_of_scenarios(files));
    }
    known.require_all(selection, claims)?;
    Ok(inputs)
}

/// Whether a file has no errors, which are not shown.
fn compiles(path: &Path, selection: &Selection, purpose: Purpose, budget: &Arc<Budget>) -> bool {
    let arena = Arena::new();
    let mut diagnostics = Diagnostics::default();
    let mut input = Input::load(&arena, path, selection, &[], &mut diagnostics);
    if !diagnostics.has_errors() {
        input.check(selection, purpose, budget, &mut KnownNames::default(), &mut diagnostics);
    }
    !diagnostics.has_errors()
}

/// For a command that takes one file, and all of its claims.
pub fn prepare_file<'a>(arena: &'a Arena, file: &Path, selection: &Selection) -> Outcome<Input<'a>> {
    prepare_file_within(arena, file, selection, &Arc::new(Budget::unlimited()))
}

pub fn prepare_file_within<'a>(
    arena: &'a Arena,
    file: &Path,
    selection: &Selection,
    budget: &Arc<Budget>,
) -> Outcome<Input<'a>> {
    let mut inputs = prepare_within(arena, &[file.into()], selection, &[], Purpose::Run, budget)?;
    Ok(inputs.remove(0))
}

/// Refuses a name after `flag` that is no constant of any selected scenario.
///
/// Files that cannot be loaded, or that have no such scenario, are left for [`prepare`] to refuse.
pub fn require_constant(files: &[PathBuf], selection: &Selection, flag: &str, name: &str) -> Outcome<()> {
    let arena = Arena::new();
    let mut by_scenario = Vec::new();
    for path in files {
        let mut diagnostics = Diagnostics::default();
        let specification = Specification::load(&arena, path, &Disk, &mut diagnostics);
        if diagnostics.has_errors() {
            return Ok(());
        }
        for (number, scenario) in specification.scenarios().into_iter().enumerate() {
            if selects_scenario(selection, scenario) {
                by_scenario.push(specification.replaceable_constants(number));
            }
        }
    }
    if by_scenario.is_empty() {
        return Ok(());
    }
    require_known(flag, "constant", name, &by_scenario.into_iter().flatten().collect())
}

fn refuse_for_lack_of_scenarios(files: &[PathBuf]) -> Refused {
    let names: Vec<String> = files.iter().take(MOST_FILES_LISTED).map(|file| file.display().to_string()).collect();
    let help = "declare one with `scenario NAME; … end;`; those of imported files are not run";
    refuse_with(format!("no scenario found in {}", names.join(", ")), Some(help.into()))
}
