//! Holds one run against a monitor. The run may have waits, and the answers are those for the run with each wait
//! spelt out tick by tick.

mod crossing;
mod drift;
mod product;
mod stretches;
mod track;

pub use crossing::Thinning;
pub use stretches::{Stretch, stretches};

use super::cycles;
use crate::budget::Stop;
use crate::claims::{BEFORE, BROKEN, Monitor, Position};
use crate::model::{FaultId, Path, System};
use crate::space::{Waiter, roomy_layout};
use crate::store::Layout;
use crossing::Crossing;
use indexmap::IndexSet;
use product::RunProduct;

/// Where and why a run breaks a claim, whatever follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Break {
    pub position: usize,
    /// If the position is a wait: how many of its ticks come after the one that breaks the claim.
    pub spare_ticks: u32,
    pub fault: FaultId,
}

/// How a monitor accepts a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acceptance {
    Broken(Break),
    /// By going round the run's loop for ever, which is fair.
    Loop,
}

/// The run must be one that the system has.
pub struct SingleRun<'r, 's> {
    system: &'s System<'s>,
    path: &'r Path,
    layout: Layout,
    waiter: Waiter<'s>,
    pub thinning: Thinning,
    /// How many ticks of waits were read, and not skipped.
    pub ticks_read: u64,
}

impl<'r, 's> SingleRun<'r, 's> {
    pub fn new(system: &'s System<'s>, path: &'r Path) -> Self {
        let layout = roomy_layout(system);
        SingleRun { system, path, layout, waiter: Waiter::new(system), thinning: Thinning::DropCovered, ticks_read: 0 }
    }

    /// `None` if the monitor does not accept the run.
    pub fn acceptance(&mut self, monitor: &mut dyn Monitor) -> Result<Option<Acceptance>, Stop> {
        if let Err(broken) = self.states_after(monitor, self.path.states.len())? {
            return Ok(Some(Acceptance::Broken(broken)));
        }
        if self.path.cycle.is_none() {
            return Ok(None);
        }

        let budget = self.system.budget;
        let mut product = RunProduct::new(self, monitor)?;
        let Some(found) = cycles::search_from_the_start(&mut product, usize::MAX, budget)?.transpose()? else {
            return Ok(None);
        };
        let Some(fault) = found.fault else { return Ok(Some(Acceptance::Loop)) };

        // A later round of the loop breaks the claim. The search follows one state of the monitor at a time, so
        // another may do that at an earlier tick of the same wait. In an idle loop it may have skipped many rounds.
        let edges = found.path.length();
        let in_an_idle_loop = Break { position: self.position_after(edges), spare_ticks: 0, fault };
        let earliest = self.states_after(monitor, edges + 1)?.err();
        Ok(Some(Acceptance::Broken(earliest.unwrap_or(in_an_idle_loop))))
    }

    /// Where the run is after so many steps and waits, going round its loop as often as that takes.
    fn position_after(&self, edges: usize) -> usize {
        match self.path.cycle {
            Some(start) if edges > self.path.length() => start + 1 + (edges - start - 1) % (self.path.length() - start),
            _ => edges,
        }
    }

    /// The states in which the monitor can be when it has read so many positions, unless one of those breaks it.
    pub fn states_after(&mut self, monitor: &mut dyn Monitor, positions: usize) -> Result<Outcome<Vec<u32>>, Stop> {
        self.follow(monitor, positions, |_, _| {})
    }

    /// The same, and `visit` is given each position on the way with the states after it.
    pub fn follow(
        &mut self,
        monitor: &mut dyn Monitor,
        positions: usize,
        mut visit: impl FnMut(usize, &[u32]),
    ) -> Result<Outcome<Vec<u32>>, Stop> {
        let mut states = vec![BEFORE];
        for edges in 0..positions {
            let position = self.position_after(edges);
            self.system.budget.check()?;
            let next = match self.system.ticks_of(self.path.labels[position]) {
                0 | 1 => self.after_step(monitor, &states, position),
                _ => self.after_wait(monitor, &states, position)?,
            };
            match next {
                Ok(next) => states = next,
                Err(broken) => return Ok(Err(broken)),
            }
            visit(position, &states);
        }
        Ok(Ok(states))
    }

    fn after_step(&self, monitor: &mut dyn Monitor, states: &[u32], position: usize) -> Outcome<Vec<u32>> {
        let key = self.layout.key(&self.path.states[position]);
        let seen = Position { label: self.path.labels[position], key: &key, layout: &self.layout };
        let mut next = IndexSet::<u32>::new();
        for &state in states {
            for edge in monitor.step(state, seen) {
                if edge.state == BROKEN {
                    return Err(Break { position, spare_ticks: 0, fault: edge.marks });
                }
                next.insert(edge.state);
            }
        }
        Ok(next.into_iter().collect())
    }

    /// The states in which the monitor can be after the wait at `position`, given those before it.
    pub fn after_wait(
        &mut self,
        monitor: &mut dyn Monitor,
        states: &[u32],
        position: usize,
    ) -> Result<Outcome<Vec<u32>>, Stop> {
        let tracks = Crossing::new(self, monitor, position, states).run_to_the_end()?;
        Ok(tracks.map(|tracks| tracks.into_iter().map(|track| track.state).collect()))
    }
}

/// What becomes of a monitor on a part of a run.
pub type Outcome<T> = Result<T, Break>;
