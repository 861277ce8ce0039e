//! Observers and stopwatches, each run in a product with the graph.

use super::bodies::{Interpreter, Local, Progress, Thread, World, bind, first_locals, priority};
use super::cycles::{cyclic_components, fair_components};
use super::graph::reach;
use super::{Answer, Graph};
use crate::model::*;
use indexmap::IndexSet;

/// An observer's state; `None` once it has failed.
type Watching = Option<Local>;

pub fn observe(graph: &Graph, observer: &Automaton) -> Answer {
    let after = |local: &Local, at| follow(observer, graph.world(at), local).into_iter().map(move |next| (at, next));
    let starts = first_locals(observer);
    let first = graph.first().flat_map(|at| starts.iter().flat_map(move |start| after(start, at)));
    let product = reach(first, |(at, watching)| {
        watching.iter().flat_map(|local| graph.next(*at).flat_map(|next| after(local, next))).collect()
    });
    if let Some(node) = product.nodes.iter().position(|node| node.1.is_none()) {
        return Answer::Fails(Some(product.depths[node]));
    }
    let is = |mark: Mark, node: usize| {
        product.nodes[node].1.as_ref().is_some_and(|one| observer.states[one.control] == mark)
    };
    let position_of = |node: usize| product.nodes[node].0;
    let pending = fair_components(graph, &product.successors, position_of, |node| is(Mark::Pending, node));
    let recurring = fair_components(graph, &product.successors, position_of, |_| true).concat();
    let fails = !pending.is_empty() || recurring.iter().any(|&node| is(Mark::Accepting, node));
    if fails { Answer::Fails(None) } else { Answer::Holds }
}

/// Where a whole step can take the observer.
fn follow(observer: &Automaton, world: World, local: &Local) -> IndexSet<Watching> {
    world.events.iter().map(Some).chain([None]).fold(IndexSet::from([Some(local.clone())]), |all, event| {
        all.iter()
            .flat_map(|one| one.as_ref().map_or(vec![None], |local| react(observer, world, local, event)))
            .collect()
    })
}

fn react(automaton: &Automaton, world: World, local: &Local, event: Option<&(Topic, i64)>) -> Vec<Watching> {
    let mut enabled = Vec::new();
    for transition in &automaton.transitions {
        let value = match (&transition.when, event) {
            (None, None) => 0,
            (Some((Source::Event(subject), _)), Some(&(topic, value))) if subject.topic == topic => value,
            _ => continue,
        };
        for variant in transition.variants() {
            let Some(names) = bind(transition, variant, value) else { continue };
            match world.allows(transition, local, &names) {
                Some(true) => enabled.push(((transition.otherwise, priority(transition, variant)), transition, names)),
                Some(false) => {}
                None => return vec![None],
            }
        }
    }
    let Some(best) = enabled.iter().map(|one| one.0).min() else { return vec![Some(local.clone())] };
    let mut next = Vec::new();
    for (_, transition, names) in enabled.into_iter().filter(|one| one.0 == best) {
        for thread in (Interpreter { automaton, world }).run(&transition.body, Thread::new(local.clone(), names, false))
        {
            let control = transition.to.unwrap_or(local.control);
            if thread.progress == Progress::Erred || automaton.states[control] == Mark::Error {
                next.push(None);
            } else if automaton.states[control] != Mark::Cut {
                next.push(Some(Local { control, ..thread.local }));
            }
        }
    }
    next
}

#[derive(Debug, PartialEq)]
pub struct Readings {
    pub least: Option<u64>,
    /// `Some(None)` is `*`.
    pub most: Option<Option<u64>>,
    pub can_freeze: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stopwatch {
    Idle,
    Running(u64),
    Read(u64),
    /// It has counted more ticks than the graph has, so it went round a cycle with one.
    Unbounded,
    Erred,
}

pub fn measure(graph: &Graph, from: &Expr, to: &Expr, unless: Option<&Expr>) -> Answer {
    let all_ticks = graph.all().filter(|&at| graph.is_tick(at)).count() as u64;
    let advance = |before: Stopwatch, at: usize| {
        let reading = match before {
            Stopwatch::Running(ticks) => Some(ticks + u64::from(graph.is_tick(at))),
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
