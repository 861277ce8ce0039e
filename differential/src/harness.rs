//! The only module that names the runtime. It turns a [`Configuration`] into calls and their results into plain
//! data, and panics if a run has failed the ledger's replay.

use crate::engines::{Configuration, Engine, Reductions, Store, Strategy};
use crate::network::{Endpoint, on_ranks};
use crate::outcome::*;
use rendez_runtime::budget::{self, Budget};
use rendez_runtime::bytecode::{self, CONTROL, Trigger, Value};
use rendez_runtime::checkpoint::{Checkpoint, Heading, Reader, Rest, Restored};
use rendez_runtime::claims::needs_cycles;
use rendez_runtime::engine::{self, Method, Options, Swarm, Transport};
use rendez_runtime::model::{Path, Situation, System, Variant};
use rendez_runtime::simulation::{Simulation, judge_failures};
use rendez_runtime::space::{self, Stepper};
use rendez_runtime::store::Lossy;
use rendez_runtime::verify::{self, Keeper, Report};
use rendez_runtime::{ledger, reduce, testing};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

pub use rendez_runtime::bytecode::Program;

// Engines

/// Counts the system's own graph.
pub fn explore(program: &Program, configuration: &Configuration) -> Exploration {
    let found = match configuration.engine {
        Engine::Partitioned { ranks } => {
            let mut of_ranks = on_ranks(ranks, |endpoint| {
                let rank = Rank::new(endpoint, configuration, None);
                verify::explore(&System::new(program, &rank.budget), &rank.options, Method::Partitioned(&rank))
            });
            of_ranks.swap_remove(0)
        }
        engine => verify::explore(
            &System::new(program, &budget_of(configuration.memory)),
            &options_of(configuration),
            method_of(engine),
        ),
    };
    let hit_depth_limit = found.loss.is_some_and(|loss| loss.depth_limit.is_some());
    Exploration { counts: counts_from(found.counts), stop: found.counts.stop.map(stop_from), hit_depth_limit }
}

/// Verifies one program, as often as asked.
pub struct Verifier<'p> {
    program: &'p Program,
}

impl<'p> Verifier<'p> {
    pub fn new(program: &'p Program) -> Self {
        Verifier { program }
    }

    pub fn verify(&self, configuration: &Configuration) -> Outcome {
        if let Engine::Partitioned { ranks } = configuration.engine {
            return self.verify_on_ranks(configuration, ranks, None).swap_remove(0);
        }
        let budget = budget_of(configuration.memory);
        let system = System::new(self.program, &budget);
        self.outcome(
            &verify::verify(&system, &options_of(configuration), method_of(configuration.engine)),
            configuration,
        )
    }

    /// Gives each rank's outcome. Only the first has the coverage of all.
    pub fn verify_on_ranks(
        &self,
        configuration: &Configuration,
        ranks: usize,
        deadline: Option<RankDeadline>,
    ) -> Vec<Outcome> {
        on_ranks(ranks, |endpoint| {
            let rank = Rank::new(endpoint, configuration, deadline);
            let system = System::new(self.program, &rank.budget);
            let report = verify::verify(&system, &rank.options, Method::Partitioned(&rank));
            self.outcome(&report, configuration)
        })
    }

    /// Runs the explicit engine until it ends or its time is up. Also gives how far it came.
    pub fn verify_until(&self, configuration: &Configuration, deadline: Deadline) -> (Outcome, Work) {
        let budget = Budget::new(configuration.memory, Clock::count_allocation);
        let clock = Arc::new(Clock { budget, deadline, rounds: 0.into(), allocations: 0.into() });
        let system = System::new(self.program, &clock.budget);
        CLOCK.set(Some(clock.clone()));
        let report = verify::verify_from(&system, &options_of(configuration), None, Some(&*clock));
        CLOCK.set(None);
        let work = Work { rounds: clock.rounds.load(Relaxed), allocations: clock.allocations.load(Relaxed) };
        (self.outcome(&report, configuration), work)
    }

    /// Runs the explicit engine from a checkpoint, or from the start, and interrupts it after so many rounds.
    pub fn resume(&self, configuration: &Configuration, from: Option<&[u8]>, rounds: usize) -> Saved {
        let budget = budget_of(configuration.memory);
        let options = options_of(configuration);
        let system = System::new(self.program, &budget);
        let restored = from.map(|bytes| restore(bytes, &system, &options));
        let saved = Mutex::new(from.map(Vec::from));
        let interrupter = Interrupter { budget: &budget, rounds_left: rounds.into(), saved: &saved };
        let report = verify::verify_from(&system, &options, restored, Some(&interrupter));
        match report.search.counts.stop {
            None => Saved::Finished(bytes_of(&Checkpoint::new(&system, &report.decisions, &report.search, None))),
            Some(_) => Saved::Interrupted(saved.into_inner().unwrap()),
        }
    }

    /// What the checkpoint of a finished search holds.
    pub fn read_checkpoint(&self, configuration: &Configuration, bytes: &[u8]) -> Outcome {
        let budget = budget_of(configuration.memory);
        let system = System::new(self.program, &budget);
        let options = options_of(configuration);
        let restored = restore(bytes, &system, &options);
        assert!(matches!(restored.rest, Rest::Nothing), "the checkpoint is of an unfinished search");
        self.outcome(&verify::verify_from(&system, &options, Some(restored), None), configuration)
    }

    fn outcome(&self, report: &Report, configuration: &Configuration) -> Outcome {
        let mut decisions = Vec::new();
        for (claim, decision) in self.program.claims.iter().zip(&report.decisions) {
            let context = || format!("{} with {configuration:?}", claim.name);
            assert_eq!(decision.failed_replay, None, "{}", context());
            let found = decision_from(claim, decision);
            match (found.verdict, found.run_length) {
                (Verdict::Fails, None) => assert_eq!(found.kind, ClaimKind::Ctl, "no counterexample: {}", context()),
                (Verdict::Unknown, Some(_)) => panic!("a run without a verdict: {}", context()),
                _ => {}
            }

            decisions.push(found);
        }
        Outcome {
            decisions,
            counts: counts_from(report.search.counts),
            stop: report.search.counts.stop.map(stop_from),
            coverage: report.search.coverage.as_ref().map(|coverage| coverage_from(self.program, coverage)),
            reductions: reductions_from(report.search.reductions),
        }
    }
}

/// By claim, the reductions that are sound for it.
pub fn sound_reductions(program: &Program) -> Vec<Reductions> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    (0..program.claims.len())
        .map(|claim| reductions_from(reduce::Reductions::ALL.sound_for(&system, &[claim])))
        .collect()
}

/// Makes a few random runs, which may remember `room` bytes. Gives what they found by claim.
pub fn simulate(program: &Program, room: usize) -> Vec<Simulated> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let mut simulation = Simulation::new(&system, room);
    for seed in 0..8 {
        simulation.run(seed, 100, &|_| false).expect("there is no limit");
    }
    let decisions = judge_failures(&System::new(program, &budget), &simulation.failures);
    let mut found = Vec::new();
    for ((failure, seen), decision) in simulation.failures.iter().zip(simulation.statistics()).zip(decisions) {
        assert_eq!(
            decision.run.is_some(),
            failure.is_some(),
            "with room {room}, {failure:?}: {:?}",
            decision.failed_replay
        );
        let failure = failure.map(|failure| (failure.seed, failure.steps));
        found.push(Simulated { failure, readings: (seen.count > 0).then_some((seen.least, seen.most)) });
    }
    found
}

/// A transition tour of the first instance.
pub fn tour(program: &Program, memory: usize) -> Tour {
    let budget = budget_of(memory);
    let found = testing::tour(&System::new(program, &budget), 0);
    let run_lengths = found.runs.iter().map(Path::length).collect();
    Tour { run_lengths, covered: found.covered, stop: found.stop.map(stop_from) }
}

// Searches that are cut short. Time is counted in work done, so that a seed always gives the same cut.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deadline {
    Never,
    /// After so many rounds of the safety searches.
    Rounds(usize),
    /// After so many large allocations, which the searches for cycles, CTL and measures make too. Only for a search
    /// on one thread.
    Allocations(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub rounds: usize,
    pub allocations: usize,
}

struct Clock {
    budget: Budget,
    deadline: Deadline,
    rounds: AtomicUsize,
    allocations: AtomicUsize,
}

thread_local! {
    /// A budget's memory gauge is a plain function, and finds its clock here.
    static CLOCK: RefCell<Option<Arc<Clock>>> = const { RefCell::new(None) };
}

impl Clock {
    fn reach(&self, now: Deadline) {
        if now == self.deadline {
            self.budget.timed_out.store(true, Relaxed);
        }
    }

    /// A memory gauge, which is asked before each large allocation. It says that nothing is in use.
    fn count_allocation() -> usize {
        if let Some(clock) = CLOCK.with_borrow(Clone::clone) {
            let before = clock.allocations.fetch_add(1, Relaxed);
            clock.reach(Deadline::Allocations(before));
        }
        0
    }
}

impl Keeper for Clock {
    fn is_due(&self) -> bool {
        let before = self.rounds.fetch_add(1, Relaxed);
        self.reach(Deadline::Rounds(before));
        false
    }

    fn keep(&self, _: &Checkpoint) {}
}

// Checkpoints

pub enum Saved {
    /// With the latest checkpoint, if there is one.
    Interrupted(Option<Vec<u8>>),
    Finished(Vec<u8>),
}

struct Interrupter<'i> {
    budget: &'i Budget,
    rounds_left: AtomicUsize,
    saved: &'i Mutex<Option<Vec<u8>>>,
}

impl Keeper for Interrupter<'_> {
    fn is_due(&self) -> bool {
        let rounds_left = self.rounds_left.fetch_sub(1, Relaxed);
        if rounds_left == 0 {
            self.budget.interrupted.store(true, Relaxed);
        }
        false
    }

    fn keep(&self, checkpoint: &Checkpoint) {
        *self.saved.lock().unwrap() = Some(bytes_of(checkpoint));
    }
}

fn bytes_of(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    checkpoint.write(&Heading::default(), &mut bytes).unwrap();
    bytes
}

fn restore<'s>(mut bytes: &[u8], system: &'s System<'s>, options: &Options) -> Restored {
    Reader::open(&mut bytes).unwrap().restore(system, options.reductions).unwrap()
}

// Ranks

/// One rank's time is up after so many exchanges.
#[derive(Clone, Copy, PartialEq)]
pub struct RankDeadline {
    pub rank: usize,
    pub exchanges: usize,
}

struct Rank<'e> {
    endpoint: &'e Endpoint,
    budget: Budget,
    options: Options,
    deadline: Option<RankDeadline>,
    exchanges: AtomicUsize,
}

impl<'e> Rank<'e> {
    fn new(endpoint: &'e Endpoint, configuration: &Configuration, deadline: Option<RankDeadline>) -> Self {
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

// Graphs, step by step

/// The steps of the first instance, if its first port took every message. Shows the variables that `is_shown` names.
pub fn local_graph(program: &Program, is_shown: impl Fn(&str) -> bool) -> LocalGraph {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let types = system.types();
    let module = program.module_of(0);
    let show = |cells: &[i64]| {
        let variables = module.variables.iter().filter(|variable| is_shown(&variable.name));
        Vec::from_iter(variables.map(|one| types.show(one.ty, &cells[one.register as usize..]))).join("; ")
    };
    let mut machine = system.machine(0);
    let mut waiting = system.local_starts().swap_remove(0);
    let mut seen = BTreeSet::from_iter(waiting.clone());
    let mut graph = LocalGraph::default();
    while let Some(state) = waiting.pop() {
        let state = machine.load_state(state);
        let before = show(&machine.cells);
        let offers = machine.enabled_offers(&state);
        for step in offers.moves {
            let mut after = None;
            if let Ok(effect) = step.effect {
                let next = machine.states.after_move(&state, &effect);
                if seen.insert(next) {
                    waiting.push(next);
                }
                machine.load_state(next);
                after = Some(show(&machine.cells));
            }
            let message = step.output.map(|output| types.show(module.ports[0].sends.unwrap(), &output.message));
            graph.add_step(&before, message, after.as_deref());
        }
    }
    LocalGraph { states: seen.len(), ..graph }
}

/// `None` if there are more than `most_states`.
pub fn text_graph(program: &Program, most_states: usize) -> Option<TextGraph> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let mut stepper = Stepper::for_single_runs(&system);
    let mut keys = indexmap::IndexSet::from([Vec::new()]);
    for starts in system.local_starts() {
        keys = keys.iter().flat_map(|key| starts.iter().map(move |&start| [&key[..], &[start]].concat())).collect();
    }
    let initial = keys.len();
    let mut states = Vec::new();
    while let Some(key) = keys.get_index(states.len()) {
        let (arrivals, outcome) = stepper.steps_from(key).expect("there is no limit");
        let mut successors = BTreeSet::new();
        for (_, target) in arrivals {
            successors.insert(keys.insert_full(target).0);
        }
        if keys.len() > most_states {
            return None;
        }
        let has_error = outcome.blame.is_some();
        states.push(TextState { locals: Vec::new(), successors, has_error, is_deadlock: outcome.is_deadlock });
    }
    let mut texts = HashMap::new();
    for (state, key) in states.iter_mut().zip(&keys) {
        for (instance, &local) in (0..).zip(key) {
            let text = texts.entry((instance, local)).or_insert_with(|| local_text(&system, instance, local));
            state.locals.push(text.clone());
        }
    }
    Some(TextGraph { states, initial })
}

fn local_text(system: &System, instance: u32, local: u32) -> String {
    let module = system.program.module_of(instance);
    let types = system.types();
    let view = system.machine(instance).view(local, system);
    let variant = |one: Variant| {
        let values = module.transitions[one.transition as usize].any_values(types, one.variant);
        format!("t{}({})", one.transition, values.into_iter().map(|value| value.1).collect::<Vec<_>>().join(" "))
    };
    let mut parts = vec![format!("{} s{}", system.program.instances[instance as usize].name, view.cells[CONTROL])];
    for variable in &module.variables {
        parts.push(value_text(&types.value(variable.ty, &view.cells[variable.register as usize..])));
    }
    let timers: Vec<_> = view.timers.iter().map(|&(one, reading)| format!("{} r{reading}", variant(one))).collect();
    parts.push(format!("{{{}}}", timers.join(", ")));
    if let Some(parked) = view.parked {
        parts.push(format!("{} at{}", variant(parked.variant), parked.span.start));
        parts.extend(parked.locals.into_iter().map(|local| local.1));
        // Only a procedure's caller can tell apart two states that agree so far.
        let mut machine = system.machine(instance);
        machine.load_state(local);
        if let Situation::Parked(_, pc) = machine.situation
            && let Some(link) = module.code.link_at(pc)
        {
            let call = machine.vm.registers[link as usize] as usize;
            parts.push(format!("from{}", module.code.origins[call].span.start));
        }
    }
    parts.join(" ")
}

fn value_text(value: &Value) -> String {
    let Value::Array(entries) = value else { return value.to_string() };
    let entries = Vec::from_iter(entries.iter().map(|(key, value)| format!("{key}: {}", value_text(value))));
    format!("{{{}}}", entries.join(", "))
}

// To the runtime's types

fn budget_of(memory: usize) -> Budget {
    Budget::new(memory, || 0)
}

fn options_of(configuration: &Configuration) -> Options {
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
        witnesses,
        strategy,
        memoise,
        reductions,
        throttle: configuration.reductions.is_throttled,
    }
}

/// For an engine that runs in one process.
fn method_of(engine: Engine) -> Method<'static> {
    match engine {
        Engine::Explicit => Method::Exact,
        Engine::Lossy { store: Store::Hash, members } => Method::Lossy(Swarm { store: Lossy::Hash, members }),
        Engine::Lossy { store: Store::Bitstate, members } => Method::Lossy(Swarm { store: Lossy::Bitstate, members }),
        Engine::Partitioned { .. } => unreachable!("each rank has a method of its own"),
    }
}

// From the runtime's types

fn decision_from(claim: &bytecode::Claim, decision: &ledger::Decision) -> Decision {
    use bytecode::ClaimKind::*;
    let kind = match claim.kind {
        NoError | NoDeadlock | NoRefusal => ClaimKind::BuiltIn,
        Assertion { .. } => ClaimKind::Invariant,
        Observer(_) if needs_cycles(&claim.kind) => ClaimKind::LivenessObserver,
        Observer(_) => ClaimKind::SafetyObserver,
        Linear(_) => ClaimKind::Ltl,
        Branching(_) => ClaimKind::Ctl,
        Measure(_) => ClaimKind::Measure,
    };
    let verdict = match decision.verdict {
        ledger::Verdict::Holds => Verdict::Holds,
        ledger::Verdict::Fails => Verdict::Fails,
        ledger::Verdict::Unknown => Verdict::Unknown,
    };
    let readings = decision.readings.as_ref().map(|readings| Readings {
        least: readings.least.as_ref().map(|least| least.0),
        most: readings.most.as_ref().map(|most| most.0),
        can_freeze: readings.can_freeze,
    });
    Decision {
        name: claim.name.clone(),
        kind,
        verdict,
        run_length: decision.run.as_ref().map(|run| run.path.length()),
        readings,
        notes: decision.notes.clone(),
        reductions: reductions_from(decision.reductions),
    }
}

fn coverage_from(program: &Program, coverage: &space::Coverage) -> Coverage {
    let mut instances = Vec::new();
    for (instance, covered) in coverage.instances.iter().enumerate() {
        let mut initialized = Vec::new();
        let mut fired = Vec::new();
        for (transition, &has_fired) in program.module_of(instance as u32).transitions.iter().zip(&covered.fired) {
            match transition.trigger {
                Trigger::Initialize => initialized.push(has_fired),
                _ => fired.push(has_fired),
            }
        }
        let name = program.instances[instance].name.clone();
        let entered = covered.entered.clone();
        instances.push(InstanceCoverage { name, initialized, fired, entered, local_states: covered.local_states });
    }
    Coverage { instances, refusals: coverage.refused.len() }
}

fn counts_from(counts: engine::Counts) -> Counts {
    Counts { states: counts.states, transitions: counts.transitions, deadlocks: counts.deadlocks }
}

fn reductions_from(reductions: reduce::Reductions) -> Reductions {
    let has = |name| reductions.names().contains(&name);
    Reductions { dead: has("dead"), por: has("por"), leap: has("leap"), symmetry: has("symmetry"), is_throttled: false }
}

fn stop_from(stop: budget::Stop) -> Stop {
    match stop {
        budget::Stop::Memory => Stop::Memory,
        budget::Stop::Time => Stop::Time,
        budget::Stop::Interrupt => Stop::Interrupt,
        budget::Stop::Quota => Stop::Quota,
    }
}
