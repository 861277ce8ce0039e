//! The states and steps of a program, from running each body once for each way to choose.

use crate::evaluate::{Run, Slot, State, Stop};
use crate::syntax::Program;
use crate::types::{Value, join};
use std::collections::{BTreeMap, BTreeSet};

/// What the product and the evaluator must agree on.
#[derive(Default)]
pub struct Graph {
    pub states: usize,
    /// How often each step occurs, as [`describe`] writes it.
    pub steps: BTreeMap<String, usize>,
}

/// A step by the variables before it, its message, and the variables after it unless it ends in an error.
pub fn describe(before: &str, message: Option<String>, after: Option<&str>) -> String {
    format!("a step\nfrom {before}\nwith {message:?}\nto   {}", after.unwrap_or("an error"))
}

/// `None` if the graph is too large to be worth the time.
pub fn expected(program: &Program, tally: &mut BTreeMap<&str, u64>) -> Option<Graph> {
    let variables = program.variables.iter().map(|(name, (_, value))| (&name[..], Slot::Value(value.clone())));
    let mut resting = BTreeSet::from([(0, variables.collect::<Vec<_>>())]);
    let mut steps = BTreeMap::new();
    let mut runs = 0..1500;
    for (number, transition) in program.transitions.iter().enumerate() {
        for state in resting.clone().into_iter().filter(|state| state.0 == transition.from) {
            for any in transition.any.1.values().unwrap() {
                let mut script = Vec::new();
                loop {
                    runs.next()?;
                    let names = state.1.clone();
                    let step = (state.clone(), Some((number, any.clone())), Vec::new());
                    let mut run =
                        Run { program, names, script: &mut script, chosen: 0, step, message: None, steps: &mut steps };
                    run.names.push((&transition.any.0, Slot::Value(any.clone())));
                    let outcome = run.body(&transition.body);
                    run.names.truncate(state.1.len());
                    let next = match outcome {
                        Err(Stop::Error(error)) => Err(error),
                        _ => Ok((transition.from + 1, run.names.clone())),
                    };
                    resting.extend(next.clone());
                    run.steps.insert(run.step, (run.message, next));
                    while script.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
                    let Some((taken, _)) = script.last_mut() else { break };
                    *taken += 1;
                }
            }
        }
    }
    let show = |state: &State| {
        let values = state.1.iter().take(program.variables.len());
        join(values.filter_map(|(_, slot)| if let Slot::Value(value) = slot { Some(value) } else { None }), "; ")
    };
    let mut graph = Graph::default();
    let mut states = resting.iter().collect::<BTreeSet<_>>();
    for ((source, ..), (message, next)) in &steps {
        let after = next.as_ref().ok().map(show);
        let step = describe(&show(source), message.as_ref().map(Value::to_string), after.as_deref());
        *graph.steps.entry(step).or_default() += 1;
        states.extend(next);
        let has = |wanted: fn(&Slot) -> bool| next.as_ref().is_ok_and(|next| next.1.iter().any(|one| wanted(&one.1)));
        let features = [
            ("errors", next.is_err()),
            (next.as_ref().err().copied().unwrap_or_default(), next.is_err()),
            ("rests", next.as_ref().is_ok_and(|next| resting.contains(next))),
            ("parks", has(|slot| matches!(slot, Slot::Site(_)))),
            ("parks with a reference", has(|slot| matches!(slot, Slot::Reference(_)))),
            ("parks in a loop", has(|slot| matches!(slot, Slot::Limit(_)))),
        ];
        for (what, _) in features.into_iter().filter(|feature| feature.1) {
            *tally.entry(what).or_default() += 1;
        }
    }
    Some(Graph { states: states.len(), ..graph })
}
