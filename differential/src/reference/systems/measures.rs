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
    /// It has counted past the limit, and runs on or is read.
    RunningLate,
    ReadLate,
    Erred,
}

pub fn measure(graph: &Graph, from: &Expr, to: &Expr, unless: Option<&Expr>) -> Answer {
    let mut limits = (2..).map(|exponent| 1 << exponent);
    limits
        .find_map(|limit| measure_up_to(limit, graph, from, to, unless))
        .expect("no finite reading is beyond all limits")
}

/// `None` if the stopwatch must count past `limit` for the answer.
fn measure_up_to(limit: i64, graph: &Graph, from: &Expr, to: &Expr, unless: Option<&Expr>) -> Option<Answer> {
    let advance = |before: Stopwatch, at: usize| {
        let reading = match before {
            Stopwatch::Running(ticks) => Some(ticks + i64::from(graph.is_tick(at))),
            Stopwatch::RunningLate => None,
            _ if graph.truth(from, at)? => Some(0),
            _ => return Some(Stopwatch::Idle),
        };
        Some(if graph.truth(to, at)? {
            reading.map_or(Stopwatch::ReadLate, Stopwatch::Read)
        } else if unless.map_or(Some(false), |unless| graph.truth(unless, at))? {
            Stopwatch::Idle
        } else {
            reading.filter(|&ticks| ticks < limit).map_or(Stopwatch::RunningLate, Stopwatch::Running)
        })
    };
    let enter = |before, at| (at, advance(before, at).unwrap_or(Stopwatch::Erred));
    let product = reach(graph.first().map(|at| enter(Stopwatch::Idle, at)), |&(at, stopwatch)| {
        graph.next(at).map(|next| enter(stopwatch, next)).collect()
    });
    let has = |wanted| product.nodes.iter().any(|node| node.1 == wanted);
    if has(Stopwatch::Erred) {
        return Some(Answer::Fails(None));
    }
    let readings =
        || product.nodes.iter().filter_map(|node| if let Stopwatch::Read(ticks) = node.1 { Some(ticks) } else { None });

    let late = Vec::from_iter((0..product.nodes.len()).filter(|&node| product.nodes[node].1 == Stopwatch::RunningLate));
    let late_cycles = cyclic_components(&product.successors, &late).concat();
    let is_unbounded = late_cycles.iter().any(|&node| graph.is_tick(product.nodes[node].0));
    let lacks_the_most = !late.is_empty() && !is_unbounded;
    let lacks_the_least = has(Stopwatch::ReadLate) && readings().next().is_none();
    if lacks_the_most || lacks_the_least {
        return None;
    }

    let is_frozen = |&node: &usize| {
        let (at, stopwatch) = product.nodes[node];
        matches!(stopwatch, Stopwatch::Running(_) | Stopwatch::RunningLate) && !graph.is_tick(at)
    };
    let frozen = Vec::from_iter((0..product.nodes.len()).filter(is_frozen));
    Some(Answer::Measured(Readings {
        least: readings().min(),
        most: if is_unbounded { Some(None) } else { readings().max().map(Some) },
        can_freeze: !cyclic_components(&product.successors, &frozen).is_empty(),
    }))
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
