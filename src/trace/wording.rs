//! How transitions, messages and values are written for the user.

use rendez_runtime::bytecode::{Program, Transition, Value};
use rendez_runtime::model::Output;

pub fn instance_name(program: &Program, instance: u32) -> &str {
    &program.instances[instance as usize].name
}

/// A transition's name or, if it has none, its clauses.
pub fn transition_title(transition: &Transition) -> String {
    transition.name.as_ref().unwrap_or(&transition.head).clone()
}

/// `None` for the empty output of a step that sends nothing.
pub fn message_value(program: &Program, sender: u32, output: &Output) -> Option<Value> {
    let port = *output.ports.first()?;
    let ty = program.module_of(sender).ports[port as usize].sends?;
    Some(program.types.value(ty, &output.message))
}

pub fn message_text(program: &Program, sender: u32, output: &Output) -> Option<String> {
    Some(message_value(program, sender, output)?.to_string())
}

/// As in "data(0, 1) to link.put".
pub fn describe_output(program: &Program, sender: u32, output: &Output) -> String {
    let Some(message) = message_text(program, sender, output) else { return "nothing".into() };
    let receivers: Vec<String> = output.ports.iter().map(|&port| peer_name(program, sender, port)).collect();
    format!("{message} to {}", receivers.join(", "))
}

/// The ip at the other end of a port's link, as in "link.put".
pub fn peer_name(program: &Program, instance: u32, port: u32) -> String {
    program.endpoint_name(program.peer(instance, port))
}

/// As in "x = 1, y = 2".
pub fn assignments(values: &[(String, String)]) -> String {
    let parts: Vec<String> = values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    parts.join(", ")
}
