//! Finds a saved run again in a model that may have been edited since.
//!
//! A step must have the same instances, ips and message, and the same named transitions. Among the steps
//! that do, the one whose result is closest to the saved state is taken.

use super::explain::{Remark, fault_remark};
use super::itf::{Recording, State, encode, hidden_part};
use super::steps::{RankLoad, Step, signature_text};
use super::story::Viewer;
use crate::inputs::Job;
use rendez_runtime::model::{LabelId, LocalId, Path, START, System};
use rendez_runtime::space::Stepper;

/// How often a loop is followed before it must have closed. An added variable can make it longer.
const MOST_ROUNDS: usize = 64;
const MOST_LISTED: usize = 15;

pub struct Replayed {
    /// As far as it is possible.
    pub path: Path,
    /// Why it goes no further.
    pub departure: Option<Vec<Remark>>,
    /// The first value that is not as saved.
    pub drift: Option<String>,
}

struct Matcher<'m, 's> {
    job: &'m Job<'m>,
    system: &'s System<'s>,
    viewer: Viewer<'s>,
    stepper: Stepper<'s>,
}

pub fn replay<'s>(job: &Job, system: &'s System<'s>, recording: &Recording) -> Replayed {
    let mut matcher = Matcher { job, system, viewer: Viewer::new(system), stepper: Stepper::plain(system, 64 << 20) };
    let closest = |(instance, starts): (u32, Vec<LocalId>)| {
        starts.into_iter().min_by_key(|&local| matcher.distance(instance, local, &recording.states[0]))
    };
    let first: Vec<LocalId> = (0..).zip(system.local_starts()).filter_map(closest).collect();
    let drift = (0..first.len() as u32).find_map(|instance| matcher.drift(0, instance, &first, &recording.states[0]));
    let mut replayed = Replayed { path: Path::default(), departure: None, drift };
    replayed.path.push(START, first);

    let stem = recording.cycle.unwrap_or(recording.states.len() - 1);
    let mut follow = |steps: std::ops::RangeInclusive<usize>, replayed: &mut Replayed| {
        replayed.departure =
            steps.into_iter().try_for_each(|index| matcher.advance(&recording.states[index], replayed)).err();
    };
    follow(1..=stem, &mut replayed);
    let mut round_starts = Vec::new();
    while recording.cycle.is_some() && replayed.departure.is_none() && replayed.path.cycle.is_none() {
        round_starts.push(replayed.path.length());
        follow(stem + 1..=recording.states.len() - 1, &mut replayed);
        let path = &mut replayed.path;
        path.cycle = round_starts
            .iter()
            .copied()
            .find(|&start| replayed.departure.is_none() && path.states[start] == path.states[path.length()]);
        if path.cycle.is_none() && round_starts.len() == MOST_ROUNDS {
            path.states.truncate(recording.states.len());
            path.labels.truncate(recording.states.len());
            replayed.departure = Some(vec![Remark::plain(
                "Every step is still possible, but the loop does not come back to where it starts.",
            )]);
        }
    }
    replayed
}

impl Matcher<'_, '_> {
    /// The values of an instance that differ from the saved ones, with what they are now.
    fn differences(&mut self, instance: u32, local: LocalId, saved: &State) -> Vec<(String, String)> {
        let name = &self.job.program.instances[instance as usize].name;
        let local = self.viewer.local(instance, local);
        let named = local.values.iter().map(|(variable, value)| (format!("{name}.{variable}"), value));
        named
            .filter(|(name, value)| saved.values.get(name).is_some_and(|saved| *saved != encode(value)))
            .map(|(name, value)| (name, value.to_string()))
            .collect()
    }

    fn distance(&mut self, instance: u32, local: LocalId, saved: &State) -> usize {
        let hidden =
            saved.meta.hidden.get(&self.job.program.instances[instance as usize].name).map_or("", String::as_str);
        let now = hidden_part(self.job, instance, &self.viewer.local(instance, local));
        let unlike = now.split("; ").filter(|part| !hidden.split("; ").any(|saved| saved == *part)).count();
        self.differences(instance, local, saved).len() * 100 + unlike + usize::from(now != hidden)
    }

    fn drift(&mut self, step: usize, instance: u32, state: &[LocalId], saved: &State) -> Option<String> {
        let (name, value) = self.differences(instance, state[instance as usize], saved).into_iter().next()?;
        Some(format!("at step {step}, {name} is now {value}"))
    }

    /// How unlike two transitions are; `None` if one cannot stand for the other.
    fn unlikeness(&self, saved: &RankLoad, found: &RankLoad) -> Option<usize> {
        let values = |share: &RankLoad| share.any.iter().map(|one| one.1.clone()).collect::<Vec<_>>();
        let same_values = saved.any.len() != found.any.len() || values(saved) == values(found);
        if saved.instance != found.instance || !same_values {
            return None;
        }
        let instance = self.job.program.instances.iter().position(|one| one.name == saved.instance)?;
        let transitions = &self.job.program.module_of(instance as u32).transitions;
        // What still exists must be taken itself. What was edited or renamed is known by what remains of it.
        let by_name = saved.transition.is_some() && transitions.iter().any(|one| one.name == saved.transition);
        let by_text = transitions.iter().any(|one| signature_text(one.signature) == saved.signature);
        let clauses = |share: &RankLoad| {
            share
                .clauses
                .split_once(if share.transition.is_some() { ":" } else { "trans" })
                .map(|parts| parts.1.replace(' ', ""))
        };
        let is_same = match (by_name, by_text) {
            (true, _) => saved.transition == found.transition,
            (_, true) => saved.signature == found.signature,
            _ => saved.transition.is_none() || clauses(saved) == clauses(found),
        };
        is_same
            .then(|| 2 * usize::from(clauses(saved) != clauses(found)) + usize::from(saved.position != found.position))
    }

    fn step_unlikeness(&self, saved: &Step, label: LabelId) -> Option<usize> {
        match (saved, &Step::of(self.system, label)) {
            (Step::Tick, Step::Tick) => Some(0),
            (
                Step::Step { by, resumed, message, receivers },
                Step::Step { by: starter, resumed: continues, message: sent, receivers: takers },
            ) => {
                if resumed != continues || message != sent || receivers.len() != takers.len() {
                    return None;
                }
                [(&**by, &**starter)]
                    .into_iter()
                    .chain(receivers.iter().zip(takers))
                    .map(|(saved, found)| self.unlikeness(saved, found))
                    .sum()
            }
            _ => None,
        }
    }

    fn advance(&mut self, saved: &State, replayed: &mut Replayed) -> Result<(), Vec<Remark>> {
        let number = replayed.path.length() + 1;
        let state = replayed.path.states[replayed.path.length()].clone();
        let step = saved.meta.step.as_ref().unwrap_or(&Step::Tick);
        let (steps, outcome) = self.stepper.steps_from(&state).map_err(|_| vec![Remark::plain("Memory ran out.")])?;
        let mut ranked = Vec::new();
        for (label, next) in &steps {
            if let Some(unlikeness) = self.step_unlikeness(step, *label) {
                let parts = self.system.label(*label).participants.clone();
                let distance: usize =
                    parts.iter().map(|part| self.distance(part.instance, next[part.instance as usize], saved)).sum();
                ranked.push((distance, unlikeness, *label, next));
            }
        }
        let Some(&(_, _, label, next)) = ranked.iter().min_by_key(|rank| (rank.0, rank.1)) else {
            let mut remarks = vec![Remark::plain(format!("Step {number} is no longer possible: {step}."))];
            remarks.extend(
                outcome.blame.map(|blame| fault_remark(self.system, "There is an error in that state", blame.fault)),
            );
            let possible: indexmap::IndexSet<String> =
                steps.iter().map(|step| format!("  {}", Step::of(self.system, step.0))).collect();
            remarks.push(Remark::plain(if possible.is_empty() {
                "Nothing is possible there."
            } else {
                "Possible there:"
            }));
            remarks.extend(possible.iter().take(MOST_LISTED).map(Remark::plain));
            if possible.len() > MOST_LISTED {
                remarks.push(Remark::plain(format!("  and {} more", possible.len() - MOST_LISTED)));
            }
            return Err(remarks);
        };
        if replayed.drift.is_none() {
            replayed.drift = (0..next.len() as u32).find_map(|instance| self.drift(number, instance, next, saved));
        }
        replayed.path.push(label, next.clone());
        Ok(())
    }
}
