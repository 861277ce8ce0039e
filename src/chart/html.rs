//! The chart as one self-contained page. The run travels as JSON, and the page's script only ever
//! puts it into text nodes.

use super::{Chart, Drawing, Row};
use crate::trace::story::Frame;
use rendez_compiler::Sources;
use rendez_runtime::bytecode::Span;
use serde_json::{Value as Json, json};

pub fn draw(chart: &Chart, sources: &Sources) -> String {
    let story = chart.story;
    let files: Vec<(&str, &str)> = sources.all().collect();
    let place = |span: Span| {
        let (start, end) = (sources.position(span), sources.position(Span { start: span.end, ..span }));
        json!({"file": files.iter().position(|file| file.0 == start.file), "first": start.line, "last": end.line})
    };
    let frame = |frame: &Frame| {
        let changes: Vec<Json> =
            frame.changes.iter().map(|change| json!([change.instance, change.slot, change.value])).collect();
        json!({"time": frame.time, "changes": changes, "places": frame.actors.iter().map(|actor| place(actor.span)).collect::<Vec<_>>()})
    };
    let row = |row: &Row| {
        let (kind, from, to) = match &row.drawing {
            Drawing::Ticks => ("ticks", None, &[][..]),
            Drawing::LoopStart => ("loop", None, &[][..]),
            Drawing::Mark(columns) => ("mark", None, &columns[..]),
            Drawing::Arrow { from, to } => ("arrow", Some(from), &to[..]),
        };
        json!({"step": row.steps.end(), "time": row.time, "kind": kind, "from": from, "to": to, "caption": row.caption, "details": row.details})
    };
    let run = json!({
        "title": story.title,
        "instances": story.instances,
        "columns": chart.columns,
        "first": story.first,
        "frames": story.frames.iter().map(frame).collect::<Vec<_>>(),
        "rows": chart.rows.iter().map(row).collect::<Vec<_>>(),
        "loop": story.cycle,
        "ending": story.ending.iter().map(|remark| json!({"text": remark.text, "place": remark.span.map(place)})).collect::<Vec<_>>(),
        "files": files.iter().map(|(name, text)| json!({"name": name, "text": text})).collect::<Vec<_>>(),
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
