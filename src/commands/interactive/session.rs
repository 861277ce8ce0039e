//! The run that the user builds step by step, and what can be asked about it.

use super::naming;
use crate::Outcome;
use crate::args::View;
use crate::chart::text::ALL_ROWS;
use crate::chart::{self, Chart};
use crate::console::{BAD, STRONG, counted, inert, paint, refuse};
use crate::inputs::{Job, is_named};
use crate::outputs::objection_to;
use crate::trace::explain::explain;
use crate::trace::itf::Trace;
use crate::trace::locals::LocalDecoder;
use crate::trace::matching::{Successor, match_recording};
use crate::trace::recording::Recording;
use crate::trace::remark::Remark;
use crate::trace::saving::{NotSaved, save_as};
use crate::trace::steps::Step;
use crate::trace::timeline::{Fields, Timeline};
use crate::trace::why::why;
use crate::trace::wording::assignments;
use rendez_compiler::did_you_mean;
use rendez_runtime::bytecode::ClaimKind;
use rendez_runtime::claims::uncut_first_state;
use rendez_runtime::ledger::{ReplayedRun, Shows};
use rendez_runtime::model::{LabelId, LocalId, Path, START, System, TICK};
use rendez_runtime::space::{Stepper, Waiter};

/// For one `random` or `tick` command.
const MOST_STEPS_AT_ONCE: usize = 100_000;
const MOST_RANDOM_ROWS_SHOWN: usize = 20;

pub struct Session<'j, 's> {
    job: &'j Job<'j>,
    system: &'s System<'s>,
    stepper: Stepper<'s>,
    path: Path,
    /// The steps that are possible at the end of the run. The user knows them by their numbers from 1.
    successors: Vec<Successor>,
    /// The claims that the run so far violates.
    violated: Vec<usize>,
    random: fastrand::Rng,
}

/// The commands that change the run. Each ends by showing where the run is now.
impl<'j, 's> Session<'j, 's> {
    /// One of the `start_…` methods must follow.
    pub fn new(job: &'j Job<'j>, system: &'s System<'s>, seed: u64) -> Self {
        Session {
            job,
            system,
            stepper: Stepper::for_single_runs(system),
            path: Path::default(),
            successors: Vec::new(),
            violated: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// Begins a new run in the first state with this number, counted from 1.
    pub fn start_in(&mut self, number: usize) -> Result<(), String> {
        let position = number.checked_sub(1).unwrap_or(usize::MAX);
        let (count, state) = uncut_first_state(self.system, position);
        let state = state.ok_or_else(|| format!("The first states are numbered 1 to {count}."))?;
        self.path = Path::default();
        self.path.push(START, state);
        if count > 1 {
            say!("This is first state {number} of {count}; `start N` picks another.");
        }
        self.show_progress(0);
        Ok(())
    }

    /// Follows a saved trace up to `step`, or else as far as the model allows.
    pub fn start_in_recording(&mut self, recording: &Recording, step: Option<u64>) -> Outcome<()> {
        let matched = match_recording(self.job, self.system, recording)?;
        let last = self.system.steps_in(&matched.path).min(matched.saved_steps);
        let step = step.unwrap_or(last);
        if step > last {
            return Err(refuse(format!("--at: the trace can be followed only to step {last}")));
        }
        if step == last
            && let Some(departure) = &matched.departure
        {
            self.show_remarks(departure);
        }
        self.path = Path { cycle: None, ..matched.path };
        self.go_back_to(step);
        self.show_progress(ALL_ROWS);
        Ok(())
    }

    pub fn take_step(&mut self, number: usize) -> Result<(), String> {
        if !(1..=self.successors.len()).contains(&number) {
            return Err(format!("There is no step {number}."));
        }
        let successor = &self.successors[number - 1];
        self.path.push(successor.label, successor.state.clone());
        self.show_progress(1);
        Ok(())
    }

    /// The numbers of the possible steps that read as `name`, or else that each of its words fits.
    pub fn steps_named(&self, name: &str) -> Vec<usize> {
        let words = naming::words(name);
        let mut decoder = LocalDecoder::new(self.system);
        let mut exact = Vec::new();
        let mut fitting = Vec::new();
        for (number, successor) in (1..).zip(&self.successors) {
            let step = Step::of(self.system, successor.label);
            let changes = self.changes_to(&successor.state, &mut decoder);
            if naming::words(&step.to_string()) == words {
                exact.push(number);
            } else if words.iter().all(|word| naming::fits(word, &step, &changes)) {
                fitting.push(number);
            }
        }
        if exact.is_empty() { fitting } else { exact }
    }

    pub fn take_named_step(&mut self, name: &str) -> Result<(), String> {
        let quoted = inert(name);
        match self.steps_named(name)[..] {
            [number] => self.take_step(number),
            [] => Err(format!("No possible step fits `{quoted}`.")),
            ref several => {
                let numbers: Vec<String> = several.iter().map(usize::to_string).collect();
                Err(format!(
                    "`{quoted}` fits the steps {}. Add an instance, a transition or the message.",
                    numbers.join(", ")
                ))
            }
        }
    }

    /// Takes as many of them as can pass.
    pub fn take_ticks(&mut self, count: usize) -> Result<(), String> {
        if count > MOST_STEPS_AT_ONCE {
            return Err(format!("One command takes at most {}.", counted(MOST_STEPS_AT_ONCE, "tick")));
        }
        let mut taken = 0;
        while taken < count
            && let Some(tick) = self.successors.iter().find(|successor| successor.label == TICK)
        {
            self.path.push(TICK, tick.state.clone());
            self.find_successors();
            taken += 1;
        }
        if taken > 0 {
            self.show_progress(1);
        }
        if taken < count { Err("Time cannot pass now.".into()) } else { Ok(()) }
    }

    pub fn take_random_steps(&mut self, count: usize) {
        let length_before = self.path.length();
        for _ in 0..count.min(MOST_STEPS_AT_ONCE) {
            let Some(successor) = self.random.choice(&self.successors) else { break };
            self.path.push(successor.label, successor.state.clone());
            self.find_successors();
        }
        let taken = self.path.length() - length_before;
        self.show_progress(taken.min(MOST_RANDOM_ROWS_SHOWN));
    }

    pub fn undo(&mut self, count: usize) {
        self.go_back_to(self.system.steps_in(&self.path).saturating_sub(count as u64));
        self.show_progress(0);
    }

    fn go_back_to(&mut self, step: u64) {
        Waiter::new(self.system).end_after(&mut self.path, step);
    }

    fn find_successors(&mut self) {
        self.successors = match self.stepper.steps_from(&self.path.states[self.path.length()]) {
            Ok((steps, _)) => steps.into_iter().map(Successor::from).collect(),
            Err(_) => Vec::new(),
        };
    }

    /// Shows the last rows of the chart, the claims that have just failed, and what can happen next.
    fn show_progress(&mut self, chart_rows: usize) {
        self.find_successors();
        if chart_rows > 0 && !self.is_in_first_state() {
            self.show_chart(chart_rows);
        }
        self.check_claims();
        self.show_possible_steps();
    }

    /// Reports each claim when the run first violates it.
    fn check_claims(&mut self) {
        let reported = std::mem::take(&mut self.violated);
        for (index, claim) in self.job.program.claims.iter().enumerate() {
            // These are about all runs together.
            if claim.kind.is_measure() || matches!(claim.kind, ClaimKind::Branching(_)) {
                continue;
            }
            let shows = Shows::Violation(index);
            let Ok(Ok(run)) = ReplayedRun::of_real(self.system, self.path.clone(), shows) else { continue };
            self.violated.push(index);
            if !reported.contains(&index) {
                say!("{} {}", paint(BAD, "FAILS"), claim.name);
                self.show_remarks(&explain(self.job, self.system, &run.path, shows, run.replayed));
            }
        }
    }
}

/// The commands that leave the run as it is.
impl Session<'_, '_> {
    pub fn is_in_first_state(&self) -> bool {
        self.path.length() == 0
    }

    fn state(&self) -> &[LocalId] {
        &self.path.states[self.path.length()]
    }

    pub fn save(&self, name: &str) -> Result<(), String> {
        let shows = self.violated.first().map_or(Shows::Nothing, |&claim| Shows::Violation(claim));
        let file = std::path::Path::new(name.trim_matches('"'));
        let name = inert(name);
        if let Some(objection) = objection_to(file) {
            return Err(inert(&objection));
        }
        match save_as(file, &Trace::new(self.job, self.system, &self.path, shows)) {
            Ok(()) => say!("Saved {name}."),
            Err(NotSaved::Failed(error)) => return Err(format!("cannot write {name}: {error}")),
            Err(NotSaved::Stopped(_)) => return Err(format!("{name} was not saved: the budget has ended")),
        }
        Ok(())
    }

    fn show_remarks(&self, remarks: &[Remark]) {
        for remark in remarks {
            say!("{}", chart::text::draw_remark(remark, self.job.sources));
        }
    }

    pub fn show_whole_chart(&self) {
        self.show_chart(ALL_ROWS);
    }

    fn show_chart(&self, most_rows: usize) {
        let timeline = Timeline::new(self.job, self.system, &self.path, String::new(), Vec::new(), Fields::Bare);
        if let Ok(chart) = Chart::new(&timeline, &View::default()) {
            chart::text::show_rows(&chart, most_rows);
        }
    }

    pub fn show_possible_steps(&self) {
        let step = self.system.steps_in(&self.path);
        let time = self.system.ticks_in_run(&self.path);
        let heading = if self.successors.is_empty() { "nothing is possible." } else { "possible are:" };
        say!("{}", paint(STRONG, format!("After step {step}, at time {time}, {heading}")));
        let texts: Vec<String> =
            self.successors.iter().map(|successor| Step::of(self.system, successor.label).to_string()).collect();
        let mut decoder = LocalDecoder::new(self.system);
        for (number, (text, successor)) in (1..).zip(texts.iter().zip(&self.successors)) {
            let mut line = format!("{number:>4}  {}", inert(text));
            // Steps that read alike are told apart by what they change.
            if texts.iter().filter(|other| *other == text).count() > 1 {
                let changes = self.changes_to(&successor.state, &mut decoder);
                if !changes.is_empty() {
                    line += &format!(" ({})", assignments(&changes));
                }
            }
            say!("{line}");
        }
    }

    /// The variables that differ in `next`, with their values there.
    fn changes_to(&self, next: &[LocalId], decoder: &mut LocalDecoder) -> Vec<(String, String)> {
        let mut changes = Vec::new();
        for (number, instance) in (0..).zip(&self.job.program.instances) {
            let old = decoder.decode_in(self.state(), number);
            let new = decoder.decode_in(next, number);
            for ((variable, old_value), (_, new_value)) in old.values.iter().zip(&new.values) {
                if old_value != new_value {
                    changes.push((format!("{}.{variable}", instance.name), new_value.to_string()));
                }
            }
        }
        changes
    }

    pub fn show_state(&self) {
        let mut decoder = LocalDecoder::new(self.system);
        for (number, instance) in (0..).zip(&self.job.program.instances) {
            let local = decoder.decode_in(self.state(), number);
            let values: Vec<_> = local.values.iter().map(|(name, value)| (name.clone(), value.to_string())).collect();
            let hidden = local.hidden_part(self.job, number).replace(" []", "");
            let mut parts = vec![assignments(&values), hidden];
            parts.retain(|part| !part.is_empty());
            say!("  {}: {}", paint(STRONG, &instance.name), inert(&parts.join("; ")));
        }
    }

    pub fn show_value(&self, expression: &str) -> Result<(), String> {
        let probe = self.job.specification.probe(&self.job.run, expression)?;
        let last_step = self.path.labels[self.path.length()];
        let result = self.system.evaluate((&probe.types, &probe.atoms, probe.ty), self.state(), last_step);
        let value = result.map_err(|fault| format!("error: {}", inert(&fault.message)))?;
        say!("{value}");
        Ok(())
    }

    /// `wanted` is an instance, a transition's name, or both with a dot between them.
    pub fn show_why(&self, wanted: &str) -> Result<(), String> {
        let program = &self.job.program;
        let labels: Vec<LabelId> = self.successors.iter().map(|successor| successor.label).collect();
        let mut known = Vec::new();
        let mut has_answered = false;
        for (instance_number, instance) in (0..).zip(&program.instances) {
            known.push(instance.name.clone());
            for (number, transition) in (0..).zip(&program.module_of(instance_number).transitions) {
                let full_name = match &transition.name {
                    Some(name) => format!("{}.{name}", instance.name),
                    None => instance.name.clone(),
                };
                if is_named(&full_name, wanted) || transition.name.as_deref() == Some(wanted) {
                    let mut remarks = why(self.job, self.system, self.state(), &labels, instance_number, number);
                    if let Some(first) = remarks.first_mut() {
                        first.text = format!("{}, {}", instance.name, first.text);
                    }
                    self.show_remarks(&remarks);
                    has_answered = true;
                }
                known.push(full_name);
            }
        }
        if !has_answered {
            let help = did_you_mean(wanted, known.iter().map(String::as_str)).unwrap_or_default();
            return Err(format!("`why` takes an instance or one of its named transitions. {help}"));
        }
        Ok(())
    }
}
