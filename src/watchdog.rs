//! Watches the clock, the memory and Ctrl-C on behalf of the searches, and shows progress on a terminal.

use crate::Outcome;
use crate::args::{Limits, Search};
use crate::console::{counted, refuse};
use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use rendez_runtime::budget::{Budget, Stop};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
/// A search that ends sooner than this shows no progress.
const QUIET: Duration = Duration::from_millis(500);

pub struct Watchdog {
    pub budget: Arc<Budget>,
    task: Arc<Mutex<Option<Task>>>,
    is_terminated: Arc<AtomicBool>,
}

/// A search under way. Its progress line is cleared when it is dropped.
struct Task {
    name: String,
    since: Instant,
    bar: Option<ProgressBar>,
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// What the machine, its cgroup and the limit on the address space leave, less a margin.
fn free_memory() -> u64 {
    let mut machine = sysinfo::System::new();
    machine.refresh_memory();
    // A cgroup's own "free" leaves out the file cache, which it would give up.
    let in_cgroup = machine.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(machine.available_memory()).filter(|&bytes| bytes > 0).unwrap_or(u64::MAX).min(in_cgroup) / 10 * 9
}

/// Vectors reserve more than they touch, so only a part of a limited address space can be filled.
fn addressable_memory() -> u64 {
    #[cfg(unix)]
    return rlimit::Resource::AS.get().map_or(u64::MAX, |(soft, _)| soft / 4);
    #[cfg(not(unix))]
    u64::MAX
}

fn progress_line() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_msg}").expect("a valid template");
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(5));
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Watchdog {
    pub fn start(limits: &Limits) -> Self {
        Self::among(1, limits)
    }

    /// For one of so many processes that share the machine's memory.
    pub fn among(processes: usize, limits: &Limits) -> Self {
        let memory = limits.memory.unwrap_or_else(|| free_memory() / processes as u64).min(addressable_memory());
        let budget = Arc::new(Budget::new(usize::try_from(memory).unwrap_or(usize::MAX), resident_bytes));
        let watchdog = Watchdog { budget: budget.clone(), task: Arc::default(), is_terminated: Arc::default() };
        let is_terminated = watchdog.is_terminated.clone();
        let task = watchdog.task.clone();
        let timeout = limits.timeout;
        let started = Instant::now();
        std::thread::spawn(move || {
            loop {
                budget.timed_out.store(timeout.is_some_and(|timeout| started.elapsed() >= timeout), Relaxed);
                budget.interrupted.fetch_or(is_terminated.load(Relaxed), Relaxed);
                let used = budget.poll_memory();
                let mut task = task.lock().expect("no panic under this lock");
                if let Some(Task { name, since, bar }) = task.as_mut().filter(|task| task.since.elapsed() > QUIET) {
                    let states = counted(budget.states.load(Relaxed), "state");
                    let seconds = since.elapsed().as_secs();
                    let activity = budget.activity.lock().clone();
                    let used = HumanBytes(used as u64);
                    let bar = bar.get_or_insert_with(progress_line);
                    bar.set_message(format!("{name}: {activity}, {states}, {used}, {seconds} s"));
                }
                drop(task);
                std::thread::sleep(POLL);
            }
        });
        watchdog
    }

    /// Lets Ctrl-C end the search with a report. A second one ends the process.
    pub fn catch_interrupts(self) -> Self {
        let budget = self.budget.clone();
        let _ = ctrlc::set_handler(move || {
            if budget.interrupted.swap(true, Relaxed) {
                std::process::exit(3);
            }
        });
        self
    }

    /// Lets SIGTERM end the search as Ctrl-C does.
    pub fn catch_termination(&self) {
        let _ = signal_hook::flag::register(signal_hook::consts::SIGTERM, self.is_terminated.clone());
    }

    /// Runs a search, and says how many seconds it took.
    pub fn during<T>(&self, name: &str, search: impl FnOnce() -> T) -> (T, f64) {
        let started = Instant::now();
        *self.task.lock().expect("no panic under this lock") =
            Some(Task { name: name.into(), since: started, bar: None });
        let result = search();
        *self.task.lock().expect("no panic under this lock") = None;
        (result, started.elapsed().as_secs_f64())
    }

    pub fn explain(&self, stop: Stop) -> String {
        match stop {
            Stop::Memory | Stop::Quota => {
                format!("out of memory (the budget is {})", HumanBytes(self.budget.memory as u64))
            }
            Stop::Time => "out of time".into(),
            Stop::Interrupt => "interrupted".into(),
        }
    }
}

/// Starts the threads that the searches share, and says how many there are.
pub fn start_threads(search: &Search) -> Outcome<usize> {
    let threads =
        search.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    // This thread is one of them, so that it works while it waits.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().stack_size(16 << 20);
    pool.build_global().map_err(|error| refuse(format!("cannot start {threads} threads: {error}")))?;
    Ok(threads)
}
