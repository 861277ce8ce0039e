//! The last resort for work that has no way to report a [`Stop`], such as one state's moves or one step of a monitor.
//!
//! A search normally ends where it [checks](Budget::check) the budget, and can then be saved or tried in another way.
//! If it takes too long to get there, its stack is unwound instead. No caller ever sees half a result, so nothing can
//! be proved from one.

use super::{Budget, Stop, Waiver};
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long a search has to end in the ordinary way.
const GRACE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Overrun {
    since: Mutex<Option<Instant>>,
    is_overdue: AtomicBool,
    may_abandon: AtomicBool,
}

impl Overrun {
    pub fn may_abandon(&self) -> bool {
        self.may_abandon.load(Relaxed)
    }

    pub fn record(&self, is_over_budget: bool) {
        let mut since = self.since.lock();
        *since = is_over_budget.then(|| since.unwrap_or_else(Instant::now));
        self.is_overdue.store(since.is_some_and(|since| since.elapsed() >= GRACE), Relaxed);
    }
}

/// Unwinds to the nearest [`catch_abandoned`], without the message of a panic.
pub fn abandon(stop: Stop) -> ! {
    resume_unwind(Box::new(stop))
}

/// After an error, whatever the job was changing is half done, and fit only to be dropped.
pub fn catch_abandoned<T>(job: impl FnOnce() -> T) -> Result<T, Stop> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|cause| match cause.downcast::<Stop>() {
        Ok(stop) => *stop,
        Err(panic) => resume_unwind(panic),
    })
}

impl Budget {
    /// Runs a job that [`Self::abandon_if_overdue`] may end, on the terms of [`catch_abandoned`].
    pub fn abandonable<T>(&self, job: impl FnOnce() -> T) -> Result<T, Stop> {
        // A program that is built to abort on a panic cannot unwind.
        self.overrun.may_abandon.store(cfg!(panic = "unwind"), Relaxed);
        let result = catch_abandoned(job);
        self.overrun.may_abandon.store(false, Relaxed);
        // A turn that was abandoned has not been closed.
        *self.end_of_turn.lock() = None;
        result
    }

    /// Cheap enough to call for every guard.
    #[inline(always)]
    pub fn abandon_if_overdue(&self) {
        if self.overrun.is_overdue.load(Relaxed) {
            self.abandon_if_allowed();
        }
    }

    #[cold]
    fn abandon_if_allowed(&self) {
        if self.overrun.may_abandon()
            && Waiver::of_this_thread() == Waiver::Nothing
            && let Err(stop) = self.check()
            && stop != Stop::Quota
        {
            abandon(stop);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_overdue_job_that_allows_it_and_has_no_waiver_is_abandoned() {
        let budget = Budget::unlimited();
        budget.timed_out.store(true, Relaxed);
        assert_eq!(budget.abandonable(|| budget.abandon_if_overdue()), Ok(()));

        budget.overrun.is_overdue.store(true, Relaxed);
        assert_eq!(catch_abandoned(|| budget.abandon_if_overdue()), Ok(()));
        assert_eq!(budget.abandonable(|| budget.waived(|| budget.abandon_if_overdue())), Ok(()));
        assert_eq!(budget.abandonable(|| Waiver::Turn.during(|| budget.abandon_if_overdue())), Ok(()));
        assert_eq!(budget.abandonable(|| budget.abandon_if_overdue()), Err(Stop::Time));
    }

    #[test]
    fn a_waiver_ends_with_its_job_even_if_that_is_abandoned() {
        let budget = Budget::unlimited();
        budget.timed_out.store(true, Relaxed);
        assert_eq!(budget.abandonable(|| budget.waived(|| abandon(Stop::Memory))), Err::<(), _>(Stop::Memory));
        assert_eq!(budget.check(), Err(Stop::Time));
    }
}
