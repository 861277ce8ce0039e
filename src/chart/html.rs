//! The chart as one self-contained page. The run travels as JSON, and the page's script only ever
//! puts it into text nodes.

use super::{Chart, ChartRow, Drawing};
use crate::trace::remark::Remark;
use crate::trace::timeline::Frame;
use rendez_compiler::Sources;
use rendez_runtime::bytecode::Span;
use serde_json::{Value as Json, json};

pub fn draw(chart: &Chart, sources: &Sources) -> String {
    let timeline = chart.timeline;
    let frames: Json = timeline.frames.iter().map(|frame| frame_json(frame, sources)).collect();
    let rows: Json = chart.rows.iter().map(row_json).collect();
    let ending: Json = timeline.ending.iter().map(|remark| remark_json(remark, sources)).collect();
    let files: Json = sources.all().map(|(name, text)| json!({"name": name, "text": text})).collect();
    let run = json!({
        "title": timeline.title,
        "instances": timeline.instances,
        "columns": chart.columns,
        "first": timeline.first,
        "frames": frames,
        "rows": rows,
        "loop": timeline.cycle,
        "ending": ending,
        "files": files,
    });
    // `<` stands only inside JSON's strings, where this escape keeps it from ending the script element.
    let data = run.to_string().replace('<', "\\u003c");
    format!(
        include_str!("page/page.html"),
        style = include_str!("page/page.css"),
        script = include_str!("page/page.js"),
        data = data
    )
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
