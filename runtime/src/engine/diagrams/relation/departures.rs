//! Finds the steps whose top is at one level, and where priorities leave them.

use super::Relation;
use super::cursors::{Aim, Cursor, Note};
use crate::budget::Stop;
use crate::engine::diagrams::forest::{ANY, EMPTY, Edge, Level, Node, Operation, UNIT};
use crate::engine::diagrams::order::WATCHER_LEVEL;
use crate::model::LabelId;
use smallvec::{SmallVec, smallvec};

/// The steps of a cursor, from those states below an edge in which priorities leave them.
#[derive(Clone, Copy)]
pub struct Firing {
    pub cursor: Cursor,
    pub source: Node,
}

/// The same, once they have passed the edge's level, which then has this value.
#[derive(Clone, Copy)]
pub struct Departure {
    pub value: u32,
    pub cursor: Cursor,
    pub source: Node,
}

type Labels = SmallVec<[LabelId; 8]>;

impl Relation<'_> {
    pub(super) fn departures(&mut self, level: Level, edge: Edge, mode: u32) -> Result<SmallVec<[Departure; 4]>, Stop> {
        let mut departures = SmallVec::new();
        for Firing { cursor, source } in self.firings(level, edge, mode)? {
            let passages = self.passages(cursor, level, edge.value);
            departures.extend(passages.into_iter().map(|(value, cursor)| Departure { value, cursor, source }));
        }
        Ok(departures)
    }

    pub(super) fn firings(&mut self, level: Level, edge: Edge, mode: u32) -> Result<SmallVec<[Firing; 8]>, Stop> {
        let aim = self.modes.aim(mode);
        let mut labels = Labels::new();
        self.add_offers(level, edge.value, &mut labels);
        labels.sort_unstable();
        labels.dedup();
        let below = self.offers_in(edge.child)?;
        labels.extend(self.forest.edges(below).iter().map(|offer| offer.value));
        self.forest.spend(labels.len())?;

        let mut firings = SmallVec::new();
        for label in labels {
            let span = self.spans.of(label);
            let top = if aim.obeys_priorities() { span.top } else { span.highest };
            let takes_part = |instance| {
                span.starter.is_some_and(|starter| starter.instance == instance)
                    || span.receivers.iter().any(|receiver| receiver.instance == instance)
            };
            if top != level || !aim.instance().is_none_or(takes_part) {
                continue;
            }

            let cursor = Cursor { label, mode };
            if span.ranked.is_empty() || !aim.obeys_priorities() {
                firings.push(Firing { cursor, source: edge.child });
                continue;
            }
            let states = self.forest.node(level, &[edge])?;
            for Firing { cursor, source } in self.apply_priorities(states, cursor)? {
                firings.push(Firing { cursor, source: self.forest.child(source, edge.value) });
            }
        }
        Ok(firings)
    }

    fn add_offers(&mut self, level: Level, local: u32, labels: &mut Labels) {
        let offers = self.setting.memo.borrow_mut().row(self.order.instance_at(level), local).offers;
        for place in offers.range() {
            let offer = self.setting.memo.borrow().offers[place];
            self.meet(&offer);
            labels.push(offer.label);
        }
    }

    /// The labels of the offers that are made somewhere in a node, and whose tops are above it.
    ///
    /// They are the values of a node of one level, so that they are shared, remembered and collected like any set.
    fn offers_in(&mut self, node: Node) -> Result<Node, Stop> {
        let level = self.forest.level(node);
        if level <= WATCHER_LEVEL {
            return Ok(EMPTY);
        }
        let key = (Operation::Offers, node, EMPTY);
        if let Some(known) = self.forest.recall(key)? {
            return Ok(known);
        }

        let mut labels = Labels::new();
        let mut below = EMPTY;
        for place in self.forest.places(node) {
            let edge = self.forest.edge_at(place);
            self.add_offers(level, edge.value, &mut labels);
            let of_child = self.offers_in(edge.child)?;
            below = self.forest.union(below, of_child)?;
        }
        labels.extend(self.forest.edges(below).iter().map(|offer| offer.value));
        labels.retain(|label| self.spans.of(*label).top > level);

        let offers = self.forest.gather(1, labels.into_iter().map(|value| Edge { value, child: UNIT }).collect())?;
        self.forest.remember(key, offers)
    }

    /// Splits states at the cursor's top by which receivers have only their `preempt` replies left. Those in which some
    /// participant has no move left are dropped.
    fn apply_priorities(&mut self, states: Node, cursor: Cursor) -> Result<SmallVec<[Firing; 1]>, Stop> {
        let span = self.spans.of(cursor.label).clone();
        let possible = self.where_it_is(Aim::Possible, states, cursor)?;
        let mut firings: SmallVec<[Firing; 1]> = smallvec![Firing { cursor, source: possible }];

        for &instance in &span.ranked {
            let outranked = self.outranked(possible, cursor, instance)?;
            let is_receiver = span.starter.is_some_and(|starter| starter.instance != instance);
            for Firing { cursor, source } in std::mem::take(&mut firings) {
                firings.push(Firing { cursor, source: self.forest.difference(source, outranked)? });
                if is_receiver && outranked != EMPTY {
                    let cursor = self.modes.with_note(cursor, Note::OnlyPreempts(instance));
                    let source = self.forest.intersection(source, outranked)?;
                    firings.push(Firing { cursor, source: self.where_it_is(Aim::Possible, source, cursor)? });
                }
            }
            firings.retain(|firing| firing.source != EMPTY);
        }
        Ok(firings)
    }

    /// The states in which the instance has a stronger move in another possible step than in those of the cursor.
    fn outranked(&mut self, states: Node, cursor: Cursor, instance: u32) -> Result<Node, Stop> {
        let ranking = self.spans.rankings[instance as usize].clone().expect("it has priorities");
        let mut outranked = EMPTY;
        for &strength in &ranking.strengths[1..] {
            let with_it = self.where_it_is(Aim::WithStrength(instance, strength), states, cursor)?;
            let with_a_stronger = self.sources(with_it, Aim::Stronger(instance, strength))?;
            outranked = self.forest.union(outranked, with_a_stronger)?;
        }
        Ok(outranked)
    }

    fn where_it_is(&mut self, aim: Aim, states: Node, cursor: Cursor) -> Result<Node, Stop> {
        let cursor = self.modes.with_aim(cursor, aim);
        self.preimage(states, ANY, cursor)
    }
}
