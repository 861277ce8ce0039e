//! Signs that a claim may pass for the wrong reason, and the table of what makes a model large.

use crate::console::{FAINT, OPEN, counted, inert, paint};
use crate::inputs::Job;
use crate::trace::wording::{describe_output, transition_title};
use rendez_runtime::bytecode::{ClaimKind, Mark, NoteKind, Span, Trigger};
use rendez_runtime::model::System;
use rendez_runtime::space::Coverage;
use rendez_runtime::verify::{Report, Verdict};
use serde::Serialize;
use std::collections::BTreeMap;

pub struct Notice {
    pub kind: &'static str,
    pub text: String,
    pub span: Span,
    pub place: String,
    /// Set where the text is not true of this run, but may be of another.
    pub is_refuted: bool,
}

/// `None` unless the search saw every state. What happens in one instance or one member of a family
/// counts for all, and the library's own unused parts are left out.
pub fn remarks(job: &Job, system: &System, report: &Report) -> Option<Vec<Notice>> {
    let coverage = report.coverage.as_ref()?;
    let program = &job.program;
    let mut happened: BTreeMap<(Span, &'static str), (bool, String)> = BTreeMap::new();
    let mut record = |span, kind, did: bool, text: &dyn Fn() -> String| {
        happened.entry((span, kind)).or_insert_with(|| (false, text())).0 |= did
    };
    for (instance, found) in (0..).zip(&coverage.instances) {
        let module = program.module_of(instance);
        for (transition, &fired) in
            module.transitions.iter().zip(&found.fired).filter(|(one, _)| !matches!(one.trigger, Trigger::Initialize))
        {
            record(transition.span, "never_fired", fired, &|| {
                format!("{}: `{}` never fires", module.name, transition_title(transition))
            });
        }
        for (state, &entered) in module.states.iter().zip(&found.entered) {
            record(state.span, "never_entered", entered, &|| {
                format!("{}: the state `{}` is never entered", module.name, state.name)
            });
        }
    }
    let mut notices = Vec::new();
    let mut notice = |kind, text, span, is_refuted| {
        notices.push(Notice { kind, text, span, place: job.sources.position(span).to_string(), is_refuted })
    };
    for (claim, decision) in program.claims.iter().zip(&report.decisions) {
        let family = claim.name.split('[').next().unwrap_or_default();
        for (&(kind, span), &reached) in
            claim.kind.code().iter().flat_map(|code| code.notes.iter().zip(&decision.notes))
        {
            // A way into an error state that is never taken is what was to be proved.
            let leads_to_error = matches!(&claim.kind, ClaimKind::Observer(observer) if observer.transitions.iter().any(|one| {
                one.span == span && one.to.is_some_and(|to| observer.states[to as usize].mark == Some(Mark::Error))
            }));
            let quote = || job.sources.quote(span);
            let did = reached || leads_to_error || decision.verdict != Verdict::Holds;
            match kind {
                NoteKind::Premise => record(span, "vacuous", did, &|| {
                    format!("{family}: the left side of `implies` never holds: `{}`", quote())
                }),
                NoteKind::Taken => {
                    record(span, "never_matched", did, &|| format!("{family}: `{}` never matches", quote()))
                }
            }
        }
        if let Some(readings) = &decision.readings {
            if readings.least.is_none() {
                notice("no_reading", format!("the measure {} has no reading at all", claim.name), claim.span, false);
            }
            if readings.can_freeze {
                notice("stops_time", format!("a cycle stops time while {} runs", claim.name), claim.span, false);
            }
        }
    }
    let mut refusers = BTreeMap::new();
    for label in coverage.refused.iter().map(|&label| system.label(label)) {
        refusers
            .entry((system.transition(label.participants[0]).span, label.participants[0].instance))
            .or_insert(label);
    }
    for ((span, instance), label) in refusers {
        let output = describe_output(program, instance, &label.output);
        notice(
            "refused",
            format!(
                "{}: its output of {output} can be due but refused while time passes",
                program.instances[instance as usize].name
            ),
            span,
            false,
        );
    }
    let is_in_library = |span| job.sources.position(span).file.starts_with("<stdlib>");
    let mut absent: Vec<_> = happened.into_iter().filter(|((span, _), _)| !is_in_library(*span)).collect();
    absent.sort_by_key(|((_, kind), _)| matches!(*kind, "never_fired" | "never_entered"));
    for ((span, kind), (did, text)) in absent {
        notice(kind, text, span, did);
    }
    Some(notices)
}

#[derive(Serialize)]
pub struct InstanceRow {
    instance: String,
    local_states: usize,
    variables: Vec<Spread>,
    transitions: Vec<Covered>,
    states: Vec<Covered>,
}

#[derive(Serialize)]
struct Spread {
    name: String,
    values: usize,
}

#[derive(Serialize)]
struct Covered {
    name: String,
    line: usize,
    covered: bool,
}

/// The instances, the one with the most local states first.
pub fn table(job: &Job, system: &System, coverage: &Coverage) -> Vec<InstanceRow> {
    let covered = |name, span, covered| Covered { name, line: job.sources.position(span).line, covered };
    let row = |instance: u32| {
        let module = job.program.module_of(instance);
        let found = &coverage.instances[instance as usize];
        let transitions =
            module.transitions.iter().zip(&found.fired).filter(|(one, _)| !matches!(one.trigger, Trigger::Initialize));
        let states = module.states.iter().zip(&found.entered).filter(|(one, _)| !one.name.is_empty());
        InstanceRow {
            instance: job.program.instances[instance as usize].name.clone(),
            local_states: found.local_states,
            variables: coverage
                .spread(system, instance)
                .into_iter()
                .map(|(name, values)| Spread { name, values })
                .collect(),
            transitions: transitions.map(|(one, &fired)| covered(transition_title(one), one.span, fired)).collect(),
            states: states.map(|(one, &entered)| covered(one.name.clone(), one.span, entered)).collect(),
        }
    };
    let mut rows: Vec<_> = (0..job.program.instances.len() as u32).map(row).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.local_states));
    rows
}

pub fn show_table(rows: &[InstanceRow]) {
    for row in rows {
        let largest: Vec<String> =
            row.variables.iter().take(6).map(|one| format!("{} {}", one.name, one.values)).collect();
        let spread = if largest.is_empty() { String::new() } else { format!("; values taken: {}", largest.join(", ")) };
        say!("\n  {}: {}{spread}", row.instance, counted(row.local_states, "local state"));
        for (words, parts) in
            [(["never entered", "entered"], &row.states), (["never fired", "fired"], &row.transitions)]
        {
            for part in parts {
                let word =
                    paint(if part.covered { FAINT } else { OPEN }, format!("{:<13}", words[usize::from(part.covered)]));
                say!("    {word} line {:<4} {}", part.line, inert(&part.name));
            }
        }
    }
    say!("");
}
