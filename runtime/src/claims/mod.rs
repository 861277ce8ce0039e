//! Claims as monitors: automata that read a run one position at a time, and never ask what could happen next.

mod ageing;
mod assuming;
mod by_label;

mod cuts;
mod cycle_observer;
mod diagram;
mod event_filter;
mod invariant;
mod letters;
mod ltl;
mod meter;
mod negation;
mod observer;
mod observer_runner;
mod pausing;
mod projection;
mod safety;
mod stopwatch;
pub mod timed;
mod tuples;
mod unfolding;

pub use ageing::{Ageing, Counter};
pub use cuts::{Cuts, uncut_first_state, uncut_first_states};
pub use cycle_observer::CycleObserver;
pub use event_filter::{EventFilter, awaited_topics};
pub use invariant::{Invariant, state_invariant};
pub use letters::Letters;
pub use meter::Meter;
pub use observer::Observer;
pub use pausing::{Hop, Pause, PausingCode};
pub use safety::{JointMove, SafetyMonitors, Watched};
pub use stopwatch::Stopwatch;
pub use tuples::{DONE, MonitorTuples};

use crate::bytecode::{Atoms, Claim, ClaimKind, Formula, Temporal};
use crate::model::{FaultId, LabelId, System};
use crate::store::Layout;

use letters::{Assertion, AssertionScope};
use ltl::Tableau;

/// A position of a run: a state, and the step that led to it.
#[derive(Clone, Copy)]
pub struct Position<'k> {
    pub label: LabelId,
    pub key: &'k [u64],
    pub layout: &'k Layout,
}

/// A monitor's state before the first position.
pub const BEFORE: u32 = u32::MAX - 1;
/// Where a monitor goes when the run so far breaks the claim, whatever follows.
pub const BROKEN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MonitorEdge {
    pub state: u32,
    /// The number of a set of acceptance marks; for [`BROKEN`], the fault that says why.
    pub marks: u32,
}

impl MonitorEdge {
    fn broken(fault: FaultId) -> Self {
        MonitorEdge { state: BROKEN, marks: fault }
    }
}

/// For a claim that can start to go wrong at any position, whatever came before.
pub struct Anywhere {
    /// The state in which it goes wrong from the next position on.
    pub first: u32,
    /// The same, split into the states that are worth trying one by one.
    pub states: Vec<u32>,
    /// Whether those can lie on a cycle themselves.
    pub recur: bool,
}

/// Accepts the runs that break a claim: those that reach [`BROKEN`], or earn every mark that they need infinitely often.
pub trait Monitor: Ageing + Send {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge];

    /// How many acceptance marks there are. With one that is never earned, no cycle is accepted.
    fn mark_count(&self) -> usize {
        1
    }

    /// The marks that a run must earn infinitely often only if its states [demand](Self::demand) them infinitely often.
    fn conditional_marks(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Adds the conditional marks that a state demands to a bit set.
    fn demand(&self, _state: u32, _into: &mut [u64]) {}

    /// Adds a set of marks to a bit set.
    fn earn(&self, marks: u32, into: &mut [u64]) {
        into[0] |= u64::from(marks);
    }

    /// `has_leaps` says whether one step may stand for several ticks.
    fn anywhere(&mut self, _has_leaps: bool) -> Option<Anywhere> {
        None
    }

    /// Which of the claim's notes were reached.
    fn notes(&self) -> &[bool];

    /// To be called when the system has dropped its numberings.
    fn forget(&mut self);
}

// The matches on a claim's kind name every kind. A default would let a new kind be proved without a check.

/// Whether only a search for cycles can prove the claim.
pub fn needs_cycles(kind: &ClaimKind) -> bool {
    match kind {
        ClaimKind::Linear(_) => true,
        ClaimKind::Observer(observer) => observer.has_marks_for_cycles(),
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal | ClaimKind::Assertion { .. } => false,
        ClaimKind::Branching(_) | ClaimKind::Measure(_) | ClaimKind::Extremes(_) => false,
    }
}

/// Whether one finite run can break the claim in a way that a [`SafetyMonitors`] or a state's diagnosis shows.
pub fn has_safety_part(kind: &ClaimKind) -> bool {
    match kind {
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => true,
        ClaimKind::Assertion { .. } | ClaimKind::Observer(_) => true,
        ClaimKind::Linear(_) | ClaimKind::Branching(_) | ClaimKind::Measure(_) | ClaimKind::Extremes(_) => false,
    }
}

/// Whether a search of the reachable states is all that it takes to prove the claim.
pub fn is_safety(kind: &ClaimKind) -> bool {
    has_safety_part(kind) && !needs_cycles(kind)
}

pub fn is_observer(kind: &ClaimKind) -> bool {
    matches!(kind, ClaimKind::Observer(_))
}

/// A monitor for the runs that break a claim. For CTL it checks as much of the formula as one run can show.
///
/// The built-in claims and the measures have none.
pub fn monitor<'s>(system: &'s System<'s>, claim: usize) -> Option<Box<dyn Monitor + 's>> {
    let span = system.program.claims[claim].span;
    Some(match &system.program.claims[claim].kind {
        kind @ ClaimKind::Assertion { atoms, .. } => Box::new(Assertion::new(system, atoms, AssertionScope::of(kind))),
        kind @ ClaimKind::Observer(automaton) if needs_cycles(kind) => {
            let observer = CycleObserver::new(Observer::new(system, claim, automaton));
            match system.program.premise_of(kind).and_then(|premise| monitor(system, premise)) {
                Some(premise) => Box::new(assuming::Assuming::new(observer, premise)),
                None => Box::new(observer),
            }
        }
        ClaimKind::Observer(automaton) => Box::new(Observer::new(system, claim, automaton)),
        ClaimKind::Linear(temporal) => {
            let tableau = Tableau::new(system, temporal, negation::linear(temporal), span);
            if temporal.atoms.code.inputs.is_empty() {
                Box::new(by_label::ByLabel::new(tableau))
            } else {
                Box::new(tableau)
            }
        }
        ClaimKind::Branching(temporal) => {
            Box::new(Tableau::new(system, temporal, negation::along_one_run(temporal, false), span))
        }
        ClaimKind::NoError | ClaimKind::NoDeadlock | ClaimKind::NoRefusal => return None,
        ClaimKind::Measure(_) | ClaimKind::Extremes(_) => return None,
    })
}

/// A monitor for the runs that show a CTL formula to hold, as far as one run can.
pub fn witness_monitor<'s>(system: &'s System<'s>, claim: usize) -> Option<Box<dyn Monitor + 's>> {
    let Claim { kind: ClaimKind::Branching(temporal), span, .. } = &system.program.claims[claim] else { return None };
    Some(Box::new(Tableau::new(system, temporal, negation::along_one_run(temporal, true), *span)))
}

/// A monitor for the runs that refute a variant of an LTL claim: other formulas over the same atoms.
pub fn refuter<'s>(system: &'s System<'s>, temporal: &'s Temporal, formulas: &[Formula]) -> Tableau<'s> {
    let variant = Temporal { atoms: Atoms::default(), formulas: formulas.to_vec() };
    Tableau::new(system, temporal, negation::linear_over(&variant, &temporal.atoms), Default::default())
}

/// Lists of moves, each kept once.
#[derive(Default)]
struct EdgeLists(indexmap::IndexSet<Box<[MonitorEdge]>, foldhash::fast::RandomState>);

impl EdgeLists {
    fn number(&mut self, mut moves: Vec<MonitorEdge>) -> u32 {
        moves.sort_unstable();
        moves.dedup();
        self.0.insert_full(moves.into()).0 as u32
    }

    #[inline]
    fn get(&self, number: u32) -> &[MonitorEdge] {
        &self.0[number as usize]
    }
}
