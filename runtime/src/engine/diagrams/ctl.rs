//! CTL on diagrams. A position is a state with the events that the watcher remembers of the last step.

use super::forest::Set;
use super::graph::{Condition, Graph, Run, Ticks};
use super::predicates::Predicates;
use super::relation::Direction::{Backwards, Forwards};
use crate::budget::Stop;
use crate::engine::ctl::{AtomValue, Positions};
use crate::model::{Participant, Path, TICK};
use std::rc::Rc;

/// For a graph without errors.
pub struct SymbolicPositions<'g, 's> {
    graph: &'g mut Graph<'s>,
    code: &'g mut Predicates<'s>,
    participants: &'g [Participant],
    /// They are worked out once an operator needs them.
    conditions: Option<Rc<[Condition]>>,
}

impl<'g, 's> SymbolicPositions<'g, 's> {
    pub fn new(graph: &'g mut Graph<'s>, code: &'g mut Predicates<'s>, participants: &'g [Participant]) -> Self {
        SymbolicPositions { graph, code, participants, conditions: None }
    }

    fn conditions(&mut self) -> Result<Rc<[Condition]>, Stop> {
        if self.conditions.is_none() {
            self.conditions = Some(self.graph.conditions(self.participants)?.into());
        }
        Ok(self.conditions.clone().unwrap_or_default())
    }

    /// By the number of ticks: the positions from which a run reaches the goal in at most so many. The last stands for
    /// all larger numbers up to the bound.
    fn nearer_than(&mut self, bound: u32, goal: &Set) -> Result<Vec<Set>, Stop> {
        let all = self.everywhere();
        let mut layers = vec![self.graph.closure(Backwards, goal, &all, Ticks::LeftOut)?];
        for _ in 0..bound {
            let last = &layers[layers.len() - 1];
            let earlier = self.graph.before_a_tick(&all, last)?;
            let earlier = self.graph.closure(Backwards, &earlier, &all, Ticks::LeftOut)?;
            let layer = self.graph.either(last, &earlier)?;
            if layer == *last {
                break;
            }
            layers.push(layer);
        }
        Ok(layers)
    }

    /// By the number of ticks: the positions from which a run stays in `kept` until at least so many have begun. The
    /// last stands for all larger numbers up to one past the bound.
    fn lasting(&mut self, bound: u32, kept: &Set) -> Result<Vec<Set>, Stop> {
        let mut layers = vec![self.everywhere()];
        for _ in 0..=bound {
            let last = &layers[layers.len() - 1];
            let ticking = self.graph.before_a_tick(kept, last)?;
            let layer = self.graph.closure(Backwards, &ticking, kept, Ticks::LeftOut)?;
            if layer == *last {
                break;
            }
            layers.push(layer);
        }
        Ok(layers)
    }

    /// Goes on through `within` up to a tick into the goal, and takes that.
    fn follow_through_a_tick(&mut self, run: &mut Run<'s>, within: &Set, goal: &Set) -> Result<(), Stop> {
        let ticking = self.graph.before_a_tick(within, goal)?;
        self.graph.follow_to(run, within, &ticking, Ticks::LeftOut)?;
        self.graph.follow_step(run, goal, |label| label == TICK)
    }
}

impl<'s> Positions for SymbolicPositions<'_, 's> {
    type Set = Set;
    type Run = Run<'s>;

    fn first(&self) -> Set {
        self.graph.first.clone()
    }

    fn everywhere(&self) -> Set {
        self.graph.states.clone()
    }

    fn nowhere(&self) -> Set {
        Set::empty()
    }

    fn is_empty(set: &Set) -> bool {
        set.is_empty()
    }

    fn both(&mut self, a: &Set, b: &Set) -> Result<Set, Stop> {
        self.graph.both(a, b)
    }

    fn either(&mut self, a: &Set, b: &Set) -> Result<Set, Stop> {
        self.graph.either(a, b)
    }

    fn not(&mut self, set: &Set) -> Result<Set, Stop> {
        self.graph.without(&self.everywhere(), set)
    }

    fn atom(&mut self, atom: usize) -> Result<AtomValue<Set>, Stop> {
        let all = self.everywhere();
        let (is_false, faults) = self.graph.exceptions(self.code, atom, &all)?;
        let exceptions = self.either(&is_false, &faults)?;
        Ok(AtomValue { holds: self.not(&exceptions)?, faults: (!faults.is_empty()).then_some(faults) })
    }

    fn exists_next(&mut self, operand: &Set) -> Result<Set, Stop> {
        self.graph.predecessors(&self.everywhere(), operand, Ticks::Included)
    }

    fn exists_until(&mut self, meanwhile: &Set, goal: &Set) -> Result<Set, Stop> {
        self.graph.closure(Backwards, goal, meanwhile, Ticks::Included)
    }

    fn exists_always(&mut self, kept: &Set) -> Result<Set, Stop> {
        let conditions = self.conditions()?;
        let hull = self.graph.fair_hull(kept, &conditions)?;
        self.exists_until(kept, &hull)
    }

    fn exists_within(&mut self, bound: u32, goal: &Set) -> Result<Set, Stop> {
        Ok(self.nearer_than(bound, goal)?.pop().expect("there is one for no ticks"))
    }

    fn outlasts(&mut self, bound: u32, kept: &Set) -> Result<Set, Stop> {
        Ok(self.lasting(bound, kept)?.pop().expect("there is one for no ticks"))
    }

    fn successors(&mut self, from: &Set) -> Result<Set, Stop> {
        let with_cut_ones = self.graph.successors(from, Ticks::Included)?;
        self.both(&with_cut_ones, &self.everywhere())
    }

    fn reached(&mut self, from: &Set, through: &Set) -> Result<Set, Stop> {
        let seeds = self.both(from, through)?;
        let passed = self.graph.closure(Forwards, &seeds, through, Ticks::Included)?;
        let later = self.successors(&passed)?;
        self.either(from, &later)
    }

    fn run_to(&mut self, goal: &Set) -> Result<Option<Run<'s>>, Stop> {
        self.graph.run_to(goal)
    }

    fn ends_in(&self, run: &Run<'s>, set: &Set) -> bool {
        self.graph.ends_in(run, set)
    }

    fn follow_next(&mut self, run: &mut Run<'s>, goal: &Set) -> Result<(), Stop> {
        self.graph.follow_step(run, goal, |_| true)
    }

    fn follow_until(&mut self, run: &mut Run<'s>, meanwhile: &Set, goal: &Set) -> Result<bool, Stop> {
        self.graph.follow_to(run, meanwhile, goal, Ticks::Included)
    }

    fn follow_fair_lasso(&mut self, run: &mut Run<'s>, kept: &Set) -> Result<(), Stop> {
        let conditions = self.conditions()?;
        let hull = self.graph.fair_hull(kept, &conditions)?;
        self.follow_until(run, kept, &hull)?;
        self.graph.follow_fair_loop(run, &hull, &conditions)
    }

    fn follow_fastest(&mut self, run: &mut Run<'s>, bound: u32, goal: &Set) -> Result<(), Stop> {
        let all = self.everywhere();
        let layers = self.nearer_than(bound, goal)?;
        let ticks = layers.partition_point(|layer| !self.graph.ends_in(run, layer));
        for nearer in layers[..ticks].iter().rev() {
            self.follow_through_a_tick(run, &all, nearer)?;
        }
        self.graph.follow_to(run, &all, goal, Ticks::LeftOut)?;
        Ok(())
    }

    fn follow_past_deadline(&mut self, run: &mut Run<'s>, bound: u32, kept: &Set) -> Result<(), Stop> {
        let layers = self.lasting(bound, kept)?;
        for ticks_left in (0..=bound as usize).rev() {
            self.follow_through_a_tick(run, kept, &layers[ticks_left.min(layers.len() - 1)])?;
        }
        Ok(())
    }

    fn path_of(run: Run<'s>) -> Path {
        run.path
    }
}
