//! Runs.

use super::label::LabelId;
use super::local_states::LocalId;
use super::system::System;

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

    /// The number of its last position. A wait counts as one, unlike in [`System::steps_in`].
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

/// A position of a run may be a wait of many ticks. Users are shown the numbers of the run with each wait spelt out.
impl System<'_> {
    /// About what a [`Path`] with so many positions takes.
    pub fn bytes_of_run(&self, positions: usize) -> usize {
        /// A state's vector, the allocator's share of its block, and a label.
        const OVERHEAD: usize = 56;
        positions * (OVERHEAD + self.program.instances.len() * size_of::<LocalId>())
    }

    /// The number of steps and ticks in a run.
    pub fn steps_in(&self, path: &Path) -> u64 {
        self.steps_up_to(path, path.length())
    }

    /// The same, up to and including a position.
    pub fn steps_up_to(&self, path: &Path, position: usize) -> u64 {
        path.labels.iter().skip(1).take(position).map(|&label| u64::from(self.ticks_of(label).max(1))).sum()
    }

    pub fn ticks_in_run(&self, path: &Path) -> u64 {
        path.labels.iter().map(|&label| u64::from(self.ticks_of(label))).sum()
    }

    pub fn has_waits(&self, path: &Path) -> bool {
        path.labels.iter().any(|&label| self.ticks_of(label) > 1)
    }

    pub fn has_ticks_in_loop(&self, path: &Path) -> bool {
        path.cycle.is_some_and(|start| path.labels[start + 1..].iter().any(|&label| self.ticks_of(label) > 0))
    }
}
