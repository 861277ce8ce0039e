//! The product of the system with one monitor, either generated as the search goes or laid over a stored graph.

mod on_the_fly;
mod stored;

pub use on_the_fly::{OnTheFlyProduct, Seeds};
pub use stored::StoredProduct;

use super::components::{Edge, FairGraph};
use crate::budget::Stop;
use crate::claims::{BROKEN, Monitor, MonitorEdge, Position};
use crate::model::LocalId;

/// A graph whose nodes are pairs of a state of the system and a state of the monitor.
pub trait Product: FairGraph {
    /// The edges into the first states, for a monitor that is in `state` before them.
    fn first_edges(&mut self, state: u32) -> Result<Vec<Edge>, Stop>;

    /// The system's state at a node.
    fn locals(&self, node: u32) -> Vec<LocalId>;

    /// The system's state after a step from `source`, or at the start, that breaks the claim.
    fn breaking_state(&mut self, source: Option<u32>, edge: Edge) -> Result<Vec<LocalId>, Stop>;
}

/// Whether the monitor, in `state`, is broken at `position` in the way that `edge` says.
fn breaks(monitor: &mut dyn Monitor, state: u32, position: Position, edge: Edge) -> bool {
    if position.label != edge.label {
        return false;
    }
    monitor.step(state, position).contains(&MonitorEdge { state: BROKEN, marks: edge.marks })
}
