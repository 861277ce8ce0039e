//! The part of a system that an implementation stands for, and what can be seen at its border.

use crate::bytecode::{Port, Program, Structure};
use crate::model::{LabelId, Output, Participant, System};
use std::ops::Range;

/// Ports are numbered as in the [`Subject`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Observation {
    Tick,
    Input {
        port: u32,
        message: Vec<i64>,
    },
    Output(Output),
    /// A controlled transition begins.
    Do(Participant),
}

/// Each observation comes with how often it is made in a row. Ticks that follow each other become one entry.
pub fn join_ticks(observations: impl IntoIterator<Item = (Observation, u64)>) -> Vec<(Observation, u64)> {
    let mut joined = Vec::new();
    for (observation, count) in observations {
        match joined.last_mut() {
            Some((Observation::Tick, ticks)) if observation == Observation::Tick => *ticks += count,
            _ => joined.push((observation, count)),
        }
    }
    joined
}

/// One behaviour instance, or all those of a structure.
#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    pub members: Range<u32>,
    /// Each by name, with the endpoint of a member.
    pub ports: Vec<(String, u32)>,
    /// The transitions that happen only when the environment says so, each after its instance.
    pub controlled: Vec<(u32, u32)>,
}

impl Subject {
    pub fn of_instance(program: &Program, number: u32) -> Self {
        let instance = &program.instances[number as usize];
        let names = program.module_of(number).ports.iter().map(|port| port.name.clone());
        let ports = names.zip(instance.first_endpoint..).collect();
        Subject { name: instance.name.clone(), members: number..number + 1, ports, controlled: Vec::new() }
    }

    pub fn of_structure(structure: &Structure) -> Self {
        let Structure { name, members, ports } = structure.clone();
        Subject { name, members, ports, controlled: Vec::new() }
    }

    /// The member's own port behind one of the subject's.
    pub fn port<'p>(&self, program: &'p Program, number: u32) -> &'p Port {
        program.port(self.ports[number as usize].1)
    }

    /// The number of the port that a member's port is attached to, unless that leads to another member.
    pub fn outer_port(&self, program: &Program, instance: u32, port: u32) -> Option<u32> {
        let endpoint = program.instances[instance as usize].first_endpoint + port;
        self.ports.iter().position(|&(_, attached)| attached == endpoint).map(|number| number as u32)
    }

    /// As much of a member's output as leaves the subject, if any does.
    pub fn outer_output(&self, program: &Program, instance: u32, output: &Output) -> Option<Output> {
        let mut ports: Vec<u32> =
            output.ports.iter().filter_map(|&port| self.outer_port(program, instance, port)).collect();
        ports.sort_unstable();
        (!ports.is_empty()).then(|| Output { ports, message: output.message.clone() })
    }

    pub fn controls(&self, participant: Participant) -> bool {
        self.controlled.contains(&(participant.instance, participant.variant.transition))
    }

    /// How a step of the whole system looks at its border. A wait gives one tick.
    pub fn observations(&self, system: &System, label: LabelId) -> Vec<Observation> {
        let program = system.program;
        let step = system.label(label);
        let Some(&starter) = step.participants.first() else {
            return Vec::from_iter((system.ticks_of(label) > 0).then_some(Observation::Tick));
        };

        let mut seen = Vec::new();
        if self.members.contains(&starter.instance) {
            seen.extend((!step.resumed && self.controls(starter)).then_some(Observation::Do(starter)));
            seen.extend(self.outer_output(program, starter.instance, &step.output).map(Observation::Output));
        }
        for &port in &step.output.ports {
            let endpoint = program.peer(starter.instance, port);
            let receiver = program.endpoints[endpoint as usize];
            if let Some(port) = self.outer_port(program, receiver.instance, receiver.port) {
                seen.push(Observation::Input { port, message: system.as_received(endpoint, &step.output.message) });
            }
        }
        seen
    }
}
