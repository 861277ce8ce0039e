//! From the names that the user gives to the part of a system that is tested.

use crate::Outcome;
use crate::console::{refuse, refuse_with};
use crate::inputs::is_named;
use rendez_compiler::{did_you_mean, normalized};
use rendez_runtime::bytecode::{Program, Trigger};
use rendez_runtime::testing::Subject;

const MOST_NAMES_LISTED: usize = 40;

/// `cell[1, 2]` and `cell[1,2]` are one name.
pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    one == other || one.replace(' ', "") == other.replace(' ', "")
}

fn suggestion(name: &str, known: &[&str]) -> String {
    let listed = &known[..known.len().min(MOST_NAMES_LISTED)];
    let all = || if listed.is_empty() { "there are none".into() } else { format!("there are: {}", listed.join(", ")) };
    did_you_mean(name, known.iter().copied()).unwrap_or_else(all)
}

/// `flag` is where the name was given. `controlled` are the names after `--do`.
pub fn find_subject(program: &Program, flag: &str, name: &str, controlled: &[String]) -> Outcome<Subject> {
    let mut subject = find_instance(program, flag, &normalized(name))?;
    for name in controlled {
        let transition =
            find_transition(program, &subject, name).map_err(|reason| refuse(format!("--do: {reason}")))?;
        subject.controlled.push(transition);
    }
    Ok(subject)
}

fn find_instance(program: &Program, flag: &str, name: &str) -> Outcome<Subject> {
    if let Some(instance) = program.instances.iter().position(|known| is_same_name(&known.name, name)) {
        return Ok(Subject::of_instance(program, instance as u32));
    }
    if let Some(structure) = program.structures.iter().find(|known| is_same_name(&known.name, name)) {
        return Ok(Subject::of_structure(structure));
    }

    let structures = program.structures.iter().map(|structure| structure.name.as_str());
    let mut names: Vec<&str> = structures.chain(program.instances.iter().map(|one| one.name.as_str())).collect();
    names.sort_by_key(|name| name.matches('.').count());
    if let Some(member) = names.iter().find(|known| is_named(known, name)) {
        return Err(refuse(format!("{flag}: `{name}` is a group of instances; name one, such as `{member}`")));
    }
    Err(refuse_with(format!("{flag}: there is no instance named `{name}`"), Some(suggestion(name, &names))))
}

/// As `do` lines have it: after the member, if the subject is a structure. `None` if the transition has no name.
pub fn transition_name(program: &Program, subject: &Subject, (instance, transition): (u32, u32)) -> Option<String> {
    let name = program.module_of(instance).transitions[transition as usize].name.as_ref()?;
    let member = program.instances[instance as usize].name[subject.name.len()..].strip_prefix('.');
    Some(member.map_or(name.clone(), |member| format!("{member}.{name}")))
}

/// Gives it after its instance.
pub(super) fn find_transition(program: &Program, subject: &Subject, name: &str) -> Result<(u32, u32), String> {
    let name = normalized(name);
    let mut controllable = Vec::new();
    for instance in subject.members.clone() {
        for (number, transition) in (0..).zip(&program.module_of(instance).transitions) {
            let Some(known) = transition_name(program, subject, (instance, number)) else { continue };
            let is_spontaneous = matches!(transition.trigger, Trigger::Spontaneous);
            match (is_same_name(&known, &name), is_spontaneous) {
                (true, true) => return Ok((instance, number)),
                (true, false) => return Err(format!("`{name}` has a `when`, so a message causes it")),
                (false, true) => controllable.push(known),
                (false, false) => {}
            }
        }
    }
    let known: Vec<&str> = controllable.iter().map(String::as_str).collect();
    Err(format!("`{}` has no transition `{name}` without a `when`; {}", subject.name, suggestion(&name, &known)))
}
