//! Logs of what happens at one instance's ips, in JSON Lines. `docs/testing.md` describes them.

use super::itf::encode;
use super::wording::{instance_name, message_text};
use crate::Outcome;
use crate::console::{refuse, refuse_with};
use crate::inputs::{Job, is_named};
use rendez_compiler::{did_you_mean, normalized, parse_value};
use rendez_runtime::bytecode::{Port, Program, TypeId};
use rendez_runtime::model::{Output, Path, System};
use rendez_runtime::testing::Observation;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

/// The variable of a test's trace that says what shows at the ips of the instance under test.
pub const OBSERVED: &str = "observed";

const LONGEST_LINE: usize = 1 << 20;
const MOST_INSTANCES_LISTED: usize = 40;
const MOST_IPS_LISTED: usize = 20;
const LINE_FORMAT: &str = "each line of a log is one JSON object, and ends with a line feed";

/// The instance whose ips a log is about.
#[derive(Clone, Copy)]
pub struct InstanceUnderTest<'p> {
    program: &'p Program,
    pub instance: u32,
}

/// A line of a log that is not blank.
pub struct LogEntry {
    pub line: usize,
    pub observation: Observation,
    /// How many times in a row. Only a tick can have another count than 1.
    pub count: u64,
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

impl<'p> InstanceUnderTest<'p> {
    /// `flag` is where the name was given.
    pub fn find(job: &'p Job, flag: &str, name: &str) -> Outcome<Self> {
        let program = &job.program;
        let name = normalized(name);
        let names: Vec<&str> = program.instances.iter().map(|instance| instance.name.as_str()).collect();
        if let Some(instance) = names.iter().position(|known| is_same_name(known, &name)) {
            return Ok(InstanceUnderTest { program, instance: instance as u32 });
        }
        if let Some(member) = names.iter().find(|known| is_named(known, &name)) {
            return Err(refuse(format!("{flag}: `{name}` is a group of instances; name one, such as `{member}`")));
        }
        let listed = &names[..names.len().min(MOST_INSTANCES_LISTED)];
        let suggestion = did_you_mean(&name, names.iter().copied());
        let help = suggestion.unwrap_or_else(|| format!("there are: {}", listed.join(", ")));
        Err(refuse_with(format!("{flag}: there is no instance named `{name}`"), Some(help)))
    }

    pub fn name(&self) -> &'p str {
        instance_name(self.program, self.instance)
    }

    fn ports(&self) -> &'p [Port] {
        &self.program.module_of(self.instance).ports
    }

    fn port(&self, number: u32) -> &'p Port {
        &self.ports()[number as usize]
    }

    fn port_names(&self, numbers: &[u32]) -> Vec<&'p str> {
        numbers.iter().map(|&number| self.port(number).name.as_str()).collect()
    }

    fn find_port(&self, name: &str) -> Result<u32, String> {
        if let Some(number) = self.ports().iter().position(|port| is_same_name(&port.name, name)) {
            return Ok(number as u32);
        }
        let known: Vec<&str> = self.ports().iter().take(MOST_IPS_LISTED).map(|port| port.name.as_str()).collect();
        Err(format!("`{}` has no ip `{name}`; it has: {}", self.name(), known.join(", ")))
    }

    pub fn read_log(&self, path: &std::path::Path) -> Outcome<Vec<LogEntry>> {
        let name = path.display();
        let file = File::open(path).map_err(|error| refuse(format!("cannot read {name}: {error}")))?;
        let mut reader = BufReader::new(file);
        if reader.fill_buf().is_ok_and(starts_as_utf16) {
            return Err(refuse(format!("{name} is UTF-16 text; save it as UTF-8")));
        }

        let mut entries = Vec::new();
        let mut line = String::new();
        for number in 1.. {
            let refuse_line = |reason: String| refuse(format!("{name}:{number}: {reason}"));
            line.clear();
            let read = reader.by_ref().take(LONGEST_LINE as u64).read_line(&mut line);
            let length = read.map_err(|error| refuse_line(error.to_string()))?;
            if length == 0 {
                break;
            }
            if length == LONGEST_LINE {
                return Err(refuse_line("this line is longer than the limit of 1 MiB".into()));
            }
            let text = line.trim_start_matches('\u{feff}').trim();
            if !text.is_empty() {
                entries.push(self.parse_line(number, text).map_err(refuse_line)?);
            }
        }
        if entries.is_empty() {
            return Err(refuse(format!("{name} is empty, so there is nothing to check")));
        }
        Ok(entries)
    }

    fn parse_line(&self, number: usize, text: &str) -> Result<LogEntry, String> {
        let line = parse_json(text)?;
        let mut count = 1;
        let observation = match (line.tick, line.input, line.out) {
            (Some(ticks), None, None) => {
                count = parse_ticks(ticks)?;
                Observation::Tick
            }
            (None, Some(ip), None) => self.parse_input(&ip, line.message)?,
            (None, None, Some(Ips::One(ip))) => self.parse_output(&[ip], line.message)?,
            (None, None, Some(Ips::Several(ips))) if !ips.is_empty() => self.parse_output(&ips, line.message)?,
            _ => return Err("a line has exactly one of the keys `in`, `out` and `tick`".into()),
        };
        Ok(LogEntry { line: number, observation, count })
    }

    fn parse_input(&self, ip: &str, message: Option<Json>) -> Result<Observation, String> {
        let ip = normalized(ip);
        let port = self.find_port(&ip)?;
        let Some(ty) = self.port(port).receives else { return Err(format!("`{ip}` receives nothing")) };
        Ok(Observation::Input { port, message: self.parse_message(ty, message)? })
    }

    fn parse_output(&self, ips: &[String], message: Option<Json>) -> Result<Observation, String> {
        let mut ports = Vec::new();
        for ip in ips {
            let ip = normalized(ip);
            let port = self.find_port(&ip)?;
            if self.port(port).sends.is_none() {
                return Err(format!("`{ip}` sends nothing"));
            }
            ports.push(port);
        }
        ports.sort_unstable();
        let ty = self.port(ports[0]).sends.unwrap_or_default();
        Ok(Observation::Output(Output { message: self.parse_message(ty, message)?, ports }))
    }

    fn parse_message(&self, ty: TypeId, message: Option<Json>) -> Result<Vec<i64>, String> {
        let text = match message.map(integer_if_whole) {
            Some(Json::String(text)) => text,
            Some(value @ (Json::Number(_) | Json::Bool(_) | Json::Array(_))) => value.to_string(),
            _ => return Err("`message` must be a value as Rendez writes it, such as \"data(0, 1)\"".into()),
        };
        parse_value(&self.program.types, ty, &text)
    }

    /// The line of a log that says that `observation` was made `count` times in a row.
    pub fn log_line(&self, observation: &Observation, count: u64) -> Json {
        match observation {
            Observation::Tick => json!({"tick": count}),
            Observation::Input { port, message } => {
                let port = self.port(*port);
                let message = self.program.types.show(port.receives.unwrap_or_default(), message);
                json!({"in": port.name, "message": message})
            }
            Observation::Output(output) => {
                let message = message_text(self.program, self.instance, output);
                match &self.port_names(&output.ports)[..] {
                    [ip] => json!({"out": ip, "message": message}),
                    ips => json!({"out": ips, "message": message}),
                }
            }
        }
    }

    /// The log of a run, with ticks that follow each other on one line.
    pub fn log_lines(&self, system: &System, path: &Path) -> Vec<String> {
        let mut groups: Vec<(Observation, u64)> = Vec::new();
        for &label in &path.labels {
            let Some(observation) = system.observation(label, self.instance) else { continue };
            let count = u64::from(system.ticks_of(label).max(1));
            match groups.last_mut() {
                Some((Observation::Tick, ticks)) if observation == Observation::Tick => *ticks += count,
                _ => groups.push((observation, count)),
            }
        }
        groups.iter().map(|(observation, count)| self.log_line(observation, *count).to_string()).collect()
    }

    /// An observation as the value of a variable in a trace file.
    pub fn itf_value(&self, observation: Option<&Observation>) -> Json {
        let types = &self.program.types;
        match observation {
            None => json!({"tag": "none", "value": {"#tup": []}}),
            Some(Observation::Tick) => json!({"tag": "tick", "value": {"#tup": []}}),
            Some(Observation::Input { port, message }) => {
                let port = self.port(*port);
                let message = encode(&types.value(port.receives.unwrap_or_default(), message));
                json!({"tag": "in", "value": {"ip": port.name, "message": message}})
            }
            Some(Observation::Output(Output { ports, message })) => {
                let message = encode(&types.value(self.port(ports[0]).sends.unwrap_or_default(), message));
                json!({"tag": "out", "value": {"ips": self.port_names(ports), "message": message}})
            }
        }
    }
}

/// With a byte order mark, or with the zero byte that UTF-16 has beside each ASCII letter.
fn starts_as_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, ..] | [1..=0x7f, 0, _, 0, ..])
}

/// `cell[1, 2]` and `cell[1,2]` are one name.
fn is_same_name(one: &str, other: &str) -> bool {
    one.replace(' ', "") == other.replace(' ', "")
}

fn parse_json(text: &str) -> Result<Line, String> {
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

fn parse_ticks(ticks: Json) -> Result<u64, String> {
    let ticks = integer_if_whole(ticks);
    ticks.as_u64().ok_or_else(|| format!("`tick` must be a whole number from 0 on, not {ticks}"))
}

/// A recorder that counts in floating point writes 2 as `2.0`. Past 2^53 that is no longer exact.
fn integer_if_whole(value: Json) -> Json {
    match value.as_f64() {
        Some(number) if value.is_f64() && number.fract() == 0.0 && number.abs() < 9e15 => json!(number as i64),
        _ => value,
    }
}
