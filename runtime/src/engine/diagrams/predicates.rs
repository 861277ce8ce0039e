//! Evaluates a claim's atoms on whole sets of states.
//!
//! A set is first reduced to what the code can see of it. The code runs until it is about to read an instance. The set is
//! then split by what it would find there, and each part goes on by itself. Parts that come to the same pause are united
//! again. So the code runs only for states of the set, and reaches exactly the notes that it would for each of them.

use super::forest::{EMPTY, Forest, Level, Node};
use super::order::{Order, WATCHER_LEVEL};
use super::views::Views;
use crate::budget::Stop;
use crate::bytecode::Atoms;
use crate::claims::{Hop, Pause, PausingCode};
use crate::model::{LocalId, System};
use crate::vm::{Event, FUEL};
use foldhash::fast::FixedState;
use hashbrown::HashSet;
use indexmap::IndexMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The pauses of one evaluation may hold so many registers.
const MOST_CELLS: usize = 1 << 24;

/// Where an atom is false, and where it cannot be evaluated. It holds in the rest of the set.
#[derive(Clone, Copy)]
pub struct Exceptions {
    pub is_false: Node,
    pub faults: Node,
}

/// One atom, on some states that were entered with these events.
#[derive(Clone, Copy)]
pub struct Question<'e> {
    pub atom: usize,
    pub states: Node,
    pub events: &'e [Event],
}

/// What becomes of some states in one hop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fate {
    True,
    False,
    Faults,
    /// At the pause with this number.
    Waits(usize),
}

/// The states that wait at one pause.
struct Waiting {
    states: Node,
    /// The most that any of them has used.
    fuel: u32,
}

struct Evaluation {
    pauses: IndexMap<Pause, Waiting, FixedState>,
    /// The pauses with the least fuel used go first, so that those which lag behind can catch up and be united.
    agenda: BinaryHeap<Reverse<(u32, usize)>>,
    found: Exceptions,
}

impl Evaluation {
    /// `None` if it takes a plain evaluation to go on.
    fn fate_of(&mut self, hop: Hop, fuel: u32) -> Option<Fate> {
        Some(match hop {
            // Only a plain evaluation tells which states run out of fuel.
            _ if fuel > FUEL / 2 => return None,
            Hop::Unfit => return None,
            Hop::Yields(true) => Fate::True,
            Hop::Yields(false) => Fate::False,
            Hop::Faults => Fate::Faults,
            Hop::Pauses(pause) if self.pauses.len() * pause.frame.len() > MOST_CELLS => return None,
            Hop::Pauses(pause) => {
                let entry = self.pauses.entry(pause);
                let number = entry.index();
                let waiting = entry.or_insert(Waiting { states: EMPTY, fuel });
                waiting.fuel = waiting.fuel.max(fuel);
                Fate::Waits(number)
            }
        })
    }

    fn add(&mut self, forest: &mut Forest, fate: Fate, states: Node) -> Result<(), Stop> {
        let set = match fate {
            Fate::True => return Ok(()),
            Fate::False => &mut self.found.is_false,
            Fate::Faults => &mut self.found.faults,
            Fate::Waits(number) => {
                let waiting = &mut self.pauses[number];
                if waiting.states == EMPTY {
                    self.agenda.push(Reverse((waiting.fuel, number)));
                }
                &mut waiting.states
            }
        };
        *set = forest.union(*set, states)?;
        Ok(())
    }
}

pub struct Predicates<'s> {
    code: PausingCode<'s>,
    pub views: Views<'s>,
}

impl<'s> Predicates<'s> {
    pub fn new(system: &'s System<'s>, atoms: &'s Atoms) -> Self {
        Predicates { code: PausingCode::new(system, atoms), views: Views::new(system, [&atoms.code]) }
    }

    pub fn notes(&self) -> &[bool] {
        &self.code.vm.notes
    }

    /// The states must have a level for each instance that the code reads.
    pub fn evaluate(&mut self, forest: &mut Forest, order: &Order, question: Question) -> Result<Exceptions, Stop> {
        let seen = forest.rename(question.states, |level, value| self.view_at(order, level, value))?;
        let about_views = Question { states: seen, ..question };
        let found = match self.evaluate_by_pauses(forest, order, about_views)? {
            Some(found) => found,
            None => self.evaluate_one_by_one(forest, order, about_views)?,
        };

        let mut states_of =
            |views| forest.select(question.states, views, |level, value| self.view_at(order, level, value));
        Ok(Exceptions { is_false: states_of(found.is_false)?, faults: states_of(found.faults)? })
    }

    fn view_at(&mut self, order: &Order, level: Level, value: u32) -> u32 {
        let instance = (level > WATCHER_LEVEL).then(|| order.instance_at(level));
        instance
            .filter(|&instance| self.views.reads(instance))
            .map_or(0, |instance| self.views.representative(instance, value))
    }

    /// `None` if the code is not fit for that.
    fn evaluate_by_pauses(
        &mut self,
        forest: &mut Forest,
        order: &Order,
        question: Question,
    ) -> Result<Option<Exceptions>, Stop> {
        let found = Exceptions { is_false: EMPTY, faults: EMPTY };
        if question.states == EMPTY {
            return Ok(Some(found));
        }
        let mut evaluation = Evaluation { pauses: IndexMap::default(), agenda: BinaryHeap::new(), found };

        let hop = self.code.start(question.atom, question.events);
        let Some(fate) = evaluation.fate_of(hop, self.code.vm.fuel_used()) else { return Ok(None) };
        evaluation.add(forest, fate, question.states)?;

        let mut resumed = HashSet::new();
        while let Some(Reverse((_, number))) = evaluation.agenda.pop() {
            let (pause, waiting) = evaluation.pauses.get_index_mut(number).expect("it has a number");
            let pause = pause.clone();
            let fuel = waiting.fuel;
            let states = std::mem::replace(&mut waiting.states, EMPTY);
            let is_endless = !resumed.insert((number, states));
            if is_endless {
                return Ok(None);
            }

            let level = order.level_of(pause.instance);

            let mut by_fate = IndexMap::<Fate, Vec<LocalId>, FixedState>::default();
            for local in forest.values_at(states, level) {
                forest.spend(1)?;
                let hop = self.code.resume(&pause, local, question.events);
                let Some(fate) = evaluation.fate_of(hop, fuel + self.code.vm.fuel_used()) else { return Ok(None) };
                by_fate.entry(fate).or_default().push(local);
            }

            for (&fate, locals) in by_fate.iter().filter(|&(&fate, _)| fate != Fate::True) {
                let part = match by_fate.len() {
                    1 => states,
                    _ => forest.filter(states, level, |local| locals.binary_search(&local).is_ok())?,
                };
                evaluation.add(forest, fate, part)?;
            }
        }
        Ok(Some(evaluation.found))
    }

    fn evaluate_one_by_one(
        &mut self,
        forest: &mut Forest,
        order: &Order,
        question: Question,
    ) -> Result<Exceptions, Stop> {
        let mut found = Exceptions { is_false: EMPTY, faults: EMPTY };
        let mut locals = vec![0; order.bottom_up().len()];
        let mut left = question.states;
        while left != EMPTY {
            let tuple: Vec<(Level, u32)> = forest.least_tuple(left).collect();
            for &(level, local) in tuple.iter().filter(|&&(level, _)| level > WATCHER_LEVEL) {
                locals[order.instance_at(level) as usize] = local;
            }
            let one = forest.product(tuple.iter().rev().map(|(_, value)| std::slice::from_ref(value)))?;

            match self.code.evaluate_whole(question.atom, &locals, question.events) {
                Some(true) => {}
                Some(false) => found.is_false = forest.union(found.is_false, one)?,
                None => found.faults = forest.union(found.faults, one)?,
            }
            left = forest.difference(left, one)?;
        }
        Ok(found)
    }
}
