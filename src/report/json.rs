//! The `--json` document. Scripts rely on its keys: add to them, never change them.

use super::coverage::{InstanceRow, Notice};
use super::findings::{Bound, Exhibit, Finding};
use crate::inputs::Job;
use rendez_runtime::budget::Stop;
use rendez_runtime::bytecode::{Expected, Value};
use rendez_runtime::reduce::Reductions;
use rendez_runtime::verify::{Counts, Verdict};
use serde_json::{Map, Value as Json, json};

pub type Object = Map<String, Json>;

pub fn print_runs(runs: Vec<Object>) {
    say!("{:#}", json!({ "runs": runs }));
}

fn constant(value: &Value) -> Json {
    match value {
        Value::Boolean(value) => json!(value),
        Value::Number(value) => json!(value),
        other => json!(other.to_string()),
    }
}

pub fn object(value: Json) -> Object {
    if let Json::Object(object) = value { object } else { Object::new() }
}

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

pub fn run(job: &Job, counts: Counts, is_complete: bool, seconds: f64) -> Object {
    let mut run = identity(job);
    run.extend(object(json!({"complete": is_complete, "states": counts.states, "transitions": counts.transitions, "seconds": seconds})));
    run.extend(counts.stop.map(|stop| ("stopped".into(), stop_name(stop).into())));
    run
}

pub fn add_reductions(entry: &mut Object, reductions: Reductions) {
    entry.insert("reductions".into(), reductions.names().into());
}

pub fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::Fails => "fails",
        Verdict::Unknown => "unknown",
    }
}

fn add_file(entry: &mut Object, key: &str, exhibit: &Exhibit) {
    entry.extend(exhibit.file.as_ref().map(|file| (key.into(), file.display().to_string().into())));
}

fn ticks(ticks: Option<u64>) -> Json {
    ticks.map_or(json!("*"), |ticks| json!(ticks))
}

pub fn claim(finding: &Finding) -> Object {
    let name = &finding.claim.name;
    let verdict = verdict_name(finding.verdict);
    let mut entry = if finding.is_measure() {
        let bounds: [Option<&Bound>; 2] =
            finding.bounds.as_ref().map_or([None; 2], |bounds| bounds.each_ref().map(Option::as_ref));
        let [min, max] = bounds.map(|bound| bound.map(|bound| ticks(bound.ticks)));
        let mut entry = object(json!({"name": name, "complete": finding.bounds.is_some(), "min": min, "max": max}));
        if let Expected::Readings(least, most) = finding.claim.expected {
            entry.insert("expected".into(), json!({"min": least, "max": ticks(most)}));
        }
        if finding.claim.expected != Expected::Anything || finding.verdict == Verdict::Fails {
            entry.insert("verdict".into(), verdict.into());
        }
        for (key, bound) in ["min_trace", "max_trace"].into_iter().zip(bounds) {
            if let Some(bound) = bound {
                add_file(&mut entry, key, &bound.exhibit);
            }
        }
        entry
    } else {
        object(
            json!({"name": name, "verdict": verdict, "expected": if finding.claim.expected == Expected::Fails { "fails" } else { "holds" }}),
        )
    };
    add_reductions(&mut entry, finding.reductions);
    match &finding.exhibit {
        Some(exhibit) if finding.verdict == Verdict::Holds => add_file(&mut entry, "witness", exhibit),
        Some(exhibit) => {
            entry.insert("length".into(), exhibit.path.length().into());
            add_file(&mut entry, "trace", exhibit);
            entry.extend(exhibit.path.cycle.map(|start| ("loop".into(), start.into())));
            if exhibit.stops_time {
                entry.insert("stops_time".into(), true.into());
            }
        }
        None => {}
    }
    entry
}

pub fn add_findings(run: &mut Object, findings: &[Finding]) {
    for (key, measures) in [("claims", false), ("measures", true)] {
        run.insert(key.into(), findings.iter().filter(|finding| finding.is_measure() == measures).map(claim).collect());
    }
}

pub fn add_coverage(run: &mut Object, job: &Job, notices: &[Notice], table: Option<&[InstanceRow]>) {
    let warning = |notice: &Notice| {
        let position = job.sources.position(notice.span);
        json!({"kind": notice.kind, "message": notice.text, "file": position.file, "line": position.line})
    };
    run.insert("warnings".into(), notices.iter().filter(|notice| !notice.is_refuted).map(warning).collect());
    run.extend(table.map(|table| ("coverage".into(), json!(table))));
}
