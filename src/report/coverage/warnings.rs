//! Signs that a claim may pass for the wrong reason.

use super::transitions_with_flags;
use crate::inputs::{Job, family_name};
use crate::trace::wording::{describe_output, instance_name, transition_title};
use rendez_runtime::bytecode::{Claim, ClaimKind, Mark, NoteKind, Program, Provided, Span};
use rendez_runtime::engine::{MOST_STATES_FOR_BUFFERS, cuts_every_run, instant_buffer};
use rendez_runtime::ledger::{Decision, Verdict};
use rendez_runtime::model::System;
use rendez_runtime::space::Coverage;
use rendez_runtime::verify::Report;
use std::collections::BTreeMap;

pub struct Warning {
    pub kind: WarningKind,
    pub text: String,
    pub span: Span,
    /// The span as the user reads it: a file and a line.
    pub place: String,
    /// Set where the text is not true of this run. Another run's warning of the same text is then dropped, too.
    pub is_refuted: bool,
    /// Set where it is true, but calls for nothing. Only `--verbose` and JSON have it then.
    pub is_idle: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WarningKind {
    NeverEntered,
    NeverFired,
    NeverMatched,
    Vacuous,
    AllRunsCut,
    OnlyUncutRuns,
    NoReading,
    StopsTime,
    Refused,
    InstantDelivery,
}

impl WarningKind {
    pub fn json_name(self) -> &'static str {
        match self {
            WarningKind::NeverEntered => "never_entered",
            WarningKind::NeverFired => "never_fired",
            WarningKind::NeverMatched => "never_matched",
            WarningKind::Vacuous => "vacuous",
            WarningKind::AllRunsCut => "all_runs_cut",
            WarningKind::OnlyUncutRuns => "only_uncut_runs",
            WarningKind::NoReading => "no_reading",
            WarningKind::StopsTime => "stops_time",
            WarningKind::Refused => "refused",
            WarningKind::InstantDelivery => "instant_delivery",
        }
    }

    /// A scenario leaves out parts of a specification on purpose, so these count only over all the runs of a command.
    pub fn is_about_all_runs(self) -> bool {
        matches!(self, WarningKind::NeverEntered | WarningKind::NeverFired | WarningKind::NeverMatched)
    }
}

/// The warnings of one run; `None` unless the search saw every state.
pub fn remarks<'s>(job: &Job, system: &'s System<'s>, report: &Report) -> Option<Vec<Warning>> {
    let coverage = report.search.coverage.as_ref()?;
    let mut collector = Collector { job, warnings: Vec::new(), never_happens: BTreeMap::new() };
    collector.check_instances(coverage);
    for (claim, decision) in job.program.claims.iter().zip(&report.decisions) {
        collector.check_vacuity(claim, decision);
        collector.check_measure(claim, decision);
        collector.check_liveness_under_a_cut(claim, decision);
    }
    collector.check_cuts(system, &report.decisions);

    let has_a_proof = has_a_proof(&job.program, &report.decisions);
    let claims_refusals = job.program.claims.iter().any(|claim| matches!(claim.kind, ClaimKind::NoRefusal));
    collector.check_refused_outputs(system, coverage, claims_refusals || !has_a_proof);
    collector.check_buffers(system, !has_a_proof);
    Some(collector.finish())
}

/// Whether the run has proved more than `no_error`. A warning that casts doubt on a proof needs one.
fn has_a_proof(program: &Program, decisions: &[Decision]) -> bool {
    let mut claims = program.claims.iter().zip(decisions);
    claims.any(|(claim, decision)| decision.verdict == Verdict::Holds && !matches!(claim.kind, ClaimKind::NoError))
}

struct Collector<'j> {
    job: &'j Job<'j>,
    warnings: Vec<Warning>,
    /// By place in the source, so that what happens in one instance, or one member of a family, counts for all.
    never_happens: BTreeMap<(Span, WarningKind), Warning>,
}

impl Collector<'_> {
    fn check_instances(&mut self, coverage: &Coverage) {
        for (instance, seen) in (0..).zip(&coverage.instances) {
            let module = self.job.program.module_of(instance);
            for (transition, has_fired) in transitions_with_flags(module, &seen.fired) {
                let text = || format!("{}: `{}` never fires", module.name, transition_title(transition));
                let warning = self.warn_unless(has_fired, WarningKind::NeverFired, transition.span, text);
                warning.is_idle = transition.provided == Provided::False;
            }
            for (state, &was_entered) in module.states.iter().zip(&seen.entered) {
                let text = || format!("{}: the state `{}` is never entered", module.name, state.name);
                self.warn_unless(was_entered, WarningKind::NeverEntered, state.span, text);
            }
        }
    }

    /// A claim may hold only because a premise is never true, or an observer's transition never matches.
    fn check_vacuity(&mut self, claim: &Claim, decision: &Decision) {
        let Some(code) = claim.kind.code() else { return };
        let sources = self.job.sources;
        let family = family_name(&claim.name);
        for (&(note, span), &was_reached) in code.notes.iter().zip(&decision.notes) {
            // A way into an error state that is never taken is what was to be proved.
            let is_harmless = was_reached || leads_to_error_state(claim, span) || decision.verdict != Verdict::Holds;
            match note {
                NoteKind::Premise => {
                    let text =
                        || format!("{family}: the left side of `implies` never holds: `{}`", sources.quote(span));
                    self.warn_unless(is_harmless, WarningKind::Vacuous, span, text);
                }
                NoteKind::Taken => {
                    let text = || format!("{family}: `{}` never matches", sources.quote(span));
                    self.warn_unless(is_harmless, WarningKind::NeverMatched, span, text);
                }
            }
        }
    }

    /// An observer may hold only because it cuts every run before anything can go wrong.
    fn check_cuts<'s>(&mut self, system: &'s System<'s>, decisions: &[Decision]) {
        for (index, (claim, decision)) in system.program.claims.iter().zip(decisions).enumerate() {
            // One member that judges a run clears its family, which spares the others their search.
            let earlier = self.never_happens.get(&(claim.span, WarningKind::AllRunsCut));
            if !matches!(claim.kind, ClaimKind::Observer(_)) || earlier.is_some_and(|warning| warning.is_refuted) {
                continue;
            }
            let is_suspect = decision.verdict == Verdict::Holds && cuts_every_run(system, index);
            let text = || format!("{}: every run is cut, so none is judged to its end", family_name(&claim.name));
            self.warn_unless(!is_suspect, WarningKind::AllRunsCut, claim.span, text);
        }
    }

    /// A run that goes on for ever without its goal mostly drives some counter up, and so into the cut.
    fn check_liveness_under_a_cut(&mut self, claim: &Claim, decision: &Decision) {
        let Some(cuts) = &self.job.program.assumptions.cuts else { return };
        if decision.verdict == Verdict::Holds && claim.kind.speaks_of_endless_runs() && !claim.is_no_run() {
            let text = || {
                if self.job.program.assumptions.has_formulas {
                    "beside an assumption in LTL, a run that comes to this cut breaks no property in LTL, not even an \
                     invariant; write that as AG(…), or bound the model by guards"
                } else {
                    "a run that comes to this cut cannot break a claim about liveness; for those, bound the model by guards"
                }
                .into()
            };
            self.warn_unless(false, WarningKind::OnlyUncutRuns, cuts.entries[0].span, text);
        }
    }

    fn check_measure(&mut self, claim: &Claim, decision: &Decision) {
        let Some(readings) = &decision.readings else { return };
        let name = &claim.name;
        if readings.least.is_none() {
            self.warn(WarningKind::NoReading, claim.span, format!("the measure {name} has no reading at all"));
        }
        if readings.can_freeze {
            // Such a cycle may hide that the stopwatch never stops, unless its reading says so already.
            let is_unbounded = matches!(readings.most, Some((None, _)));
            let text = format!("a cycle stops time while {name} runs");
            self.warn(WarningKind::StopsTime, claim.span, text).is_idle = is_unbounded;
        }
    }

    /// One warning for each transition of each instance, with the first of its outputs as the example.
    fn check_refused_outputs(&mut self, system: &System, coverage: &Coverage, is_idle: bool) {
        let mut examples = BTreeMap::new();
        for &label in &coverage.refused {
            let sender = system.label(label).participants[0];
            examples.entry((system.transition(sender).span, sender.instance)).or_insert(label);
        }
        for ((span, instance), label) in examples {
            let sender = instance_name(system.program, instance);
            let output = describe_output(system.program, instance, &system.label(label).output);
            let text = format!("{sender}: its output of {output} can be due but refused while time passes");
            self.warn(WarningKind::Refused, span, text).is_idle = is_idle;
        }
    }

    fn check_buffers<'s>(&mut self, system: &'s System<'s>, is_idle: bool) {
        let Some(buffer) = instant_buffer(system) else { return };
        let name = instance_name(system.program, buffer.instance);
        let extent =
            if buffer.is_certain { String::new() } else { format!("in the first {MOST_STATES_FOR_BUFFERS} states, ") };
        let text = format!(
            "{extent}time never passes while `{name}` or another buffer holds a message, so no timeout races one; \
             try `Slow`, `SlowLossy` or `DelayLine`"
        );
        let span = system.program.module_of(buffer.instance).span;
        self.warn(WarningKind::InstantDelivery, span, text).is_idle = is_idle;
    }

    fn warn(&mut self, kind: WarningKind, span: Span, text: String) -> &mut Warning {
        self.warnings.push_mut(Warning::new(self.job, kind, span, text))
    }

    /// The warning stands only if no call for this place refutes it.
    fn warn_unless(
        &mut self,
        is_refuted: bool,
        kind: WarningKind,
        span: Span,
        text: impl FnOnce() -> String,
    ) -> &mut Warning {
        let entry = self.never_happens.entry((span, kind));
        let warning = entry.or_insert_with(|| Warning::new(self.job, kind, span, text()));
        warning.is_refuted |= is_refuted;
        warning
    }

    fn finish(mut self) -> Vec<Warning> {
        let mut never_happens: Vec<Warning> = self.never_happens.into_values().collect();
        // A model need not use all of a library module.
        never_happens.retain(|warning| !self.job.sources.position(warning.span).file.starts_with("<stdlib>"));
        // Those about claims matter more, so they come before those about modules.
        never_happens
            .sort_by_key(|warning| matches!(warning.kind, WarningKind::NeverFired | WarningKind::NeverEntered));
        self.warnings.extend(never_happens);
        self.warnings
    }
}

impl Warning {
    fn new(job: &Job, kind: WarningKind, span: Span, text: String) -> Self {
        Warning { kind, text, span, place: job.sources.position(span).to_string(), is_refuted: false, is_idle: false }
    }
}

/// Whether the claim is an observer, and its transition at `span` goes to an error state.
fn leads_to_error_state(claim: &Claim, span: Span) -> bool {
    let ClaimKind::Observer(observer) = &claim.kind else { return false };
    let is_error_state = |state: u32| observer.states[state as usize].mark == Some(Mark::Error);
    observer.transitions.iter().any(|transition| transition.span == span && transition.to.is_some_and(is_error_state))
}
