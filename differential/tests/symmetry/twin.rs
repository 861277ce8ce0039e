//! Counts orbits by brute force: writes each state out as text, and tries every renaming on the text.

use rendez_runtime::budget::Budget;
use rendez_runtime::bytecode::{CONTROL, Program, Value};
use rendez_runtime::model::{Situation, System, Variant};
use rendez_runtime::space::Stepper;
use std::collections::{BTreeSet, HashMap};

/// With braces around whatever has no order.
fn spell(value: &Value) -> String {
    let list = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Array(entries) => {
            format!("{{{}}}", list(entries.iter().map(|(key, value)| format!("{key}: {}", spell(value))).collect()))
        }
        other => other.to_string(),
    }
}

fn spell_local(system: &System, instance: u32, local: u32) -> String {
    let module = system.program.module_of(instance);
    let types = system.types();
    let view = system.machine(instance).view(local, system);
    let variant = |one: Variant| {
        let values = module.transitions[one.transition as usize].any_values(types, one.variant);
        format!("t{}({})", one.transition, values.into_iter().map(|value| value.1).collect::<Vec<_>>().join(" "))
    };
    let mut parts = vec![format!("{} s{}", system.program.instances[instance as usize].name, view.cells[CONTROL])];
    parts.extend(module.variables.iter().map(|one| spell(&types.value(one.ty, &view.cells[one.register as usize..]))));
    let timers: Vec<_> = view.timers.iter().map(|&(one, reading)| format!("{} r{reading}", variant(one))).collect();
    parts.push(format!("{{{}}}", timers.join(", ")));
    if let Some(parked) = view.parked {
        parts.push(format!("{} at{}", variant(parked.variant), parked.span.start));
        parts.extend(parked.locals.into_iter().map(|local| local.1));
        // Only a procedure's caller can tell apart two states that agree so far.
        let mut machine = system.machine(instance);
        machine.load(local);
        if let Situation::Parked(_, pc) = machine.situation {
            let call = module.code.link_at(pc).map(|link| machine.vm.registers[link as usize] as usize);
            parts.extend(call.map(|call| format!("from{}", module.code.origins[call].span.start)));
        }
    }
    parts.join(" ")
}

/// Replaces each digit that stands alone, and sorts what is between braces.
fn rename(text: &str, images: &[u8]) -> String {
    let bytes = text.as_bytes();
    let mut open = vec![vec![String::new()]];
    for (at, &byte) in bytes.iter().enumerate() {
        let is_in_a_word = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let piece = match byte {
            b'{' => {
                open.push(vec![String::new()]);
                continue;
            }
            b',' => {
                open.last_mut().unwrap().push(String::new());
                continue;
            }
            b' ' if bytes[at - 1] == b',' => continue,
            b'}' => {
                let mut members = open.pop().unwrap();
                members.sort();
                format!("{{{}}}", members.join(","))
            }
            b'1'..=b'9' if !is_in_a_word(at - 1) && !is_in_a_word(at + 1) => {
                images[usize::from(byte - b'1')].to_string()
            }
            _ => char::from(byte).to_string(),
        };
        *open.last_mut().unwrap().last_mut().unwrap() += &piece;
    }
    open.remove(0).join(",")
}

fn permutations(count: usize) -> Vec<Vec<u8>> {
    (1..=count as u8).fold(vec![Vec::new()], |shorter, next| {
        let longer = |one: &Vec<u8>, at| [&one[..at], &[next], &one[at..]].concat();
        shorter.iter().flat_map(|one| (0..=one.len()).rev().map(move |at| longer(one, at))).collect()
    })
}

/// The numbers of states and of orbits; `None` past `most` states. Panics unless each renaming maps the graph,
/// with its errors and deadlocks, onto itself.
pub fn count(program: &Program, identities: usize, most: usize) -> Option<(usize, usize)> {
    let budget = Budget::unlimited();
    let system = System::new(program, &budget);
    let mut stepper = Stepper::plain(&system, 64 << 20);
    let mut states = system.local_starts().iter().fold(vec![Vec::new()], |all, starts| {
        all.iter()
            .flat_map(|state: &Vec<u32>| starts.iter().map(move |&start| [&state[..], &[start]].concat()))
            .collect()
    });
    let first_states = states.len();
    let mut steps = Vec::new();
    let mut numbers: HashMap<_, _> = states.iter().cloned().zip(0..).collect();
    while steps.len() < states.len() {
        let (arrivals, outcome) = stepper.steps_from(&states[steps.len()]).unwrap();
        let number = |(_, state): (u32, Vec<u32>)| {
            *numbers.entry(state.clone()).or_insert_with(|| {
                states.push(state);
                states.len() - 1
            })
        };
        steps.push((
            arrivals.into_iter().map(number).collect::<BTreeSet<_>>(),
            outcome.blame.is_some(),
            outcome.is_deadlock,
        ));
        if states.len() > most {
            return None;
        }
    }
    let renamings = permutations(identities);
    let mut texts = HashMap::new();
    let mut spelt = |state: &Vec<u32>, renaming: usize| -> BTreeSet<String> {
        let text = |(instance, &local)| {
            let all = texts.entry((instance, local)).or_insert_with(|| {
                let text = spell_local(&system, instance, local);
                renamings.iter().map(|images| rename(&text, images)).collect::<Vec<_>>()
            });
            all[renaming].clone()
        };
        (0..).zip(state).map(text).collect()
    };
    let by_text: HashMap<_, _> = states.iter().map(|state| spelt(state, 0)).zip(0..).collect();
    assert_eq!(by_text.len(), states.len(), "two states are written alike");
    let mut least: Vec<usize> = (0..states.len()).collect();
    for renaming in 1..renamings.len() {
        let image = |state| {
            let text = spelt(state, renaming);
            *by_text.get(&text).unwrap_or_else(|| panic!("only a renaming of this is reached: {text:#?}"))
        };
        let images: Vec<usize> = states.iter().map(image).collect();
        for (state, (targets, has_error, is_deadlock)) in steps.iter().enumerate() {
            let renamed = (targets.iter().map(|&target| images[target]).collect(), *has_error, *is_deadlock);
            assert_eq!(
                renamed,
                steps[images[state]],
                "a renaming changes the steps of {:#?}",
                spelt(&states[state], 0)
            );
            assert_eq!(state < first_states, images[state] < first_states);
            least[state] = least[state].min(images[state]);
        }
    }
    Some((states.len(), least.into_iter().collect::<BTreeSet<_>>().len()))
}
