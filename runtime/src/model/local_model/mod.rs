//! What each instance can do from a location, in terms of the whole system: with labels, receivers and strengths.
//!
//! No timer's reading appears here. An engine adds time in its own way, and remembers the results in its own form.

mod by_footprints;
mod footprint_memo;

use super::label::{Label, LabelId, Output, Participant};
use super::local_states::{LocalId, LocalState, Location};
use super::machine::{DeadVariables, Effect, Machine, Move, Moves, Prefilter, Situation, Starter};
use super::rules::{Offer, Receiver, Reply, Strengths, Stretch, Timing};
use super::system::{FaultId, System};
use super::variants::Variant;
use crate::bytecode::Endpoint;
use crate::store::grown_to;
use crate::vm::Fault;
use by_footprints::Footprints;
use foldhash::fast::RandomState;
use footprint_memo::Learning;
use hashbrown::HashMap;
use indexmap::IndexSet;

/// What becomes of an instance in a move, unless its body faults.
pub type MoveResult = Result<Effect, FaultId>;

/// What an instance can do at a location without being offered anything.
pub struct Offers {
    pub offers: Vec<Offer<Timing, MoveResult>>,
    /// Each counts once its timing is enabled, whether or not a partner is ready.
    pub faults: Vec<(Timing, FaultId)>,
    pub is_final: Result<bool, FaultId>,
}

/// The ways in which an instance can take a message at a location.
#[derive(Default)]
pub struct Replies {
    pub replies: Vec<Reply<MoveResult>>,
    /// The first fault in a guard.
    pub fault: Option<FaultId>,
}

/// What the caller will do with an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Remembered,
    /// It is used for one global state and dropped, so the same work will be done very often and is worth short cuts.
    /// The effects then hold placeholders for their locations, until [`LocalModel::number_postponed`].
    Once,
}

/// One module's machine.
struct ModuleRunner<'s> {
    machine: Machine<'s>,
    strengths: Strengths<'s>,
    loaded: Option<Location>,
    /// These two are made when they are first needed.
    prefilter: Option<Prefilter>,
    footprints: Option<Box<Footprints>>,
    postponed_locations: Vec<Location>,
}

impl ModuleRunner<'_> {
    fn load(&mut self, location: Location) {
        self.machine.load(location);
        self.loaded = Some(location);
        if let Some(prefilter) = &mut self.prefilter {
            prefilter.forget();
        }
    }
}

/// Runs a job with the short cut that `reuse` allows.
#[inline(always)]
fn run<'s>(machine: &mut Machine<'s>, reuse: Reuse, job: impl FnOnce(&mut Machine<'s>)) {
    if reuse == Reuse::Once { machine.postponing(job) } else { job(machine) }
}

/// A message at a port of a module.
#[derive(PartialEq, Eq, Hash)]
struct Signal {
    module: u32,
    port: u32,
    message: Vec<i64>,
}

/// A step as far as its starter decides it.
#[derive(PartialEq, Eq, Hash)]
struct Opening {
    starter: Participant,
    resumes: bool,
    /// Not an empty output in place of `None`: `memcmp` is slow on the dangling pointers of empty vectors.
    output: Option<Output>,
}

/// An opening's label and receivers, or the fault of a multicast that reaches an instance twice.
type Addressed = Result<(LabelId, Stretch), FaultId>;

/// Each thread has its own. Locations, labels and faults are numbered alike in all.
pub struct LocalModel<'s> {
    pub system: &'s System<'s>,
    dead: DeadVariables,
    is_symbolic: bool,
    learning: Learning,
    /// By module.
    runners: Vec<Option<ModuleRunner<'s>>>,
    receivers: Vec<Receiver>,
    signals: IndexSet<Signal, RandomState>,
    openings: HashMap<Opening, Addressed>,
    /// By a label and the transition of its next receiver.
    longer_labels: HashMap<(LabelId, Variant), LabelId>,
    /// By label: the entry of `longer_labels` that was used last, which is mostly the one that is needed next.
    last_longer_label: Vec<Option<(Variant, LabelId)>>,
    found: Moves,
}

impl Default for Offers {
    fn default() -> Self {
        Offers { offers: Vec::new(), faults: Vec::new(), is_final: Ok(false) }
    }
}

impl<'s> LocalModel<'s> {
    pub fn new(system: &'s System<'s>, dead: &DeadVariables) -> Self {
        LocalModel {
            system,
            dead: dead.clone(),
            is_symbolic: false,
            learning: Learning::WhereItPays,
            runners: system.program.modules.iter().map(|_| None).collect(),
            receivers: Vec::new(),
            signals: IndexSet::default(),
            openings: HashMap::new(),
            longer_labels: HashMap::new(),
            last_longer_label: Vec::new(),
            found: Moves::default(),
        }
    }

    /// The same with [symbolic](Machine::symbolic) machines.
    pub fn symbolic(system: &'s System<'s>, dead: &DeadVariables) -> Self {
        LocalModel { is_symbolic: true, ..Self::new(system, dead) }
    }

    /// The same, with all moves remembered by their footprints, whether or not that pays.
    pub fn always_learning(self) -> Self {
        LocalModel { learning: Learning::Always, ..self }
    }

    /// For the location that the instance's runner has loaded.
    #[inline(always)]
    fn uses_footprints(&mut self, instance: u32, reuse: Reuse) -> bool {
        let is_wanted = reuse == Reuse::Once || self.learning == Learning::Always;
        is_wanted && self.runner(instance).machine.situation == Situation::Resting
    }

    #[inline(always)]
    fn runner(&mut self, instance: u32) -> &mut ModuleRunner<'s> {
        let module = self.prepare(instance);
        self.runners[module].as_mut().expect("it was prepared")
    }

    /// The instance's machine, for the caller to load.
    pub fn machine(&mut self, instance: u32) -> &mut Machine<'s> {
        let runner = self.runner(instance);
        runner.loaded = None;
        &mut runner.machine
    }

    pub fn after_ticks(&mut self, instance: u32, state: &LocalState, ticks: u32) -> LocalId {
        self.machine(instance).after_ticks(state, ticks)
    }

    /// The fewest ticks after which a clock may change anything that was computed since the last call.
    pub fn take_steady_ticks(&mut self) -> i64 {
        let runners = self.runners.iter_mut().flatten();
        runners.map(|runner| runner.machine.vm.clocks.take_steady_ticks()).min().unwrap_or(i64::MAX)
    }

    /// For each instance, the local states in which it can start.
    pub fn starts(&self) -> Vec<Vec<LocalId>> {
        self.system.erased_local_starts(&self.dead)
    }

    /// The list that an offer's `receivers` point into. It only grows.
    #[inline(always)]
    pub fn receivers(&self) -> &[Receiver] {
        &self.receivers
    }

    /// Makes sure that the instance's module has a runner, and gives its position.
    #[inline(always)]
    fn prepare(&mut self, instance: u32) -> usize {
        let module = self.system.program.instances[instance as usize].module as usize;
        if self.runners[module].is_none() {
            self.add_runner(instance, module);
        }
        module
    }

    #[cold]
    fn add_runner(&mut self, instance: u32, module: usize) {
        let mut machine = self.system.erasing_machine(instance, &self.dead);
        if self.is_symbolic {
            machine = machine.symbolic();
        }
        let strengths = Strengths::new(machine.automaton);
        self.runners[module] = Some(ModuleRunner {
            machine,
            strengths,
            loaded: None,
            prefilter: None,
            footprints: None,
            postponed_locations: Vec::new(),
        });
    }

    /// Replaces the content of `out`. A delayed transition's body is run only if `is_wanted` accepts its timing.
    pub fn offers(
        &mut self,
        instance: u32,
        at: Location,
        is_wanted: impl Fn(Timing) -> bool,
        reuse: Reuse,
        out: &mut Offers,
    ) {
        out.offers.clear();
        out.faults.clear();
        self.runner(instance).load(at);
        let uses_footprints = self.uses_footprints(instance, reuse);
        if uses_footprints {
            for transition in self.runner(instance).machine.spontaneous_transitions() {
                if !self.recall_offers(instance, transition, &is_wanted, reuse, out) {
                    self.add_offers(instance, reuse, out, |machine, found| {
                        machine.offers_of(transition, &is_wanted, found)
                    });
                }
            }
        }
        // Which of several faults comes first must not depend on what is remembered.
        if !uses_footprints || !out.faults.is_empty() {
            out.offers.clear();
            out.faults.clear();
            self.add_offers(instance, reuse, out, |machine, found| machine.offers(is_wanted, found));
        }
        let system = self.system;
        out.is_final = self.runner(instance).machine.is_final().map_err(|fault| system.number_fault(*fault));
    }

    #[inline(always)]
    fn add_offers(
        &mut self,
        instance: u32,
        reuse: Reuse,
        out: &mut Offers,
        find: impl FnOnce(&mut Machine, &mut Moves),
    ) {
        let mut found = std::mem::take(&mut self.found);
        run(&mut self.runner(instance).machine, reuse, |machine| find(machine, &mut found));
        self.address_all(instance, found, out);
    }

    /// The same for one starter, whatever its timing. It leaves `is_final` as it is.
    pub fn offers_by(&mut self, instance: u32, at: Location, starter: Starter, out: &mut Offers) {
        out.offers.clear();
        out.faults.clear();
        let mut found = std::mem::take(&mut self.found);
        let machine = self.machine(instance);
        machine.load(at);
        machine.offers_by(starter, |_| true, &mut found);
        self.address_all(instance, found, out);
    }

    #[inline(always)]
    fn address_all(&mut self, instance: u32, mut found: Moves, out: &mut Offers) {
        let system = self.system;
        let module = self.prepare(instance);
        if let Some(fault) = found.fault.take() {
            out.faults.push((Timing::Immediate, system.number_fault(*fault)));
        }
        for one in found.moves.drain(..) {
            let timing = one.timing;
            match self.offer(instance, module, one) {
                Ok(offer) => out.offers.push(offer),
                Err(fault) => out.faults.push((timing, fault)),
            }
        }
        self.found = found;
    }

    /// A fault after the output is met only if a partner takes that, and so stays in the offer.
    fn offer(&mut self, instance: u32, module: usize, one: Move) -> Result<Offer<Timing, MoveResult>, FaultId> {
        let Move { variant, resumes, timing, output, effect } = one;
        let next = effect.map_err(|fault| self.system.number_fault(*fault));
        if let (Err(fault), None) = (&next, &output) {
            return Err(*fault);
        }
        let opening = Opening { starter: Participant { instance, variant }, resumes, output };
        let (label, receivers) = match self.openings.get(&opening) {
            Some(&known) => known?,
            None => {
                let addressed = self.address(&opening);
                self.openings.insert(opening, addressed);
                addressed?
            }
        };
        let strength = self.runners[module].as_ref().expect("it was prepared").strengths.of(variant);
        Ok(Offer { label, receivers, strength, when: timing, next })
    }

    #[cold]
    fn address(&mut self, opening: &Opening) -> Addressed {
        let Opening { starter, resumes, .. } = *opening;
        let output = opening.output.clone().unwrap_or_default();
        let program = self.system.program;
        let first = self.receivers.len();
        for &port in &output.ports {
            let peer = program.peer(starter.instance, port);
            let Endpoint { instance, port, .. } = program.endpoints[peer as usize];
            let receiver = &program.instances[instance as usize];
            if self.receivers[first..].iter().any(|earlier| earlier.instance == instance) {
                let message = format!("this multicast reaches `{}` through two ips", receiver.name);
                return Err(self.system.number_fault(Fault::new(message, self.system.transition(starter).span)));
            }
            let message = self.system.as_received(peer, &output.message);
            let (signal, _) = self.signals.insert_full(Signal { module: receiver.module, port, message });
            self.receivers.push(Receiver { instance, port, signal: signal as u32 });
        }
        let label = Label { participants: vec![starter], resumed: resumes, output };
        Ok((self.system.number_label(label), Stretch::new(first..self.receivers.len())))
    }

    /// Whether a quick look at the guards shows that the receiver takes no message at all at its port.
    #[inline(always)]
    pub fn is_closed(&mut self, receiver: Receiver, at: Location) -> bool {
        let types = self.system.types();
        let runner = self.runner_for_replies(receiver.instance, at);
        let prefilter = runner.prefilter.get_or_insert_with(|| Prefilter::new(runner.machine.automaton, types));
        prefilter.takers(&mut runner.machine, receiver.port).is_empty()
    }

    /// Taking a message leaves the location loaded, and needs none of a parked body's names.
    #[inline(always)]
    fn runner_for_replies(&mut self, instance: u32, at: Location) -> &mut ModuleRunner<'s> {
        let runner = self.runner(instance);
        if runner.loaded != Some(at) {
            runner.load(at);
        }
        runner
    }

    /// Replaces the content of `out`.
    pub fn replies(&mut self, receiver: Receiver, at: Location, reuse: Reuse, out: &mut Replies) {
        out.fault = None;
        out.replies.clear();
        self.runner_for_replies(receiver.instance, at);
        if self.uses_footprints(receiver.instance, reuse) && self.recall_replies(receiver, reuse, out) {
            return;
        }

        let Signal { module, port, ref message } = self.signals[receiver.signal as usize];
        let ModuleRunner { machine, strengths, prefilter, .. } =
            self.runners[module as usize].as_mut().expect("it was prepared");
        let found = &mut self.found;
        match prefilter {
            Some(prefilter) if reuse == Reuse::Once => {
                let takers = prefilter.takers(machine, port).iter().copied();
                run(machine, reuse, |machine| machine.receive_by(takers, port, message, found));
            }
            _ => run(machine, reuse, |machine| machine.receive(port, message, found)),
        }
        let number = |fault: Box<Fault>| self.system.number_fault(*fault);
        out.fault = found.fault.take().map(number);
        for Move { variant, effect, .. } in found.moves.drain(..) {
            out.replies.push(Reply { variant, strength: strengths.of(variant), next: effect.map_err(number) });
        }
    }

    /// Numbers, all at once, the module's locations that [`Reuse::Once`] has left without a number. Gives them by
    /// their placeholders.
    pub fn number_postponed(&mut self, module: usize) -> &[Location] {
        let Some(runner) = &mut self.runners[module] else { return &[] };
        runner.machine.number_postponed(&mut runner.postponed_locations);
        &runner.postponed_locations
    }

    /// The label with its next receiver added.
    #[inline(always)]
    pub fn label_with(&mut self, label: LabelId, receiver: Participant) -> LabelId {
        match self.last_longer_label.get(label as usize) {
            Some(&Some((variant, longer))) if variant == receiver.variant => longer,
            _ => self.look_up_label(label, receiver),
        }
    }

    fn look_up_label(&mut self, label: LabelId, receiver: Participant) -> LabelId {
        let longer = *self.longer_labels.entry((label, receiver.variant)).or_insert_with(|| {
            let mut longer = Label::clone(&self.system.label(label));
            longer.participants.push(receiver);
            self.system.number_label(longer)
        });
        *grown_to(&mut self.last_longer_label, label as usize) = Some((receiver.variant, longer));
        longer
    }
}
