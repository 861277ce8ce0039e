//! A few variables along a run, in place of the chart: a column for each, and a row for each step that changes one.

use super::{Chart, Role};
use crate::Outcome;
use crate::console::{FAINT, STRONG, inert, paint, write_lines};
use crate::inputs::{is_named, parts_named, unknown_name};
use crate::trace::timeline::{Frame, PARKED, Timeline};
use rendez_compiler::normalized;
use unicode_width::UnicodeWidthStr;

struct Column {
    instance: usize,
    slot: usize,
    heading: String,
    width: usize,
}

pub struct Table<'t, 's> {
    timeline: &'t Timeline<'t, 's>,
    number_width: usize,
    columns: Vec<Column>,
}

/// `term`, `server[1].term` and `server.term` all name the `term` of `server[1]`.
fn is_variable_named(instance: &str, variable: &str, wanted: &str) -> bool {
    variable != PARKED && parts_named(instance, wanted).chain([wanted]).any(|name| is_named(variable, name))
}

impl<'t, 's> Table<'t, 's> {
    pub fn new(chart: &Chart<'t, 's>, wanted: &[String]) -> Outcome<Self> {
        let timeline = chart.timeline;
        let shown = || (0..timeline.instances.len()).filter(|&instance| chart.roles[instance] == Role::Shown);
        let mut columns = Vec::new();
        for name in wanted {
            let before = columns.len();
            for instance in shown() {
                let owner = &timeline.instances[instance];
                for (slot, (variable, value)) in timeline.first[instance].iter().enumerate() {
                    if is_variable_named(owner, variable, &normalized(name)) {
                        let heading = format!("{owner}.{variable}");
                        columns.push(Column { instance, slot, width: heading.width().max(value.width()), heading });
                    }
                }
            }
            if columns.len() == before {
                // In the form that was asked for, so that a wrong instance shows too.
                let variables = shown().flat_map(|instance| {
                    let owner =
                        if name.contains('.') { format!("{}.", timeline.instances[instance]) } else { String::new() };
                    let own = timeline.first[instance].iter().filter(|(variable, _)| variable != PARKED);
                    own.map(move |(variable, _)| format!("{owner}{variable}"))
                });
                return Err(unknown_name("--show", "variable", name, &variables.collect()));
            }
        }

        for frame in timeline.frames_after(0) {
            for column in &mut columns {
                column.width = column.width.max(column.value_after(&frame).map_or(0, |value| value.width()));
            }
        }
        Ok(Table { timeline, number_width: chart.number_width(), columns })
    }

    pub fn show(&self) {
        let headings = self.columns.iter().map(|column| column.cell(&column.heading)).collect();
        say!("{}", paint(STRONG, self.row("step", "time", headings, "by")));

        let first = |column: &Column| self.timeline.first[column.instance][column.slot].1.clone();
        let mut values: Vec<String> = self.columns.iter().map(first).collect();
        let cells = self.columns.iter().zip(&values).map(|(column, value)| column.cell(value)).collect();
        say!("{}", self.row("0", "0", cells, ""));
        write_lines(self.timeline.frames_after(0).filter_map(|frame| self.row_for(&frame, &mut values)));
        say!("");
    }

    /// `None` if the step changes none of the `values`. What it changes stands out.
    fn row_for(&self, frame: &Frame, values: &mut [String]) -> Option<String> {
        self.columns.iter().find_map(|column| column.value_after(frame))?;
        let mut cells = Vec::new();
        for (column, value) in self.columns.iter().zip(values) {
            let changed = column.value_after(frame);
            if let Some(new) = changed {
                *value = new.into();
            }
            cells.push(paint(if changed.is_some() { STRONG } else { FAINT }, column.cell(value)));
        }
        Some(self.row(&frame.step.to_string(), &frame.time.to_string(), cells, &self.cause(frame)))
    }

    fn row(&self, step: &str, time: &str, cells: Vec<String>, cause: &str) -> String {
        let width = self.number_width;
        format!("{step:>width$} {time:>width$}  {}  {}", cells.join("  "), inert(cause)).trim_end().into()
    }

    fn cause(&self, frame: &Frame) -> String {
        let Some(starter) = frame.actors.first() else { return "time".into() };
        let mut cause = self.timeline.instances[starter.instance].clone();
        cause.extend(starter.label.iter().map(|label| format!(".{label}")));
        cause.extend(frame.message.iter().map(|message| format!(": {message}")));
        cause
    }
}

impl Column {
    /// `None` if the step leaves it as it is.
    fn value_after<'f>(&self, frame: &'f Frame) -> Option<&'f str> {
        let change = frame.changes.iter().find(|change| (change.instance, change.slot) == (self.instance, self.slot));
        change.map(|change| change.value.as_str())
    }

    fn cell(&self, text: &str) -> String {
        format!("{}{}", inert(text), " ".repeat(self.width - text.width()))
    }
}
