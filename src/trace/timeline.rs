//! A run in the model's own names: who did what, and what changed. Every kind of chart is drawn from this.

use super::locals::{LocalDecoder, NamedLocalState};
use super::remark::Remark;
use super::wording::message_value;
use crate::inputs::Job;
use rendez_runtime::bytecode::{Span, Value};
use rendez_runtime::model::{Blame, LabelId, LocalId, Path, System};
use std::rc::Rc;

/// The name under which the output at which an instance is parked is listed. No variable can have it.
pub const PARKED: &str = "parked at";

/// An array or a record whose text is longer than this is listed part by part.
const LONGEST_WHOLE_ARRAY: usize = 30;
const LONGEST_WHOLE_RECORD: usize = 20;
/// So many of an instance's possible first states are compared with the one that the run has.
const MOST_STARTS_COMPARED: usize = 100;

/// What is shown of a local state: names with their values. An instance has the same names all through a run.
pub type Listing = Vec<(String, String)>;

/// Whether records and constructors are written with the names of their fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fields {
    Bare,
    Named,
}

impl Fields {
    fn text(self, value: &Value) -> String {
        match self {
            Fields::Bare => value.to_string(),
            Fields::Named => format!("{value:#}"),
        }
    }
}

/// Its frames are made as they are asked for, so that a long run needs no more memory than its path.
pub struct Timeline<'t, 's> {
    pub job: &'t Job<'t>,
    pub system: &'s System<'s>,
    pub path: &'t Path,
    fields: Fields,
    pub title: String,
    pub instances: Vec<String>,
    /// The first state, by instance.
    pub first: Vec<Listing>,
    /// The first state's values that another first state could have otherwise.
    pub choices: Vec<Change>,
    /// The position after which the loop starts.
    pub cycle: Option<usize>,
    pub ending: Vec<Remark>,
}

/// One step of the run, or a wait.
pub struct Frame {
    /// The position of the run that it leads to.
    pub position: usize,
    /// The number of the step, or of the wait's last tick. Each tick counts.
    pub step: u64,
    pub time: u64,
    /// How much of that time passes in this frame.
    pub ticks: u64,
    /// The starter, then the receivers. A tick has none.
    pub actors: Vec<Actor>,
    pub message: Option<String>,
    pub changes: Vec<Change>,
}

pub struct Actor {
    pub instance: usize,
    /// The transition's name with its values, if it has a name and began in this step.
    pub label: Option<String>,
    /// Of the transition, or of the `output` at which a parked body goes on.
    pub span: Span,
}

pub struct Change {
    pub instance: usize,
    /// Its position in the instance's listing.
    pub slot: usize,
    pub value: String,
}

impl<'t, 's> Timeline<'t, 's> {
    pub fn new(
        job: &'t Job,
        system: &'s System<'s>,
        path: &'t Path,
        title: String,
        ending: Vec<Remark>,
        fields: Fields,
    ) -> Self {
        let mut lister = Lister::new(job, system, &path.states[0], fields);
        let first = lister.list_all(&path.states[0]);
        let choices = initial_choices(&mut lister, system, &first);
        let instances = job.program.instances.iter().map(|instance| instance.name.clone()).collect();
        Timeline { job, system, path, fields, title, instances, first, choices, cycle: path.cycle, ending }
    }

    /// How many steps and ticks lead to a position of the run.
    pub fn steps_up_to(&self, position: usize) -> u64 {
        self.system.steps_up_to(self.path, position)
    }

    pub fn steps(&self) -> u64 {
        self.system.steps_in(self.path)
    }

    /// By instance: whether it takes part in any step.
    pub fn active_instances(&self) -> Vec<bool> {
        let mut is_active = vec![false; self.instances.len()];
        for &label in &self.path.labels[1..] {
            for participant in &self.system.label(label).participants {
                is_active[participant.instance as usize] = true;
            }
        }
        is_active
    }

    /// The position after which the run has so many steps other than ticks, or else the first.
    pub fn position_before_last(&self, steps: usize) -> usize {
        let is_step = |&position: &usize| self.system.ticks_of(self.path.labels[position]) == 0;
        (1..=self.path.length()).rev().filter(is_step).nth(steps).unwrap_or(0)
    }

    /// A frame for each later position.
    pub fn frames_after(&self, start: usize) -> impl Iterator<Item = Frame> {
        let Timeline { job, system, path, fields, .. } = *self;
        let mut lister = Lister::new(job, system, &path.states[0], fields);
        let mut listings = lister.list_all(&path.states[start]);
        let mut step = self.steps_up_to(start);
        let mut time: u64 = path.labels[..=start].iter().map(|&label| u64::from(system.ticks_of(label))).sum();
        let has_clocks = |&instance: &usize| !system.program.module_of(instance as u32).clocks.is_empty();
        let with_clocks: Vec<usize> = (0..listings.len()).filter(has_clocks).collect();

        (start + 1..path.states.len()).map(move |position| {
            let label = path.labels[position];
            let before = &path.states[position - 1];
            let after = &path.states[position];
            let ticks = u64::from(system.ticks_of(label));
            step += ticks.max(1);
            time += ticks;

            let mut actors = actors(system, label);
            if let Some(starter) = actors.first_mut()
                && system.label(label).resumed
                && let Some(parked) = &lister.decoder.decode_in(before, starter.instance as u32).view.parked
            {
                starter.span = parked.span;
            }
            let touched =
                if ticks > 0 { with_clocks.clone() } else { actors.iter().map(|actor| actor.instance).collect() };
            let mut changes = Vec::new();
            for instance in touched {
                if before[instance] != after[instance] {
                    let listing = lister.list(instance, after[instance]);
                    changes.extend(changes_between(instance, &listings[instance], &listing));
                    listings[instance] = listing;
                }
            }
            Frame { position, step, time, ticks, actors, message: message_of(system, label, fields), changes }
        })
    }

    /// The actors and the message of the step that meets an error. The one that is to blame has the error's place.
    pub fn failed_step(&self, blame: Blame) -> (Vec<Actor>, Option<String>) {
        let mut actors = blame.label.map_or(Vec::new(), |label| actors(self.system, label));
        let span = self.system.fault(blame.fault).span;
        let instance = blame.instance as usize;
        match actors.iter_mut().find(|actor| actor.instance == instance) {
            Some(actor) => actor.span = span,
            None => actors.push(Actor { instance, label: None, span }),
        }
        (actors, blame.label.and_then(|label| message_of(self.system, label, self.fields)))
    }
}

fn initial_choices(lister: &mut Lister, system: &System, first: &[Listing]) -> Vec<Change> {
    let mut choices = Vec::new();
    for (instance, (starts, taken)) in system.local_starts().iter().zip(first).enumerate() {
        for &other in starts.iter().take(MOST_STARTS_COMPARED) {
            choices.extend(changes_between(instance, &lister.list(instance, other), taken));
        }
    }
    choices.sort_by_key(|choice| (choice.instance, choice.slot));
    choices.dedup_by_key(|choice| (choice.instance, choice.slot));
    choices
}

fn actors(system: &System, label: LabelId) -> Vec<Actor> {
    let label = system.label(label);
    let mut actors = Vec::new();
    for (position, &participant) in label.participants.iter().enumerate() {
        let transition = system.transition(participant);
        let began_earlier = position == 0 && label.resumed;
        let name = if began_earlier { None } else { system.variant_name(participant) };
        actors.push(Actor { instance: participant.instance as usize, label: name, span: transition.span });
    }
    actors
}

fn message_of(system: &System, label: LabelId, fields: Fields) -> Option<String> {
    let label = system.label(label);
    let starter = label.participants.first()?;
    Some(fields.text(&message_value(system.program, starter.instance, &label.output)?))
}

fn changes_between(instance: usize, old: &Listing, new: &Listing) -> Vec<Change> {
    let mut changes = Vec::new();
    for (slot, (old, new)) in old.iter().zip(new).enumerate() {
        if old != new {
            let (_, value) = new;
            changes.push(Change { instance, slot, value: value.clone() });
        }
    }
    changes
}

/// Makes listings. The run's first state decides which values are split, so that the slots never move.
struct Lister<'j, 's> {
    job: &'j Job<'j>,
    decoder: LocalDecoder<'s>,
    first: Vec<Rc<NamedLocalState>>,
    fields: Fields,
}

impl<'j, 's> Lister<'j, 's> {
    fn new(job: &'j Job, system: &'s System<'s>, start: &[LocalId], fields: Fields) -> Self {
        let mut decoder = LocalDecoder::new(system);
        let first = (0..).zip(start).map(|(instance, &local)| decoder.decode(instance, local)).collect();
        Lister { job, decoder, first, fields }
    }

    fn list_all(&mut self, state: &[LocalId]) -> Vec<Listing> {
        state.iter().enumerate().map(|(instance, &local)| self.list(instance, local)).collect()
    }

    fn list(&mut self, instance: usize, local: LocalId) -> Listing {
        let local = self.decoder.decode(instance as u32, local);
        let mut listing = Vec::new();
        for ((name, value), (_, first)) in local.values.iter().zip(&self.first[instance].values) {
            add_value(&mut listing, name.clone(), value, first, self.fields);
        }
        listing.push((PARKED.into(), local.parked_at(self.job)));
        listing
    }
}

/// An array or a record whose `first` value is long is split into its parts, so that a change shows only its part.
fn add_value(listing: &mut Listing, name: String, value: &Value, first: &Value, notation: Fields) {
    match (value, first) {
        (Value::Array(entries), Value::Array(first_entries)) if first.to_string().len() > LONGEST_WHOLE_ARRAY => {
            for ((key, element), (_, first)) in entries.iter().zip(first_entries) {
                add_value(listing, format!("{name}[{key}]"), element, first, notation);
            }
        }
        (Value::Record(_, fields), Value::Record(_, first_fields))
            if first.to_string().len() > LONGEST_WHOLE_RECORD =>
        {
            for ((field, value), (_, first)) in fields.iter().zip(first_fields) {
                add_value(listing, format!("{name}.{field}"), value, first, notation);
            }
        }
        _ => listing.push((name, notation.text(value))),
    }
}
