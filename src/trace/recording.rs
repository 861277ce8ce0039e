//! Reads a trace file, and compiles the model that it names.

use super::itf::{Meta, StateMeta, TraceKind, VERSION, VERSION_KEY};
use super::steps::Step;
use crate::Outcome;
use crate::args::Selection;
use crate::console::{refuse, refuse_with};
use crate::inputs::{Input, prepare_file, without_byte_order_mark};
use crate::report::json::Object;
use rendez_compiler::{Arena, did_you_mean};
use rendez_runtime::bytecode::{ClaimKind, MOST_TICKS, Program};
use rendez_runtime::ledger::Shows;
use serde::Deserialize;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MOST_BYTES: u64 = 1 << 30;

#[derive(Deserialize)]
pub struct State {
    #[serde(rename = "#meta")]
    pub meta: StateMeta,
    #[serde(flatten)]
    pub values: Object,
}

#[derive(Deserialize)]
pub struct Recording {
    #[serde(rename = "#meta")]
    pub meta: Meta,
    vars: Vec<String>,
    pub states: Vec<State>,
    #[serde(default, rename = "loop")]
    pub cycle: Option<usize>,
}

/// Enough of a trace to find its version, whatever the rest looks like in that version.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "#meta", default)]
    meta: Object,
}

impl Recording {
    pub fn read(path: &Path) -> Outcome<Self> {
        let text = read_text(path)?;
        let text = without_byte_order_mark(&text);
        require_known_version(path, text)?;
        let damaged = |reason: String| refuse(format!("{} is damaged: {reason}", path.display()));
        let recording: Recording = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        recording.validate().map_err(damaged)?;
        Ok(recording)
    }

    /// The number of steps and ticks.
    pub fn steps(&self) -> u64 {
        let steps_to = |state: &State| match state.meta.step {
            Some(Step::Wait { ticks }) => u64::from(ticks),
            _ => 1,
        };
        self.states[1..].iter().map(steps_to).sum()
    }

    fn validate(&self) -> Result<(), String> {
        if self.states.is_empty() {
            return Err("it has no states".into());
        }
        if self.meta.claim.is_none() != (self.meta.shows == TraceKind::Run) {
            return Err("`claim` and `shows` disagree".into());
        }
        if let Some(start) = self.cycle
            && start >= self.states.len() - 1
        {
            return Err(format!("its loop starts at {start}, which is not before its last state"));
        }
        for (index, state) in self.states.iter().enumerate() {
            if let Some(name) = self.vars.iter().find(|name| !state.values.contains_key(*name)) {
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
        let trace = trace.canonicalize().unwrap_or_else(|_| trace.into());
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

fn read_text(path: &Path) -> Outcome<String> {
    let name = path.display();
    let unreadable = |error| refuse(format!("cannot read {name}: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > MOST_BYTES {
        return Err(refuse(format!("{name} is larger than the limit of {} GiB", MOST_BYTES >> 30)));
    }
    io::read_to_string(file.take(MOST_BYTES)).map_err(unreadable)
}

fn require_known_version(path: &Path, text: &str) -> Outcome<()> {
    let name = path.display();
    let envelope: Envelope =
        serde_json::from_str(text).map_err(|error| refuse(format!("{name} is no trace, or a damaged one: {error}")))?;
    let Some(version) = envelope.meta.get(VERSION_KEY) else {
        return Err(refuse(format!("{name} is not a trace that Rendez wrote: its `#meta` has no `{VERSION_KEY}`")));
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
