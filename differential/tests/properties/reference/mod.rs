//! The language's definition, followed to the letter on a [`Model`](crate::model::Model).
//!
//! Nothing here uses the compiler or the runtime, and nothing is clever: the whole graph is stored, and
//! fixed points are found by iteration.

mod bodies;
mod branching;
mod cycles;
mod graph;
mod linear;
mod steps;
mod watchers;

pub use graph::Graph;
pub use watchers::Readings;

use crate::model::{Claim, Formula};

pub enum Answer {
    Holds,
    /// With the length of a shortest counterexample, where the verifier promises one.
    Fails(Option<usize>),
    /// It would hold but for an atom that errs somewhere. The language leaves open whether that is evaluated.
    Open,
    Measured(Readings),
}

impl Answer {
    pub fn unless_broken_after(length: Option<usize>) -> Self {
        if length.is_some() { Answer::Fails(length) } else { Answer::Holds }
    }
}

pub fn decide(graph: &Graph, claim: &Claim) -> Answer {
    match claim {
        Claim::Invariant(p) => Answer::unless_broken_after(graph.nearest(|at| graph.truth(p, at) != Some(true))),
        Claim::Observer(observer) => watchers::observe(graph, observer),
        Claim::Linear(formula) => temporal(graph, formula, linear::holds),
        Claim::Branching(formula) => temporal(graph, formula, branching::holds),
        Claim::Measure { from, to, unless } => watchers::measure(graph, from, to, unless.as_ref()),
    }
}

/// `holds` is told what to take for an atom that errs. If that matters, the atom must have been evaluated.
fn temporal(graph: &Graph, formula: &Formula, holds: fn(&Graph, &Formula, bool) -> bool) -> Answer {
    match (holds(graph, formula, false), can_err(graph, formula)) {
        (true, false) => Answer::Holds,
        (true, true) if holds(graph, formula, true) => Answer::Open,
        _ => Answer::Fails(None),
    }
}

fn can_err(graph: &Graph, formula: &Formula) -> bool {
    match formula {
        Formula::Atom(p) => graph.nearest(|at| graph.truth(p, at).is_none()).is_some(),
        Formula::Binary(_, p, q) | Formula::Until(_, p, q) => can_err(graph, p) || can_err(graph, q),
        Formula::Not(p)
        | Formula::Next(_, p)
        | Formula::Always(_, p)
        | Formula::Eventually(_, p)
        | Formula::Within(_, _, p) => can_err(graph, p),
    }
}
