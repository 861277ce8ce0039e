//! The least and the greatest value of a number over all positions of all runs.

use crate::budget::Stop;
use crate::claims::Meter;
use crate::graph::{Evidence, StoredGraph};
use crate::ledger::Readings;
use crate::model::{Path, System};

/// A value, with the first edge at which the number has it. Edges are numbered breadth first, so that is a nearest one.
#[derive(Clone, Copy)]
struct Sighting {
    value: i64,
    edge: usize,
}

/// The inner error is a run on which evaluating the number faults.
pub fn extremes(
    system: &System,
    graph: &StoredGraph,
    meter: &mut Meter,
) -> Result<Result<Readings<Path>, Evidence>, Stop> {
    let mut least = None::<Sighting>;
    let mut most = None::<Sighting>;
    for edge in 0..graph.targets.len() {
        system.budget.check()?;
        let value = match meter.at(graph.position(edge)) {
            Ok(value) => value,
            Err(fault) => return Ok(Err(Evidence { path: path_through(graph, edge), fault: Some(fault) })),
        };
        if least.is_none_or(|least| value < least.value) {
            least = Some(Sighting { value, edge });
        }
        if most.is_none_or(|most| value > most.value) {
            most = Some(Sighting { value, edge });
        }
    }

    Ok(Ok(Readings {
        least: least.map(|least| (least.value, path_through(graph, least.edge))),
        most: most.map(|most| (Some(most.value), path_through(graph, most.edge))),
        can_freeze: false,
    }))
}

/// A shortest run that ends with the edge.
fn path_through(graph: &StoredGraph, last: usize) -> Path {
    let edges = graph.shortest(graph.first_edges(), |_| true, |edge| edge == last);
    let mut path = Path::default();
    graph.follow(edges.expect("the graph holds only what is reachable"), &mut path);
    path
}
