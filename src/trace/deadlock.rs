//! Says who waits on what in a deadlock.

use super::locals::LocalDecoder;
use super::remark::Remark;
use super::wording::{describe_output, instance_name, peer_name, transition_title};
use rendez_runtime::bytecode::{CONTROL, Program, Trigger};
use rendez_runtime::model::{LocalId, LocalView, System};

/// For each instance.
const MOST_OUTPUTS_LISTED: usize = 3;
const MOST_INPUTS_LISTED: usize = 3;
/// For each input.
const MOST_SENDERS_LISTED: usize = 4;

pub fn explain<'s>(system: &'s System<'s>, state: &[LocalId]) -> Vec<Remark> {
    let program = system.program;
    let mut decoder = LocalDecoder::new(system);
    let mut remarks = vec![Remark::plain("Deadlock: nothing more can happen, and not every instance has finished.")];
    for instance in 0..program.instances.len() as u32 {
        let local = decoder.decode_in(state, instance);
        let mut waits = blocked_outputs(system, &mut decoder, state, instance);
        if !local.view.is_final && local.view.parked.is_none() {
            waits.extend(awaited_inputs(program, instance, &local.view));
            if waits.is_empty() {
                waits.push(nothing_ready(program, instance, &local.view));
            }
        }
        remarks.extend(waits);
    }
    remarks
}

/// As in "sender (in waiting)".
fn name_with_state(program: &Program, instance: u32, view: &LocalView) -> String {
    let name = instance_name(program, instance);
    let control = &program.module_of(instance).states[view.cells[CONTROL] as usize];
    if control.name.is_empty() { name.into() } else { format!("{name} (in {})", control.name) }
}

fn blocked_outputs(system: &System, decoder: &mut LocalDecoder, state: &[LocalId], instance: u32) -> Vec<Remark> {
    let program = system.program;
    let local = decoder.decode_in(state, instance);
    let who = name_with_state(program, instance, &local.view);
    let mut remarks = Vec::new();
    for (variant, output, refusing_endpoint) in system.offered(state, instance).into_iter().take(MOST_OUTPUTS_LISTED) {
        let (span, verb) = match &local.view.parked {
            Some(parked) => (parked.span, "is parked until it can send"),
            None => (program.module_of(instance).transitions[variant.transition as usize].span, "waits to send"),
        };
        let mut text = format!("{who} {verb} {}", describe_output(program, instance, &output));
        if let Some(endpoint) = refusing_endpoint {
            let receiver = program.endpoints[endpoint as usize].instance;
            let is_parked = decoder.decode_in(state, receiver).view.parked.is_some();
            let reason = if is_parked { "is parked" } else { "does not take it" };
            text += &format!(", but {} {reason}", instance_name(program, receiver));
        }
        text.push('.');
        remarks.push(Remark::at(span, text));
    }
    remarks
}

fn awaited_inputs(program: &Program, instance: u32, view: &LocalView) -> Vec<Remark> {
    let who = name_with_state(program, instance, view);
    let mut remarks = Vec::new();
    for transition in &program.module_of(instance).transitions {
        let Trigger::Message { ports, .. } = &transition.trigger else { continue };
        if !transition.starts_from(view.cells[CONTROL]) {
            continue;
        }
        let senders: Vec<String> =
            ports.clone().take(MOST_SENDERS_LISTED).map(|port| peer_name(program, instance, port)).collect();
        let text = format!("{who} waits for {} in `{}`.", senders.join(" or "), transition_title(transition));
        remarks.push(Remark::at(transition.span, text));
    }
    remarks.truncate(MOST_INPUTS_LISTED);
    remarks
}

fn nothing_ready(program: &Program, instance: u32, view: &LocalView) -> Remark {
    let who = name_with_state(program, instance, view);
    let control = &program.module_of(instance).states[view.cells[CONTROL] as usize];
    Remark::at(control.span, format!("{who} has no transition ready, and is not in a final state."))
}
