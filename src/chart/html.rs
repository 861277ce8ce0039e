//! The run as one self-contained page. It travels as JSON, and the page's script only ever puts it into text nodes.

use super::buffer::Buffer;
use super::{Chart, Role};
use crate::trace::observed::ObserverLister;
use crate::trace::remark::Remark;
use crate::trace::timeline::{Actor, Frame};
use rendez_compiler::Sources;
use rendez_runtime::bytecode::{ClaimKind, Span};
use rendez_runtime::ledger::{Replayed, Shows};
use rendez_runtime::model::Blame;
use serde_json::{Value as Json, json};
use std::io::{self, Write};

/// Stands nowhere else in the page.
const PLACE_OF_RUN: &str = "\0";

/// Each comes after those whose values it needs at its start.
const SCRIPTS: [&str; 11] = [
    include_str!("page/dom.js"),
    include_str!("page/run.js"),
    include_str!("page/view.js"),
    include_str!("page/rows.js"),
    include_str!("page/chart.js"),
    include_str!("page/explanation.js"),
    include_str!("page/state.js"),
    include_str!("page/source.js"),
    include_str!("page/instances.js"),
    include_str!("page/panes.js"),
    include_str!("page/page.js"),
];

/// `replayed` is `None` for a run that does not show what it was saved for.
pub fn write(out: &mut dyn Write, chart: &Chart, shows: Shows, replayed: Option<Replayed>) -> io::Result<()> {
    let timeline = chart.timeline;
    let sources = timeline.job.sources;
    let ending: Json = timeline.ending.iter().map(|remark| remark_json(remark, sources)).collect();
    let files: Json = sources.all().map(|(name, text)| json!({"name": name, "text": text})).collect();
    let broken = if let Shows::Violation(claim) = shows { Some(claim) } else { None };
    let kind = broken.map(|claim| &timeline.job.program.claims[claim].kind);
    let is_failure = broken.is_some() || replayed.is_none();
    let is_deadlock = matches!(kind, Some(ClaimKind::NoDeadlock));
    let blame = replayed.and_then(|replayed| replayed.diagnosis.blame);
    let error = blame.filter(|_| matches!(kind, Some(ClaimKind::NoError))).map(|blame| error_json(chart, blame));
    let observer = broken.and_then(|claim| observer_json(chart, claim));

    // The scripts become one module, in which they need not import each other.
    let lines = SCRIPTS.iter().flat_map(|script| script.lines()).filter(|line| !line.starts_with("import "));
    let page = format!(
        include_str!("page/page.html"),
        style = include_str!("page/page.css"),
        script = lines.collect::<Vec<_>>().join("\n"),
        data = PLACE_OF_RUN
    );
    let (before_run, after_run) = page.split_once(PLACE_OF_RUN).expect("the page has a place for the run");

    write!(out, "{before_run}")?;
    write_after(out, r#"{"title":"#, &json!(timeline.title))?;
    write_after(out, r#","isFailure":"#, &json!(is_failure))?;
    write_after(out, r#","isDeadlock":"#, &json!(is_deadlock))?;
    write_after(out, r#","instances":"#, &json!(timeline.instances))?;
    write_after(out, r#","roles":"#, &roles_json(chart))?;
    write_after(out, r#","first":"#, &json!(timeline.first))?;
    write_after(out, r#","choices":"#, &timeline.choices.iter().map(|one| json!([one.instance, one.slot])).collect())?;
    write_list(out, "frames", frames_json(chart))?;
    write_after(out, r#","error":"#, &error.into())?;
    write_after(out, r#","observer":"#, &observer.into())?;
    write_after(out, r#","loop":"#, &json!(timeline.cycle))?;
    write_after(out, r#","ending":"#, &ending)?;
    write_after(out, r#","files":"#, &files)?;
    writeln!(out, "}}{after_run}")
}

fn write_after(out: &mut dyn Write, lead: &str, value: &Json) -> io::Result<()> {
    // `<` stands only inside JSON's strings, where this escape keeps it from ending the script element.
    write!(out, "{lead}{}", value.to_string().replace('<', "\\u003c"))
}

/// Item by item, since it is as long as the run.
fn write_list(out: &mut dyn Write, key: &str, items: impl Iterator<Item = Json>) -> io::Result<()> {
    write!(out, r#","{key}":["#)?;
    for (number, item) in items.enumerate() {
        write_after(out, if number == 0 { "" } else { "," }, &item)?;
    }
    write!(out, "]")
}

/// How the page opens. The reader can change it.
fn roles_json(chart: &Chart) -> Json {
    let name = |(instance, role): (usize, &Role)| match role {
        Role::Folded => "folded",
        Role::Shown if chart.columns.binary_search(&instance).is_ok() => "shown",
        Role::Shown | Role::Hidden => "hidden",
    };
    chart.roles.iter().enumerate().map(name).collect()
}

/// The number of the file, and the first and the last line.
fn place_json(span: Span, sources: &Sources) -> Json {
    let start = sources.position(span);
    let end = sources.position(Span { start: span.end, ..span });
    let file = sources.all().position(|(name, _)| name == start.file);
    json!([file, start.line, end.line])
}

fn actors_json(actors: &[Actor], sources: &Sources) -> Json {
    let entry = |actor: &Actor| json!({"instance": actor.instance, "label": actor.label, "place": place_json(actor.span, sources)});
    actors.iter().map(entry).collect()
}

/// The reader may fold any instance, so each message has its `cause`: the position at which its sender took it.
fn frames_json<'c>(chart: &'c Chart) -> impl Iterator<Item = Json> + 'c {
    let timeline = chart.timeline;
    let mut buffers = vec![Buffer::new(); timeline.instances.len()];
    timeline.frames_after(0).map(move |Frame { position, step, time, actors, message, changes, .. }| {
        let mut cause = None;
        if let Some(message) = &message {
            cause = buffers[actors[0].instance].take(message);
            for receiver in &actors[1..] {
                buffers[receiver.instance].put(message, position);
            }
        }
        let changes: Json = changes.iter().map(|change| json!([change.instance, change.slot, change.value])).collect();
        let actors = actors_json(&actors, timeline.job.sources);
        json!({"step": step, "time": time, "actors": actors, "message": message, "cause": cause, "changes": changes})
    })
}

/// The step that meets a run-time error. It leads to no state, so it is not among the run's own.
fn error_json(chart: &Chart, blame: Blame) -> Json {
    let timeline = chart.timeline;
    let (actors, message) = timeline.failed_step(blame);
    let text = &timeline.system.fault(blame.fault).message;
    json!({"actors": actors_json(&actors, timeline.job.sources), "message": message, "text": text})
}

/// `None` unless the claim is an observer.
fn observer_json(chart: &Chart, number: usize) -> Option<Json> {
    let timeline = chart.timeline;
    let claim = &timeline.system.program.claims[number];
    let ClaimKind::Observer(automaton) = &claim.kind else { return None };
    let history = ObserverLister::new(timeline.system, number, automaton).history(timeline.path);
    Some(json!({"name": claim.name, "history": history}))
}

fn remark_json(remark: &Remark, sources: &Sources) -> Json {
    let place = remark.span.map(|span| place_json(span, sources));
    json!({"text": remark.text, "place": place, "step": remark.step})
}
