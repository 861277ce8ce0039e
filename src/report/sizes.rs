//! After a search was cut short: how far it came, what made the model large, and what to try instead.

use super::coverage::values_taken;
use super::json::Object;
use super::text::line;
use crate::console::{OPEN, counted};
use crate::inputs::Job;
use rendez_runtime::budget::Stop;
use rendez_runtime::engine::{Frontier, SearchSummary};
use rendez_runtime::ledger::EngineKind;
use rendez_runtime::model::System;
use serde_json::{Value as Json, json};
use std::cmp::{Ordering, Reverse};
use thousands::Separable;

const MOST_INSTANCES_SHOWN: usize = 5;

/// Once time is up, only so many local states of an instance are looked at.
const QUICK_SAMPLE: usize = 100_000;

const WITH_LESS_MEMORY: &str =
    "--store hash, --store bitstate and --swarm 8 look for faults in bounded memory, but prove nothing";
const WITH_MORE_TIME: &str = "give it longer";
const WITH_CHECKPOINTS: &str = "give it longer; with --checkpoint DIR, --resume DIR goes on where it stopped";
const WITH_A_SMALLER_MODEL: &str =
    "lower the constants behind the largest variables with -D, or reset those variables when unused";
const WITH_FEWER_CLAIMS: &str = "--claim NAME checks one claim at a time";

/// The instances with the most local states, among the states that did fit.
pub struct Sizes {
    stop: Stop,
    engine: EngineKind,
    frontier: Option<Frontier>,
    /// Whether it was cut short only later, in the search for some claim.
    has_all_states: bool,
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
    /// `None` unless the search was cut short.
    pub fn of(job: &Job, system: &System, search: &SearchSummary) -> Option<Self> {
        let stop = search.counts.stop?;
        let seen = search.sizes.as_ref().or(search.coverage.as_ref())?;
        let sample = if stop == Stop::Memory { usize::MAX } else { QUICK_SAMPLE };
        let local_states = |instance: usize| seen.instances[instance].local_states;
        let mut instances: Vec<usize> = (0..seen.instances.len()).collect();
        instances.retain(|&instance| local_states(instance) > 1);
        instances.sort_by_key(|&instance| Reverse(local_states(instance)));

        let mut largest = Vec::new();
        for &instance in instances.iter().take(MOST_INSTANCES_SHOWN) {
            largest.push(InstanceSize {
                instance: job.program.instances[instance].name.clone(),
                local_states: local_states(instance),
                variables: seen.spread(system, instance as u32, sample),
            });
        }
        Some(Sizes {
            stop,
            engine: search.engine,
            frontier: search.frontier,
            has_all_states: search.sizes.is_none(),
            others: instances.len() - largest.len(),
            largest,
        })
    }

    pub fn show(&self) {
        if self.has_all_states {
            line(OPEN, "reached", "every state of the system; a claim's own search was cut short");
        } else if let Some(frontier) = self.frontier {
            line(OPEN, "reached", &frontier_text(frontier));
        }
        for (position, size) in self.largest.iter().enumerate() {
            let word = if position == 0 { "largest" } else { "" };
            line(OPEN, word, &size.to_text());
        }
        if self.others > 0 {
            line(OPEN, "", &format!("and {}", counted(self.others, "more instance")));
        }
        let remedy = match (self.stop, self.engine) {
            (Stop::Memory, _) => WITH_LESS_MEMORY,
            // Only this engine can be saved.
            (_, EngineKind::Explicit) => WITH_CHECKPOINTS,
            _ => WITH_MORE_TIME,
        };
        line(OPEN, "hint", remedy);
        line(OPEN, "", if self.has_all_states { WITH_FEWER_CLAIMS } else { WITH_A_SMALLER_MODEL });
    }

    pub fn add_to(&self, run: &mut Object) {
        if self.stop == Stop::Memory && !self.has_all_states {
            run.insert("largest".into(), self.largest.iter().map(InstanceSize::to_json).collect());
        }
    }
}

fn frontier_text(Frontier { depth, width, earlier_depth, earlier_width }: Frontier) -> String {
    let trend = match width.cmp(&earlier_width) {
        Ordering::Greater => "still growing",
        Ordering::Equal => "neither growing nor shrinking",
        Ordering::Less => "shrinking",
    };
    let [depth, earlier_depth, earlier_width] =
        [depth, earlier_depth, earlier_width].map(|number| number.separate_with_commas());
    format!("depth {depth}, {trend}: {} there, {earlier_width} at depth {earlier_depth}", counted(width, "state"))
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
