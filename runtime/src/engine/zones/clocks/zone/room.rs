//! Keeps the memory of dropped zones for the next ones. Most zones live only for a moment, and are too large for the
//! allocator's own quick lists.

use std::cell::RefCell;

const MOST_KEPT: usize = 256;

thread_local! {
    static SPARE: RefCell<Vec<Vec<i64>>> = const { RefCell::new(Vec::new()) };
}

/// An empty list.
#[inline]
pub fn take() -> Vec<i64> {
    SPARE.with_borrow_mut(Vec::pop).unwrap_or_default()
}

#[inline]
pub fn give_back(mut list: Vec<i64>) {
    list.clear();
    SPARE.with_borrow_mut(|spare| {
        if spare.len() < MOST_KEPT {
            spare.push(list);
        }
    });
}
