//! Shares out many runs. A rank that is free asks rank 0 for the next, and sends back what it found.

use super::{Cluster, Network};
use crate::inputs::Job;
use crate::watchdog::Watchdog;
use rendez_runtime::checkpoint::{Checkpoint, Heading, Reader, Unreadable};
use rendez_runtime::engine::{Method, Options};
use rendez_runtime::model::System;
use rendez_runtime::verify::{Report, verify, verify_from};
use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

/// Waiting in MPI would keep a core busy.
const POLL: Duration = Duration::from_millis(2);

fn result_of(job: &Job, options: &Options, watchdog: &Watchdog) -> Vec<u8> {
    let system = System::new(&job.program, &watchdog.budget);
    let mut bytes = Vec::new();
    let (report, seconds) = watchdog.during(&job.title(), || verify(&system, options, Method::Exact));
    let heading = Heading { seconds, ..Heading::default() };
    Checkpoint::new(&system, &report.decisions, &report.search, None)
        .write(&heading, &mut bytes)
        .expect("a vector takes any bytes");
    bytes
}

/// Its runs are replayed again here.
fn read_result<'s>(mut bytes: &[u8], system: &'s System<'s>, options: &Options) -> Result<(Report, f64), Unreadable> {
    let reader = Reader::open(&mut bytes)?;
    let seconds = reader.heading.seconds;
    let restored = reader.restore(system, options.reductions)?;
    Ok((verify_from(system, options, Some(restored), None), seconds))
}

/// Answers each other rank with the number of a run, until all have been given one past the end.
fn dispatch(network: &dyn Network, count: usize, next: &AtomicUsize, results: Sender<(usize, Vec<u8>)>) {
    let mut working = network.ranks() - 1;
    let mut given = HashMap::new();
    while working > 0 {
        let Some(rank) = network.caller() else {
            std::thread::sleep(POLL);
            continue;
        };
        let result = network.receive(rank);
        let run = next.fetch_add(1, Relaxed);
        if let Some(finished) = given.insert(rank, run) {
            results.send((finished, result)).expect("rank 0 waits for every run");
        }
        network.send(rank, &(run as u64).to_le_bytes());
        working -= usize::from(run >= count);
    }
}

/// What a rank other than 0 does. Its first message, which asks for work, is empty.
fn work<'j>(network: &dyn Network, jobs: impl Iterator<Item = Job<'j>>, options: &Options, watchdog: &Watchdog) {
    let mut jobs = (0u64..).zip(jobs);
    let mut result = Vec::new();
    loop {
        network.send(0, &result);
        let run = u64::from_le_bytes(network.receive(0).try_into().expect("the number of a run"));
        let Some((_, job)) = jobs.find(|&(number, _)| number == run) else { return };
        result = result_of(&job, options, watchdog);
    }
}

impl Cluster {
    /// Verifies `count` jobs. On rank 0, `show` gets each in order, with its report and its seconds.
    pub fn share_out<'j>(
        &self,
        jobs: impl Iterator<Item = Job<'j>>,
        count: usize,
        options: &Options,
        watchdog: &Watchdog,
        mut show: impl for<'s> FnMut(&Job, &'s System<'s>, Report, f64),
    ) {
        let network = &*self.network;
        if !self.is_first() {
            return work(network, jobs, options, watchdog);
        }

        let next = AtomicUsize::new(0);
        let (sender, arrivals) = channel();
        std::thread::scope(|scope| {
            scope.spawn(|| dispatch(network, count, &next, sender));
            let mut jobs = jobs.enumerate();
            let mut results = HashMap::new();
            let mut unshown = VecDeque::new();
            loop {
                if let Some((run, job)) = jobs.next() {
                    let is_ours = next.compare_exchange(run, run + 1, Relaxed, Relaxed).is_ok();
                    if is_ours {
                        results.insert(run, result_of(&job, options, watchdog));
                    }
                    unshown.push_back((run, job));
                    results.extend(arrivals.try_iter());
                } else if unshown.is_empty() {
                    break;
                } else {
                    let (run, result) = arrivals.recv().expect("a rank has this run");
                    results.insert(run, result);
                }

                while let Some((run, job)) = unshown.front()
                    && let Some(bytes) = results.remove(run)
                {
                    let system = System::new(&job.program, &watchdog.budget);
                    let (report, seconds) =
                        read_result(&bytes, &system, options).expect("all ranks run the same program");
                    show(job, &system, report, seconds);
                    unshown.pop_front();
                }
            }
        });
    }
}
