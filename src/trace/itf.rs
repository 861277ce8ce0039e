//! Writes trace files, in the Informal Trace Format. `docs/traces.md` describes what Rendez puts into `#meta`.

use super::locals::LocalDecoder;
use super::steps::Step;
use crate::inputs::Job;
use crate::report::json::{Object, object};
use rendez_compiler::normalized;
use rendez_runtime::bytecode::{ClaimKind, Value};
use rendez_runtime::ledger::Shows;
use rendez_runtime::model::{Path, System};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read, Write};

/// Raised only with a change that an older release would misread. Every older version stays readable.
pub(super) const VERSION: u64 = 2;
/// A run without waits is written in this one, so that older releases can read it.
const VERSION_WITHOUT_WAITS: u64 = 1;
pub(super) const VERSION_KEY: &str = "rendez-format-version";
/// No more than this is read of a file to find its `#meta`.
const LONGEST_FIRST_LINE: u64 = 1 << 20;

/// What a trace shows of its claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TraceKind {
    Run,
    Violation,
    Witness,
    Reading,
}

/// The `#meta` of a whole trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    /// Relative to the trace's folder.
    pub file: String,
    pub scenario: String,
    /// Those that a `vary` or `-D` chose, as expressions.
    pub constants: BTreeMap<String, String>,
    pub claim: Option<String>,
    pub shows: TraceKind,
    /// For a reading of a stopwatch; none is "without bound".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticks: Option<u64>,
    /// For a reading of a number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<i64>,
    /// A hash of the sources and the constants.
    pub model: String,
}

/// The `#meta` of one state.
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

pub fn encode(value: &Value) -> Json {
    match value {
        Value::Boolean(value) => json!(value),
        Value::Number(value) => json!({"#bigint": value.to_string()}),
        Value::Constructor(name, fields) if fields.is_empty() => json!({"tag": name, "value": {"#tup": []}}),
        Value::Constructor(name, fields) => json!({"tag": name, "value": encode_record(fields)}),
        Value::Record(_, fields) => encode_record(fields),
        Value::Array(entries) => {
            let pairs: Json = entries.iter().map(|(key, value)| json!([encode(key), encode(value)])).collect();
            json!({"#map": pairs})
        }
        Value::Set(members) => json!({"#set": members.iter().map(encode).collect::<Json>()}),
        Value::Sequence(elements) => elements.iter().map(encode).collect(),
    }
}

fn encode_record(fields: &[(String, Value)]) -> Json {
    Json::Object(fields.iter().map(|(name, value)| (name.clone(), encode(value))).collect())
}

/// A hash of the sources and the constants, which tells whether a model has changed since a trace was saved.
pub fn digest(job: &Job) -> String {
    let mut hasher = fnv::FnvHasher::default();
    for (name, text) in job.sources.all() {
        // A `-D` counts by its value, below, however it was spelled.
        if !name.starts_with("-D ") {
            hasher.write(normalized(text).as_bytes());
        }
    }
    let constants: BTreeMap<_, _> = job.constants.iter().map(|setting| (&setting.name, &setting.value)).collect();
    for (name, value) in constants {
        hasher.write(format!("{name}={value};").as_bytes());
    }
    format!("{:016x}", hasher.finish())
}

impl Meta {
    /// `folder` must exist.
    pub fn new(job: &Job, shows: Shows, folder: &std::path::Path) -> io::Result<Self> {
        let source = job.path.canonicalize()?;
        let relative = pathdiff::diff_paths(&source, folder.canonicalize()?).unwrap_or(source);
        let (kind, claim, reading) = match shows {
            Shows::Nothing => (TraceKind::Run, None, None),
            Shows::Violation(claim) => (TraceKind::Violation, Some(claim), None),
            Shows::Witness(claim) => (TraceKind::Witness, Some(claim), None),
            Shows::Reading(claim, reading) => (TraceKind::Reading, Some(claim), reading),
        };
        let (ticks, value) = match claim.map(|claim| &job.program.claims[claim].kind) {
            Some(ClaimKind::Extremes(_)) => (None, reading),
            _ => (reading.map(i64::cast_unsigned), None),
        };
        Ok(Meta {
            file: relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            scenario: job.run.scenario.clone(),
            constants: job
                .chosen_constants()
                .map(|setting| (setting.name.clone(), setting.value.to_string()))
                .collect(),
            claim: claim.map(|claim| job.program.claims[claim].name.clone()),
            shows: kind,
            ticks,
            value,
            model: digest(job),
        })
    }

    /// Reads it from the first line of a file that [`write`] made.
    pub fn of_file(path: &std::path::Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let first_line = BufReader::new(file.take(LONGEST_FIRST_LINE)).lines().next()?.ok()?;
        let meta = first_line.strip_prefix("{\"#meta\": ")?.strip_suffix(',')?;
        serde_json::from_str(meta).ok()
    }
}

/// One line for each state. `extra_variables` gives further variables for each position of the run.
pub fn write<'s>(
    out: &mut impl Write,
    job: &Job,
    system: &'s System<'s>,
    path: &Path,
    meta: &Meta,
    extra_variables: &dyn Fn(usize) -> Object,
) -> io::Result<()> {
    let version = if system.has_waits(path) { VERSION } else { VERSION_WITHOUT_WAITS };
    let mut head = object(json!({"format": "ITF", VERSION_KEY: version}));
    head.extend(object(serde_json::to_value(meta)?));
    writeln!(out, "{{\"#meta\": {},", Json::Object(head))?;

    let mut decoder = LocalDecoder::new(system);
    let mut time = 0;
    for (index, (&label, state)) in path.labels.iter().zip(&path.states).enumerate() {
        time += u64::from(system.ticks_of(label));
        let mut values = extra_variables(index);
        let mut hidden = BTreeMap::new();
        for (number, instance) in (0..).zip(&job.program.instances) {
            let local = decoder.decode_in(state, number);
            for (name, value) in &local.values {
                values.insert(format!("{}.{name}", instance.name), encode(value));
            }
            let hidden_part = local.hidden_part(job, number);
            if !hidden_part.is_empty() {
                hidden.insert(instance.name.clone(), hidden_part);
            }
        }
        if index == 0 {
            let names: Vec<&String> = values.keys().collect();
            writeln!(out, "\"vars\": {},\n\"states\": [", json!(names))?;
        }
        let step = (index > 0).then(|| Step::of(system, label));
        values.shift_insert(0, "#meta".into(), serde_json::to_value(StateMeta { index, time, step, hidden })?);
        let comma = if index < path.length() { "," } else { "" };
        writeln!(out, "{}{comma}", Json::Object(values))?;
    }
    match path.cycle {
        Some(start) => writeln!(out, "],\n\"loop\": {start}}}"),
        None => writeln!(out, "]}}"),
    }
}
