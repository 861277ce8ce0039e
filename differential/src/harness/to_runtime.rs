//! From a configuration to the runtime's types.

use crate::engines::{Configuration, Engine, Store, Strategy};
use rendez_runtime::budget::Budget;
use rendez_runtime::engine::{self, Method, Options, Swarm};
use rendez_runtime::reduce;
use rendez_runtime::store::LossyStore;

pub fn budget_of(memory: usize) -> Budget {
    Budget::new(memory, || 0)
}

pub fn options_of(configuration: &Configuration) -> Options {
    let Configuration { threads, memoise, keep_going, witnesses, .. } = *configuration;
    let reductions = reduce::Reductions::named(&configuration.reductions.names());
    let strategy = match configuration.strategy {
        Strategy::Auto => engine::Strategy::Auto,
        Strategy::Seeded => engine::Strategy::Seeded,
        Strategy::Separate => engine::Strategy::Separate,
        Strategy::OnGraph => engine::Strategy::OnGraph,
    };
    Options {
        threads,
        keep_going,
        stop_when_found: false,
        witnesses,
        strategy,
        memoise,
        reductions,
        throttle: configuration.reductions.is_throttled,
    }
}

/// For an engine that runs in one process.
pub fn method_of(engine: Engine) -> Method<'static> {
    match engine {
        Engine::Explicit => Method::Exact,
        Engine::Zones => Method::Zones,
        Engine::Diagrams => Method::Diagrams,
        Engine::Auto => Method::Auto,
        Engine::Lossy { store: Store::Hash, members } => Method::Lossy(Swarm { store: LossyStore::Hash, members }),
        Engine::Lossy { store: Store::Bitstate, members } => {
            Method::Lossy(Swarm { store: LossyStore::Bitstate, members })
        }
        Engine::Partitioned { .. } => unreachable!("each rank has a method of its own"),
    }
}
