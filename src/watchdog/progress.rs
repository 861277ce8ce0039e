//! The line on a terminal that says how far a search has come.

use crate::console::counted;
use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use rendez_runtime::budget::Budget;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// A search that ends sooner than this shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(500);
const DRAWS_PER_SECOND: u8 = 5;

#[derive(Default)]
pub struct ProgressLine {
    current: Mutex<Option<RunningSearch>>,
}

struct RunningSearch {
    name: String,
    started: Instant,
    /// It is cleared from the terminal when it is dropped.
    line: Option<ProgressBar>,
}

impl ProgressLine {
    pub fn begin(&self, name: &str) {
        *self.current() = Some(RunningSearch { name: name.into(), started: Instant::now(), line: None });
    }

    pub fn end(&self) {
        *self.current() = None;
    }

    pub fn update(&self, budget: &Budget, used_bytes: usize) {
        let mut current = self.current();
        let Some(RunningSearch { name, started, line }) = current.as_mut() else { return };
        let elapsed = started.elapsed();
        if elapsed <= QUIET_TIME {
            return;
        }

        let activity = budget.activity.lock().clone();
        let states = match budget.states.load(Relaxed) {
            u64::MAX => "over 1e19 states".into(),
            states => counted(states, "state"),
        };
        let used = HumanBytes(used_bytes as u64);
        let line = line.get_or_insert_with(new_line);
        line.set_message(format!("{name}: {activity}, {states}, {used}, {} s", elapsed.as_secs()));
    }

    fn current(&self) -> MutexGuard<'_, Option<RunningSearch>> {
        self.current.lock().expect("no panic under this lock")
    }
}

fn new_line() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_msg}").expect("a valid template");
    let line = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(DRAWS_PER_SECOND));
    line.with_style(style).with_finish(ProgressFinish::AndClear)
}
