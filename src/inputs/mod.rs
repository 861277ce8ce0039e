//! From the paths and flags of a command to compiled runs. All input is checked before any search starts.

mod diagnostics;
mod files;
mod job;
mod names;
mod not_started;

pub use files::{SOURCE_EXTENSIONS, find_files, has_extension, without_byte_order_mark};
pub use job::{Job, settings_text};
pub use names::{family_name, is_named, require_known, unknown_name};
pub use not_started::{NotStarted, ends_the_command};

use crate::args::Selection;
use crate::console::refuse_with;
use crate::{Outcome, Refused};
use diagnostics::{ShownDiagnostics, blame_definitions, other_kind_of_file};
use rendez_compiler::api::{Disk, require_first_state};
use rendez_compiler::{Arena, Compiled, Diagnostics, Run, Specification, normalized};
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::{Claim, ClaimKind};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Checking a run compiles it. So many programs of a file are kept for the search; later ones are compiled again.
const MOST_PROGRAMS_KEPT: usize = 64;
const MOST_FILES_LISTED: usize = 3;
const MOST_RUNS_LISTED: usize = 10;

/// A source file, with the runs of it that the user has selected.
pub struct Input<'a> {
    pub path: PathBuf,
    pub specification: Specification<'a>,
    runs: Vec<(Run, Option<Compiled>)>,
    /// How many further runs there are, which the budget left no time to compile.
    unchecked_runs: usize,
    /// The names after `--claim`. None stands for all claims.
    claims: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A file need not have a scenario.
    Check,
    Run,
    /// The same files with another value of a constant. Their warnings have been shown.
    RunAgain,
}

/// The names that exist, for checking those that the user gave.
#[derive(Default)]
struct KnownNames {
    scenarios: BTreeSet<String>,
    constants: BTreeSet<String>,
    claims: BTreeSet<String>,
    /// Set once the budget has ended the compiling of runs. Some claims may then be missing here.
    is_cut_short: bool,
}

/// Compiles every selected run, and shows the diagnostics of all files before it refuses any.
pub fn prepare<'a>(
    arena: &'a Arena,
    files: &[PathBuf],
    selection: &Selection,
    claims: &[String],
    purpose: Purpose,
) -> Outcome<Vec<Input<'a>>> {
    prepare_within(arena, files, selection, claims, purpose, &Budget::unlimited())
}

/// The same, but once time is up or the user has interrupted, the rest of a long sweep and all after it is only counted.
pub fn prepare_within<'a>(
    arena: &'a Arena,
    files: &[PathBuf],
    selection: &Selection,
    claims: &[String],
    purpose: Purpose,
    budget: &Budget,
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
fn compiles(path: &Path, selection: &Selection, purpose: Purpose, budget: &Budget) -> bool {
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
    let mut inputs = prepare(arena, &[file.into()], selection, &[], Purpose::Run)?;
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

fn selects_scenario(selection: &Selection, name: &str) -> bool {
    selection.scenarios.is_empty() || selection.scenarios.iter().any(|wanted| normalized(wanted) == name)
}

fn refuse_for_lack_of_scenarios(files: &[PathBuf]) -> Refused {
    let names: Vec<String> = files.iter().take(MOST_FILES_LISTED).map(|file| file.display().to_string()).collect();
    let help = "declare one with `scenario NAME; … end;`; those of imported files are not run";
    refuse_with(format!("no scenario found in {}", names.join(", ")), Some(help.into()))
}

impl KnownNames {
    fn require_all(&self, selection: &Selection, claims: &[String]) -> Outcome<()> {
        for name in &selection.scenarios {
            require_known("--scenario", "scenario", name, &self.scenarios)?;
        }
        for (name, _) in &selection.definitions {
            require_known("-D", "constant to replace", name, &self.constants)?;
        }
        for name in claims.iter().filter(|_| !self.is_cut_short) {
            require_known("--claim", "claim", name, &self.claims)?;
        }
        Ok(())
    }
}

impl<'a> Input<'a> {
    fn load(
        arena: &'a Arena,
        path: &Path,
        selection: &Selection,
        claims: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut specification = Specification::load(arena, path, &Disk, diagnostics);
        for (name, value) in &selection.definitions {
            specification.define(name, value, diagnostics);
        }
        Input { path: path.into(), specification, runs: Vec::new(), unchecked_runs: 0, claims: claims.to_vec() }
    }

    fn check(
        &mut self,
        selection: &Selection,
        purpose: Purpose,
        budget: &Budget,
        known: &mut KnownNames,
        diagnostics: &mut Diagnostics,
    ) {
        self.compile_selected(selection, budget, known, diagnostics);
        self.specification.check_the_rest(purpose == Purpose::Check, diagnostics);
    }

    fn compile_selected(
        &mut self,
        selection: &Selection,
        budget: &Budget,
        known: &mut KnownNames,
        diagnostics: &mut Diagnostics,
    ) {
        for (scenario, name) in self.specification.scenarios().into_iter().enumerate() {
            known.scenarios.insert(name.into());
            if !selects_scenario(selection, name) {
                continue;
            }
            if !selection.definitions.is_empty() {
                known.constants.extend(self.specification.replaceable_constants(scenario));
            }
            self.compile_runs_of(scenario, budget, known, diagnostics);
        }
    }

    fn compile_runs_of(
        &mut self,
        scenario: usize,
        budget: &Budget,
        known: &mut KnownNames,
        diagnostics: &mut Diagnostics,
    ) {
        for run in self.specification.runs(scenario, diagnostics) {
            known.is_cut_short |= self.runs.len() >= MOST_PROGRAMS_KEPT && budget.final_stop().is_some();
            if known.is_cut_short {
                self.unchecked_runs += 1;
                continue;
            }

            // The other runs of a sweep would only repeat the error.
            let Some(compiled) = self.specification.compile(&run, diagnostics) else { break };
            require_first_state(&compiled.program, diagnostics);

            let claims = &compiled.program.claims;
            known.claims.extend(claims.iter().map(|claim| claim.name.clone()));
            if claims.iter().any(|claim| self.is_selected(claim)) {
                let kept = if self.runs.len() < MOST_PROGRAMS_KEPT { Some(compiled) } else { None };
                self.runs.push((run, kept));
            }
        }
    }

    fn is_selected(&self, claim: &Claim) -> bool {
        self.claims.is_empty() || self.claims.iter().any(|wanted| is_named(&claim.name, &normalized(wanted)))
    }

    /// The scenario of each run that was selected, and the claims that were.
    pub fn choices(&self) -> impl Iterator<Item = String> {
        let scenarios = self.runs.iter().map(|(run, _)| run.scenario.clone());
        scenarios.chain(self.claims.iter().cloned())
    }

    pub fn run_count(&self) -> usize {
        self.runs.len() + self.unchecked_runs
    }

    /// Takes the runs out of this input. A program that was not kept is compiled when its turn comes.
    pub fn jobs(&mut self) -> impl Iterator<Item = Job<'_>> {
        let runs = std::mem::take(&mut self.runs);
        runs.into_iter().map(|(run, kept)| self.job(run, kept))
    }

    fn job(&self, run: Run, kept: Option<Compiled>) -> Job<'_> {
        let specification = &self.specification;
        let Compiled { mut program, constants } = match kept {
            Some(compiled) => compiled,
            None => specification.compile(&run, &mut Diagnostics::default()).expect("a run that compiled before"),
        };
        // No other claim is proved unless `no_error` is, so it is always checked.
        program.claims.retain(|claim| matches!(claim.kind, ClaimKind::NoError) || self.is_selected(claim));
        for claim in &mut program.claims {
            claim.is_implicit &= self.claims.is_empty();
        }
        Job { path: &self.path, specification, sources: &specification.sources, run, program, constants }
    }

    /// For a command that works on one system.
    pub fn only_job(&mut self) -> Outcome<Job<'_>> {
        let count = self.run_count();
        let mut jobs = self.jobs();
        if count == 1 {
            return jobs.next().ok_or(Refused);
        }
        let titles: Vec<String> = jobs.take(MOST_RUNS_LISTED).map(|job| job.title()).collect();
        let help = format!("pick one with --scenario, and pin a `vary` with -D; they start: {}", titles.join("; "));
        Err(refuse_with(format!("this needs one run, but there are {count}"), Some(help)))
    }
}
