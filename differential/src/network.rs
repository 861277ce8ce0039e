//! Ranks that are threads of one process. If one panics, its channels close and the others panic too.

use std::sync::mpsc::{Receiver, Sender, channel};

pub struct Endpoint {
    pub rank: usize,
    senders: Vec<Sender<Vec<u8>>>,
    receivers: Vec<Receiver<Vec<u8>>>,
}

impl Endpoint {
    pub fn ranks(&self) -> usize {
        self.senders.len()
    }

    /// Sends one message to each rank, this one included, and waits for one from each.
    pub fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        for (sender, message) in self.senders.iter().zip(outgoing) {
            sender.send(message).expect("the other rank is alive");
        }
        self.receivers.iter().map(|receiver| receiver.recv().expect("the other rank is alive")).collect()
    }
}

/// Runs the job on all ranks at once, and gives its results by rank.
pub fn on_ranks<T: Send>(ranks: usize, job: impl Fn(&Endpoint) -> T + Sync) -> Vec<T> {
    let unconnected = |rank| Endpoint { rank, senders: Vec::new(), receivers: Vec::new() };
    let mut endpoints = Vec::from_iter((0..ranks).map(unconnected));
    for from in 0..ranks {
        for to in 0..ranks {
            let (sender, receiver) = channel();
            endpoints[from].senders.push(sender);
            endpoints[to].receivers.push(receiver);
        }
    }
    std::thread::scope(|scope| {
        let job = &job;
        let threads = Vec::from_iter(endpoints.into_iter().map(|endpoint| scope.spawn(move || job(&endpoint))));
        threads.into_iter().map(|thread| thread.join().expect("no rank panics")).collect()
    })
}
