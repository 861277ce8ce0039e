//! The steps of a subject by itself, facing an environment.

use super::moves::{Feature, Mover, Recording, TracedMove, Trail};
use super::subject::{Observation, Subject};
use crate::budget::Stop;
use crate::model::{LocalId, Output, Participant, Strength, System, Urgency, drop_outranked, may_tick};
use crate::vm::Fault;
use hashbrown::HashMap;
use std::rc::Rc;

/// The steps of so many states are kept.
const MOST_REMEMBERED: usize = 20_000;

/// When the environment takes an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// At any time, or never.
    Leisurely,
    AtOnce,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    /// By member.
    pub locals: Vec<LocalId>,
    /// That of a controlled transition that has just been taken. Nothing else can happen before it is seen.
    owed: Option<Output>,
}

pub struct Step {
    /// `None` if it is internal.
    pub shown: Option<Observation>,
    pub urgency: Urgency,
    /// Those whose transitions begin in it.
    pub beginners: Vec<Participant>,
    strengths: Vec<(u32, Strength)>,
    pub next: Result<State, Rc<Fault>>,
    pub trail: Trail,
}

/// Some steps of one state.
#[derive(Clone, Default)]
pub struct Choices {
    pub steps: Vec<Rc<Step>>,
    /// Of the guards that were evaluated to find them.
    pub guards: Rc<Trail>,
    pub fault: Option<Rc<Fault>>,
}

impl Choices {
    pub fn let_time_pass(&self) -> bool {
        may_tick(self.steps.iter().map(|step| step.urgency))
    }
}

pub struct OpenSystem<'s> {
    pub system: &'s System<'s>,
    pub subject: &'s Subject,
    pace: Pace,
    /// By member.
    movers: Vec<Mover<'s>>,
    /// The steps that members start, before priorities.
    own_steps: HashMap<State, Rc<Choices>>,
}

impl<'s> OpenSystem<'s> {
    pub fn new(system: &'s System<'s>, subject: &'s Subject, pace: Pace, recording: Recording) -> Self {
        let movers = subject.members.clone().map(|instance| Mover::new(system, instance, recording)).collect();
        OpenSystem { system, subject, pace, movers, own_steps: HashMap::new() }
    }

    fn place_of(&self, instance: u32) -> usize {
        (instance - self.subject.members.start) as usize
    }

    pub fn first_states(&mut self) -> Result<(Vec<State>, Trail), Stop> {
        let mut states = vec![State { locals: Vec::new(), owed: None }];
        let mut trail = Trail::default();
        for mover in &mut self.movers {
            let (starts, of_member) = mover.starts();
            trail.extend(&of_member);
            for state in std::mem::take(&mut states) {
                self.system.budget.check()?;
                states.extend(
                    starts.iter().map(|&local| State { locals: [&state.locals[..], &[local]].concat(), owed: None }),
                );
            }
        }
        Ok((states, trail))
    }

    /// What can happen while the environment is ready for one observation, or for none, less what priorities drop. The
    /// guards are those of the input, if it is one.
    pub fn choices(&mut self, state: &State, ready_for: Option<&Observation>) -> Result<Choices, Stop> {
        let own = self.own_steps(state)?;
        let mut choices = match ready_for {
            Some(input @ Observation::Input { port, message }) if state.owed.is_none() => {
                self.replies(state, input, *port, message)
            }
            _ => Choices { guards: own.guards.clone(), ..Choices::default() },
        };

        let is_possible = |step: &&Rc<Step>| match &step.shown {
            None => true,
            Some(Observation::Output(_)) if self.pace == Pace::AtOnce => true,
            shown => shown.as_ref() == ready_for,
        };
        choices.steps.extend(own.steps.iter().filter(is_possible).cloned());
        choices.fault = own.fault.clone().or(choices.fault);
        drop_outranked(&mut choices.steps, |step| &step.strengths);
        Ok(choices)
    }

    /// The outputs and the controlled transitions that a state has, whatever the priorities.
    pub fn on_offer(&mut self, state: &State) -> Result<Vec<Observation>, Stop> {
        Ok(self.own_steps(state)?.steps.iter().filter_map(|step| step.shown.clone()).collect())
    }

    /// For no more ticks than up to its nearest [horizon](Self::horizons).
    pub fn after_ticks(&mut self, state: &State, ticks: u32) -> State {
        let members = self.movers.iter_mut().zip(&state.locals);
        State { locals: members.map(|(mover, &local)| mover.after_ticks(local, ticks)).collect(), ..state.clone() }
    }

    /// Those of all members, the nearest first.
    pub fn horizons(&mut self, state: &State) -> Vec<(i64, Feature)> {
        let members = self.movers.iter_mut().zip(&state.locals);
        let mut horizons: Vec<_> = members.flat_map(|(mover, &local)| mover.horizons(local)).collect();
        horizons.sort_by_key(|&(ticks, _)| ticks);
        horizons.dedup_by_key(|&mut (ticks, _)| ticks);
        horizons
    }

    fn replies(&mut self, state: &State, input: &Observation, port: u32, message: &[i64]) -> Choices {
        let endpoint = self.system.program.endpoints[self.subject.ports[port as usize].1 as usize];
        let place = self.place_of(endpoint.instance);
        let replies = self.movers[place].replies(state.locals[place], endpoint.port, message);
        let step_of = |reply| {
            Rc::new(Step { shown: Some(input.clone()), urgency: Urgency::MayWait, ..self.step(state, &[reply]) })
        };
        Choices {
            steps: replies.moves.iter().map(step_of).collect(),
            guards: replies.guards.into(),
            fault: replies.fault,
        }
    }

    fn own_steps(&mut self, state: &State) -> Result<Rc<Choices>, Stop> {
        if let Some(known) = self.own_steps.get(state) {
            return Ok(known.clone());
        }
        let choices = Rc::new(match &state.owed {
            Some(output) => Self::paying(state, output),
            None => self.join_offers(state)?,
        });
        if self.own_steps.len() >= MOST_REMEMBERED {
            self.own_steps.clear();
        }
        self.own_steps.insert(state.clone(), choices.clone());
        Ok(choices)
    }

    fn paying(state: &State, output: &Output) -> Choices {
        let step = Step {
            shown: Some(Observation::Output(output.clone())),
            urgency: Urgency::Immediate,
            beginners: Vec::new(),
            strengths: Vec::new(),
            next: Ok(State { owed: None, ..state.clone() }),
            trail: Trail::default(),
        };
        Choices { steps: vec![Rc::new(step)], ..Choices::default() }
    }

    fn join_offers(&mut self, state: &State) -> Result<Choices, Stop> {
        let program = self.system.program;
        let mut choices = Choices::default();
        let mut guards = Trail::default();
        for place in 0..self.movers.len() {
            let offers = self.movers[place].offers(state.locals[place]);
            guards.extend(&offers.guards);
            choices.fault = choices.fault.or(offers.fault);

            for offer in offers.moves {
                let sender = offer.participant.instance;
                let output = offer.output.clone().unwrap_or_default();
                let mut combinations = vec![vec![offer]];
                for &port in
                    output.ports.iter().filter(|&&port| self.subject.outer_port(program, sender, port).is_none())
                {
                    let peer = program.peer(sender, port);
                    let receiver = program.endpoints[peer as usize];
                    let place = self.place_of(receiver.instance);
                    let message = self.system.as_received(peer, &output.message);
                    let replies = self.movers[place].replies(state.locals[place], receiver.port, &message);
                    guards.extend(&replies.guards);
                    choices.fault = choices.fault.or(replies.fault);

                    for so_far in std::mem::take(&mut combinations) {
                        self.system.budget.check()?;
                        combinations.extend(
                            replies.moves.iter().map(|reply| [&so_far[..], std::slice::from_ref(reply)].concat()),
                        );
                    }
                }
                choices
                    .steps
                    .extend(combinations.iter().map(|moves| Rc::new(self.started_step(state, moves, &output))));
            }
        }
        Ok(Choices { guards: guards.into(), ..choices })
    }

    /// The first of the moves starts it, with this output.
    fn started_step(&self, state: &State, moves: &[TracedMove], output: &Output) -> Step {
        let starter = &moves[0];
        let outer = self.subject.outer_output(self.system.program, starter.participant.instance, output);
        let step = self.step(state, &moves.iter().collect::<Vec<_>>());
        if starter.resumes || !self.subject.controls(starter.participant) {
            return Step { shown: outer.map(Observation::Output), ..step };
        }
        let next = step.next.map(|next| State { owed: outer, ..next });
        Step { shown: Some(Observation::Do(starter.participant)), urgency: Urgency::MayWait, next, ..step }
    }

    fn step(&self, state: &State, moves: &[&TracedMove]) -> Step {
        let mut next = Ok(state.clone());
        let mut trail = Trail::default();
        for one in moves {
            trail.extend(&one.trail);
            next = next.and_then(|mut next| {
                next.locals[self.place_of(one.participant.instance)] = one.next.clone()?;
                Ok(next)
            });
        }
        Step {
            shown: None,
            urgency: moves[0].urgency,
            beginners: moves.iter().filter(|one| !one.resumes).map(|one| one.participant).collect(),
            strengths: moves.iter().map(|one| (one.participant.instance, one.strength)).collect(),
            next,
            trail,
        }
    }
}
