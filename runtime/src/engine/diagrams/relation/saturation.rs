//! Closes a set under all steps but the tick, by saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A node is saturated once its children are, and the steps whose top is at its level add nothing to it. Working from the
//! bottom up keeps the diagrams near the size of the final one, which a breadth-first search does not.
//!
//! A step's whole image is found before any of it is saturated. So a local state is explored only if every participant
//! of some step that leads to it has agreed.
//!
//! The stack is explicit, so that the work can be paused, and garbage collected, between any two firings.

use super::Relation;
use super::cursors::{Aim, Cursor};
use super::departures::Departure;
use crate::budget::Stop;
use crate::engine::diagrams::forest::{EMPTY, Edge, Edges, Key, Level, Node, Operation, Set};
use crate::engine::diagrams::order::WATCHER_LEVEL;
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use indexmap::IndexMap;
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

#[derive(Clone, Copy)]
struct Child {
    node: Node,
    /// Whether it has grown since the steps were last fired for its value.
    is_waiting: bool,
}

/// Steps from the states below one value of a frame's bound.
#[derive(Clone, Copy)]
struct Arc {
    from: Edge,
    cursor: Cursor,
}

/// A node that is being saturated.
struct Frame {
    level: Level,
    seeds: Node,
    /// Only its states are added.
    within: Node,
    /// By value. They are saturated.
    children: IndexMap<u32, Child, FixedState>,
    /// Positions among the children.
    waiting: VecDeque<usize>,
    /// What is yet to be saturated and added. The frame above works on the last.
    pending: Edges,
    /// For going backwards: by the value to which they lead.
    arcs: HashMap<u32, Vec<Arc>>,
}

impl Frame {
    fn nodes(&self) -> impl Iterator<Item = Node> {
        let children = self.children.values().map(|child| child.node);
        let pending = self.pending.iter().map(|edge| edge.child);
        let sources = self.arcs.values().flatten().map(|arc| arc.from.child);
        [self.seeds, self.within].into_iter().chain(children).chain(pending).chain(sources)
    }

    fn edges(&self) -> Edges {
        self.children.iter().map(|(&value, child)| Edge { value, child: child.node }).collect()
    }
}

/// While it is under way, only [`Relation::saturate`] may collect garbage.
pub struct Saturation {
    direction: Direction,
    seeds: Set,
    within: Set,
    frames: Vec<Frame>,
}

impl Saturation {
    /// It adds the states of `within` that the seeds reach, or that reach the seeds, without leaving `within`.
    pub fn new(direction: Direction, seeds: Set, within: Set) -> Self {
        Saturation { direction, seeds, within, frames: Vec::new() }
    }

    fn key(&self, seeds: Node, within: Node) -> Key {
        match self.direction {
            Direction::Forwards => (Operation::ForwardClosure, seeds, within),
            Direction::Backwards => (Operation::BackwardClosure, seeds, within),
        }
    }
}

impl Relation<'_> {
    /// After a stop it can be called again, and goes on where it was.
    pub fn saturate(&mut self, saturation: &mut Saturation) -> Result<Node, Stop> {
        loop {
            if self.forest.is_due_for_collection() {
                self.forest.collect(saturation.frames.iter().flat_map(Frame::nodes));
            }

            let Some(frame) = saturation.frames.last() else {
                match self.recall_or_begin(saturation, saturation.seeds.node(), saturation.within.node())? {
                    Some(closure) => return Ok(closure),
                    None => continue,
                }
            };

            if let Some(&Edge { value, child }) = frame.pending.last() {
                let within = self.forest.child(frame.within, value);
                if let Some(closure) = self.recall_or_begin(saturation, child, within)? {
                    self.add_pending(saturation.frames.last_mut().expect("there is one"), closure)?;
                }
            } else if !frame.waiting.is_empty() {
                self.fire(saturation.frames.last_mut().expect("there is one"), saturation.direction)?;
            } else if let Some(closure) = self.end_frame(saturation)? {
                return Ok(closure);
            }
        }
    }

    /// Gives the closure if it is known, and else pushes a frame for it.
    fn recall_or_begin(
        &mut self,
        saturation: &mut Saturation,
        seeds: Node,
        within: Node,
    ) -> Result<Option<Node>, Stop> {
        let level = self.forest.level(seeds);
        if level <= WATCHER_LEVEL || within == EMPTY || within == seeds {
            return Ok(Some(seeds));
        }
        if let Some(known) = self.forest.recall(saturation.key(seeds, within))? {
            return Ok(Some(known));
        }

        let arcs = match saturation.direction {
            Direction::Forwards => HashMap::new(),
            Direction::Backwards => self.arcs_of(within)?,
        };
        let pending = self.forest.edges(seeds).into();
        let (children, waiting) = Default::default();
        saturation.frames.push(Frame { level, seeds, within, children, waiting, pending, arcs });
        Ok(None)
    }

    fn arcs_of(&mut self, states: Node) -> Result<HashMap<u32, Vec<Arc>>, Stop> {
        let mode = self.modes.plain(Aim::Step(None));
        let mut arcs = HashMap::<u32, Vec<Arc>>::new();
        for place in self.forest.places(states) {
            let edge = self.forest.edge_at(place);
            for Departure { value, cursor, source } in self.departures(self.forest.level(states), edge, mode)? {
                arcs.entry(value).or_default().push(Arc { from: Edge { child: source, ..edge }, cursor });
            }
        }
        Ok(arcs)
    }

    /// `closure` is that of the frame's last pending edge. A union of saturated nodes is saturated.
    fn add_pending(&mut self, frame: &mut Frame, closure: Node) -> Result<(), Stop> {
        let value = frame.pending.last().expect("it was being saturated").value;
        let before = frame.children.get(&value).copied().unwrap_or(Child { node: EMPTY, is_waiting: false });
        let node = self.forest.union(before.node, closure)?;

        frame.pending.pop();
        if node != before.node {
            let (position, _) = frame.children.insert_full(value, Child { node, is_waiting: true });
            if !before.is_waiting {
                frame.waiting.push_back(position);
            }
        }
        Ok(())
    }

    /// Fires the steps for the value that has waited longest.
    fn fire(&mut self, frame: &mut Frame, direction: Direction) -> Result<(), Stop> {
        let position = frame.waiting[0];
        let (&value, child) = frame.children.get_index(position).expect("it is waiting");
        let edge = Edge { value, child: child.node };

        let mut found = Edges::new();
        match direction {
            Direction::Forwards => {
                let mode = self.modes.plain(Aim::Step(None));
                for departure in self.departures(frame.level, edge, mode)? {
                    let image = self.uncut_image(frame.level, departure)?;
                    let child = self.forest.intersection(image, self.forest.child(frame.within, departure.value))?;
                    found.push(Edge { value: departure.value, child });
                }
            }
            Direction::Backwards => {
                for arc in frame.arcs.get(&value).into_iter().flatten() {
                    found.push(Edge { child: self.preimage(arc.from.child, edge.child, arc.cursor)?, ..arc.from });
                }
            }
        }

        let mut pending = Edges::new();
        for edge in found {
            let known = frame.children.get(&edge.value).map_or(EMPTY, |child| child.node);
            if self.forest.union(known, edge.child)? != known {
                pending.push(edge);
            }
        }

        // Nothing below can fail, so a firing that was stopped is simply done again.
        frame.pending = pending;
        frame.waiting.pop_front();
        frame.children[position].is_waiting = false;
        Ok(())
    }

    fn uncut_image(&mut self, level: Level, departure: Departure) -> Result<Node, Stop> {
        let Departure { value, cursor, source } = departure;
        let child = self.image(source, cursor)?;
        if child == EMPTY || !self.spans.of(cursor.label).meets_cuts {
            return Ok(child);
        }
        let image = self.forest.node(level, &[Edge { value, child }])?;
        let uncut = self.uncut(image)?;
        Ok(self.forest.child(uncut, value))
    }

    /// Hands the last frame's node to the frame before it. Gives the node if there is none.
    fn end_frame(&mut self, saturation: &mut Saturation) -> Result<Option<Node>, Stop> {
        let frame = saturation.frames.last().expect("there is one");
        let closure = self.forest.gather(frame.level, frame.edges())?;
        self.forest.remember(saturation.key(frame.seeds, frame.within), closure)?;
        self.forest.remember(saturation.key(closure, frame.within), closure)?;

        saturation.frames.pop();
        let Some(parent) = saturation.frames.last_mut() else { return Ok(Some(closure)) };
        self.add_pending(parent, closure)?;
        Ok(None)
    }

    /// The states that it has found so far.
    pub fn found_by(&mut self, saturation: &Saturation) -> Result<Node, Stop> {
        let mut below = EMPTY;
        for frame in saturation.frames.iter().rev() {
            let mut edges = frame.edges();
            edges.extend(frame.pending.last().map(|&edge| Edge { child: below, ..edge }));
            below = self.forest.gather(frame.level, edges)?;
        }
        self.forest.union(below, saturation.seeds.node())
    }
}
