//! Finds a saved run again in a model that may have been edited since.
//!
//! A step must have the same instances, ips and message, and the same named transitions. Among the steps
//! that do, the one whose result is closest to the saved state is taken.

use super::itf::{encode, touched_instances};
use super::locals::LocalDecoder;
use super::recording::{Recording, State};
use super::remark::Remark;
use super::steps::{Step, TransitionTaken, signature_text};
use super::wording::instance_name;
use crate::Outcome;
use crate::inputs::Job;
use indexmap::IndexSet;
use rendez_runtime::model::{FaultId, LabelId, LocalId, Path, START, System};
use rendez_runtime::space::{Stepper, Waiter};

/// How often a loop is followed before it must have closed. An added variable can make it longer.
const MOST_ROUNDS: usize = 64;
const MOST_STEPS_LISTED: usize = 15;
/// A variable that differs from the saved state counts as much as this many timers that do.
const VARIABLE_WEIGHT: usize = 100;

/// A saved run, as the model can make it now.
pub struct MatchedRun {
    /// As far as it is possible.
    pub path: Path,
    /// Why it goes no further.
    pub departure: Option<Vec<Remark>>,
    /// The first value that is not as saved.
    pub changed_value: Option<String>,
    /// How many steps and ticks the file has.
    pub saved_steps: u64,
}

/// A step that is possible, and the state that it leads to.
pub struct Successor {
    pub label: LabelId,
    pub state: Vec<LocalId>,
}

impl From<(LabelId, Vec<LocalId>)> for Successor {
    fn from((label, state): (LabelId, Vec<LocalId>)) -> Self {
        Successor { label, state }
    }
}

/// How far a possible step is from the saved one. The first field counts most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    of_state: usize,
    of_transitions: usize,
}

struct Matcher<'j, 's> {
    job: &'j Job<'j>,
    system: &'s System<'s>,
    decoder: LocalDecoder<'s>,
    stepper: Stepper<'s>,
    waiter: Waiter<'s>,
    path: Path,
    /// How many steps and ticks the path has.
    steps: u64,
    changed_value: Option<String>,
    departure: Option<Vec<Remark>>,
    recording: &'j Recording,
}

pub fn match_recording<'s>(job: &Job, system: &'s System<'s>, recording: &Recording) -> Outcome<MatchedRun> {
    let mut matcher = Matcher {
        job,
        system,
        decoder: LocalDecoder::new(system),
        stepper: Stepper::for_single_runs(system),
        waiter: Waiter::new(system),
        path: Path::default(),
        steps: 0,
        changed_value: None,
        departure: None,
        recording,
    };
    let saved_steps = matcher.follow_recording()?;
    let Matcher { path, departure, changed_value, .. } = matcher;
    Ok(MatchedRun { path, departure, changed_value, saved_steps })
}

fn out_of_memory() -> Vec<Remark> {
    vec![Remark::plain("Memory ran out.")]
}

impl Matcher<'_, '_> {
    /// Gives the number of steps and ticks in the file. All of it is read, so that damage shows even after a departure.
    fn follow_recording(&mut self) -> Outcome<u64> {
        let recording = self.recording;
        let mut saved_steps = 0;
        let mut first_round_start = 0;
        recording.for_each_state(|index, saved| {
            if index == 0 {
                self.start_near(&saved);
            } else {
                saved_steps += saved.meta.step.as_ref().map_or(1, Step::count);
                self.follow(&saved);
            }
            if recording.cycle == Some(index) {
                first_round_start = self.path.length();
            }
        })?;
        if let Some(loop_start) = recording.cycle {
            self.close_loop(loop_start, first_round_start, saved_steps)?;
        }
        Ok(saved_steps)
    }

    /// Follows the loop again, until a round ends where one has begun. `loop_start` is an index in the file.
    fn close_loop(&mut self, loop_start: usize, first_round_start: usize, saved_steps: u64) -> Outcome<()> {
        let recording = self.recording;
        let mut round_starts = vec![first_round_start];
        while self.departure.is_none() {
            let last = &self.path.states[self.path.length()];
            self.path.cycle = round_starts.iter().copied().find(|&start| self.path.states[start] == *last);
            if self.path.cycle.is_some() {
                break;
            }
            if round_starts.len() == MOST_ROUNDS {
                self.waiter.end_after(&mut self.path, saved_steps);
                let text = "Every step is still possible, but the loop does not come back to where it starts.";
                self.departure = Some(vec![Remark::plain(text)]);
                break;
            }
            round_starts.push(self.path.length());
            recording.for_each_state(|index, saved| {
                if index > loop_start {
                    self.follow(&saved);
                }
            })?;
        }
        Ok(())
    }

    /// Begins the run in the first state that is closest to the saved one.
    fn start_near(&mut self, saved: &State) {
        let mut first = Vec::new();
        for (instance, starts) in (0..).zip(self.system.local_starts()) {
            if let Some(closest) = starts.into_iter().min_by_key(|&local| self.local_distance(instance, local, saved)) {
                first.push(closest);
            }
        }
        self.path.push(START, first);
        self.note_changed_value(saved);
    }

    /// Does nothing once the run has departed from the saved one.
    fn follow(&mut self, saved: &State) {
        if self.departure.is_some() {
            return;
        }
        let followed = match saved.meta.step.as_ref().unwrap_or(&Step::Tick) {
            Step::Wait { ticks } => self.wait_towards(*ticks, saved),
            step => self.step_towards(step, saved),
        };
        self.departure = followed.err();
    }

    /// An edited model may need more positions for the ticks than the saved one did.
    fn wait_towards(&mut self, ticks: u32, saved: &State) -> Result<(), Vec<Remark>> {
        let Ok(has_passed) = self.waiter.wait(&mut self.path, ticks.into()) else { return Err(out_of_memory()) };
        if !has_passed {
            // The next tick is the step that is not possible.
            self.steps = self.system.steps_in(&self.path);
            return self.step_towards(&Step::Tick, saved);
        }

        self.steps += u64::from(ticks);
        self.note_changed_value(saved);
        Ok(())
    }

    fn step_towards(&mut self, step: &Step, saved: &State) -> Result<(), Vec<Remark>> {
        let number = self.steps + 1;
        let Ok((steps, diagnosis)) = self.stepper.steps_from(&self.path.states[self.path.length()]) else {
            return Err(out_of_memory());
        };
        let successors: Vec<Successor> = steps.into_iter().map(Successor::from).collect();
        let Some(closest) = self.closest_successor(&successors, step, saved) else {
            let fault = diagnosis.blame.map(|blame| blame.fault);
            return Err(self.explain_departure(number, step, fault, &successors));
        };
        self.path.push(closest.label, closest.state.clone());
        self.steps = number;
        self.note_changed_value(saved);
        Ok(())
    }

    fn closest_successor<'a>(&mut self, all: &'a [Successor], step: &Step, saved: &State) -> Option<&'a Successor> {
        let mut candidates = Vec::new();
        for successor in all {
            let Some(of_transitions) = self.step_distance(step, successor.label) else { continue };
            let mut of_state = 0;
            for participant in &self.system.label(successor.label).participants {
                let local = successor.state[participant.instance as usize];
                of_state += self.local_distance(participant.instance, local, saved);
            }
            candidates.push((Distance { of_state, of_transitions }, successor));
        }
        let (_, closest) = candidates.into_iter().min_by(|(one, _), (other, _)| one.cmp(other))?;
        Some(closest)
    }

    fn explain_departure(&self, number: u64, step: &Step, fault: Option<FaultId>, all: &[Successor]) -> Vec<Remark> {
        let mut remarks = vec![Remark::plain(format!("Step {number} is no longer possible: {step}."))];
        if let Some(fault) = fault {
            remarks.push(Remark::of_fault(self.system, "There is an error in that state", fault));
        }
        let possible: IndexSet<String> =
            all.iter().map(|successor| Step::of(self.system, successor.label).to_string()).collect();
        remarks.push(Remark::plain(if possible.is_empty() { "Nothing is possible there." } else { "Possible there:" }));
        for step in possible.iter().take(MOST_STEPS_LISTED) {
            remarks.push(Remark::plain(format!("  {step}")));
        }
        if possible.len() > MOST_STEPS_LISTED {
            remarks.push(Remark::plain(format!("  and {} more", possible.len() - MOST_STEPS_LISTED)));
        }
        remarks
    }

    /// The variables of an instance that differ from the saved ones, with their values now.
    fn changed_variables(&mut self, instance: u32, local: LocalId, saved: &State) -> Vec<(String, String)> {
        let mut changed = Vec::new();
        for (variable, value) in &self.decoder.decode(instance, local).values {
            let name = format!("{}.{variable}", instance_name(&self.job.program, instance));
            if saved.values.get(&name).is_some_and(|saved| *saved != encode(value)) {
                changed.push((name, value.to_string()));
            }
        }
        changed
    }

    /// Compares the run's last state with the saved one, unless an earlier one has differed.
    fn note_changed_value(&mut self, saved: &State) {
        if self.changed_value.is_some() {
            return;
        }
        let position = self.path.length();
        let all = 0..self.path.states[position].len() as u32;
        let compared =
            if self.recording.is_sparse { touched_instances(self.system, &self.path, position) } else { all.collect() };
        for instance in compared {
            let local = self.path.states[position][instance as usize];
            if let Some((name, value)) = self.changed_variables(instance, local, saved).first() {
                self.changed_value = Some(format!("at step {}, {name} is now {value}", self.steps));
                return;
            }
        }
    }

    /// How far a local state is from the instance's part of the saved state.
    fn local_distance(&mut self, instance: u32, local: LocalId, saved: &State) -> usize {
        let saved_hidden = saved.meta.hidden.get(instance_name(&self.job.program, instance)).map_or("", String::as_str);
        let hidden = self.decoder.decode(instance, local).hidden_part(self.job, instance);
        let is_saved = |part: &str| saved_hidden.split("; ").any(|saved_part| saved_part == part);
        let mut distance = VARIABLE_WEIGHT * self.changed_variables(instance, local, saved).len();
        distance += hidden.split("; ").filter(|part| !is_saved(part)).count();
        if hidden != saved_hidden {
            distance += 1;
        }
        distance
    }

    /// `None` if the step with this label cannot stand for the saved one.
    fn step_distance(&self, saved: &Step, label: LabelId) -> Option<usize> {
        let found = Step::of(self.system, label);
        let Step::Transitions { by, resumed, message, receivers } = saved else {
            return matches!(found, Step::Tick).then_some(0);
        };
        let Step::Transitions {
            by: found_by,
            resumed: found_resumed,
            message: found_message,
            receivers: found_receivers,
        } = &found
        else {
            return None;
        };
        if resumed != found_resumed || message != found_message || receivers.len() != found_receivers.len() {
            return None;
        }
        let mut distance = self.transition_distance(by, found_by)?;
        for (saved, found) in receivers.iter().zip(found_receivers) {
            distance += self.transition_distance(saved, found)?;
        }
        Some(distance)
    }

    /// `None` if `found` cannot stand for `saved`.
    fn transition_distance(&self, saved: &TransitionTaken, found: &TransitionTaken) -> Option<usize> {
        // Values can be compared only if no `any` name has been added or removed.
        let values_differ = saved.any.len() == found.any.len() && saved.any_values() != found.any_values();
        if saved.instance != found.instance || values_differ {
            return None;
        }
        let instance = self.job.program.instances.iter().position(|instance| instance.name == saved.instance)?;
        let transitions = &self.job.program.module_of(instance as u32).transitions;
        let name_exists = saved.transition.is_some() && transitions.iter().any(|one| one.name == saved.transition);
        let text_exists = || transitions.iter().any(|one| signature_text(one.signature) == saved.signature);
        let has_same_clauses = saved.bare_clauses() == found.bare_clauses();
        // What still exists must be taken itself. What was edited or renamed is known by what remains of it.
        let is_match = if name_exists {
            saved.transition == found.transition
        } else if text_exists() {
            saved.signature == found.signature
        } else {
            saved.transition.is_none() || has_same_clauses
        };
        if !is_match {
            return None;
        }
        let mut distance = 0;
        if !has_same_clauses {
            distance += 2;
        }
        if saved.position != found.position {
            distance += 1;
        }
        Some(distance)
    }
}
