//! Fair cycles, by the fixpoint of Emerson and Lei, with strong fairness as Kesten, Pnueli and Raviv add it.

use super::{Graph, Run, Ticks};
use crate::budget::Stop;
use crate::bytecode::Fairness;
use crate::engine::diagrams::forest::Set;
use crate::engine::diagrams::relation::{Aim, Direction};
use crate::engine::diagrams::watcher::Watch;
use crate::model::Participant;

/// A fair cycle that has a state which demands it also has a state that supplies it, or a step that does.
pub struct Condition {
    demanded_in: Set,
    supplied_in: Set,
    supplied_by: Option<Participant>,
}

/// What the loop that is being built has shown of one condition.
#[derive(Clone, Copy, Default)]
struct Standing {
    is_demanded: bool,
    is_supplied: bool,
}

fn has_bit(words: &[u64], bit: usize) -> bool {
    words[bit / 64] >> (bit % 64) & 1 == 1
}

impl<'s> Graph<'s> {
    /// One for each fair participant, and for each acceptance mark of the watcher's monitor.
    pub fn conditions(&mut self, participants: &[Participant]) -> Result<Vec<Condition>, Stop> {
        let live = self.live.clone();
        let mut conditions = self.conditions_of_marks()?;
        for &participant in participants {
            let Some(fairness) = self.relation.setting.system.transition(participant).fairness else { continue };
            let enabled = self.sources(&live, Aim::Enabled(participant))?;
            let (demanded_in, supplied_in) = match fairness {
                Fairness::Weak => (live.clone(), self.without(&live, &enabled)?),
                Fairness::Strong => (enabled, Set::empty()),
            };
            conditions.push(Condition { demanded_in, supplied_in, supplied_by: Some(participant) });
        }
        Ok(conditions)
    }

    fn conditions_of_marks(&mut self) -> Result<Vec<Condition>, Stop> {
        let watcher = &self.relation.watcher;
        let Some(monitor) = &watcher.monitor else { return Ok(Vec::new()) };
        let marks = monitor.mark_count();
        let conditional = monitor.conditional_marks();

        let mut demands_and_earnings = hashbrown::HashMap::new();
        for (_, watch) in watcher.watches() {
            let mut demanded = vec![0; marks.div_ceil(64).max(1)];
            let mut earned = demanded.clone();
            if let Watch::Following(edge, _) = watch {
                monitor.demand(edge.state, &mut demanded);
                monitor.earn(edge.marks, &mut earned);
            }
            demands_and_earnings.insert(watch.clone(), (demanded, earned));
        }

        let mut conditions = Vec::new();
        for mark in 0..marks {
            let is_always_demanded = !conditional.contains(&mark);
            let demands = |watch: &Watch| is_always_demanded || has_bit(&demands_and_earnings[watch].0, mark);
            conditions.push(Condition {
                demanded_in: self.watching(demands)?,
                supplied_in: self.watching(|watch| has_bit(&demands_and_earnings[watch].1, mark))?,
                supplied_by: None,
            });
        }
        Ok(conditions)
    }

    /// The states of a set that supply a condition, or have a step within the set that does.
    fn suppliers(&mut self, states: &Set, condition: &Condition) -> Result<Set, Stop> {
        let in_a_state = self.both(states, &condition.supplied_in)?;
        if condition.supplied_by.is_none() {
            return Ok(in_a_state);
        }
        let aim = Aim::Step(condition.supplied_by);
        let by_a_step = self.set(|relation| relation.predecessors(states.node(), states.node(), aim))?;
        self.either(&in_a_state, &by_a_step)
    }

    /// A subset that has all the fair cycles of a set, and from each state of which one can be reached within it.
    pub fn fair_hull(&mut self, states: &Set, conditions: &[Condition]) -> Result<Set, Stop> {
        let mut hull = states.clone();
        loop {
            let before = hull.clone();
            for condition in conditions {
                let suppliers = self.suppliers(&hull, condition)?;
                let supplied = self.closure(Direction::Backwards, &suppliers, &hull, Ticks::Included)?;
                let undemanding = self.without(&hull, &condition.demanded_in)?;
                hull = self.either(&supplied, &undemanding)?;
            }
            hull = self.without_dead_ends(hull)?;
            if hull == before || hull.is_empty() {
                return Ok(hull);
            }
        }
    }

    fn without_dead_ends(&mut self, mut states: Set) -> Result<Set, Stop> {
        loop {
            let with_a_step = self.predecessors(&states, &states, Ticks::Included)?;
            if with_a_step == states {
                return Ok(states);
            }
            states = with_a_step;
        }
    }

    /// Ends a run, which has come into a hull, with a fair loop.
    ///
    /// It meets one condition after the other, and then goes back. Where it cannot, it has left a component for a lower
    /// one, and begins the loop anew. In a lowest component nothing can fail.
    pub fn follow_fair_loop(&mut self, run: &mut Run<'s>, hull: &Set, conditions: &[Condition]) -> Result<(), Stop> {
        while !self.try_fair_loop(run, hull, conditions)? {}
        run.path.tighten();
        Ok(())
    }

    fn try_fair_loop(&mut self, run: &mut Run<'s>, hull: &Set, conditions: &[Condition]) -> Result<bool, Stop> {
        let system = self.relation.setting.system;
        let takes_part = |participant, label| system.label(label).participants.contains(&participant);

        let start = run.path.length();
        let entry = self.end_of(run)?;
        let mut standings = vec![Standing::default(); conditions.len()];
        let mut assessed = start;
        loop {
            for position in assessed..=run.path.length() {
                for (standing, condition) in standings.iter_mut().zip(conditions).filter(|(one, _)| !one.is_supplied) {
                    let is_taken = |participant| position > start && takes_part(participant, run.path.labels[position]);
                    standing.is_demanded |= self.is_at(run, position, &condition.demanded_in);
                    standing.is_supplied |= self.is_at(run, position, &condition.supplied_in)
                        || condition.supplied_by.is_some_and(is_taken);
                }
            }
            assessed = run.path.length() + 1;

            if let Some(unmet) = standings.iter().position(|one| one.is_demanded && !one.is_supplied) {
                let condition = &conditions[unmet];
                let suppliers = self.suppliers(hull, condition)?;
                if !self.follow_to(run, hull, &suppliers, Ticks::Included)? {
                    return Ok(false);
                }
                if let Some(participant) = condition.supplied_by
                    && !self.ends_in(run, &condition.supplied_in)
                {
                    self.follow_step(run, hull, |label| takes_part(participant, label))?;
                }
            } else if run.path.length() == start {
                let before_entry = self.predecessors(hull, &entry, Ticks::Included)?;
                let is_on_a_cycle = self.follow_to(run, hull, &before_entry, Ticks::Included)?;
                self.follow_step(run, if is_on_a_cycle { &entry } else { hull }, |_| true)?;
                if !is_on_a_cycle {
                    return Ok(false);
                }
            } else if self.ends_in(run, &entry) {
                run.path.cycle = Some(start);
                return Ok(true);
            } else if !self.follow_to(run, hull, &entry, Ticks::Included)? {
                return Ok(false);
            }
        }
    }
}
