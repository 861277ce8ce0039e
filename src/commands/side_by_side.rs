//! Searches the small runs of a sweep or a folder side by side, one on each thread.
//!
//! A small search cannot keep several threads busy, and nothing tells beforehand which runs are small. So each is tried
//! on one thread for a short while. One that needs longer is handed back, to be searched anew on all threads.

use crate::checkpoint::History;
use crate::inputs::Job;
use crate::report::runs::Searched;
use crate::watchdog::{STACK_BYTES, Watchdog};
use rendez_runtime::budget::{Budget, catch_abandoned};
use rendez_runtime::engine::{Method, Options};
use rendez_runtime::model::System;
use rendez_runtime::verify::verify;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// So long is a run tried. That time is lost for a large run.
const TRIAL: Duration = Duration::from_millis(300);

/// So many runs for each thread are compiled at a time. The threads wait for each other at the end of such a batch.
const RUNS_FOR_A_THREAD: usize = 32;

/// With less memory for each thread, what one run leaves in the allocator could crowd out another.
const LEAST_BYTES_FOR_A_THREAD: usize = 256 << 20;

/// What has come of trying a run.
pub enum Tried<'s> {
    Small(&'s System<'s>, Box<Searched>),
    Large,
}

pub struct SideBySide<'w> {
    watchdog: &'w Watchdog,
    /// A `Method` itself cannot be shared between threads, since it may hold a cluster's transport.
    method: fn() -> Method<'static>,
    threads: usize,
    /// Those of one run.
    options: Options,
}

impl<'w> SideBySide<'w> {
    /// `None` if the runs should have their turns one by one.
    pub fn new(watchdog: &'w Watchdog, method: Method, options: Options) -> Option<Self> {
        let method: fn() -> Method<'static> = match method {
            Method::Auto => || Method::Auto,
            Method::Exact => || Method::Exact,
            Method::Zones => || Method::Zones,
            Method::Diagrams => || Method::Diagrams,
            Method::Lossy(_) | Method::Partitioned(_) => return None,
        };
        let threads = options.threads.min(watchdog.budget.memory / LEAST_BYTES_FOR_A_THREAD);
        let options = Options { threads: 1, ..options };
        (threads > 1).then_some(SideBySide { watchdog, method, threads, options })
    }

    /// Gives `take` each run in its order. No other run is being searched while it is given a large one.
    pub fn search<'j, B>(
        &self,
        mut jobs: impl Iterator<Item = Job<'j>>,
        mut take: impl FnMut(&Job, Tried) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        loop {
            let mut batch = Vec::new();
            // Compiling may be slow, and once time is up one run is enough to say so.
            while batch.len() < self.threads * RUNS_FOR_A_THREAD
                && (batch.is_empty() || self.watchdog.budget.final_stop().is_none())
                && let Some(job) = jobs.next()
            {
                batch.push(job);
            }
            if batch.is_empty() {
                return ControlFlow::Continue(());
            }
            self.search_batch(&batch, &mut take)?;
        }
    }

    fn search_batch<B>(&self, jobs: &[Job], take: &mut impl FnMut(&Job, Tried) -> ControlFlow<B>) -> ControlFlow<B> {
        let budgets: Vec<_> = jobs.iter().map(|_| self.watchdog.side_budget()).collect();
        let systems: Vec<_> =
            jobs.iter().zip(&budgets).map(|(job, budget)| System::new(&job.program, budget)).collect();
        let queue = Queue { systems: &systems, budgets: &budgets, next: 0.into(), is_paused: false.into() };
        let mut results: Vec<Option<Tried>> = jobs.iter().map(|_| None).collect();

        let mut due = 0;
        while due < jobs.len() {
            queue.is_paused.store(false, Relaxed);
            self.try_until_paused(&queue, |run, tried| {
                results[run] = Some(tried);
                let is_small = |tried: &mut Tried| matches!(tried, Tried::Small(..));
                while let Some(tried) = results.get_mut(due).and_then(|result| result.take_if(is_small)) {
                    take(&jobs[due], tried)?;
                    due += 1;
                }
                ControlFlow::Continue(())
            })?;

            while let Some(tried) = results.get_mut(due).and_then(Option::take) {
                take(&jobs[due], tried)?;
                due += 1;
            }
        }
        ControlFlow::Continue(())
    }

    /// This thread only receives, so that saving traces and printing hold up no search.
    fn try_until_paused<'s, B>(
        &self,
        queue: &Queue<'s>,
        mut receive: impl FnMut(usize, Tried<'s>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|scope| {
            let mut has_a_thread = false;
            for _ in 0..self.threads {
                let sender = sender.clone();
                let work = move || {
                    while let Some(run) = queue.pop() {
                        // The receiver has left if the command ends.
                        let Ok(()) = sender.send((run, self.try_run(queue, run))) else { return };
                    }
                };
                has_a_thread |= std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).is_ok();
            }
            drop(sender);

            if !has_a_thread && let Some(run) = queue.pop() {
                return receive(run, Tried::Large);
            }
            receiver.into_iter().try_for_each(|(run, tried)| receive(run, tried))
        })
    }

    fn try_run<'s>(&self, queue: &Queue<'s>, run: usize) -> Tried<'s> {
        let system = &queue.systems[run];
        let started = Instant::now();
        let search = || catch_abandoned(|| verify(system, &self.options, (self.method)()));
        let report = self.watchdog.for_a_trial(&queue.budgets[run], TRIAL, search);
        let was_ended = system.budget.final_stop().is_some();

        // Once the command's own time is up, a second search would get nowhere.
        let is_last_chance = self.watchdog.budget.final_stop().is_some();
        match report {
            Ok(report) if !was_ended && report.search.counts.stop.is_none() || is_last_chance => {
                let seconds = started.elapsed().as_secs_f64();
                Tried::Small(system, Box::new(Searched { report, seconds, history: History::default() }))
            }
            _ => {
                queue.is_paused.store(true, Relaxed);
                system.forget();
                Tried::Large
            }
        }
    }
}

/// The runs of a batch.
struct Queue<'s> {
    systems: &'s [System<'s>],
    budgets: &'s [Arc<Budget>],
    next: AtomicUsize,
    /// Set while a large run waits for all threads.
    is_paused: AtomicBool,
}

impl Queue<'_> {
    fn pop(&self) -> Option<usize> {
        if self.is_paused.load(Relaxed) {
            return None;
        }
        Some(self.next.fetch_add(1, Relaxed)).filter(|&run| run < self.systems.len())
    }
}
