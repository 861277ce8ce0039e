//! Says what the steps of a whole system cover of a subject.

use super::Tour;
use crate::model::{LabelId, LocalId, System};
use crate::testing::coverage::Goal;
use crate::testing::moves::{Mover, TracedMove};
use crate::testing::subject::Subject;
use hashbrown::HashMap;

/// One member's part in a step, as far as that decides what it covers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Part {
    label: LabelId,
    instance: u32,
    before: LocalId,
    after: LocalId,
}

pub struct Assessor<'s> {
    pub system: &'s System<'s>,
    pub subject: &'s Subject,
    /// By member.
    movers: Vec<Mover<'s>>,
    /// By label: the members that take part, each with its transition.
    participants: HashMap<LabelId, Vec<(u32, u32)>>,
    goals: HashMap<Part, Vec<(u32, Goal)>>,
}

impl<'s> Assessor<'s> {
    pub fn new(system: &'s System<'s>, subject: &'s Subject, movers: Vec<Mover<'s>>) -> Self {
        Assessor { system, subject, movers, participants: HashMap::new(), goals: HashMap::new() }
    }

    pub fn mover(&mut self, instance: u32) -> &mut Mover<'s> {
        &mut self.movers[(instance - self.subject.members.start) as usize]
    }

    fn participants(&mut self, label: LabelId) -> &[(u32, u32)] {
        self.participants.entry(label).or_insert_with(|| {
            let step = self.system.label(label);
            let members = step.participants.iter().filter(|one| self.subject.members.contains(&one.instance));
            members.map(|one| (one.instance, one.variant.transition)).collect()
        })
    }

    fn goals(&mut self, part: Part) -> &[(u32, Goal)] {
        if !self.goals.contains_key(&part) {
            let goals = self.find_goals(part);
            self.goals.insert(part, goals);
        }
        &self.goals[&part]
    }

    fn find_goals(&mut self, part: Part) -> Vec<(u32, Goal)> {
        let system = self.system;
        let step = system.label(part.label);
        let place = step.participants.iter().position(|one| one.instance == part.instance).expect("it takes part");
        let found = match place.checked_sub(1) {
            None => self.mover(part.instance).offers(part.before),
            Some(receiver) => {
                let peer = system.program.peer(step.participants[0].instance, step.output.ports[receiver]);
                let message = system.as_received(peer, &step.output.message);
                self.mover(part.instance).replies(part.before, system.program.endpoints[peer as usize].port, &message)
            }
        };

        let is_the_move = |one: &&TracedMove| {
            one.participant == step.participants[place]
                && one.next == Ok(part.after)
                && (place > 0 || one.output.clone().unwrap_or_default() == step.output)
        };
        let of_move = found.moves.iter().find(is_the_move).into_iter().flat_map(|one| &one.trail.goals);
        of_move.chain(&found.guards.goals).copied().filter(|&(_, goal)| goal.is_toured()).collect()
    }

    pub fn covers_more(&mut self, tour: &Tour, step: TourStep) -> bool {
        (0..self.participants(step.label).len()).any(|place| {
            let (instance, transition) = self.participants(step.label)[place];
            !tour.taken.contains(&(instance, transition))
                || self.goals(step.part_of(instance)).iter().any(|goal| !tour.reached.contains(goal))
        })
    }

    pub fn credit(&mut self, tour: &mut Tour, step: TourStep) {
        for (instance, transition) in self.participants(step.label).to_vec() {
            tour.taken.insert((instance, transition));
            tour.reached.extend(self.goals(step.part_of(instance)));
        }
    }
}

/// A step of the system. The functions give each instance's local state.
#[derive(Clone, Copy)]
pub struct TourStep<'f> {
    pub label: LabelId,
    pub before: &'f dyn Fn(u32) -> LocalId,
    pub after: &'f dyn Fn(u32) -> LocalId,
}

impl TourStep<'_> {
    fn part_of(self, instance: u32) -> Part {
        Part { label: self.label, instance, before: (self.before)(instance), after: (self.after)(instance) }
    }
}
