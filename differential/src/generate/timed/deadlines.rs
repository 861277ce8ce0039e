//! Claims whose bounds are just met or just missed, so that a search which is one tick out gets a wrong verdict.

use crate::generate::Draw;
use crate::outcome::Readings;
use crate::reference::systems::{Answer, Graph, decide};
use crate::syntax::systems::Expr::{Happened, Not, Number, Reading};
use crate::syntax::systems::Operator::{And, Greater, Implies, Less};
use crate::syntax::systems::*;
use fastrand::Rng;

/// How many pairs of events are measured in the search for one with a bounded time between them.
const ATTEMPTS: usize = 10;
/// The reference unrolls a `within`.
const LONGEST_WITHIN: i64 = 20;

/// A measure between two events, and claims with its readings or their neighbours as bounds.
pub fn near_a_reading(random: &mut Rng, graph: &Graph) -> Vec<Claim> {
    let mut topics = Vec::from_iter(graph.events().into_iter().map(|(topic, _)| topic));
    topics.retain(|&topic| topic != Topic::Tick);
    for _ in 0..ATTEMPTS {
        let [from, to] = [(); 2].map(|()| Happened(Subject { topic: random.pick(&topics), receiver: None }, None));
        let measure = Claim::Measure { from: from.clone(), to: to.clone(), unless: None };
        if let Answer::Measured(Readings { least: Some(least), most: Some(Some(most @ 1..=LONGEST_WITHIN)), .. }) =
            decide(graph, &measure)
        {
            let least = least + random.i64(0..=1);
            let most = most - random.i64(0..=1);
            return vec![
                measure,
                within(&from, &to, most as usize),
                stopwatch(&from, &to, most + 1, Greater.of(reading(), Number(most))),
                stopwatch(&from, &to, least + 1, And.of(to.clone(), Less.of(reading(), Number(least)))),
            ];
        }
    }
    Vec::new()
}

fn within(from: &Expr, to: &Expr, ticks: usize) -> Claim {
    let goal = Formula::Within(Runs::This, ticks, Formula::Atom(to.clone()).into());
    let response = Formula::Binary(Implies, Formula::Atom(from.clone()).into(), goal.into());
    Claim::Linear(Formula::Always(Runs::This, response.into()))
}

const WAITED: ClockPlace = ClockPlace { clock: 0, index: None };

fn reading() -> Expr {
    Reading(None, WAITED)
}

/// An observer whose clock runs from one event to the other, and which fails if `is_wrong` holds meanwhile.
fn stopwatch(from: &Expr, to: &Expr, max: i64, is_wrong: Expr) -> Claim {
    let step =
        |from, to, test| Transition { from: vec![from], to: Some(to), provided: Some(test), ..Transition::default() };
    let start = Transition {
        body: vec![Stmt::Reset(Some(WAITED.clock))],
        ..step(0, 1, And.of(from.clone(), Not(to.clone().into())))
    };
    let stop = step(1, 0, to.clone());
    let fail = Transition { priority: Some(Number(0)), ..step(1, 2, is_wrong) };
    Claim::Observer(Automaton {
        variables: vec![1],
        clocks: vec![Clock { max, starts: vec![0] }],
        states: vec![Mark::Plain, Mark::Plain, Mark::Error],
        transitions: vec![start, stop, fail],
        ..Automaton::default()
    })
}
