//! From observations to lines.

use super::values::to_json;
use super::{Lines, transition_name};
use crate::args::MessageNotation;
use crate::trace::itf::encode;
use rendez_runtime::bytecode::Value;
use rendez_runtime::model::{Output, Participant, Path};
use rendez_runtime::testing::{Observation, join_ticks};
use serde_json::{Value as Json, json};

/// The variable of a test's trace that says what shows at the ips of the subject.
pub const OBSERVED: &str = "observed";

impl<'s> Lines<'s> {
    pub fn port_names(&self, ports: &[u32]) -> Vec<&'s str> {
        ports.iter().map(|&port| self.subject.ports[port as usize].0.as_str()).collect()
    }

    pub fn received(&self, port: u32, message: &[i64]) -> Value {
        self.system.types().value(self.subject.port(self.system.program, port).receives.unwrap_or_default(), message)
    }

    pub fn sent(&self, output: &Output) -> Value {
        let ty = self.subject.port(self.system.program, output.ports[0]).sends.unwrap_or_default();
        self.system.types().value(ty, &output.message)
    }

    /// The name of a controlled transition, and the values of its `any` names.
    pub fn action(&self, participant: Participant) -> (String, Vec<Value>) {
        let types = self.system.types();
        let which = (participant.instance, participant.variant.transition);
        let cells = self.system.any_cells_of(participant);
        let fields = types.fields(self.system.transition(participant).any);
        let values = fields.iter().map(|field| types.value(field.ty, &cells[field.offset..])).collect();
        (transition_name(self.system.program, self.subject, which).unwrap_or_default(), values)
    }

    fn written(&self, value: &Value) -> Json {
        match self.notation {
            MessageNotation::Text => value.to_string().into(),
            MessageNotation::Json => to_json(value),
        }
    }

    /// The line that says that `observation` was made `count` times in a row.
    pub fn line(&self, observation: &Observation, count: u64) -> Json {
        match observation {
            Observation::Tick => json!({"tick": count}),
            Observation::Input { port, message } => {
                json!({"in": self.port_names(&[*port])[0], "message": self.written(&self.received(*port, message))})
            }
            Observation::Output(output) => {
                let message = self.written(&self.sent(output));
                match &self.port_names(&output.ports)[..] {
                    [ip] => json!({"out": ip, "message": message}),
                    ips => json!({"out": ips, "message": message}),
                }
            }
            Observation::Do(participant) => match self.action(*participant) {
                (name, values) if values.is_empty() => json!({"do": name}),
                (name, values) => {
                    json!({"do": name, "values": Json::from_iter(values.iter().map(|one| self.written(one)))})
                }
            },
        }
    }

    /// Ticks that follow each other come on one line.
    pub fn log(&self, observations: impl IntoIterator<Item = (Observation, u64)>) -> Vec<String> {
        join_ticks(observations).iter().map(|(observation, count)| self.line(observation, *count).to_string()).collect()
    }

    /// That of a run of the whole system.
    pub fn log_of_run(&self, path: &Path) -> Vec<String> {
        self.log(path.labels.iter().flat_map(|&label| {
            let count = u64::from(self.system.ticks_of(label).max(1));
            self.subject.observations(self.system, label).into_iter().map(move |observation| (observation, count))
        }))
    }

    /// An observation as the value of a variable in a trace file.
    pub fn itf_value(&self, observation: Option<&Observation>) -> Json {
        let (tag, value) = match observation {
            None => ("none", json!({"#tup": []})),
            Some(Observation::Tick) => ("tick", json!({"#tup": []})),
            Some(Observation::Input { port, message }) => {
                ("in", json!({"ip": self.port_names(&[*port])[0], "message": encode(&self.received(*port, message))}))
            }
            Some(Observation::Output(output)) => {
                ("out", json!({"ips": self.port_names(&output.ports), "message": encode(&self.sent(output))}))
            }
            Some(Observation::Do(participant)) => {
                let (name, values) = self.action(*participant);
                ("do", json!({"transition": name, "values": Json::from_iter(values.iter().map(encode))}))
            }
        };
        json!({"tag": tag, "value": value})
    }
}
