//! What a thread is let off while it does a job that must not be left half done.

use std::cell::Cell;

thread_local! {
    static WAIVER: Cell<Waiver> = const { Cell::new(Waiver::Nothing) };
}

/// Work that a thread shares out must be done under the same terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiver {
    Nothing,
    /// The job outlasts its engine's turn and is never abandoned, but is told when time or memory has run out.
    Turn,
    Everything,
}

impl Waiver {
    pub fn of_this_thread() -> Self {
        WAIVER.get()
    }

    pub fn during<T>(self, job: impl FnOnce() -> T) -> T {
        let _restored_afterwards = EarlierWaiver(WAIVER.replace(self));
        job()
    }
}

/// Comes back when it is dropped, and so even if a job is abandoned.
struct EarlierWaiver(Waiver);

impl Drop for EarlierWaiver {
    fn drop(&mut self) {
        WAIVER.set(self.0);
    }
}
