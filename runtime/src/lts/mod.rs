//! The state graph as a labelled transition system, for other tools and for looking at a service.

mod actions;
mod generate;
mod minimize;
mod partition;
#[cfg(test)]
mod tests;

pub use actions::{Visibility, describe, event_names, is_covered};
pub use generate::{Generated, IdleTicks, generate};
pub use minimize::minimize;

use crate::budget::{Budget, Stop};

/// The number of an action's text.
pub type Action = u32;
/// The action that cannot be seen.
pub const INTERNAL: Action = 0;

/// A list for each state, all in one allocation: compressed sparse rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdjacencyLists<T> {
    /// Where each list starts, then where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

/// Each state's actions with their targets. State 0 is the first.
pub type Lts = AdjacencyLists<(Action, u32)>;

impl<T: Copy + Default> AdjacencyLists<T> {
    /// Sorts items by their state, by counting. `entries` is called twice, and gives each item with its state.
    fn group<I>(states: usize, budget: &Budget, entries: impl Fn() -> I) -> Result<Self, Stop>
    where
        I: Iterator<Item = (u32, T)>,
    {
        budget.check()?;
        // Counted two places on, so that filling a list moves its start to where the next one's belongs.
        let mut starts = budget.filled(0u32, states + 2)?;
        for (state, _) in entries() {
            starts[state as usize + 2] += 1;
        }
        for at in 1..starts.len() {
            starts[at] += starts[at - 1];
        }

        let mut items = budget.filled(T::default(), starts[states + 1] as usize)?;
        for (state, item) in entries() {
            let next_free = &mut starts[state as usize + 1];
            items[*next_free as usize] = item;
            *next_free += 1;
        }
        starts.pop();
        Ok(AdjacencyLists { starts, items })
    }

    fn new() -> Self {
        AdjacencyLists { starts: vec![0], items: Vec::new() }
    }

    /// Adds the next state's list.
    fn push(&mut self, list: &[T]) -> Result<(), Stop> {
        self.items.try_reserve(list.len())?;
        self.starts.try_reserve(1)?;
        self.items.extend_from_slice(list);
        let end = u32::try_from(self.items.len()).map_err(|_| Stop::Memory)?;
        self.starts.push(end);
        Ok(())
    }

    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn of(&self, state: u32) -> &[T] {
        let start = self.starts[state as usize];
        let end = self.starts[state as usize + 1];
        &self.items[start as usize..end as usize]
    }
}

impl Lts {
    pub fn transitions(&self) -> usize {
        self.items.len()
    }

    /// Each as its source, its action and its target.
    pub fn edges(&self) -> impl Iterator<Item = (u32, Action, u32)> {
        (0..self.states() as u32).flat_map(|from| self.of(from).iter().map(move |&(action, to)| (from, action, to)))
    }

    /// For each state, the sources of the edges into it whose action is `wanted`.
    fn predecessors(&self, budget: &Budget, wanted: impl Fn(Action) -> bool) -> Result<AdjacencyLists<u32>, Stop> {
        let reversed = || self.edges().filter(|&(_, action, _)| wanted(action)).map(|(from, _, to)| (to, from));
        AdjacencyLists::group(self.states(), budget, reversed)
    }
}

/// A partition of the states.
struct StateClasses {
    /// By state. The classes are numbered from 0.
    class_of: Vec<u32>,
    count: usize,
}
