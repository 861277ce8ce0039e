//! Finds a route between two sets of states. Rings grow from the one until they meet the other, and are then gone
//! through backwards.

use super::{Graph, Ticks};
use crate::budget::Stop;
use crate::engine::diagrams::forest::{Collecting, Level, Set};
use crate::engine::diagrams::order::WATCHER_LEVEL;

/// Rings of one step each give a shortest route, but their diagrams may be huge. So much work is spent on trying, and
/// so much more for each level of each ring.
const WORK_FOR_A_SHORTEST_ROUTE: u64 = 500_000;
const WORK_FOR_A_LEVEL: u64 = 100;

/// The value at each level, from the watcher's up.
pub type State = Vec<u32>;

#[derive(Clone, Copy)]
pub struct Wanted<'w> {
    pub starts: &'w Set,
    /// All states of the route but its last lie in here.
    pub within: &'w Set,
    pub goal: &'w Set,
    pub ticks: Ticks,
}

enum Attempt {
    Found(Vec<State>),
    Unreachable,
    TooCostly,
}

/// A union of many sets, in a few parts of very different sizes. Adding a small set to one large node would copy all its
/// edges each time.
#[derive(Default)]
struct Pile {
    parts: Vec<Set>,
    added: usize,
}

impl Pile {
    fn add(&mut self, graph: &mut Graph, set: &Set) -> Result<(), Stop> {
        self.added += 1;
        let mut part = set.clone();
        for _ in 0..self.added.trailing_zeros() {
            part = graph.either(&part, &self.parts.pop().expect("it has a part for each bit of the count"))?;
        }
        self.parts.push(part);
        Ok(())
    }

    fn take_from(&self, graph: &mut Graph, set: Set) -> Result<Set, Stop> {
        self.parts.iter().try_fold(set, |rest, part| graph.without(&rest, part))
    }
}

impl Graph<'_> {
    pub(super) fn only_state(&mut self, state: &State) -> Result<Set, Stop> {
        self.set(|relation| relation.forest.product(state.chunks(1)))
    }

    fn any_state_of(&self, set: &Set) -> State {
        let mut state: State = self.relation.forest.least_tuple(set.node()).map(|(_, value)| value).collect();
        state.reverse();
        state
    }

    /// Each of its states has a step to the next. `None` if there is no such route.
    pub(super) fn route(&mut self, wanted: Wanted) -> Result<Option<Vec<State>>, Stop> {
        let at_once = self.both(wanted.starts, wanted.goal)?;
        if !at_once.is_empty() {
            return Ok(Some(vec![self.any_state_of(&at_once)]));
        }
        if wanted.goal.is_empty() {
            return Ok(None);
        }
        match self.shortest_route(wanted)? {
            Attempt::Found(route) => Ok(Some(route)),
            Attempt::Unreachable => Ok(None),
            Attempt::TooCostly => self.chained_route(wanted),
        }
    }

    fn shortest_route(&mut self, wanted: Wanted) -> Result<Attempt, Stop> {
        if self.relation.setting.collecting == Collecting::Often {
            return Ok(Attempt::TooCostly);
        }
        let mut enough = self.relation.forest.work + WORK_FOR_A_SHORTEST_ROUTE;
        let mut rings = Vec::new();
        let mut seen = Pile::default();
        let mut ring = self.both(wanted.starts, wanted.within)?;

        while !ring.is_empty() {
            enough += WORK_FOR_A_LEVEL * u64::from(self.relation.order.root_level());
            if self.relation.forest.work > enough {
                return Ok(Attempt::TooCostly);
            }
            let later = self.successors(&ring, wanted.ticks)?;
            seen.add(self, &ring)?;
            rings.push(ring);

            let arrived = self.both(&later, wanted.goal)?;
            if !arrived.is_empty() {
                return self.trace_back(&rings, &arrived, wanted.ticks).map(Attempt::Found);
            }
            let allowed = self.both(&later, wanted.within)?;
            ring = seen.take_from(self, allowed)?;
        }
        Ok(Attempt::Unreachable)
    }

    /// Each ring adds the steps of one level to the one before it. Such sets stay much smaller.
    fn chained_route(&mut self, wanted: Wanted) -> Result<Option<Vec<State>>, Stop> {
        let tops = (WATCHER_LEVEL + 1..=self.relation.order.root_level()).map(Some);
        let the_tick = (wanted.ticks == Ticks::Included).then_some(None);
        let sweep: Vec<Option<Level>> = tops.chain(the_tick).collect();

        let mut rings = vec![self.both(wanted.starts, wanted.within)?];
        let mut in_vain = 0;
        for &top in sweep.iter().cycle() {
            let last = rings[rings.len() - 1].clone();
            let later = match top {
                Some(_) => self.set(|relation| relation.successors(last.node(), top))?,
                None => self.after_a_tick(&last)?,
            };
            let arrived = self.both(&later, wanted.goal)?;
            if !arrived.is_empty() {
                return self.trace_back(&rings, &arrived, wanted.ticks).map(Some);
            }

            let allowed = self.both(&later, wanted.within)?;
            let ring = self.either(&last, &allowed)?;
            in_vain = if ring == last { in_vain + 1 } else { 0 };
            if in_vain == sweep.len() {
                break;
            }
            rings.extend((ring != last).then_some(ring));
        }
        Ok(None)
    }

    /// `arrived` follows the last ring. Each state of a ring is in the ring before it, or follows one that is.
    fn trace_back(&mut self, mut rings: &[Set], arrived: &Set, ticks: Ticks) -> Result<Vec<State>, Stop> {
        let mut route = vec![self.any_state_of(arrived)];
        while let [earlier @ .., ring] = rings {
            let target = self.only_state(&route[route.len() - 1])?;
            let mut sources = self.predecessors(ring, &target, ticks)?;

            // Where rings include each other, it goes as far back as one step can.
            rings = earlier;
            while let [earlier @ .., ring] = rings {
                let also_there = self.both(&sources, ring)?;
                if also_there.is_empty() {
                    break;
                }
                sources = also_there;
                rings = earlier;
            }
            route.push(self.any_state_of(&sources));
        }
        route.reverse();
        Ok(route)
    }
}
