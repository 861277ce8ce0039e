//! The chart as one self-contained page. The run travels as JSON, and the page's script only ever
//! puts it into text nodes.

use super::{Chart, ChartRow, Drawing};
use crate::trace::remark::Remark;
use crate::trace::timeline::Frame;
use rendez_compiler::Sources;
use rendez_runtime::bytecode::Span;
use serde_json::{Value as Json, json};
use std::io::{self, Write};

/// Stands nowhere else in the page.
const PLACE_OF_RUN: &str = "\0";

pub fn write(out: &mut dyn Write, chart: &Chart, sources: &Sources) -> io::Result<()> {
    let timeline = chart.timeline;
    let ending: Json = timeline.ending.iter().map(|remark| remark_json(remark, sources)).collect();
    let files: Json = sources.all().map(|(name, text)| json!({"name": name, "text": text})).collect();

    let page = format!(
        include_str!("page/page.html"),
        style = include_str!("page/page.css"),
        script = include_str!("page/page.js"),
        data = PLACE_OF_RUN
    );
    let (before_run, after_run) = page.split_once(PLACE_OF_RUN).expect("the page has a place for the run");

    write!(out, "{before_run}")?;
    write_after(out, r#"{"title":"#, &json!(timeline.title))?;
    write_after(out, r#","instances":"#, &json!(timeline.instances))?;
    write_after(out, r#","columns":"#, &json!(chart.columns))?;
    write_after(out, r#","first":"#, &json!(timeline.first))?;
    write_list(out, "frames", timeline.frames_after(0).map(|frame| frame_json(&frame, sources)))?;
    write_list(out, "rows", chart.rows().map(|row| row_json(&row)))?;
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

/// The number of the file, and the first and the last line.
fn place_json(span: Span, sources: &Sources) -> Json {
    let start = sources.position(span);
    let end = sources.position(Span { start: span.end, ..span });
    let file = sources.all().position(|(name, _)| name == start.file);
    json!({"file": file, "first": start.line, "last": end.line})
}

fn frame_json(frame: &Frame, sources: &Sources) -> Json {
    let changes: Json =
        frame.changes.iter().map(|change| json!([change.instance, change.slot, change.value])).collect();
    let places: Json = frame.actors.iter().map(|actor| place_json(actor.span, sources)).collect();
    json!({"step": frame.step, "time": frame.time, "changes": changes, "places": places})
}

fn remark_json(remark: &Remark, sources: &Sources) -> Json {
    let place = remark.span.map(|span| place_json(span, sources));
    json!({"text": remark.text, "place": place})
}

fn row_json(row: &ChartRow) -> Json {
    let (kind, from, to): (&str, Option<usize>, &[usize]) = match &row.drawing {
        Drawing::Ticks => ("ticks", None, &[]),
        Drawing::LoopStart => ("loop", None, &[]),
        Drawing::Mark(columns) => ("mark", None, columns),
        Drawing::Arrow { from, to } => ("arrow", Some(*from), to),
    };
    json!({
        "step": row.steps.end(),
        "position": row.position,
        "time": row.time,
        "kind": kind,
        "from": from,
        "to": to,
        "caption": row.caption,
        "details": row.details,
    })
}
