//! Writes trace files, in the Informal Trace Format. `docs/formats.md` describes what Rendez puts into `#meta`.

use super::encoder::{LocalEncoder, Variables};
use super::steps::Step;
use super::wording::instance_name;
use crate::inputs::Job;
use crate::report::json::{Object, object};

use rendez_runtime::bytecode::{ClaimKind, Value};
use rendez_runtime::ledger::Shows;
use rendez_runtime::model::{Path, System};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet};
use std::convert::identity;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::rc::Rc;

/// Raised only with a change that an older release would misread. Every older version stays readable.
pub(super) const VERSION: u64 = 2;
/// A trace that has no waits and is not sparse is written in this one, so that older releases can read it.
const FIRST_VERSION: u64 = 1;
pub(super) const VERSION_KEY: &str = "rendez-format-version";
pub(super) const SPARSE_KEY: &str = "sparse";
/// A trace whose values would take more than this is sparse: a state has only those of the instances in its step.
const MOST_BYTES_IN_FULL: usize = 100 << 20;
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
        // As in TLA+, a bag maps each member to the number of its copies.
        Value::Bag(members) => {
            let pair = |copies: &[Value]| json!([encode(&copies[0]), encode(&Value::Number(copies.len() as i64))]);
            json!({"#map": members.chunk_by(Value::eq).map(pair).collect::<Json>()})
        }
    }
}

fn encode_record(fields: &[(String, Value)]) -> Json {
    Json::Object(fields.iter().map(|(name, value)| (name.clone(), encode(value))).collect())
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
            model: job.digest().into(),
        })
    }

    /// Reads it from the first line of a file that [`Trace::write`] made.
    pub fn of_file(path: &std::path::Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let first_line = BufReader::new(file.take(LONGEST_FIRST_LINE)).lines().next()?.ok()?;
        let meta = first_line.strip_prefix("{\"#meta\": ")?.strip_suffix(',')?;
        serde_json::from_str(meta).ok()
    }
}

/// The instances that take part in the step to a position, or that it changes. At the first position, all.
pub(super) fn touched_instances(system: &System, path: &Path, position: usize) -> Vec<u32> {
    let after = &path.states[position];
    let all = 0..after.len() as u32;
    if position == 0 {
        return all.collect();
    }
    let before = &path.states[position - 1];
    let mut touched: BTreeSet<u32> = all.filter(|&one| before[one as usize] != after[one as usize]).collect();
    touched.extend(system.label(path.labels[position]).participants.iter().map(|participant| participant.instance));
    touched.into_iter().collect()
}

/// A run, ready to be written.
pub struct Trace<'t, 's> {
    pub job: &'t Job<'t>,
    pub system: &'s System<'s>,
    pub path: &'t Path,
    pub shows: Shows,
    /// Gives further variables for each position of the run.
    pub extra_variables: &'t dyn Fn(usize) -> Object,
}

impl<'t, 's> Trace<'t, 's> {
    pub fn new(job: &'t Job, system: &'s System<'s>, path: &'t Path, shows: Shows) -> Self {
        Trace { job, system, path, shows, extra_variables: &|_| Object::new() }
    }

    /// As `replay` reads it from a file in `folder`.
    pub fn write(&self, out: &mut dyn Write, folder: &std::path::Path) -> io::Result<()> {
        let is_sparse = self.is_too_large_in_full();
        let version = if is_sparse || self.system.has_waits(self.path) { VERSION } else { FIRST_VERSION };
        let mut head = object(json!({"format": "ITF", VERSION_KEY: version}));
        if is_sparse {
            head.insert(SPARSE_KEY.into(), true.into());
        }
        head.extend(object(json!(Meta::new(self.job, self.shows, folder)?)));
        write_document(out, head, self.states(is_sparse, identity), self.path.cycle)
    }

    /// Goes by the first state.
    fn is_too_large_in_full(&self) -> bool {
        let Some((_, values)) = self.states(false, identity).next() else { return false };
        let bytes: usize = values.iter().map(|part| part.text.len()).sum();
        bytes.saturating_mul(self.path.states.len()) > MOST_BYTES_IN_FULL
    }

    /// The `#meta` and the values of each, with `adapt` applied to each value.
    pub(super) fn states(&self, is_sparse: bool, adapt: fn(Json) -> Json) -> impl Iterator<Item = State> {
        let Trace { job, system, path, extra_variables, .. } = *self;
        let mut encoder = LocalEncoder::new(job, system, adapt);
        let mut time = 0;
        path.labels.iter().enumerate().map(move |(index, &label)| {
            time += u64::from(system.ticks_of(label));
            let extra = extra_variables(index).into_iter().map(|(name, value)| (name, adapt(value)));
            let mut values = vec![Rc::new(Variables::new(extra))];
            let mut hidden = BTreeMap::new();
            let all = 0..job.program.instances.len() as u32;
            let listed = if is_sparse { touched_instances(system, path, index) } else { all.collect() };
            for number in listed {
                let local = encoder.encode(number, path.states[index][number as usize]);
                values.push(local.variables.clone());
                if !local.hidden_part.is_empty() {
                    hidden.insert(instance_name(&job.program, number).into(), local.hidden_part.clone());
                }
            }
            let step = (index > 0).then(|| Step::of(system, label));
            (object(json!(StateMeta { index, time, step, hidden })), values)
        })
    }
}

/// Its `#meta`, and its variables in some groups.
type State = (Object, Vec<Rc<Variables>>);

/// One line for each state.
pub(super) fn write_document(
    out: &mut dyn Write,
    head: Object,
    states: impl Iterator<Item = State>,
    cycle: Option<usize>,
) -> io::Result<()> {
    writeln!(out, "{{\"#meta\": {},", Json::Object(head))?;
    for (index, (meta, values)) in states.enumerate() {
        if index == 0 {
            let names: Vec<&String> = values.iter().flat_map(|part| &part.names).collect();
            writeln!(out, "\"vars\": {},\n\"states\": [", json!(names))?;
        } else {
            writeln!(out, ",")?;
        }
        let mut line = format!("{{\"#meta\":{}", serde_json::to_string(&meta)?);
        line.extend(values.iter().map(|part| part.text.as_str()));
        line.push('}');
        out.write_all(line.as_bytes())?;
    }
    match cycle {
        Some(start) => writeln!(out, "\n],\n\"loop\": {start}}}"),
        None => writeln!(out, "\n]}}"),
    }
}
