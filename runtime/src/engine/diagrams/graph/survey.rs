//! The counts and the coverage of a graph without a watcher.

use super::Graph;
use crate::budget::Stop;
use crate::engine::diagrams::forest::{ANY, Node};
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::engine::diagrams::relation::{Aim, LocalTest, Relation};
use crate::engine::summary::ExactCounts;
use crate::model::Participant;
use crate::space::{Coverage, CoverageBits};
use fixedbitset::FixedBitSet;

pub struct Survey {
    pub counts: ExactCounts,
    pub coverage: Coverage,
    /// Those that take part in some step.
    pub participants: Vec<Participant>,
}

impl Graph<'_> {
    pub fn survey(&mut self) -> Result<Survey, Stop> {
        let has_cuts = self.relation.setting.system.program.assumptions.cuts.is_some();
        let tickable = self.tickable.clone();
        let idle = self.everywhere(&tickable, LocalTest::StaysInATick)?;
        let ageing = self.without(&tickable, &idle)?;
        let ticking = if has_cuts { self.before_a_tick(&ageing, &self.states.clone())? } else { ageing };

        let targets = if has_cuts { self.states.node() } else { ANY };
        let mut census = self.relation.census(self.live.node(), targets, Aim::Step(None))?;
        let forest = &self.relation.forest;
        let counts = ExactCounts {
            states: forest.count(self.states.node()),
            transitions: &census.steps + forest.count(ticking.node()),
            deadlocks: forest.count(self.deadlocks.node()),
        };

        // A transition has fired even if its step is then cut, or meets an error.
        if has_cuts || !self.errors.is_empty() {
            census = self.relation.census(self.states.node(), ANY, Aim::Surviving)?;
        }
        let participants = census.participants;

        let refusing = self.sources(&tickable, Aim::Refused)?;
        let refused = self.relation.refused_offers(refusing.node())?;
        let bits = CoverageBits {
            refused: refused.into_iter().map(|label| label as usize).collect(),
            ..self.local_states_in(self.states.node())
        };
        let mut coverage = Coverage::of(self.relation.setting.system, bits);
        for participant in &participants {
            coverage.instances[participant.instance as usize].fired[participant.variant.transition as usize] = true;
        }
        Ok(Survey { counts, coverage, participants })
    }

    pub fn local_states_in(&self, states: Node) -> CoverageBits {
        let Relation { forest, order, .. } = &self.relation;
        let mut reached = vec![FixedBitSet::new(); order.bottom_up().len()];
        for node in forest.descendants(states, WATCHER_LEVEL) {
            if forest.level(node) > WATCHER_LEVEL {
                let locals = forest.edges(node).iter().map(|edge| edge.value as usize);
                reached[order.instance_at(forest.level(node)) as usize].extend(locals);
            }
        }
        CoverageBits { reached, ..CoverageBits::default() }
    }
}
