//! The chart for a terminal.

use super::{Chart, ChartRow, Drawing, number_width};
use crate::console::{FAINT, OPEN, STRONG, break_at_commas, counted, inert, paint, write_lines};
use crate::trace::remark::Remark;
use rendez_compiler::Sources;
use unicode_width::UnicodeWidthStr;

/// As the number of rows to draw.
pub const ALL_ROWS: usize = usize::MAX;

/// Past this many characters, each instance's changes get a line of their own.
const CAPTION_WIDTH: usize = 72;
/// Past this many, one instance's changes go on in the next line.
const DETAIL_WIDTH: usize = 100;
/// Past this many characters, the names of the columns take turns on two lines, which keeps the chart narrow.
const HEADER_WIDTH: usize = 60;
/// From one lifeline to the next, so that an arrow has room.
const LEAST_COLUMN_WIDTH: usize = 4;
/// The names of the columns come again after so many rows.
const ROWS_PER_PAGE: usize = 40;

/// At most the last `most_rows` rows, then the remarks on how the run ends.
pub fn show(chart: &Chart, sources: &Sources, most_rows: usize) {
    let (rows, has_others) = choose_rows(chart, most_rows);
    let mut rows = rows.peekable();
    if let Some(first) = rows.peek() {
        if has_others {
            let steps = counted(first.steps.start().saturating_sub(1), "step");
            say!("{}", paint(FAINT, format!("({steps} before these; `rendez replay` shows all)")));
        }
        show_pages(chart, rows);
        say!("");
    }
    show_ending(chart, sources);
}

pub fn show_ending(chart: &Chart, sources: &Sources) {
    if chart.timeline.steps() == 0 {
        say!("In the first state:");
    }
    for remark in &chart.timeline.ending {
        say!("{}", draw_remark(remark, sources));
    }
    say!("");
}

/// At most the last `most_rows` rows.
pub fn show_rows(chart: &Chart, most_rows: usize) {
    let (rows, _) = choose_rows(chart, most_rows);
    show_pages(chart, rows);
}

/// Rows that come from no run of a system, between lifelines of these names.
pub fn show_lifelines(names: &[&str], rows: &[ChartRow]) {
    let grid = Grid::new(names, number_width(rows.last().map_or(0, |row| *row.steps.end())));
    say!("{}", paint(STRONG, &grid.header));
    write_lines(rows.iter().map(|row| grid.row(row)));
}

/// Also says whether earlier rows are left out.
fn choose_rows<'c>(chart: &'c Chart, most_rows: usize) -> (Box<dyn Iterator<Item = ChartRow> + 'c>, bool) {
    if most_rows == ALL_ROWS {
        return (Box::new(chart.rows()), false);
    }
    let (rows, has_others) = chart.last_rows(most_rows);
    (Box::new(rows.into_iter()), has_others)
}

fn show_pages(chart: &Chart, mut rows: impl Iterator<Item = ChartRow>) {
    let grid = Grid::new(&chart.column_names().collect::<Vec<_>>(), chart.number_width());
    write_lines(std::iter::from_fn(|| {
        let lines: Vec<String> = rows.by_ref().take(ROWS_PER_PAGE).map(|row| grid.row(&row)).collect();
        if lines.is_empty() {
            return None;
        }
        Some(format!("{}\n{}", paint(STRONG, &grid.header), lines.join("\n")))
    }));
    if let Some(start) = chart.timeline.cycle {
        let picture = String::from_iter(grid.cells('╧', '═'));
        let loop_end = paint(OPEN, format!("{picture}  and again from step {}", chart.timeline.steps_up_to(start) + 1));
        say!("{}  {loop_end}", grid.margin());
    }
}

/// The sentence, and below it the line of source that it is about.
pub fn draw_remark(remark: &Remark, sources: &Sources) -> String {
    let text = inert(&remark.text);
    let Some(span) = remark.span else { return text };
    let place = paint(FAINT, inert(&sources.position(span).to_string()));
    let source_line = inert(&sources.line(span).trim().replace('\t', " "));
    format!("{text}\n    {place}  {source_line:.160}")
}

struct Grid {
    /// By column: the character at which its lifeline stands.
    lifelines: Vec<usize>,
    header: String,
    /// Of the step's number, and of the time.
    number_width: usize,
}

impl Grid {
    fn new(names: &[&str], number_width: usize) -> Self {
        let names_width: usize = names.iter().map(|name| name.width() + 2).sum();
        let line_count = if names_width > HEADER_WIDTH { 2 } else { 1 };
        let mut name_lines = vec![String::new(); line_count];
        let mut lifelines: Vec<usize> = Vec::new();
        for (column, name) in names.iter().enumerate() {
            let line = &mut name_lines[column % line_count];
            let half = name.width() / 2;
            let is_first_on_line = column < line_count;
            let after_last_name = if is_first_on_line { 0 } else { line.width() + 1 };
            let after_last_lifeline = lifelines.last().map_or(0, |at| (at + LEAST_COLUMN_WIDTH).saturating_sub(half));
            let start = after_last_name.max(after_last_lifeline);
            *line += &" ".repeat(start - line.width());
            *line += name;
            lifelines.push(start + half);
        }

        let mut header = Vec::new();
        for (number, names) in (1..).zip(&name_lines) {
            let (step, time) = if number == line_count { ("step", "time") } else { ("", "") };
            header.push(format!("{step:>number_width$} {time:>number_width$}  {names}"));
        }
        Grid { lifelines, header: header.join("\n"), number_width }
    }

    /// Blanks in place of the step's number and the time.
    fn margin(&self) -> String {
        " ".repeat(2 * self.number_width + 1)
    }

    fn cells(&self, on_lifeline: char, between: char) -> Vec<char> {
        let width = self.lifelines.last().map_or(0, |last| last + 1);
        let mut cells = vec![between; width];
        for &at in &self.lifelines {
            cells[at] = on_lifeline;
        }
        cells
    }

    fn picture(&self, drawing: &Drawing) -> String {
        String::from_iter(match drawing {
            Drawing::Ticks => self.cells('┊', ' '),
            Drawing::LoopStart => self.cells('╪', '═'),
            Drawing::Mark(columns) => self.marks(columns),
            Drawing::Arrow { from, to } => self.arrow(*from, to),
        })
    }

    fn marks(&self, columns: &[usize]) -> Vec<char> {
        let mut cells = self.cells('│', ' ');
        for &column in columns {
            cells[self.lifelines[column]] = '●';
        }
        cells
    }

    fn arrow(&self, from: usize, to: &[usize]) -> Vec<char> {
        let mut cells = self.cells('│', ' ');
        let start = self.lifelines[from];
        let ends: Vec<usize> = to.iter().map(|&column| self.lifelines[column]).collect();
        let left = ends.iter().copied().fold(start, usize::min);
        let right = ends.iter().copied().fold(start, usize::max);
        cells[left..=right].fill('─');
        cells[start] = match (left < start, start < right) {
            (true, true) => '┼',
            (true, false) => '┤',
            (false, true) => '├',
            (false, false) => '●',
        };
        for end in ends {
            if end > start {
                cells[end - 1] = '▶';
                cells[end] = '│';
            } else if end < start {
                cells[end] = '│';
                cells[end + 1] = '◀';
            }
        }
        cells
    }

    fn row(&self, row: &ChartRow) -> String {
        let width = self.number_width;
        let numbers = paint(FAINT, format!("{:>width$} {:>width$}", row.steps.end(), row.time));
        let picture = self.picture(&row.drawing);
        let caption = inert(&row.caption);
        match row.drawing {
            Drawing::LoopStart => format!("{}  {}", self.margin(), paint(OPEN, format!("{picture}  loop: {caption}"))),
            Drawing::Ticks => format!("{numbers}  {}", paint(FAINT, format!("{picture}  {caption}"))),
            Drawing::Mark(_) | Drawing::Arrow { .. } => {
                format!("{numbers}  {picture}  {}", self.caption_with_details(&caption, &row.details))
            }
        }
    }

    /// On one line if they fit, and otherwise each beside the lifelines on a line of its own.
    fn caption_with_details(&self, caption: &str, details: &[String]) -> String {
        const GAP: &str = "   ";
        let mut parts = Vec::new();
        if !caption.is_empty() {
            parts.push(paint(STRONG, caption));
        }
        for detail in details {
            let detail = inert(detail);
            for (number, line) in break_at_commas(&detail, DETAIL_WIDTH).iter().enumerate() {
                let indent = if number == 0 { "" } else { "  " };
                parts.push(format!("{indent}{line}"));
            }
        }
        let details_width: usize = details.iter().map(|detail| GAP.len() + detail.width()).sum();
        if caption.width() + details_width <= CAPTION_WIDTH {
            return parts.join(GAP);
        }
        let lifelines = String::from_iter(self.cells('│', ' '));
        parts.join(&format!("\n{}  {lifelines}    ", self.margin()))
    }
}
