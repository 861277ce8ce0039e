//! What happens along the graph's edges, for a run. A list of operations is empty if there is no such edge.

use super::{CycleGraph, Node, Successor};
use crate::budget::Stop;
use crate::claims::timed::Marks;
use crate::engine::zones::clocks::{Operation, TracedZone, Zone};
use crate::engine::zones::graph::Finding;
use crate::graph::Edge;
use crate::model::START;

impl CycleGraph<'_> {
    pub fn traced_successors(&mut self, node: u32) -> Result<Vec<Successor>, Stop> {
        self.successors(node, TracedZone::with_history)
    }

    /// The same for a seed.
    pub fn traced_entries(&mut self, state: &[u32], zone: &Zone) -> Result<Vec<Successor>, Stop> {
        let mut entries = Vec::new();
        self.enter(START, &Marks::new(), state, TracedZone::with_history(zone.clone()), &mut entries)?;
        Ok(entries)
    }

    /// Those of the successor that `edge` stands for or, without one, of the successor that became `target`.
    pub fn operations_among(&mut self, successors: Vec<Successor>, target: u32, edge: Option<Edge>) -> Vec<Operation> {
        let Node { state, wait, signature, zone, .. } = self.nodes.all[target as usize];
        for mut successor in successors {
            let is_the_way = match edge {
                Some(edge) => successor.label == edge.label && successor.marks == self.marks[edge.marks as usize],
                None => successor.stay.zone.words() == self.nodes.matrices.get(zone),
            };
            if is_the_way && self.identity(&successor) == (state, wait, signature) {
                return successor.stay.zone.take_history();
            }
        }
        Vec::new()
    }

    /// From a node to where the claim is broken.
    pub fn operations_to_break(&mut self, node: u32) -> Result<Vec<Operation>, Stop> {
        self.successors(node, TracedZone::with_history)?;
        let broken = self.expansion.findings.iter_mut().find(|(finding, _)| matches!(finding, Finding::Broken(_)));
        Ok(broken.map(|(_, zone)| zone.take_history()).unwrap_or_default())
    }

    /// For each of the monitor's clocks in a node: the reading from which on all are alike.
    pub fn monitor_maxima(&mut self, node: u32) -> Vec<i64> {
        let state = &self.nodes.states[self.nodes.all[node as usize].state as usize];
        let clocks = &mut self.table.clocks;
        self.zones.list_clocks(state, clocks);
        clocks.kinds[clocks.of(state.len() - 1)].iter().map(|kind| kind.max()).collect()
    }
}
