//! Logs of what happens at one instance's ips, in JSON Lines. `docs/testing.md` describes them.

use super::itf::encode;
use super::story::message_text;
use crate::Outcome;
use crate::console::{refuse, refuse_with};
use crate::inputs::{Job, is_named};
use rendez_compiler::{did_you_mean, normalized, parse_value};
use rendez_runtime::bytecode::{Program, TypeId};
use rendez_runtime::model::{Output, Path, System};
use rendez_runtime::testing::Observation;
use serde::Deserialize;
use serde_json::{Value as Json, json};

/// The instance whose ips are watched.
#[derive(Clone, Copy)]
pub struct Subject<'p> {
    program: &'p Program,
    pub instance: u32,
}

/// Other keys, such as a time stamp, are the recorder's own.
#[derive(Deserialize)]
struct Line {
    tick: Option<Json>,
    #[serde(rename = "in")]
    input: Option<String>,
    out: Option<Ips>,
    message: Option<Json>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`out` must be the name of an ip, or a list of such names")]
enum Ips {
    One(String),
    Several(Vec<String>),
}

/// A recorder that counts in floating point writes 2 as `2.0`. Past 2^53 that is no longer exact.
fn whole(value: Json) -> Json {
    let number = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0 && number.abs() < 9e15);
    number.map_or(value, |number| json!(number as i64))
}

impl<'p> Subject<'p> {
    /// `flag` is where the name was given.
    pub fn find(job: &'p Job, flag: &str, name: &str) -> Outcome<Self> {
        let program = &job.program;
        let name = normalized(name);
        let names = || program.instances.iter().map(|instance| instance.name.as_str());
        let inside: Vec<&str> = names().filter(|one| is_named(one, &name)).collect();
        match names().position(|one| one.replace(' ', "") == name.replace(' ', "")) {
            Some(instance) => Ok(Subject { program, instance: instance as u32 }),
            None if inside.is_empty() => {
                let all = || format!("there are: {}", names().take(40).collect::<Vec<_>>().join(", "));
                Err(refuse_with(
                    format!("{flag}: there is no instance named `{name}`"),
                    did_you_mean(&name, names()).or_else(|| Some(all())),
                ))
            }
            None => Err(refuse(format!("{flag}: `{name}` is a group of instances; name one, such as `{}`", inside[0]))),
        }
    }

    pub fn name(&self) -> &'p str {
        &self.program.instances[self.instance as usize].name
    }

    fn port_name(&self, port: u32) -> &'p str {
        &self.program.module_of(self.instance).ports[port as usize].name
    }

    /// The port, and the type of what goes through it that way.
    fn port(&self, name: &str, is_output: bool) -> Result<(u32, TypeId), String> {
        let ports = &self.program.module_of(self.instance).ports;
        let name = normalized(name);
        let port =
            ports.iter().position(|port| port.name.replace(' ', "") == name.replace(' ', "")).ok_or_else(|| {
                let known: Vec<&str> = ports.iter().take(20).map(|port| port.name.as_str()).collect();
                format!("`{}` has no ip `{name}`; it has: {}", self.name(), known.join(", "))
            })?;
        let (ty, verb) = if is_output { (ports[port].sends, "sends") } else { (ports[port].receives, "receives") };
        Ok((port as u32, ty.ok_or_else(|| format!("`{name}` {verb} nothing"))?))
    }

    /// What a line says, and how many times.
    pub fn parse(&self, line: &str) -> Result<(Observation, u64), String> {
        const FORM: &str = "each line of a log is one JSON object, and ends with a line feed";
        line.starts_with('{').then_some(()).ok_or(FORM)?;
        let line: Line = serde_json::from_str(line).map_err(|error| {
            let reason = error.to_string().replace(" line 1", "");
            if error.is_data() { reason } else { format!("{reason}; {FORM}") }
        })?;
        let value = line.message.map(whole);
        let message = |ty| match &value {
            Some(Json::String(text)) => parse_value(&self.program.types, ty, text),
            Some(value @ (Json::Number(_) | Json::Bool(_) | Json::Array(_))) => {
                parse_value(&self.program.types, ty, &value.to_string())
            }
            _ => Err("`message` must be a value as Rendez writes it, such as \"data(0, 1)\"".into()),
        };
        let names = match (line.tick.map(whole), &line.input, &line.out) {
            (Some(ticks), None, None) => {
                let count =
                    ticks.as_u64().ok_or_else(|| format!("`tick` must be a whole number from 0 on, not {ticks}"));
                return Ok((Observation::Tick, count?));
            }
            (None, Some(name), None) => {
                let (port, ty) = self.port(name, false)?;
                return Ok((Observation::Input { port, message: message(ty)? }, 1));
            }
            (None, None, Some(Ips::One(name))) => std::slice::from_ref(name),
            (None, None, Some(Ips::Several(names))) if !names.is_empty() => names,
            _ => return Err("a line has exactly one of the keys `in`, `out` and `tick`".into()),
        };
        let mut ports = names.iter().map(|name| self.port(name, true)).collect::<Result<Vec<_>, _>>()?;
        ports.sort_by_key(|port| port.0);
        Ok((
            Observation::Output(Output {
                message: message(ports[0].1)?,
                ports: ports.iter().map(|port| port.0).collect(),
            }),
            1,
        ))
    }

    fn input_type(&self, port: u32) -> TypeId {
        self.program.module_of(self.instance).ports[port as usize].receives.unwrap_or_default()
    }

    /// The inverse of [`Self::parse`].
    pub fn line(&self, observation: &Observation, times: usize) -> Json {
        match observation {
            Observation::Tick => json!({"tick": times}),
            Observation::Input { port, message } => {
                json!({"in": self.port_name(*port), "message": self.program.types.show(self.input_type(*port), message)})
            }
            Observation::Output(output) => {
                let names: Vec<&str> = output.ports.iter().map(|&port| self.port_name(port)).collect();
                json!({"out": if let [only] = names[..] { json!(only) } else { json!(names) }, "message": message_text(self.program, self.instance, output)})
            }
        }
    }

    /// The log of a run, with ticks that follow each other on one line.
    pub fn lines(&self, system: &System, path: &Path) -> Vec<String> {
        let seen: Vec<_> = path.labels.iter().filter_map(|&label| system.observation(label, self.instance)).collect();
        let stretches = seen.chunk_by(|a, b| *a == Observation::Tick && a == b);
        stretches.map(|same| self.line(&same[0], same.len()).to_string()).collect()
    }

    /// The same as an ITF value.
    pub fn itf(&self, observation: Option<&Observation>) -> Json {
        let types = &self.program.types;
        let nothing = json!({"#tup": []});
        let (tag, value) = match observation {
            None => ("none", nothing),
            Some(Observation::Tick) => ("tick", nothing),
            Some(Observation::Input { port, message }) => (
                "in",
                json!({"ip": self.port_name(*port), "message": encode(&types.value(self.input_type(*port), message))}),
            ),
            Some(Observation::Output(Output { ports, message })) => {
                let ty = self.program.module_of(self.instance).ports[ports[0] as usize].sends.unwrap_or_default();
                let names: Vec<&str> = ports.iter().map(|&port| self.port_name(port)).collect();
                ("out", json!({"ips": names, "message": encode(&types.value(ty, message))}))
            }
        };
        json!({"tag": tag, "value": value})
    }
}
