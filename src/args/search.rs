//! The flags that say how to search.

use super::Limits;
use crate::Outcome;
use crate::console::refuse;
use clap::{Args, ValueEnum};
use rendez_runtime::engine::Swarm;
use rendez_runtime::reduce::Reductions;
use rendez_runtime::store::Lossy;

#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    pub limits: Limits,
    /// How many threads search [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Which reductions to use [default: auto for verify, none for explore]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "LIST")]
    pub reduce: Vec<Reduction>,
    /// How states are stored; only `exact` can prove a claim [default: exact, or bitstate with --swarm]
    #[arg(long, value_enum)]
    pub store: Option<Store>,
    /// Look for faults with N differently ordered depth-first searches, which share the memory and prove nothing
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub swarm: Option<u16>,
    /// Work as one rank of an MPI job: partition one search, or share out several runs of verify
    #[arg(long)]
    pub mpi: bool,
    /// Write one JSON document to standard output, and nothing else
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Reduction {
    /// The graph exactly as the language defines it
    None,
    /// Every reduction that is sound for the claims
    Auto,
    /// Clear variables that will be written before they are read
    Dead,
    /// Partial order: try only one order of steps that are independent and unseen
    Por,
    /// Take the ticks during which nothing else can happen as one step
    Leap,
    /// Store one of the states that differ only in the identities of a symmetric type
    Symmetry,
}

impl Search {
    /// `None` for the exact search.
    pub fn lossy(&self) -> Outcome<Option<Swarm>> {
        let store = match (self.store, self.swarm) {
            (None | Some(Store::Exact), None) => return Ok(None),
            (Some(Store::Exact), Some(_)) => return Err(refuse("--swarm needs --store hash or --store bitstate")),
            (Some(Store::Hash), _) => Lossy::Hash,
            (None | Some(Store::Bitstate), _) => Lossy::Bitstate,
        };
        Ok(Some(Swarm { store, members: self.swarm.map_or(1, usize::from) }))
    }

    pub fn reductions(&self, default: Reduction) -> Reductions {
        let names = if self.reduce.is_empty() { &[default] } else { &self.reduce[..] };
        let is_wanted = |name| names.contains(&name) || names.contains(&Reduction::Auto);
        Reductions {
            dead: is_wanted(Reduction::Dead),
            por: is_wanted(Reduction::Por),
            leap: is_wanted(Reduction::Leap),
            symmetry: is_wanted(Reduction::Symmetry),
            is_throttled: true,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Store {
    /// Every state in full
    Exact,
    /// A 64-bit fingerprint of each state
    Hash,
    /// Three bits for each state, once fingerprints no longer fit
    Bitstate,
}
