//! The state graph for other tools: hidden, minimized and written as `explore` is asked to.

use crate::Outcome;
use crate::args::Export;
use crate::console::{counted, refuse, warn, write_stream};
use crate::diagram::dot;
use crate::inputs::{Job, unknown_name};
use crate::outputs::{require_not_source, write_file};
use rendez_compiler::normalized;
use rendez_runtime::budget::Stop;
use rendez_runtime::lts::{Generated, INTERNAL, Visibility, event_names, generate, is_covered, minimize};
use rendez_runtime::model::System;
use rendez_runtime::verify::Counts;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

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
    export.files().try_for_each(|file| require_not_source(file))
}

pub fn visibility(job: &Job, export: &Export) -> Outcome<Visibility> {
    let events: Vec<String> = event_names(&job.program).collect();
    let instances = || job.program.instances.iter().map(|instance| &instance.name);
    let checked = |flag: &str, names: &[Vec<String>]| -> Outcome<Vec<String>> {
        let check = |name: String| {
            if instances().chain(&events).any(|known| is_covered(known, &name)) {
                return Ok(name);
            }
            let owner = name.rsplit_once('.').map(|parts| parts.0);
            let beside: BTreeSet<String> =
                events.iter().filter(|event| owner.is_some_and(|owner| is_covered(event, owner))).cloned().collect();
            let known = if beside.is_empty() { instances().cloned().collect() } else { beside };
            Err(unknown_name(flag, "instance, ip or transition", &name, &known))
        };
        names.iter().flatten().map(|name| check(normalized(name))).collect()
    };
    Ok(Visibility { keep: checked("--keep", &export.keep)?, hide: checked("--hide", &export.hide)? })
}

/// The counts are those of the whole graph. There is no graph if the budget ends first.
pub fn build<'s>(system: &'s System<'s>, visibility: &Visibility, export: &Export) -> (Counts, Option<Generated>) {
    let mut counts = Counts::default();
    let built = generate(system, visibility, export.idle_ticks, &mut counts).and_then(|graph| {
        let lts = if export.minimize { minimize(graph.lts, system.budget)? } else { graph.lts };
        Ok::<_, Stop>(Generated { lts, ..graph })
    });
    counts.stop = built.as_ref().err().copied();
    (counts, built.ok())
}

/// The format takes only ASCII, and calls the internal action `i`. No action has a quote in it.
fn write_aut(out: &mut dyn Write, graph: &Generated) -> io::Result<()> {
    let ascii = |letter: char| if letter.is_ascii() { letter.into() } else { format!("<U+{:04X}>", letter as u32) };
    let mut labels: Vec<String> = graph.actions.iter().map(|action| action.chars().map(ascii).collect()).collect();
    labels[INTERNAL as usize] = "i".into();
    writeln!(out, "des (0, {}, {})", graph.lts.transitions(), graph.lts.states())?;
    graph
        .lts
        .edges()
        .try_for_each(|(from, action, to)| writeln!(out, "({from}, \"{}\", {to})", labels[action as usize]))
}

fn write_to(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome<()> {
    match file {
        Some(file) if is_standard_output(file) => write_stream(write),
        Some(file) => write_file(file, write)?,
        None => {}
    }
    Ok(())
}

pub fn write(job: &Job, graph: &Generated, export: &Export) -> Outcome<()> {
    if graph.errors > 0 {
        let states = counted(graph.errors, "state");
        warn(format!("there is an error in {states}, and the steps that meet one are left out; `verify` shows it"));
    }
    write_to(export.aut.as_deref(), |out| write_aut(out, graph))?;
    write_to(export.dot.as_deref(), |out| dot::write_lts(out, &job.title(), &graph.lts, &graph.actions))
}
