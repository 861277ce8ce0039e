//! The flags that say how to search.

use super::{Checkpoints, Limits};
use crate::Outcome;
use crate::cluster::Cluster;
use crate::console::refuse;
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, ValueEnum};
use rendez_runtime::engine::{Method, Swarm};
use rendez_runtime::reduce::{REDUCTIONS, Reductions};
use rendez_runtime::store::LossyStore;

#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    pub limits: Limits,
    /// How many threads search [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Which engine searches [default: auto for verify and find, unless a flag that concerns the explicit one is given]
    #[arg(long, value_enum)]
    pub engine: Option<EngineName>,
    /// Which reductions to use [default: auto for verify, none for explore]
    #[arg(long, value_parser = reduction_names(), value_delimiter = ',', value_name = "LIST")]
    pub reduce: Vec<String>,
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

/// The values of `--reduce`.
fn reduction_names() -> PossibleValuesParser {
    let none = PossibleValue::new("none").help("The graph exactly as the language defines it");
    let auto = PossibleValue::new("auto").help("Every reduction that is sound for the claims");
    let each = REDUCTIONS.iter().map(|reduction| PossibleValue::new(reduction.name).help(reduction.help));
    PossibleValuesParser::new([none, auto].into_iter().chain(each))
}

impl Search {
    /// `None` for the exact search.
    pub fn lossy(&self) -> Outcome<Option<Swarm>> {
        let store = match (self.store, self.swarm) {
            (None | Some(Store::Exact), None) => return Ok(None),
            (Some(Store::Exact), Some(_)) => return Err(refuse("--swarm needs --store hash or --store bitstate")),
            (Some(Store::Hash), _) => LossyStore::Hash,
            (None | Some(Store::Bitstate), _) => LossyStore::Bitstate,
        };
        Ok(Some(Swarm { store, members: self.swarm.map_or(1, usize::from) }))
    }

    /// The engine that the flags ask for. Only the explicit one can be saved.
    pub fn method<'c>(&self, cluster: Option<&'c Cluster>, checkpoints: Option<&Checkpoints>) -> Outcome<Method<'c>> {
        let saves = checkpoints.is_some_and(Checkpoints::are_wanted);
        let needs_explicit = self.store.is_some() || self.swarm.is_some() || self.mpi || saves;
        Ok(match (self.engine, self.lossy()?, cluster) {
            (Some(EngineName::Zones | EngineName::Diagrams), ..) if needs_explicit => {
                return Err(refuse("--store, --swarm, --mpi, --checkpoint and --resume need --engine explicit"));
            }
            (Some(EngineName::Zones), ..) => Method::Zones,
            (Some(EngineName::Diagrams), ..) => Method::Diagrams,
            (_, Some(_), _) if saves => {
                return Err(refuse("checkpoints need the exact store: leave out --store and --swarm"));
            }
            (_, Some(swarm), _) => Method::Lossy(swarm),
            (_, None, Some(cluster)) => Method::Partitioned(cluster.transport()),
            (Some(EngineName::Auto), ..) if !needs_explicit => Method::Auto,
            // Whoever names the reductions relies on the counts and the shortest runs of the explicit search.
            (None, ..) if !needs_explicit && self.reduce.is_empty() => Method::Auto,
            _ => Method::Exact,
        })
    }

    /// The flag that keeps `verify` from using zones, if there is one.
    pub fn flag_against_zones(&self, checkpoints: &Checkpoints) -> Option<&'static str> {
        let flags = [
            (checkpoints.checkpoint.is_some(), "--checkpoint"),
            (checkpoints.resume.is_some(), "--resume"),
            (self.mpi, "--mpi"),
            (self.swarm.is_some(), "--swarm"),
            (self.store.is_some(), "--store"),
            (self.engine == Some(EngineName::Explicit), "--engine explicit"),
            (self.engine.is_none() && !self.reduce.is_empty(), "--reduce"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    pub fn reductions(&self, default: Reductions) -> Reductions {
        if self.reduce.is_empty() {
            default
        } else if self.reduce.iter().any(|name| name == "auto") {
            Reductions::ALL
        } else {
            Reductions::named(&self.reduce)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum EngineName {
    /// Whichever is fastest for the model
    Auto,
    /// One state for each reading of the timers; decides every kind of claim
    Explicit,
    /// Sets of readings, so that the size of a time constant does not matter; decides all but CTL
    Zones,
    /// Sets of states, for many loosely coupled instances; decides all but measures
    Diagrams,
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
