//! The `--json` document. Scripts rely on its keys: add to them, never change them.

use super::coverage::{InstanceRow, Warning};
use super::findings::{Exhibit, Finding};
use super::large_numbers::{count, to_text};
use crate::inputs::{Job, NotStarted};
use rendez_runtime::budget::Stop;
use rendez_runtime::bytecode::{Expected, Value};
use rendez_runtime::engine::SearchSummary;
use rendez_runtime::ledger::{EngineKind, Verdict};
use rendez_runtime::reduce::Reductions;
use serde_json::{Map, Value as Json, json};

pub type Object = Map<String, Json>;

pub fn print_runs(runs: Vec<Object>) {
    print_started_runs(runs, None);
}

pub fn print_started_runs(runs: Vec<Object>, not_started: Option<NotStarted>) {
    let mut document = json!({ "runs": runs });
    if let Some(not_started) = not_started {
        document["not_started"] = not_started.runs.into();
    }
    say!("{}", to_text(&document));
}

fn constant(value: &Value) -> Json {
    match value {
        Value::Boolean(value) => json!(value),
        Value::Number(value) => json!(value),
        other => json!(other.to_string()),
    }
}

/// The object that a `json!({…})` has made, to add more keys to.
pub fn object(value: Json) -> Object {
    if let Json::Object(object) = value { object } else { Object::new() }
}

/// The keys that say which run an entry is about.
pub fn identity(job: &Job) -> Object {
    let set = job.constants.iter().filter(|setting| setting.is_set);
    let constants: Object = set.map(|setting| (setting.name.clone(), constant(&setting.value))).collect();
    object(json!({"file": job.path.display().to_string(), "scenario": job.run.scenario, "constants": constants}))
}

pub fn stop_name(stop: Stop) -> &'static str {
    match stop {
        Stop::Memory | Stop::Quota => "memory",
        Stop::Time => "timeout",
        Stop::Interrupt => "interrupt",
    }
}

/// The entry of a run that was searched, with its figures.
pub fn run(job: &Job, search: &SearchSummary, is_complete: bool, seconds: f64) -> Object {
    let exact = search.exact_counts();
    let mut run = identity(job);
    run.insert("complete".into(), is_complete.into());
    run.insert("states".into(), count(&exact.states));
    run.insert("transitions".into(), count(&exact.transitions));
    run.insert("seconds".into(), seconds.into());
    if let Some(stop) = search.counts.stop {
        run.insert("stopped".into(), stop_name(stop).into());
    }
    run
}

pub fn add_method(entry: &mut Object, engine: EngineKind, reductions: Reductions) {
    entry.insert("engine".into(), engine.name().into());
    entry.insert("reductions".into(), reductions.names().into());
}

pub fn add_findings(run: &mut Object, findings: &[Finding]) {
    let claims = findings.iter().filter(|finding| !finding.is_measure());
    let measures = findings.iter().filter(|finding| finding.is_measure());
    run.insert("claims".into(), claims.map(claim).collect());
    run.insert("measures".into(), measures.map(claim).collect());
}

/// The entry of a claim or of a measure.
pub fn claim(finding: &Finding) -> Object {
    let mut entry = object(json!({"name": finding.claim.name}));
    if finding.is_measure() {
        add_readings(&mut entry, finding);
    } else {
        let expected = if finding.claim.expected == Expected::Fails { Verdict::Fails } else { Verdict::Holds };
        entry.insert("verdict".into(), verdict_name(finding.verdict).into());
        entry.insert("expected".into(), verdict_name(expected).into());
    }
    add_method(&mut entry, finding.engine, finding.reductions);
    if let Some(reason) = finding.obstacle {
        entry.insert("reason".into(), reason.into());
    }
    match &finding.exhibit {
        Some(witness) if finding.verdict == Verdict::Holds => add_trace_file(&mut entry, "witness", witness),
        Some(counterexample) => add_counterexample(&mut entry, counterexample),
        None => {}
    }
    entry
}

fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::Fails => "fails",
        Verdict::Unknown => "unknown",
    }
}

fn add_readings(entry: &mut Object, measure: &Finding) {
    let [least, most] = measure.bounds.as_ref().unwrap_or(&[None, None]);
    entry.insert("complete".into(), measure.bounds.is_some().into());
    entry.insert("min".into(), least.as_ref().map(|bound| reading(bound.reading)).into());
    entry.insert("max".into(), most.as_ref().map(|bound| reading(bound.reading)).into());

    if let Some(expected) = expected_readings(measure.claim.expected) {
        entry.insert("expected".into(), expected);
    }
    if measure.claim.expected != Expected::Anything || measure.verdict == Verdict::Fails {
        entry.insert("verdict".into(), verdict_name(measure.verdict).into());
    }

    if let Some(least) = least {
        add_trace_file(entry, "min_trace", &least.exhibit);
    }
    if let Some(most) = most {
        add_trace_file(entry, "max_trace", &most.exhibit);
    }
}

fn expected_readings(expected: Expected) -> Option<Json> {
    match expected {
        Expected::Readings(least, most) => Some(json!({"min": least, "max": reading(most)})),
        Expected::Bounded { at_least, at_most } => Some(json!({"at_least": at_least, "at_most": at_most})),
        Expected::Holds | Expected::Fails | Expected::Anything => None,
    }
}

/// No number is "without bound".
fn reading(reading: Option<i64>) -> Json {
    reading.map_or(json!("*"), |reading| json!(reading))
}

fn add_counterexample(entry: &mut Object, counterexample: &Exhibit) {
    entry.insert("length".into(), counterexample.steps.into());
    add_trace_file(entry, "trace", counterexample);
    if let Some(start) = counterexample.steps_to_loop {
        entry.insert("loop".into(), start.into());
    }
    if counterexample.stops_time {
        entry.insert("stops_time".into(), true.into());
    }
}

/// The key is left out if the trace could not be saved.
fn add_trace_file(entry: &mut Object, key: &str, exhibit: &Exhibit) {
    if let Some(file) = &exhibit.file {
        entry.insert(key.into(), file.display().to_string().into());
    }
}

pub fn add_coverage(run: &mut Object, job: &Job, warnings: &[Warning], table: Option<&[InstanceRow]>) {
    let standing = warnings.iter().filter(|warning| !warning.is_refuted);
    run.insert("warnings".into(), standing.map(|warning| warning_entry(job, warning)).collect());
    if let Some(table) = table {
        run.insert("coverage".into(), json!(table));
    }
}

fn warning_entry(job: &Job, warning: &Warning) -> Json {
    let position = job.sources.position(warning.span);
    json!({"kind": warning.kind.json_name(), "message": warning.text, "file": position.file, "line": position.line})
}
