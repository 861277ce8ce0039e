//! The chart as a Mermaid sequence diagram.

use super::{Chart, ChartRow, Drawing};
use crate::console::{counted, warn};
use std::io::{self, Write};

/// The default of Mermaid's `maxTextSize`.
const MOST_CHARACTERS: usize = 50_000;

/// Mermaid gives meaning to `;`, `#`, `%`, `<`, `:` and more, and reads `#59;` as the character with that code.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if letter.is_alphanumeric() || " _.,()=".contains(letter) {
            escaped.push(letter);
        } else {
            escaped += &format!("#{};", letter as u32);
        }
    }
    escaped
}

/// As Mermaid counts it, which is in the units of a JavaScript string.
pub fn size_of_text(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn warn_if_too_long(size: usize, way_out: &str) {
    if size > MOST_CHARACTERS {
        let size = counted(size, "character");
        let most = counted(MOST_CHARACTERS, "character");
        warn(format!(
            "this has {size}, and Mermaid draws at most {most} unless its `maxTextSize` is raised; {way_out}"
        ));
    }
}

pub fn write(out: &mut dyn Write, chart: &Chart) -> io::Result<()> {
    let mut size = 0;
    let mut write_line = |line: &str| {
        size += size_of_text(line) + 1;
        writeln!(out, "{line}")
    };
    write_line("sequenceDiagram")?;
    for (column, name) in chart.column_names().enumerate() {
        write_line(&format!("  participant p{column} as {}", escape(name)))?;
    }
    let all_columns = match chart.columns.len() {
        0 | 1 => "p0".to_string(),
        count => format!("p0,p{}", count - 1),
    };
    for line in chart.rows().flat_map(|row| lines_of(&row, &all_columns)) {
        write_line(&line)?;
    }
    if chart.timeline.cycle.is_some() {
        write_line("  end")?;
    }
    for remark in &chart.timeline.ending {
        write_line(&format!("  Note over {all_columns}: {}", escape(&remark.text)))?;
    }
    warn_if_too_long(size, "show less with --only or --fold, or use --format svg or html");
    Ok(())
}

fn lines_of(row: &ChartRow, all_columns: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let step = row.steps.end();
    let texts: Vec<String> = row.texts().map(|text| escape(text)).collect();
    let full_text = texts.join("<br/>");
    match &row.drawing {
        Drawing::LoopStart => lines.push("  loop for ever".into()),
        Drawing::Ticks => lines.push(format!("  Note over {all_columns}: {}, until time {}", row.caption, row.time)),
        Drawing::Mark(columns) => match columns.first() {
            Some(column) => lines.push(format!("  Note over p{column}: {step}. {full_text}")),
            None => lines.push(format!("  Note over {all_columns}: {step}. {full_text}")),
        },
        Drawing::Arrow { from, to } => {
            // A multicast needs an arrow for each receiver, and only the first carries the details.
            for (position, to) in to.iter().enumerate() {
                let text = if position == 0 { &full_text } else { &texts[0] };
                lines.push(format!("  p{from}->>p{to}: {step}. {text}"));
            }
        }
    }
    lines
}
