//! After memory has run out: what made the model large, and what to try instead.

use super::coverage::values_taken;
use super::json::Object;
use super::text::line;
use crate::console::{OPEN, counted};
use crate::inputs::Job;
use rendez_runtime::model::System;
use rendez_runtime::space::Coverage;
use serde_json::{Value as Json, json};
use std::cmp::Reverse;
use thousands::Separable;

const MOST_INSTANCES_SHOWN: usize = 5;
const HINT: &str = "--store hash, --store bitstate and --swarm 8 look for faults in bounded memory, but prove nothing";

/// The instances with the most local states, among the states that did fit.
pub struct Sizes {
    largest: Vec<InstanceSize>,
    /// How many other instances have more than one local state.
    others: usize,
}

struct InstanceSize {
    instance: String,
    local_states: usize,
    /// With how many values each took, most first.
    variables: Vec<(String, usize)>,
}

impl Sizes {
    pub fn of(job: &Job, system: &System, seen: &Coverage) -> Self {
        let local_states = |instance: usize| seen.instances[instance].local_states;
        let mut instances: Vec<usize> = (0..seen.instances.len()).collect();
        instances.retain(|&instance| local_states(instance) > 1);
        instances.sort_by_key(|&instance| Reverse(local_states(instance)));

        let mut largest = Vec::new();
        for &instance in instances.iter().take(MOST_INSTANCES_SHOWN) {
            largest.push(InstanceSize {
                instance: job.program.instances[instance].name.clone(),
                local_states: local_states(instance),
                variables: seen.spread(system, instance as u32),
            });
        }
        Sizes { others: instances.len() - largest.len(), largest }
    }

    pub fn show(&self) {
        for (position, size) in self.largest.iter().enumerate() {
            let word = if position == 0 { "largest" } else { "" };
            line(OPEN, word, &size.to_text());
        }
        if self.others > 0 {
            line(OPEN, "", &format!("and {}", counted(self.others, "more instance")));
        }
        line(OPEN, "hint", HINT);
    }

    pub fn add_to(&self, run: &mut Object) {
        run.insert("largest".into(), self.largest.iter().map(InstanceSize::to_json).collect());
    }
}

impl InstanceSize {
    fn to_text(&self) -> String {
        let values = values_taken(self.variables.iter().map(|(name, count)| (name, count.separate_with_commas())));
        format!("{}: {}{values}", self.instance, counted(self.local_states, "local state"))
    }

    fn to_json(&self) -> Json {
        let variables: Json =
            self.variables.iter().map(|(name, count)| json!({"name": name, "values": count})).collect();
        json!({"instance": self.instance, "local_states": self.local_states, "variables": variables})
    }
}
