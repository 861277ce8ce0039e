//! Reductions: smaller graphs in which the claims have the same verdicts.
//!
//! A [`Plan`] holds those that are sound for a set of claims. A system [reduced](System::reduced) by it has
//! the smaller graph, so the searches need not know; [`realise`] turns their runs back into real ones.

mod dead;
mod effort;
mod leap;
mod order;
mod realise;
mod stuttering;
mod symmetry;
mod throttle;

pub use dead::{Liveness, Sweeper};
pub use realise::realise;
pub use symmetry::{ABSENT, Renamer, Symmetry, Unwinder};
pub use throttle::PruningThrottle;

use crate::model::System;
use crate::space::Successors;
use crate::store::Layout;
use leap::Leaper;
use order::{Independence, Pruner};

/// How many times the bytecode of a module is run, at first, to learn which of its steps commute.
const FIRST_EFFORT: usize = 250;
/// The same without throttle, by which tests make small programs use the reduction to the full.
const FULL_EFFORT: usize = 50_000;

/// Which reductions are wanted, or used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reductions {
    pub dead: bool,
    pub por: bool,
    pub leap: bool,
    pub symmetry: bool,
    /// Whether a reduction may stand back where it costs more than it gains.
    pub is_throttled: bool,
}

impl Reductions {
    pub const AUTO: Self = Reductions { dead: true, por: true, leap: true, symmetry: true, is_throttled: true };

    pub fn names(self) -> Vec<&'static str> {
        let all = [(self.dead, "dead"), (self.por, "por"), (self.leap, "leap"), (self.symmetry, "symmetry")];
        all.into_iter().filter(|one| one.0).map(|one| one.1).collect()
    }

    /// Those of them that are sound for a claim.
    pub fn sound_for(self, system: &System, claim: usize) -> Self {
        let kind = &system.program.claims[claim].kind;
        Reductions {
            por: self.por && stuttering::ignores_inserted_steps(system.program, kind),
            leap: self.leap && stuttering::can_follow_leaps(kind),
            symmetry: self.symmetry && Symmetry::suits(system, claim),
            ..self
        }
    }
}

/// The reductions for one set of claims, with what was learnt about the program for them.
#[derive(Default)]
pub struct Plan {
    /// Those that are sound for the claims.
    pub allowed: Reductions,
    claims: Vec<usize>,
    /// By module; `None` where nothing is ever dead.
    liveness: Vec<Option<Liveness>>,
    independence: Option<Box<Independence>>,
    leaps: bool,
    pub symmetry: Option<Box<Symmetry>>,
}

impl Plan {
    pub fn new(system: &System, claims: &[usize], wanted: Reductions) -> Self {
        let effort = if wanted.is_throttled { FIRST_EFFORT } else { FULL_EFFORT };
        let allowed =
            claims.iter().fold(Reductions { symmetry: false, ..wanted }, |all, &one| all.sound_for(system, one));
        Self::with_effort(system, claims, Reductions { symmetry: wanted.symmetry, ..allowed }, effort)
    }

    fn with_effort(system: &System, claims: &[usize], allowed: Reductions, effort: usize) -> Self {
        let program = system.program;
        let of_module = |module| allowed.dead.then(|| Liveness::of(program, module, claims)).flatten();
        let liveness: Vec<_> = (0..program.modules.len()).map(of_module).collect();
        let symmetry = allowed.symmetry.then(|| Symmetry::of(system, claims).ok().map(Box::new)).flatten();
        Plan {
            allowed: Reductions { symmetry: symmetry.is_some(), ..allowed },
            claims: claims.to_vec(),
            // Its cycle proviso singles out links, which a renaming could step round.
            independence: (allowed.por && symmetry.is_none())
                .then(|| Box::new(Independence::of(system, &liveness, claims, effort))),
            liveness,
            leaps: allowed.leap && leap::can_occur(program),
            symmetry,
        }
    }

    /// A plan that has studied more modules, at a small part of the cost of a search of so many states.
    pub fn refined(&self, system: &System, states: usize) -> Option<Self> {
        let old = self.independence.as_ref()?;
        let modules = system.program.modules.len();
        let effort = states / (16 * old.opaque_modules().max(1)).max(4 * modules);
        if old.opaque_modules() == 0 || effort < 2 * old.effort {
            return None;
        }
        let plan = Self::with_effort(system, &self.claims, self.allowed, effort);
        (plan.independence.as_ref()?.opaque_modules() < old.opaque_modules()).then_some(plan)
    }

    /// Those of the allowed reductions that can change this program's graph.
    pub fn used(&self) -> Reductions {
        Reductions {
            dead: self.liveness.iter().any(Option::is_some),
            por: self.independence.as_deref().is_some_and(Independence::can_prune),
            leap: self.leaps,
            ..self.allowed
        }
    }

    pub fn liveness(&self, module: u32) -> Option<&Liveness> {
        self.liveness.get(module as usize)?.as_ref()
    }
}

/// How many steps the partial-order reduction was shown, and how many of them it kept.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pruning {
    pub shown: u64,
    pub kept: u64,
}

/// One thread's share of the work: changes the successors that a stepper has found.
pub struct Filter<'s> {
    pruner: Option<Pruner<'s>>,
    leaper: Option<Leaper<'s>>,
    renamer: Option<Renamer<'s>>,
    /// Unset while a [`Bank`](Bank) renames the states, together with its observers'.
    pub renames: bool,
    /// A search for safety may expand any state in full.
    pub prunes: bool,
    pub pruning: Pruning,
}

impl<'s> Filter<'s> {
    /// `None` if it would change nothing.
    pub fn new(system: &'s System<'s>) -> Option<Self> {
        let independence = system.plan.independence.as_ref().filter(|found| found.can_prune());
        let pruner = independence.map(|independence| Pruner::new(system, independence));
        let leaper = system.plan.leaps.then(|| Leaper::new(system));
        let renamer = system.plan.symmetry.as_ref().map(|symmetry| Renamer::new(system, symmetry));
        let is_needed = pruner.is_some() || leaper.is_some() || renamer.is_some();
        is_needed.then_some(Filter {
            pruner,
            leaper,
            renamer,
            renames: true,
            prunes: true,
            pruning: Pruning::default(),
        })
    }

    /// Reduces the successors from `first` on, which come from `keys` as their sources say. None of those
    /// states may have a fault. Gives a bit for each state whose successor does not fit the layout.
    pub fn apply(&mut self, layout: &Layout, keys: &[u64], out: &mut Successors, first: usize) -> u64 {
        if let Some(pruner) = self.pruner.as_mut().filter(|_| self.prunes) {
            self.pruning.shown += (out.len - first) as u64;
            pruner.prune(layout, keys, out, first);
            self.pruning.kept += (out.len - first) as u64;
        }
        let too_narrow = self.leaper.as_mut().map_or(0, |leaper| leaper.leap(layout, keys, out, first));
        too_narrow | self.rename(layout, out, first)
    }

    /// The part of [`Self::apply`] that is sound even in a state with a fault.
    pub fn rename(&mut self, layout: &Layout, out: &mut Successors, first: usize) -> u64 {
        let renamer = self.renamer.as_mut().filter(|_| self.renames);
        renamer.map_or(0, |renamer| renamer.canonise_steps(layout, out, first))
    }
}
