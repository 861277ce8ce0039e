//! A step named by its meaning, as a trace file holds it.

use super::story::message_text;
use rendez_runtime::model::{LabelId, Participant, System};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankLoad {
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
    Step {
        by: Box<RankLoad>,
        /// Whether it continues a parked body.
        resumed: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        receivers: Vec<RankLoad>,
    },
}

pub fn signature_text(signature: u64) -> String {
    format!("{signature:016x}")
}

impl Step {
    pub fn of(system: &System, label: LabelId) -> Self {
        let label = system.label(label);
        let program = system.program;
        let Some((&starter, receivers)) = label.participants.split_first() else { return Step::Tick };
        let share = |part: Participant, port: Option<u32>| {
            let transition = system.transition(part);
            RankLoad {
                instance: program.instances[part.instance as usize].name.clone(),
                from_ip: port.map(|port| program.module_of(starter.instance).ports[port as usize].name.clone()),
                transition: transition.name.clone(),
                clauses: transition.head.clone(),
                any: transition.any_values(&program.types, part.variant.variant),
                signature: signature_text(transition.signature),
                position: part.variant.transition,
            }
        };
        Step::Step {
            by: share(starter, None).into(),
            resumed: label.resumed,
            message: message_text(program, starter.instance, &label.output),
            receivers: receivers
                .iter()
                .zip(&label.output.ports)
                .map(|(&part, &port)| share(part, Some(port)))
                .collect(),
        }
    }
}

impl RankLoad {
    fn action(&self) -> Option<String> {
        let values: Vec<&str> = self.any.iter().map(|one| one.1.as_str()).collect();
        let name = self.transition.as_ref()?;
        Some(if values.is_empty() { name.clone() } else { format!("{name}({})", values.join(", ")) })
    }

    /// The instance, and the transition if it has a name.
    fn who(&self) -> String {
        self.action().map_or(self.instance.clone(), |action| format!("{} [{action}]", self.instance))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Step::Tick => write!(f, "tick"),
            Step::Step { by, message: Some(message), receivers, .. } => {
                write!(
                    f,
                    "{} sends {message} to {}",
                    by.who(),
                    receivers.iter().map(RankLoad::who).collect::<Vec<_>>().join(", ")
                )
            }
            Step::Step { by, .. } => {
                let values = if by.any.is_empty() {
                    String::new()
                } else {
                    format!(" with {}", super::story::assignments(&by.any))
                };
                write!(
                    f,
                    "{} takes {}",
                    by.instance,
                    by.action().unwrap_or_else(|| format!("`{}`{values}", by.clauses))
                )
            }
        }
    }
}
