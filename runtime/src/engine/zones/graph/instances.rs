//! What each instance can do, with the clock readings on which it can. Each thread remembers that for itself.
//!
//! A local state here has every running timer at 0 and every clock at its declared value. Its clocks in a zone are the
//! automaton's own, and then its running timers.

use super::Blueprint;
use super::cases::Cases;
use super::runner::Runner;
use crate::budget::Stop;
use crate::engine::zones::clocks::{ClockKind, Interval};
use crate::model::{
    ClockSource, Effect, FaultId, LocalId, LocalModel, LocalState, Offer, Receiver, Replies, Reply, Reuse, Valuation,
};
use crate::vm::StepEvents;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use indexmap::IndexSet;
use std::sync::Arc;

/// What a move makes of an instance.
#[derive(PartialEq, Eq, Hash)]
pub struct Outcome {
    pub local: LocalId,
    pub clocks: Vec<ClockSource>,
}

/// The number of an [`Outcome`].
pub type OutcomeId = u32;

/// Unless the body faults.
pub type Next = Result<OutcomeId, FaultId>;

/// The readings of a move's timer. A move without one has an interval that always holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub enabled: Interval,
    pub urgent: Option<Interval>,
    pub is_delayed: bool,
}

impl Window {
    /// The same where `others` clocks stand before those of its instance.
    #[inline]
    pub fn behind(self, others: usize) -> Self {
        Window { enabled: self.enabled.behind(others), urgent: self.urgent.map(|urgent| urgent.behind(others)), ..self }
    }
}

/// What an instance can do without being offered anything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Initiative {
    Offer(Offer<Window, Next>),
    Fault(Window),
}

/// `None` stands for a fault in a guard.
pub type Response = Option<Reply<Next>>;

pub struct Instances<'s> {
    runner: Runner<'s>,
    /// By instance and local state.
    initiatives: HashMap<(u32, LocalId), Cases<Initiative>>,
    /// By signal and local state.
    responses: HashMap<(u32, LocalId), Cases<Response>>,
    /// By instance and local state.
    ticks: HashMap<(u32, LocalId), Cases<OutcomeId>>,
}

fn remembered<T>(
    entry: Entry<'_, (u32, LocalId), Cases<T>, hashbrown::DefaultHashBuilder>,
    find: impl FnOnce() -> Result<Cases<T>, Stop>,
) -> Result<&Cases<T>, Stop> {
    match entry {
        Entry::Occupied(known) if known.get().suit_any_zone() => Ok(known.into_mut()),
        entry => Ok(entry.insert(find()?).into_mut()),
    }
}

/// In these methods, `readings` gives the interval of each of the instance's clocks in the zone at hand.
impl<'s> Instances<'s> {
    pub fn new(blueprint: &Arc<Blueprint<'s>>) -> Self {
        let runner = Runner::new(blueprint);
        Instances { runner, initiatives: HashMap::new(), responses: HashMap::new(), ticks: HashMap::new() }
    }

    pub fn model(&mut self) -> &mut LocalModel<'s> {
        &mut self.runner.model
    }

    #[inline(always)]
    pub fn clocks(&mut self, instance: u32, local: LocalId) -> &[ClockKind] {
        self.runner.clocks(instance, local)
    }

    #[inline]
    pub fn outcome(&self, outcome: OutcomeId) -> &Outcome {
        &self.runner.outcomes[outcome as usize]
    }

    /// The ways in which an instance can start, each once.
    pub fn starts(&mut self, instance: u32) -> Vec<OutcomeId> {
        let machine = self.runner.model.machine(instance);
        let starts = machine.starts(StepEvents::default());
        let effects: Vec<Effect> =
            starts.into_iter().map(|start| start.unwrap_or_else(|_| machine.failed_start())).collect();
        let before = LocalState { location: 0, valuation: Valuation::all_stopped(machine.automaton.timers.len()) };
        let outcomes: IndexSet<_> =
            effects.iter().map(|one| self.runner.outcome(instance, &before, &[], one)).collect();
        outcomes.into_iter().collect()
    }

    #[inline]
    pub fn initiatives(
        &mut self,
        instance: u32,
        local: LocalId,
        readings: impl Fn(usize) -> Interval,
    ) -> Result<&Cases<Initiative>, Stop> {
        remembered(self.initiatives.entry((instance, local)), || self.runner.initiatives(instance, local, &readings))
    }

    #[inline]
    pub fn responses(
        &mut self,
        receiver: Receiver,
        local: LocalId,
        readings: impl Fn(usize) -> Interval,
    ) -> Result<&Cases<Response>, Stop> {
        let respond = |runner: &mut Runner<'s>, state: &LocalState, kinds: &[ClockKind]| {
            let mut found = Replies::default();
            runner.model.replies(receiver, state.location, Reuse::Remembered, &mut found);
            let mut responses = Vec::from_iter(found.fault.map(|_| None));
            for Reply { variant, strength, next } in found.replies {
                let next = runner.next(receiver.instance, state, kinds, next);
                responses.push(Some(Reply { variant, strength, next }));
            }
            responses
        };
        let find = || self.runner.cases(receiver.instance, local, &readings, respond);
        remembered(self.responses.entry((receiver.signal, local)), find)
    }

    /// How timers start and stop after a tick, by the readings after it.
    pub fn after_tick(
        &mut self,
        instance: u32,
        local: LocalId,
        readings: impl Fn(usize) -> Interval,
    ) -> Result<&Cases<OutcomeId>, Stop> {
        let settle = |runner: &mut Runner<'s>, state: &LocalState, kinds: &[ClockKind]| {
            let machine = runner.model.machine(instance);
            machine.load(state.location);
            let effect = machine.settle();
            vec![runner.outcome(instance, state, kinds, &effect)]
        };
        remembered(self.ticks.entry((instance, local)), || self.runner.cases(instance, local, &readings, settle))
    }

    /// The outcome that changes nothing.
    pub fn unchanged(&mut self, instance: u32, local: LocalId) -> OutcomeId {
        let clocks = ClockSource::after(&[], self.clocks(instance, local).len());
        self.runner.outcomes.insert_full(Outcome { local, clocks }).0 as OutcomeId
    }

    /// Whether a run may end in the local state, once all its clocks have stopped.
    pub fn is_final(&mut self, instance: u32, local: LocalId) -> Result<bool, FaultId> {
        let system = self.runner.model.system;
        let machine = self.runner.model.machine(instance);
        let maxima: Vec<i64> = machine.automaton.clocks.iter().map(|clock| clock.max).collect();
        machine.load_state(local);
        machine.vm.clocks.sample(&maxima, &maxima);
        machine.is_final().map_err(|fault| system.number_fault(*fault))
    }
}
