//! A breadth-first search between two rounds, as plain data. The visited set is left out, since the levels hold the
//! same keys.
//!
//! A round that was stopped may have stored states, but has not been counted, so it is simply done again.

use super::BreadthFirst;
use super::levels::{Levels, Past};
use crate::budget::Stop;
use crate::engine::options::Options;
use crate::model::System;
use crate::reduce::Plan;
use crate::space::CoverageBits;
use crate::store::Layout;
use std::borrow::Cow;

pub struct SavedSearch<'k> {
    /// Those that it began with.
    pub claims: Vec<usize>,
    /// By number: the states of the claims that are [members](MonitorTuples::members) of a tuple.
    pub tuples: Vec<Vec<u32>>,
    pub layout: Layout,
    /// In the order found.
    pub keys: Cow<'k, [u64]>,
    pub level_ends: Vec<usize>,
    /// The states before this position have all their successors stored, and have been checked.
    pub expanded: usize,
    pub transitions: u64,
    pub deadlocks: u64,
    pub coverage: CoverageBits,
}

impl<'s> BreadthFirst<'s> {
    /// Its past must have been kept.
    pub fn saved(&self) -> SavedSearch<'_> {
        SavedSearch {
            claims: self.claims.clone(),
            tuples: (0..self.tuples.count() as u32).map(|number| self.tuples.get(number)).collect(),
            layout: self.layout.clone(),
            keys: Cow::Borrowed(self.levels.all()),
            level_ends: self.levels.ends().to_vec(),
            expanded: self.levels.expanded(),
            transitions: self.transitions,
            deadlocks: self.deadlocks,
            coverage: self.coverage_bits(),
        }
    }

    /// The plan must give the graph that was being searched.
    pub fn resume(system: &'s System<'s>, plan: &Plan, options: &Options, saved: SavedSearch) -> Result<Self, Stop> {
        let mut search = Self::without_states(system, plan, &saved.claims, options, Past::Kept)?;
        for tuple in &saved.tuples {
            search.tuples.number(tuple);
        }
        search.transitions = saved.transitions;
        search.deadlocks = saved.deadlocks;
        search.earlier_coverage = saved.coverage;
        search.levels =
            Levels::from_parts(saved.layout.words, saved.keys.into_owned(), saved.level_ends, saved.expanded);

        // The release that saved the keys may have placed their fields in another way.
        search.layout = Layout::new(&saved.layout.fields.iter().map(|field| field.width()).collect::<Vec<_>>());
        if (&search.layout.fields, search.layout.words) != (&saved.layout.fields, saved.layout.words) {
            search.levels.repack(&saved.layout, &search.layout, system.budget)?;
        }

        if !search.levels.are_all_expanded() {
            search.refill_visited_set()?;
        }
        Ok(search)
    }
}
