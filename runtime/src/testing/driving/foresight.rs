//! What a stimulus would do in the model, up to the next one.

use crate::budget::Stop;
use crate::testing::moves::{Feature, feature};
use crate::testing::open_system::{OpenSystem, State, Step};
use crate::testing::subject::Observation;
use crate::vm::Fault;
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use indexmap::IndexSet;
use std::rc::Rc;

/// So many of the states that may follow a stimulus are looked at.
const MOST_STATES_AHEAD: usize = 200;
const MOST_REMEMBERED: usize = 20_000;

#[derive(Clone, Default)]
pub struct Outlook {
    /// Those of all the code that may run.
    pub features: Vec<Feature>,
    /// The way through that code, and the transitions alone.
    pub path: Feature,
    pub transitions: Feature,
    pub fault: Option<Rc<Fault>>,
    /// Whether the model may then have to send for ever before time can pass. No answer could end.
    pub is_restless: bool,
}

impl Outlook {
    fn add_step(&mut self, step: &Step) {
        self.features.extend(&step.trail.features);
        self.path = feature((self.path, step.trail.path));
        for one in &step.beginners {
            self.transitions = feature((self.transitions, one.instance, one.variant.transition));
        }
        self.fault = self.fault.take().or(step.next.clone().err());
    }

    fn add(&mut self, later: &Outlook) {
        self.features.extend(&later.features);
        self.path = feature((self.path, later.path));
        self.transitions = feature((self.transitions, later.transitions));
        self.fault = self.fault.take().or(later.fault.clone());
        self.is_restless |= later.is_restless;
    }

    /// Whether a correct implementation can answer.
    pub fn is_sound(&self) -> bool {
        self.fault.is_none() && !self.is_restless
    }
}

/// A state that may follow a stimulus.
struct Ahead {
    /// Their positions. Those past the last state that was looked at are unknown.
    successors: Vec<usize>,
    sends: bool,
    can_rest: bool,
}

/// Whether any of them sends, and cannot come to one in which time may pass.
fn is_restless(mut states: Vec<Ahead>) -> bool {
    let unknown_ones_rest = states.iter().any(|state| state.can_rest);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for position in (0..states.len()).rev() {
            let can_rest = |&next: &usize| states.get(next).map_or(unknown_ones_rest, |next| next.can_rest);
            if !states[position].can_rest && states[position].successors.iter().any(can_rest) {
                states[position].can_rest = true;
                has_changed = true;
            }
        }
    }
    states.iter().any(|state| state.sends && !state.can_rest)
}

#[derive(Default)]
pub struct Foresight {
    aftermaths: HashMap<State, Rc<Outlook>>,
}

impl Foresight {
    /// `None` if the state cannot take the stimulus.
    pub fn of_stimulus(
        &mut self,
        open: &mut OpenSystem,
        state: &State,
        stimulus: &Observation,
    ) -> Result<Option<Outlook>, Stop> {
        let choices = open.choices(state, Some(stimulus))?;
        if *stimulus == Observation::Tick {
            return if choices.let_time_pass() { self.of_ticks(open, state, 1).map(Some) } else { Ok(None) };
        }

        let guards = &choices.guards;
        let mut outlook = Outlook {
            features: guards.features.clone(),
            path: guards.path,
            fault: choices.fault.clone(),
            ..Outlook::default()
        };
        let mut is_taken = false;
        for step in choices.steps.iter().filter(|step| step.shown.as_ref() == Some(stimulus)) {
            is_taken = true;
            outlook.add_step(step);
            if let Ok(next) = &step.next {
                outlook.add(&*self.aftermath(open, next)?);
            }
        }
        Ok((is_taken || outlook.fault.is_some()).then_some(outlook))
    }

    /// For no more ticks than up to the state's nearest horizon.
    pub fn of_ticks(&mut self, open: &mut OpenSystem, state: &State, ticks: u32) -> Result<Outlook, Stop> {
        let later = open.after_ticks(state, ticks);
        Ok(Outlook::clone(&*self.aftermath(open, &later)?))
    }

    /// What may happen from a state on without any stimulus.
    pub fn aftermath(&mut self, open: &mut OpenSystem, state: &State) -> Result<Rc<Outlook>, Stop> {
        if let Some(known) = self.aftermaths.get(state) {
            return Ok(known.clone());
        }

        let mut outlook = Outlook::default();
        let mut states = IndexSet::<State, FixedState>::from_iter([state.clone()]);
        let mut ahead = Vec::new();
        while let Some(state) = states.get_index(ahead.len())
            && ahead.len() < MOST_STATES_AHEAD
        {
            let choices = open.choices(state, None)?;
            outlook.features.extend(&choices.guards.features);
            outlook.fault = outlook.fault.or(choices.fault.clone());

            let mut successors = Vec::new();
            for step in &choices.steps {
                outlook.add_step(step);
                successors.extend(step.next.clone().map(|next| states.insert_full(next).0));
            }
            let sends = choices.steps.iter().any(|step| step.shown.is_some());
            ahead.push(Ahead { successors, sends, can_rest: choices.let_time_pass() });
        }
        outlook.is_restless = is_restless(ahead);
        outlook.features.sort_unstable();
        outlook.features.dedup();

        if self.aftermaths.len() >= MOST_REMEMBERED {
            self.aftermaths.clear();
        }
        Ok(self.aftermaths.entry(state.clone()).or_insert(outlook.into()).clone())
    }
}
