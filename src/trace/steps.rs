//! A step named by its meaning, as a trace file holds it.

use super::wording::{assignments, instance_name, message_text};
use crate::console::counted;
use rendez_runtime::model::{LabelId, Participant, System};
use serde::{Deserialize, Serialize};
use std::fmt;

/// One instance's part in a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TransitionTaken {
    pub instance: String,
    /// For a receiver: the sender's ip that leads to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_ip: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transition: Option<String>,
    pub clauses: String,
    /// The `any` names with their values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub any: Vec<(String, String)>,
    /// A hash of the transition's text.
    pub signature: String,
    /// Its position in the module, which only tells identical transitions apart.
    pub position: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    Tick,
    /// Several ticks in a row. Format 1 has none.
    Wait {
        ticks: u32,
    },
    #[serde(rename = "step")]
    Transitions {
        by: Box<TransitionTaken>,
        /// Whether it continues a parked body.
        resumed: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        receivers: Vec<TransitionTaken>,
    },
}

pub fn signature_text(signature: u64) -> String {
    format!("{signature:016x}")
}

impl Step {
    /// How many steps and ticks it stands for.
    pub fn count(&self) -> u64 {
        match self {
            Step::Wait { ticks } => u64::from(*ticks),
            Step::Tick | Step::Transitions { .. } => 1,
        }
    }

    pub fn of(system: &System, label: LabelId) -> Self {
        if let ticks @ 2.. = system.ticks_of(label) {
            return Step::Wait { ticks };
        }
        let label = system.label(label);
        let Some((&starter, others)) = label.participants.split_first() else { return Step::Tick };
        let starter_ports = &system.program.module_of(starter.instance).ports;
        let mut receivers = Vec::new();
        for (&receiver, &port) in others.iter().zip(&label.output.ports) {
            let from_ip = Some(starter_ports[port as usize].name.clone());
            receivers.push(TransitionTaken { from_ip, ..TransitionTaken::of(system, receiver) });
        }
        Step::Transitions {
            by: Box::new(TransitionTaken::of(system, starter)),
            resumed: label.resumed,
            message: message_text(system.program, starter.instance, &label.output),
            receivers,
        }
    }
}

impl TransitionTaken {
    fn of(system: &System, participant: Participant) -> Self {
        let transition = system.transition(participant);
        TransitionTaken {
            instance: instance_name(system.program, participant.instance).into(),
            from_ip: None,
            transition: transition.name.clone(),
            clauses: transition.head.clone(),
            any: system.any_values(participant),
            signature: signature_text(transition.signature),
            position: participant.variant.transition,
        }
    }

    pub fn any_values(&self) -> Vec<&str> {
        self.any.iter().map(|(_, value)| value.as_str()).collect()
    }

    /// The clauses without the transition's name and without spaces, which is what renaming it leaves the same.
    pub fn bare_clauses(&self) -> Option<String> {
        let end_of_name = if self.transition.is_some() { ":" } else { "trans" };
        let (_, clauses) = self.clauses.split_once(end_of_name)?;
        Some(clauses.replace(' ', ""))
    }

    /// The transition's name, if it has one, with its `any` values.
    pub fn action(&self) -> Option<String> {
        let name = self.transition.as_ref()?;
        if self.any.is_empty() {
            return Some(name.clone());
        }
        Some(format!("{name}({})", self.any_values().join(", ")))
    }

    /// The instance, and the transition if it has a name.
    fn who(&self) -> String {
        match self.action() {
            Some(action) => format!("{} [{action}]", self.instance),
            None => self.instance.clone(),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Step::Tick => write!(f, "tick"),
            Step::Wait { ticks } => write!(f, "{}", counted(*ticks, "tick")),
            Step::Transitions { by, message: Some(message), receivers, .. } => {
                let receivers: Vec<String> = receivers.iter().map(TransitionTaken::who).collect();
                write!(f, "{} sends {message} to {}", by.who(), receivers.join(", "))
            }
            Step::Transitions { by, message: None, .. } => match by.action() {
                Some(action) => write!(f, "{} takes {action}", by.instance),
                None if by.any.is_empty() => write!(f, "{} takes `{}`", by.instance, by.clauses),
                None => write!(f, "{} takes `{}` with {}", by.instance, by.clauses, assignments(&by.any)),
            },
        }
    }
}
