//! Says what the end of a run has to do with its claim.

use super::story::{Viewer, assignments, describe_output, transition_title};
use crate::console::counted;
use crate::inputs::Job;
use crate::report::findings::stops_time;
use rendez_runtime::bytecode::{Atom, Atoms, CONTROL, ClaimKind, Code, Span, Trigger};
use rendez_runtime::claims::{BEFORE, BROKEN, Letters, Monitor, Observer, Position};
use rendez_runtime::ledger::{Replayed, Shows, culprit_atoms};
use rendez_runtime::model::{FaultId, LocalId, Machine, Path, System};
use std::collections::BTreeSet;

/// A sentence, and the code that it is about.
#[derive(Clone)]
pub struct Remark {
    pub text: String,
    pub span: Option<Span>,
}

impl Remark {
    pub fn plain(text: impl Into<String>) -> Self {
        Remark { text: text.into(), span: None }
    }

    pub fn at(span: Span, text: impl Into<String>) -> Self {
        Remark { text: text.into(), span: Some(span) }
    }
}

const MOST_LISTED: usize = 12;

pub fn fault_remark(system: &System, lead: &str, fault: FaultId) -> Remark {
    let fault = system.fault(fault);
    let names = if fault.locals.is_empty() { String::new() } else { format!(", with {}", assignments(&fault.locals)) };
    Remark::at(fault.span, format!("{lead}: {}{names}.", fault.message))
}

pub fn explain<'s>(job: &Job, system: &'s System<'s>, path: &Path, shows: Shows, shown: Replayed) -> Vec<Remark> {
    let (Shows::Violation(index) | Shows::Witness(index) | Shows::Reading(index, _)) = shows else { return Vec::new() };
    let program = &job.program;
    let last = &path.states[path.length()];
    let claim = &program.claims[index];
    let name_of = |instance: u32| &program.instances[instance as usize].name;
    let mut remarks = match (&claim.kind, shows, shown.broken_at) {
        (_, Shows::Reading(_, Some(ticks)), _) => {
            vec![Remark::at(claim.span, format!("Here {} reads {}.", claim.name, counted(ticks, "tick")))]
        }
        (_, Shows::Reading(_, None), _) => {
            vec![Remark::at(claim.span, format!("Time passes in the loop, and {} never stops.", claim.name))]
        }
        (_, Shows::Witness(_), _) => vec![Remark::at(claim.span, format!("This run shows that {} holds.", claim.name))],
        (ClaimKind::NoDeadlock, ..) => deadlock(job, system, last),
        (ClaimKind::NoError, ..) => Vec::from_iter(shown.diagnosis.blame.map(|blame| {
            let label = blame.label.map(|label| system.label(label)).filter(|label| !label.output.ports.is_empty());
            let step = label.map(|label| {
                format!(
                    ", as {} sends {}",
                    name_of(label.participants[0].instance),
                    describe_output(program, label.participants[0].instance, &label.output)
                )
            });
            fault_remark(
                system,
                &format!("Error in {}{}", name_of(blame.instance), step.unwrap_or_default()),
                blame.fault,
            )
        })),
        (ClaimKind::NoRefusal, ..) => Vec::from_iter(shown.diagnosis.refused.map(|label| {
            let (label, starter) = (system.label(label), system.label(label).participants[0]);
            let output = describe_output(program, starter.instance, &label.output);
            Remark::at(
                system.transition(starter).span,
                format!("{} is due to send {output}, which refuses it while time passes.", name_of(starter.instance)),
            )
        })),
        (_, _, Some((step, fault))) => {
            vec![fault_remark(system, &format!("{} fails at step {step}", claim.name), fault)]
        }
        _ => vec![Remark::at(
            claim.span,
            format!("{} fails on this fair run, which repeats its loop for ever.", claim.name),
        )],
    };
    let at = shown.broken_at.map_or(path.length(), |broken| broken.0);
    match &claim.kind {
        ClaimKind::Linear(temporal) | ClaimKind::Branching(temporal) => {
            let culprit = system.budget.waived(|| culprit_atoms(system, path, index));
            remarks.extend(history(job, system, path, &temporal.atoms, culprit));
        }
        ClaimKind::Observer(_) => {
            remarks.extend(observer_state(system, path, index, shown.broken_at.map(|broken| broken.0)))
        }
        _ => {}
    }
    if let (Some(code), Shows::Violation(_), None) = (claim.kind.code(), shows, path.cycle) {
        remarks.extend(values_read(system, &path.states[at], code));
    }
    if stops_time(system, path) {
        remarks.push(Remark::plain("No time passes in the loop: its steps keep the clock from ticking."));
    }
    remarks
}

fn values_read<'s>(system: &'s System<'s>, state: &[LocalId], code: &Code) -> Option<Remark> {
    let mut viewer = Viewer::new(system);
    let mut values = indexmap::IndexSet::new();
    for input in &code.inputs {
        let module = system.program.module_of(input.instance);
        let local = viewer.local(input.instance, state[input.instance as usize]);
        let name = module
            .variables
            .iter()
            .rfind(|variable| variable.register == input.source)
            .map_or("state", |variable| &variable.name);
        let value = system.types().show(input.source_type, &local.view.cells[input.source as usize..]);
        values.insert((format!("{}.{name}", system.program.instances[input.instance as usize].name), value));
    }
    let more = if values.len() > MOST_LISTED { ", …" } else { "" };
    let values = Vec::from_iter(values.into_iter().take(MOST_LISTED));
    (!values.is_empty()).then(|| Remark::plain(format!("There {}{more}.", assignments(&values))))
}

/// Where along the run each atom of a formula holds, or `only` some of them.
fn history<'s>(
    job: &Job,
    system: &'s System<'s>,
    path: &Path,
    atoms: &'s Atoms,
    only: Option<BTreeSet<u32>>,
) -> Vec<Remark> {
    let mut letters = Letters::new(system, atoms);
    let layout = system.roomy_layout();
    let spelling: Vec<u32> = path
        .labels
        .iter()
        .zip(&path.states)
        .map(|(&label, state)| letters.at(Position { label, key: &layout.key(state), layout: &layout }))
        .collect();
    let remark = |(number, atom): (usize, &Atom)| {
        let steps: Vec<usize> =
            (0..spelling.len()).filter(|&step| letters.truths(spelling[step])[number] == Ok(true)).collect();
        let stretch = |steps: &[usize]| {
            if let [only] = steps { only.to_string() } else { format!("{}–{}", steps[0], steps[steps.len() - 1]) }
        };
        let stretches: Vec<String> = steps.chunk_by(|a, b| a + 1 == *b).map(stretch).collect();
        let fault = letters.truths(spelling[path.length()])[number].err();
        let when = match &stretches[..] {
            [] => "never holds".into(),
            _ if steps.len() == spelling.len() => "holds throughout".into(),
            [.., a, b, c, d] if stretches.len() > 4 => format!("holds at steps …, {a}, {b}, {c}, {d}"),
            all => format!("holds at step{} {}", if steps.len() == 1 { "" } else { "s" }, all.join(", ")),
        };
        let error = fault
            .map_or(String::new(), |fault| format!("; at the end it meets an error: {}", system.fault(fault).message));
        let context = if atom.context.is_empty() { String::new() } else { format!(" with {}", atom.context) };
        Remark::plain(format!("  `{}`{context} {when}{error}.", job.sources.quote(atom.span)))
    };
    let is_wanted = |atom: &(usize, _)| only.as_ref().is_none_or(|only| only.contains(&(atom.0 as u32)));
    atoms.entries.iter().enumerate().filter(is_wanted).take(MOST_LISTED).map(remark).collect()
}

/// The observer's state before the step that breaks it, or at the end of the loop, if it has only one.
fn observer_state<'s>(system: &'s System<'s>, path: &Path, claim: usize, broken_at: Option<usize>) -> Option<Remark> {
    let ClaimKind::Observer(automaton) = &system.program.claims[claim].kind else { return None };
    let mut observer = Observer::new(system, claim, automaton);
    let layout = system.roomy_layout();
    let mut states = vec![BEFORE];
    for (&label, state) in path.labels.iter().zip(&path.states).take(broken_at.unwrap_or(usize::MAX)) {
        let position = Position { label, key: &layout.key(state), layout: &layout };
        states = states
            .iter()
            .flat_map(|&state| observer.step(state, position).to_vec())
            .map(|one| one.state)
            .filter(|&state| state != BROKEN)
            .collect();
        states.sort_unstable();
        states.dedup();
    }
    let &[state] = &states[..] else { return None };
    let mut machine = Machine::new(automaton, system.types(), system.locals_of_claim(claim));
    let cells = (state != BEFORE).then(|| machine.view(state, system).cells)?;
    let control = Some(("state".to_string(), automaton.states[cells[CONTROL] as usize].name.clone()))
        .filter(|control| !control.1.is_empty());
    let variables = automaton.variables.iter().map(|variable| {
        (variable.name.clone(), system.types().show(variable.ty, &cells[variable.register as usize..]))
    });
    let values: Vec<_> = control.into_iter().chain(variables).collect();
    let when = if broken_at.is_some() { "Before that step" } else { "At the end of the loop" };
    (!values.is_empty()).then(|| Remark::plain(format!("{when} the observer has {}.", assignments(&values))))
}

/// Who waits on what.
pub fn deadlock<'s>(job: &Job, system: &'s System<'s>, state: &[LocalId]) -> Vec<Remark> {
    let program = &job.program;
    let mut viewer = Viewer::new(system);
    let mut remarks = vec![Remark::plain("Deadlock: nothing more can happen, and not every instance has finished.")];
    for (instance, one) in (0..).zip(&program.instances) {
        let module = program.module_of(instance);
        let local = viewer.local(instance, state[instance as usize]);
        let view = &local.view;
        let before = remarks.len();
        let control = &module.states[view.cells[CONTROL] as usize];
        let who =
            if control.name.is_empty() { one.name.clone() } else { format!("{} (in {})", one.name, control.name) };
        for (variant, output, refuser) in system.offered(state, instance).into_iter().take(3) {
            let span =
                view.parked.as_ref().map_or(module.transitions[variant.transition as usize].span, |parked| parked.span);
            let verb = if view.parked.is_some() { "is parked until it can send" } else { "waits to send" };
            let refuser = refuser.map(|endpoint| program.endpoints[endpoint as usize].instance);
            let reason = refuser.map_or(String::new(), |refuser| {
                let is_parked = viewer.local(refuser, state[refuser as usize]).view.parked.is_some();
                format!(
                    ", but {} {}",
                    program.instances[refuser as usize].name,
                    if is_parked { "is parked" } else { "does not take it" }
                )
            });
            remarks.push(Remark::at(
                span,
                format!("{who} {verb} {}{reason}.", describe_output(program, instance, &output)),
            ));
        }
        if view.is_final || view.parked.is_some() {
            continue;
        }
        for transition in module
            .transitions
            .iter()
            .filter(|transition| transition.starts_from(view.cells[CONTROL]))
            .filter(|one| matches!(one.trigger, Trigger::Message { .. }))
            .take(3)
        {
            let Trigger::Message { ports, .. } = &transition.trigger else { continue };
            let senders: Vec<String> =
                ports.clone().take(4).map(|port| program.endpoint_name(program.peer(instance, port))).collect();
            remarks.push(Remark::at(
                transition.span,
                format!("{who} waits for {} in `{}`.", senders.join(" or "), transition_title(transition)),
            ));
        }
        if remarks.len() == before {
            remarks
                .push(Remark::at(control.span, format!("{who} has no transition ready, and is not in a final state.")));
        }
    }
    remarks
}
