//! The state graph for other tools: hidden, minimized and written as `explore` is asked to.

use crate::Outcome;
use crate::args::Export;
use crate::console::{counted, refuse, warn, write_stream};
use crate::diagram::dot;
use crate::inputs::{Job, unknown_name};
use crate::outputs::{require_not_source, write_file};
use rendez_compiler::normalized;
use rendez_runtime::budget::Stop;
use rendez_runtime::engine::Counts;
use rendez_runtime::lts::{Generated, INTERNAL, IdleTicks, Visibility, event_names, generate, is_covered, minimize};
use rendez_runtime::model::System;
use std::collections::BTreeSet;
use std::hash::Hasher;
use std::io::{self, Write};
use std::path::Path;

/// The Aldebaran format allows no longer one.
const LONGEST_AUT_LABEL: usize = 5_000;

pub fn is_standard_output(file: &Path) -> bool {
    file == Path::new("-")
}

/// Refuses before the search what would go wrong after it.
pub fn require_distinct_files(export: &Export, has_json: bool) -> Outcome<()> {
    if export.aut.is_some() && export.aut == export.dot {
        return Err(refuse("--aut and --dot cannot write to the same place"));
    }
    if has_json && export.files().any(|file| is_standard_output(file)) {
        return Err(refuse("--json and the graph cannot both go to standard output"));
    }
    for file in export.files() {
        require_not_source(file)?;
    }
    Ok(())
}

/// Which steps keep their labels, by `--keep` and `--hide`.
pub fn visibility(job: &Job, export: &Export) -> Outcome<Visibility> {
    let known = StepNames {
        instances: job.program.instances.iter().map(|instance| instance.name.clone()).collect(),
        events: event_names(&job.program).collect(),
    };
    let keep = known.check_all("--keep", &export.keep.concat())?;
    let hide = known.check_all("--hide", &export.hide.concat())?;
    Ok(Visibility { keep, hide })
}

/// The names by which steps can be kept or hidden.
struct StepNames {
    instances: BTreeSet<String>,
    /// Such as ips and named transitions, each after the name of its instance.
    events: BTreeSet<String>,
}

impl StepNames {
    /// The result has the names in their normal form.
    fn check_all(&self, flag: &str, names: &[String]) -> Outcome<Vec<String>> {
        let names: Vec<String> = names.iter().map(|name| normalized(name)).collect();
        for name in &names {
            let exists = self.instances.iter().chain(&self.events).any(|known| is_covered(known, name));
            if !exists {
                return Err(unknown_name(flag, "instance, ip or transition", name, &self.alternatives_to(name)));
            }
        }
        Ok(names)
    }

    /// The events of the instance before the name's last dot or, if there are none, the instances.
    fn alternatives_to(&self, name: &str) -> BTreeSet<String> {
        let Some((instance, _)) = name.rsplit_once('.') else { return self.instances.clone() };
        let events: BTreeSet<String> =
            self.events.iter().filter(|event| is_covered(event, instance)).cloned().collect();
        if events.is_empty() { self.instances.clone() } else { events }
    }
}

/// The counts are those of the whole graph. There is no graph if the budget ends first.
pub fn build<'s>(system: &'s System<'s>, visibility: &Visibility, export: &Export) -> (Counts, Option<Generated>) {
    let mut counts = Counts::default();
    match system.budget.abandonable(|| generate_and_minimize(system, visibility, export, &mut counts)).flatten() {
        Ok(graph) => (Counts { stop: None, ..counts }, Some(graph)),
        Err(stop) => (Counts { stop: Some(stop), ..counts }, None),
    }
}

fn generate_and_minimize<'s>(
    system: &'s System<'s>,
    visibility: &Visibility,
    export: &Export,
    counts: &mut Counts,
) -> Result<Generated, Stop> {
    let idle_ticks = if export.idle_ticks { IdleTicks::Listed } else { IdleTicks::Omitted };
    let mut graph = generate(system, visibility, idle_ticks, counts)?;
    if export.minimize {
        graph.lts = minimize(graph.lts, system.budget)?;
    }
    Ok(graph)
}

pub fn write(job: &Job, graph: &Generated, export: &Export) -> Outcome<()> {
    if graph.errors > 0 {
        let states = counted(graph.errors, "state");
        warn(format!("there is an error in {states}, and the steps that meet one are left out; `verify` shows it"));
    }
    if let Some(file) = &export.aut {
        write_to(file, |out| write_aut(out, graph))?;
    }
    if let Some(file) = &export.dot {
        write_to(file, |out| dot::write_lts(out, &job.title(), &graph.lts, &graph.actions))?;
    }
    Ok(())
}

fn write_to(file: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome<()> {
    if is_standard_output(file) {
        write_stream(write);
        return Ok(());
    }
    write_file(file, write)
}

/// The Aldebaran format takes only ASCII, and calls the internal action `i`. No action has a quote in it.
fn write_aut(out: &mut dyn Write, graph: &Generated) -> io::Result<()> {
    let mut labels: Vec<String> = graph.actions.iter().map(|action| in_ascii(action)).collect();
    labels[INTERNAL as usize] = "i".into();
    if labels.iter().any(|label| label.len() > LONGEST_AUT_LABEL) {
        let most = counted(LONGEST_AUT_LABEL, "character");
        warn(format!("an .aut file takes labels of at most {most}; longer ones are cut, and end with a hash"));
        labels.iter_mut().for_each(shorten);
    }
    writeln!(out, "des (0, {}, {})", graph.lts.transitions(), graph.lts.states())?;
    for (from, action, to) in graph.lts.edges() {
        writeln!(out, "({from}, \"{}\", {to})", labels[action as usize])?;
    }
    Ok(())
}

/// The hash keeps different labels apart, and equal ones equal from file to file.
fn shorten(label: &mut String) {
    if label.len() > LONGEST_AUT_LABEL {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(label.as_bytes());
        let ending = format!("...{:016x}", hasher.finish());
        label.replace_range(LONGEST_AUT_LABEL - ending.len().., &ending);
    }
}

fn in_ascii(text: &str) -> String {
    let spelling = |letter: char| if letter.is_ascii() { letter.into() } else { format!("<U+{:04X}>", letter as u32) };
    text.chars().map(spelling).collect()
}
