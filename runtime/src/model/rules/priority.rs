//! Which transitions of one instance drop which others.

use crate::bytecode::{Automaton, WEAKEST};
use crate::model::variants::Variant;

/// The rank of a transition's priority among those of its module. The lower drops the higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Strength(u32);

impl Strength {
    /// That of a transition without `priority`.
    pub const WEAKEST: Self = Strength(u32::MAX - 1);

    /// That of `preempt`, which neither drops nor is dropped.
    pub const PREEMPT: Self = Strength(u32::MAX);

    /// Whether a possible step with this transition drops one with the other, of the same instance.
    #[inline]
    pub fn drops(self, other: Self) -> bool {
        self.0 < other.0 && other != Self::PREEMPT
    }

    #[inline]
    pub fn can_drop(self) -> bool {
        self.drops(Self::WEAKEST)
    }

    /// The one that drops all that either does.
    #[inline]
    pub fn stronger(self, other: Self) -> Self {
        Strength(self.0.min(other.0))
    }
}

/// The strengths of one module's transitions.
pub struct Strengths<'p> {
    automaton: &'p Automaton,
    sorted_priorities: Vec<i64>,
}

impl<'p> Strengths<'p> {
    pub fn new(automaton: &'p Automaton) -> Self {
        let mut sorted_priorities: Vec<i64> =
            automaton.transitions.iter().flat_map(|one| one.priorities.iter().copied()).collect();
        sorted_priorities.sort_unstable();
        Strengths { automaton, sorted_priorities }
    }

    /// All that its transitions may have besides that of `preempt`, the strongest first.
    pub fn all(&self) -> Vec<Strength> {
        let mut priorities = self.sorted_priorities.clone();
        priorities.push(WEAKEST);
        priorities.dedup();
        priorities.into_iter().map(|priority| self.of_priority(priority)).collect()
    }

    #[inline]
    pub fn of(&self, variant: Variant) -> Strength {
        let transition = &self.automaton.transitions[variant.transition as usize];
        if transition.preempt {
            return Strength::PREEMPT;
        }
        self.of_priority(transition.priority(variant.variant))
    }

    #[inline]
    fn of_priority(&self, priority: i64) -> Strength {
        match priority {
            WEAKEST => Strength::WEAKEST,
            priority => Strength(self.sorted_priorities.partition_point(|&other| other < priority) as u32),
        }
    }

    /// Applies priorities to the possible moves of an automaton that runs by itself.
    pub fn drop_outranked<T>(&self, possible: &mut Vec<T>, variant_of: impl Fn(&T) -> Variant) {
        let strength = |one: &T| self.of(variant_of(one));
        let strongest = possible.iter().map(strength).fold(Strength::WEAKEST, Strength::stronger);
        possible.retain(|one| !strongest.drops(strength(one)));
    }
}

/// Applies priorities to steps that are all possible at once. `shares` gives each instance of a step with its strength.
pub fn drop_outranked<T>(possible: &mut Vec<T>, shares: impl Fn(&T) -> &[(u32, Strength)]) {
    let mut dropping: Vec<_> = possible.iter().flat_map(&shares).copied().filter(|share| share.1.can_drop()).collect();
    dropping.dedup();
    let is_outranked = |&(instance, strength): &(u32, Strength)| {
        dropping.iter().any(|&(other, stronger)| other == instance && stronger.drops(strength))
    };
    possible.retain(|step| !shares(step).iter().any(is_outranked));
}
