//! From the paths and flags of a command to compiled runs. All input is checked before any search starts.

use crate::args::Selection;
use crate::console::{inert, refuse, refuse_with, show_diagnostics};
use crate::{Outcome, Refused};
use rendez_compiler::api::{Disk, require_first_state};
use rendez_compiler::{Arena, Compiled, Diagnostics, Run, Setting, Sources, Specification, did_you_mean};
use rendez_runtime::bytecode::{Claim, ClaimKind, Program};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// The programs of this many runs of a file are kept from checking them; later ones are compiled again.
const KEPT: usize = 64;

/// The files among `paths`, and those with one of the extensions in its folders. Each comes once.
pub fn find_files(paths: &[PathBuf], extensions: &[&str]) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name();
        // Hidden entries are editors' lock files and the like.
        for entry in walk
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let entry = entry.map_err(|error| refuse(format!("cannot read {}: {error}", path.display())))?;
            let is_wanted = entry
                .path()
                .extension()
                .is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)));
            if is_wanted && entry.file_type().is_file() {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(refuse(format!(
                "no scenario found: {} holds no .{} file",
                path.display(),
                extensions.join(" or .")
            )));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

pub struct Input<'a> {
    pub path: PathBuf,
    pub specification: Specification<'a>,
    runs: Vec<(Run, Option<Compiled>)>,
    claims: Vec<String>,
}

/// One run, ready to search.
pub struct Job<'j> {
    pub path: &'j Path,
    pub specification: &'j Specification<'j>,
    pub sources: &'j Sources,
    pub run: Run,
    pub program: Program,
    pub constants: Vec<Setting>,
}

impl Job<'_> {
    /// The scenario, with the constants that tell this run from its others.
    pub fn title(&self) -> String {
        let chosen = settings_text(self.chosen_constants());
        if chosen.is_empty() { self.run.scenario.clone() } else { format!("{} ({chosen})", self.run.scenario) }
    }

    /// Those that a `vary` or `-D` chose.
    pub fn chosen_constants(&self) -> impl Iterator<Item = &Setting> {
        self.constants.iter().filter(|setting| setting.is_chosen)
    }

    pub fn file_name(&self) -> String {
        inert(&self.path.display().to_string())
    }
}

pub fn settings_text<'s>(settings: impl Iterator<Item = &'s Setting>) -> String {
    settings.map(|setting| format!("{} = {}", setting.name, setting.value)).collect::<Vec<_>>().join(", ")
}

/// Whether `wanted` names this thing, or the family or the group that it belongs to.
pub fn is_named(name: &str, wanted: &str) -> bool {
    name.replace(' ', "")
        .strip_prefix(&wanted.replace(' ', ""))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.']))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A file need not have a scenario.
    Check,
    Run,
}

/// The names that exist, for checking those that the user gave.
#[derive(Default)]
struct Known {
    scenarios: BTreeSet<String>,
    constants: BTreeSet<String>,
    claims: BTreeSet<String>,
}

pub fn prepare<'a>(
    arena: &'a Arena,
    files: &[PathBuf],
    selection: &Selection,
    claims: &[String],
    purpose: Purpose,
) -> Outcome<Vec<Input<'a>>> {
    let mut inputs = Vec::new();
    let mut known = Known::default();
    let mut is_sound = true;
    for path in files {
        let mut diagnostics = Diagnostics::default();
        let mut specification = Specification::load(arena, path, &Disk, &mut diagnostics);
        for (name, value) in &selection.definitions {
            specification.define(name, value, &mut diagnostics);
        }
        let mut input = Input { path: path.clone(), specification, runs: Vec::new(), claims: claims.to_vec() };
        if !diagnostics.has_errors() {
            input.compile_all(selection, &mut known, &mut diagnostics);
            input.specification.check_the_rest(purpose == Purpose::Check, &mut diagnostics);
        }
        show_diagnostics(&mut diagnostics, &input.specification.sources);
        is_sound &= !diagnostics.has_errors();
        inputs.push(input);
    }
    is_sound.then_some(()).ok_or(Refused)?;
    if purpose == Purpose::Run && known.scenarios.is_empty() {
        let help = "declare one with `scenario NAME; … end;`; those of imported files are not run";
        let names: Vec<String> = files.iter().take(3).map(|file| file.display().to_string()).collect();
        return Err(refuse_with(format!("no scenario found in {}", names.join(", ")), Some(help.into())));
    }
    for name in &selection.scenarios {
        require_known("--scenario", "scenario", name, &known.scenarios)?;
    }
    for (name, _) in &selection.definitions {
        require_known("-D", "constant to replace", name, &known.constants)?;
    }
    for name in claims.iter() {
        require_known("--claim", "claim", name, &known.claims)?;
    }
    Ok(inputs)
}

/// For a command that takes one file, and all of its claims.
pub fn prepare_file<'a>(arena: &'a Arena, file: &Path, selection: &Selection) -> Outcome<Input<'a>> {
    let mut inputs = prepare(arena, &[file.into()], selection, &[], Purpose::Run)?;
    Ok(inputs.remove(0))
}

pub fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub fn require_known(flag: &str, what: &str, name: &str, known: &BTreeSet<String>) -> Outcome<()> {
    if known.iter().any(|one| is_named(one, &rendez_compiler::normalized(name))) {
        return Ok(());
    }
    Err(unknown_name(flag, what, name, known))
}

pub fn unknown_name(flag: &str, what: &str, name: &str, known: &BTreeSet<String>) -> Refused {
    let names: Vec<&str> = known.iter().map(String::as_str).collect();
    let all = || (1..=40).contains(&names.len()).then(|| format!("there are: {}", names.join(", ")));
    refuse_with(
        format!("{flag}: there is no {what} named `{name}`"),
        did_you_mean(name, names.iter().copied()).or_else(all),
    )
}

impl Input<'_> {
    fn compile_all(&mut self, selection: &Selection, known: &mut Known, diagnostics: &mut Diagnostics) {
        for (index, name) in self.specification.scenarios().into_iter().enumerate() {
            known.scenarios.insert(name.into());
            if !selection.scenarios.is_empty()
                && !selection.scenarios.iter().any(|wanted| rendez_compiler::normalized(wanted) == name)
            {
                continue;
            }
            if !selection.definitions.is_empty() {
                known.constants.extend(self.specification.replaceable_constants(index));
            }
            for run in self.specification.runs(index, diagnostics) {
                // The other runs of a sweep would only repeat the error.
                let Some(compiled) = self.specification.compile(&run, diagnostics) else { break };
                require_first_state(&compiled.program, diagnostics);
                known.claims.extend(compiled.program.claims.iter().map(|claim| claim.name.clone()));
                if compiled.program.claims.iter().any(|claim| self.is_wanted(claim)) {
                    self.runs.push((run, (self.runs.len() < KEPT).then_some(compiled)));
                }
            }
        }
    }

    fn is_wanted(&self, claim: &Claim) -> bool {
        self.claims.is_empty()
            || self.claims.iter().any(|wanted| is_named(&claim.name, &rendez_compiler::normalized(wanted)))
    }

    /// The scenario of each run that was selected, and the claims that were.
    pub fn choices(&self) -> impl Iterator<Item = String> {
        self.runs.iter().map(|(run, _)| run.scenario.clone()).chain(self.claims.iter().cloned())
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    pub fn jobs(&mut self) -> impl Iterator<Item = Job<'_>> {
        std::mem::take(&mut self.runs).into_iter().map(|(run, kept)| {
            let compiled = kept.or_else(|| self.specification.compile(&run, &mut Diagnostics::default()));
            let Compiled { mut program, constants } = compiled.expect("a run that compiled before");
            program.claims.retain(|claim| matches!(claim.kind, ClaimKind::NoError) || self.is_wanted(claim));
            let specification = &self.specification;
            Job { path: &self.path, specification, sources: &specification.sources, run, program, constants }
        })
    }

    /// For a command that works on one system.
    pub fn only_job(&mut self) -> Outcome<Job<'_>> {
        let count = self.run_count();
        let mut jobs = self.jobs();
        if count == 1 {
            return jobs.next().ok_or(Refused);
        }
        let titles: Vec<String> = jobs.take(10).map(|job| job.title()).collect();
        let help = format!("pick one with --scenario, and pin a `vary` with -D; they start: {}", titles.join("; "));
        Err(refuse_with(format!("this needs one run, but there are {count}"), Some(help)))
    }
}
