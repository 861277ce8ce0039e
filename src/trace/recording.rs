//! Reads a trace file, and compiles the model that it names.

use super::itf::{Meta, SPARSE_KEY, StateMeta, TraceKind, VERSION, VERSION_KEY};
use super::steps::Step;
use super::stream::TraceFile;
use crate::args::Selection;
use crate::console::{refuse, refuse_with};
use crate::inputs::{Input, identity, prepare_file};
use crate::report::json::Object;
use crate::{Outcome, Refused};
use rendez_compiler::{Arena, did_you_mean};
use rendez_runtime::bytecode::{ClaimKind, MOST_TICKS, Program};
use rendez_runtime::ledger::Shows;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use std::fmt::Display;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
pub struct State {
    #[serde(rename = "#meta")]
    pub meta: StateMeta,
    #[serde(flatten)]
    pub values: Object,
}

/// The states stay in the file, and are read one at a time.
pub struct Recording {
    pub meta: Meta,
    pub vars: Vec<String>,
    pub cycle: Option<usize>,
    /// Whether a state after the first has only the values of the instances that its step touches.
    pub is_sparse: bool,
    path: PathBuf,
    file: TraceFile,
}

/// All of a trace but what is in its states.
#[derive(Deserialize)]
struct Outline {
    #[serde(rename = "#meta")]
    meta: Object,
    vars: Vec<String>,
    states: Vec<IgnoredAny>,
    #[serde(default, rename = "loop")]
    cycle: Option<usize>,
}

/// Enough of a trace to find its version, whatever the rest looks like in that version.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "#meta", default)]
    meta: Object,
}

impl Recording {
    pub fn read(path: &Path) -> Outcome<Self> {
        let file = TraceFile::open(path).map_err(|error| unreadable(path, error))?;
        let outline = read_outline(path, &file)?;
        require_known_version(path, &outline.meta)?;
        let is_sparse = outline.meta.get(SPARSE_KEY) == Some(&Json::Bool(true));
        let meta: Meta = serde_json::from_value(outline.meta.into()).map_err(|error| damaged(path, error))?;

        if outline.states.is_empty() {
            return Err(damaged(path, "it has no states"));
        }
        if meta.claim.is_none() != (meta.shows == TraceKind::Run) {
            return Err(damaged(path, "`claim` and `shows` disagree"));
        }
        if let Some(start) = outline.cycle
            && start >= outline.states.len() - 1
        {
            return Err(damaged(path, format!("its loop starts at {start}, which is not before its last state")));
        }
        Ok(Recording { meta, vars: outline.vars, cycle: outline.cycle, is_sparse, path: path.into(), file })
    }

    /// Gives each state with its index, up to the first one that is damaged.
    pub fn for_each_state(&self, mut visit: impl FnMut(usize, State)) -> Outcome<()> {
        let mut index = 0;
        let read = self.file.for_each_state(&mut |state| {
            self.validate(index, &state)?;
            visit(index, state);
            index += 1;
            Ok(())
        });
        read.map_err(|error| damaged(&self.path, error))
    }

    fn validate(&self, index: usize, state: &State) -> Result<(), String> {
        if (index == 0 || !self.is_sparse)
            && let Some(name) = self.vars.iter().find(|name| !state.values.contains_key(*name))
        {
            return Err(format!("state {index} has no value for `{name}`"));
        }
        if index > 0 && state.meta.step.is_none() {
            return Err(format!("state {index} does not say which step led to it"));
        }
        if let Some(Step::Wait { ticks }) = state.meta.step
            && !(1..=MOST_TICKS).contains(&ticks.into())
        {
            return Err(format!("state {index} follows a wait of {ticks} ticks, which is not in 1..{MOST_TICKS}"));
        }
        Ok(())
    }

    /// Compiles the trace's source file, or `file` in its place, with the trace's constants and the user's on top.
    pub fn load_model<'a>(
        &self,
        arena: &'a Arena,
        trace: &Path,
        file: Option<&Path>,
        definitions: &[(String, String)],
    ) -> Outcome<Input<'a>> {
        let source = shortest_spelling(self.find_source(trace, file)?);
        let mut all_definitions: Vec<_> = self.meta.constants.clone().into_iter().collect();
        all_definitions.extend_from_slice(definitions);
        let selection = Selection { scenarios: vec![self.meta.scenario.clone()], definitions: all_definitions };
        prepare_file(arena, &source, &selection)
    }

    fn find_source(&self, trace: &Path, file: Option<&Path>) -> Outcome<PathBuf> {
        let trace = identity(trace);
        let source = match file {
            Some(file) => file.into(),
            None => trace.parent().unwrap_or(&trace).join(&self.meta.file),
        };
        if let Ok(source) = source.canonicalize()
            && source.is_file()
        {
            return Ok(source);
        }
        let help = "`file` in the trace's first line is relative to the trace's folder; \
            if either has moved, name the source with --file";
        Err(refuse_with(format!("cannot find the trace's source file {}", self.meta.file), Some(help.into())))
    }

    /// What the trace says that it shows, with the claim's number in `program`.
    pub fn shows(&self, program: &Program) -> Outcome<Shows> {
        let Some(name) = &self.meta.claim else { return Ok(Shows::Nothing) };
        let Some(claim) = program.claims.iter().position(|claim| claim.name == *name) else {
            let scenario = &self.meta.scenario;
            let message = format!("the trace is about `{name}`, which scenario `{scenario}` does not check");
            let help = did_you_mean(name, program.claims.iter().map(|claim| claim.name.as_str()));
            return Err(refuse_with(message, help));
        };
        Ok(match self.meta.shows {
            TraceKind::Witness => Shows::Witness(claim),
            TraceKind::Reading => match program.claims[claim].kind {
                ClaimKind::Extremes(_) => Shows::Reading(claim, self.meta.value),
                _ => Shows::Reading(claim, self.meta.ticks.map(u64::cast_signed)),
            },
            TraceKind::Run | TraceKind::Violation => Shows::Violation(claim),
        })
    }
}

fn unreadable(path: &Path, reason: impl Display) -> Refused {
    refuse(format!("cannot read {}: {reason}", path.display()))
}

fn damaged(path: &Path, reason: impl Display) -> Refused {
    refuse(format!("{} is damaged: {reason}", path.display()))
}

fn read_outline(path: &Path, file: &TraceFile) -> Outcome<Outline> {
    let error = match file.parse() {
        Ok(outline) => return Ok(outline),
        Err(error) if error.is_io() => return Err(unreadable(path, error)),
        Err(error) => error,
    };
    // What looks damaged may be another kind of file, or a later version.
    let envelope: Envelope =
        file.parse().map_err(|error| refuse(format!("{} is no trace, or a damaged one: {error}", path.display())))?;
    require_known_version(path, &envelope.meta)?;
    Err(damaged(path, error))
}

fn require_known_version(path: &Path, meta: &Object) -> Outcome<()> {
    let name = path.display();
    let Some(version) = meta.get(VERSION_KEY) else {
        let message = format!("{name} is not a trace that Rendez wrote: its `#meta` has no `{VERSION_KEY}`");
        let help = "what `replay --format itf` writes is for other tools; replay the trace that it was made from";
        return Err(refuse_with(message, meta.contains_key("scenario").then(|| help.into())));
    };
    let Some(version) = version.as_u64() else {
        return Err(refuse(format!("{name} is damaged: its `{VERSION_KEY}` is not an integer")));
    };
    if !(1..=VERSION).contains(&version) {
        let message = format!("{name} has format version {version}, but this release reads up to version {VERSION}");
        return Err(refuse(message));
    }
    Ok(())
}

/// The path relative to the current folder if that is shorter, since every message about the model shows it.
fn shortest_spelling(absolute: PathBuf) -> PathBuf {
    if let Ok(here) = std::env::current_dir()
        && let Some(relative) = pathdiff::diff_paths(&absolute, here)
        && relative.as_os_str().len() < absolute.as_os_str().len()
    {
        return relative;
    }
    absolute
}
