//! Chooses the stimuli.
//!
//! The model says which features each candidate would have, and the rarer they have been so far, the likelier it is
//! chosen. The shortest way to each feature is kept, so that later runs can go on from there.

use super::foresight::Outlook;
use super::messages::MessageMaker;
use super::session::Session;
use crate::budget::Stop;
use crate::bytecode::TypeId;
use crate::model::{Participant, System};
use crate::testing::moves::{Feature, feature};
use crate::testing::subject::{Observation, Subject};
use fastrand::Rng;
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use indexmap::IndexMap;
use std::collections::VecDeque;
use std::rc::Rc;

/// So many inputs are made up for each choice, and at most so many controlled transitions are looked at.
const CANDIDATES: usize = 5;

/// Then the rarest input so far is varied so often. One that has come far in a guard may need little more to pass it.
const CLIMBING_STEPS: usize = 5;

/// One choice in so many is a wait, whatever the features. A wrong state often shows only when a timer runs out.
const ODDS_OF_A_WAIT: u32 = 6;

/// So many of the last lines of a run are in sight for new messages.
const LINES_IN_SIGHT: usize = 4;

/// So many inputs are kept for each transition, to be varied.
const EXAMPLES: usize = 16;

/// A run begins with one of so many ways: that at whose end the fewest choices have been made.
const TOURNAMENT: usize = 32;

/// A feature of single conditions outweighs one of their combinations, of which there is no end.
const WEIGHT_OF_A_COMBINATION: f64 = 0.1;

struct Candidate {
    stimulus: Observation,
    /// How many times in a row.
    count: u64,
    weight: f64,
    /// For a wait: what makes it rare, besides what happens at its end.
    features: Vec<Feature>,
}

/// The stimuli that lead to a feature, and the state that they end in.
struct Way {
    stimuli: Vec<Observation>,
    end: Feature,
}

pub struct Steering<'s> {
    system: &'s System<'s>,
    subject: &'s Subject,
    random: Rng,
    messages: MessageMaker<'s>,
    /// Each port that can be given a message, the more often the more values it has.
    ports: Vec<u32>,
    /// How often each feature has come up.
    counts: HashMap<Feature, u32>,
    ways: IndexMap<Feature, Rc<Way>, FixedState>,
    /// By instance and transition.
    examples: IndexMap<(u32, u32), VecDeque<Observation>, FixedState>,

    /// The stimuli of this run, and the transitions that have followed the last one other than a quiet tick.
    so_far: Vec<Observation>,
    last_transitions: Feature,
}

impl<'s> Steering<'s> {
    pub fn new(system: &'s System<'s>, subject: &'s Subject, seed: u64) -> Self {
        let program = system.program;
        let codes = subject.members.clone().map(|instance| &program.module_of(instance).code);
        let constants = codes.flat_map(|code| &code.constants).filter(|(_, cells)| cells.len() == 1);

        let values_at = |port| subject.port(program, port).receives.map_or(0, |ty| program.types.count(ty));
        let tickets = |port| std::iter::repeat_n(port, values_at(port).min(32) as usize);
        Steering {
            system,
            subject,
            random: Rng::with_seed(seed),
            messages: MessageMaker::new(&program.types, constants.map(|(_, cells)| cells[0]).collect()),
            ports: (0..subject.ports.len() as u32).flat_map(tickets).collect(),
            counts: HashMap::new(),
            ways: IndexMap::default(),
            examples: IndexMap::default(),
            so_far: Vec::new(),
            last_transitions: 0,
        }
    }

    fn count(&self, feature: Feature) -> u32 {
        self.counts.get(&feature).copied().unwrap_or(0)
    }

    /// Gives the first stimuli of a run that has just been reset. They leave it room to go on.
    pub fn begin_run(&mut self, session: &Session, most_steps: u64) -> Vec<Observation> {
        self.so_far.clear();
        self.last_transitions = 0;
        let from_the_start = Way { stimuli: Vec::new(), end: Self::place(session) };

        let draws = TOURNAMENT.min(self.ways.len());
        let places: Vec<usize> = (0..draws).map(|_| self.random.usize(..self.ways.len())).collect();
        let ways = places
            .into_iter()
            .map(|place| &*self.ways[place])
            .filter(|way| way.stimuli.len() as u64 <= most_steps * 3 / 4);
        ways.chain([&from_the_start])
            .min_by_key(|way| self.count(way.end))
            .map_or(Vec::new(), |way| way.stimuli.clone())
    }

    fn place(session: &Session) -> Feature {
        feature(&session.calm[0])
    }

    /// To be told of each stimulus of the run's first ones once it has been answered. They do not count as tests.
    pub fn pass(&mut self, stimulus: &Observation, outlook: &Outlook) {
        self.so_far.push(stimulus.clone());
        if *stimulus != Observation::Tick || outlook.transitions != 0 {
            self.last_transitions = outlook.transitions;
        }
    }

    /// Which of the subject's own guards hold, and why not.
    fn situation(session: &mut Session) -> Result<Feature, Stop> {
        Ok(session.tracker.open.choices(&session.calm[0], None)?.guards.path)
    }

    fn combinations(&self, outlook: &Outlook) -> [Feature; 2] {
        [outlook.path, feature((self.last_transitions, outlook.transitions))]
    }

    /// The same for each later one.
    pub fn learn(&mut self, stimulus: &Observation, outlook: &Outlook, session: &Session) {
        for feature in self.combinations(outlook) {
            *self.counts.entry(feature).or_default() += 1;
        }
        self.pass(stimulus, outlook);

        let mut way = None;
        for &feature in &outlook.features {
            *self.counts.entry(feature).or_default() += 1;
            if self.ways.get(&feature).is_none_or(|known| known.stimuli.len() > self.so_far.len()) {
                let new_way = || Rc::new(Way { stimuli: self.so_far.clone(), end: Self::place(session) });
                self.ways.insert(feature, Rc::clone(way.get_or_insert_with(new_way)));
            }
        }

        let exchange = session.run.iter().rfind(|exchange| exchange.observation == *stimulus);
        if let (Observation::Input { .. }, Some(exchange)) = (stimulus, exchange) {
            for &Participant { instance, variant } in &exchange.beginners {
                let examples = self.examples.entry((instance, variant.transition)).or_default();
                examples.truncate(EXAMPLES - 1);
                examples.push_front(stimulus.clone());
            }
        }
    }

    fn weight(&self, features: &[Feature], combinations: &[Feature]) -> f64 {
        let rarity = |features: &[Feature]| {
            let least = features.iter().map(|&feature| self.count(feature)).min();
            least.map_or(0.0, |count| 1.0 / (1.0 + f64::from(count)))
        };
        (rarity(features) + WEIGHT_OF_A_COMBINATION * rarity(combinations)).powi(2)
    }

    /// The next stimulus, or the ticks of a wait. It gives none if it has found none that the model allows.
    pub fn choose(&mut self, session: &mut Session, steps_left: u64) -> Result<Vec<Observation>, Stop> {
        *self.counts.entry(Self::place(session)).or_default() += 1;
        let mut candidates = self.waits(session, steps_left)?;
        let has_a_horizon = candidates.len() > 1;
        if !has_a_horizon || self.random.u32(..ODDS_OF_A_WAIT) > 0 {
            for stimulus in self.other_stimuli(session)? {
                self.consider(stimulus, session, &mut candidates)?;
            }
            self.climb(session, &mut candidates)?;
        }

        let mut ticket = self.random.f64() * candidates.iter().map(|candidate| candidate.weight).sum::<f64>();
        let is_drawn = |candidate: &Candidate| {
            ticket -= candidate.weight;
            ticket <= 0.0
        };
        let Some(chosen) = candidates.into_iter().find(is_drawn) else { return Ok(Vec::new()) };
        for feature in chosen.features {
            *self.counts.entry(feature).or_default() += 1;
        }
        Ok(vec![chosen.stimulus; chosen.count as usize])
    }

    fn consider(
        &self,
        stimulus: Observation,
        session: &mut Session,
        candidates: &mut Vec<Candidate>,
    ) -> Result<(), Stop> {
        if candidates.iter().all(|known| known.stimulus != stimulus)
            && let Some(outlook) = session.foresee(&stimulus)?
        {
            let weight = self.weight(&outlook.features, &self.combinations(&outlook));
            candidates.push(Candidate { stimulus, count: 1, weight, features: Vec::new() });
        }
        Ok(())
    }

    fn climb(&mut self, session: &mut Session, candidates: &mut Vec<Candidate>) -> Result<(), Stop> {
        for _ in 0..CLIMBING_STEPS {
            let inputs = candidates.iter().filter(|candidate| matches!(candidate.stimulus, Observation::Input { .. }));
            let Some(rarest) = inputs.max_by(|one, other| one.weight.total_cmp(&other.weight)) else { break };
            let varied = self.vary(rarest.stimulus.clone());
            self.consider(varied, session, candidates)?;
        }
        Ok(())
    }

    /// One tick, and the waits up to each horizon and up to the tick before it.
    fn waits(&mut self, session: &mut Session, steps_left: u64) -> Result<Vec<Candidate>, Stop> {
        if session.foresee(&Observation::Tick)?.is_none() {
            return Ok(Vec::new());
        }
        let situation = Self::situation(session)?;
        let state = &session.calm[0];
        let horizons = session.tracker.open.horizons(state);

        let mut waits = vec![(1, 0)];
        for &(ticks, which) in &horizons {
            waits.push((ticks as u64, feature((which, "at"))));
            waits.push((ticks as u64 - 1, feature((which, "before"))));
        }
        waits.retain(|&(ticks, _)| (1..=steps_left).contains(&ticks));

        let mut candidates = Vec::new();
        for (count, kind) in waits {
            let is_foreseeable = horizons.first().is_none_or(|&(nearest, _)| count <= nearest as u64);
            let ticks = if is_foreseeable { count as u32 } else { 1 };
            let outlook = session.foresight.of_ticks(&mut session.tracker.open, state, ticks)?;
            let features = vec![feature((kind, situation)), feature((kind, self.last_transitions))];
            let weight = self.weight(&outlook.features, &features);
            candidates.push(Candidate { stimulus: Observation::Tick, count, weight, features });
        }
        Ok(candidates)
    }

    fn other_stimuli(&mut self, session: &mut Session) -> Result<Vec<Observation>, Stop> {
        let mut stimuli = session.tracker.open.on_offer(&session.calm[0])?;
        stimuli.retain(|shown| matches!(shown, Observation::Do(_)));
        stimuli.dedup();
        self.random.shuffle(&mut stimuli);
        stimuli.truncate(CANDIDATES);

        self.look_around(session);
        stimuli.extend((0..CANDIDATES).filter_map(|_| self.make_input()));
        Ok(stimuli)
    }

    fn look_around(&mut self, session: &Session) {
        let program = self.system.program;
        self.messages.lose_sight();
        let said = session.run.iter().rev().filter_map(|exchange| match &exchange.observation {
            Observation::Input { port, message } => Some((self.subject.port(program, *port).receives?, message)),
            Observation::Output(output) => Some((self.subject.port(program, output.ports[0]).sends?, &output.message)),
            Observation::Tick | Observation::Do(_) => None,
        });
        for (ty, message) in said.take(LINES_IN_SIGHT) {
            self.messages.see(ty, message);
        }

        let mut cells = Vec::new();
        for (instance, &local) in self.subject.members.clone().zip(&session.calm[0].locals) {
            self.system.locals_of(instance).read_cells(local, &mut cells);
            for variable in &program.module_of(instance).variables {
                self.messages.see(variable.ty, &cells[variable.register as usize..]);
            }
        }
    }

    /// A new one, or a variation of one that some transition has taken.
    fn make_input(&mut self) -> Option<Observation> {
        if !self.examples.is_empty() && self.random.bool() {
            let examples = &self.examples[self.random.usize(..self.examples.len())];
            let example = examples[self.random.usize(..examples.len())].clone();
            return Some((0..self.random.u8(..3)).fold(example, |input, _| self.vary(input)));
        }
        let port = *self.random.choice(&self.ports)?;
        Some(Observation::Input { port, message: self.messages.make(self.type_at(port), &mut self.random) })
    }

    fn vary(&mut self, mut input: Observation) -> Observation {
        if let Observation::Input { port, message } = &mut input {
            self.messages.vary(self.type_at(*port), message, &mut self.random);
        }
        input
    }

    fn type_at(&self, port: u32) -> TypeId {
        self.subject.port(self.system.program, port).receives.unwrap_or_default()
    }
}
