//! Message sequence charts: a timeline filtered and folded into rows, which each format then draws.

mod buffer;
mod builder;
pub mod html;
pub mod mermaid;
pub mod svg;
pub mod table;
pub mod text;

use crate::trace::timeline::Timeline;
use builder::Role;
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// Its rows are made as they are asked for.
pub struct Chart<'t, 's> {
    pub timeline: &'t Timeline<'t, 's>,
    /// The instance of each column, in ascending order.
    pub columns: Vec<usize>,
    /// By instance.
    roles: Vec<Role>,
    /// The positions at which a message goes into a folded buffer, to be drawn when it arrives.
    arriving: HashSet<usize>,
}

pub struct ChartRow {
    /// The steps that it stands for.
    pub steps: RangeInclusive<u64>,

    pub time: u64,
    pub drawing: Drawing,
    /// The message, or what happens.
    pub caption: String,
    /// For each instance that takes part: its transition and what changes.
    pub details: Vec<String>,
}

pub enum Drawing {
    Ticks,
    /// Between columns.
    Arrow {
        from: usize,
        to: Vec<usize>,
    },
    /// Something at these columns alone.
    Mark(Vec<usize>),
    LoopStart,
}

impl Chart<'_, '_> {
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|&instance| self.timeline.instances[instance].as_str())
    }

    fn number_width(&self) -> usize {
        number_width(self.timeline.steps())
    }
}

/// How many characters a step's number or a time may need, or their headings do.
fn number_width(steps: u64) -> usize {
    steps.to_string().len().max("step".len())
}

impl ChartRow {
    /// The caption, if there is one, and the details.
    fn texts(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.caption).chain(&self.details).filter(|text| !text.is_empty())
    }
}
