//! A run in the model's own names: who did what, and what changed. Every kind of chart is drawn from this.

use super::explain::Remark;
use crate::inputs::Job;
use rendez_runtime::bytecode::{CONTROL, Program, Span, Transition, Value};
use rendez_runtime::model::{LabelId, LocalId, LocalView, Machine, Output, Participant, Path, System, TICK};
use std::collections::HashMap;
use std::rc::Rc;

/// Unpacks local states, each once.
pub struct Viewer<'s> {
    pub system: &'s System<'s>,
    machines: HashMap<u32, Machine<'s>>,
    known: HashMap<(u32, LocalId), Rc<Local>>,
}

pub struct Local {
    pub view: LocalView,
    /// `state`, if the module declares any, and the variables.
    pub values: Vec<(String, Value)>,
}

impl<'s> Viewer<'s> {
    pub fn new(system: &'s System<'s>) -> Self {
        Viewer { system, machines: HashMap::new(), known: HashMap::new() }
    }

    pub fn local(&mut self, instance: u32, local: LocalId) -> Rc<Local> {
        let system = self.system;
        let number = self.system.program.instances[instance as usize].module;
        if self.known.len() > 10_000 {
            self.known.clear();
        }
        let unpack = || {
            let machine = self.machines.entry(number).or_insert_with(|| system.machine(instance));
            let view = machine.view(local, system);
            let module = machine.automaton;
            let state = (!module.states[0].name.is_empty()).then_some(("state", module.state_type, CONTROL));
            let variables = module
                .variables
                .iter()
                .map(|variable| (variable.name.as_str(), variable.ty, variable.register as usize));
            let values = state
                .into_iter()
                .chain(variables)
                .map(|(name, ty, at)| (name.into(), system.types().value(ty, &view.cells[at..])))
                .collect();
            Rc::new(Local { view, values })
        };
        self.known.entry((number, local)).or_insert_with(unpack).clone()
    }
}

/// A transition's name or, if it has none, its clauses.
pub fn transition_title(transition: &Transition) -> String {
    transition.name.clone().unwrap_or_else(|| transition.head.clone())
}

pub fn message_text(program: &Program, instance: u32, output: &Output) -> Option<String> {
    let ty = program.module_of(instance).ports[*output.ports.first()? as usize].sends?;
    Some(program.types.show(ty, &output.message))
}

/// As in "data(0, 1) to link.put".
pub fn describe_output(program: &Program, instance: u32, output: &Output) -> String {
    let receivers: Vec<String> =
        output.ports.iter().map(|&port| program.endpoint_name(program.peer(instance, port))).collect();
    message_text(program, instance, output)
        .map_or("nothing".into(), |message| format!("{message} to {}", receivers.join(", ")))
}

pub fn assignments(names: &[(String, String)]) -> String {
    names.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

/// What is shown of a local state. An array or a record that is long in the `first` state is split into its parts,
/// so that a change to one of them shows as that.
pub fn shown_values(job: &Job, local: &Local, first: &Local) -> Vec<(String, String)> {
    fn like(name: String, value: &Value, model: &Value, into: &mut Vec<(String, String)>) {
        match (value, model) {
            (Value::Array(entries), Value::Array(models)) if model.to_string().len() > 30 => {
                for ((key, element), (_, model)) in entries.iter().zip(models) {
                    like(format!("{name}[{key}]"), element, model, into);
                }
            }
            (Value::Record(_, fields), Value::Record(_, models)) if model.to_string().len() > 20 => {
                for ((field, value), (_, model)) in fields.iter().zip(models) {
                    like(format!("{name}.{field}"), value, model, into);
                }
            }
            _ => into.push((name, value.to_string())),
        }
    }
    let mut shown = Vec::new();
    for ((name, value), (_, model)) in local.values.iter().zip(&first.values) {
        like(name.clone(), value, model, &mut shown);
    }
    shown.push((
        PARKED.into(),
        local.view.parked.as_ref().map_or(String::new(), |parked| job.sources.quote(parked.span)),
    ));
    shown
}

/// The name under which the output at which an instance is parked is listed. No variable can have it.
pub const PARKED: &str = "parked at";

pub struct Actor {
    pub instance: usize,
    /// The transition's name with its values, if it has a name and began in this step.
    pub label: Option<String>,
    pub span: Span,
}

pub struct Change {
    pub instance: usize,
    /// Its position among the instance's values.
    pub slot: usize,
    pub value: String,
}

pub struct Frame {
    pub time: u64,
    /// The starter, then the receivers. A tick has none.
    pub actors: Vec<Actor>,
    pub message: Option<String>,
    pub changes: Vec<Change>,
}

pub struct Story {
    pub title: String,
    pub instances: Vec<String>,
    /// By instance: its names with their first values.
    pub first: Vec<Vec<(String, String)>>,
    /// The first state's values that another first state could have otherwise.
    pub choices: Vec<Change>,
    /// Step `n` is frame `n - 1`.
    pub frames: Vec<Frame>,
    pub cycle: Option<usize>,
    pub ending: Vec<Remark>,
}

pub fn actors(system: &System, label: LabelId) -> Vec<Actor> {
    let label = system.label(label);
    let actor = |(position, &part): (usize, &Participant)| {
        let transition = system.transition(part);
        let name = transition.label(system.types(), part.variant.variant).filter(|_| position > 0 || !label.resumed);
        Actor { instance: part.instance as usize, label: name, span: transition.span }
    };
    label.participants.iter().enumerate().map(actor).collect()
}

impl Story {
    pub fn tell<'s>(job: &Job, system: &'s System<'s>, path: &Path, title: String, ending: Vec<Remark>) -> Self {
        let mut viewer = Viewer::new(system);
        let start = path.states.first().cloned().unwrap_or_default();
        let models: Vec<Rc<Local>> =
            (0..).zip(&start).map(|(instance, &local)| viewer.local(instance, local)).collect();
        let mut show =
            |instance: usize, local| shown_values(job, &viewer.local(instance as u32, local), &models[instance]);
        let first: Vec<_> = start.iter().enumerate().map(|(instance, &local)| show(instance, local)).collect();
        let differences = |instance, old: &[(String, String)], new: &[(String, String)]| {
            let changed = old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new);
            changed.map(|(slot, (_, new))| Change { instance, slot, value: new.1.clone() }).collect::<Vec<_>>()
        };
        let mut choices = Vec::new();
        for (instance, starts) in system.local_starts().iter().enumerate().take(first.len()) {
            choices.extend(
                starts
                    .iter()
                    .take(100)
                    .flat_map(|&other| differences(instance, &show(instance, other), &first[instance])),
            );
        }
        choices.sort_by_key(|choice: &Change| (choice.instance, choice.slot));
        choices.dedup_by_key(|choice| (choice.instance, choice.slot));

        let mut current = first.clone();
        let mut frames = Vec::new();
        let mut time = 0;
        for (states, &id) in path.states.windows(2).zip(path.labels.iter().skip(1)) {
            let label = system.label(id);
            let actors = actors(system, id);
            let mut changes = Vec::new();
            for instance in
                actors.iter().map(|actor| actor.instance).filter(|&instance| states[0][instance] != states[1][instance])
            {
                let after = show(instance, states[1][instance]);
                changes.extend(differences(instance, &current[instance], &after));
                current[instance] = after;
            }
            time += u64::from(id == TICK);
            let message = label
                .participants
                .first()
                .and_then(|starter| message_text(&job.program, starter.instance, &label.output));
            frames.push(Frame { time, actors, message, changes });
        }
        let instances = job.program.instances.iter().map(|instance| instance.name.clone()).collect();
        Story { title, instances, first, choices, frames, cycle: path.cycle, ending }
    }
}
