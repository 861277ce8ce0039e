//! The table of `--coverage`: for each instance, what fired, what was entered, and what makes it large.
//!
//! The names of the fields are keys of the `--json` document.

use super::transitions_with_flags;
use crate::console::{FAINT, OPEN, counted, inert, paint};
use crate::inputs::Job;
use crate::trace::wording::{instance_name, transition_title};
use rendez_runtime::model::System;
use rendez_runtime::space::Coverage;
use serde::Serialize;
use std::cmp::Reverse;

const MOST_VARIABLES_SHOWN: usize = 6;

#[derive(Serialize)]
pub struct InstanceRow {
    instance: String,
    local_states: usize,
    /// The one with the most values first.
    variables: Vec<VariableRow>,
    transitions: Vec<CoverageItem>,
    states: Vec<CoverageItem>,
}

#[derive(Serialize)]
struct VariableRow {
    name: String,
    /// How many different values it took.
    values: usize,
}

/// A transition, or a control state.
#[derive(Serialize)]
struct CoverageItem {
    name: String,
    line: usize,
    covered: bool,
}

/// The instances, the one with the most local states first.
pub fn table(job: &Job, system: &System, coverage: &Coverage) -> Vec<InstanceRow> {
    let instances = 0..job.program.instances.len() as u32;
    let mut rows: Vec<_> = instances.map(|instance| instance_row(job, system, coverage, instance)).collect();
    rows.sort_by_key(|row| Reverse(row.local_states));
    rows
}

fn instance_row(job: &Job, system: &System, coverage: &Coverage, instance: u32) -> InstanceRow {
    let module = job.program.module_of(instance);
    let seen = &coverage.instances[instance as usize];
    let item = |name, span, covered| CoverageItem { name, line: job.sources.position(span).line, covered };

    let mut transitions = Vec::new();
    for (transition, has_fired) in transitions_with_flags(module, &seen.fired) {
        transitions.push(item(transition_title(transition), transition.span, has_fired));
    }
    let mut states = Vec::new();
    for (state, &was_entered) in module.states.iter().zip(&seen.entered) {
        // A module that declares no states has one without a name.
        if !state.name.is_empty() {
            states.push(item(state.name.clone(), state.span, was_entered));
        }
    }
    let value_counts = coverage.spread(system, instance, usize::MAX);
    InstanceRow {
        instance: instance_name(&job.program, instance).into(),
        local_states: seen.local_states,
        variables: value_counts.into_iter().map(|(name, values)| VariableRow { name, values }).collect(),
        transitions,
        states,
    }
}

pub fn show_table(rows: &[InstanceRow]) {
    for row in rows {
        let values = values_taken(row.variables.iter().map(|variable| (&variable.name, variable.values.to_string())));
        say!("\n  {}: {}{values}", row.instance, counted(row.local_states, "local state"));
        for state in &row.states {
            show_item(state, "entered");
        }
        for transition in &row.transitions {
            show_item(transition, "fired");
        }
    }
    say!("");
}

fn show_item(item: &CoverageItem, verb: &str) {
    let (style, words) = if item.covered { (FAINT, verb.into()) } else { (OPEN, format!("never {verb}")) };
    say!("    {} line {:<4} {}", paint(style, format!("{words:<13}")), item.line, inert(&item.name));
}

/// As in "; values taken: x 5, on 2", from the names of variables and the numbers of their values.
pub fn values_taken<'n>(variables: impl Iterator<Item = (&'n String, String)>) -> String {
    let shown: Vec<_> = variables.take(MOST_VARIABLES_SHOWN).map(|(name, count)| format!("{name} {count}")).collect();
    if shown.is_empty() { String::new() } else { format!("; values taken: {}", shown.join(", ")) }
}
