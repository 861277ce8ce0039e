//! A few runs of a whole system that between them take every transition of a subject from each of its states, and go
//! both ways at each branch.

mod assessor;

use super::coverage::{Goal, Reached, goals_of};
use super::moves::{Mover, Recording};
use super::subject::Subject;
use crate::budget::Stop;
use crate::bytecode::Trigger;
use crate::graph::{Chunk, ExpandedNode, NumberedSearch};
use crate::model::{LabelId, LocalId, Path, START, System};
use crate::space::Stepper;
use assessor::{Assessor, TourStep};
use hashbrown::HashSet;

/// A run goes on to a further goal only if one is this near, in states; else a new run starts.
const NEARBY: usize = 100_000;

/// Many goals are out of reach of any run. So once every transition has been taken, they are sought only this far.
const FAR: usize = 500_000;

#[derive(Clone, Default)]
pub struct Tour {
    pub runs: Vec<Path>,
    /// Transitions, each after its instance.
    pub taken: HashSet<(u32, u32)>,
    pub reached: Reached,
    /// Set if the budget ended before all transitions that can fire were taken.
    pub stop: Option<Stop>,
}

struct Tourist<'s> {
    assessor: Assessor<'s>,
    stepper: Stepper<'s>,
    /// The transitions that can take part in a step, each after its instance.
    transitions: Vec<(u32, u32)>,
    goals: Vec<(u32, Goal)>,
}

pub fn tour<'s>(system: &'s System<'s>, subject: &'s Subject) -> Tour {
    let mut tour = Tour::default();
    let mut tourist = match system.budget.abandonable(|| Tourist::new(system, subject, &mut tour)) {
        Ok(tourist) => tourist,
        Err(stop) => return Tour { stop: Some(stop), ..Tour::default() },
    };
    loop {
        let mut longer = Tour { runs: Vec::new(), ..tour.clone() };
        match system.budget.abandonable(|| tourist.next_run(&mut longer)).flatten() {
            Ok(path) if path.states.is_empty() => return tour,
            Ok(path) => {
                tour.runs.push(path);
                tour = Tour { runs: tour.runs, ..longer };
            }
            Err(stop) => return Tour { stop: tourist.lacks_a_transition(&tour).then_some(stop), ..tour },
        }
    }
}

impl<'s> Tourist<'s> {
    /// Adds what the start covers to the tour.
    fn new(system: &'s System<'s>, subject: &'s Subject, tour: &mut Tour) -> Self {
        let mut movers = Vec::new();
        let mut transitions = Vec::new();
        let mut goals = Vec::new();
        for instance in subject.members.clone() {
            let module = system.program.module_of(instance);
            let declared =
                (0..).zip(&module.transitions).filter(|(_, one)| !matches!(one.trigger, Trigger::Initialize));
            transitions.extend(declared.map(|(transition, _)| (instance, transition)));
            goals.extend(goals_of(module).into_iter().filter(|goal| goal.is_toured()).map(|goal| (instance, goal)));

            // An `initialize` has steps only if it leaves the instance parked.
            let mut mover = Mover::new(system, instance, Recording::On);
            let (starts, trail) = mover.starts();
            tour.reached.extend(trail.goals);
            let resumed = starts.into_iter().flat_map(|start| mover.offers(start).moves).filter(|one| one.resumes);
            transitions.extend(resumed.map(|one| (instance, one.participant.variant.transition)));
            movers.push(mover);
        }

        let assessor = Assessor::new(system, subject, movers);
        let stepper = Stepper::with_tables(system, (system.budget.memory / 8).min(1 << 30));
        Tourist { assessor, stepper, transitions, goals }
    }

    fn lacks_a_transition(&self, tour: &Tour) -> bool {
        self.transitions.iter().any(|transition| !tour.taken.contains(transition))
    }

    /// A run that covers as much that is new as lies near each other; empty if there is nothing left to reach.
    fn next_run(&mut self, tour: &mut Tour) -> Result<Path, Stop> {
        let Assessor { system, subject, .. } = self.assessor;
        let mut path = Path::default();

        // With nothing left to find, a search would go through every state.
        while self.lacks_a_transition(tour) || self.goals.iter().any(|goal| !tour.reached.contains(goal)) {
            let limit = match path.states.is_empty() {
                true if self.lacks_a_transition(tour) => usize::MAX,
                true => FAR,
                false => NEARBY,
            };
            let known_steps = path.length();
            if !extend(system, &mut self.stepper, &mut path, limit, |step| self.assessor.covers_more(tour, step))? {
                break;
            }
            self.credit(tour, &path, known_steps);
        }

        // A test should see the outputs that its last transition still owes.
        let known_steps = path.length();
        let mut is_resting = |local_of: &dyn Fn(u32) -> LocalId| {
            subject.members.clone().all(|instance| self.assessor.mover(instance).is_resting(local_of(instance)))
        };
        if path.states.last().is_some_and(|last| !is_resting(&|instance| last[instance as usize])) {
            extend(system, &mut self.stepper, &mut path, NEARBY, |step| is_resting(step.after))?;
            self.credit(tour, &path, known_steps);
        }
        Ok(path)
    }

    fn credit(&mut self, tour: &mut Tour, path: &Path, known_steps: usize) {
        for position in known_steps + 1..=path.length() {
            let before = &|instance: u32| path.states[position - 1][instance as usize];
            let after = &|instance: u32| path.states[position][instance as usize];
            self.assessor.credit(tour, TourStep { label: path.labels[position], before, after });
        }
    }
}

/// Extends a path, or starts one, by the fewest steps that end in one that `is_goal` accepts.
/// Says whether there is one within `limit` states.
fn extend(
    system: &System,
    stepper: &mut Stepper,
    path: &mut Path,
    limit: usize,
    mut is_goal: impl FnMut(TourStep) -> bool,
) -> Result<bool, Stop> {
    let mut search = match path.states.last() {
        Some(last) => NumberedSearch::from_state(system, stepper, last)?,
        None => NumberedSearch::from_first_states(system, stepper)?,
    };
    // By node: the node before it, and the step from there.
    let mut parents: Vec<Option<(u32, LabelId)>> = vec![None; search.states.count()];
    let mut chunk = Chunk::default();

    while !search.is_complete() {
        search.expand_next(&mut chunk)?;
        let local_in =
            |node, instance: u32| search.states.layout.fields[instance as usize].get(search.states.key(node));
        for ExpandedNode { node, labels, targets, .. } in chunk.nodes() {
            if node as usize >= limit {
                return Ok(false);
            }
            for (&label, &target) in labels.iter().zip(targets) {
                let before = &|instance| local_in(node, instance);
                let after = &|instance| local_in(target, instance);
                if is_goal(TourStep { label, before, after }) {
                    follow_parents(&search, &parents, node, path);
                    path.push(label, search.state(target));
                    return Ok(true);
                }
                if target as usize == parents.len() {
                    parents.push(Some((node, label)));
                }
            }
        }
    }
    Ok(false)
}

/// Extends a path by the way from a root of the search to `node`. A path that is not empty ends in that root.
fn follow_parents(search: &NumberedSearch, parents: &[Option<(u32, LabelId)>], mut node: u32, path: &mut Path) {
    let mut steps = Vec::new();
    while let Some((parent, label)) = parents[node as usize] {
        steps.push((label, node));
        node = parent;
    }
    if path.states.is_empty() {
        steps.push((START, node));
    }
    for (label, node) in steps.into_iter().rev() {
        path.push(label, search.state(node));
    }
}
