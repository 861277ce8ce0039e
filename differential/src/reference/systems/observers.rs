//! An observer, by running it in a product with the graph.

use super::bodies::{Interpreter, Local, Progress, Role, Thread, World, bind, first_locals, priority};
use super::cycles::fair_components;
use super::graph::reach;
use super::{Answer, Graph};
use crate::syntax::systems::*;
use indexmap::IndexSet;

/// An observer's state; `None` once it has failed.
type ObserverState = Option<Local>;

pub fn observe(graph: &Graph, observer: &Automaton) -> Answer {
    let after = |local: &Local, at| follow(observer, graph.world(at), local).into_iter().map(move |next| (at, next));
    let starts = first_locals(observer);
    let first = graph.first().flat_map(|at| starts.iter().flat_map(move |start| after(start, at)));
    let product = reach(first, |(at, state)| {
        state.iter().flat_map(|local| graph.next(*at).flat_map(|next| after(local, next))).collect()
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
fn follow(observer: &Automaton, world: World, local: &Local) -> IndexSet<ObserverState> {
    let mut local = local.clone();
    if world.events == [(Topic::Tick, 0)] {
        local.add_a_tick(observer);
    }
    world.events.iter().map(Some).chain([None]).fold(IndexSet::from([Some(local)]), |all, event| {
        all.iter()
            .flat_map(|one| one.as_ref().map_or(vec![None], |local| react(observer, world, local, event)))
            .collect()
    })
}

fn react(automaton: &Automaton, world: World, local: &Local, event: Option<&(Topic, i64)>) -> Vec<ObserverState> {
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
        let interpreter = Interpreter { automaton, world };
        let start = Thread::new(local.clone(), names, Role::Receiver);
        for thread in interpreter.run(&transition.body, start) {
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
