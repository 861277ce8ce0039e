//! Finds the way to a zone again. A search keeps only a fingerprint and a parent for each node.

use super::store::{Parent, Store};
use crate::budget::Stop;
use crate::engine::zones::clocks::{Operation, TracedZone, Zone};
use crate::engine::zones::graph::{Blueprint, Expansion, Finding, Stay, ZoneGraph};
use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

/// Two zones with one fingerprint could only give a run that fails its replay.
#[inline]
fn fingerprint(what: impl Hash, zone: &Zone) -> u64 {
    FixedState::default().hash_one((what, zone.words()))
}

#[inline]
pub fn fingerprint_of_node(state: &[u32], stay: &Stay) -> u64 {
    fingerprint((state, &stay.wait), &stay.zone)
}

/// Names a finding or a seed: one of those that its parent gives.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    parent: Parent,
    fingerprint: u64,
}

impl Origin {
    pub(super) fn of_finding(parent: Parent, finding: Finding, zone: &Zone) -> Self {
        Origin { parent, fingerprint: fingerprint(finding, zone) }
    }
}

/// A state and a zone from which the search for a question begins.
pub struct FoundSeed {
    pub state: Vec<u32>,
    pub zone: Zone,
    /// The search that found it knows the way from there.
    pub(super) parent: Parent,
    pub(super) member: usize,
}

/// A search's graph and nodes.
pub struct Trail<'t, 's> {
    pub blueprint: &'t Arc<Blueprint<'s>>,
    pub(super) store: &'t Store,
    /// Those from which it began, if it did not begin at the start.
    pub(super) seeds: &'t [FoundSeed],
}

/// What happens from the start, or from the seed at this position. It is empty if the way was lost.
#[derive(Default)]
pub struct History {
    pub seed: Option<usize>,
    pub operations: Vec<Operation>,
}

impl Trail<'_, '_> {
    pub fn to_finding(&self, origin: Origin) -> Result<History, Stop> {
        self.follow(origin.parent, |expansion| {
            let mut findings = expansion.findings.into_iter();
            findings.find(|(finding, zone)| fingerprint(finding, zone) == origin.fingerprint).map(|(_, zone)| zone)
        })
    }

    pub fn to_seed(&self, wanted: &FoundSeed) -> Result<History, Stop> {
        self.follow(wanted.parent, |expansion| {
            let mut seeds = expansion.seeds.into_iter().filter(|seed| seed.member == wanted.member);
            seeds.find(|seed| seed.state[..] == wanted.state && *seed.zone == wanted.zone).map(|seed| seed.zone)
        })
    }

    /// Expands the nodes up to `parent` again, and lets `pick` choose among what that gives.
    fn follow(&self, parent: Parent, pick: impl FnOnce(Expansion) -> Option<TracedZone>) -> Result<History, Stop> {
        let (root, fingerprints) = self.store.way_to(parent);
        let mut graph = ZoneGraph::new(self.blueprint);
        let mut table = graph.new_table();
        let mut expansion = Expansion::default();
        let mut history = History::default();

        let mut entries = Vec::new();
        if let Parent::Seed(position) = root {
            let FoundSeed { state, zone, .. } = &self.seeds[position as usize];
            entries.push((state.clone(), TracedZone::with_history(zone.clone())));
            history.seed = Some(position as usize);
        } else {
            graph.start(&TracedZone::with_history(Zone::default()), &mut expansion)?;
        }

        'nodes: for wanted in fingerprints {
            entries.extend(expansion.arrivals.drain(..).map(|arrival| (arrival.state.to_vec(), arrival.zone)));
            for (state, zone) in std::mem::take(&mut entries) {
                let mut stays = Vec::new();
                graph.fill(&mut table, &state, &zone)?;
                table.waits.pass_time(zone, &mut stays);
                if let Some(stay) = stays.iter_mut().find(|stay| fingerprint_of_node(&state, stay) == wanted) {
                    history.operations.extend(stay.zone.take_history());
                    graph.expand(&table, &state, stay, &mut expansion)?;
                    continue 'nodes;
                }
            }
            return Ok(History::default());
        }

        let Some(mut last) = pick(expansion) else { return Ok(History::default()) };
        history.operations.extend(last.take_history());
        Ok(history)
    }
}
