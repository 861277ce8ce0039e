//! The automaton of an LTL formula, built as the search meets its states.
//!
//! A state is a set of obligations on the next position. It is unfolded against one concrete letter at a
//! time, so no guards are needed, and `within(n, p)` is one obligation with a counter. Each eventuality
//! has a mark, earned by every step that does not put it off.

use super::cache::Cache;
use super::letters::Letters;
use super::negation::{Goal, Node, NodeId};
use super::unfolding::{Counter, FRESH, Term, Unfolding, is_settled};
use super::{Anywhere, BEFORE, BROKEN, EdgeLists, Monitor, MonitorEdge, Position};
use crate::bytecode::{Span, Temporal};
use crate::model::{System, ticks_in};
use crate::vm::Fault;
use hashbrown::HashMap;
use indexmap::IndexSet;
use std::collections::BTreeSet;

pub struct Tableau<'s> {
    system: &'s System<'s>,
    letters: Letters<'s>,
    goal: Goal,
    span: Span,
    eventualities: IndexSet<NodeId>,
    states: IndexSet<Vec<(NodeId, Counter)>>,
    marks: IndexSet<Vec<u64>>,
    lists: EdgeLists,
    cache: Cache,
    /// By state, letter and number of ticks.
    leaps: HashMap<(u32, u32, u32), u32>,
    /// The state that stands for going wrong at the next position, which may be any tick of a leap.
    starter: Option<u32>,
}

impl<'s> Tableau<'s> {
    pub fn new(system: &'s System<'s>, temporal: &'s Temporal, goal: Goal, span: Span) -> Self {
        let is_eventuality =
            |&id: &NodeId| matches!(goal.nodes[id as usize], Node::Eventually(_) | Node::Until(..) | Node::Within(..));
        Tableau {
            system,
            letters: Letters::new(system, &temporal.atoms),
            eventualities: (0..goal.nodes.len() as NodeId).filter(is_eventuality).collect(),
            goal,
            span,
            states: IndexSet::new(),
            marks: IndexSet::new(),
            lists: EdgeLists::default(),
            cache: Cache::new(1),
            leaps: HashMap::new(),
            starter: None,
        }
    }

    #[inline(always)]
    fn list(&mut self, state: u32, letter: u32, is_tick: bool) -> u32 {
        let key = [u64::from(state) << 32 | u64::from(letter) << 1 | u64::from(is_tick)];
        self.cache.get(&key).unwrap_or_else(|| {
            let list = self.moves(state, letter, is_tick);
            self.cache.put(&key, list);
            list
        })
    }

    /// The moves over several ticks that look alike, each with all the marks that it earns on the way.
    fn leap(&mut self, state: u32, letter: u32, ticks: u32) -> u32 {
        if let Some(&list) = self.leaps.get(&(state, letter, ticks)) {
            return list;
        }
        let start = (state, vec![0; self.mark_count().div_ceil(64)]);
        let mut reached = BTreeSet::new();
        let mut moves = Vec::new();
        for tick in 0..ticks {
            if tick == 0 || self.starter == Some(state) {
                reached.insert(start.clone());
            }
            for (state, marks) in std::mem::take(&mut reached) {
                let list = self.list(state, letter, true);
                for &one in self.lists.get(list) {
                    let mut marks = marks.clone();
                    if one.state == BROKEN {
                        moves.push(one);
                    } else {
                        self.earn(one.marks, &mut marks);
                        reached.insert((one.state, marks));
                    }
                }
            }
        }
        moves.extend(
            reached
                .into_iter()
                .map(|(state, marks)| MonitorEdge { state, marks: self.marks.insert_full(marks).0 as u32 }),
        );
        let list = self.lists.number(moves);
        *self.leaps.entry((state, letter, ticks)).or_insert(list)
    }

    #[cold]
    fn moves(&mut self, state: u32, letter: u32, is_tick: bool) -> u32 {
        let obligations =
            if state == BEFORE { vec![(self.goal.root, FRESH)] } else { self.states[state as usize].clone() };
        let mut unfolding = Unfolding::new(&self.goal.nodes, self.letters.truths(letter), is_tick);
        let moves = match unfolding.all(obligations) {
            Err(fault) => vec![MonitorEdge::broken(fault)],
            Ok(terms) if is_settled(&terms) => {
                vec![MonitorEdge::broken(
                    self.system.number_fault(Fault::new("whatever follows, the formula is false", self.span)),
                )]
            }
            Ok(terms) => terms.into_iter().map(|term| self.move_for(term)).collect(),
        };
        self.lists.number(moves)
    }

    fn move_for(&mut self, Term { mut obligations, postponed }: Term) -> MonitorEdge {
        // `always(f)` brings `f` back by itself; leaving it out keeps states from multiplying.
        let always = |&(id, _): &(NodeId, Counter)| {
            if let Node::Always(operand) = self.goal.nodes[id as usize] { Some(operand) } else { None }
        };
        let recurring: Vec<NodeId> = obligations.iter().filter_map(always).collect();
        obligations.retain(|(id, counter)| *counter != FRESH || !recurring.contains(id));
        let mut marks = vec![0; self.mark_count().div_ceil(64)];
        for (bit, _) in self.eventualities.iter().enumerate().filter(|(_, id)| postponed.binary_search(id).is_err()) {
            marks[bit / 64] |= 1 << (bit % 64);
        }
        MonitorEdge {
            state: self.states.insert_full(obligations).0 as u32,
            marks: self.marks.insert_full(marks).0 as u32,
        }
    }
}

impl Monitor for Tableau<'_> {
    fn step(&mut self, state: u32, position: Position) -> &[MonitorEdge] {
        let list = match (self.letters.at(position), ticks_in(position.label)) {
            (letter, ticks @ 2..) => self.leap(state, letter, ticks),
            (letter, ticks) => self.list(state, letter, ticks == 1),
        };
        self.lists.get(list)
    }

    fn mark_count(&self) -> usize {
        self.eventualities.len()
    }

    fn earn(&self, marks: u32, into: &mut [u64]) {
        for (word, earned) in into.iter_mut().zip(&self.marks[marks as usize]) {
            *word |= earned;
        }
    }

    fn anywhere(&mut self) -> Option<Anywhere> {
        let mut waiting = vec![self.goal.root];
        let mut goals = Vec::new();
        while let Some(id) = waiting.pop() {
            match &self.goal.nodes[id as usize] {
                Node::Or(parts) => waiting.extend(parts.iter().rev()),
                Node::Eventually(goal) => goals.push(*goal),
                _ => return None,
            }
        }
        // A formula that counts positions must be tried afresh from each tick of a leap. The state that does
        // so may lie on no cycle, or a run could drop its obligations in every round.
        let counts = |node: &Node| matches!(node, Node::Next(_) | Node::Within(..) | Node::Throughout(..));
        let restarts = self.system.plan.used().leap && self.goal.nodes.iter().any(counts);
        let recur = !restarts && goals.iter().all(|&goal| matches!(self.goal.nodes[goal as usize], Node::Always(_)));
        let any = self.goal.nodes.insert_full(Node::Or(goals.clone())).0 as NodeId;
        let mut state = |goal| self.states.insert_full(vec![(goal, FRESH)]).0 as u32;
        let states: Vec<u32> = if recur { goals } else { vec![any] }.into_iter().map(&mut state).collect();
        let first = state(any);
        self.starter = restarts.then_some(first);
        Some(Anywhere { first, states, recur })
    }

    fn notes(&self) -> &[bool] {
        self.letters.notes()
    }

    fn forget(&mut self) {
        self.letters.forget();
        self.lists = EdgeLists::default();
        self.cache = Cache::new(1);
        self.leaps = HashMap::new();
    }
}
