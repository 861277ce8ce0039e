//! Single runs through a graph. The diagrams give their states, and the explicit stepper gives their steps.

use super::routes::{State, Wanted};
use super::{Graph, Ticks};
use crate::budget::Stop;
use crate::engine::diagrams::forest::Set;
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::model::{LabelId, LocalId, Path, START, TICK};
use crate::space::{Caches, Stepper};

pub struct Run<'s> {
    pub path: Path,
    /// By position: the watcher's value.
    watches: Vec<u32>,
    stepper: Stepper<'s>,
}

impl<'s> Graph<'s> {
    fn state_of(&self, locals: &[LocalId], watch: u32) -> State {
        let of_instances = self.relation.order.bottom_up().iter().map(|&instance| locals[instance as usize]);
        std::iter::once(watch).chain(of_instances).collect()
    }

    fn locals_in(&self, state: &State) -> Vec<LocalId> {
        let levels = (0..state.len() as u32 - 1).map(|instance| self.relation.order.level_of(instance));
        levels.map(|level| state[(level - WATCHER_LEVEL) as usize]).collect()
    }

    fn contains(&self, set: &Set, locals: &[LocalId], watch: u32) -> bool {
        let order = &self.relation.order;
        let value_at = |level| if level == WATCHER_LEVEL { watch } else { locals[order.instance_at(level) as usize] };
        self.relation.forest.contains(set.node(), value_at)
    }

    pub fn is_at(&self, run: &Run, position: usize, set: &Set) -> bool {
        self.contains(set, &run.path.states[position], run.watches[position])
    }

    pub fn ends_in(&self, run: &Run, set: &Set) -> bool {
        self.is_at(run, run.path.length(), set)
    }

    /// The set of just its last state.
    pub fn end_of(&mut self, run: &Run) -> Result<Set, Stop> {
        let end = run.path.length();
        self.only_state(&self.state_of(&run.path.states[end], run.watches[end]))
    }

    /// From a first state. `None` if the goal is empty.
    pub fn run_to(&mut self, goal: &Set) -> Result<Option<Run<'s>>, Stop> {
        let ticks = Ticks::Included;
        let wanted = Wanted { starts: &self.first.clone(), within: &self.live.clone(), goal, ticks };
        let Some(route) = self.route(wanted)? else { return Ok(None) };

        let setting = &self.relation.setting;
        let stepper = Stepper::new(setting.system, &setting.dead, Caches::FOR_SINGLE_RUNS);
        let mut run = Run { path: Path::default(), watches: vec![route[0][0]], stepper };
        run.path.push(START, self.locals_in(&route[0]));
        self.follow_route(&mut run, &route, ticks)?;
        Ok(Some(run))
    }

    /// Extends a run to the goal, through states of `within`. Leaves it as it is if there is no such way.
    pub fn follow_to(&mut self, run: &mut Run<'s>, within: &Set, goal: &Set, ticks: Ticks) -> Result<bool, Stop> {
        let starts = &self.end_of(run)?;
        let Some(route) = self.route(Wanted { starts, within, goal, ticks })? else { return Ok(false) };
        self.follow_route(run, &route, ticks)?;
        Ok(true)
    }

    fn follow_route(&mut self, run: &mut Run<'s>, route: &[State], ticks: Ticks) -> Result<(), Stop> {
        for state in &route[1..] {
            let goal = self.only_state(state)?;
            self.follow_step(run, &goal, |label| ticks == Ticks::Included || label != TICK)?;
        }
        Ok(())
    }

    /// Extends a run by one step, which it must have.
    pub fn follow_step(
        &mut self,
        run: &mut Run<'s>,
        goal: &Set,
        is_wanted: impl Fn(LabelId) -> bool,
    ) -> Result<(), Stop> {
        let end = run.path.length();
        let (arrivals, _) = run.stepper.steps_from(&run.path.states[end])?;
        self.relation.forest.spend(arrivals.len())?;

        for (label, locals) in arrivals.into_iter().filter(|&(label, _)| is_wanted(label)) {
            let watches = self.relation.watcher.step(run.watches[end], label, (0..).zip(locals.iter().copied()));
            if let Some(watch) = watches.into_iter().find(|&watch| self.contains(goal, &locals, watch)) {
                run.path.push(label, locals);
                run.watches.push(watch);
                return Ok(());
            }
        }
        unreachable!("the stepper has each step that the diagrams have")
    }
}
