//! Reductions: smaller graphs in which the claims have the same verdicts.
//!
//! Each is one entry of [`REDUCTIONS`]. A [`Plan`] holds those that are sound for a set of claims. It wraps the
//! state space in them, so that the searches need not know, and turns the searches' runs back into real ones.
//!
//! A reduction chooses by a state's values alone. So all threads, ranks and resumed searches see one graph.

mod dead;
mod filter;
mod leap;
mod order;
mod plan;
mod realise;
mod stuttering;
mod symmetry;

pub use order::{FIRST_EFFORT, FULL_EFFORT, PruningThrottle};
pub use plan::Plan;
pub use realise::{MOST_POSITIONS_TO_CLOSE, run_down_clocks};
pub use symmetry::{ClockImages, ClockRenamer, Images, JointRenamer, RealIdentities, SYMMETRY, Symmetry};

use crate::model::System;
use dead::DEAD_VARIABLES;
use leap::TICK_LEAPS;
use order::PARTIAL_ORDER;

/// In the order in which they are applied.
pub const REDUCTIONS: [Reduction; 4] = [DEAD_VARIABLES, PARTIAL_ORDER, TICK_LEAPS, SYMMETRY];

/// To be raised when a reduction gives another graph for some model. A saved search of a reduced graph then starts
/// again, since half of one graph and half of another prove nothing.
pub const REDUCTIONS_REVISION: u32 = 1;

pub struct Reduction {
    /// As in `--reduce`, in reports and in checkpoints.
    pub name: &'static str,
    /// One line for `--help`.
    pub help: &'static str,
    /// Whether a breadth-first search's counterexample may be longer with it than without.
    lengthens_runs: bool,
    /// Whether each of the claims has the same verdict in the reduced graph.
    is_sound_for: fn(&System, claims: &[usize]) -> bool,
    /// Studies the program and adds itself to a plan. Says whether it can change this program's graph.
    add_to: fn(&mut Plan, &System) -> bool,
}

/// A set of reductions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reductions([bool; REDUCTIONS.len()]);

impl Reductions {
    pub const NONE: Self = Reductions([false; REDUCTIONS.len()]);
    pub const ALL: Self = Reductions([true; REDUCTIONS.len()]);

    /// Names that no reduction has are left out.
    pub fn named(names: &[impl AsRef<str>]) -> Self {
        Self::ALL.filter(|reduction| names.iter().any(|name| name.as_ref() == reduction.name))
    }

    fn iter(self) -> impl Iterator<Item = &'static Reduction> {
        REDUCTIONS.iter().zip(self.0).filter(|&(_, is_member)| is_member).map(|(reduction, _)| reduction)
    }

    /// Asks about each member in the order of application.
    fn filter(mut self, mut keep: impl FnMut(&Reduction) -> bool) -> Self {
        for (reduction, is_member) in REDUCTIONS.iter().zip(&mut self.0) {
            if *is_member {
                *is_member = keep(reduction);
            }
        }
        self
    }

    pub fn names(self) -> Vec<&'static str> {
        self.iter().map(|reduction| reduction.name).collect()
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn has(self, reduction: &Reduction) -> bool {
        self.iter().any(|member| member.name == reduction.name)
    }

    /// Those of them that change states and drop no step. They need nothing from the explicit state space.
    pub fn of_states(self) -> Self {
        self.filter(|reduction| [DEAD_VARIABLES.name, SYMMETRY.name].contains(&reduction.name))
    }

    /// Those of them that change each instance's states by themselves.
    pub fn of_local_states(self) -> Self {
        self.filter(|reduction| reduction.name == DEAD_VARIABLES.name)
    }

    pub fn lengthen_runs(self) -> bool {
        self.iter().any(|reduction| reduction.lengthens_runs)
    }

    /// Those of them that are sound for all the claims together.
    pub fn sound_for(self, system: &System, claims: &[usize]) -> Self {
        let claims = with_premises(system, claims);
        self.filter(|reduction| (reduction.is_sound_for)(system, &claims))
    }
}

/// A search for a claim also reads the assumptions that limit it.
fn with_premises(system: &System, claims: &[usize]) -> Vec<usize> {
    let program = system.program;
    let has_endless_runs = claims.iter().any(|&claim| program.claims[claim].kind.speaks_of_endless_runs());
    let premise = program.no_run_claim().filter(|premise| has_endless_runs && !claims.contains(premise));
    claims.iter().copied().chain(premise).collect()
}

impl std::fmt::Debug for Reductions {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.names().fmt(f)
    }
}
