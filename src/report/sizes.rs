//! After memory has run out: what made the model large, and what to try instead.

use super::json::Object;
use super::text::line;
use crate::console::{OPEN, counted};
use crate::inputs::Job;
use rendez_runtime::model::System;
use rendez_runtime::space::Coverage;
use serde_json::json;
use thousands::Separable;

const INSTANCES_SHOWN: usize = 5;
const VARIABLES_SHOWN: usize = 6;

struct Size {
    instance: String,
    local_states: usize,
    /// With how many values each took, most first.
    variables: Vec<(String, usize)>,
}

/// The instances with the most local states, among the states that did fit.
pub struct Sizes {
    largest: Vec<Size>,
    /// How many others have more than one.
    others: usize,
}

impl Sizes {
    pub fn of(job: &Job, system: &System, seen: &Coverage) -> Self {
        let local_states = |instance: usize| seen.instances[instance].local_states;
        let mut instances: Vec<usize> = (0..seen.instances.len()).filter(|&at| local_states(at) > 1).collect();
        instances.sort_by_key(|&instance| std::cmp::Reverse(local_states(instance)));
        let size = |&instance: &usize| Size {
            instance: job.program.instances[instance].name.clone(),
            local_states: local_states(instance),
            variables: seen.spread(system, instance as u32),
        };
        let largest: Vec<Size> = instances.iter().take(INSTANCES_SHOWN).map(size).collect();
        Sizes { others: instances.len() - largest.len(), largest }
    }

    pub fn show(&self) {
        for (rank, size) in self.largest.iter().enumerate() {
            let spread = |(name, values): &(String, usize)| format!("{name} {}", values.separate_with_commas());
            let values: Vec<String> = size.variables.iter().take(VARIABLES_SHOWN).map(spread).collect();
            let values =
                if values.is_empty() { String::new() } else { format!("; values taken: {}", values.join(", ")) };
            let text = format!("{}: {}{values}", size.instance, counted(size.local_states, "local state"));
            line(OPEN, if rank == 0 { "largest" } else { "" }, &text);
        }
        if self.others > 0 {
            line(OPEN, "", &format!("and {}", counted(self.others, "more instance")));
        }
        line(
            OPEN,
            "hint",
            "--store hash, --store bitstate and --swarm 8 look for faults in bounded memory, but prove nothing",
        );
    }

    pub fn add_to(&self, run: &mut Object) {
        let entry = |size: &Size| {
            let variables: Vec<_> = size.variables.iter().map(|one| json!({"name": one.0, "values": one.1})).collect();
            json!({"instance": size.instance, "local_states": size.local_states, "variables": variables})
        };
        run.insert("largest".into(), self.largest.iter().map(entry).collect());
    }
}
