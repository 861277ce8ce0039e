//! A safety search for each observer by itself, one after the other. That is cheaper where observers would multiply
//! each other's states.

use super::local_search::{LocalSearch, Setting};
use crate::budget::Stop;
use crate::engine::explicit::safety::{Rounds, SavedSearch, SearchEvent, SearchGoal};
use crate::engine::summary::Counts;
use crate::engine::{Progress, Quota};
use crate::ledger::Ledger;
use std::collections::VecDeque;

#[derive(Default)]
enum Current<'s> {
    #[default]
    None,
    /// From a checkpoint, and not yet taken up.
    Saved(SavedSearch<'s>),
    Running(LocalSearch<'s>),
    /// It stays for one slice, so that it can be saved.
    Stopped(LocalSearch<'s>),
    /// A saved search could not be taken up.
    Lost,
}

#[derive(Default)]
pub struct ObserverSearches<'s> {
    /// The observers whose search is complete.
    pub checked: Vec<usize>,
    waiting: VecDeque<usize>,
    current: Current<'s>,
}

impl<'s> ObserverSearches<'s> {
    pub fn resume(checked: Vec<usize>, saved: Option<SavedSearch<'s>>) -> Self {
        ObserverSearches { checked, waiting: VecDeque::new(), current: saved.map_or(Current::None, Current::Saved) }
    }

    /// `observers` are open, and the shared search has left them out. A saved search of any other is dropped.
    pub fn begin(&mut self, observers: Vec<usize>) {
        self.waiting = observers.into_iter().filter(|observer| !self.checked.contains(observer)).collect();
        if let Current::Saved(saved) = &self.current {
            match self.waiting.iter().position(|&observer| saved.claims == [observer]) {
                Some(position) => {
                    self.waiting.remove(position);
                }
                None => self.current = Current::None,
            }
        }
    }

    /// Whether a checkpoint made now would lack work that the one before it has.
    pub fn would_save_less(&self) -> bool {
        matches!(self.current, Current::Saved(_) | Current::Lost)
    }

    pub fn saved(&self) -> Option<SavedSearch<'_>> {
        match &self.current {
            Current::Running(search) | Current::Stopped(search) => Some(search.rounds.saved()),
            Current::None | Current::Saved(_) | Current::Lost => None,
        }
    }

    /// The search to go on with; `None` if none is left.
    fn take_search(&mut self, setting: &Setting<'s>, ledger: &Ledger) -> Result<Option<LocalSearch<'s>>, Stop> {
        match std::mem::take(&mut self.current) {
            Current::Running(search) => return Ok(Some(search)),
            Current::Saved(saved) => {
                self.current = Current::Lost;
                return setting.resume(saved, SearchGoal::DecideOwn, ledger).map(Some);
            }
            // Its memory is given back before the next search starts.
            over @ (Current::None | Current::Stopped(_) | Current::Lost) => drop(over),
        }
        self.waiting.pop_front().map(|observer| setting.start(&[observer], SearchGoal::DecideOwn)).transpose()
    }

    pub fn advance(&mut self, setting: &Setting<'s>, quota: Quota, ledger: &Ledger, counts: &mut Counts) -> Progress {
        let mut search = match self.take_search(setting, ledger) {
            Ok(Some(search)) => search,
            Ok(None) => return Progress::Finished,
            Err(stop) => {
                counts.stop = Some(stop);
                return Progress::CutShort;
            }
        };

        self.current = Current::None;
        match setting.advance(&mut search, quota, ledger, counts) {
            SearchEvent::QuotaUsed | SearchEvent::Review => self.current = Current::Running(search),
            SearchEvent::NoLongerNeeded => {}
            SearchEvent::Complete => self.checked.extend(search.rounds.claims()),
            SearchEvent::Stopped(_) => {
                self.current = Current::Stopped(search);
                return Progress::CutShort;
            }
        }
        Progress::Paused
    }
}
