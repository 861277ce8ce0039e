//! Says why a transition is, or is not, possible in a state.

use super::explain::Remark;
use super::story::{Viewer, assignments, describe_output, transition_title};
use crate::inputs::Job;
use rendez_runtime::bytecode::{CONTROL, Trigger};
use rendez_runtime::model::{LabelId, LocalId, Obstacle, Participant, System, Variant};

/// With more `any` values than this, only the first are explained.
const MOST_VARIANTS: u32 = 12;

/// `steps` are the labels of the possible steps, which the user knows by their numbers from 1.
pub fn why<'s>(
    job: &Job,
    system: &'s System<'s>,
    state: &[LocalId],
    steps: &[LabelId],
    instance: u32,
    transition: u32,
) -> Vec<Remark> {
    let program = &job.program;
    let module = job.program.module_of(instance);
    let written = &module.transitions[transition as usize];
    if matches!(written.trigger, Trigger::Initialize) {
        return Vec::new();
    }
    let local = Viewer::new(system).local(instance, state[instance as usize]);
    let name = &program.instances[instance as usize].name;
    let reason = |variant| {
        let part = Participant { instance, variant: Variant { transition, variant } };
        if let Some(step) = steps.iter().position(|&label| system.label(label).participants.contains(&part)) {
            return format!("it is possible, as step {}", step + 1);
        }
        match system.obstacle(state, part) {
            Obstacle::Parked => format!("{name} is parked at `{}`", local.view.parked.as_ref().map_or(String::new(), |parked| job.sources.quote(parked.span))),
            Obstacle::OtherState => format!("{name} is in the state `{}`", module.states[local.view.cells[CONTROL] as usize].name),
            Obstacle::Guard => "its `provided` is false".into(),
            Obstacle::Fault(fault) => format!("it meets an error: {}", fault.message),
            Obstacle::Timer { reading, least } => format!("its timer has reached {reading} of {least}"),
            Obstacle::Refused { output, receiver } => {
                format!("it offers {}, and {} does not take that now", describe_output(program, instance, &output), program.endpoint_name(receiver))
            }
            Obstacle::NothingOffered => "nothing is on offer at that ip".into(),
            Obstacle::Unmatched { endpoint, message } => {
                let message = program.types.show(program.port(endpoint).receives.unwrap_or_default(), &message);
                format!("{message} is on offer at {}, but does not pass its pattern or its `provided`", program.endpoint_name(endpoint))
            }
            Obstacle::Outranked => "it is ready, but its step is dropped by a priority, left to another transition, refused by another receiver, or meets an error".into(),
        }
    };
    let reasons: Vec<String> = (0..written.variants.min(MOST_VARIANTS)).map(reason).collect();
    let title = format!("`{}` ({})", transition_title(written), job.sources.position(written.span));
    match &reasons[..] {
        [] => vec![Remark::plain(format!("{title}: its `any` has no values."))],
        [first, rest @ ..] if rest.iter().all(|other| other == first) && written.variants <= MOST_VARIANTS => {
            vec![Remark::plain(format!("{title}: {first}."))]
        }
        _ => {
            let each = (0..).zip(&reasons).map(|(variant, reason)| {
                format!("  with {}: {reason}.", assignments(&written.any_values(&program.types, variant)))
            });
            let more = (written.variants > MOST_VARIANTS)
                .then(|| format!("  and {} more values", written.variants - MOST_VARIANTS));
            [format!("{title}:")].into_iter().chain(each).chain(more).map(Remark::plain).collect()
        }
    }
}
