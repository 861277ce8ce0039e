//! Searches that run to their end, on any engine.

use super::from_runtime::{counts_from, outcome_from, reductions_from, stop_from};
use super::ranks::{Rank, RankDeadline};
use super::to_runtime::{budget_of, method_of, options_of};
use crate::engines::{Configuration, Engine, Reductions};
use crate::network::on_ranks;
use crate::outcome::{Exploration, Outcome};
use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::Program;
use rendez_runtime::engine::Method;
use rendez_runtime::model::System;
use rendez_runtime::{reduce, verify};

/// Counts the system's own graph.
pub fn explore(program: &Program, configuration: &Configuration) -> Exploration {
    let found = match configuration.engine {
        Engine::Partitioned { ranks } => {
            let mut by_rank = on_ranks(ranks, |endpoint| {
                let rank = Rank::new(endpoint, configuration, None);
                let system = System::new(program, &rank.budget);
                verify::explore(&system, &rank.options, Method::Partitioned(&rank))
            });
            by_rank.swap_remove(0)
        }
        engine => {
            let budget = budget_of(configuration.memory);
            let system = System::new(program, &budget);
            verify::explore(&system, &options_of(configuration), method_of(engine))
        }
    };

    let hit_depth_limit = found.loss.is_some_and(|loss| loss.depth_limit.is_some());
    Exploration { counts: counts_from(found.counts), stop: found.counts.stop.map(stop_from), hit_depth_limit }
}

/// Verifies one program, as often as asked.
pub struct Verifier<'p> {
    pub(super) program: &'p Program,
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
        let report = verify::verify(&system, &options_of(configuration), method_of(configuration.engine));
        outcome_from(self.program, &report, configuration)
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
            outcome_from(self.program, &report, configuration)
        })
    }
}

/// By claim, the reductions that are sound for it.
pub fn sound_reductions(program: &Program) -> Vec<Reductions> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let sound_for = |claim| reductions_from(reduce::Reductions::ALL.sound_for(&system, &[claim]));
    (0..program.claims.len()).map(sound_for).collect()
}
