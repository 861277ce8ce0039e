//! Explores a system in several orders of its instances, by turns, until one has found all states.
//!
//! A good order can be faster than a bad one by any factor, and only trying tells them apart.

use super::graph::Graph;
use super::order::Order;
use super::relation::Setting;
use super::watcher::Subject;
use crate::budget::Stop;
use num_bigint::BigUint;

/// The work of an order's first turn. A later one adds a quarter to what it has had.
const FIRST_TURN: u64 = 20_000;

/// Once all have had so much work, only the two with the most states stay.
const ELIMINATION: u64 = 1_000_000;

/// From so much work on, that counts for a third in the order with the most states. The other may yet win: a saturation
/// can find few states until just before its end.
const FAVOUR: u64 = 5_000_000;

struct Contender<'s> {
    graph: Graph<'s>,
    /// How many it has found.
    states: BigUint,
}

impl Contender<'_> {
    fn work(&self) -> u64 {
        self.graph.relation.forest.work
    }
}

pub struct Race<'s> {
    contenders: Vec<Contender<'s>>,
}

impl<'s> Race<'s> {
    pub fn new(setting: &Setting<'s>) -> Self {
        let contender =
            |order| Contender { graph: Graph::new(setting, order, Subject::Nothing), states: BigUint::ZERO };
        let contenders = Order::candidates(setting.system.program).into_iter().map(contender).collect();
        Race { contenders }
    }

    /// Gives one order a turn. Gives its graph if that is complete.
    pub fn advance(&mut self) -> Result<Option<Graph<'s>>, Stop> {
        let leader = self.leader();
        let weighted_work = |&place: &usize| {
            let work = self.contenders[place].work();
            if place == leader { work - work.saturating_sub(FAVOUR) / 3 * 2 } else { work }
        };
        let place = (0..self.contenders.len()).min_by_key(weighted_work).expect("one stays in the race");

        match self.give_a_turn(place) {
            Ok(true) => return Ok(Some(self.contenders.swap_remove(place).graph)),
            Ok(false) => {}
            Err(Stop::Memory) if self.contenders.len() > 1 => self.eliminate(),
            Err(stop) => return Err(stop),
        }
        if self.contenders.len() > 2 && self.contenders.iter().all(|one| one.work() >= ELIMINATION) {
            self.eliminate();
        }
        Ok(None)
    }

    /// Says whether it has found all states.
    fn give_a_turn(&mut self, place: usize) -> Result<bool, Stop> {
        let contender = &mut self.contenders[place];
        contender.graph.relation.forest.work_limit = contender.work() + FIRST_TURN.max(contender.work() / 4);
        let result = contender.graph.explore();
        contender.graph.relation.forest.work_limit = u64::MAX;

        if result != Err(Stop::Quota) {
            return result.map(|()| true);
        }

        let found = contender.graph.found()?;
        contender.states = contender.graph.relation.forest.count(found);
        Ok(false)
    }

    /// Each of its states for each unit of work is a sign of a good order.
    fn merit(&self, place: usize) -> BigUint {
        let contender = &self.contenders[place];
        (&contender.states << 64) / contender.work().max(1)
    }

    fn leader(&self) -> usize {
        (0..self.contenders.len()).rev().max_by_key(|&place| self.merit(place)).expect("one stays in the race")
    }

    fn eliminate(&mut self) {
        let last = (0..self.contenders.len()).rev().min_by_key(|&place| self.merit(place));
        self.contenders.remove(last.expect("there are several"));
    }

    /// The most that any order has found.
    pub fn states(&self) -> BigUint {
        self.contenders.iter().map(|contender| &contender.states).max().cloned().unwrap_or_default()
    }

    pub fn leading_graph(&mut self) -> &mut Graph<'s> {
        let leader = self.leader();
        &mut self.contenders[leader].graph
    }
}
