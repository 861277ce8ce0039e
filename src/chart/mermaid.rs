//! The chart as a Mermaid sequence diagram.

use super::{Chart, ChartRow, Drawing};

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

pub fn draw(chart: &Chart) -> String {
    let mut lines = vec!["sequenceDiagram".to_string()];
    for (column, name) in chart.column_names().enumerate() {
        lines.push(format!("  participant p{column} as {}", escape(name)));
    }
    let all_columns = match chart.columns.len() {
        0 | 1 => "p0".to_string(),
        count => format!("p0,p{}", count - 1),
    };
    for row in &chart.rows {
        add_row(&mut lines, row, &all_columns);
    }
    if chart.timeline.cycle.is_some() {
        lines.push("  end".into());
    }
    for remark in &chart.timeline.ending {
        lines.push(format!("  Note over {all_columns}: {}", escape(&remark.text)));
    }
    lines.join("\n")
}

fn add_row(lines: &mut Vec<String>, row: &ChartRow, all_columns: &str) {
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
}
