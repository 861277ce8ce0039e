//! Says what the end of a run has to do with its claim.

use super::deadlock;
use super::locals::LocalDecoder;
use super::observed::ObserverLister;
use super::remark::Remark;
use super::wording::{assignments, describe_output, instance_name};
use crate::console::counted;
use crate::inputs::Job;
use crate::report::findings::stops_time;
use indexmap::IndexSet;
use rendez_runtime::bytecode::{Atoms, Automaton, Claim, ClaimKind, Code, Formula, Paths};
use rendez_runtime::claims::{Letters, Observer};
use rendez_runtime::graph::single_run::{SingleRun, Stretch, stretches};
use rendez_runtime::ledger::{Replayed, Shows, culprit_atoms};
use rendez_runtime::model::{LocalId, Participant, Path, System};
use rendez_runtime::space::Waiter;
use std::ops::RangeInclusive;

/// Of values, and of a formula's atoms.
const MOST_LISTED: usize = 12;
/// Of the ranges of steps in which an atom holds; the last ones are shown.
const MOST_RANGES_LISTED: usize = 4;

/// A wait that breaks the claim must end with the tick that does, as in a `ReplayedRun`.
pub fn explain<'s>(job: &Job, system: &'s System<'s>, path: &Path, shows: Shows, replayed: Replayed) -> Vec<Remark> {
    let (Shows::Violation(index) | Shows::Witness(index) | Shows::Reading(index, _)) = shows else { return Vec::new() };
    let claim = &system.program.claims[index];
    let outruns_monitor = outruns_monitor(claim, path, replayed);
    let replayed = Replayed { broken_at: replayed.broken_at.filter(|_| !outruns_monitor), ..replayed };
    let broken_at = replayed.broken_at.map(|(position, _)| position);

    let step = system.steps_up_to(path, broken_at.unwrap_or(path.length()));
    let conclusion = conclusion(system, path, claim, shows, replayed);
    let mut remarks: Vec<Remark> = conclusion.into_iter().map(|remark| remark.about_step(step)).collect();
    match &claim.kind {
        ClaimKind::Linear(temporal) | ClaimKind::Branching(temporal) => {
            remarks.extend(atom_histories(job, system, path, index, &temporal.atoms));
        }
        ClaimKind::Observer(automaton) => {
            if let Some(remark) = observer_values(system, path, index, automaton, broken_at) {
                remarks.push(remark);
            }
        }
        _ => {}
    }
    if (matches!(shows, Shows::Violation(_)) || matches!(claim.kind, ClaimKind::Extremes(_)))
        && path.cycle.is_none()
        && let Some(code) = claim.kind.code()
        && let Some(remark) = values_read(system, &path.states[broken_at.unwrap_or(path.length())], code)
    {
        remarks.push(remark);
    }
    remarks.extend(left_parked(system, path));
    if stops_time(system, path) && system.program.modules.iter().any(Automaton::counts_ticks) {
        remarks.push(Remark::plain("No time passes in the loop: its steps keep the clock from ticking."));
    }
    remarks
}

/// Of a nested CTL formula, a monitor checks only what one run can show, and so may be done before the run comes to its point.
fn outruns_monitor(claim: &Claim, path: &Path, replayed: Replayed) -> bool {
    let ClaimKind::Branching(temporal) = &claim.kind else { return false };
    let is_nested = temporal.formulas.iter().filter_map(Formula::paths).count() > 1;
    is_nested && replayed.broken_at.is_some_and(|(position, _)| position < path.length())
}

/// An instance that a loop leaves parked in a body that is not fair, which is more often an oversight than a fault.
fn left_parked<'s>(system: &'s System<'s>, path: &Path) -> Option<Remark> {
    let states = &path.states[path.cycle?..];
    let mut decoder = LocalDecoder::new(system);
    (0..).zip(&states[0]).find_map(|(instance, &local)| {
        let parked = decoder.decode(instance, local).view.parked.clone()?;
        let is_fair = system.transition(Participant { instance, variant: parked.variant }).fairness.is_some();
        if is_fair || states.iter().any(|state| state[instance as usize] != local) {
            return None;
        }
        let name = instance_name(system.program, instance);
        let text = format!("{name} stays parked for ever. While others are busy, only `fair` makes a body go on.");
        Some(Remark::at(parked.span, text))
    })
}

/// What the run shows of the claim.
fn conclusion<'s>(system: &'s System<'s>, path: &Path, claim: &Claim, shows: Shows, replayed: Replayed) -> Vec<Remark> {
    let name = &claim.name;
    let text = match shows {
        Shows::Reading(_, Some(value)) if matches!(claim.kind, ClaimKind::Extremes(_)) => {
            format!("Here {name} is {value}.")
        }
        Shows::Reading(_, Some(ticks)) => format!("Here {name} reads {}.", counted(ticks, "tick")),
        Shows::Reading(_, None) => format!("Time passes in the loop, and {name} never stops."),
        Shows::Witness(_) => format!("This run shows that {name} holds."),
        Shows::Violation(_) | Shows::Nothing => return violation(system, path, claim, replayed),
    };
    vec![Remark::at(claim.span, text)]
}

fn violation<'s>(system: &'s System<'s>, path: &Path, claim: &Claim, replayed: Replayed) -> Vec<Remark> {
    let name = &claim.name;
    match (&claim.kind, replayed.broken_at) {
        (ClaimKind::NoDeadlock, _) => deadlock::explain(system, &path.states[path.length()]),
        (ClaimKind::NoError, _) => Vec::from_iter(run_time_error(system, replayed)),
        (ClaimKind::NoRefusal, _) => Vec::from_iter(refusal(system, replayed)),
        (_, Some((position, fault))) => {
            let step = system.steps_up_to(path, position);
            vec![Remark::of_fault(system, &format!("{name} fails at step {step}"), fault)]
        }
        (_, None) if path.cycle.is_none() => {
            let step = system.steps_in(path);
            let reason = if says_always_reachable(claim) {
                "from there, no run reaches what `EF` asks for"
            } else {
                "the inner formula is false there, for a reason that no single run can show"
            };
            vec![Remark::at(claim.span, format!("{name} fails at step {step}: {reason}."))]
        }
        (_, None) => {
            vec![Remark::at(claim.span, format!("{name} fails on this fair run, which repeats its loop for ever."))]
        }
    }
}

/// Whether it is `AG(EF(p))`, the commonest nested formula.
fn says_always_reachable(claim: &Claim) -> bool {
    let ClaimKind::Branching(temporal) = &claim.kind else { return false };
    matches!(
        temporal.formulas[..],
        [Formula::Atom(_), Formula::Eventually(Paths::Some, 0), Formula::Always(Paths::All, 1)]
    )
}

fn run_time_error(system: &System, replayed: Replayed) -> Option<Remark> {
    let program = system.program;
    let blame = replayed.diagnosis.blame?;
    let mut lead = format!("Error in {}", instance_name(program, blame.instance));
    if let Some(label) = blame.label.map(|label| system.label(label))
        && !label.output.ports.is_empty()
    {
        let sender = label.participants[0].instance;
        let output = describe_output(program, sender, &label.output);
        lead += &format!(", as {} sends {output}", instance_name(program, sender));
    }
    Some(Remark::of_fault(system, &lead, blame.fault))
}

fn refusal(system: &System, replayed: Replayed) -> Option<Remark> {
    let label = system.label(replayed.diagnosis.refused?);
    let starter = label.participants[0];
    let sender = instance_name(system.program, starter.instance);
    let output = describe_output(system.program, starter.instance, &label.output);
    let text = format!("{sender} is due to send {output}, which refuses it while time passes.");
    Some(Remark::at(system.transition(starter).span, text))
}

/// The values, in `state`, of the variables that a claim reads.
fn values_read<'s>(system: &'s System<'s>, state: &[LocalId], code: &Code) -> Option<Remark> {
    let mut decoder = LocalDecoder::new(system);
    let mut values = IndexSet::new();
    for input in &code.inputs {
        let variables = &system.program.module_of(input.instance).variables;
        let variable = variables.iter().rfind(|variable| variable.register == input.source);
        let name = variable.map_or("state", |variable| &variable.name);
        let local = decoder.decode_in(state, input.instance);
        let value = system.types().show(input.source_type, &local.view.cells[input.source as usize..]);
        values.insert((format!("{}.{name}", instance_name(system.program, input.instance)), value));
    }
    if values.is_empty() {
        return None;
    }
    let more = if values.len() > MOST_LISTED { ", …" } else { "" };
    let listed: Vec<_> = values.into_iter().take(MOST_LISTED).collect();
    Some(Remark::plain(format!("There {}{more}.", assignments(&listed))))
}

/// Where along the run each atom of a formula holds. If some atoms are known to be the cause, only those.
fn atom_histories<'s>(job: &Job, system: &'s System<'s>, path: &Path, claim: usize, atoms: &'s Atoms) -> Vec<Remark> {
    let culprits = system.budget.waived(|| culprit_atoms(system, path, claim));
    let mut letters = Letters::new(system, atoms);
    // A letter stands for the truth values of all the atoms at one position of the run.
    let word = stretches(system, path, &mut letters);
    let last_step = system.steps_in(path);
    let is_listed = |number: &usize| culprits.as_ref().is_none_or(|culprits| culprits.contains(&(*number as u32)));
    let mut remarks = Vec::new();
    for number in (0..atoms.entries.len()).filter(is_listed).take(MOST_LISTED) {
        let atom = &atoms.entries[number];
        let truth_at = |stretch: &Stretch| letters.truths(stretch.letter)[number];
        let true_at = step_ranges(&word, |stretch| truth_at(stretch) == Ok(true));
        let mut text = format!("  `{}`", job.sources.quote(atom.span));
        if !atom.context.is_empty() {
            text += &format!(" with {}", atom.context);
        }
        text += &format!(" {}", when_it_holds(&true_at, last_step));
        if let Some(Err(fault)) = word.last().map(truth_at) {
            text += &format!("; at the end it meets an error: {}", system.fault(fault).message);
        }
        text.push('.');
        remarks.push(Remark::plain(text));
    }
    remarks
}

/// As in "holds at steps 0–3, 7". `last_step` is that of the run.
fn when_it_holds(ranges: &[RangeInclusive<u64>], last_step: u64) -> String {
    let range_text = |range: &RangeInclusive<u64>| match (range.start(), range.end()) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}–{last}"),
    };
    let listed = &ranges[ranges.len().saturating_sub(MOST_RANGES_LISTED)..];
    let texts: Vec<String> = listed.iter().map(range_text).collect();
    match ranges {
        [] => "never holds".into(),
        [all] if *all == (0..=last_step) => "holds throughout".into(),
        [only] if only.start() == only.end() => format!("holds at step {}", only.start()),
        _ if ranges.len() > MOST_RANGES_LISTED => format!("holds at steps …, {}", texts.join(", ")),
        _ => format!("holds at steps {}", texts.join(", ")),
    }
}

/// The steps of the stretches that `is_wanted` picks, with neighbours joined.
fn step_ranges(stretches: &[Stretch], is_wanted: impl Fn(&Stretch) -> bool) -> Vec<RangeInclusive<u64>> {
    let mut ranges: Vec<RangeInclusive<u64>> = Vec::new();
    let mut next_step = 0;
    for stretch in stretches {
        let first = next_step;
        next_step += u64::from(stretch.ticks.max(1));
        if is_wanted(stretch) {
            let neighbour = ranges.pop_if(|range| range.end() + 1 == first);
            ranges.push(neighbour.map_or(first, |range| *range.start())..=next_step - 1);
        }
    }
    ranges
}

/// The observer's values before the step that breaks it, or at the end of the loop.
fn observer_values<'s>(
    system: &'s System<'s>,
    path: &Path,
    claim: usize,
    automaton: &'s Automaton,
    broken_at: Option<usize>,
) -> Option<Remark> {
    let mut observer = Observer::new(system, claim, automaton);
    let mut seen = path.clone();
    if let Some(position) = broken_at {
        let step = system.steps_up_to(path, position);
        Waiter::new(system).end_after(&mut seen, step.checked_sub(1)?);
    }
    let states = system.budget.waived(|| SingleRun::new(system, &seen).states_after(&mut observer, seen.states.len()));
    // A nondeterministic observer can be in several states, and then none of them is the explanation.
    let &[state] = &states.ok()?.ok()?[..] else { return None };
    let values = ObserverLister::new(system, claim, automaton).list(state);
    if values.is_empty() {
        return None;
    }
    let when = if broken_at.is_some() { "Before that step" } else { "At the end of the loop" };
    Some(Remark::plain(format!("{when} the observer has {}.", assignments(&values))))
}
