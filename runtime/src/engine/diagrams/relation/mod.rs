//! The steps of a system, taken from whole sets of states.
//!
//! No diagram is built for the steps. A step changes each participant by itself, so it is applied level by level from
//! the tables of local moves. Those are filled as the search meets local states.

mod census;
mod cursors;
mod cuts;
mod departures;
mod images;
mod saturation;
mod spans;

pub use cursors::Aim;
pub use saturation::{Direction, Saturation};

use super::forest::{ANY, Collecting, Forest, Level, Node};
use super::order::{Order, WATCHER_LEVEL};
use super::predicates::Predicates;
use super::watcher::{BLANK, Subject, Watcher};
use crate::budget::Stop;
use crate::model::{DeadVariables, LocalModel, START, System};
use crate::space::Memo;
use cursors::Modes;
use spans::Spans;
use std::cell::RefCell;
use std::rc::Rc;

/// What all the diagrams of one engine share.
#[derive(Clone)]
pub struct Setting<'s> {
    pub system: &'s System<'s>,
    pub dead: DeadVariables,
    pub collecting: Collecting,
    memo: Rc<RefCell<Memo<'s>>>,
}

impl<'s> Setting<'s> {
    pub fn new(system: &'s System<'s>, dead: &DeadVariables, collecting: Collecting) -> Self {
        let memo = Memo::unbounded(LocalModel::new(system, dead));
        Setting { system, dead: dead.clone(), collecting, memo: Rc::new(RefCell::new(memo)) }
    }
}

/// Something that a local state is or is not, whatever the others are.
#[derive(Clone, Copy)]
pub enum LocalTest {
    HasNoFault,
    StaysInATick,
    HasNoFaultAtTheEnd,
    IsFinal,
}

pub struct Relation<'s> {
    pub setting: Setting<'s>,
    pub order: Order,
    pub forest: Forest<'s>,
    pub watcher: Watcher<'s>,
    spans: Spans,
    modes: Modes,
    cuts: Option<Predicates<'s>>,
    /// Whether a guard or a body has faulted in any move that it has looked at.
    pub has_met_a_fault: bool,
    /// Whether some step has led to a state in which the cuts cannot be evaluated.
    pub has_met_a_faulty_cut: bool,
}

impl<'s> Relation<'s> {
    pub fn new(setting: &Setting<'s>, order: Order, subject: Subject<'s>) -> Self {
        let system = setting.system;
        Relation {
            setting: setting.clone(),
            forest: Forest::new(system.budget, setting.collecting),
            watcher: Watcher::new(system, subject),
            spans: Spans::new(system.program, &order),
            order,
            modes: Modes::default(),
            cuts: system.program.assumptions.cuts.as_ref().map(|atoms| Predicates::new(system, atoms)),
            has_met_a_fault: false,
            has_met_a_faulty_cut: false,
        }
    }

    /// The first states as the watcher has seen them, before any is cut.
    pub fn starts(&mut self) -> Result<Node, Stop> {
        let starts = self.setting.memo.borrow().model.starts();
        let of_instances = self.order.bottom_up().iter().map(|&instance| &starts[instance as usize][..]);
        let unwatched = self.forest.product(std::iter::once(&[BLANK][..]).chain(of_instances))?;
        let cursor = self.cursor(START, Aim::Step(None));
        self.image(unwatched, cursor)
    }

    /// The states from which a step other than a tick does what the aim asks.
    pub fn sources(&mut self, states: Node, aim: Aim) -> Result<Node, Stop> {
        self.predecessors(states, ANY, aim)
    }

    /// The states in which every instance passes a test.
    pub fn everywhere(&mut self, states: Node, test: LocalTest) -> Result<Node, Stop> {
        let mut memo = self.setting.memo.borrow_mut();
        let mut passes = |level: Level, local| {
            if level == WATCHER_LEVEL {
                return true;
            }
            let row = memo.row(self.order.instance_at(level), local);
            match test {
                LocalTest::HasNoFault => row.fault().is_none(),
                LocalTest::StaysInATick => row.after_tick == local,
                LocalTest::HasNoFaultAtTheEnd => row.is_final().is_ok(),
                LocalTest::IsFinal => row.is_final() == Ok(true),
            }
        };
        self.forest.everywhere(states, test as u32, &mut passes)
    }

    /// Among the offers that it has met.
    pub fn has_multicasts(&self) -> bool {
        self.spans.has_multicasts
    }

    pub fn has_priorities(&self) -> bool {
        self.spans.has_priorities()
    }
}
