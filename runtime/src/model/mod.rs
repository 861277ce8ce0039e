//! Steps and ticks: the only place that knows the rules of rendezvous, priority and time.
//!
//! Instances share no memory, so what one can do depends on its local state alone. Local states are
//! numbered, their moves are remembered ([`memo`]), and a global state is a key of those numbers.

mod inspect;
mod machine;
mod numberings;
mod prefilter;
mod sites;

pub use inspect::{LocalView, Obstacle};
pub use machine::{LocalId, Machine, Move, Moves, Output, Situation, Variant};
pub use prefilter::Prefilter;
pub use sites::{Sites, correspond};

use crate::budget::{Budget, Stop};
use crate::bytecode::{self, Program, Types, sent_from};
use crate::reduce::Plan;
use crate::store::{Interner, Layout};
use crate::vm::{Event, Fault, StepEvents};
use indexmap::IndexSet;
use parking_lot::Mutex;
use std::sync::Arc;

/// The number of a [`Label`].
pub type LabelId = u32;
/// Stands before a first state, which has no event.
pub const START: LabelId = 0;
pub const TICK: LabelId = 1;
/// In a reduced system, each label up to this one is a leap over that many ticks.
pub const LONGEST_LEAP: LabelId = 255;

#[inline]
pub fn ticks_in(label: LabelId) -> u32 {
    if label <= LONGEST_LEAP { label } else { 0 }
}

/// The number of a [`Fault`].
pub type FaultId = u32;

/// An instance's share in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Participant {
    pub instance: u32,
    pub variant: Variant,
}

/// What happens in a step, apart from the states that it joins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label {
    /// The starter, then one receiver for each port of the output.
    pub participants: Vec<Participant>,
    /// Whether the starter was parked.
    pub resumed: bool,
    pub output: Output,
}

/// A run, or the start of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path {
    /// For each position, the local states and the step that led there.
    pub states: Vec<Vec<LocalId>>,
    pub labels: Vec<LabelId>,
    /// The position that the last one repeats, if the run goes round for ever.
    pub cycle: Option<usize>,
}

impl Path {
    pub fn push(&mut self, label: LabelId, state: Vec<LocalId>) {
        self.labels.push(label);
        self.states.push(state);
    }

    /// The number of steps and ticks.
    pub fn length(&self) -> usize {
        self.states.len().saturating_sub(1)
    }

    /// Starts the loop earlier while the stem ends as the loop does.
    pub fn tighten(&mut self) {
        while let Some(start) = self.cycle.filter(|&start| start > 0)
            && self.labels[start] == self.labels[self.length()]
            && self.states[start - 1] == self.states[self.length() - 1]
        {
            self.states.pop();
            self.labels.pop();
            self.cycle = Some(start - 1);
        }
    }
}

type Numbering<T> = Mutex<IndexSet<Arc<T>, foldhash::fast::RandomState>>;

fn number<T: std::hash::Hash + Eq>(numbering: &Numbering<T>, item: T) -> u32 {
    let mut set = numbering.lock();
    set.get_index_of(&item).unwrap_or_else(|| set.insert_full(Arc::new(item)).0) as u32
}

/// A program with the numberings that all its threads and searches share.
pub struct System<'p> {
    pub program: &'p Program,
    pub budget: &'p Budget,
    /// Empty in the real system.
    pub plan: Plan,
    /// The local states of each module, then those of each claim.
    locals: Arc<[Mutex<Interner>]>,
    labels: Arc<Numbering<Label>>,
    faults: Arc<Numbering<Fault>>,
}

impl<'p> System<'p> {
    pub fn new(program: &'p Program, budget: &'p Budget) -> Self {
        let locals = (0..program.modules.len() + program.claims.len()).map(|_| Mutex::default()).collect();
        System { program, budget, plan: Plan::default(), locals, labels: Arc::default(), faults: Arc::default() }
    }

    /// The system with a smaller graph, and the same numberings.
    pub fn reduced(&self, plan: Plan) -> Self {
        System { plan, locals: self.locals.clone(), labels: self.labels.clone(), faults: self.faults.clone(), ..*self }
    }

    /// Drops all numberings. Whatever holds such numbers must be dropped or told too.
    pub fn forget(&self) {
        for locals in self.locals.iter() {
            *locals.lock() = Interner::default();
        }
        self.labels.lock().clear();
        self.faults.lock().clear();
    }

    /// Roughly what the numberings hold.
    pub fn bytes(&self) -> usize {
        self.locals.iter().map(|locals| locals.lock().bytes()).sum::<usize>()
            + 256 * (self.labels.lock().len() + self.faults.lock().len())
    }

    pub fn types(&self) -> &'p Types {
        &self.program.types
    }

    pub fn locals_of(&self, instance: u32) -> &Mutex<Interner> {
        &self.locals[self.program.instances[instance as usize].module as usize]
    }

    pub fn locals_of_claim(&self, claim: usize) -> &Mutex<Interner> {
        &self.locals[self.program.modules.len() + claim]
    }

    pub fn machine(&self, instance: u32) -> Machine<'_> {
        let liveness = self.plan.liveness(self.program.instances[instance as usize].module);
        Machine::new(self.program.module_of(instance), self.types(), self.locals_of(instance)).sweeping(liveness)
    }

    pub fn number_label(&self, label: Label) -> LabelId {
        assert!(!label.participants.is_empty(), "the start, the tick and the leaps have numbers of their own");
        LONGEST_LEAP + 1 + number(&self.labels, label)
    }

    pub fn label(&self, id: LabelId) -> Arc<Label> {
        id.checked_sub(LONGEST_LEAP + 1).map_or_else(Arc::default, |at| self.labels.lock()[at as usize].clone())
    }

    pub fn number_fault(&self, fault: Fault) -> FaultId {
        number(&self.faults, fault)
    }

    pub fn fault(&self, id: FaultId) -> Arc<Fault> {
        self.faults.lock()[id as usize].clone()
    }

    pub fn transition(&self, part: Participant) -> &'p bytecode::Transition {
        &self.program.module_of(part.instance).transitions[part.variant.transition as usize]
    }

    /// A step's events, in the order in which observers see them.
    pub fn events(&self, id: LabelId) -> Vec<Event> {
        let label = self.label(id);
        let Some(starter) = label.participants.first() else {
            return (id != START)
                .then(|| Event { topic: bytecode::TICK, ty: Types::BOOLEAN, values: vec![0] })
                .into_iter()
                .collect();
        };
        let rendezvous = label.output.ports.iter().map(|port| {
            let endpoint = self.program.instances[starter.instance as usize].first_endpoint + port;
            let ty = self.program.port(endpoint).sends.unwrap_or_default();
            Event { topic: sent_from(endpoint), ty, values: label.output.message.clone() }
        });
        let begun =
            label.participants.iter().skip(label.resumed.into()).filter(|part| self.transition(**part).name.is_some());
        let named = begun.map(|part| {
            let topic = self.program.instances[part.instance as usize].first_topic + part.variant.transition;
            let ty = self.transition(*part).any;
            Event { topic, ty, values: self.types().nth(ty, part.variant.variant.into()) }
        });
        rendezvous.chain(named).collect()
    }

    /// For each instance, the local states in which it can start.
    pub fn local_starts(&self) -> Vec<Vec<LocalId>> {
        let mut of_module: Vec<Option<Vec<LocalId>>> = vec![None; self.program.modules.len()];
        let of_instance = |(instance, one): (u32, &bytecode::Instance)| {
            let starts = of_module[one.module as usize].get_or_insert_with(|| {
                let mut machine = self.machine(instance);
                let starts = machine
                    .starts(StepEvents::default())
                    .into_iter()
                    .map(|start| start.unwrap_or_else(|_| machine.stillborn()));
                starts.collect::<IndexSet<_>>().into_iter().collect()
            });
            starts.clone()
        };
        (0..).zip(&self.program.instances).map(of_instance).collect()
    }

    /// A layout that fits the local states numbered so far, and the first states in it.
    pub fn starts(&self) -> Result<(Layout, Vec<u64>), Stop> {
        let starts = self.local_starts();
        let layout = self.widen(&Layout::new(&vec![0; starts.len() + 1]), 1, false);
        let count = starts.iter().fold(1usize, |count, one| count.saturating_mul(one.len()));
        let mut keys = self.budget.filled(0, count.saturating_mul(layout.words))?;
        for (mut number, key) in keys.chunks_exact_mut(layout.words).enumerate() {
            for (field, choices) in layout.fields.iter().zip(&starts).rev() {
                field.set(key, choices[number % choices.len()]);
                number /= choices.len();
            }
        }
        Ok((layout, keys))
    }

    /// A layout for any numbers at all, for following single runs.
    pub fn roomy_layout(&self) -> Layout {
        Layout::new(&vec![31; self.program.instances.len() + 1])
    }
}
