//! The state graph as a labelled transition system, for other tools and for looking at a service.

mod actions;
mod generate;
mod minimize;
mod partition;
#[cfg(test)]
mod tests;

pub use actions::{Visibility, describe, event_names, is_covered};
pub use generate::{Generated, generate};
pub use minimize::minimize;

use crate::budget::{Budget, Stop};

/// The number of an action's text.
pub type Action = u32;
/// The action that cannot be seen.
pub const INTERNAL: Action = 0;

/// A list for each state, all in one allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists<T> {
    /// Where each list starts, then where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

/// Each state's actions with their targets. State 0 is the first.
pub type Lts = Lists<(Action, u32)>;

impl<T: Copy + Default> Lists<T> {
    /// `entries` is called twice, and gives each item with its state.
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
            items[starts[state as usize + 1] as usize] = item;
            starts[state as usize + 1] += 1;
        }
        starts.pop();
        Ok(Lists { starts, items })
    }

    fn new() -> Self {
        Lists { starts: vec![0], items: Vec::new() }
    }

    /// Adds the next state's list.
    fn push(&mut self, list: &[T]) -> Result<(), Stop> {
        self.items.try_reserve(list.len())?;
        self.starts.try_reserve(1)?;
        self.items.extend_from_slice(list);
        self.starts.push(u32::try_from(self.items.len()).map_err(|_| Stop::Memory)?);
        Ok(())
    }

    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn of(&self, state: u32) -> &[T] {
        &self.items[self.starts[state as usize] as usize..self.starts[state as usize + 1] as usize]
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
}
