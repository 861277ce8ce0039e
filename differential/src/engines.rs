//! The list of engines and their configurations, with what each promises.
//!
//! To test another engine, add it to [`Engine`], give it an entry in [`all`], and let the harness start it.

use crate::outcome::ClaimKind;

/// Every configuration that the tests on random programs run. The first is [`Configuration::BASELINE`].
pub fn all() -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut add = |configuration, promise| entries.push(Entry { configuration, promise });
    let baseline = Configuration::BASELINE;

    for configuration in explicit() {
        add(configuration, EXACT);
    }
    add(Configuration { keep_going: false, witnesses: false, ..baseline }, EXACT_UNTIL_A_FAILURE);

    // Every third, so that each strategy and each way to run meets some reduction.
    for (reductions, configuration) in REDUCTIONS.into_iter().zip(explicit().into_iter().step_by(3)) {
        add(Configuration { reductions, ..configuration }, REDUCED);
    }

    for configuration in zones() {
        add(configuration, ZONES);
    }
    let [shortest, chained] = diagrams();
    add(shortest, DIAGRAMS);
    add(chained, Promise { runs: Runs::AnyLength, ..DIAGRAMS });
    add(
        Configuration { reductions: Reductions::AUTO, ..shortest },
        Promise { counts: Counting::Approximate, ..DIAGRAMS },
    );

    let auto = Configuration { engine: Engine::Auto, reductions: Reductions::AUTO, ..baseline };
    add(auto, Promise { runs: Runs::AnyLength, ..REDUCED });

    let lossy = |store, members, memory| Configuration {
        engine: Engine::Lossy { store, members },
        threads: 2,
        memory,
        ..baseline
    };
    add(lossy(Store::Hash, 1, 1 << 30), LOSSY);
    add(lossy(Store::Bitstate, 5, 1 << 30), LOSSY);
    // With so little memory, the numbers of local states are dropped all the time.
    add(lossy(Store::Hash, 1, 1 << 17), LOSSY_IN_LITTLE_MEMORY);
    add(lossy(Store::Bitstate, 2, 0), Promise { counts: Counting::Approximate, ..LOSSY_IN_LITTLE_MEMORY });

    let partitioned =
        |ranks, reductions| Configuration { engine: Engine::Partitioned { ranks }, reductions, ..baseline };
    add(partitioned(3, Reductions::NONE), PARTITIONED);
    add(partitioned(2, Reductions::AUTO), Promise { counts: Counting::Approximate, ..PARTITIONED });

    entries
}

/// The explicit engine without reductions: each strategy, with and without the memo, on one thread and on several.
pub fn explicit() -> Vec<Configuration> {
    let mut configurations = Vec::new();
    for strategy in [Strategy::Auto, Strategy::Seeded, Strategy::Separate, Strategy::OnGraph] {
        for (memoise, threads) in [(true, 1), (true, 3), (false, 3), (false, 1)] {
            configurations.push(Configuration { strategy, memoise, threads, ..Configuration::BASELINE });
        }
    }
    configurations
}

/// The zone engine, plain and as a user gets it.
pub fn zones() -> [Configuration; 2] {
    let plain = Configuration { engine: Engine::Zones, ..Configuration::BASELINE };
    [plain, Configuration { threads: 3, reductions: Reductions::AUTO, ..plain }]
}

/// The diagram engine, and its twin that collects garbage all the time and builds runs as it does in large systems.
pub fn diagrams() -> [Configuration; 2] {
    let usual = Configuration { engine: Engine::Diagrams, ..Configuration::BASELINE };
    [usual, Configuration { memoise: false, ..usual }]
}

/// Each reduction alone, the partial order also with the modules that it first leaves opaque, and all together.
/// Symmetry needs programs of its own.
pub const REDUCTIONS: [Reductions; 6] = [
    Reductions { dead: true, ..Reductions::NONE },
    Reductions { por: true, ..Reductions::NONE },
    Reductions { por: true, is_throttled: true, ..Reductions::NONE },
    Reductions { leap: true, ..Reductions::NONE },
    Reductions { is_throttled: false, ..Reductions::AUTO },
    Reductions::AUTO,
];

#[derive(Clone, Copy)]
pub struct Entry {
    pub configuration: Configuration,
    pub promise: Promise,
}

/// Whatever else is promised, no verdict may be wrong and every run must replay.
#[derive(Clone, Copy)]
pub struct Promise {
    pub support: fn(ClaimKind) -> Support,
    pub runs: Runs,
    pub counts: Counting,
}

/// What an engine does with a claim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    Decides,
    /// It may leave the claim unknown.
    MayDecide,
    /// It finds a counterexample if there is one, and never says `holds`.
    Refutes,
    /// It may miss a counterexample, and never says `holds`.
    MayRefute,
    /// It leaves the claim unknown.
    Ignores,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    /// A finite counterexample to an invariant or an observer is a shortest one, unless steps were left out by
    /// partial order or by leaps.
    Shortest,
    AnyLength,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Counting {
    Exact,
    /// Exact unless the search says that it hit its depth limit.
    ExactWithinDepth,
    Approximate,
}

const EXACT: Promise = Promise { support: |_| Support::Decides, runs: Runs::Shortest, counts: Counting::Exact };

const EXACT_UNTIL_A_FAILURE: Promise = Promise { support: |_| Support::MayDecide, ..EXACT };

const REDUCED: Promise = Promise { counts: Counting::Approximate, ..EXACT };

const ZONES: Promise = Promise {
    support: |kind| if kind == ClaimKind::Ctl { Support::Ignores } else { Support::Decides },
    runs: Runs::AnyLength,
    counts: Counting::Approximate,
};

const DIAGRAMS: Promise =
    Promise { support: |kind| if kind == ClaimKind::Measure { Support::Ignores } else { Support::Decides }, ..EXACT };

/// With this much room for so few states, no two states are taken for each other.
const LOSSY: Promise = Promise {
    support: |kind| match kind {
        ClaimKind::Ctl | ClaimKind::Measure => Support::Ignores,
        _ => Support::Refutes,
    },
    runs: Runs::AnyLength,
    counts: Counting::ExactWithinDepth,
};

const LOSSY_IN_LITTLE_MEMORY: Promise = Promise {
    support: |kind| match kind {
        ClaimKind::Ctl | ClaimKind::Measure => Support::Ignores,
        _ => Support::MayRefute,
    },
    ..LOSSY
};

const PARTITIONED: Promise = Promise {
    support: |kind| match kind {
        ClaimKind::BuiltIn | ClaimKind::Invariant | ClaimKind::SafetyObserver => Support::Decides,
        // It sees such an observer's error states, but no cycles.
        ClaimKind::LivenessObserver => Support::MayRefute,
        ClaimKind::Ltl | ClaimKind::Ctl | ClaimKind::Measure => Support::Ignores,
    },
    ..EXACT
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Configuration {
    pub engine: Engine,
    pub threads: usize,
    pub strategy: Strategy,
    /// Whether the steps of local states are remembered.
    pub memoise: bool,
    pub reductions: Reductions,
    /// Whether the search goes on after a claim has failed.
    pub keep_going: bool,
    /// Whether a CTL formula that holds should come with a run that shows it.
    pub witnesses: bool,
    /// In bytes. The process's memory is not measured, so this limits each single allocation.
    pub memory: usize,
}

impl Configuration {
    /// Stands in for the reference where that is too slow, or leaves a verdict open.
    pub const BASELINE: Self = Configuration {
        engine: Engine::Explicit,
        threads: 1,
        strategy: Strategy::Auto,
        memoise: true,
        reductions: Reductions::NONE,
        keep_going: true,
        witnesses: true,
        memory: usize::MAX,
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    Explicit,
    Zones,
    Diagrams,
    /// Whichever of those three is fastest.
    Auto,
    /// A swarm of depth-first searches.
    Lossy {
        store: Store,
        members: usize,
    },
    /// Every other rank has one thread more, so that ranks differ.
    Partitioned {
        ranks: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Store {
    Hash,
    Bitstate,
}

/// How the explicit engine searches for cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    Auto,
    /// On the fly, from the states that the safety search found.
    Seeded,
    /// On the fly from the initial states, and each observer in a safety search of its own.
    Separate,
    /// On the stored graph.
    OnGraph,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reductions {
    pub dead: bool,
    pub por: bool,
    pub leap: bool,
    pub symmetry: bool,
    /// Whether a reduction may stand back where it costs more than it gains.
    pub is_throttled: bool,
}

impl Reductions {
    pub const NONE: Self = Reductions { dead: false, por: false, leap: false, symmetry: false, is_throttled: false };
    /// As a user gets them.
    pub const AUTO: Self = Reductions { dead: true, por: true, leap: true, symmetry: true, is_throttled: true };

    pub fn names(self) -> Vec<&'static str> {
        let all = [(self.dead, "dead"), (self.por, "por"), (self.leap, "leap"), (self.symmetry, "symmetry")];
        all.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)).collect()
    }
}
