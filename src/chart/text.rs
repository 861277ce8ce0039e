//! The chart for a terminal.

use super::{Chart, Drawing, Row};
use crate::console::{FAINT, OPEN, STRONG, counted, inert, paint};
use crate::trace::explain::Remark;
use rendez_compiler::Sources;
use unicode_width::UnicodeWidthStr;

/// Past this many characters, each instance's changes get a line of their own.
const CAPTION_WIDTH: usize = 72;
/// The names of the columns come again after so many rows.
const PAGE: usize = 40;

struct Grid {
    /// Where each lifeline stands.
    lines: Vec<usize>,
    width: usize,
    header: String,
    number_width: usize,
}

impl Grid {
    /// With many instances the names take turns on two lines, which keeps the chart narrow.
    fn new(chart: &Chart) -> Self {
        let number_width = chart.story.frames.len().to_string().len().max(4);
        let levels = if (0..chart.columns.len()).map(|column| chart.name(column).width() + 2).sum::<usize>() > 60 {
            2
        } else {
            1
        };
        let mut lines = Vec::<usize>::new();
        let mut names = vec![String::new(); levels];
        for column in 0..chart.columns.len() {
            let name = chart.name(column);
            let level = &mut names[column % levels];
            let start = (level.width() + usize::from(column >= levels))
                .max(lines.last().map_or(0, |line| (line + 4).saturating_sub(name.width() / 2)));
            *level += &format!("{}{name}", " ".repeat(start - level.width()));
            lines.push(start + name.width() / 2);
        }
        let lead = |level| if level + 1 == levels { ("step", "time") } else { ("", "") };
        let header = names.iter().enumerate().map(|(level, names)| {
            format!("{:>number_width$} {:>number_width$}  {names}", lead(level).0, lead(level).1)
        });
        Grid {
            width: lines.last().map_or(0, |line| line + 1),
            lines,
            header: header.collect::<Vec<_>>().join("\n"),
            number_width,
        }
    }

    fn lifelines(&self, line: char, blank: char) -> Vec<char> {
        let mut cells = vec![blank; self.width];
        for &at in &self.lines {
            cells[at] = line;
        }
        cells
    }

    fn picture(&self, drawing: &Drawing) -> String {
        let mut cells = self.lifelines('│', ' ');
        match drawing {
            Drawing::Ticks => cells = self.lifelines('┊', ' '),
            Drawing::LoopStart => cells = self.lifelines('╪', '═'),
            Drawing::Mark(columns) => {
                for &column in columns.iter() {
                    cells[self.lines[column]] = '●';
                }
            }
            Drawing::Arrow { from, to } => {
                let start = self.lines[*from];
                let ends = || to.iter().map(|&column| self.lines[column]);
                let left = ends().fold(start, usize::min);
                let right = ends().fold(start, usize::max);
                for cell in cells[left..right].iter_mut().skip(1) {
                    *cell = '─';
                }
                cells[start] = match (left < start, start < right) {
                    (true, true) => '┼',
                    (true, false) => '┤',
                    (false, true) => '├',
                    (false, false) => '●',
                };
                for end in ends().filter(|&end| end != start) {
                    (cells[end], cells[if end > start { end - 1 } else { end + 1 }]) =
                        ('│', if end > start { '▶' } else { '◀' });
                }
            }
        }
        cells.into_iter().collect()
    }

    fn row(&self, row: &Row) -> String {
        let width = self.number_width;
        let picture = self.picture(&row.drawing);
        let caption = inert(&row.caption);
        let numbers = paint(FAINT, format!("{:>width$} {:>width$}", row.steps.end(), row.time));
        let margin = " ".repeat(2 * width + 1);
        match row.drawing {
            Drawing::LoopStart => return format!("{margin}  {}", paint(OPEN, format!("{picture}  loop: {caption}"))),
            Drawing::Ticks => return format!("{numbers}  {}", paint(FAINT, format!("{picture}  {caption}"))),
            _ => {}
        }
        let mut parts: Vec<String> = (!caption.is_empty()).then(|| paint(STRONG, &caption)).into_iter().collect();
        parts.extend(row.details.iter().map(|detail| inert(detail)));
        let fits =
            caption.width() + row.details.iter().map(|detail| detail.width() + 3).sum::<usize>() <= CAPTION_WIDTH;
        let separator =
            if fits { "   ".into() } else { format!("\n{margin}  {}    ", self.picture(&Drawing::Mark(Vec::new()))) };
        format!("{numbers}  {picture}  {}", parts.join(&separator))
    }
}

pub fn remark(remark: &Remark, sources: &Sources) -> String {
    let Some(span) = remark.span else { return inert(&remark.text) };
    let place = inert(&sources.position(span).to_string());
    format!(
        "{}\n    {}  {:.160}",
        inert(&remark.text),
        paint(FAINT, place),
        inert(sources.line(span).trim().replace('\t', " ").as_str())
    )
}

/// At most the last `most_rows` rows.
pub fn rows(chart: &Chart, most_rows: usize) -> String {
    let grid = Grid::new(chart);
    let skipped = chart.rows.len().saturating_sub(most_rows);
    let mut lines = Vec::new();
    for page in chart.rows[skipped..].chunks(PAGE) {
        lines.push(paint(STRONG, &grid.header));
        lines.extend(page.iter().map(|row| grid.row(row)));
    }
    if let Some(start) = chart.story.cycle {
        let back =
            format!("{}  and again from step {}", grid.lifelines('╧', '═').into_iter().collect::<String>(), start + 1);
        lines.push(format!("{}  {}", " ".repeat(2 * grid.number_width + 1), paint(OPEN, back)));
    }
    lines.join("\n")
}

/// At most the last `most_rows` rows, then the story's ending.
pub fn draw(chart: &Chart, sources: &Sources, most_rows: usize) -> String {
    let mut lines = Vec::new();
    if let Some(skipped) = chart.rows.len().checked_sub(most_rows).filter(|&skipped| skipped > 0) {
        let steps = counted(chart.rows[skipped].steps.start().saturating_sub(1), "step");
        lines.push(paint(FAINT, format!("({steps} before these; `rendez replay` shows all)")));
    }
    if !chart.rows.is_empty() {
        lines.push(rows(chart, most_rows) + "\n");
    }
    if chart.story.frames.is_empty() {
        lines.push("In the first state:".into());
    }
    lines.extend(chart.story.ending.iter().map(|one| remark(one, sources)));
    lines.join("\n") + "\n"
}
