//! What a step is called in a labelled transition system, and which steps can be seen.

use crate::bytecode::Program;
use crate::model::{LabelId, Participant, System};

const TICK: &str = "tick";

/// Names of instances, structures, ips and transitions, and `tick`.
#[derive(Clone, Debug, Default)]
pub struct Visibility {
    /// If there are any, nothing else is seen.
    pub keep: Vec<String>,
    pub hide: Vec<String>,
}

/// Whether `wanted` is the path `name` or the start of it. A part without an index stands for a whole family.
pub fn is_covered(name: &str, wanted: &str) -> bool {
    let name = name.replace(' ', "");
    let wanted = wanted.replace(' ', "");
    let mut parts = name.split('.');
    wanted.split('.').all(|wanted| {
        let rest = parts.next().and_then(|part| part.strip_prefix(wanted));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    })
}

/// All that a [`Visibility`] can cover.
pub fn event_names(program: &Program) -> impl Iterator<Item = String> {
    let transitions = (0..).zip(&program.instances).flat_map(|(number, instance)| {
        let names = program.module_of(number).transitions.iter().filter_map(|transition| transition.name.as_ref());
        names.map(|name| format!("{}.{name}", instance.name))
    });
    let ips = (0..program.endpoints.len() as u32).map(|endpoint| program.endpoint_name(endpoint));
    ips.chain(transitions).chain([TICK.into()])
}

/// A named transition that begins in a step.
struct Named {
    path: String,
    /// With the values of its `any`.
    text: String,
}

impl Named {
    fn of(system: &System, part: Participant) -> Option<Self> {
        let instance = &system.program.instances[part.instance as usize].name;
        let transition = system.transition(part);
        Some(Named {
            path: format!("{instance}.{}", transition.name.as_ref()?),
            text: format!("{instance}.{}", transition.label(system.types(), part.variant.variant)?),
        })
    }

    /// Whether one of `names` is its own, and not just that of its instance.
    fn is_among(&self, names: &[String]) -> bool {
        let depth = |name: &str| name.split('.').count();
        names.iter().any(|wanted| depth(wanted) == depth(&self.path) && is_covered(&self.path, wanted))
    }
}

impl Visibility {
    fn keeps(&self, name: &str) -> bool {
        self.keep.is_empty() || self.keep.iter().any(|wanted| is_covered(name, wanted))
    }

    fn hides(&self, name: &str) -> bool {
        self.hide.iter().any(|wanted| is_covered(name, wanted))
    }

    /// `None` for a step that is not seen.
    pub fn action(&self, system: &System, label: LabelId) -> Option<String> {
        let label = system.label(label);
        let program = system.program;
        let Some(starter) = label.participants.first() else {
            return (self.keeps(TICK) && !self.hides(TICK)).then(|| TICK.into());
        };
        let begun = label.participants.iter().skip(label.resumed.into());
        let named: Vec<Named> = begun.filter_map(|&part| Named::of(system, part)).collect();
        if named.iter().any(|one| one.is_among(&self.hide)) {
            return None;
        }
        let mut senders = Vec::new();
        let mut receivers = Vec::new();
        let mut message = String::new();
        for &port in &label.output.ports {
            let endpoint = program.instances[starter.instance as usize].first_endpoint + port;
            message = program.types.show(program.port(endpoint).sends.unwrap_or_default(), &label.output.message);
            let [from, to] = [endpoint, program.peer(starter.instance, port)].map(|end| program.endpoint_name(end));
            match () {
                () if self.hides(&from) || self.hides(&to) => {}
                () if self.keeps(&from) => senders.push(from),
                () if self.keeps(&to) => receivers.push(to),
                () => {}
            }
        }
        let ends = [(senders, '!'), (receivers, '?')].into_iter().filter(|(ips, _)| !ips.is_empty());
        let ends = ends.map(|(ips, sign)| format!("{} {sign}{message}", ips.join(", ")));
        // A rendezvous is known by its message, so its transitions show only if they were asked for.
        let is_shown = |one: &Named| {
            !self.hides(&one.path)
                && if label.output.ports.is_empty() { self.keeps(&one.path) } else { one.is_among(&self.keep) }
        };
        let parts: Vec<String> = ends.chain(named.into_iter().filter(is_shown).map(|one| one.text)).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// A step's action with nothing hidden or, if it has none, its instance and clauses.
pub fn describe(system: &System, label: LabelId) -> String {
    Visibility::default().action(system, label).unwrap_or_else(|| {
        let starter = system.label(label).participants[0];
        format!("{}: {}", system.program.instances[starter.instance as usize].name, system.transition(starter).head)
    })
}
