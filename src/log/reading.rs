//! From one line to what it says.

use super::Lines;
use super::subject::{find_transition, is_same_name};
use super::values::{from_json, whole_number};
use rendez_compiler::normalized;
use rendez_runtime::bytecode::TypeId;
use rendez_runtime::model::{Output, Participant, Variant};
use rendez_runtime::testing::{Event, Observation};
use serde::Deserialize;
use serde_json::Value as Json;

const MOST_IPS_LISTED: usize = 20;

const LINE_FORMAT: &str = "each line is one JSON object, and ends with a line feed";

/// A line that is JSON of the right shape. Other keys, such as a time stamp, are the recorder's own.
#[derive(Deserialize)]
pub struct Line {
    tick: Option<Json>,
    #[serde(rename = "in")]
    input: Option<String>,
    out: Option<Ips>,
    #[serde(default)]
    message: Json,

    /// A released log may use these keys for its own ends, so they are read only on a line without any of those above.
    #[serde(rename = "do")]
    transition: Option<Json>,
    values: Option<Json>,
    reset: Option<Json>,
    done: Option<Json>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`out` must be the name of an ip, or a list of such names")]
enum Ips {
    One(String),
    Several(Vec<String>),
}

pub enum Parsed {
    Event(Event),
    /// It ends an answer.
    Done,
}

impl Line {
    pub fn new(text: &str) -> Result<Line, String> {
        // The JSON reader would also take an array, as the fields in their order.
        if !text.starts_with('{') {
            return Err(LINE_FORMAT.into());
        }
        serde_json::from_str(text).map_err(|error| {
            // The reader sees one line at a time, so its line number would mislead.
            let reason = error.to_string().replace(" line 1", "");
            if error.is_data() { reason } else { format!("{reason}; {LINE_FORMAT}") }
        })
    }

    pub fn is_output(&self) -> bool {
        self.out.is_some()
    }
}

impl Lines<'_> {
    pub fn parse(&self, line: &Line) -> Result<Parsed, String> {
        let once = |observation| Event::Observed(observation, 1);
        let event = match (&line.tick, &line.input, &line.out) {
            (Some(ticks), None, None) => Event::Observed(Observation::Tick, parse_ticks(ticks)?),
            (None, Some(ip), None) => once(self.parse_input(ip, &line.message)?),
            (None, None, Some(Ips::One(ip))) => once(self.parse_output(std::slice::from_ref(ip), &line.message)?),
            (None, None, Some(Ips::Several(ips))) if !ips.is_empty() => once(self.parse_output(ips, &line.message)?),
            (None, None, None) => match (&line.transition, &line.reset, &line.done) {
                (Some(Json::String(name)), None, None) => once(self.parse_do(name, line.values.as_ref())?),
                (None, Some(Json::Bool(true)), None) => Event::Reset,
                (None, None, Some(Json::Bool(true))) => return Ok(Parsed::Done),
                _ => return Err(ONE_KEY.into()),
            },
            _ => return Err(ONE_KEY.into()),
        };
        Ok(Parsed::Event(event))
    }

    fn find_port(&self, name: &str) -> Result<u32, String> {
        let ports = &self.subject.ports;
        if let Some(number) = ports.iter().position(|(known, _)| is_same_name(known, &normalized(name))) {
            return Ok(number as u32);
        }
        let known: Vec<&str> = ports.iter().take(MOST_IPS_LISTED).map(|(known, _)| known.as_str()).collect();
        Err(format!("`{}` has no ip `{name}`; it has: {}", self.subject.name, known.join(", ")))
    }

    fn parse_input(&self, ip: &str, message: &Json) -> Result<Observation, String> {
        let port = self.find_port(ip)?;
        let ty = self.subject.port(self.system.program, port).receives.ok_or(format!("`{ip}` receives nothing"))?;
        Ok(Observation::Input { port, message: self.parse_message(ty, message)? })
    }

    fn parse_output(&self, ips: &[String], message: &Json) -> Result<Observation, String> {
        let sent_at = |port| self.subject.port(self.system.program, port).sends;
        let mut ports = Vec::new();
        for ip in ips {
            let port = self.find_port(ip)?;
            sent_at(port).ok_or_else(|| format!("`{ip}` sends nothing"))?;
            ports.push(port);
        }
        ports.sort_unstable();
        let message = self.parse_message(sent_at(ports[0]).unwrap_or_default(), message)?;
        Ok(Observation::Output(Output { message, ports }))
    }

    fn parse_message(&self, ty: TypeId, message: &Json) -> Result<Vec<i64>, String> {
        if message.is_null() && self.system.types().optional_content(ty).is_none() {
            return Err("`message` must be a value, in JSON or as Rendez writes it".into());
        }
        from_json(self.system.types(), ty, message)
    }

    fn parse_do(&self, name: &str, values: Option<&Json>) -> Result<Observation, String> {
        let program = self.system.program;
        let (instance, number) = find_transition(program, self.subject, name)?;
        let transition = &program.module_of(instance).transitions[number as usize];

        let fields = program.types.fields(transition.any);
        let values = values.map_or(Some(&[][..]), |values| values.as_array().map(Vec::as_slice));
        let Some(values) = values.filter(|values| values.len() == fields.len()) else {
            let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
            return Err(format!(
                "the `values` of `{name}` are a list of its `any` names' values: [{}]",
                names.join(", ")
            ));
        };
        let mut cells = Vec::new();
        for (field, value) in fields.iter().zip(values) {
            cells.extend(
                from_json(&program.types, field.ty, value).map_err(|reason| format!("`{}`: {reason}", field.name))?,
            );
        }

        let variant = Variant { transition: number, variant: self.system.variant_with(transition, cells) };
        Ok(Observation::Do(Participant { instance, variant }))
    }
}

const ONE_KEY: &str = "a line has exactly one of the keys `in`, `out`, `tick`, `do`, `reset` and `done`";

fn parse_ticks(ticks: &Json) -> Result<u64, String> {
    let count = whole_number(ticks).and_then(|count| u64::try_from(count).ok());
    count.ok_or_else(|| format!("`tick` must be a whole number from 0 on, not {ticks}"))
}
