//! Runs.

use super::label::LabelId;
use super::local_states::LocalId;

/// A run, or the start of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path {
    /// For each position, the instances' local states and the step that led there.
    pub states: Vec<Vec<LocalId>>,
    pub labels: Vec<LabelId>,
    /// The position that the last one repeats, if the run goes round for ever.
    pub cycle: Option<usize>,
}

impl Path {
    pub fn push(&mut self, label: LabelId, state: Vec<LocalId>) {
        self.labels.push(label);
        self.states.push(state);
    }

    /// The number of steps and ticks.
    pub fn length(&self) -> usize {
        self.states.len().saturating_sub(1)
    }

    /// Makes it a finite run whose last position is this one.
    pub fn end_at(&mut self, position: usize) {
        self.states.truncate(position + 1);
        self.labels.truncate(position + 1);
        self.cycle = None;
    }

    /// Starts the loop earlier while the stem ends as the loop does.
    pub fn tighten(&mut self) {
        while let Some(start) = self.cycle.filter(|&start| start > 0)
            && self.labels[start] == self.labels[self.length()]
            && self.states[start - 1] == self.states[self.length() - 1]
        {
            self.states.pop();
            self.labels.pop();
            self.cycle = Some(start - 1);
        }
    }
}
