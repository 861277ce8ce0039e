//! The chart as an SVG picture.

use super::{Chart, Drawing, Row};
use crate::console::inert;
use unicode_width::UnicodeWidthStr;

/// In pixels. The font is monospaced, so widths follow from lengths.
const LETTER: usize = 8;
const LINE: usize = 18;
const MARGIN: usize = 12 * LETTER;

fn text(x: usize, y: usize, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" {attributes}>{}</text>"#, html_escape::encode_text(&inert(content)))
}

fn captions(row: &Row) -> impl Iterator<Item = &String> {
    [&row.caption].into_iter().chain(&row.details).filter(|part| !part.is_empty())
}

pub fn draw(chart: &Chart) -> String {
    let pitch =
        (0..chart.columns.len()).map(|column| chart.name(column).width() + 2).max().unwrap_or(0).max(8) * LETTER;
    let x_of = |column: usize| MARGIN + pitch / 2 + column * pitch;
    let right = MARGIN + chart.columns.len() * pitch;
    let mut body = Vec::new();
    let mut y = 4 * LINE;
    let mut loop_top = None;
    for row in &chart.rows {
        let middle = y - 4;
        match &row.drawing {
            Drawing::LoopStart => loop_top = Some(y - LINE + 2),
            Drawing::Ticks => {
                body.push(format!(r##"<path d="M{MARGIN} {middle}H{right}" stroke="#999" stroke-dasharray="2 4"/>"##))
            }
            Drawing::Mark(columns) => body.extend(
                columns.iter().map(|&column| format!(r#"<circle cx="{}" cy="{middle}" r="4"/>"#, x_of(column))),
            ),
            Drawing::Arrow { from, to } => {
                body.push(format!(r#"<circle cx="{}" cy="{middle}" r="2.5"/>"#, x_of(*from)));
                let arrow = |&to: &usize| {
                    format!(
                        r##"<path d="M{} {middle}H{}" stroke="#000" marker-end="url(#head)"/>"##,
                        x_of(*from),
                        x_of(to)
                    )
                };
                body.extend(to.iter().map(arrow));
            }
        }
        if !matches!(row.drawing, Drawing::LoopStart) {
            body.push(text(5 * LETTER, y, r##"text-anchor="end" fill="#666""##, &row.steps.end().to_string()));
            body.push(text(11 * LETTER, y, r##"text-anchor="end" fill="#666""##, &row.time.to_string()));
        }
        for caption in captions(row) {
            let is_message = *caption == row.caption && !matches!(row.drawing, Drawing::Ticks);
            body.push(text(
                right + LETTER,
                y,
                if is_message { r#"font-weight="bold""# } else { r##"fill="#555""## },
                caption,
            ));
            y += LINE;
        }
        y += 6;
    }
    let bottom = y - LINE / 2;
    let remarks = &chart.story.ending;
    body.extend(
        remarks
            .iter()
            .enumerate()
            .map(|(line, remark)| text(LETTER, y + (line + 1) * LINE, r##"fill="#a00""##, &remark.text)),
    );
    let widest_caption = chart.rows.iter().flat_map(captions).map(|caption| caption.width()).max().unwrap_or(0);
    let widest_line = remarks.iter().map(|remark| remark.text.width()).fold(chart.story.title.width(), usize::max);
    let width = (right + widest_caption * LETTER).max(widest_line * LETTER) + 3 * LETTER;
    let height = y + (remarks.len() + 1) * LINE;

    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="monospace" font-size="13">"#),
        r#"<defs><marker id="head" markerWidth="9" markerHeight="8" refX="9" refY="4" orient="auto"><path d="M0 0L9 4L0 8z"/></marker></defs>"#.into(),
        r##"<rect width="100%" height="100%" fill="#fff"/>"##.into(),
        text(LETTER, LINE, r#"font-weight="bold""#, &chart.story.title),
        text(5 * LETTER, 5 * LINE / 2, r##"text-anchor="end" fill="#666""##, "step"),
        text(11 * LETTER, 5 * LINE / 2, r##"text-anchor="end" fill="#666""##, "time"),
    ];
    parts.extend(loop_top.map(|top| {
        format!(
            r##"<rect x="2" y="{top}" width="{}" height="{}" fill="#fff6dd" stroke="#c90"/>"##,
            width - 4,
            bottom - top
        )
    }));
    for column in 0..chart.columns.len() {
        parts.push(text(x_of(column), 5 * LINE / 2, r#"text-anchor="middle" font-weight="bold""#, chart.name(column)));
        parts.push(format!(r##"<path d="M{} {}V{bottom}" stroke="#bbb"/>"##, x_of(column), 3 * LINE - 4));
    }
    parts.into_iter().chain(body).chain(["</svg>".into()]).collect::<Vec<_>>().join("\n")
}
