//! Measures: a stopwatch runs in a product with the graph, and a number is evaluated at every position.

use super::bodies::Local;
use super::cycles::cyclic_components;
use super::graph::reach;
use super::{Answer, Graph};
use crate::outcome::Readings;
use crate::syntax::systems::Expr;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stopwatch {
    Idle,
    Running(i64),
    Read(i64),
    /// It has counted more ticks than the graph has, so it went round a cycle with one.
    Unbounded,
    Erred,
}

pub fn measure(graph: &Graph, from: &Expr, to: &Expr, unless: Option<&Expr>) -> Answer {
    let all_ticks = graph.all().filter(|&at| graph.is_tick(at)).count() as i64;
    let advance = |before: Stopwatch, at: usize| {
        let reading = match before {
            Stopwatch::Running(ticks) => Some(ticks + i64::from(graph.is_tick(at))),
            Stopwatch::Unbounded => None,
            _ if graph.truth(from, at)? => Some(0),
            _ => return Some(Stopwatch::Idle),
        };
        Some(if graph.truth(to, at)? {
            reading.map_or(Stopwatch::Idle, Stopwatch::Read)
        } else if unless.map_or(Some(false), |unless| graph.truth(unless, at))? {
            Stopwatch::Idle
        } else {
            reading.filter(|&ticks| ticks <= all_ticks).map_or(Stopwatch::Unbounded, Stopwatch::Running)
        })
    };
    let enter = |before, at| (at, advance(before, at).unwrap_or(Stopwatch::Erred));
    let product = reach(graph.first().map(|at| enter(Stopwatch::Idle, at)), |&(at, stopwatch)| {
        graph.next(at).map(|next| enter(stopwatch, next)).collect()
    });
    let has = |wanted| product.nodes.iter().any(|node| node.1 == wanted);
    if has(Stopwatch::Erred) {
        return Answer::Fails(None);
    }
    let readings =
        || product.nodes.iter().filter_map(|node| if let Stopwatch::Read(ticks) = node.1 { Some(ticks) } else { None });
    let is_frozen = |&node: &usize| {
        let (at, stopwatch) = product.nodes[node];
        matches!(stopwatch, Stopwatch::Running(_)) && !graph.is_tick(at)
    };
    let frozen = Vec::from_iter((0..product.nodes.len()).filter(is_frozen));
    Answer::Measured(Readings {
        least: readings().min(),
        most: if has(Stopwatch::Unbounded) { Some(None) } else { readings().max().map(Some) },
        can_freeze: !cyclic_components(&product.successors, &frozen).is_empty(),
    })
}

pub fn extremes(graph: &Graph, number: &Expr, condition: Option<&Expr>) -> Answer {
    let value_at = |at: usize| match condition {
        Some(condition) if !graph.truth(condition, at)? => Some(0),
        _ => graph.world(at).value(number, &Local::default(), &[]),
    };
    let Some(values) = graph.all().map(value_at).collect::<Option<Vec<i64>>>() else { return Answer::Fails(None) };
    Answer::Measured(Readings {
        least: values.iter().copied().min(),
        most: values.iter().copied().max().map(Some),
        can_freeze: false,
    })
}
