//! Trace files, in the Informal Trace Format. `docs/traces.md` describes what Rendez puts into `#meta`.

use super::steps::Step;
use super::story::{Local, Viewer, assignments, transition_title};
use crate::Outcome;
use crate::args::Selection;
use crate::console::{refuse, refuse_with};
use crate::inputs::{Input, Job, Purpose, prepare};
use crate::report::json::Object;
use rendez_compiler::{Arena, did_you_mean, normalized};
use rendez_runtime::bytecode::{Program, Value};
use rendez_runtime::ledger::Shows;
use rendez_runtime::model::{Path, System, TICK};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::io::{self, Read, Write};

/// Raised only with a change that an older release would misread. Every older version stays readable.
const VERSION: u64 = 1;
const VERSION_KEY: &str = "rendez-format-version";
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Run,
    Violation,
    Witness,
    Reading,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    /// Relative to the trace's folder.
    pub file: String,
    pub scenario: String,
    /// Those that a `vary` or `-D` chose, as expressions.
    pub constants: BTreeMap<String, String>,
    pub claim: Option<String>,
    pub shows: Kind,
    /// For a reading; none is "without bound".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticks: Option<u64>,
    /// A hash of the sources and the constants.
    pub model: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StateMeta {
    #[serde(default)]
    pub index: usize,
    #[serde(default)]
    pub time: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<Step>,
    /// By instance: where it is parked, and its timers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub hidden: BTreeMap<String, String>,
}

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

pub fn encode(value: &Value) -> Json {
    let record = |fields: &[(String, Value)]| {
        Json::Object(fields.iter().map(|(name, value)| (name.clone(), encode(value))).collect())
    };
    match value {
        Value::Boolean(value) => json!(value),
        Value::Number(value) => json!({"#bigint": value.to_string()}),
        Value::Constructor(name, fields) if fields.is_empty() => json!({"tag": name, "value": {"#tup": []}}),
        Value::Constructor(name, fields) => json!({"tag": name, "value": record(fields)}),
        Value::Record(_, fields) => record(fields),
        Value::Array(entries) => {
            json!({"#map": entries.iter().map(|(key, value)| [encode(key), encode(value)]).collect::<Vec<_>>()})
        }
        Value::Set(members) => json!({"#set": members.iter().map(encode).collect::<Vec<_>>()}),
        Value::Sequence(elements) => elements.iter().map(encode).collect(),
    }
}

/// The part of a local state that is in no variable.
pub fn hidden_part(job: &Job, instance: u32, local: &Local) -> String {
    let module = job.program.module_of(instance);
    let types = &job.program.types;
    let parked = local
        .view
        .parked
        .iter()
        .map(|parked| format!("parked at {} [{}]", job.sources.quote(parked.span), assignments(&parked.locals)));
    let mut timers: Vec<String> = (local.view.timers.iter())
        .map(|(variant, reading)| {
            let transition = &module.transitions[variant.transition as usize];
            format!(
                "timer {reading} of {} [{}]",
                transition_title(transition),
                assignments(&transition.any_values(types, variant.variant))
            )
        })
        .collect();
    timers.sort();
    parked.chain(timers).collect::<Vec<_>>().join("; ")
}

pub fn digest(job: &Job) -> String {
    let mut hasher = fnv::FnvHasher::default();
    for (_, text) in job.sources.all().filter(|(name, _)| !name.starts_with("-D ")) {
        hasher.write(normalized(text).as_bytes());
    }
    let constants: BTreeMap<_, _> =
        job.constants.iter().map(|setting| (&setting.name, setting.value.to_string())).collect();
    for (name, value) in constants.iter() {
        hasher.write(format!("{name}={value};").as_bytes());
    }
    format!("{:016x}", hasher.finish())
}

impl Meta {
    /// `folder` must exist.
    pub fn new(job: &Job, shows: Shows, folder: &std::path::Path) -> io::Result<Self> {
        let source = job.path.canonicalize()?;
        let relative = pathdiff::diff_paths(&source, folder.canonicalize()?).unwrap_or(source);
        let (kind, claim, ticks) = match shows {
            Shows::Nothing => (Kind::Run, None, None),
            Shows::Violation(claim) => (Kind::Violation, Some(claim), None),
            Shows::Witness(claim) => (Kind::Witness, Some(claim), None),
            Shows::Reading(claim, ticks) => (Kind::Reading, Some(claim), ticks),
        };
        Ok(Meta {
            file: relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            scenario: job.run.scenario.clone(),
            constants: job
                .constants
                .iter()
                .filter(|one| one.is_chosen)
                .map(|one| (one.name.clone(), one.value.to_string()))
                .collect(),
            claim: claim.map(|claim| job.program.claims[claim].name.clone()),
            shows: kind,
            ticks,
            model: digest(job),
        })
    }

    /// Reads it from the first line of a file that [`write`] made.
    pub fn of_file(path: &std::path::Path) -> Option<Self> {
        let line =
            io::BufRead::lines(io::BufReader::new(std::fs::File::open(path).ok()?.take(1 << 20))).next()?.ok()?;
        serde_json::from_str(line.strip_prefix("{\"#meta\": ")?.strip_suffix(',')?).ok()
    }
}

/// One line for each state. `extra` gives further variables for each position.
pub fn write<'s>(
    out: &mut impl Write,
    job: &Job,
    system: &'s System<'s>,
    path: &Path,
    meta: &Meta,
    extra: &dyn Fn(usize) -> Object,
) -> io::Result<()> {
    let mut head = crate::report::json::object(json!({"format": "ITF", VERSION_KEY: VERSION}));
    head.extend(crate::report::json::object(serde_json::to_value(meta)?));
    writeln!(out, "{{\"#meta\": {},", Json::Object(head))?;
    let mut viewer = Viewer::new(system);
    let mut time = 0;
    for (index, (&label, locals)) in path.labels.iter().zip(&path.states).enumerate() {
        time += u64::from(label == TICK);
        let mut state_meta =
            StateMeta { index, time, step: (index > 0).then(|| Step::of(system, label)), ..StateMeta::default() };
        let mut values = extra(index);
        for (instance, (one, &local)) in (0..).zip(job.program.instances.iter().zip(locals)) {
            let local = viewer.local(instance, local);
            values.extend(local.values.iter().map(|(name, value)| (format!("{}.{name}", one.name), encode(value))));
            state_meta.hidden.extend(
                Some((one.name.clone(), hidden_part(job, instance, &local))).filter(|entry| !entry.1.is_empty()),
            );
        }
        if index == 0 {
            writeln!(out, "\"vars\": {},\n\"states\": [", json!(values.keys().collect::<Vec<_>>()))?;
        }
        values.shift_insert(0, "#meta".into(), serde_json::to_value(state_meta)?);
        writeln!(out, "{}{}", Json::Object(values), if index < path.length() { "," } else { "" })?;
    }
    writeln!(out, "]{}}}", path.cycle.map_or(String::new(), |start| format!(",\n\"loop\": {start}")))
}

impl Recording {
    pub fn read(path: &std::path::Path) -> Outcome<Self> {
        let name = path.display();
        let unreadable = |error| refuse(format!("cannot read {name}: {error}"));
        let file = std::fs::File::open(path).map_err(unreadable)?;
        if file.metadata().map_err(unreadable)?.len() > MOST_BYTES {
            return Err(refuse(format!("{name} is larger than the limit of {} GiB", MOST_BYTES >> 30)));
        }
        let text = io::read_to_string(file.take(MOST_BYTES)).map_err(unreadable)?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
        #[derive(Deserialize)]
        struct Envelope {
            #[serde(rename = "#meta", default)]
            meta: Object,
        }
        let envelope: Envelope = serde_json::from_str(text)
            .map_err(|error| refuse(format!("{name} is no trace, or a damaged one: {error}")))?;
        match envelope.meta.get(VERSION_KEY).map(Json::as_u64) {
            None => {
                return Err(refuse(format!(
                    "{name} is not a trace that Rendez wrote: its `#meta` has no `{VERSION_KEY}`"
                )));
            }
            Some(Some(1..=VERSION)) => {}
            Some(None) => return Err(refuse(format!("{name} is damaged: its `{VERSION_KEY}` is not an integer"))),
            Some(_) => {
                let found = &envelope.meta[VERSION_KEY];
                return Err(refuse(format!(
                    "{name} has format version {found}, but this release reads up to version {VERSION}"
                )));
            }
        }
        let damaged = |reason: &dyn std::fmt::Display| refuse(format!("{name} is damaged: {reason}"));
        let recording: Recording = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        recording.damage().map_or(Ok(()), |reason| Err(damaged(&reason)))?;
        Ok(recording)
    }

    fn damage(&self) -> Option<String> {
        let of_state =
            |(index, state): (usize, &State)| match self.vars.iter().find(|name| !state.values.contains_key(*name)) {
                Some(name) => Some(format!("state {index} has no value for `{name}`")),
                None => (index > 0 && state.meta.step.is_none())
                    .then(|| format!("state {index} does not say which step led to it")),
            };
        match self.cycle {
            _ if self.states.is_empty() => Some("it has no states".into()),
            _ if self.meta.claim.is_none() != (self.meta.shows == Kind::Run) => {
                Some("`claim` and `shows` disagree".into())
            }
            Some(start) if start >= self.states.len() - 1 => {
                Some(format!("its loop starts at {start}, which is not before its last state"))
            }
            _ => self.states.iter().enumerate().find_map(of_state),
        }
    }

    /// Compiles today's sources, or `file` in their place, with the trace's constants and the user's on top.
    pub fn load_model<'a>(
        &self,
        arena: &'a Arena,
        trace: &std::path::Path,
        file: Option<&std::path::Path>,
        definitions: &[(String, String)],
    ) -> Outcome<Input<'a>> {
        let trace = trace.canonicalize().unwrap_or_else(|_| trace.into());
        let source = file.map_or_else(|| trace.parent().unwrap_or(&trace).join(&self.meta.file), Into::into);
        let source = source.canonicalize().ok().filter(|source| source.is_file()).ok_or_else(|| {
            let help =
                "`file` in the trace's first line is relative to the trace's folder; if either has moved, name the source with --file";
            refuse_with(format!("cannot find the trace's source file {}", self.meta.file), Some(help.into()))
        })?;
        let nearer = std::env::current_dir()
            .ok()
            .and_then(|here| pathdiff::diff_paths(&source, here))
            .filter(|near| near.as_os_str().len() < source.as_os_str().len());
        let definitions = self.meta.constants.clone().into_iter().chain(definitions.iter().cloned()).collect();
        let selection = Selection { scenarios: vec![self.meta.scenario.clone()], definitions };
        Ok(prepare(arena, &[nearer.unwrap_or(source)], &selection, &[], Purpose::Run)?.remove(0))
    }

    pub fn shows(&self, program: &Program) -> Outcome<Shows> {
        let Some(name) = &self.meta.claim else { return Ok(Shows::Nothing) };
        let claim = program.claims.iter().position(|claim| claim.name == *name).ok_or_else(|| {
            let help = did_you_mean(name, program.claims.iter().map(|claim| claim.name.as_str()));
            refuse_with(
                format!("the trace is about `{name}`, which scenario `{}` does not check", self.meta.scenario),
                help,
            )
        })?;
        Ok(match self.meta.shows {
            Kind::Witness => Shows::Witness(claim),
            Kind::Reading => Shows::Reading(claim, self.meta.ticks),
            Kind::Run | Kind::Violation => Shows::Violation(claim),
        })
    }
}
