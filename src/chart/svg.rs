//! The chart as an SVG picture.

use super::{Chart, ChartRow, Drawing};
use crate::console::inert;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

// In pixels. The font is monospaced, so widths follow from lengths.
const LETTER: usize = 8;
const LINE: usize = 18;
const ROW_GAP: usize = 6;
const HEADER_Y: usize = 5 * LINE / 2;
const LIFELINES_Y: usize = 3 * LINE - 4;
const FIRST_ROW_Y: usize = 4 * LINE;

const NUMBER_STYLE: &str = r##"text-anchor="end" fill="#666""##;
const NAME_STYLE: &str = r#"text-anchor="middle" font-weight="bold""#;
const BOLD_STYLE: &str = r#"font-weight="bold""#;
const DETAIL_STYLE: &str = r##"fill="#555""##;
const REMARK_STYLE: &str = r##"fill="#a00""##;

const ARROWHEAD: &str = concat!(
    r#"<defs><marker id="head" markerWidth="9" markerHeight="8" refX="9" refY="4" orient="auto">"#,
    r#"<path d="M0 0L9 4L0 8z"/></marker></defs>"#,
);

/// Draws the rows from the top down.
struct Canvas {
    /// Where the number of a step and its time end, and where the first column starts.
    step_x: usize,
    time_x: usize,
    columns_x: usize,
    column_width: usize,
    /// Where the last column ends.
    columns_end: usize,
    /// The baseline of the next line of text.
    y: usize,
    loop_top: Option<usize>,
    widest_caption: usize,
    /// Those of the latest row.
    elements: Vec<String>,
}

pub fn write(out: &mut dyn Write, chart: &Chart) -> io::Result<()> {
    // The size comes first in the file, so the rows are drawn twice: to measure them, and to write them.
    let mut measured = Canvas::new(chart);
    for row in chart.rows() {
        measured.add_row(&row);
    }
    writeln!(out, "{}", background(chart, &measured).join("\n"))?;

    let mut canvas = Canvas::new(chart);
    for row in chart.rows() {
        canvas.add_row(&row);
        writeln!(out, "{}", canvas.elements.join("\n"))?;
    }
    for remark in &chart.timeline.ending {
        canvas.y += LINE;
        writeln!(out, "{}", text(LETTER, canvas.y, REMARK_STYLE, &remark.text))?;
    }
    writeln!(out, "</svg>")
}

/// All that lies behind the rows, which `canvas` has drawn.
fn background(chart: &Chart, canvas: &Canvas) -> Vec<String> {
    let rows_bottom = canvas.y - LINE / 2;
    let width = picture_width(chart, canvas);
    let height = canvas.y + (chart.timeline.ending.len() + 1) * LINE;
    let size = format!(r#"width="{width}" height="{height}" viewBox="0 0 {width} {height}""#);
    let mut elements = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="13">"#),
        ARROWHEAD.into(),
        r##"<rect width="100%" height="100%" fill="#fff"/>"##.into(),
        text(LETTER, LINE, BOLD_STYLE, &chart.timeline.title),
        text(canvas.step_x, HEADER_Y, NUMBER_STYLE, "step"),
        text(canvas.time_x, HEADER_Y, NUMBER_STYLE, "time"),
    ];
    if let Some(top) = canvas.loop_top {
        let size = format!(r#"width="{}" height="{}""#, width - 4, rows_bottom - top);
        elements.push(format!(r##"<rect x="2" y="{top}" {size} fill="#fff6dd" stroke="#c90"/>"##));
    }
    for (column, name) in chart.column_names().enumerate() {
        let x = canvas.x_of(column);
        elements.push(text(x, HEADER_Y, NAME_STYLE, name));
        elements.push(format!(r##"<path d="M{x} {LIFELINES_Y}V{rows_bottom}" stroke="#bbb"/>"##));
    }
    elements
}

fn picture_width(chart: &Chart, canvas: &Canvas) -> usize {
    let widest_remark = chart.timeline.ending.iter().map(|remark| remark.text.width()).max().unwrap_or(0);
    let widest_line = widest_remark.max(chart.timeline.title.width());
    (canvas.columns_end + canvas.widest_caption * LETTER).max(widest_line * LETTER) + 3 * LETTER
}

fn text(x: usize, y: usize, style: &str, content: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" {style}>{}</text>"#, html_escape::encode_text(&inert(content)))
}

impl Canvas {
    fn new(chart: &Chart) -> Self {
        let widest_name = chart.column_names().map(|name| name.width()).max().unwrap_or(0);
        let column_width = (widest_name + 2).max(8) * LETTER;
        let step_x = (chart.number_width() + 1) * LETTER;
        let time_x = 2 * step_x + LETTER;
        let columns_x = time_x + LETTER;
        let columns_end = columns_x + chart.columns.len() * column_width;
        Canvas {
            step_x,
            time_x,
            columns_x,
            column_width,
            columns_end,
            y: FIRST_ROW_Y,
            loop_top: None,
            widest_caption: 0,
            elements: Vec::new(),
        }
    }

    fn x_of(&self, column: usize) -> usize {
        self.columns_x + self.column_width / 2 + column * self.column_width
    }

    fn add_row(&mut self, row: &ChartRow) {
        self.elements.clear();
        self.add_drawing(&row.drawing);
        if !matches!(row.drawing, Drawing::LoopStart) {
            self.elements.push(text(self.step_x, self.y, NUMBER_STYLE, &row.steps.end().to_string()));
            self.elements.push(text(self.time_x, self.y, NUMBER_STYLE, &row.time.to_string()));
        }
        for line in row.texts() {
            let is_bold = *line == row.caption && !matches!(row.drawing, Drawing::Ticks);
            let style = if is_bold { BOLD_STYLE } else { DETAIL_STYLE };
            self.elements.push(text(self.columns_end + LETTER, self.y, style, line));
            self.widest_caption = self.widest_caption.max(line.width());
            self.y += LINE;
        }
        self.y += ROW_GAP;
    }

    fn add_drawing(&mut self, drawing: &Drawing) {
        // Level with the middle of the letters.
        let y = self.y - 4;
        match drawing {
            Drawing::LoopStart => self.loop_top = Some(self.y - LINE + 2),
            Drawing::Ticks => {
                let line = format!("M{} {y}H{}", self.columns_x, self.columns_end);
                self.elements.push(format!(r##"<path d="{line}" stroke="#999" stroke-dasharray="2 4"/>"##));
            }
            Drawing::Mark(columns) => {
                for &column in columns {
                    self.elements.push(format!(r#"<circle cx="{}" cy="{y}" r="4"/>"#, self.x_of(column)));
                }
            }
            Drawing::Arrow { from, to } => {
                let start = self.x_of(*from);
                self.elements.push(format!(r#"<circle cx="{start}" cy="{y}" r="2.5"/>"#));
                for &column in to {
                    let line = format!("M{start} {y}H{}", self.x_of(column));
                    self.elements.push(format!(r##"<path d="{line}" stroke="#000" marker-end="url(#head)"/>"##));
                }
            }
        }
    }
}
