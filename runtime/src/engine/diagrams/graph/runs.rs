//! Single runs through a graph.
//!
//! Sets are grown backwards from a goal until they meet the run's end. The run then goes down through these rings, by
//! steps that the explicit stepper gives.

use super::{Graph, Ticks};
use crate::budget::Stop;
use crate::engine::diagrams::forest::{Collecting, Level, Set};
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::engine::diagrams::relation::Aim;
use crate::model::{LabelId, LocalId, Path, START, TICK};
use crate::space::{Caches, Stepper};

/// Rings of one step each give a shortest run, but their diagrams may be huge. So much work is spent on trying.
const WORK_FOR_A_SHORTEST_RUN: u64 = 500_000;

const PROMISED: &str = "a step that the diagrams promise";

#[derive(Clone, Copy)]
struct State<'l> {
    locals: &'l [LocalId],
    watch: u32,
}

struct Step {
    label: LabelId,
    locals: Vec<LocalId>,
    watch: u32,
}

impl Step {
    fn target(&self) -> State<'_> {
        State { locals: &self.locals, watch: self.watch }
    }
}

pub struct Run<'s> {
    pub path: Path,
    /// By position: the watcher's value.
    watches: Vec<u32>,
    stepper: Stepper<'s>,
}

impl Run<'_> {
    fn state(&self, position: usize) -> State<'_> {
        State { locals: &self.path.states[position], watch: self.watches[position] }
    }

    fn push(&mut self, step: Step) {
        self.path.push(step.label, step.locals);
        self.watches.push(step.watch);
    }
}

impl<'s> Graph<'s> {
    fn value_at(&self, state: State, level: Level) -> u32 {
        if level == WATCHER_LEVEL { state.watch } else { state.locals[self.relation.order.instance_at(level) as usize] }
    }

    fn contains(&self, set: &Set, state: State) -> bool {
        self.relation.forest.contains(set.node(), |level| self.value_at(state, level))
    }

    pub fn is_at(&self, run: &Run, position: usize, set: &Set) -> bool {
        self.contains(set, run.state(position))
    }

    pub fn ends_in(&self, run: &Run, set: &Set) -> bool {
        self.is_at(run, run.path.length(), set)
    }

    /// The set of just the state at one position.
    pub fn only(&mut self, run: &Run, position: usize) -> Result<Set, Stop> {
        let levels = WATCHER_LEVEL..=self.relation.order.root_level();
        let values: Vec<u32> = levels.map(|level| self.value_at(run.state(position), level)).collect();
        self.set(|relation| relation.forest.product(values.chunks(1)))
    }

    /// From a first state. `None` if the goal is empty.
    pub fn run_to(&mut self, goal: &Set) -> Result<Option<Run<'s>>, Stop> {
        let first = self.first.clone();
        let Some(rings) = self.rings(&first, &self.live.clone(), goal, Ticks::Included)? else { return Ok(None) };
        let starts = self.both(&first, &rings[rings.len() - 1])?;

        let order = &self.relation.order;
        let mut start = Step { label: START, locals: vec![0; order.bottom_up().len()], watch: 0 };
        for (level, value) in self.relation.forest.least_tuple(starts.node()) {
            match level {
                WATCHER_LEVEL => start.watch = value,
                _ => start.locals[order.instance_at(level) as usize] = value,
            }
        }

        let setting = &self.relation.setting;
        let stepper = Stepper::new(setting.system, &setting.dead, Caches::FOR_SINGLE_RUNS);
        let mut run = Run { path: Path::default(), watches: Vec::new(), stepper };
        run.push(start);
        self.descend(&mut run, &rings, Ticks::Included)?;
        Ok(Some(run))
    }

    /// Extends a run to the goal, through states of `within`. Leaves it as it is if there is no such way.
    pub fn follow_to(&mut self, run: &mut Run<'s>, within: &Set, goal: &Set, ticks: Ticks) -> Result<bool, Stop> {
        let end = self.only(run, run.path.length())?;
        let Some(rings) = self.rings(&end, within, goal, ticks)? else { return Ok(false) };
        self.descend(run, &rings, ticks)?;
        Ok(true)
    }

    /// Extends a run by one step, which it must have.
    pub fn follow_step(
        &mut self,
        run: &mut Run<'s>,
        goal: &Set,
        is_wanted: impl Fn(LabelId) -> bool,
    ) -> Result<(), Stop> {
        let mut steps = self.steps_from_the_end(run)?.into_iter();
        run.push(steps.find(|step| is_wanted(step.label) && self.contains(goal, step.target())).expect(PROMISED));
        Ok(())
    }

    fn steps_from_the_end(&mut self, run: &mut Run<'s>) -> Result<Vec<Step>, Stop> {
        let end = run.path.length();
        let (arrivals, _) = run.stepper.steps_from(&run.path.states[end])?;
        self.relation.forest.spend(arrivals.len())?;

        let mut steps = Vec::new();
        for (label, locals) in arrivals {
            for watch in self.relation.watcher.step(run.watches[end], label, &locals) {
                steps.push(Step { label, locals: locals.clone(), watch });
            }
        }
        Ok(steps)
    }

    /// Sets that grow from the goal until one has a start. Each state of a ring has a step into the ring before it,
    /// unless it is there already. `None` if no start reaches the goal.
    fn rings(&mut self, starts: &Set, within: &Set, goal: &Set, ticks: Ticks) -> Result<Option<Vec<Set>>, Stop> {
        let allowance = match self.relation.setting.collecting {
            Collecting::Seldom => WORK_FOR_A_SHORTEST_RUN,
            Collecting::Often => 0,
        };
        let enough = self.relation.forest.work + allowance;

        let mut rings = vec![goal.clone()];
        loop {
            let last = rings[rings.len() - 1].clone();
            if !self.both(&last, starts)?.is_empty() {
                return Ok(Some(rings));
            }
            if self.relation.forest.work >= enough {
                return self.chained_rings(starts, within, goal, ticks);
            }
            let before = self.predecessors(within, &last, ticks)?;
            if !self.add_ring(&mut rings, &before)? {
                return Ok(None);
            }
        }
    }

    /// The same, with the steps of one level in each ring. Such sets stay much smaller.
    fn chained_rings(
        &mut self,
        starts: &Set,
        within: &Set,
        goal: &Set,
        ticks: Ticks,
    ) -> Result<Option<Vec<Set>>, Stop> {
        let tops = (WATCHER_LEVEL + 1..=self.relation.order.root_level()).map(Some);
        let the_tick = (ticks == Ticks::Included).then_some(None);
        let sweep: Vec<Option<Level>> = tops.chain(the_tick).collect();

        let mut rings = vec![goal.clone()];
        let mut in_vain = 0;
        for &top in sweep.iter().cycle() {
            let last = rings[rings.len() - 1].clone();
            let before = match top {
                Some(_) => {
                    self.set(|relation| relation.predecessors(within.node(), last.node(), Aim::Step(None), top))?
                }
                None => self.before_a_tick(within, &last)?,
            };
            if !self.both(&before, starts)?.is_empty() {
                self.add_ring(&mut rings, &before)?;
                return Ok(Some(rings));
            }

            in_vain = if self.add_ring(&mut rings, &before)? { 0 } else { in_vain + 1 };
            if in_vain == sweep.len() {
                break;
            }
        }
        Ok(None)
    }

    /// Says whether it is larger than the last.
    fn add_ring(&mut self, rings: &mut Vec<Set>, more: &Set) -> Result<bool, Stop> {
        let last = &rings[rings.len() - 1];
        let ring = self.either(last, more)?;
        let is_larger = ring != *last;
        rings.extend(is_larger.then_some(ring));
        Ok(is_larger)
    }

    /// Each step goes as far inwards as any.
    fn descend(&mut self, run: &mut Run<'s>, rings: &[Set], ticks: Ticks) -> Result<(), Stop> {
        let mut ring = rings.len() - 1;
        while ring > 0 {
            let mut best = None;
            for step in self.steps_from_the_end(run)? {
                let is_allowed = ticks == Ticks::Included || step.label != TICK;
                if is_allowed && ring > 0 && self.contains(&rings[ring - 1], step.target()) {
                    ring = rings[..ring].partition_point(|ring| !self.contains(ring, step.target()));
                    best = Some(step);
                }
            }
            run.push(best.expect(PROMISED));
        }
        Ok(())
    }
}
