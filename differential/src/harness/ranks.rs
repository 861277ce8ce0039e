//! One rank of a partitioned search, as the runtime sees it.

use super::to_runtime::{budget_of, options_of};
use crate::engines::Configuration;
use crate::network::Endpoint;
use rendez_runtime::budget::Budget;
use rendez_runtime::engine::{Options, Transport};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// One rank's time is up after so many exchanges.
#[derive(Clone, Copy, PartialEq)]
pub struct RankDeadline {
    pub rank: usize,
    pub exchanges: usize,
}

pub struct Rank<'e> {
    endpoint: &'e Endpoint,
    pub budget: Budget,
    pub options: Options,
    deadline: Option<RankDeadline>,
    exchanges: AtomicUsize,
}

impl<'e> Rank<'e> {
    pub fn new(endpoint: &'e Endpoint, configuration: &Configuration, deadline: Option<RankDeadline>) -> Self {
        // Ranks must agree though they have different numbers of threads.
        let options = Options { threads: configuration.threads + endpoint.rank % 2, ..options_of(configuration) };
        Rank { endpoint, budget: budget_of(configuration.memory), options, deadline, exchanges: 0.into() }
    }
}

impl Transport for Rank<'_> {
    fn rank(&self) -> usize {
        self.endpoint.rank
    }

    fn ranks(&self) -> usize {
        self.endpoint.ranks()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let exchanges = self.exchanges.fetch_add(1, Relaxed);
        if self.deadline == Some(RankDeadline { rank: self.endpoint.rank, exchanges }) {
            self.budget.timed_out.store(true, Relaxed);
        }
        self.endpoint.exchange(outgoing)
    }
}
