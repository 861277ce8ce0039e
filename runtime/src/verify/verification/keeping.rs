//! When a verification leaves a checkpoint, and how it takes one up.

use super::Verification;
use crate::budget::Stop;
use crate::checkpoint::{Checkpoint, Keeper, Progress, Resumable, SavedSearch};
use crate::engine::BreadthFirst;
use crate::store::Interner;
use parking_lot::Mutex;

#[derive(Default)]
pub struct Keeping<'k> {
    /// Dropped at the first stop. The searches after it end at once, and would save less than is there.
    keeper: Mutex<Option<&'k dyn Keeper>>,
    pub progress: Mutex<Progress>,
}

/// A search as it would be saved, with its keys.
pub type Kept<'k> = (SavedSearch, &'k [u64]);

impl<'k> Keeping<'k> {
    pub fn new(keeper: Option<&'k dyn Keeper>, progress: Progress) -> Self {
        Keeping { keeper: Mutex::new(keeper), progress: Mutex::new(progress) }
    }

    pub fn is_due(&self) -> bool {
        self.keeper.lock().is_some_and(|keeper| keeper.is_due())
    }

    /// `None` if nothing will be saved.
    pub fn prepare(&self, reach: &BreadthFirst, claims: &[usize]) -> Option<SavedSearch> {
        self.keeper.lock().map(|_| SavedSearch::of(reach, claims))
    }

    pub fn end(&self) {
        *self.keeper.lock() = None;
    }
}

impl<'s> Verification<'s> {
    /// Starts a safety search, or goes on with a saved one.
    pub fn start<'r>(
        &self,
        claims: &[usize],
        tuples: &'r Mutex<Interner>,
        saved: Option<Resumable>,
    ) -> Result<BreadthFirst<'r>, Stop>
    where
        's: 'r,
    {
        match saved {
            Some(saved) => saved
                .resume(self.system, &self.claims(|_| true), tuples, &self.options)
                .inspect_err(|_| self.keeping.end()),
            None => BreadthFirst::new(self.system, claims, tuples, &self.options, true),
        }
    }

    pub fn keep<'k>(&self, searches: impl IntoIterator<Item = Kept<'k>>) {
        let Some(keeper) = *self.keeping.keeper.lock() else { return };
        self.system.budget.announce("saving a checkpoint");
        let progress = self.keeping.progress.lock();
        let claims = (progress.open.clone(), progress.checked.clone());
        keeper.keep(&Checkpoint::unfinished(self.system, &self.report.lock(), claims, searches.into_iter().collect()));
    }

    /// Saves a search under way, together with the shared one if that came before it.
    pub fn keep_search(&self, reach: &BreadthFirst, claims: &[usize], shared: Option<&Kept>) {
        if let Some(search) = self.keeping.prepare(reach, claims) {
            self.keep(shared.cloned().into_iter().chain([(search, &reach.order[..])]));
        }
    }
}
